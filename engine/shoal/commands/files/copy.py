"""cp, mv and install."""

import errno
import stat
from collections.abc import Sequence
from typing import Annotated

from shoal.commands.files.metadata import apply_mode
from shoal.commands.files.remove import confirm
from shoal.commands.files.targets import TargetOptions, back_up, for_each, pair_up
from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Visit,
    check_operands,
    choose,
    command,
    failing_as,
    inside,
    parent_of,
    quote,
    reason,
    say,
    walk,
    warn,
)
from shoal.commands.kit.replacing import keep_owner
from shoal.kernel import Inode, Process
from shoal.kernel.bulk import Kept, copy_files

_ATTRIBUTES = ("mode", "ownership", "timestamps", "links", "context", "xattr", "all")
_AT_ONCE = 1 << 24  # a file up to this size is copied in one piece, which then shares its memory with the original


def _attributes(text: str) -> set[str]:
    names = {choose(name, _ATTRIBUTES, "--preserve") for name in text.split(",")}
    return set(_ATTRIBUTES) if "all" in names else names


class OverwriteOptions(TargetOptions):
    overwrite: Annotated[
        str, Option("-i", "--interactive", const="ask"), Option("-n", "--no-clobber", const="never")
    ] = ""
    update: Annotated[bool, Option("-u", "--update", help="skip what is not newer than its destination")] = False
    strip_trailing_slashes: Annotated[bool, Option("--strip-trailing-slashes")] = False


class MoveOptions(OverwriteOptions):
    overwrite: Annotated[
        str,
        Option("-i", "--interactive", const="ask"),
        Option("-n", "--no-clobber", const="never"),
        Option("-f", "--force", const="", help="do not ask"),
    ] = ""


class CopyOptions(OverwriteOptions):
    recursive: Annotated[bool, Option("-r", "-R", "--recursive"), Option("-a", "--archive")] = False
    follow_symlinks: Annotated[
        str,
        Option("-L", "--dereference", const="always"),
        Option("-P", "--no-dereference", const="never"),
        Option("-d", const="never"),
        Option("-a", "--archive", const="never"),
        Option("-H", const="top"),
    ] = ""
    preserve: Annotated[
        Sequence[set[str]],
        Option("-p", const={"mode", "ownership", "timestamps"}),
        Option("-d", const={"links"}, help="keep hard links"),
        Option("--preserve", implied="mode,ownership,timestamps", parse=_attributes),
        Option("-a", "--archive", const=set(_ATTRIBUTES)),
    ] = ()
    no_preserve: Annotated[Sequence[set[str]], Option("--no-preserve", parse=_attributes)] = ()
    force: Annotated[bool, Option("-f", "--force")] = False
    remove_destination: Annotated[bool, Option("--remove-destination")] = False
    link: Annotated[str, Option("-l", "--link", const="hard"), Option("-s", "--symbolic-link", const="symbolic")] = ""
    parents: Annotated[bool, Option("--parents")] = False
    one_file_system: Annotated[bool, Option("-x", "--one-file-system", help="copy a mount as an empty folder")] = False
    attributes_only: Annotated[bool, Option("--attributes-only")] = False
    reflink: Annotated[str, Option("--reflink", implied="always", help="copies always share their memory")] = ""


def _may_replace(process: Process, source: str, inode: Inode, path: str, old: Inode, options: OverwriteOptions) -> bool:
    if options.overwrite == "never":
        return False
    if old.node is inode.node:
        raise Failure(f"{quote(source)} and {quote(path)} are the same file")
    if old.is_dir and not inode.is_dir:
        raise Failure(f"cannot overwrite directory {quote(path)} with non-directory")
    if inode.is_dir and not old.is_dir:
        raise Failure(f"cannot overwrite non-directory {quote(path)} with directory {quote(source)}")
    if options.update and inode.mtime_ns <= old.mtime_ns:
        return False
    return options.overwrite != "ask" or confirm(process, f"overwrite {quote(path)}")


def copy_content(process: Process, source: str, inode: Inode, path: str, mode: int) -> None:
    files = process.fs
    with failing_as("cannot open {} for reading", source):
        reader = files.open(source)
    with reader:
        with failing_as("cannot create regular file {}", path):
            if path.endswith("/"):
                raise NotADirectoryError(errno.ENOTDIR, "Not a directory")
            writer = files.open(path, "w", mode)
        with writer, failing_as("error writing {}", path):
            if inode.is_file and inode.size <= min(_AT_ONCE, process.call.memory_left()) and writer.stat().is_file:
                writer.write(reader.read_all())
            else:
                for data in reader.chunks():
                    writer.write(data)


class _Copier:
    def __init__(self, process: Process, options: CopyOptions) -> None:
        self.process, self.files, self.options, self.status = process, process.fs, options, 0
        self.dropped: set[str] = set().union(*options.no_preserve)
        self.preserved: set[str] = set().union(*options.preserve) - self.dropped
        self.copies: dict[int, str] = {}  # of files with several names
        self.made: set[int] = set()  # folders
        preserved = self.preserved
        self.kept = Kept(
            bits="mode" not in self.dropped,
            mode="mode" in preserved,
            times="timestamps" in preserved,
            owner="ownership" in preserved,
            links="links" in preserved,
        )
        self.notes_every_copy = self.kept.links and options.follow_symlinks in ("always", "top")

    def _unreadable(self, path: str, error: OSError) -> None:
        verb = "access" if self.files.is_dir(path) and error.errno == errno.EACCES else "stat"
        self.status = warn(self.process, f"cannot {verb} {quote(path)}: {reason(error)}")

    def copy(self, source: str, destination: str) -> None:
        options = self.options
        source = source.rstrip("/") or source if options.strip_trailing_slashes else source
        follow = options.follow_symlinks or ("never" if options.recursive and options.link != "hard" else "top")
        parents: list[tuple[Inode, str]] = []
        if options.parents:
            with failing_as("cannot stat {}", source):
                self.files.lstat(source)
            for made in self.process.fs.makedirs(parent_of(destination)):
                original = source[: len(source) - len(destination) + len(made)]
                parents.append((self.files.stat(original), made))
                if options.verbose:
                    say(self.process, f"{original} -> {made}")
        self._copy_tree(source, destination, follow)
        for inode, made in reversed(parents):
            self.files.chmod(made, self._mode(inode) & ~self.process.umask)
            self._preserve(inode, made)

    def _copy_tree(self, source: str, destination: str, follow: str) -> None:
        options = self.options
        self.made.clear()

        def target_of(entry: Visit) -> str:
            return inside(destination, entry.path[len(source) :].lstrip("/")) if entry.depth else destination

        def copy_run(folder: Visit, names: Sequence[str]) -> int:
            return copy_files(self.process, folder.path, names, target_of(folder), self.kept)

        is_plain = not (options.link or options.attributes_only or options.verbose or self.notes_every_copy)
        for entry in walk(
            self.process.fs,
            source,
            self._unreadable,
            follow=follow,
            leave=True,
            one_file_system=options.one_file_system,
            in_bulk=copy_run if is_plain else None,
        ):
            path = target_of(entry)
            try:
                if entry.leaving:
                    self._finish_folder(entry.inode, path)
                elif entry.inode.is_symlink and (follow == "always" or (follow == "top" and not entry.depth)):
                    raise Failure(f"cannot stat {quote(entry.path)}: No such file or directory")
                elif not entry.inode.is_dir:
                    self._copy_file(entry, path)
                elif entry.inode.ino in self.made:
                    raise Failure(f"cannot copy a directory, {quote(source)}, into itself, {quote(destination)}")
                else:
                    self._enter_folder(entry, path)
            except Failure as failure:
                entry.pruned, self.status = True, warn(self.process, str(failure))

    def _enter_folder(self, entry: Visit, path: str) -> None:
        if not self.options.recursive:
            raise Failure(f"-r not specified; omitting directory {quote(entry.path)}")
        if (old := self.files.probe(path)) is None:
            with failing_as("cannot create directory {}", path):
                self.files.mkdir(path, 0o700)
            self.made.add(self.files.stat(path).ino)
            self._announce(entry, path, "")
        elif not old.is_dir or old.node is entry.inode.node:
            _may_replace(self.process, entry.path, entry.inode, path, old, OverwriteOptions())

    def _finish_folder(self, inode: Inode, path: str) -> None:
        if self.files.stat(path).ino in self.made:
            self.files.chmod(path, self._mode(inode) & ~self.process.umask)
        self._preserve(inode, path)

    def _mode(self, inode: Inode) -> int:
        return (0o777 if inode.is_dir else 0o666) if "mode" in self.dropped else inode.mode & 0o777

    def _announce(self, entry: Visit, path: str, note: str) -> None:
        if self.options.verbose:
            say(self.process, f"{quote(entry.path)} -> {quote(path)}{note}")

    def _clear_way(self, entry: Visit, path: str, as_content: bool) -> str | None:
        """The note on any backup, or None if the destination is to be left alone."""
        options, files = self.options, self.files
        if (old := files.probe(path, False)) is None:
            return ""
        target = files.probe(path) if as_content and not options.remove_destination else old
        if not _may_replace(self.process, entry.path, entry.inode, path, target or old, options):
            return None
        with failing_as("cannot remove {}", path):
            if note := back_up(self.process, path, options):
                return note
            if target is None:
                raise Failure(f"not writing through dangling symlink {quote(path)}")
            unwritable = options.force and (options.link or not target.permits(self.process.user, 2))
            if options.remove_destination or unwritable or not (as_content or options.link):
                files.unlink(path)
        return ""

    def _copy_file(self, entry: Visit, path: str) -> None:
        options, files, inode = self.options, self.files, entry.inode
        twin = self.copies.get(inode.ino)
        special = inode.is_symlink or (options.recursive and stat.S_IFMT(inode.mode) in (stat.S_IFIFO, stat.S_IFSOCK))
        if (note := self._clear_way(entry, path, not (special or twin or options.link))) is None:
            return
        self._announce(entry, path, note)
        if twin or options.link == "hard":
            with failing_as("cannot create hard link {} to {}", path, entry.path):
                files.link(twin or entry.path, path, follow=not inode.is_symlink)
        elif options.link or inode.is_symlink:
            with failing_as("cannot create symbolic link {}", path):
                files.symlink(entry.path if options.link else inode.target, path)
        elif special and stat.S_ISSOCK(inode.mode):
            with failing_as("cannot create special file {}", path):
                files.make_socket(path)
        elif special:
            with failing_as("cannot create fifo {}", path):
                files.mkfifo(path, self._mode(inode))
        elif options.attributes_only:
            files.open(path, "a", self._mode(inode)).close()
        else:
            copy_content(self.process, entry.path, inode, path, self._mode(inode))
        if self.notes_every_copy or (self.kept.links and inode.nlink > 1):
            self.copies.setdefault(inode.ino, path)
        if not options.link:
            self._preserve(inode, path)

    def _preserve(self, inode: Inode, path: str) -> None:
        if not self.preserved:
            return
        with failing_as("preserving attributes for {}", path):
            if "timestamps" in self.preserved:
                self.files.utime(path, inode.atime_ns, inode.mtime_ns, follow=not inode.is_symlink)
            is_theirs = "ownership" not in self.preserved or keep_owner(self.process, path, inode.owner)
            if "mode" in self.preserved and not inode.is_symlink:
                self.files.chmod(path, inode.mode if is_theirs else inode.mode & ~0o6000)


_USAGE = "[OPTION]... SOURCE... DESTINATION"


@command("cp", "Copy files and folders.", _USAGE, inert="--sparse=", effect="copies")
def cp(process: Process, operands: Operands, options: CopyOptions) -> int:
    copier = _Copier(process, options)
    return for_each(process, pair_up(process, operands, options, parents=options.parents), copier.copy) | copier.status


@command("mv", "Move or rename files and folders.", _USAGE, effect="writes", destroys=True)
def mv(process: Process, operands: Operands, options: MoveOptions) -> int:
    def move(source: str, path: str) -> None:
        source, note = source.rstrip("/") or source if options.strip_trailing_slashes else source, ""
        with failing_as("cannot stat {}", source):
            inode = process.fs.lstat(source)
        with failing_as("cannot move {} to {}", source, path):
            if old := process.fs.probe(path, False):
                if not _may_replace(process, source, inode, path, old, options):
                    return
                note = back_up(process, path, options)
            try:
                process.fs.rename(source, path)
            except OSError as error:
                if error.errno != errno.EINVAL:
                    raise
                raise Failure(f"cannot move {quote(source)} to a subdirectory of itself, {quote(path)}") from None
        if options.verbose:
            say(process, f"renamed {quote(source)} -> {quote(path)}{note}")

    return for_each(process, pair_up(process, operands, options), move)


class InstallOptions(TargetOptions):
    make_directories: Annotated[bool, Option("-d", "--directory")] = False
    make_parents: Annotated[bool, Option("-D")] = False
    mode: Annotated[str, Option("-m", "--mode")] = "755"
    preserve_timestamps: Annotated[bool, Option("-p", "--preserve-timestamps")] = False
    skip_if_equal: Annotated[bool, Option("-C", "--compare")] = False
    owner: Annotated[str | None, Option("-o", "--owner")] = None
    group: Annotated[str | None, Option("-g", "--group")] = None


@command("install", "Copy files and set their permissions.", _USAGE, inert="-c", effect="copies")
def install(process: Process, operands: Operands, options: InstallOptions) -> int:
    files, mode = process.fs, apply_mode(options.mode, 0, 0)
    uid = None if options.owner is None else process.kernel.accounts.uid_of(options.owner)
    gid = None if options.group is None else process.kernel.accounts.gid_of(options.group)
    for kind, name, number in (("user", options.owner, uid), ("group", options.group, gid)):
        if name is not None and number is None:
            raise Failure(f"invalid {kind} {quote(name)}")

    def set_attributes(path: str) -> None:
        if (uid, gid) != (None, None):
            with failing_as("cannot change ownership of {}", path):
                files.chown(path, uid, gid)
        with failing_as("cannot change permissions of {}", path):
            files.chmod(path, mode)

    def make(folder: str) -> None:
        with failing_as("cannot create directory {}", folder):
            for made in process.fs.makedirs(folder):
                if options.verbose:
                    say(process, f"install: creating directory {quote(made)}")

    def install_folder(folder: str, _: str) -> None:
        make(folder)
        set_attributes(folder)

    def install_file(source: str, path: str) -> None:
        with failing_as("cannot stat {}", source):
            inode, note = files.stat(source), ""
        if inode.is_dir:
            raise Failure(f"omitting directory {quote(source)}")
        if options.make_parents:
            make(parent_of(path))
        if old := files.probe(path, False):
            _may_replace(process, source, inode, path, old, OverwriteOptions())
            if (
                options.skip_if_equal
                and old.mode == stat.S_IFREG | mode
                and files.read_bytes(path) == files.read_bytes(source)
            ):
                return
            with failing_as("cannot remove {}", path):
                if not (note := back_up(process, path, options)):
                    files.unlink(path)
        copy_content(process, source, inode, path, 0o600)
        if options.preserve_timestamps:
            files.utime(path, inode.atime_ns, inode.mtime_ns)
        if options.verbose:
            say(process, f"{quote(source)} -> {quote(path)}{note}")
        set_attributes(path)

    check_operands(operands, 1, what="file operand")
    if options.make_directories:
        return for_each(process, [(folder, "") for folder in operands], install_folder)
    if options.make_parents and options.target_directory:
        make(options.target_directory)
    return for_each(process, pair_up(process, operands, options), install_file)
