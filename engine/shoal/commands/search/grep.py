"""grep, and its other names."""

import errno
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import compress
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    UsageError,
    Visit,
    charset_of,
    command,
    natural,
    open_source,
    read_patterns,
    reason,
    walk,
    warn,
)
from shoal.commands.search.printer import Palette, Printer
from shoal.commands.search.runs import RunSearch
from shoal.commands.search.scanner import Batch, Scanner, blocks_of, is_small, is_undecodable, matcher_for
from shoal.kernel import Process
from shoal.kernel.host_reading import HeldFolder
from shoal.text.glob_syntax import Glob
from shoal.text.globs import compile_glob
from shoal.text.pacing import paced

_COLOURS = Palette(*(f"\x1b[{code}m\x1b[K%s\x1b[m\x1b[K" for code in ("01;31", "35", "32", "36")))


def _context(text: str) -> int:
    try:
        return natural(text)
    except ValueError:
        raise Failure(f"{text}: invalid context length argument") from None


class GrepOptions(Options):
    dialect: Annotated[
        str,
        Option("-E", "--extended-regexp", const="egrep", help="extended regular expressions"),
        Option("-F", "--fixed-strings", const="fixed"),
        Option("-G", "--basic-regexp", const="basic"),
        Option("-P", "--perl-regexp", const="perl"),
    ] = "basic"
    patterns: Annotated[Sequence[str], Option("-e", "--regexp")] = ()
    pattern_files: Annotated[Sequence[str], Option("-f", "--file")] = ()
    ignore_case: Annotated[bool, Option("-i", "-y", "--ignore-case"), Option("--no-ignore-case", const=False)] = False
    whole_words: Annotated[bool, Option("-w", "--word-regexp")] = False
    whole_lines: Annotated[bool, Option("-x", "--line-regexp")] = False
    invert_match: Annotated[bool, Option("-v", "--invert-match")] = False
    separator: Annotated[str, Option("-z", "--null-data", const="\0", help="lines end in NUL")] = "\n"
    no_messages: Annotated[bool, Option("-s", "--no-messages")] = False
    max_count: Annotated[int, Option("-m", "--max-count", parse=int, invalid="invalid max count")] = -1
    byte_offset: Annotated[bool, Option("-b", "--byte-offset")] = False
    line_number: Annotated[bool, Option("-n", "--line-number")] = False
    file_names: Annotated[bool | None, Option("-H", "--with-filename"), Option("-h", "--no-filename", const=False)] = (
        None
    )
    label: Annotated[str, Option("--label", help="the name to show for standard input")] = "(standard input)"
    only_matching: Annotated[bool, Option("-o", "--only-matching")] = False
    quiet: Annotated[bool, Option("-q", "--quiet", "--silent")] = False
    count: Annotated[bool, Option("-c", "--count")] = False
    list_files: Annotated[
        str, Option("-l", "--files-with-matches", const="with"), Option("-L", "--files-without-match", const="without")
    ] = ""
    binary_files: Annotated[
        str,
        Option("--binary-files", choices=("binary", "text", "without-match", "without-nul")),
        Option("-a", "--text", const="text"),
        Option("-I", const="without-match"),
    ] = "binary"
    directories: Annotated[
        str,
        Option("-d", "--directories", choices=("read", "recurse", "skip")),
        Option("-r", "--recursive", const="recurse"),
        Option("-R", "--dereference-recursive", const="recurse"),
    ] = "read"
    follow_symlinks: Annotated[bool, Option("-R", "--dereference-recursive")] = False
    devices: Annotated[str, Option("-D", "--devices", choices=("read", "skip"))] = ""
    filters: Annotated[
        Sequence[tuple[bool, str]],
        Option("--include", parse=lambda glob: (True, glob), help="search only files that match this glob"),
        Option("--exclude", parse=lambda glob: (False, glob), help="skip files that match this glob"),
    ] = ()
    exclude_from: Annotated[Sequence[str], Option("--exclude-from")] = ()
    excluded_folders: Annotated[Sequence[str], Option("--exclude-dir")] = ()
    initial_tab: Annotated[bool, Option("-T", "--initial-tab")] = False
    name_end: Annotated[str, Option("-Z", "--null", const="\0", help="put NUL after file names")] = ""
    before_context: Annotated[int | None, Option("-B", "--before-context", parse=_context)] = None
    after_context: Annotated[int | None, Option("-A", "--after-context", parse=_context)] = None
    context: Annotated[int | None, Option("-C", "-NUM", "--context", parse=_context)] = None
    group_separator: Annotated[
        str | None, Option("--group-separator"), Option("--no-group-separator", const=None, help="none")
    ] = "--"
    colour: Annotated[str, Option("--color", "--colour", implied="auto", choices=("always", "never", "auto"))] = "never"


class Search:
    def __init__(self, process: Process, operands: list[str], options: GrepOptions) -> None:
        self.process, self.options, self.operands = process, options, operands
        self.charset = charset = charset_of(process)
        self.matched = self.failed = False
        self.read_bytes, self.held = process.fs.read_bytes, HeldFolder()
        extent = "line" if options.whole_lines else "word" if options.whole_words else ""
        matcher = matcher_for(
            process, self._patterns(), options.dialect, options.ignore_case, extent, options.separator, charset
        )
        self.scanner, self.printer = scanner, printer = Scanner(matcher, charset), Printer(matcher, charset)
        self.shows_lines = not (options.quiet or options.count or options.list_files)
        self.reports_misses = not options.quiet and (
            options.list_files == "without" or (options.count and not options.list_files)
        )
        self.output = process.stdout.file.node if self.shows_lines and process.stdout.stat().is_file else None
        self.skips_binary = options.binary_files.startswith("without-")
        scanner.invert = options.invert_match
        scanner.only_counts = options.count and not (options.quiet or options.list_files) and not self.skips_binary
        scanner.most = None if options.max_count < 0 else options.max_count
        scanner.detects_binary = options.binary_files != "text" and options.separator == "\n"
        printer.name_end, printer.palette = options.name_end, _COLOURS if options.colour == "always" else Palette()
        if self.shows_lines:
            sizes = (options.before_context, options.after_context)
            scanner.before, scanner.after = ((options.context or 0) if size is None else size for size in sizes)
            printer.gap = None if (*sizes, options.context) == (None,) * 3 else options.group_separator
            printer.numbers, printer.only_matching, printer.tabbed = (
                options.line_number,
                options.only_matching,
                options.initial_tab,
            )
            scanner.numbered = options.line_number or printer.gap is not None
            scanner.with_offsets = printer.offsets = options.byte_offset
        self.filters = [(wanted, compile_glob(glob, budget=process)) for wanted, glob in options.filters]
        for name in options.exclude_from:
            self.filters += [(False, compile_glob(line, budget=process)) for line in read_patterns(process, name)]
        self.folder_filters = [
            (False, compile_glob(glob.rstrip("/"), budget=process)) for glob in options.excluded_folders
        ]

    def _patterns(self) -> list[str]:
        options, charset = self.options, self.charset
        given = list(options.patterns)
        if not given and not options.pattern_files:
            if not self.operands:
                raise UsageError("")
            given = [self.operands.pop(0)]
        patterns = [line for text in given for line in charset.from_argument(text).split("\n")]
        for name in options.pattern_files:
            patterns += map(
                charset.decode, paced(self.process, open_source(self.process, name, "{2}", "{2}").all_lines(), 64)
            )
        if options.dialect == "perl" and len(patterns) > 1:
            raise Failure("the -P option only supports a single pattern")
        return patterns

    def complain(self, name: str, error: OSError) -> None:
        if error.errno == errno.ELOOP and self.process.fs.is_dir(name):
            warn(self.process, f"{name}: warning: recursive directory loop")
            return
        self.failed = True
        if not self.options.no_messages:
            warn(self.process, f"{name}: {reason(error)}")

    def _excluded(self, entry: Visit) -> bool:
        parts = [entry.name] if entry.depth else entry.path.split("/")
        names = ["/".join(parts[at:]) for at in range(len(parts))]
        return not self._admits(self.folder_filters if entry.inode.is_dir else self.filters, *names)

    def _admits(self, filters: Sequence[tuple[bool, Glob]], *names: str) -> bool:
        """The last glob that matches decides. If none does, the file is in, unless the first is an --include."""
        for wanted, glob in reversed(filters):
            for name in names:
                if glob.matches(name, self.process):
                    return wanted
        return not (filters and filters[0][0])

    def _run_search(self) -> RunSearch | None:
        options, printer = self.options, self.printer
        if options.separator != "\n" or options.max_count == 0:
            return None
        report: str | None = options.list_files or ("count" if options.count else "lines")
        is_decorated = printer.gap is not None or printer.only_matching or printer.offsets or printer.tabbed
        if options.quiet or options.colour == "always" or options.max_count > 0 or is_decorated:
            report = None
        if report is None and self.reports_misses:
            return None
        wants = partial(self._admits, self.filters) if self.filters else None
        return RunSearch(self.scanner, printer, report, options.file_names is not False, wants, self.held)

    def search_run(self, runs: RunSearch, folder: Visit, names: Sequence[str]) -> int:
        if self.output is not None and any(up is folder.inode.node for up, _ in self.process.stdout.stat().links):
            return 0  # one of them may be the output, which calls for a warning
        done = runs.search(folder, names)
        self.matched |= runs.matched
        return done

    def files(self) -> Iterator[Visit | str]:
        options = self.options
        recursing, filtered = options.directories == "recurse", self.filters or self.folder_filters
        follow = "always" if options.follow_symlinks else "top"
        in_bulk = partial(self.search_run, runs) if recursing and (runs := self._run_search()) else None
        tops: Sequence[str | None] = self.operands
        for top in tops or [None if recursing else "-"]:
            if top == "-":
                yield top
                continue
            for entry in walk(self.process.fs, top, self.complain, follow=follow, in_bulk=in_bulk):
                inode = entry.inode
                if filtered and entry.path and self._excluded(entry):
                    entry.pruned = True
                elif inode.is_file:
                    yield entry
                elif inode.is_dir:
                    entry.pruned = not recursing
                    if options.directories == "read":
                        yield entry
                elif options.devices != "skip" and not (
                    entry.depth and not (options.devices or options.follow_symlinks)
                ):
                    yield entry

    def run(self) -> int:
        with closing(self.held):
            return self._search_all()

    def _search_all(self) -> int:
        options, process, named = self.options, self.process, self.options.file_names
        for file in self.files():
            if isinstance(file, str):
                name, deep = options.label, False
            elif file.inode.node is self.output:
                self.failed = bool(warn(process, f"{file.path}: input file is also the output"))
                continue
            else:
                name, deep = file.path, file.depth > 0
            try:
                blocks = self.blocks(file)
            except OSError as error:
                self.complain(name, error)
                if error.errno != errno.EISDIR:
                    continue
                blocks = ()
            if blocks or self.reports_misses:
                self.search(blocks, name, (deep or len(self.operands) > 1) if named is None else named)
                if self.matched and options.quiet:
                    return 0
        return 2 if self.failed else 1 - self.matched

    def blocks(self, file: Visit | str) -> Iterable[bytes]:
        """A small file that cannot match has none."""
        if isinstance(file, str) or not is_small(file):
            return blocks_of(self.process, file, self.options.separator.encode())
        data = self.read_bytes(file.path, self.held)
        return () if self.scanner.rules_out(data) else (data,)

    def search(self, blocks: Iterable[bytes], name: str, named: bool) -> None:
        options, scanner, printer = self.options, self.scanner, self.printer
        name, withheld = self.charset.from_argument(name), False
        printer.new_file()
        scanner.only_pieces = self.shows_lines and options.only_matching
        # "without-nul" is ours. It is -I, except that a line in another encoding is still text.
        checks_encoding = scanner.detects_binary and not options.only_matching and options.binary_files != "without-nul"
        for batch in scanner.scan(blocks):
            if scanner.first_nul >= 0 and self.skips_binary:
                scanner.count = 0
                break
            if not self.shows_lines:
                if options.quiet or options.list_files:
                    break
                continue
            if scanner.first_nul >= 0:
                withheld = True
                break
            if checks_encoding and is_undecodable("".join(batch.lines)):
                kept, withheld = [not is_undecodable(line) for line in batch.lines], True
                batch = Batch(*(list(compress(column, kept)) for column in batch))  # type: ignore[arg-type]
            if batch.lines and not (options.only_matching and options.invert_match):
                printer.show(name if named else None, batch)
        self.matched |= scanner.count > 0
        if withheld and options.binary_files == "binary":
            warn(self.process, f"{self.charset.to_argument(name)}: binary file matches")
        if self.shows_lines or options.quiet:
            return
        if not options.list_files:
            printer.output.write(
                self.charset.encode(f"{printer.prefix(name if named else None, ':')}{scanner.count}\n")
            )
        elif (scanner.count > 0) == (options.list_files == "with"):
            printer.output.write(self.charset.encode(printer.palette.name % name + (options.name_end or "\n")))


class _DecompressingSearch(Search):
    def _run_search(self) -> None:
        return None

    def blocks(self, file: Visit | str) -> Iterable[bytes]:
        from shoal.commands.archives.codecs import Decompressed

        source = Source(self.process, file if isinstance(file, str) else file.path)
        return Decompressed(source).blocks(self.options.separator.encode())


_USAGE, _INERT = "[OPTION]... PATTERNS [FILE]...", "--line-buffered -U,--binary"


@command(
    "grep",
    "Print lines that match patterns.",
    _USAGE,
    trouble=2,
    inert=_INERT,
    effect="reads",
    short="V",
    advice="Usage: grep [OPTION]... PATTERNS [FILE]...\n",
)
def grep(process: Process, operands: Operands, options: GrepOptions) -> int:
    return Search(process, operands, options).run()


@command("zgrep", "grep, on files that may be compressed.", _USAGE, trouble=2, inert=_INERT, effect="reads")
def zgrep(process: Process, operands: Operands, options: GrepOptions) -> int:
    return _DecompressingSearch(process, operands, options).run()


grep.variant("egrep", "The same as grep -E.", "-E", effect="reads")
grep.variant("fgrep", "The same as grep -F.", "-F", effect="reads")
