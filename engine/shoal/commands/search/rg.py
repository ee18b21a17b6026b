"""rg: search a tree, passing over what is hidden, ignored or binary."""

import errno
import re
from collections.abc import Iterator
from contextlib import closing
from time import monotonic
from typing import Any

from shoal.commands.kit import (
    Failure,
    Operands,
    Source,
    UsageError,
    Visit,
    command,
    decode,
    encode,
    open_source,
    say,
    write_pieces,
)
from shoal.commands.kit.locale import UTF8
from shoal.commands.patterns import Pattern, Replacer, compile_pattern
from shoal.commands.patterns.pattern import LONGEST_SOURCE
from shoal.commands.patterns.syntax import PatternError
from shoal.commands.search.matchers import Matcher, SpanningMatcher
from shoal.commands.search.printer import Palette, Printer
from shoal.commands.search.rg_files import FileFinder, file_types
from shoal.commands.search.rg_options import RgOptions
from shoal.commands.search.scanner import Batch, Scanner, blocks_of, matcher_for
from shoal.kernel import Collector, Process
from shoal.kernel.host_reading import HeldFolder
from shoal.kernel.pipes import PipeEnd
from shoal.text.ignore_rules import last_match, parse_rule
from shoal.text.pacing import paced

_COLOURS = Palette(*(f"\x1b[0m{codes}%s\x1b[0m" for codes in ("\x1b[1m\x1b[31m", "\x1b[35m", "\x1b[32m")))


def _replacement_parts(pattern: Pattern, text: str) -> list[str | int]:
    parts: list[str | int] = []
    names = pattern.group_names
    for index, piece in enumerate(re.split(r"\$(\$|\w+|\{\w+\})", text)):
        name = piece.strip("{}")
        if not index & 1 or piece == "$":
            parts.append(piece)
        elif (
            number := int(name[:9]) if name.isdecimal() else names.get(name)
        ) is not None and number <= pattern.groups:
            parts.append(number)
    return parts


def _text_or_bytes(text: str) -> dict[str, str]:
    from base64 import b64encode

    data = encode(text)
    return {"text": text} if data.decode("utf-8", "replace") == text else {"bytes": b64encode(data).decode()}


def _transcoded(process: Process, first: bytes, rest: Iterator[bytes], codec: str) -> bytes:
    whole = bytearray(first)
    for block in rest:
        process.afford(8 * (len(whole) + len(block)))
        whole += block
    return whole.decode(codec, "replace").encode()


class _Search:
    def __init__(self, process: Process, sources: list[str], options: RgOptions) -> None:
        self.held_folder = HeldFolder()
        self.process, self.options, self.started = process, options, monotonic()
        self.codec = ""
        self.preprocessed = [rule for glob in options.pre_globs if (rule := parse_rule(glob, False, True, process))]
        if options.encoding not in ("auto", "none"):
            from shoal.commands.text.encodings import codec_named

            self.codec = codec_named(options.encoding)
            if not self.codec:
                raise Failure(f"grep config error: unknown encoding: {options.encoding}")
        try:
            self.matcher = matcher = self._matcher(sources)
        except PatternError as error:
            raise Failure(f"regex parse error:\n    {'|'.join(sources)[:1000]}\nerror: {error}") from None
        self.scanner, self.printer = scanner, printer = Scanner(matcher, UTF8), Printer(matcher, UTF8)
        self.totals = dict.fromkeys(
            ("searches", "searches_with_match", "bytes_searched", "matched_lines", "matches"), 0
        )
        self.counts_matches = (
            options.stats
            or options.report in ("count of matches", "json")
            or (options.report == "count of lines" and (options.only_matching or options.multiline))
        )
        self.shows_lines = options.report in ("lines", "json") and not options.quiet
        scanner.invert, scanner.most, scanner.detects_binary = (
            options.invert_match,
            options.max_count,
            options.search_binary != "as text",
        )
        printer.name_end, printer.palette = (
            options.name_end,
            _COLOURS if options.colour in ("always", "ansi") else Palette(),
        )
        printer.line_end = "\r\n" if options.crlf else "\n"
        if not self.shows_lines:
            return
        scanner.before, scanner.after = (
            (0, 1 << 30) if options.passthru else (options.before_context, options.after_context)
        )
        scanner.first = scanner.after * options.passthru
        printer.gap = options.context_separator if (scanner.before or scanner.after) and not options.passthru else None
        printer.numbers = options.column if options.line_number is None else options.line_number
        printer.columns, printer.offsets, printer.line_per_match = (
            options.column,
            options.byte_offset,
            options.line_per_match,
        )
        printer.only_matching, printer.context_of_matches = options.only_matching and not options.invert_match, True
        scanner.numbered, scanner.with_offsets = (
            printer.numbers or options.multiline,
            options.byte_offset or options.report == "json",
        )
        printer.match_mark, printer.context_mark = options.match_mark, options.context_mark
        printer.finish = self._finish if options.trim or options.max_columns else None
        if options.crlf and printer.only_matching:
            printer.finish = lambda text: self._finish(text).removesuffix("\r") + "\r"
        scanner.only_pieces = printer.only_matching and not (
            self.counts_matches or printer.columns or printer.finish or options.replacement is not None
        )
        if options.replacement is not None:
            printer.replacer = Replacer(
                matcher.pattern, _replacement_parts(matcher.pattern, options.replacement), 1, True
            )

    def _matcher(self, sources: list[str]) -> Matcher:
        options = self.options
        dialect = "fixed" if options.fixed_strings else "perl" if options.engine == "pcre2" else "rust"
        if not options.fixed_strings and max(map(len, sources), default=0) > LONGEST_SOURCE:
            raise Failure("Regular expression too big")
        letters = "".join(
            sources
            if options.fixed_strings or options.case != "smart"
            else (re.sub(r"\\[pP]\{[^}]{0,99}\}|\\.|\(\?P", "", source) for source in paced(self.process, sources))
        )
        ignore_case = options.case == "ignore" or (options.case == "smart" and letters == letters.lower())
        if options.crlf and not options.fixed_strings:
            sources = [
                re.sub(r"\\.|\[\^?\]?[^]]*+\]?|\$", lambda token: r"(?=\r?$)" if token[0] == "$" else token[0], source)
                for source in paced(self.process, sources)
            ]
        if options.multiline and options.multiline_dotall and not options.fixed_strings:
            sources = [f"(?s:{source})" for source in sources]
        if sources and dialect == "perl" and options.unicode:
            sources = ["(*UCP)" + sources[0], *sources[1:]]
        elif dialect == "rust" and not options.unicode:
            sources = [f"(?-u:{source})" for source in paced(self.process, sources)]
        if not options.multiline:
            if not options.fixed_strings and any(
                re.search(r"(?<![\\^])\\n(?![^[]{0,999}\])", source) for source in paced(self.process, sources)
            ):
                raise Failure(
                    "the literal '\"\\n\"' is not allowed in a regex\n\n"
                    "Consider enabling multiline mode with the --multiline flag (or -U for short).\n"
                    "When multiline mode is enabled, new line characters can be matched."
                )
            return matcher_for(
                self.process,
                sources,
                dialect,
                ignore_case,
                options.extent,
                "\n",
                UTF8,
                any_kind=options.replacement is None,
            )
        return SpanningMatcher(
            self.process,
            compile_pattern(
                tuple(sources),
                dialect,
                ignore_case=ignore_case,
                mode="anchors",
                extent=options.extent,
                budget=self.process,
            ),
        )

    def _finish(self, line: str) -> str:
        options = self.options
        line = line.lstrip(" \t") if options.trim else line
        if not 0 < options.max_columns <= len(line):
            return line
        return (
            line[: options.max_columns] + " [... omitted end of long line]"
            if options.max_columns_preview
            else "[Omitted long matching line]"
        )

    def _is_preprocessed(self, file: Visit) -> bool:
        rule = last_match(self.preprocessed, file.path.removeprefix("./").split("/"), False, self.process)
        return not rule.negated if rule else all(each.negated for each in self.preprocessed)

    def _preprocessed(self, path: str) -> bytes:
        process, collector = self.process, Collector(self.process.call)
        with process.fs.open(path) as stream:
            try:
                failed = bool(process.run([self.options.preprocessor, path], fds={0: stream.file, 1: collector}))
            except OSError:
                failed = True
        if failed:
            raise OSError(errno.EIO, "preprocessor command failed", path)
        return collector.collect(process)

    def _blocks(self, file: Visit | str, first: bytes) -> Iterator[bytes]:
        if self.options.preprocessor and not isinstance(file, str) and self._is_preprocessed(file):
            blocks = iter([self._preprocessed(file.path)])
        elif self.options.search_compressed and not isinstance(file, str):
            from shoal.commands.archives.codecs import Decompressed

            blocks = Decompressed(Source(self.process, file.path)).blocks()
        else:
            blocks = iter(blocks_of(self.process, file, b"\n", self.held_folder))
        held = bytearray(first)
        for index, block in enumerate(blocks):
            self.totals["bytes_searched"] += len(block)
            if not index and (codec := self.codec or ("utf-16" if block[:2] in (b"\xff\xfe", b"\xfe\xff") else "")):
                block = _transcoded(self.process, block, blocks, codec)
            block = block if index else block.removeprefix(b"\xef\xbb\xbf")
            if self.options.multiline:
                self.process.afford(4 * (len(held) + len(block)))
                held += block
            else:
                yield bytes(held) + block if held else block
                held.clear()
        yield from ([bytes(held)] if held else [])

    def _runs(self, batch: Batch) -> Batch:
        """With -U, lines that follow one another are searched again as one, for the matches that span them."""
        if not self.options.multiline or not batch.numbers or batch.selected:
            return batch
        starts = [at for at, number in enumerate(batch.numbers) if not at or number != batch.numbers[at - 1] + 1]
        lines = ["\n".join(batch.lines[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
        return Batch(lines, [batch.numbers[start] for start in starts])

    def _event(self, kind: str, data: dict[str, Any]) -> bytes:
        import json

        return json.dumps({"type": kind, "data": data}, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"

    def _events(self, name: str, batch: Batch) -> Iterator[bytes]:
        for line, number, offset, selected in zip(*batch, strict=True):
            spans = self.matcher.spans(line) if selected else ()
            parts = [
                {
                    "match": _text_or_bytes(line[start:end]),
                    "start": len(encode(line[:start])),
                    "end": len(encode(line[:end])),
                }
                for start, end in spans
            ]
            place = {
                "path": _text_or_bytes(name),
                "lines": _text_or_bytes(line + "\n"),
                "line_number": number,
                "absolute_offset": offset,
            }
            yield self._event("match" if selected else "context", place | {"submatches": parts})

    def _show(self, name: str, named: bool, batch: Batch, first: bool) -> None:
        options, printer = self.options, self.printer
        if options.report == "json":
            printer.output.write(self._event("begin", {"path": _text_or_bytes(name)}) * first)
            write_pieces(printer.output, self._events(name, batch))
            return
        if first and options.heading and named:
            gap, printer.next_number = ("\n" if self.totals["searches_with_match"] else ""), None
            printer.output.write(encode(gap + printer.palette.name % name + (options.name_end or printer.line_end)))
        joined = options.only_matching or options.replacement is not None
        printer.show(name if named and not options.heading else None, self._runs(batch) if joined else batch)

    def search(self, file: Visit | str, named: bool, first: bytes = b"") -> None:
        options, scanner, totals = self.options, self.scanner, self.totals
        name, before = "<stdin>" if isinstance(file, str) else file.path, dict(totals)
        skips_binary = (
            not isinstance(file, str) and file.depth and not options.search_binary and options.unrestricted < 3
        )
        self.printer.new_file()
        for index, batch in enumerate(scanner.scan(self._blocks(file, first))):
            if scanner.first_nul >= 0 and (skips_binary or self.shows_lines):
                if skips_binary:
                    scanner.count *= index > 0
                else:
                    notice = f'binary file matches (found "\\0" byte around offset {scanner.first_nul})'
                    say(self.process, f"{name}: " * named + notice)
                break
            if self.counts_matches:
                lines = ["\n".join(batch.lines)] if options.multiline else batch.lines
                totals["matches"] += sum(1 for line in lines for _ in self.matcher.spans(line))
            if self.shows_lines:
                self._show(name, named, batch, not index)
            elif options.report.startswith("files") and not options.stats:
                break
        totals["searches"] += 1
        totals["searches_with_match"] += scanner.count > 0
        totals["matched_lines"] += scanner.count
        if not options.quiet and not (skips_binary and scanner.first_nul >= 0):
            self._conclude(name, named, {key: totals[key] - before[key] for key in totals})

    def _conclude(self, name: str, named: bool, tally: dict[str, int]) -> None:
        report, printer, count = self.options.report, self.printer, tally["matched_lines"]
        if report.startswith("files") and bool(count) == (report == "files with matches"):
            printer.output.write(encode(printer.palette.name % name + (self.options.name_end or printer.line_end)))
        elif report.startswith("count") and (count or self.options.include_zero):
            by_match = self.counts_matches and (report == "count of matches" or not self.options.stats)
            prefix = printer.prefix(name if named else None, ":")
            printer.output.write(encode(f"{prefix}{tally['matches'] if by_match else count}{printer.line_end}"))
        elif report == "json" and count:
            printer.output.write(
                self._event("end", {"path": _text_or_bytes(name), "binary_offset": None, "stats": tally})
            )

    def summarise(self) -> None:
        totals, seconds = self.totals, monotonic() - self.started
        if self.options.report == "json":
            elapsed = {"secs": int(seconds), "nanos": int(seconds % 1 * 1e9), "human": f"{seconds:.6f}s"}
            self.printer.output.write(self._event("summary", {"elapsed_total": elapsed, "stats": totals}))
        elif self.options.stats:
            form = "\n{matches} matches\n{matched_lines} matched lines\n"
            form += "{searches_with_match} files contained matches\n{searches} files searched\n"
            say(self.process, (form + "{bytes_searched} bytes searched\n").format(**totals) + f"{seconds:.6f} seconds")


def _piped_input(process: Process) -> bytes | None:
    """None if there is nothing on standard input, so that the folder is searched; else what was read to find out."""
    stdin = process.stdin
    if isinstance(stdin.file, PipeEnd) or (stdin.seekable() and stdin.stat().is_file):
        return b""
    return (stdin.file.readable and not stdin.seekable() and stdin.ready(0.05) and stdin.readline()) or None


@command(
    "rg",
    "Search a tree for a pattern, skipping hidden, ignored and binary files.",
    "[OPTION]... PATTERN [PATH]...",
    trouble=2,
    inert="-j,--threads= --no-config --line-buffered --no-ignore-global --mmap --no-mmap "
    "--block-buffered --auto-hybrid-regex --no-ignore-messages --regex-size-limit= "
    "--dfa-size-limit=",
    abbreviate=False,
    effect="depends",
    short="hV",
)
def rg(process: Process, operands: Operands, options: RgOptions) -> int:
    if options.list_types:
        say(
            process,
            "\n".join(f"{name}: {', '.join(sorted(globs))}" for name, globs in sorted(file_types(options).items())),
        )
        return 0
    files = FileFinder(process, options)
    if options.list_files:
        paths = [
            encode(file.path + (options.name_end or "\n"))
            for file in files.all(operands or [""])
            if not isinstance(file, str)
        ]
        write_pieces(process.stdout, paths * (not options.quiet))
        return 2 if files.failed else int(not paths)
    sources = [
        *options.patterns,
        *(
            decode(line).removesuffix("\r")
            for name in options.pattern_files
            for line in paced(process, open_source(process, name).all_lines(), 64)
        ),
    ]
    if not options.patterns and not options.pattern_files:
        if not operands:
            raise UsageError("ripgrep requires at least one pattern to execute a search")
        sources = [operands.pop(0)]
    search, first = (
        _Search(process, sources, options),
        None if operands or "-" in options.pattern_files else _piped_input(process),
    )
    tops = operands or ["" if first is None else "-"]
    several = len(tops) > 1 or process.fs.is_dir(tops[0] or ".") or options.line_per_match
    output = process.stdout.file.node
    with closing(search.held_folder):
        for file in files.all(tops):
            try:
                if isinstance(file, str) or file.inode.node is not output:
                    search.search(file, several if options.file_names is None else options.file_names, first or b"")
            except OSError as error:
                if error.filename is None:
                    raise
                files.complain(error.filename, error)
            if options.quiet and search.totals["matched_lines"] and not options.stats:
                return 0
    search.summarise()
    totals = search.totals
    found = (
        totals["searches"] - totals["searches_with_match"]
        if options.report == "files without matches"
        else totals["matched_lines"]
    )
    return 2 if files.failed else int(not found)
