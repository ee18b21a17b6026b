"""gzip, bzip2, xz and zstd, with their un- and cat forms."""

from collections.abc import Iterator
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
    encode,
    reason,
    say,
    tell,
    walk,
    warn,
    write_pieces,
)
from shoal.commands.kit.replacing import Replacement, keep_owner
from shoal.kernel import Process


class _Format(NamedTuple):
    name: str
    suffix: str
    tar_suffixes: tuple[str, ...]
    foreign: str  # the complaint about other data
    damaged: int  # the status for that
    skipped: int  # the status for a file that was left alone
    usual_level: int = 6
    highest_level: int = 9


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
    suffix: Annotated[str, Option("-S", "--suffix")] = ""


class GzipOptions(CompressOptions):
    list_sizes: Annotated[bool, Option("-l", "--list")] = False
    recursive: Annotated[bool, Option("-r", "--recursive")] = False
    save_name: Annotated[bool, Option("-N", "--name"), Option("-n", "--no-name", const=False)] = True


class ZstdOptions(CompressOptions):
    keep: Annotated[bool, Option("-k", "--keep"), Option("--rm", const=False, help="remove each source")] = True
    output: Annotated[str | None, Option("-o", help="write the result to this file")] = None
    recursive: Annotated[bool, Option("-r")] = False


class _Job:
    def __init__(self, process: Process, form: _Format, options: CompressOptions) -> None:
        self.process, self.form, self.options = process, form, options
        self.gzip = options if isinstance(options, GzipOptions) else GzipOptions()
        self.zstd = options if isinstance(options, ZstdOptions) else ZstdOptions()
        self.suffix = options.suffix or form.suffix
        self.decoding = options.decompress or options.test or self.gzip.list_sizes
        self.statuses = {0}
        self.listed = False

    def skip(self, message: str) -> None:
        self.statuses.add(self.form.skipped)
        if not self.options.quiet:
            self.warn(message)

    def warn(self, message: str) -> int:
        """gunzip and zcat are scripts around gzip, and so speak in its name."""
        if self.form.name != "gzip":
            return warn(self.process, message)
        tell(self.process, f"gzip: {message}\n")
        return 1

    def _converted(self, source: Source) -> Iterator[bytes]:
        options, form = self.options, self.form
        if not self.decoding:
            named = source.name != "-" and self.gzip.save_name
            level = form.usual_level if options.level is None else min(options.level, form.highest_level)
            header = (encode(base_name(source.name)), source.stream.stat().mtime_ns // 10**9) if named else (b"", 0)
            yield from compressed(self.process, source.chunks(), form.name, level, *header)
            return
        data = Decompressed(source)
        if data.format != form.name and not (
            options.force and not data.format and (options.to_stdout or source.name == "-")
        ):
            raise Damaged(f"{data.label}: {form.foreign if data.read(1) else 'unexpected end of file'}")
        yield from data.chunks()
        if data.trailing_garbage:
            self.skip(f"{data.label}: decompression OK, trailing garbage ignored")

    def _output_name(self, name: str) -> str:
        if self.zstd.output is not None:
            return self.zstd.output
        if not self.decoding:
            return name + self.suffix
        if name.endswith(self.form.tar_suffixes):
            return name.rpartition(".")[0] + ".tar"
        return name.removesuffix(self.suffix)

    def _list(self, source: Source) -> None:
        size, packed = sum(map(len, self._converted(source))), source.stream.stat().size
        overhead = 18 + (len(encode(base_name(name := self._output_name(source.name)))) + 1) * self.gzip.save_name
        if not self.listed:
            say(self.process, f"{'compressed':>19} {'uncompressed':>19}  ratio uncompressed_name")
        self.listed = True
        say(
            self.process, f"{packed:19} {size:19} {100 * (size - packed + overhead) / size if size else 0:5.1f}% {name}"
        )

    def _replace(self, source: Source) -> None:
        files, options, name = self.process.fs, self.options, source.name
        output, inode = self._output_name(name), files.lstat(name)
        if not inode.is_file and not (inode.is_symlink and options.force):
            self.skip(f"{name} is not a directory or a regular file - ignored")
        elif output == name:
            self.skip(f"{name}: unknown suffix -- ignored")
        elif name.endswith(self.suffix) and not (self.decoding or options.force):
            self.warn(f"{name} already has {self.suffix} suffix -- unchanged")
        elif files.probe(output, False) and not options.force:
            self.skip(f"{output} already exists;\tnot overwritten")
        else:
            replacement, inode = Replacement(self.process, output), source.stream.stat()
            try:
                write_pieces(replacement.stream, self._converted(source))
            except (Failure, OSError):
                replacement.abandon()
                raise
            replacement.commit(mode=inode.mode)
            keep_owner(self.process, output, inode.owner)
            files.utime(output, inode.atime_ns, inode.mtime_ns)
            if not options.keep:
                files.unlink(name)
            if options.verbose:
                tell(self.process, f"{name}:\t -- {'created' if options.keep else 'replaced with'} {output}\n")

    def _save(self, source: Source, output: str) -> None:
        if (existing := self.process.fs.probe(output)) and existing.is_file and not self.options.force:
            self.skip(f"{output} already exists; not overwritten")
            return
        with self.process.fs.open(output, "w") as stream:
            write_pieces(stream, self._converted(source))

    def _one(self, name: str) -> None:
        if self.decoding and name != "-" and not self.process.fs.exists(name) and not name.endswith(self.suffix):
            name += self.suffix
        source = Source(self.process, name)
        with source.stream:
            if self.gzip.list_sizes:
                self._list(source)
            elif self.options.test:
                sum(map(len, self._converted(source)))
                tell(self.process, f"{name}:\t OK\n" * self.options.verbose)
            elif name == "-" and self.zstd.output is not None and not self.options.to_stdout:
                self._save(source, self.zstd.output)
            elif self.options.to_stdout or name == "-":
                write_pieces(self.process.stdout, self._converted(source))
            else:
                self._replace(source)

    def _fail(self, name: str, error: OSError) -> None:
        if isinstance(error, IsADirectoryError):
            self.skip(f"{name} is a directory -- ignored")
        else:
            self.statuses.add(self.warn(f"{name}: {reason(error)}"))

    def _names(self, operands: list[str]) -> Iterator[str]:
        for name in operands or ["-"]:
            if (self.gzip.recursive or self.zstd.recursive) and self.process.fs.is_dir(name):
                files = (entry.path for entry in walk(self.process.fs, name, self._fail) if entry.inode.is_file)
                yield from (path for path in files if path.endswith(self.suffix) == self.decoding)
            else:
                yield name

    def run(self, operands: list[str]) -> int:
        for name in self._names(operands):
            try:
                self._one(name)
            except Damaged as damage:
                tell(self.process, ("\n" if self.form.name == "gzip" else ""))
                self.warn(str(damage))
                self.statuses.add(self.form.damaged)
            except OSError as error:
                self._fail(error.filename or name, error)
        return 1 if 1 in self.statuses else max(self.statuses)


@command("gzip", "Compress or expand files in the gzip format.", inert="--rsyncable", effect="depends", short="hV")
def gzip(process: Process, files: Operands, options: GzipOptions) -> int:
    return _Job(process, _Format("gzip", ".gz", (".tgz",), "not in gzip format", 1, 2), options).run(files)


@command("bzip2", "Compress or expand files in the bzip2 format.", inert="-s,--small", effect="depends", short="hV")
def bzip2(process: Process, files: Operands, options: CompressOptions) -> int:
    return _Job(process, _Format("bzip2", ".bz2", (".tbz2", ".tbz"), "not a bzip2 file", 2, 1, 9), options).run(files)


@command(
    "xz", "Compress or expand files in the xz format.", inert="-T,--threads= -e,--extreme", effect="depends", short="hV"
)
def xz(process: Process, files: Operands, options: CompressOptions) -> int:
    return _Job(process, _Format("xz", ".xz", (".txz",), "File format not recognized", 1, 1), options).run(files)


@command(
    "zstd",
    "Compress or expand files in the Zstandard format.",
    inert="-T,--threads= --ultra --no-progress",
    effect="depends",
    short="hV",
)
def zstd(process: Process, files: Operands, options: ZstdOptions) -> int:
    if options.output is not None and len(files) > 1:
        raise Failure("-o takes the result of one file")
    return _Job(process, _Format("zstd", ".zst", (".tzst",), "unsupported format", 1, 1, 3, 22), options).run(files)


zstd.variant("unzstd", "The same as zstd -d.", "-d", effect="depends")
zstd.variant("zstdcat", "The same as zstd -dcf.", "-dcf", effect="reads")
gzip.variant("gunzip", "The same as gzip -d.", "-d", effect="depends")
gzip.variant("zcat", "The same as gzip -dc.", "-dc", effect="reads")
bzip2.variant("bunzip2", "The same as bzip2 -d.", "-d", effect="depends")
bzip2.variant("bzcat", "The same as bzip2 -dc.", "-dc", effect="reads")
xz.variant("unxz", "The same as xz -d.", "-d", effect="depends")
xz.variant("xzcat", "The same as xz -dc.", "-dc", effect="reads")
