"""tar: make, list and unpack archives."""

import posixpath
import stat
import tarfile
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC
from itertools import chain
from tarfile import TarInfo
from time import time_ns

from shoal.commands.archives.codecs import Damaged, Decompressed, compressed
from shoal.commands.archives.tar_format import Member, archive_of, read_members
from shoal.commands.archives.tar_options import CHANGE_FOLDER, TarOptions, modern_syntax
from shoal.commands.files.metadata import apply_mode, type_letter
from shoal.commands.kit import (
    Failure,
    Operands,
    Source,
    UsageError,
    Visit,
    base_name,
    charset_of,
    command,
    encode,
    inside,
    parent_of,
    read_names,
    reason,
    sized,
    tell,
    walk,
    warn,
    write_pieces,
)
from shoal.commands.kit.clock import SECOND, strftime, zone_of
from shoal.commands.kit.replacing import Replacement
from shoal.kernel import Process
from shoal.kernel.accounts import Group, User
from shoal.text.globs import compile_glob, escape

_TYPES = {"f": tarfile.REGTYPE, "d": tarfile.DIRTYPE, "l": tarfile.SYMTYPE, "p": tarfile.FIFOTYPE, "c": tarfile.CHRTYPE}
_LETTERS = {kind: letter.replace("f", "-") for letter, kind in _TYPES.items()} | {tarfile.LNKTYPE: "h"}
_SUFFIXES = {"gz": "gzip", "tgz": "gzip", "bz2": "bzip2", "tbz2": "bzip2", "tbz": "bzip2", "xz": "xz", "txz": "xz"}
_SUFFIXES |= {"zst": "zstd", "tzst": "zstd"}
_VCS = ".git .gitignore .gitattributes .gitmodules .svn .hg .hgignore .hgtags .bzr CVS".split()
_BACKUPS = [".#*", "*~", "#*#"]
_FATAL = "\ntar: Error is not recoverable: exiting now"


def _renamer(process: Process, scripts: Iterable[str]) -> Callable[[str], str]:
    replacers = []
    for script in scripts:
        from shoal.commands.sed.editor import replacer_for
        from shoal.commands.sed.parser import Dialect, Parser, SplitsCharacters

        extended = script.endswith("x")
        try:
            commands = Parser((("", script.rstrip("xSRH")),), Dialect(extended), "\n", charset_of(process)).parse()
        except SplitsCharacters:
            raise Failure("Invalid transform expression") from None
        for each in commands:
            if not each.substitution or not each.substitution.pattern:
                raise Failure("Invalid transform expression")
            replacers.append(replacer_for(each.substitution.pattern, each.substitution))

    def rename(name: str) -> str:
        for replacer in replacers:
            name = replacer(process, name)[0]
        return name

    return rename


class _Tar:
    def __init__(self, process: Process, operands: list[str], options: TarOptions) -> None:
        self.process, self.files, self.options, self.status = process, process.fs, options, 0
        self.folder, folders = "", iter(options.folders)
        self.names: list[tuple[str, str]] = []  # each with the folder that it is relative to
        listed = [
            name
            for path in options.files_from
            for name in read_names(process, path, b"\0" if options.null else b"\n")
            if name
        ]
        for name in (*operands, *[CHANGE_FOLDER] * (len(options.folders) - operands.count(CHANGE_FOLDER)), *listed):
            if name != CHANGE_FOLDER:
                self.names.append((self.folder, name))
            elif not self.files.is_dir(folder := posixpath.join(self.folder, next(folders, "."))):
                why = "Not a directory" if self.files.exists(folder) else "No such file or directory"
                raise Failure(f"{folder}: Cannot open: {why}{_FATAL}")
            else:
                self.folder = folder
        patterns = [*options.exclude, *_VCS * options.exclude_vcs, *_BACKUPS * options.exclude_backups]
        patterns += [line for path in options.exclude_from for line in read_names(process, path, b"\n") if line]
        self.excluded = [
            compile_glob(pattern.rstrip("/"), ignore_case=options.ignore_case, budget=process) for pattern in patterns
        ]
        self.rename = _renamer(process, options.transforms)
        self.retarget = _renamer(
            process, [script for script in options.transforms if "S" not in script[len(script.rstrip("gixSRH")) :]]
        )
        self.notes: set[str] = set()
        self.log = (
            process.stderr
            if options.to_stdout or (options.archive == "-" and "create" in options.operations)
            else process.stdout
        )
        self.column = 19

    def fail(self, message: str) -> None:
        self.status = 1 + warn(self.process, message)

    def _relative(self, name: str) -> str:
        if self.options.absolute_names:
            return name
        kept = ("/" + name).rpartition("/../")[2].lstrip("/")
        if (prefix := name[: len(name) - len(kept)]) and prefix not in self.notes:
            self.notes.add(prefix)
            warn(self.process, f"Removing leading `{prefix}' from member names")
        return kept or "."

    def _runs_of(self, name: str, anchored: bool) -> list[str]:
        """The runs of whole components that a pattern may match."""
        parts = name.split("/")
        return [
            "/".join(parts[start:end])
            for start in range(1 if anchored else len(parts))
            for end in range(start + 1, len(parts) + 1)
        ]

    def _is_excluded(self, name: str) -> bool:
        return any(
            glob.matches(run, self.process)
            for glob in self.excluded
            for run in self._runs_of(name[:4096], bool(self.options.anchored))
        )

    def show(self, info: TarInfo, detail: int, name: str | None = None) -> None:
        line = (info.name if name is None else name).rstrip("/") + "/" * info.isdir()
        line = line.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t")
        if detail > 1:
            numeric = self.options.numeric_owner
            owner = f"{(not numeric and info.uname) or info.uid}/{(not numeric and info.gname) or info.gid}"
            self.column = max(self.column, len(f"{owner} {info.size}"))
            when = strftime(
                "%F %T" if self.options.full_time else "%F %R",
                int(info.mtime) * SECOND,
                UTC if self.options.utc else zone_of(self.process),
            )
            line += f" -> {info.linkname}" * info.issym() + f" link to {info.linkname}" * info.islnk()
            mode = _LETTERS.get(info.type, "-") + stat.filemode(info.mode & 0o7777)[1:]
            line = f"{mode} {owner}{info.size:{self.column - len(owner)}} {when} {line}"
        if detail:
            self.log.write(encode(line + "\n"))

    # Writing

    def _time(self, text: str) -> int | None:
        from shoal.commands.kit.dates import parse_date

        if not text:
            return None
        moment = (
            self.files.stat(text).mtime_ns if text[0] in "./" else parse_date(text, time_ns(), zone_of(self.process))
        )
        if moment is None:
            raise Failure(f"{text}: Invalid date format")
        return moment // SECOND

    def _header(self, entry: Visit, name: str, mtime: int | None) -> TarInfo:
        inode, options, info = (
            sized(self.process, entry.inode),
            self.options,
            TarInfo(self.rename(self._relative(name))),
        )
        info.type, info.linkname, info.size = (
            _TYPES[type_letter(inode)],
            self.retarget(inode.target) if inode.is_symlink else "",
            inode.size * inode.is_file,
        )
        info.mode = (
            apply_mode(options.mode, inode.mode, self.process.umask) if options.mode else stat.S_IMODE(inode.mode)
        )
        info.mtime = inode.mtime_ns // SECOND
        if mtime is not None:
            info.mtime = min(mtime, info.mtime) if options.clamp_mtime else mtime
        accounts = self.process.kernel.accounts
        info.uid, info.uname = self._identity(options.owner, inode.uid, accounts.uid_of, accounts.user)
        info.gid, info.gname = self._identity(options.group, inode.gid, accounts.gid_of, accounts.group)
        return info

    def _identity(
        self,
        given: str,
        own: int,
        number_of: Callable[[str], int | None],
        account_of: Callable[[int], User | Group | None],
    ) -> tuple[int, str]:
        """A member's user or group. `given` is NAME, NUMBER, NAME:NUMBER or nothing."""
        label, _, digits = given.partition(":")
        number = own if (found := number_of(digits or label)) is None else found
        if not label or label.isdecimal():
            label = account.name if (account := account_of(number)) else ""
        return number, "" if self.options.numeric_owner else label

    def _unreadable(self, path: str, error: OSError) -> None:
        verb = "open" if self.files.probe(path, False) else "stat"
        name, severity = path.removeprefix(inside(self.folder, "")), "Warning: " * self.options.ignore_failed_read
        warn(self.process, f"{name}: {severity}Cannot {verb}: {reason(error)}")
        self.status = self.status if self.options.ignore_failed_read else 2

    def gather(self, stored: dict[str, float], archived: list[Visit]) -> Iterator[Member]:
        """The files as members, but for those that are `stored` with a time as recent."""
        options, first_names = self.options, dict[int, str]()
        mtime, newer_than, itself = (
            self._time(options.mtime),
            self._time(options.newer_than),
            self.files.probe(options.archive),
        )
        for folder, top in self.names:
            path = posixpath.join(folder, top)
            follow = "always" if options.dereference else "never"
            for entry in walk(
                self.process.fs, path, self._unreadable, follow=follow, one_file_system=options.one_file_system
            ):
                name, inode = top + entry.path[len(path) :], entry.inode
                entry.pruned = not options.recursion
                if self._is_excluded(name.rstrip("/")):
                    entry.pruned = True
                    continue
                if itself and inode.node is itself.node:
                    warn(self.process, f"{name}: file is the archive; not dumped")
                    continue
                if stat.S_ISSOCK(inode.mode):
                    warn(self.process, f"{name}: socket ignored")
                    continue
                info = self._header(entry, name, mtime)
                if info.mtime <= stored.get(info.name.rstrip("/"), -1e30) or (
                    newer_than and inode.is_file and inode.mtime_ns // SECOND < newer_than
                ):
                    continue
                linked = inode.is_file and inode.nlink > 1 and not options.hard_dereference
                if linked and first_names.setdefault(inode.ino, info.name) != info.name:
                    info.type, info.linkname, info.size = tarfile.LNKTYPE, first_names[inode.ino], 0
                try:
                    source = (
                        Source(self.process, ("./" if entry.path == "-" else "") + entry.path) if info.isreg() else None
                    )
                except OSError as error:
                    self._unreadable(entry.path, error)
                    continue
                self.show(info, options.verbose, None if options.show_transformed else name)
                if entry.foreign and inode.is_dir and options.verbose:
                    warn(self.process, f"{name}/: file is on a different filesystem; not dumped")
                yield info, source.chunks(info.size) if source else ()
                if source:
                    source.stream.close()
                archived += [entry] * options.remove_files

    def _totalled(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        total = 0
        for piece in pieces:
            total += len(piece)
            yield piece
        if self.options.totals:
            tell(self.process, f"Total bytes written: {total} ({total // 1024}KiB)\n")

    def create(self) -> None:
        options, archived = self.options, list[Visit]()
        if not self.names and not options.files_from:
            raise UsageError("Cowardly refusing to create an empty archive")
        form = (
            _SUFFIXES.get(options.archive.rpartition(".")[2])
            if options.compression == "by suffix"
            else options.compression
        )
        try:
            output = self.process.stdout if options.archive == "-" else self.files.open(options.archive, "w")
        except OSError as error:
            raise Failure(f"{options.archive}: Cannot open: {reason(error)}{_FATAL}") from None
        data = self._totalled(archive_of(self.gather({}, archived), options.format))
        level = (9 if form == "bzip2" else 6) if options.level is None else options.level
        write_pieces(output, compressed(self.process, data, form, level) if form else data)
        for entry in reversed(archived):
            (self.files.rmdir if entry.inode.is_dir else self.files.unlink)(entry.path)

    def amend(self, operation: str) -> None:
        """Append, update or delete, by writing the archive anew."""
        if self.options.archive == "-":
            raise UsageError("Options '-Aru' are incompatible with '-f -'")
        if operation != "delete" and not self.files.exists(self.options.archive):
            self.files.open(self.options.archive, "w").close()
        source, stored = self.open(), dict[str, float]()
        if source.format or self.options.compression:
            raise Failure(f"Cannot update compressed archives{_FATAL}")

        def kept() -> Iterator[Member]:
            for info, content in (
                self.selected(source, False) if operation == "delete" else read_members(source, may_be_empty=True)
            ):
                stored.update({info.name: info.mtime} if operation == "update" else {})
                yield info, content

        replacement = Replacement(self.process, self.options.archive)
        self.excluded.append(compile_glob(escape(base_name(replacement.temporary))))
        write_pieces(
            replacement.stream,
            archive_of(chain(kept(), () if operation == "delete" else self.gather(stored, [])), self.options.format),
        )
        replacement.commit()

    # Reading

    def open(self) -> Decompressed:
        try:
            return Decompressed(Source(self.process, self.options.archive))
        except OSError as error:
            raise Failure(f"{self.options.archive}: Cannot open: {reason(error)}{_FATAL}") from None

    def selected(self, source: Decompressed, wanted: bool = True) -> Iterator[Member]:
        options = self.options
        if options.compression not in ("", "by suffix", source.format):
            raise Damaged(f"{source.label}: not in {options.compression} format")
        globs = {
            name: compile_glob(
                name.rstrip("/") if options.wildcards else escape(name.rstrip("/")),
                ignore_case=options.ignore_case,
                budget=self.process,
            )
            for _, name in self.names
        }
        missing = dict(globs)
        for info, content in read_members(source):
            runs = self._runs_of(info.name[:4096], options.anchored is not False) if globs else []
            matched = [name for name, glob in globs.items() if any(glob.matches(run, self.process) for run in runs)]
            for name in matched:
                missing.pop(name, None)
            if (bool(matched) or (wanted and not globs)) == wanted and not self._is_excluded(info.name):
                yield info, content
        for name in missing:
            self.fail(f"{name}: Not found in archive")

    def shown_name(self, info: TarInfo) -> str:
        if not self.options.show_transformed:
            return info.name
        return "/".join(self.rename(info.name).split("/")[self.options.strip_components :])

    def _destination(self, name: str) -> str:
        """Empty if nothing is left of the name."""
        parts = [part for part in self.rename(name).split("/") if part][self.options.strip_components :]
        path = "/" * (name[:1] == "/" and self.options.absolute_names) + "/".join(parts)
        if (top := self.options.one_top_level) is not None:
            top = top or base_name(self.options.archive).partition(".t")[0]
            path = path and (path if parts[0] == top else inside(top, path))
        return path and posixpath.join(self.folder, path)

    def _make(self, info: TarInfo, content: Iterable[bytes], path: str) -> bool:
        """Returns whether anything was made."""
        files, policy = self.files, self.options.old_files
        files.makedirs(parent_of(path))
        if (old := files.probe(path, False)) and not (info.isdir() and files.is_dir(path)):
            if policy == "skip" or (policy == "keep if newer" and old.mtime_ns // SECOND >= info.mtime):
                return False
            if policy != "keep":
                (files.rmdir if old.is_dir else files.unlink)(path)
        if info.isdir():
            files.makedirs(path)
        elif info.issym():
            files.symlink(self.retarget(info.linkname), path)
        elif info.islnk():
            files.link(self._destination(info.linkname), path)
        elif info.isfifo():
            files.mkfifo(path)
        elif info.isdev() or info.issparse():
            raise PermissionError(1, "Operation not permitted")
        else:
            with files.open(path, "x", 0o600) as stream:
                for data in content:
                    stream.write(data)
        return True

    def _restore(self, info: TarInfo, path: str) -> None:
        options, is_root = self.options, self.process.user.privileged
        if not options.touch:
            self.files.utime(path, None, int(info.mtime) * SECOND, follow=False)
        if options.same_owner or (options.same_owner is None and is_root):
            accounts = self.process.kernel.accounts
            user, group = (
                (None, None) if options.numeric_owner else (accounts.user(info.uname), accounts.group(info.gname))
            )
            uid, gid = user.uid if user else info.uid, group.gid if group else info.gid
            try:
                self.files.chown(path, uid, gid, follow=False)
            except OSError as error:
                if options.same_owner or not isinstance(error, PermissionError):  # root is refused under an `rw` mount
                    self.fail(f"{info.name}: Cannot change ownership to uid {uid}, gid {gid}: {reason(error)}")
        if not info.issym():
            exact = options.same_permissions or (options.same_permissions is None and is_root)
            self.files.chmod(path, info.mode if exact else info.mode & 0o777 & ~self.process.umask)

    def extract(self) -> None:
        # Folders get their modes last, as they may forbid writing.
        # Symlinks that lead outside are made last, so that no later member goes through one.
        later: list[tuple[TarInfo, str]] = []

        def attempt(info: TarInfo, content: Iterable[bytes], path: str, finishing: bool) -> None:
            try:
                if self._make(info, content, path) and (finishing or not info.isdir()):
                    self._restore(info, path)
            except OSError as error:
                verb = "mkdir" if info.isdir() else "open" if error.filename else "write"
                self.fail(f"{info.name}: Cannot {verb}: {reason(error)}")

        for info, content in self.selected(self.open()):
            if ".." in info.name.split("/") and not self.options.absolute_names:
                self.fail(f"{info.name}: Member name contains '..'")
            elif path := self._relative(info.name) and self._destination(info.name):
                self.show(info, self.options.verbose, self.shown_name(info))
                target = self.retarget(info.linkname) if info.issym() else ""
                escaping = target[:1] == "/" or ".." in target.split("/")
                if self.options.to_stdout:
                    write_pieces(self.process.stdout, content)
                    continue
                if not escaping:
                    attempt(info, content, path, False)
                if escaping or info.isdir():
                    self.process.reserve(1000 + 2 * len(path) + len(info.linkname))
                    later.append((info, path))
        for info, path in sorted(later, key=lambda pair: (pair[0].isdir(), -len(pair[1]))):
            attempt(info, (), path, True)

    def compare(self) -> None:
        for info, content in self.selected(self.open()):
            self.show(info, self.options.verbose)
            inode = self.files.probe(path := self._destination(info.name), False)
            if inode is None:
                self.status = self.status or warn(
                    self.process, f"{info.name}: Warning: Cannot stat: No such file or directory"
                )
                continue
            problems = ["Mode differs"] if stat.S_IMODE(inode.mode) != info.mode and not info.issym() else []
            if info.isreg() and inode.is_file:
                problems += ["Mod time differs"] if inode.mtime_ns // SECOND != info.mtime else []
                with self.files.open(path) as stream:
                    same = all(stream.read_exactly(len(data)) == data for data in content)
                    problems += (
                        ["Size differs"]
                        if stream.stat().size != info.size
                        else (["Contents differ"] if not same else [])
                    )
            self.log.write(encode("".join(f"{info.name}: {problem}\n" for problem in problems)))
            self.status = self.status or int(bool(problems))


@command(
    "tar",
    "Make, list and unpack tar archives.",
    "-c|-x|-t [OPTION]... [FILE]...",
    trouble=2,
    inert="--warning= --xattrs --no-xattrs --acls --no-acls --no-selinux "
    "--force-local --verbatim-files-from --wildcards-match-slash --overwrite-dir "
    "--delay-directory-restore -U,--unlink-first",
    rewrite=modern_syntax,
    effect="depends",
)
def tar(process: Process, operands: Operands, options: TarOptions) -> int:
    if len(set(options.operations)) != 1:
        amount = "may not specify more than one" if options.operations else "must specify one of the"
        raise UsageError(
            f"You {amount} '-Acdtrux', '--delete' or '--test-label' option{'s' * (not options.operations)}"
        )
    if options.totals and options.operations[0] != "create":
        raise UsageError("--totals is only supported with --create")
    job, operation = _Tar(process, operands, options), options.operations[0]
    try:
        if operation == "list":
            for info, _ in job.selected(job.open()):
                if name := job.shown_name(info):
                    job.show(info, options.verbose + 1, name)
        elif operation in ("create", "extract", "compare"):
            {"create": job.create, "extract": job.extract, "compare": job.compare}[operation]()
        else:
            job.amend(operation)
    except Damaged as damage:
        raise Failure(f"{damage}{_FATAL}") from None
    if job.status == 2:
        warn(process, "Exiting with failure status due to previous errors")
    return job.status
