"""Parses a sed script into commands, with blocks nested."""

from __future__ import annotations

import re
from typing import NamedTuple

from shoal.commands.kit import Charset, Failure
from shoal.commands.patterns import Pattern, PatternError, compile_pattern
from shoal.text.escapes import controls

_ESCAPE = r"(?s)\\(?:x([0-9a-fA-F]{1,2})|d([0-9]{1,3})|o([0-7]{1,3})|c([@-~])|(.))"
_BRACKET = r"\[\^?\]?(?:\[(?::.{0,40}?:|\..{0,40}?\.|=.{0,40}?=)\]|[^\]\n])*+\]"
_CONTROLS = controls("afnrtv")
_BETWEEN_COMMANDS = " \t\r\n;"
_DIGITS = "0123456789"


class SplitsCharacters(Exception):
    """A pattern names a byte that is only part of a character, so the script has to run on bytes."""


class Dialect(NamedTuple):
    """`strict` turns GNU's additions off. With `drops_last_line`, `N` prints nothing at the end of the input."""

    extended: bool = False
    strict: bool = False
    drops_last_line: bool = False


class Address(NamedTuple):
    """`kind` is line, step (first~step), last, match, or only at the end of a range, plus (+N) or multiple (~N)."""

    kind: str
    number: int = 0
    step: int = 0
    pattern: Pattern | None = None  # None for //, the one that was used last


class CaseChange(NamedTuple):
    letter: str  # U, L, E, u or l


class Substitution(NamedTuple):
    pattern: Pattern | None
    parts: list[str | int | CaseChange]
    first: int
    flags: str


class Instruction:
    """`text` is a label, a file name, or the text of a, i, c or e."""

    def __init__(self, first: Address | None, last: Address | None, negated: bool, name: str) -> None:
        self.first, self.last, self.negated, self.name = first, last, negated, name
        self.text = ""
        self.number: int | None = None
        self.block: list[Instruction] = []
        self.substitution: Substitution | None = None
        self.table: dict[int, str] = {}


class Parser:
    """`pieces` are the -e scripts and -f files, each with the file's name or ""."""

    def __init__(self, pieces: tuple[tuple[str, str], ...], dialect: Dialect, separator: str, charset: Charset) -> None:
        self.pieces, self.separator, self.charset = pieces, separator, charset
        self.extended, self.strict, self.drops_last_line = dialect
        self.source = "\n".join(text for _, text in pieces)
        self.at = 0

    def error(self, message: str, located: bool = True) -> Failure:
        at, expressions = self.at, 0
        for index, (name, text) in enumerate(self.pieces):
            expressions += not name
            if at <= len(text) + 1 or index == len(self.pieces) - 1:
                if name:
                    return Failure(f"file {name} line {text.count(chr(10), 0, max(at - 1, 0)) + 1}: {message}")
                return Failure(f"-e expression #{expressions}, char {min(at, len(text)) * located}: {message}")
            at -= len(text) + 1
        return Failure(message)

    def _peek(self) -> str:
        return self.source[self.at : self.at + 1]

    def _next(self) -> str:
        char = self._peek()
        self.at += len(char)
        return char

    def _while(self, allowed: str) -> str:
        start = self.at
        while (char := self._peek()) and char in allowed:
            self.at += 1
        return self.source[start : self.at]

    def _until(self, enders: str) -> str:
        self._while(" \t")
        start = self.at
        while self._peek() not in enders:
            self.at += 1
        return self.source[start : self.at]

    def _number(self) -> int:
        self._while(" \t")
        return int(self._while(_DIGITS)[:18] or 0)

    def parse(self) -> list[Instruction]:
        blocks: list[list[Instruction]] = [[]]
        self._while(_BETWEEN_COMMANDS)
        while self._peek():
            command = self._head()
            if self.strict and command.name in "eFQRTvWz":
                raise self.error(f"unknown command: `{command.name}'")
            if command.name == "N" and self.drops_last_line:
                self._end_of_command()
                command.name = "{"
                command.block = [Instruction(Address("last"), None, False, "d"), Instruction(None, None, False, "N")]
                blocks[-1].append(command)
            elif command.name == "}":
                if command.first or len(blocks) == 1:
                    raise self.error("unexpected `}'")
                blocks.pop()
                self._end_of_command()
            elif command.name == "{":
                blocks[-1].append(command)
                blocks.append(command.block)
            elif command.name in "#v":
                self._until("\n" if command.name == "#" else "\n;")
            else:
                self._arguments(command)
                blocks[-1].append(command)
            self._while(_BETWEEN_COMMANDS)
        if len(blocks) > 1:
            raise self.error("unmatched `{'", located=False)
        return blocks[0]

    def _head(self) -> Instruction:
        first, last = self._address(), None
        self._while(" \t")
        if first and first.kind in ("plus", "multiple"):
            raise self.error("invalid usage of +N or ~N as first address")
        if first and self._peek() == ",":
            self.at += 1
            self._while(" \t")
            if not (last := self._address()):
                self._next()
                raise self.error("unexpected `,'")
        negations = self._while(" \t!").count("!")
        name = self._next()
        if negations > 1:
            raise self.error("multiple `!'s")
        if first == Address("line") and not (last.kind == "match" if last else name == "r"):
            raise self.error("invalid usage of line address 0")
        if name in ("", "\n"):
            raise self.error("missing command")
        if first and name in ":#":
            raise self.error(": doesn't want any addresses" if name == ":" else "comments don't accept any addresses")
        if last and name in "qQ":
            raise self.error("command only uses one address")
        return Instruction(first, last, bool(negations), name)

    def _address(self) -> Address | None:
        char = self._peek()
        if not char or char not in ("$/\\" if self.strict else "$+~/\\") + _DIGITS:
            return None
        if char in _DIGITS:
            number = self._number()
            if self._peek() != "~" or self.strict:
                return Address("line", number)
            self.at += 1
            return Address("step", number, step) if (step := self._number()) else Address("line", number)
        self.at += 1
        if char in "$+~":
            return Address("last") if char == "$" else Address("plus" if char == "+" else "multiple", self._number())
        source = self._delimited("/" if char == "/" else self._next(), "address regex", regex=True)
        return Address("match", pattern=self._pattern(source, self._while(" \t" if self.strict else " \tIM")))

    def _delimited(self, delimiter: str, what: str, regex: bool = False) -> str:
        pieces = []
        while (char := self._next()) != delimiter or not char:
            if char in ("", "\n"):
                raise self.error(f"unterminated {what}")
            if char == "\\":
                char = self._next()
                literal = char == delimiter and char != "&"
                char = char if literal or char == "\n" else "\\" + char
            elif char == "[" and regex:
                if not (bracket := re.compile(_BRACKET).match(self.source, self.at - 1)):
                    self._until("\n")
                    raise self.error(f"unterminated {what}")
                char, self.at = bracket[0], bracket.end()
            pieces.append(char)
        return "".join(pieces)

    def _code(self, escape: re.Match[str]) -> str | None:
        """The character that an escape such as \\n or \\x41 stands for."""
        for digits, base in zip(escape.groups(), (16, 10, 8), strict=False):
            if digits:
                return self.charset.byte(int(digits, base) & 255)
        return chr(ord(escape[4].upper()) ^ 64) if escape[4] else _CONTROLS.get(escape[5])

    def _joined(self, text: str) -> str:
        return self.charset.from_argument(self.charset.to_argument(text))

    def _pattern(self, source: str, flags: str) -> Pattern | None:
        def convert(escape: re.Match[str]) -> str:
            if self.strict and (escape[5] or " ") in "wWsSbB<>`'" + ("" if self.extended else "+?|"):
                return escape[5]
            char = self._code(escape)
            return escape[0] if char is None else ("\\" if char == "\\" else "") + char

        if not source:
            return None
        source = self._joined(re.sub(_ESCAPE, convert, source)) if "\\" in source else source
        if not source.isascii() and any("\udc80" <= char <= "\udcff" for char in source):
            raise SplitsCharacters
        try:
            return compile_pattern(
                source,
                "extended" if self.extended else "basic",
                ignore_case="I" in flags.upper(),
                mode="multiline" if "M" in flags.upper() and self.separator == "\n" else "text",
                utf8=self.charset.utf8,
            )
        except PatternError as error:
            raise self.error(str(error)) from None

    def _unescaped(self, text: str) -> str:
        return self._joined(re.sub(_ESCAPE, lambda escape: self._code(escape) or escape[5], text))

    def _end_of_command(self) -> None:
        self._while(" \t\r")
        if self._peek() not in "}#" and self._next() not in "\n;":
            raise self.error("extra characters after command")

    def _file_name(self) -> str:
        if not (name := self._until("\n")):
            raise self.error("missing filename in r/R/w/W commands")
        return self.charset.to_argument(name)

    def _arguments(self, command: Instruction) -> None:
        name = command.name
        if name in "aic":
            command.text = self._text()
        elif name in ":btT":
            command.text = self._until(" \t\r\n;" + ("}" if name != ":" else ""))
            if name == ":" and not command.text:
                raise self.error('":" lacks a label')
        elif name in "rRwW":
            command.text = self._file_name()
        elif name == "e":
            command.text = self._until("\n")
        elif name == "s":
            self._substitution(command)
        elif name == "y":
            delimiter = self._next()
            old, new = (self._unescaped(self._delimited(delimiter, "`y' command")) for _ in range(2))
            if len(old) != len(new):
                raise self.error("strings for `y' command are different lengths")
            command.table = dict(zip(map(ord, old[::-1]), new[::-1], strict=True))
            self._end_of_command()
        elif name in "qQl=dDFgGhHnNpPxz":
            self._while(" \t")
            if name in "qQl" and not self.strict and self._peek().isdigit():
                command.number = self._number()
            self._end_of_command()
        else:
            raise self.error(f"unknown command: `{name}'")

    def _text(self) -> str:
        """With its newline. It is empty only for a bare `a\\`, which is the idiom for ending a file's last line."""
        self._while(" \t")
        if not self._peek() or (self.strict and self._peek() != "\\"):
            raise self.error("expected \\ after `a', `c' or `i'")
        if self._peek() == "\\":
            self.at += 1
            if not self._peek():
                return ""
        self.at += self._peek() == "\n"
        start = self.at
        while (char := self._next()) not in "\n":
            self.at += char == "\\"
        text = self.source[start : self.at - len(char)]
        return self._unescaped(text[:-1] if self.at > len(self.source) else text) + "\n"

    def _substitution(self, command: Instruction) -> None:
        delimiter = self._next()
        source = self._delimited(delimiter, "`s' command", regex=True)
        parts = self._replacement(self._delimited(delimiter, "`s' command"))
        flags, first = "", 0
        while self._peek() not in "}#" and (flag := self._next()) not in "\n;":
            if flag in _DIGITS:
                self.at -= 1
                if first or not (first := self._number()):
                    raise self.error("number option to `s' command may not be zero, or given twice")
            elif flag == "w":
                command.text = self._file_name()
            elif flag not in ("gp \t\r" if self.strict else "gpiImMe \t\r"):
                raise self.error("unknown option to `s'")
            elif flag in "gp" and flag in flags:
                raise self.error(f"multiple `{flag}' options to `s' command")
            flags += flag
        pattern = self._pattern(source, flags)
        highest = max((part for part in parts if isinstance(part, int)), default=0)
        if pattern and highest and highest > pattern.groups:
            raise self.error(f"invalid reference \\{highest} on `s' command's RHS")
        command.substitution = Substitution(pattern, parts, first or 1, flags)

    def _replacement(self, text: str) -> list[str | int | CaseChange]:
        parts: list[str | int | CaseChange] = []
        literal, end = "", 0
        for found in re.finditer(_ESCAPE + "|&", text) if "\\" in text or "&" in text else ():
            literal, end, letter = literal + text[end : found.start()], found.end(), found[5] or "?"
            if found[0] == "&" or letter in _DIGITS + ("" if self.strict else "ULEul"):
                special = 0 if found[0] == "&" else int(letter) if letter in _DIGITS else CaseChange(letter)
                parts += [self._joined(literal), special]
                literal = ""
            else:
                literal += self._code(found) or letter
        return [part for part in (*parts, self._joined(literal + text[end:])) if part != ""]
