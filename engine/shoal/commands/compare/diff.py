"""diff: its options, and which files it compares."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, NamedTuple

from shoal.commands.compare.formats import Report
from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    UsageError,
    base_name,
    charset_of,
    command,
    decode,
    encode,
    inside,
    lines_of,
    positive,
    quote_if_needed,
    read_patterns,
    reason,
    say,
    warn,
    write_pieces,
)
from shoal.kernel import Inode, Process
from shoal.text.diff import Change, find_changes
from shoal.text.diff_hunks import Headings
from shoal.text.escapes import c_escape
from shoal.text.globs import compile_glob
from shoal.text.pacing import paced, squeezed

_BLANKS = b" \t\n\r\v\f"
_AS_SPACES = bytes.maketrans(_BLANKS, b" " * len(_BLANKS))

_CONTEXT = "invalid context length"


def _for(*kinds: str) -> Callable[[str], dict[str, bytes]]:
    return lambda text: dict.fromkeys(kinds, encode(text))


class DiffOptions(Options):
    style: Annotated[
        str,
        Option("--normal", const="normal"),
        Option("-u", const="unified"),
        Option("-U", const="unified"),
        Option("--unified", const="unified"),
        Option("-c", const="context"),
        Option("-C", const="context"),
        Option("--context", const="context"),
        Option("-e", "--ed", const="ed"),
        Option("-n", "--rcs", const="rcs"),
        Option("-y", "--side-by-side", const="side by side"),
    ] = "normal"
    context_lines: Annotated[
        int,
        Option("-U", invalid=_CONTEXT),
        Option("-C", invalid=_CONTEXT),
        Option("-NUM"),
        Option("--unified", implied="3", invalid=_CONTEXT),
        Option("--context", implied="3", invalid=_CONTEXT),
    ] = 3
    brief: Annotated[bool, Option("-q", "--brief")] = False
    report_identical: Annotated[bool, Option("-s", "--report-identical-files")] = False
    width: Annotated[int, Option("-W", "--width", parse=positive, invalid="invalid width")] = 130
    common_lines: Annotated[
        str, Option("--left-column", const="left"), Option("--suppress-common-lines", const="hidden")
    ] = ""
    headings: Annotated[
        Sequence[str], Option("-F", "--show-function-line"), Option("-p", "--show-c-function", const="^[[:alpha:]$_]")
    ] = ()
    labels: Annotated[Sequence[str], Option("-L", "--label")] = ()
    expand_tabs: Annotated[bool, Option("-t", "--expand-tabs")] = False
    suppress_blank_empty: Annotated[
        bool, Option("--suppress-blank-empty", help="put no space before an empty line")
    ] = False
    initial_tab: Annotated[bool, Option("-T", "--initial-tab")] = False
    colour: Annotated[str, Option("--color", implied="auto", choices=("always", "never", "auto"))] = "never"
    recursive: Annotated[bool, Option("-r", "--recursive")] = False
    no_dereference: Annotated[bool, Option("--no-dereference")] = False
    absent_is_empty: Annotated[
        str, Option("-N", "--new-file", const="both"), Option("--unidirectional-new-file", const="first")
    ] = ""
    exclude: Annotated[Sequence[str], Option("-x", "--exclude")] = ()
    exclude_from: Annotated[Sequence[str], Option("-X", "--exclude-from")] = ()
    from_file: Annotated[str | None, Option("--from-file")] = None
    to_file: Annotated[str | None, Option("--to-file")] = None
    ignore_case: Annotated[bool, Option("-i", "--ignore-case")] = False
    ignore_tab_expansion: Annotated[bool, Option("-E", "--ignore-tab-expansion")] = False
    ignore_trailing_space: Annotated[bool, Option("-Z", "--ignore-trailing-space")] = False
    ignore_space_change: Annotated[bool, Option("-b", "--ignore-space-change")] = False
    ignore_all_space: Annotated[bool, Option("-w", "--ignore-all-space")] = False
    ignore_blank_lines: Annotated[bool, Option("-B", "--ignore-blank-lines")] = False
    ignore_matching: Annotated[Sequence[str], Option("-I", "--ignore-matching-lines")] = ()
    text: Annotated[bool, Option("-a", "--text", help="compare even binary files by line")] = False
    strip_trailing_cr: Annotated[bool, Option("--strip-trailing-cr")] = False
    minimal: Annotated[bool, Option("-d", "--minimal")] = False
    ifdef: Annotated[str, Option("-D", "--ifdef", help="merge the files, with #ifdef ARG around what differs")] = ""
    line_formats: Annotated[
        Sequence[dict[str, bytes]],
        Option("--line-format", parse=_for("old", "new", "unchanged")),
        Option("--old-line-format", parse=_for("old")),
        Option("--new-line-format", parse=_for("new")),
        Option("--unchanged-line-format", parse=_for("unchanged")),
    ] = ()
    group_formats: Annotated[
        Sequence[dict[str, bytes]],
        Option("--old-group-format", parse=_for("old")),
        Option("--new-group-format", parse=_for("new")),
        Option("--changed-group-format", parse=_for("changed")),
        Option("--unchanged-group-format", parse=_for("unchanged")),
    ] = ()


class _File(NamedTuple):
    path: str
    inode: Inode | None  # None if it is absent, and counts as empty

    @property
    def kind(self) -> str:
        inode = self.inode
        if inode is None or inode.is_file:
            return "regular file" if inode and inode.size else "regular empty file"
        return "directory" if inode.is_dir else "symbolic link" if inode.is_symlink else "fifo"


def _shown(name: str) -> str:
    """In C's quotes if need be, so that patch can read it back."""
    if name.isprintable() and not any(char in name for char in ' "\\'):
        return name

    return (
        '"'
        + "".join("\\" + char if char in '"\\' else char if char.isprintable() else c_escape(char) for char in name)
        + '"'
    )


class _Comparison:
    def __init__(self, process: Process, operands: list[str], options: DiffOptions) -> None:
        self.process, self.options, self.status = process, options, 0
        switches = list(process.argv[1:])
        for operand in operands:
            switches.remove(operand)
        self.invocation = " ".join(["diff", *map(quote_if_needed, switches)])
        patterns = [
            *options.exclude,
            *(line for name in options.exclude_from for line in read_patterns(process, name)),
        ]
        self.excluded = [compile_glob(pattern, budget=process) for pattern in patterns]

    def differ(self, message: str) -> None:
        say(self.process, message)
        self.status = max(self.status, 1)

    def _look(self, path: str, may_be_absent: bool) -> _File:
        files = self.process.fs
        if path == "-":
            return _File(path, self.process.stdin.stat())
        if may_be_absent and files.probe(path, False) is None:
            return _File(path, None)
        return _File(path, files.lstat(path) if self.options.no_dereference else files.stat(path))

    def compare(self, first: str, second: str, nested: bool) -> None:
        absent, files = self.options.absent_is_empty, list[_File]()
        for path, allowed in ((first, bool(absent)), (second, absent == "both")):
            try:
                files.append(self._look(path, allowed and (not files or files[0].inode is not None)))
            except OSError as error:
                self.status = 1 + warn(self.process, f"{path}: {reason(error)}")
        try:
            if len(files) == 2:
                self._compare(files[0], files[1], nested)
        except OSError as error:
            if error.filename is None:
                raise
            self.status = 1 + warn(self.process, f"{error.filename}: {reason(error)}")

    def _compare(self, old: _File, new: _File, nested: bool) -> None:
        kinds = {file.kind for file in (old, new) if file.inode}
        if kinds == {"directory"}:
            if nested and not self.options.recursive:
                say(self.process, f"Common subdirectories: {old.path} and {new.path}")
            else:
                self._folders(old, new)
        elif "directory" in kinds and not nested:
            if "-" in (old.path, new.path):
                raise Failure("cannot compare '-' to a directory")
            name = base_name(new.path if old.kind == "directory" else old.path)
            old, new = (
                self._look(inside(file.path, name), False) if file.kind == "directory" else file for file in (old, new)
            )
            self._compare(old, new, nested="directory" in (old.kind, new.kind))
        elif kinds == {"symbolic link"} and old.inode and new.inode:
            if old.inode.target != new.inode.target:
                self.differ(f"Symbolic links {old.path} and {new.path} differ")
        elif (nested or "symbolic link" in kinds) and not all(kind.startswith("regular") for kind in kinds):
            self.differ(f"File {old.path} is a {old.kind} while file {new.path} is a {new.kind}")
        else:
            self._files(old, new, nested)

    def _folders(self, old: _File, new: _File) -> None:
        olds, news = (set(self.process.fs.listdir(folder.path) if folder.inode else ()) for folder in (old, new))
        absent = self.options.absent_is_empty
        for name in sorted(olds | news):
            if any(glob.matches(name, self.process) for glob in self.excluded):
                continue
            if (name in olds or absent) and (name in news or absent == "both"):
                self.compare(inside(old.path, name), inside(new.path, name), True)
            else:
                self.differ(f"Only in {old.path if name in olds else new.path}: {name}")

    def _read(self, file: _File) -> bytes:
        if file.inode is None:
            return b""
        data = Source(self.process, "-").whole() if file.path == "-" else self.process.fs.read_bytes(file.path)
        return data.replace(b"\r\n", b"\n") if self.options.strip_trailing_cr else data

    def _key(self) -> Callable[[bytes], bytes] | None:
        options = self.options

        def key(line: bytes) -> bytes:
            if options.ignore_all_space or options.ignore_space_change:
                indented = options.ignore_space_change and line[:1].isspace() and not line.isspace()
                if options.ignore_all_space:
                    line = line.translate(None, _BLANKS)
                else:
                    line = b" " * indented + squeezed(line.translate(_AS_SPACES).strip())
            line = line.rstrip() if options.ignore_trailing_space else line
            line = line.expandtabs() if options.ignore_tab_expansion else line
            return line.lower() if options.ignore_case else line

        return key if any(name.startswith("ignore_") for name in vars(options)) else None

    def _searcher(self, sources: Sequence[str]) -> Callable[[bytes], object]:
        if not sources:
            return lambda line: False
        from shoal.commands.patterns import compile_pattern

        pattern = compile_pattern(tuple(sources), "basic", longest=False, budget=self.process)
        return lambda line: pattern.search(self.process, decode(line.removesuffix(b"\n")))

    def _report(self, contents: list[bytes]) -> Report:
        options, process = self.options, self.process
        process.afford(sum(2 * len(data) + 250 * data.count(b"\n") for data in contents))
        if options.expand_tabs or options.ignore_tab_expansion:
            process.afford(sum(2 * len(data) + 24 * data.count(b"\t") for data in contents))
        old, new = (lines_of(process, data, 0) for data in contents)
        horizon = options.context_lines if options.style in ("unified", "context") else 0
        key, ignorable, is_heading = (
            self._key(),
            self._searcher(options.ignore_matching),
            self._searcher(options.headings),
        )

        def matters(change: Change) -> bool:
            blank = (b"", b"\n") if options.ignore_blank_lines else ()
            lines = old[change.old : change.old_end] + new[change.new : change.new_end]
            return not all(
                (key or bytes)(line) in blank or ignorable(line)
                for line in (paced(process, lines) if len(lines) > 4096 else lines)
            )

        report = Report(old, new, find_changes(old, new, process.tick, horizon, options.minimal, key), matters)
        report.coloured, report.expand_tabs, report.initial_tab = (
            options.colour == "always",
            options.expand_tabs,
            options.initial_tab,
        )
        report.bare_blanks = options.suppress_blank_empty
        if options.headings:
            report.heading = Headings(old, is_heading, lambda line: line.lstrip()[:40]).above
        return report

    def _files(self, old: _File, new: _File, nested: bool) -> None:
        options = self.options
        contents = [self._read(old)]
        contents.append(contents[0] if old.path == new.path else self._read(new))
        names = [*options.labels, *(old.path, new.path)[len(options.labels) :]]
        shows_all = options.style == "side by side" or bool(options.line_formats or options.group_formats)
        differs = contents[0] != contents[1]
        binary = not options.text and any(b"\0" in data[:4096] for data in contents)
        if (differs or shows_all) and not binary and not (options.brief and self._key() is None):
            # An ed script cannot say that a file has no last newline.
            unended = [options.style == "ed" and not options.brief and data[-1:] not in b"\n" for data in contents]
            report = self._report([data + b"\n" * lacks for data, lacks in zip(contents, unended, strict=True)])
            differs = any(map(report.matters, report.changes))
            if (differs or shows_all) and not options.brief:
                if nested:
                    say(self.process, " ".join([self.invocation, *map(_shown, names)]))
                write_pieces(self.process.stdout, self._formatted(report, old, new))
            for name, lacks in zip(names, unended, strict=True):
                if lacks:
                    self.status = 1 + warn(self.process, f"{name}: No newline at end of file\n")
        if differs and (binary or options.brief):
            self.differ(f"{'Files' if options.brief else 'Binary files'} {names[0]} and {names[1]} differ")
        elif not differs and options.report_identical:
            say(self.process, f"Files {names[0]} and {names[1]} are identical")
        self.status = max(self.status, int(differs))

    def _formatted(self, report: Report, old: _File, new: _File) -> Iterator[bytes]:
        options = self.options
        style = "context" if options.style == "normal" and "^[[:alpha:]$_]" in options.headings else options.style
        if options.line_formats or options.group_formats:
            lines, groups = (
                {kind: text for each in given for kind, text in each.items()}
                for given in (options.line_formats, options.group_formats)
            )
            yield from report.custom(lines, groups)
        elif style == "side by side":
            self.process.afford(4 * options.width)
            yield from report.side_by_side(self.process, options.width, options.common_lines)
        elif style in ("unified", "context"):
            from shoal.commands.kit.clock import FULL_ISO, strftime, zone_of

            marks = ("---", "+++") if style == "unified" else ("***", "---")
            form = FULL_ISO if style == "unified" or charset_of(self.process).utf8 else "%c"
            for index, file in enumerate((old, new)):
                stamp = strftime(form, file.inode.mtime_ns if file.inode else 0, zone_of(self.process))
                label = options.labels[index] if index < len(options.labels) else f"{_shown(file.path)}\t{stamp}"
                yield report.paint("header", encode(f"{marks[index]} {label}")) + b"\n"
            yield from (report.unified if style == "unified" else report.context)(options.context_lines)
        else:
            yield from {"normal": report.normal, "ed": report.ed, "rcs": report.rcs}[style]()


@command(
    "diff",
    "Compare files or folders line by line.",
    "[OPTION]... FILE1 FILE2",
    trouble=2,
    inert="--speed-large-files --binary --no-ignore-file-name-case",
    effect="reads",
    advice="diff: ",
)
def diff(process: Process, operands: Operands, options: DiffOptions) -> int:
    if name := encode(options.ifdef).replace(b"%", b"%%"):
        old, new, end = (
            b"#ifndef " + name + b"\n%<",
            b"%>#endif /* " + name + b" */\n",
            b"#endif /* ! " + name + b" */\n",
        )
        merged = {
            "old": old + end,
            "new": b"#ifdef " + name + b"\n" + new,
            "changed": old + b"#else /* " + name + b" */\n" + new,
        }
        options.group_formats = [merged, *options.group_formats]
    if len(options.labels) > 2:
        raise Failure("too many file label options")
    if options.from_file is not None:
        pairs = [(options.from_file, operand) for operand in operands]
    elif options.to_file is not None:
        pairs = [(operand, options.to_file) for operand in operands]
    elif len(operands) != 2:
        raise UsageError(
            f"extra operand '{operands[2]}'" if operands[2:] else f"missing operand after '{process.argv[-1]}'"
        )
    else:
        pairs = [(operands[0], operands[1])]
    comparison = _Comparison(process, operands, options)
    for first, second in pairs:
        comparison.compare(first, second, False)
    return comparison.status
