"""tar's operations that unpack an archive, or compare it with the files."""

import os
import posixpath
import re
import stat
from collections.abc import Iterable, Iterator
from tarfile import TarInfo

from shoal.commands.archives.tar_format import CONTINUED, LABEL, LISTING, mtime_of
from shoal.commands.archives.tar_incremental import entries_of
from shoal.commands.archives.tar_job import Job
from shoal.commands.archives.tar_sparse import Sparse
from shoal.commands.files.targets import TargetOptions, back_up
from shoal.commands.kit import Failure, base_name, curly, encode, inside, parent_of, reason, walk, warn, write_pieces
from shoal.commands.kit.clock import SECOND
from shoal.kernel import Inode, Preloaded

_ARCHIVE_SUFFIX = re.compile(r"(\.tar)?\.(gz|bz2|xz|lzma|zst)\Z|\.(tar|tgz|taz|tbz2?|tz2|txz|tlz|tzst)\Z")


def _owner_of(job: Job, info: TarInfo) -> tuple[int, int]:
    accounts, options = job.process.kernel.accounts, job.options
    user, group = (None, None) if options.numeric_owner else (accounts.user(info.uname), accounts.group(info.gname))
    return user.uid if user else info.uid, group.gid if group else info.gid


class Extractor:
    def __init__(self, job: Job) -> None:
        self.job, self.process, self.files, self.options = job, job.process, job.files, job.options
        self._backups = TargetOptions()
        self._backups.backup, self._backups.suffix = job.options.backup, job.options.suffix
        self._top = job.options.one_top_level
        if self._top == "":
            self._top, found = _ARCHIVE_SUFFIX.subn("", base_name(job.options.archive))
            if not found:
                raise Failure("Cannot deduce top-level directory name; please set it with --one-top-level=DIR")
        # Folders get their modes last, as they may forbid writing.
        # Symlinks that lead outside are made last, so that no later member goes through one.
        self._folders: dict[str, TarInfo] = {}
        self._links: dict[str, tuple[TarInfo, str]] = {}

    def _destination(self, name: str, folder: str, scope: str = "r") -> str:
        """Empty if nothing is left of the name."""
        job = self.job
        path = job.stripped(job.relative(name, "member names" if scope == "r" else "hard link targets"), scope)
        if path and self._top and not f"{path.removeprefix('./')}/".startswith(self._top + "/"):
            path = inside(self._top, path)
        return path and posixpath.join(folder, path.rstrip("/") or path)

    def _remove_tree(self, path: str) -> None:
        for entry in walk(self.files, path, lambda _, error: self.job.fail(path, reason(error)), leave=True):
            if entry.leaving or not entry.inode.is_dir:
                (self.files.rmdir if entry.leaving else self.files.unlink)(entry.path)

    def _follow_listing(self, listing: str, path: str, folder: str) -> None:
        """Make a folder as it was when an incremental archive was made, but for the files that follow."""
        marks, source, temporary = dict[str, str](), "", inside(path, f".shoal{self.process.pid}")
        for mark, name in entries_of(self.process, listing):
            if mark not in "RT":
                marks[name] = mark
            elif mark == "R":
                source = self._destination(name, folder) if name else temporary
            elif self.files.is_dir(source):
                self.files.makedirs(parent_of(target := self._destination(name, folder) if name else temporary))
                self.files.rename(source, target)
        for name, inode in self.files.scandir(path):
            if marks.get(name) not in (("D", "N") if inode.is_dir else ("Y", "N")):
                if self.options.verbose:
                    self.job.log.write(encode(f"tar: Deleting {curly(inside(path, name))}\n"))
                self._remove_tree(inside(path, name))

    def _remove(self, path: str, old: Inode) -> None:
        options = self.options
        if not old.is_dir and back_up(self.process, path, self._backups):
            return
        if not old.is_dir:
            self.files.unlink(path)
        elif options.recursive_unlink:
            self._remove_tree(path)
        elif self.files.listdir(path):
            raise FileExistsError(17, "File exists", path)
        else:
            self.files.rmdir(path)

    def _make_room(self, info: TarInfo, path: str) -> bool:
        """False if what is there is to stay."""
        policy = self.options.old_files
        if (old := self.files.probe(path, False)) is None:
            self.files.makedirs(parent_of(path))
        elif policy == "skip":
            return False
        elif policy == "keep if newer" and not old.is_dir and old.mtime_ns >= mtime_of(info):
            warn(self.process, f"Current '{self.job.quoted(info.name)}' is newer or same age")
            return False
        elif policy != "keep":
            self._remove(path, old)
        return True

    def _make_folder(self, info: TarInfo, path: str) -> None:
        options, old = self.options, self.files.probe(path, False)
        if old and old.is_symlink and (options.keep_folder_links or options.dereference) and self.files.is_dir(path):
            return
        if old and old.is_dir and not (options.recursive_unlink and base_name(path) != "."):
            if options.old_files not in ("replace", "write in place", "unlink first"):
                return
        elif self._make_room(info, path):
            if options.old_files == "keep" and self.files.is_dir(path):
                return
            self.files.makedirs(path)
        else:
            return
        self.process.reserve(1000 + 2 * len(path))
        self._folders[path] = info

    def _write(self, content: Iterable[bytes], path: str, flags: int) -> None:
        with self.files.open(path, os.O_WRONLY | os.O_CREAT | flags, 0o600) as stream:
            if isinstance(content, Sparse):
                for offset, data in content.pieces():
                    stream.seek(offset)
                    stream.write(data)
                stream.truncate(content.size)
            else:
                for data in content:
                    stream.write(data)

    def _make(self, info: TarInfo, content: Iterable[bytes], path: str, folder: str) -> None:
        files, options = self.files, self.options
        if info.islnk():
            self._link(info, path, self._destination(info.linkname, folder, "h"))
            return
        if info.ischr() or info.isblk():
            raise PermissionError(1, "Operation not permitted")
        in_place = options.old_files == "write in place" and options.backup is None and info.isreg()
        if in_place and (old := files.probe(path, options.dereference)) and old.is_file:
            self._write(content, path, os.O_TRUNC)
        elif not self._make_room(info, path):
            return
        elif info.issym():
            files.symlink(self.job.renamed(info.linkname, "s"), path)
        elif info.isfifo():
            files.mkfifo(path)
        else:
            self._write(content, path, os.O_EXCL)
        self._restore(info, path)

    def _link(self, info: TarInfo, path: str, target: str) -> None:
        if target in self._links:
            self._links[path] = self._links[target]
            return
        self.files.makedirs(parent_of(path))
        original, old = self.files.lstat(target), self.files.probe(path, False)
        if not (old and old.node is original.node) and self._make_room(info, path):
            self.files.link(target, path)

    def _restore(self, info: TarInfo, path: str) -> None:
        options, is_root = self.options, self.process.user.privileged
        if not options.touch:
            self.files.utime(path, None, mtime_of(info), follow=not info.issym())
        if options.same_owner or (options.same_owner is None and is_root):
            uid, gid = _owner_of(self.job, info)
            try:
                self.files.chown(path, uid, gid, follow=not info.issym())
            except OSError as error:
                if options.same_owner or not isinstance(error, PermissionError):  # root is refused under an `rw` mount
                    self.job.fail(info.name, f"Cannot change ownership to uid {uid}, gid {gid}: {reason(error)}")
        if not info.issym():
            exact = options.same_permissions or (options.same_permissions is None and is_root)
            self.files.chmod(path, info.mode & 0o7777 if exact else info.mode & 0o777 & ~self.process.umask)

    def _attempt(self, info: TarInfo, content: Iterable[bytes], path: str, folder: str) -> None:
        try:
            if info.isdir():
                self._make_folder(info, path)
                if self.options.snapshot is not None and (listing := info.pax_headers.get(LISTING)):
                    self._follow_listing(listing, path, folder)
            else:
                self._make(info, content, path, folder)
        except OSError as error:
            verb = "open" if error.filename else "write"
            if info.issym() or info.islnk():
                verb = f"{'create symlink' if info.issym() else 'hard link'} to {curly(info.linkname)}"
            elif info.isdir() or info.isdev():
                verb = "mkdir" if info.isdir() else "mknod"
            self.job.fail(info.name, f"Cannot {verb}: {reason(error)}")

    def _pipe(self, info: TarInfo, content: Iterable[bytes], folder: str) -> None:
        process, held = self.process, bytearray()
        for data in content:
            held += data
            process.afford(2 * len(held))
        facts = {
            "FILETYPE": "f",
            "FILENAME": self.job.stripped(info.name),
            "REALNAME": info.name,
            "ARCHIVE": self.options.archive,
            "MODE": f"{info.mode:04o}",
            "SIZE": info.size,
            "MTIME": info.mtime,
            "UID": info.uid,
            "GID": info.gid,
            "UNAME": info.uname,
            "GNAME": info.gname,
        }
        env = {**process.env, **{f"TAR_{key}": str(value) for key, value in facts.items()}}
        argv = ["/bin/sh", "-c", self.options.to_command]
        status = process.run(argv, env=env, fds={0: Preloaded(bytes(held), process.call)}, cwd=folder or None)
        if status and not self.options.ignore_command_error:
            self.job.fail(info.name, f"Child returned status {status}")

    def _member(self, info: TarInfo, content: Iterable[bytes], path: str, folder: str) -> None:
        job, options = self.job, self.options
        target = job.renamed(info.linkname, "s") if info.issym() else ""
        if info.type == CONTINUED:
            job.fail(info.name, "Cannot extract -- file is continued from another volume")
        elif options.to_stdout:
            write_pieces(self.process.stdout, content)
        elif options.to_command:
            if info.isreg():
                self._pipe(info, content, folder)
        elif target[:1] == "/" or ".." in target.split("/"):
            self.process.reserve(1000 + 2 * len(path) + len(target))
            self._links[path] = info, folder
        else:
            self._links.pop(path, None)
            self._attempt(info, content, path, folder)

    def run(self) -> None:
        job = self.job
        try:
            for info, content, folder in job.selected(job.reader()):
                job.check_folder(folder)
                if info.type == LABEL:
                    job.show(info, self.options.verbose, info.name)
                elif ".." in info.name.split("/") and not self.options.absolute_names:
                    job.relative(info.name)
                    job.fail(info.name, "Member name contains '..'")
                elif path := self._destination(info.name, folder):
                    job.show_stored(info, self.options.verbose)
                    self._member(info, content, path, folder)
        except Failure:
            self._finish()
            raise
        self._finish()

    def _finish(self) -> None:
        for path, (info, folder) in sorted(self._links.items(), key=lambda pair: -len(pair[0])):
            self._attempt(info, (), path, folder)
        for path, info in sorted(self._folders.items(), key=lambda pair: -len(pair[0])):
            try:
                if (inode := self.files.probe(path, False)) and inode.is_dir:
                    self._restore(info, path)
            except OSError as error:
                self.job.fail(info.name, f"Cannot change mode: {reason(error)}")


def _differences(job: Job, info: TarInfo, content: Iterable[bytes], path: str, folder: str) -> Iterator[str]:
    files = job.files
    inode = files.stat(path) if job.options.dereference else files.lstat(path)
    if info.islnk():
        if files.lstat(posixpath.join(folder, job.stripped(info.linkname, "h"))).node is not inode.node:
            yield f"Not linked to {job.quoted(info.linkname)}"
        return
    if (info.isdir(), info.issym(), info.isreg()) != (inode.is_dir, inode.is_symlink, inode.is_file):
        yield "File type differs"
    elif info.issym():
        yield from ["Symlink differs"] if inode.target != info.linkname else []
    elif stat.S_IMODE(inode.mode) != info.mode & 0o7777:
        yield "Mode differs"
    if not (info.isreg() and inode.is_file):
        return
    for what, stored, found in zip(("Uid", "Gid"), _owner_of(job, info), inode.owner, strict=True):
        if stored != found:
            yield f"{what} differs"
    unit = 1 if info.pax_headers else SECOND
    if inode.mtime_ns // unit != mtime_of(info) // unit:
        yield "Mod time differs"
    with files.open(path) as stream:
        if stream.stat().size != info.size:
            yield "Size differs"
        elif not all(stream.read_exactly(len(data)) == data for data in content):
            yield "Contents differ"


def compare(job: Job, verifying: bool = False) -> None:
    reader = job.reader()
    everything = ((info, content, job.names.setting.folder) for info, content in reader)
    for info, content, folder in everything if verifying else job.selected(reader):
        if verifying and job.options.verbose:
            job.log.write(b"Verify ")
        job.show_stored(info, job.options.verbose)
        if info.type == LABEL or not (name := job.stripped(job.relative(info.name))):
            continue
        try:
            for problem in _differences(job, info, content, posixpath.join(folder, name), folder):
                job.log.write(encode(f"{job.quoted(name)}: {problem}\n"))
                job.status = job.status or 1
        except FileNotFoundError as error:
            job.warn(name, f"Warning: Cannot stat: {reason(error)}")
            job.status = job.status or 1
        except OSError as error:
            job.fail(name, f"Cannot open: {reason(error)}")
