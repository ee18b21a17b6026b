"""zip: make and change zip archives."""

import re
import struct
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from time import time_ns
from typing import NamedTuple
from zipfile import ZipFile, ZipInfo

from shoal.commands.archives import zip_format
from shoal.commands.archives.zip_cipher import HEADER
from shoal.commands.archives.zip_format import BadZip, Moment, content_of, mtime_of, name_of, open_zip, packed_data
from shoal.commands.archives.zip_options import ZipOptions, plain_syntax
from shoal.commands.archives.zip_writing import Builder, pack
from shoal.commands.kit import (
    Failure,
    Operands,
    Source,
    base_name,
    command,
    encode,
    read_names,
    reason,
    say,
    sized,
    walk,
    write_pieces,
)
from shoal.commands.kit.clock import SECOND, moment_at, zone_of
from shoal.commands.kit.replacing import Replacement
from shoal.kernel import Inode, Process
from shoal.text.globs import compile_glob

_METHODS = {"store": zipfile.ZIP_STORED, "deflate": zipfile.ZIP_DEFLATED, "bzip2": zipfile.ZIP_BZIP2}
_VERBS = {zipfile.ZIP_STORED: "stored", zipfile.ZIP_DEFLATED: "deflated", zipfile.ZIP_BZIP2: "bzipped"}
_BINARY = re.compile(rb"[\0-\6\x0e-\x19\x1c-\x1f]")


class _Fatal(Failure):
    """zip reports it on standard output."""


class _File(NamedTuple):
    path: str  # "-" is standard input
    inode: Inode


class _Member(NamedTuple):
    info: ZipInfo
    own_extra: bytes
    data: bytes | memoryview


def _inner_name(path: str) -> str:
    return re.sub(r"\A(?:\.?/)++", "", path)


def _saved(size: int, packed: int) -> int:
    return int((int(200 * (size - packed) / size) + 1) / 2) if size else 0


def _with_line_ends(pieces: Iterable[bytes], end: bytes) -> Iterator[bytes]:
    held = b""
    for piece in pieces:
        if end == b"\r\n":
            yield piece.replace(b"\n", end)
        else:
            text, held = held + piece, b"\r" if piece.endswith(b"\r") else b""
            yield text[: len(text) - len(held)].replace(b"\r\n", end)
    yield held


class _Zipper:
    def __init__(self, process: Process, options: ZipOptions, path: str) -> None:
        self.process, self.files, self.options, self.path, self.status = process, process.fs, options, path, 0
        self.zone, self.itself = zone_of(process), process.fs.probe(options.output or path)
        self.exclude, self.include = self._patterns(options.exclude), self._patterns(options.include)
        self.members: list[_Member] = []
        self.taken: list[_File] = []
        self.changed = False

    def note(self, message: str, always: bool = False) -> None:
        if always or not self.options.quiet:
            self.process.write(2 if self.path == "-" else 1, encode(message + "\n"))

    def lines_in(self, path: str) -> list[str]:
        return [name for line in read_names(self.process, path, b"\n") for name in line.split("\r") if name]

    def _patterns(self, given: Sequence[str]) -> list[str]:
        for path in (each[1:] for each in given if each[:1] == "@"):
            if not self.files.exists(path):
                raise _Fatal(f"File not found or no read permission (pattern file '{path}')", 18)
        lines = [line for each in given for line in (self.lines_in(each[1:]) if each[:1] == "@" else [each])]
        return [line.rpartition("/")[2] if self.options.junk_paths else _inner_name(line) for line in lines]

    def _matches(self, name: str, pattern: str) -> bool:
        process, wildcards = self.process, self.options.wildcards
        if wildcards == "none":
            pattern = re.sub(r"[*[\\]", r"\\\g<0>", pattern)
        elif wildcards != "all" and "**" not in pattern and name.count("/") != pattern.count("/"):
            return False
        return compile_glob(pattern, budget=process).matches(name, process)

    def _is_chosen(self, name: str, when: Moment) -> bool:
        options = self.options
        if (options.since and when[:3] < options.since) or (options.before and when[:3] >= options.before):
            return False
        if any(self._matches(name, pattern) for pattern in self.exclude):
            return False
        return not self.include or any(self._matches(name, pattern) for pattern in self.include)

    def _when(self, inode: Inode) -> Moment:
        moment = moment_at((inode.mtime_ns // SECOND + 1) // 2 * 2 * SECOND, self.zone).timetuple()[:6]
        return max(min(moment, (2107, 1, 1, 0, 0, 0)), (1980, 1, 1, 0, 0, 0))

    def _missing(self, path: str, error: OSError) -> None:
        missing = isinstance(error, FileNotFoundError)
        self.note(f"\tzip warning: {'name not matched' if missing else reason(error)}: {path}")
        if self.options.must_match:
            raise _Fatal(f"File not found or no read permission ({path})", 18)

    def _visit(self, top: str, patterns: Sequence[str]) -> Iterator[tuple[str, _File]]:
        options = self.options
        if top == "-":
            yield top, _File(top, self.process.stdin.stat())
            return
        for entry in walk(self.files, top, self._missing, follow="never" if options.store_symlinks else "always"):
            entry.pruned, inode = not (options.recursive or options.by_patterns), entry.inode
            name = _inner_name(entry.path.rstrip("/") + "/" if inode.is_dir else entry.path)
            tails = (("/".join(name.split("/")[-1 - each.count("/") :]), each) for each in patterns)
            if not name or (inode.is_dir and (options.junk_paths or options.no_folder_entries)):
                continue
            if (self.itself and inode.node is self.itself.node) or not self._is_chosen(name, self._when(inode)):
                continue
            if patterns and not any(self._matches(tail, pattern) for tail, pattern in tails):
                continue
            if inode.is_symlink and not options.store_symlinks:
                self._missing(entry.path, FileNotFoundError())
            elif inode.is_file or inode.is_dir or inode.is_symlink:
                yield (
                    base_name(name) if options.junk_paths else name,
                    _File("./-" if entry.path == "-" else entry.path, inode),
                )
            else:
                self.note(f"\tzip warning: ignoring special file: {entry.path}")

    def _check_same(self, name: str, first: str, second: str) -> None:
        if _inner_name(first).rstrip("/") != _inner_name(second).rstrip("/"):
            self.note(f"\tzip warning:   first full name: {first}\n{'':22}second full name: {second}")
            self.note(f"{'':21}name in zip file repeated: {name}")
            if self.options.junk_paths:
                self.note(f"{'':21}this may be a result of using -j")
            raise _Fatal("Invalid command arguments (cannot repeat names in zip file)", 16)

    def gather(self, operands: list[str], stored: Sequence[str]) -> dict[str, _File]:
        """The files, by the names that they are to have. An operand that is no file may match `stored` names."""
        options, found = self.options, dict[str, _File]()
        for top in ["."] if options.by_patterns else operands:
            tops = [top]
            if top != "-" and not self.files.probe(top, False):
                matched = [name for name in stored if self._matches(name, _inner_name(top))]
                tops = [name for name in matched if self.files.exists(name)] if matched else tops
            for each in tops:
                for name, file in self._visit(each, operands if options.by_patterns else ()):
                    self.process.reserve(400 + 2 * len(name))
                    self._check_same(name, found.setdefault(name, file).path, file.path)
        return found

    def _header(self, name: str, inode: Inode) -> tuple[ZipInfo, bytes]:
        options, raw = self.options, encode(name)
        is_text = not raw.isascii() and raw.decode("utf-8", "replace") == name
        info, own_extra = ZipInfo(name if is_text else raw.decode("cp437"), self._when(inode)), b""
        info.flag_bits, info.create_system, info.create_version = zip_format.UTF8 if is_text else 0, zip_format.UNIX, 30
        info.external_attr = inode.mode << 16 | (0x10 if inode.is_dir else 0) | (0 if inode.mode & 0o200 else 1)
        suffixes = tuple(filter(None, re.split("[:;]", options.stored_suffixes)))
        if options.level and (options.level == 9 or not name.endswith(suffixes)) and not inode.is_symlink:
            info.compress_type = _METHODS[options.method]
        if not options.no_extra and name != "-":
            times = inode.mtime_ns // SECOND % 2**32, inode.atime_ns // SECOND % 2**32
            owner = struct.pack("<HHBBLBL", zip_format.OWNER, 11, 1, 4, inode.uid, 4, inode.gid)
            info.extra = struct.pack("<HHBL", zip_format.TIMES, 5, 3, times[0]) + owner
            own_extra = struct.pack("<HHBLL", zip_format.TIMES, 9, 3, *times) + owner
        return info, own_extra

    def _add(self, name: str, file: _File, verb: str) -> bool:
        options, inode = self.options, sized(self.process, file.inode)
        info, own_extra = self._header(name, inode)
        try:
            source = Source(self.process, file.path) if inode.is_file or file.path == "-" else None
        except OSError as error:
            self.status = 18
            self._missing(file.path, error)
            return False
        first = source.read() if source else encode(inode.target if inode.is_symlink else "")
        content: Iterable[bytes] = chain([first], source.chunks() if source else ())
        is_text = bool(source and first) and not _BINARY.search(first)
        if is_text and options.line_ends:
            content = _with_line_ends(content, options.line_ends)
        password = None if inode.is_dir else options.password
        info.internal_attr = int(is_text and bool(info.compress_type))
        data = pack(self.process, info, content, min(options.level, 9), password)
        if source:
            source.stream.close()
        self.process.reserve(len(data))
        self.members.append(_Member(info, own_extra, data))
        size, packed = info.file_size, len(data) - (0 if password is None else HEADER)
        sizes = f"\t(in={size}) (out={len(data)})" if options.verbose else ""
        self.note(f"{verb:>8}: {name}{sizes} ({_VERBS[info.compress_type]} {_saved(size, packed)}%)")
        self.taken.append(file)
        self.changed = True
        return True

    def _is_stale(self, info: ZipInfo, inode: Inode) -> bool:
        stored, found = mtime_of(info, self.zone) // SECOND, inode.mtime_ns // SECOND
        found += found % 2 if zip_format.exact_time(info) is None else 0
        if self.options.action == "sync":
            return found != stored or (inode.is_file and sized(self.process, inode).size != info.file_size)
        return self.options.action == "add" or found > stored

    def _named(self, stored: dict[str, ZipInfo], patterns: list[str]) -> set[str]:
        named: set[str] = set()
        for pattern in patterns or ["*"]:
            if not (found := {name for name in stored if self._matches(name, _inner_name(pattern))}):
                if not self.files.exists(pattern):
                    self._missing(pattern, FileNotFoundError())
            named |= found
        return {name for name in named if self._is_chosen(name, stored[name].date_time)}

    def rebuild(self, old: ZipFile | None, operands: list[str]) -> None:
        action, stored = self.options.action, {name_of(info): info for info in old.infolist()} if old else {}
        if not operands and action in ("update", "freshen"):
            operands = [name for name in stored if self.files.exists(name)]
        within = action in ("delete", "copy")
        named = self._named(stored, operands) if within and (operands or action == "copy") else set()
        new = {} if within else self.gather(operands, list(stored))
        for name, info in stored.items():
            assert old is not None
            self.process.tick()
            file = new.pop(name, None)
            if (action == "delete" and name in named) or (action == "sync" and file is None):
                self.note(f"deleting: {name}")
                self.changed = True
                continue
            if action == "copy":
                if name not in named:
                    continue
                self.note(f" copying: {name}")
                self.changed = True
            verb = "freshening" if action == "freshen" else "updating"
            if file and self._is_stale(info, file.inode) and self._add(name, file, verb):
                self.members[-1].info.comment = info.comment
            else:
                self.members.append(_Member(info, *packed_data(old, info)))
        for name, file in new.items() if action != "freshen" else ():
            self._add(name, file, "adding")

    def show(self, old: ZipFile | None, operands: list[str]) -> None:
        if operands:
            found = self.gather(operands, ()).items()
            sizes = {name: sized(self.process, file.inode).size if file.inode.is_file else 0 for name, file in found}
        elif old:
            sizes = {name_of(info): info.file_size for info in old.infolist()}
        else:
            raise _Fatal(f"File not found or no read permission ({self.path})", 18)
        self.note("Would Add/Update:" if operands else "Archive contains:")
        for name in sizes:
            self.note("  " + name)
        say(self.process, f"Total {len(sizes)} entries ({sum(sizes.values())} bytes)")

    def _comment(self, old: ZipFile | None) -> bytes:
        stdin, stored = self.process.stdin, {id(info) for info in old.infolist()} if old else set()
        for info, _, _ in self.members if self.options.member_comments else ():
            if id(info) not in stored:
                self.note(f"Enter comment for {name_of(info)}:")
                info.comment = stdin.readline(limit=256).rstrip(b"\n")
        if not self.options.comment:
            return old.comment if old else b""
        self.note("enter new zip file comment (end with .):")
        lines = stdin.read_exactly(0xFFFF).removesuffix(b"\n").split(b"\n")
        return b"\r\n".join(lines[: lines.index(b".")] if b"." in lines else lines)

    def write(self, old: ZipFile | None) -> None:
        builder, path, comment = Builder(self.process), self.options.output or self.path, self._comment(old)
        for member in self.members:
            self.process.tick()
            builder.add(*member)
        if self.options.verbose:
            size, packed = (
                sum(each.info.file_size for each in self.members),
                sum(len(each.data) for each in self.members),
            )
            self.note(f"total bytes={size}, compressed={packed} -> {_saved(size, packed)}% savings")
        if not self.members:
            self.note("\tzip warning: zip file empty")
        try:
            if self.itself and self.itself.is_file and self.itself.nlink == 1 and path != "-":
                replacement = Replacement(self.process, self.files.realpath(path))
                write_pieces(replacement.stream, builder.finished(comment))
                replacement.commit()
            else:
                write_pieces(
                    self.process.stdout if path == "-" else self.files.open(path, "w"), builder.finished(comment)
                )
        except OSError as error:
            self.note(f"zip I/O error: {reason(error)}", always=True)
            raise _Fatal(f"Could not create output file ({path})", 15) from None
        if self.options.latest_time and path != "-":
            times = [mtime_of(each.info, self.zone) for each in self.members if not each.info.is_dir()]
            self.files.utime(path, None, max(times, default=time_ns()))

    def test(self) -> None:
        archive = open_zip(self.process, path := self.options.output or self.path)
        try:
            for info in archive.infolist():
                sum(map(len, content_of(self.process, archive, info, self.options.password)))
        except BadZip as damage:
            self.note(f"{damage}\ntest of {path} FAILED", always=True)
            raise _Fatal("Zip file invalid (original files unmodified)", 8) from None
        self.note(f"test of {path} OK")

    def remove_files(self) -> None:
        for path, inode in reversed(self.taken):
            if path != "-" and not ((own := self.files.lstat(path)).is_dir and self.files.listdir(path)):
                (self.files.rmdir if own.is_dir and inode.is_dir else self.files.unlink)(path)


def _run(process: Process, options: ZipOptions, path: str, names: list[str]) -> int:
    if options.password == b"" or (options.encrypt and options.password is None):
        raise _Fatal("Invalid command arguments (there is no terminal to ask at: give a password with -P)", 16)
    if options.action == "copy" and not options.output:
        raise _Fatal("Invalid command arguments (-U (--copy) requires -O (--out))", 16)
    zipper = _Zipper(process, options, path)
    names += zipper.lines_in("-") if options.names_from_stdin else []
    old = open_zip(process, path) if path != "-" and process.fs.exists(path) else None
    if options.show_files:
        zipper.show(old, names)
        return 0
    if old is None and options.action in ("update", "freshen", "delete", "copy"):
        zipper.note(f"\tzip warning: {path} not found or empty")
    if options.output and not names and options.action == "add":
        options.action = "copy"
    zipper.rebuild(old, names)
    if zipper.changed or (old and (options.comment or options.latest_time)):
        zipper.write(old)
    elif options.action == "sync" and old:
        zipper.note("Archive is current")
    elif options.action in ("update", "freshen"):
        return 12
    elif options.include and names and old is None:
        zipper.write(old)
    elif not (options.test and old and not names):
        raise _Fatal(f"Nothing to do! ({path})", zipper.status or 12)
    if options.test and path != "-":
        zipper.test()
    if options.move:
        zipper.remove_files()
    return zipper.status


def _with_suffix(path: str) -> str:
    return path if "." in base_name(path) or path in ("", "-") else path + ".zip"


@command(
    "zip",
    "Make or change a zip archive.",
    "[OPTION]... ARCHIVE FILE...",
    trouble=16,
    inert="-g,--grow -b,--temp-path= -p,--paths",
    rewrite=plain_syntax,
    effect="changes",
    short="h",
)
def zip_(process: Process, operands: Operands, options: ZipOptions) -> int:
    path, options.output = _with_suffix(operands[0]) if operands else "-", _with_suffix(options.output)
    names = operands[1:] or (["-"] if path == "-" and not options.names_from_stdin else [])
    try:
        return _run(process, options, path, names)
    except (BadZip, _Fatal) as failure:
        damaged = isinstance(failure, BadZip)
        message = f"Zip file structure invalid ({path})" if damaged else failure
        process.write(2 if path == "-" else 1, encode(f"\nzip error: {message}\n"))
        return 3 if damaged else failure.status or 16
