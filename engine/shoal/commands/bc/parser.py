"""Parses bc, with GNU's extensions, into nested tuples that start with their kind."""

import re
from collections.abc import Callable
from typing import Any

from shoal.text.escapes import controls

Node = tuple[Any, ...]
_TOKEN = re.compile(
    r"""(?:[ \t]++|\\\n|/\*.*?\*/|\#[^\n]*)*+(?:
        (?P<number>(?:[0-9A-Z]++|\\\n)++\.?(?:[0-9A-Z]++|\\\n)*+|\.(?:[0-9A-Z]++|\\\n)++)
      | (?P<name>[a-z][a-z0-9_]*)
      | "(?P<string>[^"]*)"
      | (?P<open>/\*|")
      | (?P<operator>&&|\|\||\+\+|--|[-+*/%^<>!=]=|.)
      | (?P<end>))""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset("if else while for break continue return halt quit define auto print void".split())
_NOT, _ASSIGN, _POWER, _NEGATE = 2, 4, 7, 8
_LEVELS = {
    "||": 0,
    "&&": 1,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 3),
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "%": 6,
    "^": _POWER,
}
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "^=")
_ESCAPES = controls("abfnrt") | {"q": '"', "\\": "\\"}


class Incomplete(Exception):
    """The text ends in the middle of a statement, so more lines are needed."""


class ParseError(Exception):
    pass


class Quit(Exception):
    """`quit` takes effect as soon as it is read."""


class Parser:
    def __init__(self, source: str, tick: Callable[[], object] = bool) -> None:
        self.source, self.end, self.tick = source, 0, tick
        self.kind = self.text = ""
        self.jumps: tuple[str, ...] = ()
        self._advance()

    def _advance(self) -> str:
        self.tick()
        previous, found = self.text, _TOKEN.match(self.source, self.end)
        assert found is not None and found.lastgroup is not None
        self.kind, self.text, self.end = found.lastgroup, found[found.lastgroup], found.end()
        if self.kind == "open":
            raise Incomplete
        if self.kind == "operator" or (self.kind == "name" and self.text in _KEYWORDS):
            self.kind = self.text
        return previous

    def _error(self) -> Exception:
        if self.kind == "end":
            return Incomplete()
        legal = len(self.kind) > 1 or self.kind in "\n;,(){}[]+-*/%^<>=!."
        return ParseError(
            "syntax error" if legal else f"illegal character: {'^M' if self.text == chr(13) else self.text}"
        )

    def _accept(self, kind: str) -> bool:
        if accepted := self.kind == kind:
            self._advance()
        return accepted

    def _expect(self, kind: str) -> str:
        if self.kind != kind:
            raise self._error()
        return self._advance()

    def _skip(self, kinds: str) -> None:
        while self.kind in kinds:
            self._advance()

    def statements(self, closer: str = "end") -> list[Node]:
        body = []
        self._skip("\n;")
        while self.kind != closer:
            body.append(self._define() if closer == "end" and self._accept("define") else self._statement())
            if self.kind not in ("\n", ";", closer) and body[-1][0] != "define":
                raise self._error()
            self._skip("\n;")
        if closer == "end" and self.source.endswith("\\\n"):
            raise Incomplete
        return body

    def _names(self) -> list[str]:
        """An array's name ends in [], and one that is passed by reference starts with *."""
        names: list[str] = []
        while self._accept(",") if names else self.kind in ("name", "*"):
            name = "*" * self._accept("*") + self._expect("name")
            names.append(name + ("[" + self._expect("]") if self._accept("[") else ""))
        return names

    def _define(self) -> Node:
        void, name = self._accept("void"), self._expect("name")
        self._expect("(")
        parameters = self._names()
        self._expect(")")
        self._skip("\n")
        self._expect("{")
        self._skip("\n")
        automatic = self._names() if self._accept("auto") else []
        self.jumps = ("return",)
        body, self.jumps = self.statements("}"), ()
        self._advance()
        return "define", name, parameters, automatic, ("block", body), void

    def _clause(self, closer: str) -> Node | None:
        node = None if self.kind == closer else self._expression()
        self._expect(closer)
        return node

    def _body(self, loop: bool) -> Node:
        self._skip("\n")
        outer, self.jumps = self.jumps, self.jumps + ("break", "continue") * loop
        body, self.jumps = ("block", []) if self.kind == ";" else self._statement(), outer
        return body

    def _statement(self) -> Node:
        kind = self.kind
        if kind == "quit":
            raise Quit
        if kind == "string":
            return "print", [self._advance()]
        if kind not in _KEYWORDS and kind != "{":
            return "show", self._expression()
        self._advance()
        if kind == "{":
            body = self.statements("}")
            self._advance()
            return "block", body
        if kind == "print":
            items = [self._printed()]
            while self._accept(","):
                items.append(self._printed())
            return "print", items
        if kind in ("halt", *self.jumps):
            return (
                "jump",
                kind,
                self._expression() if kind == "return" and self.kind not in ("\n", ";", "}", "else") else None,
            )
        if kind not in ("if", "while", "for"):
            raise ParseError(
                f"{kind.capitalize()} is not allowed here"
                if kind in ("break", "continue", "return")
                else "syntax error"
            )
        self._expect("(")
        if kind == "for":
            return "loop", self._clause(";"), self._clause(";"), self._clause(")"), self._body(True)
        condition = self._expression()
        self._expect(")")
        if kind == "while":
            return "loop", None, condition, None, self._body(True)
        return "if", condition, self._body(False), self._body(False) if self._accept("else") else ("block", [])

    def _printed(self) -> Node | str:
        if self.kind != "string":
            return self._expression()
        return re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], ""), self._advance())

    def _expression(self, least: int = 0) -> Node:
        left = self._unary()
        while (level := _LEVELS.get(self.kind, -1)) >= least:
            left = "binary", self._advance(), left, self._expression(level + (level != _POWER))
        return left

    def _unary(self) -> Node:
        if self._accept("-"):
            return "binary", "-", ("number", "0"), self._expression(_NEGATE)
        if self._accept("!"):
            return "binary", "==", ("number", "0"), self._expression(_NOT)
        if self.kind in ("++", "--"):
            operator, place = self._advance()[0], self._primary()
            if place[0] not in ("variable", "element"):
                raise ParseError("syntax error")
            return "group", ("assign", place, operator, ("number", "1"), False)
        node = self._primary()
        if node[0] in ("variable", "element") and self.kind in ("++", "--"):
            return "group", ("assign", node, self._advance()[0], ("number", "1"), True)
        if node[0] in ("variable", "element") and self.kind in _ASSIGNMENTS:
            return "assign", node, self._advance()[:-1], self._expression(_ASSIGN), False
        return node

    def _primary(self) -> Node:
        if self.kind == "number":
            return "number", self._advance().replace("\\\n", "")
        if self._accept("."):
            return "variable", "last"
        if self._accept("("):
            inner = self._clause(")")
            return "group", inner or ("number", "0")
        name = self._expect("name")
        if self._accept("["):
            index = self._clause("]")
            return ("array", name + "[]") if index is None else ("element", name + "[]", index)
        if not self._accept("("):
            return "variable", name
        arguments: list[Node] = []
        while not self._accept(")"):
            if arguments:
                self._expect(",")
            arguments.append(self._expression())
        return "call", name, arguments
