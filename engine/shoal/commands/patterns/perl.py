"""Parses Perl-style regular expressions, for `grep -P` and `rg`."""

import re

from shoal.commands.kit.locale import CLASSES
from shoal.commands.patterns.posix import MAX_DEPTH
from shoal.commands.patterns.syntax import Anchor, Chars, Group, Node, PatternError, Repeat, Verbatim, shorthand
from shoal.text.escapes import controls

_QUANTIFIER = re.compile(r"(?:([*+?])|\{(\d{1,6})(,(\d{1,6})?)?\})([?+]?)", re.ASCII)
_OPENER = re.compile(r"\((?:\?(?:P?<(\w+)>|'(\w+)'|<?[=!]|[>|]|([imsxuU-]*)([:)])|\(\w+\)))?", re.ASCII)
_CALL = re.compile(r"\(\?(?:R|[+-]?\d+|(?:&|P[>=])\w+)\)|\(\*(?:SKIP|FAIL|F|PRUNE)\)", re.ASCII)
_CODE = re.compile(r"[xu]\{([0-9a-fA-F]{1,6})\}|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|(0[0-7]{0,2}|[1-3][0-7]{2})")
_MORE_CODES = re.compile(r"o\{([0-7]{1,7})\}|(?:N\{U\+|U\{)([0-9a-fA-F]{1,6})\}|U([0-9a-fA-F]{8})|c([ -~])")
_REFERENCE = re.compile(r"([1-9][0-9]?)|g(-?\d{1,6})|(?:g\{|k[{<'])(-?\w+)[}>']|g[<'](\w+)[>']", re.ASCII)
_SET_OPERATOR = re.compile(r"&&|--|~~")
_VERTICAL = [("\n", "\r"), ("\x85", "\x85"), ("\u2028", "\u2029")]
_HORIZONTAL = [(char, char) for char in "\t \xa0\u1680\u180e\u202f\u205f\u3000"] + [("\u2000", "\u200a")]
_PROPERTY = re.compile(r"[pP](?:\{[\w =^&-]+\}|\w)", re.ASCII)
_POSIX_CLASS = re.compile(r"\[:(\^?)(\w+):\]")
_CONTROLS = controls("aefnrtv")
_ANCHORS = {"b": "b", "B": "B", "A": "A", "z": "Z"}


class PerlParser:
    """`rust` is for rg's own dialect, whose sets can nest and be combined. With `unicode`, `\\d` is any digit."""

    def __init__(self, source: str, rust: bool = False, unicode: bool = False) -> None:
        self.source, self.at, self.rust, self.unicode = source, 0, rust, unicode
        self.flags: set[str] = set()
        self.groups = 0

    def parse(self) -> Group:
        return Group(self._branches(0))

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.source, self.at):
            self.at = found.end()
        return found

    def _skip_past(self, closer: str) -> str:
        end = self.source.find(closer, self.at)
        skipped = self.source[self.at : end if end >= 0 else None]
        self.at += len(skipped) + len(closer)
        return skipped

    def _branches(self, depth: int) -> list[list[Node]]:
        if depth > MAX_DEPTH:
            raise PatternError("parentheses are too deeply nested")
        branches: list[list[Node]] = [[]]
        while self.at < len(self.source):
            char, items = self.source[self.at], branches[-1]
            if char == "(":
                items += self._group(depth)
            elif char in "*+?{" and (found := self._take(_QUANTIFIER)):
                self._repeat(found, items)
            elif self.source.startswith("\\Q", self.at):
                items += self._skip_past("\\E")[2:]
            else:
                self.at += 1
                if char == ")":
                    if not depth:
                        raise PatternError("unmatched closing parenthesis")
                    return branches
                if char == "|":
                    branches.append([])
                elif "x" in self.flags and char == "#":
                    self._skip_past("\n")
                elif char == "\\" and self.source.startswith("E", self.at):
                    self.at += 1
                elif not ("x" in self.flags and char.isspace()):
                    items.append(self._atom(char))
        if depth:
            raise PatternError("missing closing parenthesis")
        return branches

    def _repeat(self, found: re.Match[str], items: list[Node]) -> None:
        if not items or isinstance(items[-1], Repeat):
            raise PatternError("quantifier does not follow a repeatable item")
        symbol, low, comma, high, manner = found.groups()
        least = int(low or symbol == "+")
        most = int(high) if high else 1 if symbol == "?" else None if comma or symbol else least
        if most is not None and most < least:
            raise PatternError("numbers out of order in {} quantifier")
        if "U" in self.flags:
            manner = {"": "?", "?": ""}.get(manner, manner)
        items[-1] = Repeat(items[-1], least, most, manner)

    def _group(self, depth: int) -> list[Node]:
        if self.source.startswith("(?#", self.at):
            self._skip_past(")")
            return []
        if call := self._take(_CALL):
            return [Verbatim(call[0])]
        found = self._take(_OPENER)
        assert found is not None
        opener, outer = found[0], set(self.flags)
        self.groups += opener == "(" or bool(found[1] or found[2])
        if name := found[1] or found[2]:
            opener = f"(?P<{name}>"
        elif found[4]:
            on, _, off = found[3].partition("-")
            self.flags = (self.flags | set(on)) - set(off)
            if self.rust and "u" in on + off:
                self.flags = self.flags | {"a"} if "u" in off else self.flags - {"a"}
            case = "i" if "i" in on else "-i" if "i" in off else ""
            if found[4] == ")":
                return [Verbatim(f"(?{case})")] if case else []
            opener = f"(?{case}:"
        group = Group(self._branches(depth + 1), opener)
        self.flags = outer
        return [group]

    def _atom(self, char: str) -> Node:
        if char == ".":
            return Chars([] if "s" in self.flags else [("\n", "\n")], negated=True)
        if char in "^$":
            return Verbatim(char) if "m" in self.flags else Anchor(char)
        if char == "[" and not self.rust and self.source.startswith(("[:<:]]", "[:>:]]"), self.at):
            self.at += 6
            return Anchor(self.source[self.at - 4])
        if char == "[":
            return self._bracket(0)
        if char != "\\":
            return char
        letter = self.source[self.at : self.at + 1]
        if not _CODE.match(self.source, self.at) and (found := self._take(_REFERENCE)):
            group = found[1] or found[2] or found[3]
            if group and group[0] == "-" and group[1:].isdigit():
                group = str(self.groups + 1 + int(group[:7]))
            return Verbatim(f"\\g<{group}>" if group else f"(?{'' if found[4].isdigit() else '&'}{found[4]})")
        if letter and letter in "bBAzZKGRXN" and not _MORE_CODES.match(self.source, self.at):
            self.at += 1
            if letter == "N":
                return Chars([("\n", "\n")], negated=True)
            if letter in _ANCHORS:
                return Anchor(_ANCHORS[letter])
            return Anchor("$") if letter == "Z" else Verbatim("\\" + letter, letter in "RX")
        return self._escaped_member()

    def _escaped_member(self) -> str | Chars | Verbatim:
        if found := self._take(_CODE):
            code = int(found[4], 8) if found[4] else int(found[1] or found[2] or found[3], 16)
            return _character(code)
        if found := self._take(_MORE_CODES):
            if found[4]:
                return chr(ord(found[4].upper()) ^ 64)
            return _character(int(found[1], 8) if found[1] else int(found[2] or found[3], 16))
        if found := self._take(_PROPERTY):
            return Verbatim("\\" + found[0], True)
        if self.at >= len(self.source):
            raise PatternError("\\ at end of pattern")
        letter = self.source[self.at]
        self.at += 1
        if letter in "hHvV" and not self.rust:
            return Chars(list(_HORIZONTAL if letter in "hH" else _VERTICAL), negated=letter.isupper())
        if letter in "dD" and self.unicode and "a" not in self.flags:
            return Chars([], ("decimal",), letter == "D")
        if letter in "wWsSdDhH":
            return _in_ascii(shorthand(letter)) if "a" in self.flags else shorthand(letter)
        if letter == "b":
            return "\b"
        if letter.isascii() and letter.isalpha() and letter not in _CONTROLS:
            raise PatternError("unrecognized character follows \\")
        return _CONTROLS.get(letter, letter)

    def _member(self) -> str | Chars | Verbatim:
        if found := self._take(_POSIX_CLASS):
            if found[2] not in CLASSES:
                raise PatternError("unknown POSIX class name")
            named = Chars([], (found[2],), bool(found[1]))
            return _in_ascii(named) if self.rust else named
        if self.at >= len(self.source):
            raise PatternError("missing terminating ] for character class")
        self.at += 1
        char = self.source[self.at - 1]
        return self._escaped_member() if char == "\\" else char

    def _bracket(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise PatternError("character classes are too deeply nested")
        negated = self.source.startswith("^", self.at)
        self.at += negated
        found = self._union(depth, self.at)
        while self.rust and (operator := self._take(_SET_OPERATOR)):
            if (depth := depth + 1) > MAX_DEPTH:
                raise PatternError("character classes are too deeply nested")
            other = self._union(depth, -1)
            if operator[0] == "~~":
                found = Group([[Group([[found]], "(?!"), other], [Group([[other]], "(?!"), found]], "(?>")
            else:
                found = Group([[Group([[other]], "(?=" if operator[0] == "&&" else "(?!"), found]])
        self.at += 1
        if isinstance(found, Chars):
            found.negated = negated
        return (
            Group([[Group([[found]], "(?!"), Chars([], negated=True)]])
            if negated and isinstance(found, Group)
            else found
        )

    def _union(self, depth: int, start: int) -> Chars | Group:
        """Up to the closing bracket, which is literal at `start`, or to an operator."""
        chars = Chars([])
        others: list[list[Node]] = []
        closers = ("]", "&&", "--", "~~") if self.rust else ("]",)
        while self.at == start or not self.source.startswith(closers, self.at):
            if self.rust and self.source.startswith("[", self.at) and not _POSIX_CLASS.match(self.source, self.at):
                self.at += 1
                others.append([self._bracket(depth + 1)])
            elif isinstance(member := self._member(), str):
                high: Node = member
                if self.source.startswith("-", self.at) and not self.source.startswith(("-]", *closers[1:]), self.at):
                    self.at += 1
                    high = self._member()
                if not isinstance(high, str) or high < member:
                    raise PatternError("range out of order in character class")
                chars.ranges.append((member, high))
            elif isinstance(member, Chars) and not member.negated:
                chars.ranges += member.ranges
                chars.classes += member.classes
            else:
                others.append([member])
        # A set cannot hold a complement such as \S, so those become alternatives beside it.
        return Group([*others, [chars]], "(?>") if others else chars


def _character(code: int) -> str:
    if code > 0x10FFFF:
        raise PatternError("character code point value in \\x{} or \\o{} is too large")
    return chr(code)


def _in_ascii(chars: Chars) -> Chars:
    return Chars(chars.ascii_ranges(), negated=chars.negated)
