"""Parses a shell pattern into tokens."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache

from shoal.text.budget import Budget

_MAX_GROUP_DEPTH = 32
_CLASSES = {
    "alnum": r"[^\W_]",
    "alpha": r"[^\W0-9_]",
    "ascii": r"[\x00-\x7f]",
    "blank": r"[ \t]",
    "cntrl": r"[\x00-\x1f\x7f-\x9f]",
    "digit": r"[0-9]",
    "graph": r"[^\x00-\x20\x7f-\x9f\ud800-\udfff]",
    "print": r"[^\x00-\x1f\x7f-\x9f\ud800-\udfff]",
    "punct": r"[^0-9A-Za-z\x00-\x20\x7f-\x9f\ud800-\udfff](?<![^\W_])",
    "space": r"[ \t-\r\u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]",
    "word": r"\w",
    "xdigit": r"[0-9A-Fa-f]",
}


class OneOf:
    """`?` or a bracket expression, as a regular expression for one character."""

    __slots__ = ("regex",)

    def __init__(self, regex: str) -> None:
        self.regex = regex


class Group:
    """One of extglob's `?(...)`, `*(...)`, `+(...)`, `@(...)` and `!(...)`."""

    __slots__ = ("alternatives", "kind")

    def __init__(self, kind: str, alternatives: list[list[Token]]) -> None:
        self.kind = kind
        self.alternatives = alternatives


# A string is literal text, and None is a star.
Token = str | OneOf | Group | None
ANY = OneOf(".")


def tokenize(pattern: str, extglob: bool, tick: Callable[[], None], depth: int = 0) -> list[Token]:
    tokens: list[Token] = []
    literal: list[str] = []
    position = 0
    ordinary = re.compile(r"(?s)[^\\*?\[+@!]+|.").match
    last_bracket = pattern.rfind("]")
    while match := ordinary(pattern, position):
        tick()
        text, position = match[0], match.end()
        token: Token = text
        is_group = extglob and text in "?*+@!" and pattern.startswith("(", position) and depth < _MAX_GROUP_DEPTH
        if is_group and (group := _split_group(pattern, position + 1, tick)):
            token = Group(text, [tokenize(alternative, True, tick, depth + 1) for alternative in group[0]])
            position = group[1]
        elif text == "\\" and position < len(pattern):
            token = pattern[position]
            position += 1
        elif text == "*":
            token = None
        elif text == "?":
            token = ANY
        elif text == "[" and position < last_bracket and (bracket := _bracket(pattern, position, tick)):
            token, position = bracket
        if isinstance(token, str):
            literal.append(token)
            continue
        if literal:
            tokens.append("".join(literal))
            literal = []
        if token is not None or not tokens or tokens[-1] is not None:
            tokens.append(token)
    return [*tokens, "".join(literal)] if literal else tokens


def _split_group(pattern: str, start: int, tick: Callable[[], None]) -> tuple[list[str], int] | None:
    alternatives = []
    depth = 0
    position = start
    while position < len(pattern):
        tick()
        char = pattern[position]
        position += 1
        if char == "\\":
            position += 1
        elif char == "[" and (bracket := _bracket(pattern, position, tick)):
            position = bracket[1]
        elif char == "(":
            depth += 1
        elif depth:
            depth -= char == ")"
        elif char in "|)":
            alternatives.append(pattern[start : position - 1])
            start = position
            if char == ")":
                return alternatives, position
    return None


def _bracket(pattern: str, position: int, tick: Callable[[], None]) -> tuple[OneOf, int] | None:
    """The bracket expression whose inside starts at `position`, or None if it is never closed."""
    negated = pattern.startswith(("!", "^"), position)
    first = position = position + negated
    members: dict[str, None] = {}
    classes: dict[str, None] = {}
    while position < len(pattern):
        tick()
        if pattern[position] == "]" and position > first:
            choices = "|".join([f"[{''.join(members)}]", *classes] if members else classes) or "(?!)"
            return OneOf(f"(?!{choices})." if negated else f"(?:{choices})"), position + 1
        if pattern.startswith("[:", position) and (end := pattern.find(":]", position + 2, position + 40)) >= 0:
            classes[_class(pattern[position + 2 : end].replace("\\", ""))] = None
            position = end + 2
            continue
        low, position = _member(pattern, position)
        high = low
        if pattern.startswith("-", position) and pattern[position + 1 : position + 2] not in ("", "]"):
            high, position = _member(pattern, position + 1)
        if low <= high:
            members[f"\\U{ord(low):08x}-\\U{ord(high):08x}"] = None
    return None


def _member(pattern: str, position: int) -> tuple[str, int]:
    if pattern[position] == "\\" and position + 1 < len(pattern):
        return pattern[position + 1], position + 2
    if pattern.startswith(("[.", "[="), position) and pattern.startswith(pattern[position + 1] + "]", position + 3):
        return pattern[position + 2], position + 5
    return pattern[position], position + 1


def _class(name: str) -> str:
    return _cased(name == "upper") if name in ("upper", "lower") else _CLASSES.get(name, "(?!)")


@cache
def _cased(upper: bool) -> str:
    """These hold their case even where the rest of the pattern ignores it."""
    has_case = str.isupper if upper else str.islower
    return f"(?-i:[{''.join(filter(has_case, map(chr, range(0x2000))))}])"


class Glob:
    """A compiled pattern. It holds no budget, so it may be shared.

    `quick`, if not None, does what `matches` does in linear time and with less ado. `literal` is the one text that
    matches, if there is only one.
    """

    quick: Callable[[str], bool] | None = None
    literal: str | None = None

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens

    def matches(self, text: str, budget: Budget | None = None) -> bool:
        """Whether the whole of `text` matches."""
        return self.quick(text) if self.quick else self.prefix(text, True, budget) == len(text)

    def prefix(self, text: str, longest: bool, budget: Budget | None = None) -> int:
        """The length of the longest or shortest start of `text` that matches, or -1."""
        raise NotImplementedError

    def suffix(self, text: str, longest: bool, budget: Budget | None = None) -> int:
        """The length of the longest or shortest end of `text` that matches, or -1."""
        raise NotImplementedError

    def spans(self, text: str, budget: Budget | None = None) -> Iterator[tuple[int, int]]:
        """The leftmost longest matches, which do not overlap. Only in empty text does one start at the end."""
        raise NotImplementedError
