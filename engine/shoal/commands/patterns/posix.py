"""Parses POSIX basic and extended regular expressions, with GNU's additions."""

from shoal.commands.kit.locale import CLASSES
from shoal.commands.patterns.syntax import Anchor, Chars, Group, Node, PatternError, Repeat, Verbatim, shorthand
from shoal.text.escapes import controls

MAX_DEPTH = 60
MAX_COUNT = 32767
_ANCHORS = {"b": "b", "B": "B", "<": "<", ">": ">", "`": "A", "'": "Z"}
_CONTROLS = controls("afnrtv")


class PosixParser:
    """The dialects are "basic", "extended", "emacs" (find's default), "awk" (C escapes, even in brackets),
    and "egrep" (as extended, but a `*` with nothing before it is no error).
    """

    def __init__(self, source: str, dialect: str, groups_before: int = 0) -> None:
        self.source, self.at, self.dialect = source, 0, dialect
        self.extended = dialect in ("extended", "egrep", "awk")
        self.bare_operators = "()|+?{" if self.extended else "+?" if dialect == "emacs" else ""
        self.groups = self.groups_before = groups_before
        self.closed: set[int] = set()

    def parse(self) -> Group:
        return Group(self._branches(0))

    def _operator(self) -> str:
        """The operator that comes next, whichever way this dialect spells it, or ""."""
        char = self.source[self.at : self.at + 1]
        if char == "\\":
            char = self.source[self.at + 1 : self.at + 2]
            return char if char in "()|+?{" and char not in self.bare_operators else ""
        return char if char == "*" or char in self.bare_operators else ""

    def _skip_operator(self) -> None:
        self.at += 2 if self.source[self.at] == "\\" else 1

    def _branches(self, depth: int) -> list[list[Node]]:
        if depth > MAX_DEPTH:
            raise PatternError("Regular expression is nested too deeply")
        branches: list[list[Node]] = [[]]
        while self.at < len(self.source):
            operator, items = self._operator(), branches[-1]
            if operator == ")" and depth:
                return branches
            if operator == "|":
                self._skip_operator()
                branches.append([])
            elif operator == "(":
                items.append(self._group(depth))
            elif operator == ")" and not self.extended:
                raise PatternError("Unmatched ) or \\)")
            elif operator in ("*", "+", "?", "{"):
                self._repeat(operator, items)
            else:
                items.append(self._atom(items))
        if depth:
            raise PatternError("Unmatched ( or \\(")
        return branches

    def _group(self, depth: int) -> Group:
        self._skip_operator()
        number = self.groups = self.groups + 1
        group = Group(self._branches(depth + 1), "(")
        self._skip_operator()
        self.closed.add(number)
        return group

    def _repeat(self, operator: str, items: list[Node]) -> None:
        self._skip_operator()
        last = items[-1] if items else None
        if last is None or (isinstance(last, Anchor) and (last.kind == "^" or not self.extended)):
            if self.dialect == "extended":
                raise PatternError("Invalid preceding regular expression")
            if self.dialect != "egrep" or (operator == "{" and self._interval() is None):
                items.append(operator)
            return
        bounds = self._interval() if operator == "{" else {"*": (0, None), "+": (1, None), "?": (0, 1)}[operator]
        if bounds is None:
            items.append("{")
        elif isinstance(last, Repeat) and last.least <= 1 and last.most in (1, None) and operator != "{":
            items[-1] = Repeat(last.body, last.least * bounds[0], last.most and bounds[1])
        else:
            items[-1] = Repeat(last, *bounds)

    def _interval(self) -> tuple[int, int | None] | None:
        closer = "}" if self.extended else "\\}"
        end = self.source.find(closer, self.at, self.at + 100)
        low, comma, high = self.source[self.at : end].partition(",")
        if end < 0 or (low + high).strip("0123456789") or not (low or comma):
            if self.extended:
                return None
            raise PatternError("Unmatched \\{" if end < 0 else "Invalid content of \\{\\}")
        self.at = end + len(closer)
        least = int(low[:9] or 0)
        most = int(high[:9]) if high else None if comma else least
        if most is not None and most < least:
            raise PatternError("Invalid content of \\{\\}")
        if (most or least) > MAX_COUNT:
            raise PatternError("Regular expression too big")
        return least, most

    def _atom(self, items: list[Node]) -> Node:
        char = self.source[self.at]
        self.at += 1
        if char == ".":
            return Chars([], negated=True)
        if char == "[":
            return self._bracket()
        if char == "^" and (self.extended or not items):
            return Anchor("^")
        if char == "$" and (self.extended or self.at == len(self.source) or self._operator() in (")", "|")):
            return Anchor("$")
        return self._escape() if char == "\\" else char

    def _escape(self) -> Node:
        if self.at == len(self.source):
            raise PatternError("Trailing backslash")
        char = self.source[self.at]
        if char in "wWsS":
            self.at += 1
            return shorthand(char)
        if self.dialect == "awk" and char not in "yB<>`'":
            return self._c_escape()
        self.at += 1
        if char in _ANCHORS or (char == "y" and self.dialect == "awk"):
            return Anchor(_ANCHORS.get(char, "b"))
        if char in "123456789":
            if (number := self.groups_before + int(char)) not in self.closed:
                raise PatternError("Invalid back reference")
            return Verbatim(f"\\g<{number}>")
        return char

    def _c_escape(self) -> str:
        char = self.source[self.at]
        start, width, digits = (self.at + 1, 2, "0123456789abcdefABCDEF") if char == "x" else (self.at, 3, "01234567")
        window = self.source[start : start + width]
        if number := window[: len(window) - len(window.lstrip(digits))]:
            self.at = start + len(number)
            return chr(int(number, 16 if char == "x" else 8) & 255)
        self.at += 1
        return "\b" if char == "b" else _CONTROLS.get(char, char)

    def _bracket(self) -> Chars:
        source = self.source
        negated = source.startswith("^", self.at)
        start = self.at = self.at + negated
        ranges: list[tuple[str, str]] = []
        classes = []
        while self.at == start or not source.startswith("]", self.at):
            if source.startswith("[:", self.at):
                classes.append(self._delimited(":"))
                if classes[-1] not in CLASSES:
                    raise PatternError("Invalid character class name")
                continue
            low = high = self._member()
            if source.startswith("-", self.at) and source[self.at + 1 : self.at + 2] not in ("]", ""):
                self.at += 1
                if (high := self._member()) < low:
                    raise PatternError("Invalid range end")
            ranges.append((low, high))
        body = source[start : self.at]
        if self.dialect != "awk" and body[0] == body[-1] == ":" and body[1:-1].isalpha():
            raise PatternError("character class syntax is [[:space:]], not [:space:]")
        self.at += 1
        return Chars(ranges, tuple(classes), negated)

    def _member(self) -> str:
        if self.at >= len(self.source):
            raise PatternError("Unmatched [, [^, [:, [., or [=")
        if self.source.startswith(("[.", "[="), self.at):
            if len(element := self._delimited(self.source[self.at + 1])) != 1:
                raise PatternError("Invalid collation character")
            return element
        char = self.source[self.at]
        self.at += 1
        return self._c_escape() if char == "\\" and self.dialect == "awk" and self.at < len(self.source) else char

    def _delimited(self, mark: str) -> str:
        end = self.source.find(mark + "]", self.at + 2)
        if end < 0:
            raise PatternError("Unmatched [, [^, [:, [., or [=")
        inside, self.at = self.source[self.at + 2 : end], end + 2
        return inside
