"""What a compiled sed script calls on: its input, its outputs, its ranges and its substitutions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from operator import length_hint
from typing import Any

from shoal.commands.kit import Charset, Failure, Source, reason
from shoal.commands.patterns import Pattern, Replacer
from shoal.commands.sed.compiler import Script
from shoal.commands.sed.parser import Address, CaseChange, Instruction, Substitution
from shoal.kernel import Collector, Process, Stream
from shoal.text.casing import recase
from shoal.text.escapes import c_escape
from shoal.text.pacing import mapped, paced


class Span:
    """The state of a range of lines. Each method returns whether the current line is in it."""

    def __init__(self, active: bool) -> None:
        self.active = self.used = active
        self.until = 0

    def open(self) -> bool:
        self.active = self.used = True
        return True

    def open_until(self, line: int, until: int) -> bool:
        self.active, self.used, self.until = line < until, True, until
        return True

    def reach(self, line: int) -> bool:
        self.active = line < self.until
        return line <= self.until

    def close_if(self, ended: object) -> bool:
        self.active = not ended
        return True


class Output:
    """A line that came without its newline goes out without one, and gets it only if more follows."""

    def __init__(self, stream: Stream, separator: str, charset: Charset) -> None:
        self.stream, self.separator, self.charset = stream, separator, charset
        self.lines: list[str] = []
        self.owes_newline = False

    def flush(self) -> None:
        if lines := self.lines[:]:
            self.lines.clear()
            for text in [self.separator.join(lines)] if sum(map(len, lines)) < 1 << 22 else lines:
                self._send(text + self.separator)

    def _send(self, text: str) -> None:
        owed, self.owes_newline = self.owes_newline, False
        self.stream.write(self.charset.encode(self.separator + text if owed else text))

    def write(self, text: str) -> None:
        if text.endswith(self.separator):
            self.lines.append(text[:-1])
        else:
            self.flush()
            self._send(text)

    def put_unended(self, line: str) -> None:
        self.flush()
        self._send(line)
        self.owes_newline = True


def _recasing(parts: list[str | int | CaseChange], utf8: bool) -> Callable[[re.Match[str]], str]:
    def expand(found: re.Match[str]) -> str:
        pieces, lasting, once = [], "E", ""
        for part in parts:
            if isinstance(part, CaseChange):
                lasting, once = (lasting, part.letter) if part.letter in "ul" else (part.letter, once)
            elif text := part if isinstance(part, str) else found[part]:
                text = text if lasting == "E" else recase(text, "upper" if lasting == "U" else "lower", utf8)
                first = recase(text[0], "upper" if once == "u" else "lower", utf8) if once else text[0]
                pieces.append(first + text[1:])
                once = ""
        return "".join(pieces)

    return expand


def replacer_for(pattern: Pattern, substitution: Substitution) -> Replacer:
    parts = substitution.parts
    plain = [part for part in parts if not isinstance(part, CaseChange)]
    if any(isinstance(part, int) and part and part > pattern.groups for part in plain):
        raise Failure("invalid reference on `s' command's RHS")
    return Replacer(
        pattern,
        plain,
        substitution.first,
        "g" in substitution.flags,
        _recasing(parts, pattern.utf8) if plain != parts else None,
    )


class Editor:
    def __init__(
        self, process: Process, script: Script, separator: str, charset: Charset, width: int, unbuffered: bool
    ) -> None:
        self.process, self.script, self.separator, self.charset = process, script, separator, charset
        self.width, self.unbuffered = width, unbuffered
        self.standard = self.output = Output(process.stdout, separator, charset)
        self.put: Callable[[str], None] = self.output.lines.append
        self.queue: list[tuple[str, str]] = []
        self.files: dict[str, Output] = {}
        self.line_readers: dict[str, Iterator[bytes]] = {}
        self.last_pattern: Pattern | None = None
        self.replacers: dict[tuple[Instruction, Pattern], Replacer] = {}
        self.names: dict[str, Any] = {"__builtins__": {"len": len, "str": str}, "process": process}
        self.names.update({f"x{number}": pattern.searcher(process) for number, pattern in enumerate(script.patterns)})
        for number, command in enumerate(script.commands):
            process.tick()
            self.names[f"c{number}"] = command
            if command.substitution and command.substitution.pattern:
                replacer = replacer_for(command.substitution.pattern, command.substitution)
                self.replacers[command, command.substitution.pattern] = replacer
                self.names[f"f{number}"] = replacer.__call__
            if command.name in "wWs" and command.text and command.text not in self.files:
                self.files[command.text] = self._create(command.text)
        exec(script.code, self.names)

    def _create(self, name: str) -> Output:
        if name == "/dev/stdout":
            return self.standard
        try:
            stream = self.process.stderr if name == "/dev/stderr" else self.process.fs.open(name, "w")
        except OSError as error:
            raise Failure(f"couldn't open file {name}: {reason(error)}", 4) from None
        return Output(stream, self.separator, self.charset)

    def run(self, sources: Iterator[Source], stream: Stream | None = None) -> int | None:
        """Edit some files as one stream of lines. Returns the status of `q`, if that ended it."""
        self.output = self.standard if stream is None else Output(stream, self.separator, self.charset)
        self.blocks = ((source, block) for source in sources for block in self._blocks_of(source))
        self.ahead: tuple[Source, bytes] | None = None
        self.source: Source | None = None
        self.pending: Iterator[str] = iter(())
        self.loaded, self.unended, self.name = 0, False, "-"
        self.hold_unended = False
        self.line_readers.clear()
        for number, command in enumerate(self.script.commands):
            self.names[f"s{number}"] = Span(command.first == Address("line"))
        status: int | None = self.names["run"](self)
        self.flush()
        if status is not None and self.source is not None and self.source.name == "-" and self.source.stream.seekable():
            self._leave_unread(self.source)
        return status

    # Input

    def _blocks_of(self, source: Source) -> Iterator[bytes]:
        separator = self.separator.encode()
        self.started_at = source.stream.tell() if source.stream.seekable() else 0
        self.taken = 0
        if self.unbuffered:
            return iter(lambda: source.stream.readline(separator), b"")
        # Each read ticks, so a long script takes its input in smaller pieces.
        return source.blocks(separator, (1 << 18) // max(len(self.script.commands), 16) + 1)

    def _leave_unread(self, source: Source) -> None:
        unread = sum(len(self.charset.encode(line)) + 1 for line in self.pending)
        source.stream.seek(self.started_at + self.taken - unread)

    def _look_ahead(self) -> bool:
        if self.ahead is None:
            self.flush()
            self.ahead = next(self.blocks, None)
        return self.ahead is not None

    def _load(self) -> bool:
        if not self._look_ahead() or self.ahead is None:
            return False
        (self.source, block), self.ahead = self.ahead, None
        self.taken += len(block)
        lines = self.charset.decode(block).split(self.separator)
        self.unended = bool(lines[-1])
        if not self.unended:
            lines.pop()
        self.pending, self.name = iter(lines), self.source.name
        self.loaded += len(lines)
        self.put = self.output.put_unended if self.unended else self.output.lines.append
        return True

    def batches(self) -> Iterator[Iterator[str]]:
        while length_hint(self.pending) or self._load():
            if not (self.script.only_substitutes and not self.unended and self._substitute_at_once()):
                yield self.pending

    def _substitute_at_once(self) -> bool:
        """Run a script of plain substitutions on all the lines at hand, with no step of Python for each."""
        original = lines = list(self.pending)
        for replacer in self.replacers.values():
            if (changed := replacer.in_each(self.process, lines)) is None:
                self.pending = iter(original)
                return False
            lines = changed
        self.output.lines += lines
        return True

    def substitute_all(self, text: str) -> str:
        """Run a script of plain substitutions on one line."""
        for replacer in self.replacers.values():
            if replacer.pattern.ignore_case or replacer.pattern.required in text:
                text = replacer(self.process, text)[0]
                self.grown(text)
        return text

    def translate(self, text: str, table: dict[int, str]) -> str:
        self.process.afford(8 * len(text))
        return mapped(self.process, text, lambda part: part.translate(table))

    def is_last(self, line: int) -> bool:
        return line == self.loaded and not self._look_ahead()

    def next_line(self) -> str:
        if not length_hint(self.pending):
            self._load()
        return next(self.pending)

    # Output

    def flush(self) -> None:
        for output in (self.output, self.standard, *self.files.values()):
            output.flush()

    def beat(self) -> None:
        self.process.tick()
        self.process.afford(16 * len(self.queue))
        if len(self.output.lines) > 1024:
            self.flush()

    def grown(self, text: str) -> None:
        self.process.tick()
        self.process.afford(4 * len(text))
        if self.output.lines:  # They may be long too, so they are not left to pile up.
            self.output.flush()

    def moved(self, command: str) -> None:
        """The lack of a final newline goes with the text, between the pattern and hold spaces."""
        was, held = self.unended, self.hold_unended
        self.unended, self.hold_unended = held if command in "gGx" else was, was if command in "hHx" else held
        self.put = self.output.put_unended if self.unended else self.output.lines.append

    def write(self, text: str) -> None:
        self.output.write(text)
        if len(text) > 1024:
            self.output.flush()

    def end_line(self) -> None:
        if self.output.owes_newline:
            self.output.write("")

    def put_in(self, name: str, line: str) -> None:
        output = self.files[name]
        (output.put_unended if self.unended else output.lines.append)(line)
        if output is not self.output:
            output.flush()

    def put_first(self, text: str, name: str | None) -> None:
        line, found, _ = text.partition(self.separator)
        output = self.output if name is None else self.files[name]
        (output.put_unended if self.unended and not found else output.lines.append)(line)

    def list(self, text: str, width: int | None) -> None:
        width = self.width if width is None else width
        self.process.afford(16 * len(text))
        row = ""
        for byte in paced(self.process, self.charset.encode(text)):
            char = chr(byte if byte < 128 else 0xDC00 + byte)
            shown = "\\\\" if char == "\\" else char if char.isprintable() else c_escape(char)
            if width > 0 and len(row) + len(shown) >= width:
                self.write(row + "\\\n")
                self.beat()
                row = ""
            row += shown
        self.write(row + "$" + self.separator)

    def copy_file(self, name: str) -> None:
        try:
            source = Source(self.process, name)
        except OSError:
            return  # POSIX: a file that cannot be read counts as empty.
        with source.stream:
            for block in source.blocks():
                self.write(self.charset.decode(block))
                self.flush()

    def _next_line_of(self, name: str) -> str:
        if name not in self.line_readers:
            try:
                stream = Source(self.process, name).stream
            except OSError:
                return ""
            self.line_readers[name] = iter(lambda: stream.readline(self.separator.encode()), b"")
        return self.charset.decode(next(self.line_readers[name], b""))

    def drain(self) -> None:
        self.end_line()
        for kind, text in self.queue:
            if kind == "r":
                self.copy_file(text)
            elif text := text if kind == "a" else self._next_line_of(text):
                self.write(text)
        self.queue.clear()

    def execute(self, command: str, space: str) -> str:
        """The `e` command, or with no `command`, the flag. Returns the new pattern space."""
        self.flush()
        collector = Collector(self.process.call)
        self.process.run(["sh", "-c", self.charset.to_argument(command or space)], fds={1: collector}, path="/bin/sh")
        printed = self.charset.decode(collector.collect(self.process))
        if command:
            self.write(printed)
        return space if command else printed.removesuffix("\n")

    # For scripts that use //, which means whichever pattern was used last

    def _remember(self, pattern: Pattern | None) -> Pattern:
        self.last_pattern = pattern or self.last_pattern
        if self.last_pattern is None:
            raise Failure("-e expression #1, char 0: no previous regular expression")
        return self.last_pattern

    def search(self, number: int | None, text: str) -> object:
        return self._remember(None if number is None else self.script.patterns[number]).search(self.process, text)

    def substitute(self, command: Instruction, text: str) -> tuple[str, int]:
        assert command.substitution is not None
        pattern = self._remember(command.substitution.pattern)
        if (command, pattern) not in self.replacers:
            self.replacers[command, pattern] = replacer_for(pattern, command.substitution)
        return self.replacers[command, pattern](self.process, text)
