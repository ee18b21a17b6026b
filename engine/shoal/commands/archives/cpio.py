"""cpio."""

import posixpath
import stat
from collections.abc import Iterable, Iterator, Sequence
from time import time
from typing import Annotated

from shoal.commands.archives.cpio_format import TRAILER, Header, Reader, packed
from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    UsageError,
    command,
    decode,
    encode,
    open_source,
    parent_of,
    positive,
    read_names,
    reason,
    say,
    tell,
    warn,
    write_pieces,
)
from shoal.kernel import Inode, Process
from shoal.text.globs import compile_glob

_SECOND = 10**9
_HALF_A_YEAR = 183 * 86400
_LONGEST_NAME = 1 << 14
_ENTRY_COST = 600


def _format(text: str) -> str:
    if text.lower() not in ("bin", "odc", "newc", "crc"):
        raise Failure(f"archive format `{text}' is not supported; use bin, odc, newc or crc, or the tar command")
    return text.lower()


class CpioOptions(Options):
    modes: Annotated[
        Sequence[str],
        Option("-o", "--create", const="out", help="archive the files that standard input names"),
        Option("-i", "--extract", const="in", help="unpack an archive, or the members that match patterns"),
        Option("-p", "--pass-through", const="pass", help="copy the files that standard input names to a folder"),
    ] = ()
    lists: Annotated[bool, Option("-t", "--list", help="list an archive")] = False
    format: Annotated[
        str, Option("-H", "--format", parse=_format, help="bin, odc, newc or crc"), Option("-c", const="odc")
    ] = "bin"
    archive: Annotated[str, Option("-F", "-I", "-O", "--file")] = "-"
    block_size: Annotated[int, Option("-C", "--io-size", parse=positive), Option("-B", const=5120)] = 512
    directory: Annotated[str, Option("-D", "--directory")] = ""
    separator: Annotated[bytes, Option("-0", "--null", const=b"\0", help="names end with NUL")] = b"\n"
    dereference: Annotated[bool, Option("-L", "--dereference")] = False
    link: Annotated[bool, Option("-l", "--link", help="with -p, link files instead of copying")] = False
    make_directories: Annotated[bool, Option("-d", "--make-directories")] = False
    preserve_time: Annotated[bool, Option("-m", "--preserve-modification-time")] = False
    unconditional: Annotated[bool, Option("-u", "--unconditional", help="replace even newer files")] = False
    nonmatching: Annotated[bool, Option("-f", "--nonmatching")] = False
    pattern_file: Annotated[str, Option("-E", "--pattern-file")] = ""
    to_stdout: Annotated[bool, Option("--to-stdout")] = False
    relative_names: Annotated[bool, Option("--no-absolute-filenames"), Option("--absolute-filenames", const=False)] = (
        False
    )
    owner: Annotated[str, Option("-R", "--owner", help="USER[:GROUP] for every file")] = ""
    keeps_owner: Annotated[bool, Option("--no-preserve-owner", const=False)] = True
    numeric: Annotated[bool, Option("-n", "--numeric-uid-gid")] = False
    verbose: Annotated[bool, Option("-v", "--verbose")] = False
    quiet: Annotated[bool, Option("--quiet", help="do not count the blocks")] = False


class _Cpio:
    def __init__(self, process: Process, options: CpioOptions) -> None:
        self._process, self._options, self._files = process, options, process.fs
        self.status = self.size = 0
        self._owner = self._given_owner()
        self._inodes: dict[int, int] = {}
        self._first_names: dict[tuple[int, int], str] = {}
        self._folders: list[Header] = []
        self._stripped = ""

    def _given_owner(self) -> dict[str, int]:
        accounts = self._process.kernel.accounts
        user, _, group = self._options.owner.replace(".", ":").replace("+", "").partition(":")
        owner = {}
        for field, name, account in (("uid", user, accounts.user(user)), ("gid", group, accounts.group(group))):
            if account:
                owner[field] = getattr(account, field)
            elif name.isascii() and name.isdigit() and len(name) < 10:
                owner[field] = int(name)
            elif name:
                raise UsageError(f"{self._options.owner}: invalid {'user' if field == 'uid' else 'group'}")
        return owner

    def _owned(self, header: Header) -> Header:
        return header._replace(uid=self._owner.get("uid", header.uid), gid=self._owner.get("gid", header.gid))

    def _fail(self, name: str, step: str, error: OSError) -> None:
        self.status = 1 + warn(self._process, f"{name}: Cannot {step}: {reason(error)}")

    def _note(self, name: str) -> None:
        if self._options.verbose:
            tell(self._process, name + "\n")

    def _stored_name(self, name: str) -> str:
        if self._options.relative_names:
            parts = name.split("/")
            last = max((index for index, part in enumerate(parts) if part == ".."), default=-1)
            kept = "/".join(parts[last + 1 :]).lstrip("/")
            if (prefix := name.removesuffix(kept)) and prefix != self._stripped:
                self._stripped = prefix
                warn(self._process, f"Removing leading `{prefix}' from member names")
            name = kept
        while name.startswith("./"):
            name = name[2:].lstrip("/")
        return name or "."

    # Reading files

    def _named_files(self) -> Iterator[tuple[str, Header]]:
        for line in Source(self._process, "-").lines(self._options.separator):
            if not (path := decode(line[:_LONGEST_NAME])):
                warn(self._process, "blank line ignored")
                continue
            try:
                inode = self._files.stat(path) if self._options.dereference else self._files.lstat(path)
            except OSError as error:
                self._fail(path, "stat", error)
            else:
                yield path, self._header(path, inode)

    def _header(self, path: str, inode: Inode) -> Header:
        """Inodes are numbered from 1, so that the narrowest format can tell links from other files."""
        self._process.reserve(100)
        number = self._inodes.setdefault(inode.ino, len(self._inodes) + 1)
        size = inode.size if inode.is_file else len(encode(inode.target)) if inode.is_symlink else 0
        header = Header(
            path, inode.mode, size, inode.mtime_ns // _SECOND, *inode.owner, inode.nlink, number & 0xFFFF, number >> 16
        )
        return self._owned(header)

    def _content(self, path: str, header: Header) -> Iterator[bytes]:
        """Exactly `size` bytes, even if the file has changed meanwhile. It is opened at once."""
        if not stat.S_ISREG(header.mode):
            return iter([encode(self._files.readlink(path))] if stat.S_ISLNK(header.mode) else [])
        stream = self._files.open(path)

        def pieces() -> Iterator[bytes]:
            with stream:
                for start in range(0, header.size, 1 << 16):
                    count = min(1 << 16, header.size - start)
                    yield stream.read_exactly(count).ljust(count, b"\0")

        return pieces()

    def archive(self) -> Iterator[bytes]:
        form = self._options.format
        for piece in self._members(form):
            self.size += len(piece)
            yield piece
        self._process.afford(self._options.block_size)
        yield bytes(-self.size % self._options.block_size)

    def _members(self, form: str) -> Iterator[bytes]:
        """In the new formats, only the last of a file's links carries its content."""
        held: dict[tuple[int, int], list[tuple[str, Header]]] = {}
        for path, header in self._named_files():
            links = [(path, header)]
            if form in ("newc", "crc") and stat.S_ISREG(header.mode) and header.links > 1:
                self._process.reserve(_ENTRY_COST + len(path))
                links = held.setdefault((header.device, header.inode), [])
                links.append((path, header))
                if len(links) < header.links:
                    continue
                del held[header.device, header.inode]
            yield from self._packed(form, links)
        for links in held.values():
            yield from self._packed(form, links)
        yield from packed(form, Header(TRAILER))

    def _packed(self, form: str, links: list[tuple[str, Header]]) -> Iterator[bytes]:
        path, header = links[-1]
        try:
            if form == "crc" and stat.S_ISREG(header.mode):
                header = header._replace(checksum=sum(map(sum, self._content(path, header))))
            content = self._content(path, header)
        except OSError as error:
            self._fail(path, "open", error)
            return
        for other, _ in links[:-1]:
            yield from packed(form, header._replace(name=self._stored_name(other), size=0, checksum=0))
            self._note(other)
        yield from packed(form, header._replace(name=self._stored_name(path)), content)
        self._note(path)

    def copy(self, folder: str) -> None:
        for path, header in self._named_files():
            header = header._replace(name=f"{folder}/{path.lstrip('/')}")
            try:
                source, old = self._files.lstat(path), self._files.probe(header.name, follow=False)
                if old and old.node is source.node and not old.is_dir:
                    warn(self._process, f"{header.name} not created: it is the same file")
                elif self._make(header, self._content(path, header), path if self._options.link else ""):
                    self.size += header.size if stat.S_ISREG(header.mode) and not self._options.link else 0
            except OSError as error:
                self._fail(path, "open", error)
        self._finish_folders()

    # Reading an archive

    def unpack(self, source: Source, patterns: list[str]) -> None:
        options, process = self._options, self._process
        globs = [compile_glob(pattern[:_LONGEST_NAME], budget=process) for pattern in patterns]
        reader = Reader(source)
        for header, content in reader.members():
            header = self._owned(
                header._replace(name=self._stored_name(header.name) if options.relative_names else header.name)
            )
            if globs and any(glob.matches(header.name, process) for glob in globs) == options.nonmatching:
                # It may carry the content of a link that was wanted.
                if header.size and (first := self._first_names.get((header.device, header.inode))):
                    self._fill(first, content)
                continue
            if reader.form == "crc" and stat.S_ISREG(header.mode):
                content = self._checked(header, content)
            if options.lists:
                say(process, self._listing(header, content) if options.verbose else header.name)
            elif options.to_stdout:
                write_pieces(process.stdout, content if stat.S_ISREG(header.mode) else ())
            else:
                self._make(header, content)
        self._finish_folders()
        self.size = reader.offset

    def _checked(self, header: Header, content: Iterable[bytes]) -> Iterator[bytes]:
        total = 0
        for data in content:
            total = (total + sum(data)) % 2**32
            yield data
        if total != header.checksum:
            warn(self._process, f"{header.name}: checksum error ({total:#x}, should be {header.checksum:#x})")

    def _listing(self, header: Header, content: Iterable[bytes]) -> str:
        from shoal.commands.kit.clock import strftime, zone_of  # which is slow to load

        accounts = self._process.kernel.accounts
        user, group = (None, None) if self._options.numeric else (accounts.user(header.uid), accounts.group(header.gid))
        form = "%b %e %H:%M" if 0 <= time() - header.mtime < _HALF_A_YEAR else "%b %e  %Y"
        return (
            f"{stat.filemode(header.mode)} {header.links:3} {user.name[:8] if user else header.uid:<8} "
            f"{group.name[:8] if group else header.gid:<8} {header.size:8} "
            f"{strftime(form, header.mtime * _SECOND, zone_of(self._process))} {header.name}"
        ) + (f" -> {decode(b''.join(content))}" if stat.S_ISLNK(header.mode) else "")

    # Making files

    def _make(self, header: Header, content: Iterable[bytes], original: str = "") -> bool:
        files, path = self._files, header.name
        old = files.probe(path, follow=False)
        is_folder = stat.S_ISDIR(header.mode)
        try:
            if old and not (is_folder and old.is_dir):
                if not self._options.unconditional and old.mtime_ns // _SECOND >= header.mtime:
                    warn(self._process, f"{path} not created: newer or same age version exists")
                    self._note(path)
                    return False
                (files.rmdir if old.is_dir else files.unlink)(path)
            if self._options.make_directories:
                files.makedirs(parent_of(path))
            if is_folder:
                if not files.is_dir(path):
                    files.mkdir(path, 0o700)
                self._process.reserve(_ENTRY_COST + len(path))
                self._folders.append(header)
            elif original and stat.S_ISREG(header.mode):
                files.link(original, path, follow=True)
            else:
                self._create(header, content)
                self._restore(header)
        except OSError as error:
            self._fail(path, "mkdir" if is_folder else "open", error)
            return False
        if not path.endswith("/."):
            self._note(path)
        return True

    def _create(self, header: Header, content: Iterable[bytes]) -> None:
        files, path, identity = self._files, header.name, (header.device, header.inode)
        if stat.S_ISLNK(header.mode):
            files.symlink(decode(b"".join(content)), path)
        elif stat.S_ISFIFO(header.mode):
            files.mkfifo(path)
        elif not stat.S_ISREG(header.mode):
            raise PermissionError(1, "Operation not permitted")
        elif header.links > 1 and identity in self._first_names:
            files.link(self._first_names[identity], path)
            self._fill(path, content)
        else:
            with files.open(path, "x", 0o600) as stream:
                write_pieces(stream, content)
            if header.links > 1:
                self._process.reserve(_ENTRY_COST + len(path))
                self._first_names[identity] = path

    def _fill(self, path: str, content: Iterable[bytes]) -> None:
        """Give its content to a link that was made empty."""
        inode = self._files.lstat(path)
        if inode.is_file and not inode.size:
            self._files.chmod(path, 0o600)
            with self._files.open(path, "w") as stream:
                write_pieces(stream, content)
            self._files.chmod(path, stat.S_IMODE(inode.mode))

    def _restore(self, header: Header) -> None:
        files, path = self._files, header.name
        if self._owner or (self._options.keeps_owner and self._process.user.privileged):
            try:
                files.chown(path, header.uid, header.gid, follow=False)
            except PermissionError as error:  # root is refused under an `rw` mount
                if self._owner:
                    self._fail(path, f"change ownership to uid {header.uid}, gid {header.gid}", error)
        if not files.lstat(path).is_symlink:
            files.chmod(path, stat.S_IMODE(header.mode))
        if self._options.preserve_time:
            files.utime(path, header.mtime * _SECOND, header.mtime * _SECOND, follow=False)

    def _finish_folders(self) -> None:
        """They get their modes last, as those may forbid writing."""
        for header in reversed(self._folders):
            try:
                self._restore(header)
            except OSError as error:
                self._fail(header.name, "change mode", error)


@command(
    "cpio",
    "Make, list and unpack cpio archives, or copy files.",
    "-o|-i|-t|-p [OPTION]... [PATTERN... | FOLDER]",
    effect="changes",
    trouble=2,
    inert="-a,--reset-access-time --force-local --reproducible,--device-independent,--renumber-inodes,--ignore-devno",
)
def cpio(process: Process, operands: Operands, options: CpioOptions) -> int:
    modes = {*options.modes, *(["in"] if options.lists else [])}
    if len(modes) != 1:
        raise UsageError("Mode already defined" if modes else "You must specify one of -oipt options.")
    mode = modes.pop()
    if mode != "in" and len(operands) != (mode == "pass"):
        raise UsageError("Too many arguments" if operands else "Not enough arguments")
    job, archive = _Cpio(process, options), options.archive
    if options.pattern_file:
        operands += read_names(process, options.pattern_file, b"\n")
    source = open_source(process, archive, "Cannot open {2}", "Cannot open {2}") if mode == "in" else None
    output = process.fs.open(archive, "w") if mode == "out" and archive != "-" else process.stdout
    destination = (
        posixpath.join(process.cwd, operands[0]) if mode == "pass" and options.directory else "".join(operands[:1])
    )
    if options.directory:
        if options.make_directories:
            process.fs.makedirs(options.directory)
        process.fs.chdir(options.directory)
    if source:
        job.unpack(source, operands)
    elif mode == "out":
        write_pieces(output, job.archive())
    else:
        job.copy(destination)
    if not options.quiet:
        blocks = -(-job.size // options.block_size)
        tell(process, f"{blocks} block{'' if blocks == 1 else 's'}\n")
    return job.status
