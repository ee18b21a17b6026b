"""ed's commands."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import NamedTuple

from shoal.commands.ed.buffer import Buffer, Mistake
from shoal.commands.ed.storage import Storage
from shoal.commands.ed.syntax import Cursor, Syntax
from shoal.commands.kit import charset_of, say, write_pieces
from shoal.commands.patterns import Pattern, Replacer
from shoal.kernel import Process
from shoal.text.pacing import paced, split

_ESCAPES = dict(zip(b"\\$\a\b\f\r\t\v", (b"\\" + bytes([letter]) for letter in b"\\$abfrtv"), strict=True))
_LISTED = [_ESCAPES.get(byte) or (bytes([byte]) if 32 <= byte < 127 else b"\\%03o" % byte) for byte in range(256)]
_LIST_WIDTH = 72
_REPEATING_FLAGS = re.compile(r"[gpr0-9]*\Z")
UNSAVED = "Warning: buffer modified"


class Quit(Exception):
    pass


class _Substitution(NamedTuple):
    pattern: Pattern
    template: str
    nth: int = 1
    every: bool = False
    shown: str = ""


class Editor:
    """`lines` is the input, from which a command may read its text."""

    def __init__(self, process: Process, storage: Storage, lines: Iterator[str], dialect: str) -> None:
        self._process, self._storage, self._input, self._lines = process, storage, lines, lines
        self._charset = charset_of(process)
        self.buffer = Buffer(process)
        self._syntax = Syntax(process, self.buffer, dialect)
        self.last_mistake = ""
        self.just_warned = self.explains = self.prompts = False
        self._substitution: _Substitution | None = None
        self._cut: list[str] = []
        self._window = 22
        self._in_global = False
        self._cursor, self._given = Cursor(""), list[int]()
        self._shown = ""  # how to print the current line afterwards
        commands: dict[str, Callable[[str], None]] = {
            "ai": self._add,
            "cd": self._change,
            "eE": self._edit,
            "f": self._file,
            "gGvV": self._global,
            "hHP": self._setting,
            "j": self._join,
            "k": self._mark,
            "lnp": self._print,
            "mt": self._transfer,
            "qQ": self._quit,
            "r": self._read,
            "s": self._substitute,
            "u": self._undo,
            "wW": self._write,
            "x": self._put,
            "y": self._yank,
            "z": self._scroll,
            "=": self._number,
            "!": self._shell,
            "\n": self._step,
            "#": lambda _: None,
        }
        self._commands = {letter: method for letters, method in commands.items() for letter in letters}

    def perform(self, line: str) -> None:
        self._cursor, self._shown = Cursor(line), ""
        self._given = self._syntax.addresses(self._cursor)
        letter = self._cursor.take() or "\n"
        if letter not in self._commands:
            raise Mistake("Unknown command")
        self._commands[letter](letter)
        if shown := self._shown:
            self._shown = ""
            self._show(self.buffer.current, self.buffer.current, shown)

    # What the commands share

    def _range(self, first: int | None = None, last: int | None = None) -> tuple[int, int]:
        """The given addresses, or else these, or else the current line."""
        if self._given:
            first, last = self._given[0], self._given[-1]
        elif first is None or last is None:
            first = last = self.buffer.current
        if not 1 <= first <= last <= len(self.buffer):
            raise Mistake("Invalid address")
        return first, last

    def _address(self, usual: int) -> int:
        return self._given[-1] if self._given else usual

    def _no_address(self) -> None:
        if self._given:
            raise Mistake("Unexpected address")

    def _end(self, *, changes: bool = False) -> None:
        """Only the letters that print may follow a command."""
        self._shown = self._cursor.rest()
        if len(self._shown) > 3 or len(set(self._shown) & set("lnp")) < len(self._shown):
            raise Mistake("Invalid command suffix")
        if changes:
            self._begin_change()

    def _begin_change(self) -> None:
        if not self._in_global:
            self.buffer.begin_change()

    def _text(self) -> Iterator[str]:
        for line in self._lines:
            if line == ".":
                return
            yield line

    def _continued(self, text: str) -> str:
        """With the lines that a backslash joins to it."""
        lines = [text]
        size = 0
        while (len(lines[-1]) - len(lines[-1].rstrip("\\"))) % 2:
            if (following := next(self._lines, None)) is None:
                raise Mistake("Unexpected end-of-file")
            lines.append(following)
            size += len(following) + 80
            self._process.afford(2 * size)
        return "\n".join(lines)

    def _show(self, first: int, last: int, style: str) -> None:
        if not first:
            raise Mistake("Invalid address")

        def pieces() -> Iterator[bytes]:
            for number, text in enumerate(self.buffer.texts(first, last), first):
                data = self._charset.encode(text)
                yield b"%d\t" % number if "n" in style else b""
                yield from self._listed(data, 8 if "n" in style else 0) if "l" in style else (data, b"\n")

        write_pieces(self._process.stdout, pieces())
        self.buffer.current = last

    def _listed(self, data: bytes, column: int) -> Iterator[bytes]:
        for byte in paced(self._process, data):
            if column >= _LIST_WIDTH:
                column = 0
                yield b"\\\n"
            column += len(_LISTED[byte])
            yield _LISTED[byte]
        yield b"$\n"

    def _check_saved(self) -> None:
        if self.buffer.modified and not self.just_warned:
            raise Mistake(UNSAVED)

    def _keep_cut(self, first: int, last: int) -> None:
        self._process.release(sum(text.__sizeof__() for text in paced(self._process, self._cut)))
        self._cut = list(self.buffer.texts(first, last))
        self._process.reserve(sum(text.__sizeof__() for text in paced(self._process, self._cut)))

    # Changing lines

    def _add(self, letter: str) -> None:
        address = self._address(self.buffer.current)
        self._end(changes=True)
        at = max(address - 1, 0) if letter == "i" else address
        count = self.buffer.replace(at, at, self._text())
        self.buffer.current = at + count if count else address

    def _change(self, letter: str) -> None:
        first, last = self._range()
        self._end(changes=True)
        self._keep_cut(first, last)
        count = self.buffer.replace(first - 1, last, self._text() if letter == "c" else ())
        self.buffer.current = first - 1 + count if count else min(first, len(self.buffer))

    def _join(self, letter: str) -> None:
        first, last = self._range(self.buffer.current, self.buffer.current + 1)
        self._end(changes=True)
        if first < last:
            self._keep_cut(first, last)
            self._process.afford(4 * sum(map(len, self._cut)))
            self.buffer.replace(first - 1, last, ["".join(self._cut)])
            self.buffer.current = first

    def _transfer(self, letter: str) -> None:
        first, last = self._range()
        after = [self.buffer.current, *self._syntax.addresses(self._cursor)][-1]
        if letter == "m" and first <= after < last:
            raise Mistake("Invalid destination")
        self._end(changes=True)
        if letter == "m":
            self.buffer.move(first, last, after)
        else:
            self.buffer.current = after + self.buffer.replace(after, after, self.buffer.texts(first, last))

    def _yank(self, letter: str) -> None:
        first, last = self._range()
        self._end()
        self._keep_cut(first, last)

    def _put(self, letter: str) -> None:
        at = self._address(self.buffer.current)
        self._end(changes=True)
        if not self._cut:
            raise Mistake("Nothing to put")
        self.buffer.current = at + self.buffer.replace(at, at, self._cut)

    def _undo(self, letter: str) -> None:
        self._no_address()
        self._end()
        self.buffer.undo()
        if self._in_global:
            self.buffer.select(repeat(False, len(self.buffer)))

    def _substitute(self, letter: str) -> None:
        first, last = self._range()
        repeats = _REPEATING_FLAGS.match(self._cursor.text, self._cursor.at)
        self._substitution = self._repeated() if repeats else self._new_substitution()
        pattern, template, nth, every, shown = self._substitution
        replacer = Replacer(pattern, self._syntax.replacement(template, pattern.groups), nth, every)
        buffer, index, matched = self.buffer, first - 1, False
        self._begin_change()
        for _ in range(first, last + 1):
            text, count = replacer(self._process, buffer.lines[index].text)
            self._process.tick()
            if count:
                self._keep_cut(index + 1, index + 1)
                index += buffer.replace(index, index + 1, split(self._process, text, "\n"))
                buffer.current, matched = index, True
            else:
                index += 1
        if not matched and not self._in_global:
            raise Mistake("No match")
        self._shown = shown

    def _repeated(self) -> _Substitution:
        """`g` and `p` turn their settings over."""
        if (last := self._substitution) is None:
            raise Mistake("No previous substitution")
        while self._cursor.peek():
            self._process.tick()
            if flag := self._cursor.accept("gpr"):
                last = last._replace(
                    every=last.every != (flag == "g"),
                    shown=last.shown if flag != "p" else "" if last.shown else "p",
                    pattern=self._syntax.compiled("", False) if flag == "r" else last.pattern,
                )
            elif nth := self._cursor.number():
                last = last._replace(nth=nth, every=False)
            else:
                raise Mistake("Invalid command suffix")
        return last._replace(nth=1) if last.every else last

    def _new_substitution(self) -> _Substitution:
        syntax, cursor = self._syntax, self._cursor
        delimiter = syntax.delimiter(cursor)
        source = syntax.source(cursor, delimiter)
        if not cursor.accept(delimiter):
            raise Mistake("Missing pattern delimiter")
        cursor = Cursor(self._continued(cursor.rest()))
        while cursor.peek() not in ("", delimiter):
            self._process.tick()
            cursor.at += 2 if cursor.peek() == "\\" else 1
        template = cursor.text[: cursor.at]
        if template == "%":
            if self._substitution is None:
                raise Mistake("No previous substitution")
            template = self._substitution.template
        flags, nth = "" if cursor.accept(delimiter) else "p", None
        while cursor.peek():
            if (flag := cursor.accept("gIilnp")) and flag not in flags:
                flags += flag
            elif flag or nth or not (nth := cursor.number()):
                raise Mistake("Invalid command suffix")
        if nth and "g" in flags:
            raise Mistake("Invalid command suffix")
        pattern = syntax.compiled(source, "i" in flags.lower())
        return _Substitution(pattern, template, nth or 1, "g" in flags, "".join(set(flags) & set("lnp")))

    def _global(self, letter: str) -> None:
        if self._in_global:
            raise Mistake("Cannot nest global commands")
        buffer = self.buffer
        first, last = self._range(1, len(buffer))
        pattern = self._syntax.closed_pattern(self._cursor, self._syntax.delimiter(self._cursor))
        buffer.select(
            first <= number <= last and bool(pattern.search(self._process, line.text)) == (letter in "gG")
            for number, line in enumerate(buffer.lines, 1)
        )
        commands: list[str] = []
        if letter in "gv":
            commands = self._command_list(self._cursor.rest() or "p")
        else:
            self._end()
        style, self._shown = self._shown, ""
        buffer.begin_change()
        self._in_global = True
        try:
            while address := buffer.next_pending():
                buffer.current = address
                if letter in "GV":
                    self._show(address, address, style)
                    self._lines = self._input
                    if (answer := next(self._input, None)) is None:
                        raise Mistake("Unexpected end-of-file")
                    if not answer:
                        continue
                    if answer == "&" and not commands:
                        raise Mistake("No previous command")
                    commands = commands if answer == "&" else self._command_list(answer)
                self._lines = iter(commands)
                for command in self._lines:
                    self.perform(command)
        finally:
            self._in_global, self._lines = False, self._input

    def _command_list(self, start: str) -> list[str]:
        return split(self._process, self._continued(start).replace("\\\n", "\n"), "\n")

    # Looking

    def _print(self, letter: str) -> None:
        first, last = self._range()
        self._end()
        style, self._shown = self._shown + letter, ""
        self._show(first, last, style)

    def _step(self, letter: str) -> None:
        self._given = [self._address(self.buffer.current + (not self._in_global))]
        self._show(*self._range(), "")

    def _scroll(self, letter: str) -> None:
        self._given = [self._address(self.buffer.current + (not self._in_global))]
        first, _ = self._range()
        self._window = self._cursor.number() or self._window
        self._end()
        style, self._shown = self._shown, ""
        self._show(first, min(first + self._window - 1, len(self.buffer)), style)

    def _number(self, letter: str) -> None:
        self._end()
        say(self._process, str(self._address(len(self.buffer))))

    def _mark(self, letter: str) -> None:
        if not (address := self._address(self.buffer.current)):
            raise Mistake("Invalid address")
        mark = self._syntax.mark(self._cursor)
        self._end()
        self.buffer.marks[mark] = self.buffer.lines[address - 1]

    def _setting(self, letter: str) -> None:
        self._no_address()
        self._end()
        self.prompts ^= letter == "P"
        self.explains ^= letter == "H"
        if self.last_mistake and (letter == "h" or (letter == "H" and self.explains)):
            say(self._process, self.last_mistake)

    # Files and programs

    def load(self, name: str) -> None:
        buffer = self.buffer
        if not name.startswith("!"):
            self._storage.name = name
        try:
            buffer.replace(0, len(buffer), ())
            buffer.forget_change()
            buffer.replace(0, 0, self._storage.read(name))
        finally:
            buffer.forget_change()
            buffer.current, buffer.modified = len(buffer), False

    def _edit(self, letter: str) -> None:
        if letter == "e":
            self._check_saved()
        self._no_address()
        self.load(self._storage.operand(self._cursor))

    def _file(self, letter: str) -> None:
        self._no_address()
        if (name := self._storage.operand(self._cursor)).startswith("!"):
            raise Mistake("Invalid redirection")
        self._storage.name = name
        say(self._process, name)

    def _named(self) -> str:
        name = self._storage.operand(self._cursor)
        if not self._storage.name and not name.startswith("!"):
            self._storage.name = name
        return name

    def _read(self, letter: str) -> None:
        at, name = self._address(len(self.buffer)), self._named()
        self._begin_change()
        self.buffer.current = at + self.buffer.replace(at, at, self._storage.read(name))

    def _write(self, letter: str) -> None:
        buffer = self.buffer
        then, name = self._cursor.accept("qQ"), self._named()
        first, last = self._range(1, len(buffer)) if self._given or buffer.lines else (1, 0)
        self._storage.write(name, buffer.texts(first, last), append=letter == "W")
        if last - first + 1 == len(buffer) and not name.startswith("!"):
            buffer.modified = False
        if then == "q":
            self._check_saved()
        if then:
            raise Quit

    def _shell(self, letter: str) -> None:
        self._no_address()
        self._storage.run(self._storage.command(self._cursor.rest()))
        self._storage.report("!")

    def _quit(self, letter: str) -> None:
        self._no_address()
        self._end()
        if letter == "q":
            self._check_saved()
        raise Quit
