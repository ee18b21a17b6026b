"""Parses an arithmetic expression, after expansion.

A NUL in the text, which no shell value can hold, is a slot: it stands for a value that is supplied at evaluation.
That lets `$i + 1` be parsed once, and keeps an expanded key from being read as syntax in `counts[$key]++`.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from .records import Record

SLOT = "\0"
_MAX_NESTING = 100
_TOKEN = re.compile(
    r"[ \t\n]*(?:([0-9][A-Za-z0-9_@#]*)|([A-Za-z_][A-Za-z0-9_]*)"
    r"|(<<=|>>=|\+\+|--|\*\*|<<|>>|&&|\|\||[-+*/%&|^<>=!]=|[-+*/%&|^<>=!~?:,()\0])|(.)|$)",
    re.S,
)
_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %", "**"]
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_ASSIGNMENTS = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="])
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_"


class Slot(Record):
    """The value supplied for the `number`th slot."""

    number: int


class Name(Record):
    """A variable. The subscript stays text, since only the variable tells if it is a key or an expression."""

    name: str
    subscript: str | None
    first_slot: int


class Unary(Record):
    """`-`, `+`, `!` or `~`."""

    operator: str
    operand: Node


class Chain(Record):
    """Binary operators applied from left to right, each with its right operand and where that starts.

    It is flat so that a sum of many thousands of terms needs no recursion.
    """

    first: Node
    rest: tuple[tuple[str, Node, int], ...]


class Choice(Record):
    """`condition ? then : otherwise`."""

    condition: Node
    then: Node
    otherwise: Node


class Assign(Record):
    """`target = value` if `operator` is empty, else `target OPERATOR= value`, which `++` and `--` are too."""

    target: Name
    operator: str
    value: Node
    position: int
    yields_old: bool = False


Node = int | Slot | Name | Unary | Chain | Choice | Assign


class ExpressionError(ValueError):
    """What is wrong, in bash's words, and where the offending token starts."""

    def __init__(self, reason: str, position: int, end: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.position = position
        self.end = end  # bash shows a bad number's expression only as far as that number.


def wrap(value: int) -> int:
    """`value` as a signed 64-bit integer."""
    return ((value + (1 << 63)) & ((1 << 64) - 1)) - (1 << 63)


def parse_expression(text: str, tick: Callable[[], None] | None = None) -> Node:
    """The tree of `text`, or `ExpressionError`. `tick` is called for each token."""
    return _Parser(text, tick).parse()


class _Parser:
    def __init__(self, text: str, tick: Callable[[], None] | None) -> None:
        self._text = text
        self._tick = tick
        self._token = ""  # An operator, or "value" with `_value` set, or empty at the end.
        self._value: Node = 0
        self._start = self._end = self._slots = self._depth = 0

    def parse(self) -> Node:
        self._advance()
        if not self._token:
            return 0
        tree = self._sequence()
        if self._token:
            raise self._error("syntax error in expression")
        return tree

    def _error(self, reason: str) -> ExpressionError:
        return ExpressionError(reason, self._start)

    def _advance(self) -> None:
        if self._tick is not None:
            self._tick()
        match = _TOKEN.match(self._text, self._end)
        assert match is not None
        number, name, operator, stray = match.groups()
        after_value = self._token in ("value", ")")
        after_name = self._token == "value" and isinstance(self._value, Name)
        self._token, self._end = "value", match.end()
        if match.lastindex is None:
            self._token = ""
            return
        self._start = match.start(match.lastindex)
        if number:
            self._value = self._number(number)
        elif name:
            self._value = self._name(name)
        elif operator == SLOT:
            self._value = Slot(self._slots)
            self._slots += 1
        elif stray:
            raise self._error("syntax error: " + ("invalid arithmetic operator" if after_value else "operand expected"))
        elif operator in ("++", "--") and not after_name and not self._name_follows():
            self._token, self._end = operator[0], self._end - 1
        else:
            self._token = operator

    def _name_follows(self) -> bool:
        match = _TOKEN.match(self._text, self._end)
        return match is not None and match[2] is not None

    def _name(self, name: str) -> Name:
        if not self._text.startswith("[", self._end):
            return Name(name, None, 0)
        depth = 0
        for match in re.compile(r"""(?s)'[^']*'|\\.|[\[\]]""").finditer(self._text, self._end):
            if self._tick is not None:
                self._tick()
            depth += (match[0] == "[") - (match[0] == "]")
            if not depth:
                subscript = self._text[self._end + 1 : match.start()]
                self._end = match.end()
                self._slots += subscript.count(SLOT)
                return Name(name, subscript, self._slots - subscript.count(SLOT))
        raise self._error("bad array subscript")

    def _number(self, text: str) -> int:
        if text.isdigit() and text[0] != "0" and len(text) < 19:
            return int(text)
        base, digits, problem = 10, text, ""
        if text[0] == "0":
            base, digits = (16, text[2:]) if text[1:2] in ("x", "X") else (8, text)
        elif "#" in text:
            prefix, _, digits = text.partition("#")
            base = int(prefix[:3]) if prefix.isdigit() else 10
            problem = "invalid integer constant" if not digits else "" if 2 <= base <= 64 else "invalid arithmetic base"
            problem = problem if prefix.isdigit() else "value too great for base"
        value = 0
        for char in digits if base > 36 else digits.lower():
            if self._tick is not None:
                self._tick()
            digit = _DIGITS.find(char)
            if not 0 <= digit < base:
                problem = problem or ("invalid number" if char == "#" else "value too great for base")
            value = wrap(value * base + digit)
        if problem:
            raise ExpressionError(problem, self._start, self._end)
        return value

    def _nested(self, read: Callable[[], Node]) -> Node:
        self._depth += 1
        if self._depth > _MAX_NESTING:
            raise self._error(f"expression is nested more than {_MAX_NESTING} levels deep")
        self._advance()
        tree = read()
        self._depth -= 1
        return tree

    def _sequence(self) -> Node:
        first = self._assignment()
        rest = []
        while self._token == ",":
            self._advance()
            rest.append((",", self._assignment(), 0))
        return Chain(first, tuple(rest)) if rest else first

    def _assignment(self) -> Node:
        parenthesized = self._token == "("
        target = self._choice()
        operator, position = self._token, self._end
        if operator not in _ASSIGNMENTS:
            return target
        if not isinstance(target, Name) or parenthesized:
            raise self._error("attempted assignment to non-variable")
        return Assign(target, operator[:-1], self._nested(self._assignment), position)

    def _choice(self) -> Node:
        condition = self._binary(0)
        if self._token != "?":
            return condition
        then = self._nested(lambda: self._required(self._sequence))
        if self._token != ":":
            raise self._error("`:' expected for conditional expression")
        return Choice(condition, then, self._nested(lambda: self._required(self._choice)))

    def _required(self, read: Callable[[], Node]) -> Node:
        if self._token in ("", ":"):
            raise self._error("expression expected")
        return read()

    def _binary(self, lowest: int) -> Node:
        first = self._unary()
        rest = []
        while (level := _PRECEDENCE.get(operator := self._token, -1)) >= lowest:
            position = self._end
            if operator == "**":
                operand = self._nested(lambda: self._binary(_PRECEDENCE["**"]))
            else:
                self._advance()
                operand = self._binary(level + 1)
            rest.append((operator, operand, position))
        return Chain(first, tuple(rest)) if rest else first

    def _unary(self) -> Node:
        token, value = self._token, self._value
        if token == "value":
            self._advance()
            if isinstance(value, Name) and self._token in ("++", "--"):
                value = Assign(value, self._token[0], 1, 0, True)
                self._advance()
            return value
        if token in ("-", "+", "!", "~"):
            return Unary(token, self._nested(self._unary))
        if token in ("++", "--"):
            target = self._nested(self._unary)
            if not isinstance(target, Name):
                raise self._error(f"{token}: assignment requires lvalue")
            return Assign(target, token[0], 1, 0)
        if token != "(":
            raise self._error("syntax error: operand expected")
        inner = self._nested(self._sequence)
        if self._token != ")":
            raise self._error("missing `)'")
        self._advance()
        return inner
