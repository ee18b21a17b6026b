"""The tree that every dialect of regular expression is parsed into."""

from __future__ import annotations

from shoal.commands.kit.errors import Failure
from shoal.commands.kit.locale import CLASSES


class PatternError(Failure):
    """The pattern is not valid, or is too large to compile safely."""


class Chars:
    """One character out of a set. With nothing listed and `negated`, it is the dot."""

    __slots__ = ("classes", "negated", "ranges")

    def __init__(self, ranges: list[tuple[str, str]], classes: tuple[str, ...] = (), negated: bool = False) -> None:
        self.ranges, self.classes, self.negated = ranges, classes, negated

    def ascii_ranges(self) -> list[tuple[str, str]]:
        pairs = "".join(CLASSES["digit" if name == "decimal" else name] for name in self.classes)
        return self.ranges + list(zip(pairs[::2], pairs[1::2], strict=True))


class Anchor:
    """A test of position: ^ $ for a line, A Z for the text, b B < > for words."""

    __slots__ = ("kind",)

    def __init__(self, kind: str) -> None:
        self.kind = kind


class Repeat:
    """`most` is None when unbounded. `manner` is "?" for lazy and "+" for possessive."""

    __slots__ = ("body", "least", "manner", "most")

    def __init__(self, body: Node, least: int, most: int | None, manner: str = "") -> None:
        self.body, self.least, self.most, self.manner = body, least, most, manner


class Group:
    """Alternatives, each a sequence. `opener` is as Python spells it: "(", "(?:", "(?=" and so on."""

    __slots__ = ("branches", "opener")

    def __init__(self, branches: list[list[Node]], opener: str = "(?:") -> None:
        self.branches, self.opener = branches, opener

    @property
    def plain(self) -> bool:
        return self.opener in ("(", "(?:") or self.opener.startswith("(?P<")


class Verbatim:
    """Something that is handed to `regex` as it is, such as a back-reference or a Unicode property."""

    __slots__ = ("is_character", "source")

    def __init__(self, source: str, is_character: bool = False) -> None:
        self.source, self.is_character = source, is_character


Node = str | Chars | Anchor | Repeat | Group | Verbatim
"""A `str` is one literal character."""


def shorthand(letter: str) -> Chars:
    r"""The class for \w, \s, \d or \h, or in upper case for its complement."""
    name = {"w": "word", "s": "space", "d": "digit", "h": "blank"}[letter.lower()]
    return Chars([], (name,), letter.isupper())
