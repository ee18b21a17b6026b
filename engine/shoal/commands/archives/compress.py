"""gzip, bzip2, xz and zstd, with their un- and cat forms."""

import stat
import zlib
from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

from shoal.commands.archives.codecs import Damaged, Decompressed, compressed
from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    base_name,
    command,
    decode,
    encode,
    reason,
    say,
    tell,
    walk,
    warn,
    write_pieces,
)
from shoal.commands.kit.clock import SECOND, strftime, zone_of
from shoal.commands.kit.replacing import Replacement, keep_owner
from shoal.kernel import Inode, Process


class _Format(NamedTuple):
    name: str
    reads: tuple[str, ...]
    suffixes: tuple[str, ...]  # the first is the one that it adds
    tar_suffixes: tuple[str, ...]
    foreign: str  # the complaint about other data
    damaged: int  # the status for that
    skipped: int  # the status for a file that was left alone
    in_the_way: int = 1  # and for one whose result exists
    usual_level: int = 6
    highest_level: int = 9


_GZIP = _Format(
    "gzip", ("gzip", "zip"), (".gz", ".z", "-gz", "-z", "_z"), (".tgz", ".taz"), "not in gzip format", 1, 2, 2
)
_BZIP2 = _Format("bzip2", ("bzip2",), (".bz2", ".bz"), (".tbz2", ".tbz"), "not a bzip2 file", 2, 1, usual_level=9)
_XZ = _Format("xz", ("xz", "lzma"), (".xz", ".lzma"), (".txz", ".tlz"), "File format not recognized", 1, 2)
_LZMA = _XZ._replace(name="lzma", reads=("lzma",), suffixes=(".lzma",), tar_suffixes=(".tlz",))
_ZSTD = _Format(
    "zstd",
    ("zstd", "gzip", "xz", "lzma"),
    (".zst", ".zstd", ".gz", ".xz", ".lzma"),
    (".tzst", ".tgz", ".txz"),
    "unsupported format",
    1,
    1,
    usual_level=3,
    highest_level=22,
)


class CompressOptions(Options):
    decompress: Annotated[
        bool, Option("-d", "--decompress", "--uncompress"), Option("-z", "--compress", const=False)
    ] = False
    to_stdout: Annotated[bool, Option("-c", "--stdout", "--to-stdout")] = False
    force: Annotated[bool, Option("-f", "--force")] = False
    keep: Annotated[bool, Option("-k", "--keep")] = False
    test: Annotated[bool, Option("-t", "--test")] = False
    quiet: Annotated[bool, Option("-q", "--quiet")] = False
    verbose: Annotated[bool, Option("-v", "--verbose")] = False
    level: Annotated[int | None, Option("-NUM"), Option("--fast", const=1), Option("--best", const=9)] = None
    suffix: str = ""


class GzipOptions(CompressOptions):
    suffix: Annotated[str, Option("-S", "--suffix")] = ""
    list_sizes: Annotated[bool, Option("-l", "--list")] = False
    recursive: Annotated[bool, Option("-r", "--recursive")] = False
    keep_name: Annotated[
        bool | None,
        Option("-N", "--name", help="save or restore the name and time; saving is the default"),
        Option("-n", "--no-name", const=False),
    ] = None


class XzOptions(CompressOptions):
    suffix: Annotated[str, Option("-S", "--suffix")] = ""
    format: Annotated[str, Option("-F", "--format", choices=("auto", "xz", "lzma", "alone"))] = "auto"
    check: Annotated[str, Option("-C", "--check", choices=("none", "crc32", "crc64", "sha256"))] = ""
    no_warning: Annotated[bool, Option("-Q", "--no-warn", help="a warning leaves the status at 0")] = False


class ZstdOptions(CompressOptions):
    keep: Annotated[bool, Option("-k", "--keep"), Option("--rm", const=False, help="remove each source")] = True
    output: Annotated[str | None, Option("-o", help="write the result to this file")] = None
    recursive: Annotated[bool, Option("-r")] = False
    check: Annotated[str, Option("-C", "--check", const=""), Option("--no-check", const="none")] = ""


class _Header(NamedTuple):
    """What a gzip file says of its original."""

    name: str = ""
    mtime: int = 0
    size: int = 0  # with the trailer's


def _header_of(data: Decompressed) -> _Header:
    if len(head := data.head) < 10:
        return _Header()
    name, at = b"", 10 + (2 + int.from_bytes(head[10:12], "little") if head[3] & 4 else 0)
    if head[3] & 8:
        name = head[at:].partition(b"\0")[0]
        at += len(name) + 1
    if head[3] & 16:
        at += len(head[at:].partition(b"\0")[0]) + 1
    own = decode(name).rpartition("/")[2]
    return _Header("" if own in (".", "..") else own, int.from_bytes(head[4:8], "little"), at + (head[3] & 2) + 8)


def _ratio(size: int, packed: int) -> str:
    return f"{100 * (size - packed) / size if size else 0:5.1f}%"


class _Job:
    def __init__(self, process: Process, form: _Format, options: CompressOptions) -> None:
        self.process, self.form, self.options = process, form, options
        self.gzip = options if isinstance(options, GzipOptions) else GzipOptions()
        self.zstd = options if isinstance(options, ZstdOptions) else ZstdOptions()
        self.suffixes = (options.suffix, *form.suffixes) if options.suffix else form.suffixes
        self.decoding = options.decompress or options.test or self.gzip.list_sizes
        self.statuses = {0}
        self.header = _Header()  # of the file in hand
        self.listed: list[tuple[int, int]] = []

    def skip(self, message: str, status: int | None = None) -> None:
        self.statuses.add(self.form.skipped if status is None else status)
        if not self.options.quiet:
            self.warn(message)

    def warn(self, message: str) -> int:
        """gunzip and zcat are scripts around gzip, and so speak in its name."""
        if self.form is not _GZIP:
            return warn(self.process, message)
        tell(self.process, f"gzip: {message}\n")
        return 1

    def _packed(self, source: Source) -> Iterator[bytes]:
        options, form, name, mtime = self.options, self.form, b"", 0
        if self.gzip.keep_name is not False and source.stream.seekable() and (inode := source.stream.stat()).is_file:
            name, mtime = encode(base_name(source.name) if source.name != "-" else ""), inode.mtime_ns // SECOND
        self.header = _Header(size=18 + len(name) + bool(name))
        level = form.usual_level if options.level is None else min(options.level, form.highest_level)
        check = options.check if isinstance(options, XzOptions | ZstdOptions) else ""
        return compressed(
            self.process, source.chunks(), form.name, level, name, mtime if 0 < mtime < 2**32 else 0, check
        )

    def _unpacked(self, data: Decompressed) -> Iterator[bytes]:
        yield from data.chunks()
        if not data.trailer:
            return
        if data.format == "zip":
            if not (self.options.to_stdout or data.name == "-"):
                raise Damaged(f"{data.label} has more than one entry -- unchanged")
            self.skip(f"{data.label} has more than one entry--rest ignored")
        elif self.form in (_GZIP, _BZIP2):
            self.skip(f"{data.label}: decompression OK, trailing garbage ignored", 2 if self.form is _GZIP else 0)
        else:
            raise Damaged(f"{data.label}: other data follows the compressed data")

    def _converted(self, source: Source) -> Iterator[bytes]:
        options, form = self.options, self.form
        if not self.decoding:
            return self._packed(source)
        data = Decompressed(source, [name for name in form.reads if name in ("zip", "lzma")])
        self.header = _header_of(data)
        passes = options.force and (options.to_stdout or source.name == "-") and not options.test
        if data.format in form.reads:
            return self._unpacked(data)
        data.leave_packed()
        if passes:
            return data.chunks()
        if (start := data.read(2)) == b"\x1f\x9d":
            raise Damaged(f"{data.label}: the format of compress (.Z) is not supported")
        raise Damaged(f"{data.label}: {form.foreign if len(start) > 1 else 'unexpected end of file'}")

    def _suffix_of(self, name: str) -> str:
        fold = str.lower if self.form is _GZIP else str
        suffixes = (*self.suffixes, *self.form.tar_suffixes)
        return next((each for each in suffixes if fold(base_name(name)[1:]).endswith(fold(each))), "")

    def _output_name(self, name: str) -> str:
        """The same name if its suffix is unknown."""
        if self.zstd.output is not None:
            return self.zstd.output
        if not self.decoding:
            return name + self.suffixes[0]
        if not (suffix := self._suffix_of(name)):
            return name + ".out" if self.form is _BZIP2 else name
        return name[: -len(suffix)] + (".tar" if suffix in self.form.tar_suffixes else "")

    def _restored_name(self, name: str) -> str:
        if self.decoding and self.gzip.keep_name and self.header.name:
            return name[: name.rfind("/") + 1] + self.header.name
        return self._output_name(name)

    def _list(self, source: Source) -> None:
        size = checksum = 0
        for data in self._converted(source):
            size, checksum = size + len(data), zlib.crc32(data, checksum)
        inode, verbose = source.stream.stat(), self.options.verbose
        if not self.listed and not self.options.quiet:
            more = "method  crc     date  time  " if verbose else ""
            say(self.process, f"{more}{'compressed':>19} {'uncompressed':>19}  ratio uncompressed_name")
        self.listed.append((inode.size, size))
        mtime = self.header.mtime * SECOND if self.gzip.keep_name and self.header.mtime else inode.mtime_ns
        more = f"defla {checksum:08x} {strftime('%b %e %R', mtime, zone_of(self.process))} " if verbose else ""
        name = "stdout" if source.name == "-" else self._restored_name(source.name)
        say(self.process, f"{more}{inode.size:19} {size:19} {_ratio(size, inode.size - self.header.size)} {name}")

    def _obstacle(self, name: str, inode: Inode) -> str:
        """Why a file is not to be replaced."""
        options, careful = self.options, not self.options.force and self.form is not _ZSTD
        if not inode.is_file and not (inode.is_symlink and not careful):
            return f"{name} is not a directory or a regular file - ignored"
        if careful and inode.nlink > 1 and not (options.keep and self.form in (_XZ, _LZMA)):
            return f"{name} has {inode.nlink - 1} other link{'s' if inode.nlink > 2 else ''} -- file ignored"
        if inode.mode & (stat.S_ISUID | stat.S_ISGID) and (
            self.form is _GZIP or (careful and self.form in (_XZ, _LZMA))
        ):
            return f"{name} is set-{'user' if inode.mode & stat.S_ISUID else 'group'}-ID on execution - ignored"
        return f"{name}: unknown suffix -- ignored" if self._output_name(name) == name else ""

    def _replace(self, source: Source) -> None:
        files, options, name = self.process.fs, self.options, source.name
        if (inode := files.lstat(name)).is_symlink and self.form is _GZIP and not options.force:
            self.statuses.add(self.warn(f"{name}: Too many levels of symbolic links"))
            return
        if obstacle := self._obstacle(name, inode):
            if self.decoding and self.form in (_XZ, _LZMA) and inode.is_file:
                self._converted(source)  # xz looks at the data before the name
            self.skip(obstacle, 0 if options.quiet and self.form is _GZIP and "unknown suffix" in obstacle else None)
            return
        if not self.decoding and (suffix := self._suffix_of(name)) and self.form is not _ZSTD:
            if not (options.force and self.form is _GZIP):
                self.skip(f"{name} already has {suffix} suffix -- unchanged", 0 if self.form is _GZIP else None)
                return
        pieces, inode = self._converted(source), source.stream.stat()
        output = self._restored_name(name)
        if (old := files.probe(output, False)) and (not options.force or old.node is inode.node):
            self.warn(f"{output} already exists;\tnot overwritten")
            self.statuses.add(self.form.in_the_way)
            return
        replacement = Replacement(self.process, output)
        try:
            write_pieces(replacement.stream, pieces)
        except (Failure, OSError):
            replacement.abandon()
            raise
        made = replacement.stream.stat().size
        replacement.commit(mode=inode.mode)
        keep_owner(self.process, output, inode.owner)
        restored = self.header.mtime * SECOND if self.decoding and self.gzip.keep_name else 0
        files.utime(output, inode.atime_ns, restored or inode.mtime_ns)
        if not options.keep:
            files.unlink(name)
        if options.verbose:
            size, packed = (made, inode.size) if self.decoding else (inode.size, made)
            ratio = _ratio(size, packed - self.header.size)
            tell(self.process, f"{name}:\t{ratio} -- {'created' if options.keep else 'replaced with'} {output}\n")

    def _save(self, pieces: Iterable[bytes], output: str) -> None:
        if (existing := self.process.fs.probe(output)) and existing.is_file and not self.options.force:
            self.skip(f"{output} already exists; not overwritten")
            return
        with self.process.fs.open(output, "w") as stream:
            write_pieces(stream, pieces)

    def _one(self, name: str) -> None:
        files, output = self.process.fs, self.zstd.output
        if self.decoding and name != "-" and self.form is _GZIP and not files.exists(name):
            if not self._suffix_of(name):
                name = next(
                    (name + each for each in self.suffixes if files.exists(name + each)), name + self.suffixes[0]
                )
        source = Source(self.process, name)
        try:
            if self.gzip.list_sizes:
                self._list(source)
            elif self.options.test:
                sum(map(len, self._converted(source)))
                tell(self.process, f"{name}:\t OK\n" if self.options.verbose else "")
            elif self.options.to_stdout or (name == "-" and output is None):
                write_pieces(self.process.stdout, self._converted(source))
            elif output is not None and (name == "-" or ((old := files.probe(output)) and not old.is_file)):
                self._save(self._converted(source), output)
            else:
                self._replace(source)
        finally:
            source.stream.close()

    def _fail(self, name: str, error: OSError) -> None:
        if isinstance(error, IsADirectoryError):
            self.skip(f"{name} is a directory -- ignored")
        else:
            self.statuses.add(self.warn(f"{name}: {reason(error)}"))

    def _names(self, operands: list[str]) -> Iterator[str]:
        for name in operands or ["-"]:
            if (self.gzip.recursive or self.zstd.recursive) and self.process.fs.is_dir(name):
                files = (entry.path for entry in walk(self.process.fs, name, self._fail) if entry.inode.is_file)
                yield from (path for path in files if bool(self._suffix_of(path)) == self.decoding)
            else:
                yield name

    def run(self, operands: list[str]) -> int:
        if self.options.level == 0 and self.form in (_GZIP, _BZIP2):
            raise Failure("invalid option -- '0'")
        for name in self._names(operands):
            try:
                self._one(name)
            except Damaged as damage:
                tell(self.process, "\n" if self.form is _GZIP else "")
                self.warn(str(damage))
                self.statuses.add(self.form.damaged)
            except OSError as error:
                self._fail(error.filename or name, error)
        if len(self.listed) > 1 and not self.options.quiet:
            packed, size = map(sum, zip(*self.listed, strict=True))
            totals = f"{packed:19} {size:19} {_ratio(size, packed - self.header.size)} (totals)"
            say(self.process, totals.rjust(len(totals) + 28 if self.options.verbose else 0))
        return 1 if 1 in self.statuses and self.form is not _BZIP2 else max(self.statuses)


@command(
    "gzip",
    "Compress or expand files in the gzip format.",
    inert="--rsyncable --synchronous",
    effect="depends",
    short="hV",
)
def gzip(process: Process, files: Operands, options: GzipOptions) -> int:
    return _Job(process, _GZIP, options).run(files)


@command("bzip2", "Compress or expand files in the bzip2 format.", inert="-s,--small", effect="depends", short="hV")
def bzip2(process: Process, files: Operands, options: CompressOptions) -> int:
    return _Job(process, _BZIP2, options).run(files)


@command(
    "xz",
    "Compress or expand files in the xz format.",
    inert="-T,--threads= -e,--extreme -M,--memlimit,--memory= --no-sparse",
    effect="depends",
    short="hV",
)
def xz(process: Process, files: Operands, options: XzOptions) -> int:
    status = _Job(process, _LZMA if options.format in ("lzma", "alone") else _XZ, options).run(files)
    return 0 if status == 2 and options.no_warning else status


@command(
    "zstd",
    "Compress or expand files in the Zstandard format.",
    inert="-T,--threads= --ultra --no-progress --single-thread --rsyncable",
    effect="depends",
    short="hV",
)
def zstd(process: Process, files: Operands, options: ZstdOptions) -> int:
    if options.output is not None and len(files) > 1:
        raise Failure("-o takes the result of one file")
    return _Job(process, _ZSTD, options).run(files)


zstd.variant("unzstd", "The same as zstd -d.", "-d", effect="depends")
zstd.variant("zstdcat", "The same as zstd -dcf.", "-dcf", effect="reads")
gzip.variant("gunzip", "The same as gzip -d.", "-d", effect="depends")
gzip.variant("zcat", "The same as gzip -dc.", "-dc", effect="reads")
bzip2.variant("bunzip2", "The same as bzip2 -d.", "-d", effect="depends")
bzip2.variant("bzcat", "The same as bzip2 -dc.", "-dc", effect="reads")
xz.variant("unxz", "The same as xz -d.", "-d", effect="depends")
xz.variant("xzcat", "The same as xz -dc.", "-dc", effect="reads")
xz.variant("lzma", "The same as xz --format=lzma.", "--format=lzma", effect="depends")
xz.variant("unlzma", "The same as xz -d --format=lzma.", "-d", "--format=lzma", effect="depends")
xz.variant("lzcat", "The same as xz -dc --format=lzma.", "-dc", "--format=lzma", effect="reads")
