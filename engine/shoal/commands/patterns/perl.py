"""Parses Perl-style regular expressions, for `grep -P` and `rg`."""

import re

from shoal.commands.kit.locale import CLASSES
from shoal.commands.patterns.posix import MAX_DEPTH
from shoal.commands.patterns.syntax import Anchor, Chars, Group, Node, PatternError, Repeat, Verbatim, shorthand
from shoal.text.escapes import controls

_QUANTIFIER = re.compile(r"(?:([*+?])|\{(\d{1,6})(,(\d{1,6})?)?\})([?+]?)", re.ASCII)
_OPENER = re.compile(r"\((?:\?(?:P?<(\w+)>|'(\w+)'|<?[=!]|[>|]|([imsxU-]*)([:)])|\(\w+\)))?", re.ASCII)
_CALL = re.compile(r"\(\?(?:R|[+-]?\d+|(?:&|P[>=])\w+)\)|\(\*(?:SKIP|FAIL|F|PRUNE)\)", re.ASCII)
_CODE = re.compile(r"[xu]\{([0-9a-fA-F]{1,6})\}|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|(0[0-7]{0,2}|[1-3][0-7]{2})")
_REFERENCE = re.compile(r"([1-9][0-9]?)|g(\d+)|[gk][{<'](\w+)[}>']", re.ASCII)
_PROPERTY = re.compile(r"[pP](?:\{[\w =^&-]+\}|\w)", re.ASCII)
_POSIX_CLASS = re.compile(r"\[:(\^?)(\w+):\]")
_CONTROLS = controls("aefnrtv")
_ANCHORS = {"b": "b", "B": "B", "A": "A", "z": "Z"}


class PerlParser:
    def __init__(self, source: str, dot_all: bool = False) -> None:
        self.source, self.at = source, 0
        self.flags = {"s"} if dot_all else set()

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
        if name := found[1] or found[2]:
            opener = f"(?P<{name}>"
        elif found[4]:
            on, _, off = found[3].partition("-")
            self.flags = (self.flags | set(on)) - set(off)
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
        if char == "[":
            return self._bracket()
        if char != "\\":
            return char
        letter = self.source[self.at : self.at + 1]
        if not _CODE.match(self.source, self.at) and (found := self._take(_REFERENCE)):
            return Verbatim(f"\\g<{found[1] or found[2] or found[3]}>")
        if letter and letter in "bBAzZKGRXN":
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
            if code > 0x10FFFF:
                raise PatternError("character code point value in \\x{} or \\o{} is too large")
            return chr(code)
        if found := self._take(_PROPERTY):
            return Verbatim("\\" + found[0], True)
        if self.at >= len(self.source):
            raise PatternError("\\ at end of pattern")
        letter = self.source[self.at]
        self.at += 1
        if letter in "wWsSdDhH":
            return shorthand(letter)
        if letter == "b":
            return "\b"
        if letter.isascii() and letter.isalpha() and letter not in _CONTROLS:
            raise PatternError("unrecognized character follows \\")
        return _CONTROLS.get(letter, letter)

    def _member(self) -> str | Chars | Verbatim:
        if found := self._take(_POSIX_CLASS):
            if found[2] not in CLASSES:
                raise PatternError("unknown POSIX class name")
            return Chars([], (found[2],), bool(found[1]))
        if self.at >= len(self.source):
            raise PatternError("missing terminating ] for character class")
        self.at += 1
        char = self.source[self.at - 1]
        return self._escaped_member() if char == "\\" else char

    def _bracket(self) -> Node:
        negated = self.source.startswith("^", self.at)
        start = self.at = self.at + negated
        chars = Chars([])
        others: list[list[Node]] = []
        while self.at == start or not self.source.startswith("]", self.at):
            member = self._member()
            if isinstance(member, str):
                high: Node = member
                if self.source.startswith("-", self.at) and not self.source.startswith("-]", self.at):
                    self.at += 1
                    high = self._member()
                if not isinstance(high, str) or high < member:
                    raise PatternError("range out of order in character class")
                chars.ranges.append((member, high))
            elif isinstance(member, Chars) and not member.negated:
                chars.classes += member.classes
            else:
                others.append([member])
        self.at += 1
        if not others:
            chars.negated = negated
            return chars
        # A set cannot hold a complement such as \S, so those become alternatives beside it.
        union: list[list[Node]] = [*others, [chars]]
        return Group([[Group(union, "(?!"), Chars([], negated=True)]]) if negated else Group(union, "(?>")
