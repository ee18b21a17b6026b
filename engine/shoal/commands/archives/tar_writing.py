"""tar's operations that make or change an archive."""

import posixpath
import stat
import tarfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from tarfile import BLOCKSIZE, TarInfo
from time import time

from shoal.commands.archives.codecs import compressed
from shoal.commands.archives.tar_format import (
    FATAL,
    LABEL,
    LISTED_FOLDER,
    LISTING,
    Holed,
    Reader,
    blocks_of,
    finished,
    header_of,
)
from shoal.commands.archives.tar_headers import Headers
from shoal.commands.archives.tar_incremental import Snapshot
from shoal.commands.archives.tar_job import Job
from shoal.commands.archives.tar_names import Pattern, Setting, lines_in
from shoal.commands.archives.tar_sparse import Extent, extents_of
from shoal.commands.files.metadata import apply_mode, type_letter
from shoal.commands.kit import (
    Failure,
    Source,
    UsageError,
    Visit,
    encode,
    gathered,
    inside,
    reason,
    sized,
    walk,
    warn,
    write_pieces,
)
from shoal.commands.kit.clock import SECOND
from shoal.commands.kit.replacing import Replacement
from shoal.kernel import BLOCK, Inode
from shoal.kernel.accounts import Group, User
from shoal.kernel.credentials import Owner
from shoal.kernel.host_reading import HeldFolder
from shoal.kernel.inodes import TYPE_MASK, Node

_TYPES = {"f": tarfile.REGTYPE, "d": tarfile.DIRTYPE, "l": tarfile.SYMTYPE, "p": tarfile.FIFOTYPE, "c": tarfile.CHRTYPE}
_SUFFIXES = {
    **dict.fromkeys(("gz", "tgz", "taz"), "gzip"),
    **dict.fromkeys(("bz2", "tbz2", "tbz", "tz2"), "bzip2"),
    **dict.fromkeys(("xz", "txz"), "xz"),
    **dict.fromkeys(("lzma", "tlz"), "lzma"),
    **dict.fromkeys(("zst", "tzst"), "zstd"),
}
_CACHE_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"


class Writer:
    def __init__(self, job: Job) -> None:
        self.job, self.process, self.files, self.options = job, job.process, job.files, job.options
        options = job.options
        self._mtime = job.time_given(options.mtime)
        self._after = job.time_given(options.changed_after or options.modified_after)
        self._exact_times = options.format in ("pax", "posix") and "delete=mtime" not in chain(*options.pax_keywords)
        self._archive: Node | None = None
        self._successor: Node | None = None  # the file that is to replace it
        self._stored: dict[str, float] = {}  # the times of the members that --update found
        self._links: dict[object, tuple[str, int]] = {}  # the first name of a file, and how many are still to come
        self._archived: list[Visit] = []
        self._size = 0
        self._headers: dict[tuple[int, Owner], Headers] = {}
        self._held = HeldFolder()
        self._any_may_recur = len(job.names.names) > 1 or options.dereference
        self._snapshot = None
        if options.snapshot is not None:
            self._snapshot = Snapshot(self.process, options.snapshot, not options.dump_level)
        if options.clamp_mtime and not options.mtime:
            raise UsageError("--clamp-mtime needs a date specified using --mtime", 2)
        if (options.sparse or self._snapshot) and options.format == "ustar":
            raise UsageError("GNU features wanted on incompatible archive format", 2)

    def _time_of(self, inode: Inode) -> int:
        if self._mtime is None:
            return inode.mtime_ns
        return min(self._mtime, inode.mtime_ns) if self.options.clamp_mtime else self._mtime

    def _header(self, inode: Inode, name: str) -> TarInfo:
        options, job = self.options, self.job
        info = TarInfo(job.renamed(job.relative(name)))
        info.type, info.size = _TYPES[type_letter(inode)], inode.size if inode.is_file else 0
        info.linkname = job.renamed(inode.target, "s") if inode.is_symlink else ""
        info.mode = apply_mode(options.mode, inode.mode, self.process.umask) if options.mode else inode.mode & 0o7777
        mtime = self._time_of(inode)
        info.mtime = mtime // SECOND
        if self._exact_times and mtime % SECOND and mtime > 0:
            info.pax_headers = {"mtime": f"{info.mtime}.{mtime % SECOND:09}".rstrip("0")}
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
        if not label or (label.isdecimal() and not digits):
            label = account.name if (account := account_of(number)) else ""
        return number, "" if self.options.numeric_owner else label

    def _unreadable(self, path: str, name: str, error: OSError) -> None:
        problem = f"Cannot {'open' if self.files.probe(path, False) else 'stat'}: {reason(error)}"
        if self.options.ignore_failed_read:
            self.job.warn(name, f"Warning: {problem}")
        else:
            self.job.fail(name, problem)

    def _tag_of(self, folder: str) -> tuple[str, str]:
        """The file that marks a folder as one to leave out, and what is kept of it."""
        for tag, kept, signed in self.job.names.tags:
            if (inode := self.files.probe(path := inside(folder, tag))) is None:
                continue
            if not signed:
                return tag, kept
            if inode.is_file and self.files.access(path, 4):
                with self.files.open(path) as stream:
                    if stream.read_exactly(len(_CACHE_SIGNATURE)) == _CACHE_SIGNATURE:
                        return tag, kept
        return "", ""

    def _ignored_in(self, folder: str) -> Iterator[Pattern]:
        for file in self.job.names.ignore_files:
            if (inode := self.files.probe(path := inside(folder, file))) is None or not inode.is_file:
                continue
            if file == ".hgignore":
                self.job.fail(path, "Mercurial's patterns are not supported; use --exclude")
                continue
            for line in map(str.strip, lines_in(self.process, path)):
                if line and not (line[0] == "#" and file in (".gitignore", ".bzrignore")):
                    for text in line.split() if file == ".cvsignore" else [line]:
                        setting = Setting(anchored=True, match_slash=False, recursion=False)
                        yield Pattern(self.process, text, setting, True)

    def _walk(self, top: str, setting: Setting) -> Iterator[tuple[Visit, str]]:
        """The files under a name that are not excluded, each with its own name."""
        job, options = self.job, self.options
        job.check_folder(setting.folder)
        top = top.rstrip("/") or top
        path = posixpath.join(setting.folder, top) if top else ""
        rules: list[list[Pattern]] = []  # those of each folder on the way down
        only: list[str] = []  # and the one file that is kept of it, if it is tagged
        takes_all = not (setting.exclusions or job.names.tags or job.names.ignore_files)
        for entry in walk(
            self.files,
            path,
            lambda failed, error: self._unreadable(failed, top + failed[len(path) :], error),
            follow="always" if options.dereference else "never",
            one_file_system=options.one_file_system,
        ):
            name, entry.pruned = top + entry.path[len(path) :], True
            if takes_all:
                entry.pruned = not setting.recursion
                yield entry, name
                continue
            del rules[entry.depth :], only[entry.depth :]
            if job.names.excludes(name, setting) or (only and only[-1] not in ("", entry.name)):
                continue
            if any(rules) and any(
                rule.matches(name.removeprefix("./")) or rule.matches(entry.name) for rule in chain(*rules)
            ):
                continue
            if entry.inode.is_dir:
                tag, kept = self._tag_of(entry.path)
                if tag and options.verbose:
                    what = "directory" if kept == "all" else "contents"
                    job.warn(name + "/", f"contains a cache directory tag {tag}; {what} not dumped")
                if kept == "all":
                    continue
                entry.pruned = not setting.recursion or kept == "under"
                rules.append(list(self._ignored_in(entry.path)))
                only.append(tag)
            yield entry, name

    def _is_wanted(self, inode: Inode, name: str) -> bool:
        if inode.node is self._successor:
            return False
        if inode.node is self._archive and inode.is_file:
            self.job.warn(name, "file is the archive; not dumped")
            return False
        if stat.S_ISSOCK(inode.mode):
            self.job.warn(name, "socket ignored")
            return False
        if self._after is None or inode.is_dir:
            return True
        if (max(inode.mtime_ns, inode.ctime_ns) if self.options.changed_after else inode.mtime_ns) < self._after:
            if self.options.verbose:
                self.job.warn(name, "file is unchanged; not dumped")
            return False
        return True

    def _link(self, info: TarInfo, inode: Inode, name: str) -> None:
        """Make a member a hard link if its file has been stored. Several names may also lead to one file."""
        if first := self._links.get(inode.node):
            info.type, info.linkname, info.size = tarfile.LNKTYPE, first[0], 0
            self._links[inode.node] = first[0], first[1] - 1
        else:
            self._note_first_name(inode, name)

    def _note_first_name(self, inode: Inode, name: str) -> None:
        if (self._any_may_recur or len(inode.links) > 1) and not (inode.is_dir or self.options.hard_dereference):
            self.process.reserve(200 + len(name))
            self._links[inode.node] = (
                self.job.renamed(self.job.relative(name, "hard link targets"), "h"),
                inode.nlink - 1,
            )

    def _note_shrinking(self, name: str, length: int) -> None:
        self.job.warn(name, f"File shrank by {length} bytes; padding with zeros")
        self.job.status = self.job.status or 1

    def _content(self, source: Source, name: str, extents: list[Extent]) -> Iterator[bytes]:
        with source.stream:
            for offset, length in extents:
                if source.stream.seekable():
                    source.stream.seek(offset)
                for data in source.chunks(length):
                    length -= len(data)
                    yield data
                if length:
                    self._note_shrinking(name, length)
                    yield from (bytes(min(BLOCK, length - at)) for at in range(0, length, BLOCK))

    def _member(self, entry: Visit, name: str, listing: str = "") -> Iterator[bytes]:
        job, options, inode = self.job, self.options, sized(self.process, entry.inode)
        info = self._header(inode, name)
        if info.mtime <= self._stored.get(info.name, -1e30):
            return
        try:
            if options.format == "ustar":
                header_of(info, options.format)
            source = (
                Source(self.process, inside(".", entry.path) if entry.path == "-" else entry.path)
                if inode.is_file
                else None
            )
        except OSError as error:
            self._unreadable(entry.path, name, error)
            return
        except Failure:
            job.fail(name, "file name is too long (cannot be split); not dumped")
            return
        self._link(info, inode, name)
        content: Iterable[bytes] | Holed = ()
        if source and info.islnk():
            source.stream.close()
        elif source:
            extents = extents_of(source, info.size) if options.sparse else []
            if extents and sum(length for _, length in extents) < info.size:
                content = Holed(extents, self._content(source, name, extents))
            else:
                content = self._content(source, name, [(0, info.size)])
        info.offset_data = self._size + BLOCKSIZE
        job.show(info, options.verbose, info.name if options.show_transformed else name)
        if entry.foreign and inode.is_dir and options.verbose:
            job.warn(name + "/", "file is on a different filesystem; not dumped")
        if listing and options.format in ("pax", "posix"):
            info.pax_headers = {**info.pax_headers, LISTING: listing}
        elif listing:
            content = [data := encode(listing)]
            info.name, info.type, info.size = info.name.rstrip("/") + "/", LISTED_FOLDER, len(data)
        yield from blocks_of(info, content, options.format)
        if options.remove_files:
            self._archived.append(entry)

    def _whole_member(self, entry: Visit, name: str) -> bytes | None:
        """A folder or a small file in one piece: a fast path beside `_member`. None if that is needed."""
        job, inode = self.job, entry.inode
        is_file = inode.mode & TYPE_MASK == stat.S_IFREG
        size = sized(self.process, inode).content.size
        if not (is_file or inode.is_dir) or size > BLOCK or entry.foreign or inode.node in self._links:
            return None
        if (headers := self._headers.get(key := (inode.mode, inode.owner))) is None:
            self.process.reserve(2048)
            headers = self._headers[key] = Headers(self._header(inode, name), self.options.format)
        stored, mtime = job.renamed(job.relative(name)), self._time_of(inode)
        header = headers.of(encode(stored if is_file or stored.endswith("/") else stored + "/"), size, mtime // SECOND)
        if header is None or (self._exact_times and mtime % SECOND):
            return None
        try:
            data = self.files.read_bytes(entry.path, self._held) if is_file else b""
        except OSError as error:
            self._unreadable(entry.path, name, error)
            return b""
        self._note_first_name(inode, name)
        if self.options.verbose:
            shown = stored if self.options.show_transformed else name
            job.log.write(encode(job.quoted(shown if is_file else shown.rstrip("/") + "/") + "\n"))
        if len(data) < size:
            self._note_shrinking(name, size - len(data))
        return header + data[:size].ljust(size + -size % BLOCKSIZE, b"\0")

    def _members(self) -> Iterator[bytes]:
        options = self.options
        shows_details = options.verbose > 1 or options.utc or options.block_numbers
        is_plain = not (shows_details or options.sparse or options.remove_files or self._stored)
        for entry, name in self._found():
            if is_plain and (member := self._whole_member(entry, name)) is not None:
                yield member
            else:
                yield from self._member(entry, name)

    def _found(self) -> Iterator[tuple[Visit, str]]:
        for top, setting in self.job.names.names:
            for entry, name in self._walk(top, setting):
                if self._is_wanted(entry.inode, name):
                    yield entry, name

    def _increment(self, snapshot: Snapshot) -> Iterator[bytes]:
        """Every folder with its listing, and then the files that are new or changed."""
        folders: list[tuple[Visit, str, list[tuple[Visit, str]]]] = []
        above, changed = list[list[tuple[Visit, str]]](), list[tuple[Visit, str]]()
        for entry, name in self._found():
            self.process.reserve(400 + 2 * len(name))
            del above[entry.depth :]
            if above:
                above[-1].append((entry, name))
            elif not entry.inode.is_dir and snapshot.has_changed(entry.inode):
                changed.append((entry, name))
            if entry.inode.is_dir:
                above.append([])
                folders.append((entry, name, above[-1]))
        for folder, name, held in sorted(folders, key=lambda each: each[1]):
            # What is excluded is listed too, so that unpacking does not remove it.
            names = self.files.listdir(folder.path) if self.files.access(folder.path, 4) else []
            marks, is_new = dict.fromkeys(names, "N"), snapshot.is_new(name, folder.inode)
            for entry, own in held:
                if entry.inode.is_dir:
                    marks[entry.name] = "D"
                elif is_new or snapshot.has_changed(entry.inode):
                    marks[entry.name] = "Y"
                    changed.append((entry, own))
            listing = "".join(f"{mark}{each}\0" for each, mark in marks.items()) + "\0"
            snapshot.record(name, folder.inode, listing)
            yield from self._member(folder, name, listing)
        for entry, name in changed:
            yield from self._member(entry, name)

    def _gathered(self) -> Iterator[bytes]:
        job = self.job
        yield from self._increment(self._snapshot) if self._snapshot else self._members()
        for name, missing in self._links.values() if self.options.check_links else ():
            if missing > 0:
                warn(self.process, f"Missing links to '{job.quoted(name)}'.")
        if job.names.idle:
            warn(self.process, "An option holds only for the names that follow it, so put these before the names:")
            for option in job.names.idle:
                warn(self.process, f"{option} has no effect")
            job.status = 2

    def _label(self) -> Iterator[bytes]:
        if self.options.label:
            info = TarInfo(self.options.label)
            info.type, info.mode, info.mtime = LABEL, 0, int(time())
            self.job.show(info, self.options.verbose, info.name)
            yield header_of(info, "gnu")

    def _counted(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        reports = self.options.checkpoint or self.options.checkpoint_action
        for data in finished(blocks, self.options.record_size):
            self._size += len(data)
            if reports:
                self.job.progress(self._size, "Write")
            yield data
        self.job.total(self._size, "written")

    def finish(self) -> None:
        """What is left to do once the archive is whole."""
        if self._snapshot:
            self._snapshot.save()
        for entry in reversed(self._archived):
            try:
                if entry.name != "." and self.files.probe(entry.path, False):
                    (self.files.rmdir if self.files.lstat(entry.path).is_dir else self.files.unlink)(entry.path)
            except OSError as error:
                self.job.fail(entry.path, f"Cannot {'rmdir' if entry.inode.is_dir else 'unlink'}: {reason(error)}")

    def create(self) -> None:
        options, names = self.options, self.job.names
        if not names.names and not names.has_list:
            raise UsageError("Cowardly refusing to create an empty archive", 2)
        form = (options.by_suffix and _SUFFIXES.get(options.archive.rpartition(".")[2])) or options.compression
        if options.verify and (form or options.archive == "-"):
            raise UsageError(f"Cannot verify {'compressed archives' if form else 'stdin/stdout archive'}", 2)
        try:
            output = self.process.stdout if options.archive == "-" else self.files.open(options.archive, "w")
        except OSError as error:
            raise Failure(f"{options.archive}: Cannot open: {reason(error)}{FATAL}") from None
        self._archive = output.stat().node if output.seekable() else None
        data = self._counted(chain(self._label(), self._gathered()))
        level = (9 if form == "bzip2" else 6) if options.level is None else options.level
        with closing(self._held):
            write_pieces(output, compressed(self.process, gathered(data), form, level) if form else data)

    def _stretches(self, path: str, stretches: Iterable[tuple[int, int]]) -> Iterator[bytes]:
        source = Source(self.process, path)
        with source.stream:
            for start, end in stretches:
                source.stream.seek(start)
                yield from source.chunks(end - start)

    def _joined(self) -> Iterator[bytes]:
        for name, setting in self.job.names.names:
            try:
                reader = Reader(Source(self.process, path := posixpath.join(setting.folder, name)), may_be_empty=True)
            except OSError as error:
                self.job.fail(name, f"Cannot open: {reason(error)}")
                continue
            sum(1 for _ in reader)
            yield from self._stretches(path, [(0, reader.end)])

    def amend(self, operation: str) -> None:
        """Append, update, concatenate or delete. The members that stay are copied byte for byte to a new file."""
        job, archive = self.job, self.options.archive
        if archive == "-":
            raise UsageError("Options '-Aru' and '--delete' are incompatible with '-f -'", 2)
        if operation != "delete" and not self.files.exists(archive):
            self.files.open(archive, "w").close()
        if self.options.compression or (source := job.open()).format:
            raise Failure(f"Cannot update compressed archives{FATAL}")
        reader, bounds = Reader(source, may_be_empty=True, ignore_zeros=self.options.ignore_zeros), [0]
        if operation == "delete" and job.names.names:
            for info, _, _ in job.selected(reader):
                bounds += [info.offset, reader.end]
        else:
            for info, _ in reader:
                if operation == "update":
                    self.process.reserve(200 + len(info.name))
                    self._stored[info.name] = max(info.mtime, self._stored.get(info.name, info.mtime))
        kept = self._stretches(archive, zip(bounds[::2], [*bounds[1::2], reader.end], strict=True))
        replacement = Replacement(self.process, self.files.realpath(archive))
        self._archive = old.node if (old := self.files.probe(archive)) else None
        self._successor = replacement.stream.stat().node
        added = () if operation == "delete" else self._joined() if operation == "concatenate" else self._gathered()
        with closing(self._held):
            write_pieces(replacement.stream, self._counted(chain(kept, added)))
        replacement.commit()
