"""Writes a pattern's tree in the syntax that Python's `re` and `regex` share."""

from shoal.commands.patterns.syntax import Anchor, Chars, Group, Node, Repeat, Verbatim

_UNICODE_CLASSES = {
    "alpha": r"\p{Alphabetic}",
    "alnum": r"\p{Alphabetic}\p{Nd}",
    "upper": r"\p{Lu}",
    "lower": r"\p{Ll}",
    "punct": r"\p{P}\p{S}",
    "print": r"\p{Print}",
    "graph": r"\p{Graph}",
    "cntrl": r"\p{Cc}",
    "word": r"\w",
    "decimal": r"\p{Nd}",
    "space": "\u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000",
    "blank": "\u1680\u2000-\u2006\u2008-\u200a\u205f\u3000",
}
_WORD_ANCHORS = {"b": r"\b", "B": r"(?!\b)", "<": r"\b(?=\w)", ">": r"\b(?<=\w)"}


def _escape(char: str) -> str:
    return char if char.isalnum() or char > "\x7f" else f"\\x{ord(char):02x}"


class Emitter:
    """`wide` is for text beyond ASCII, where classes follow Unicode and no set matches an undecodable byte."""

    def __init__(self, mode: str, wide: bool, unicode_classes: bool) -> None:
        self.mode, self.wide, self.unicode_classes = mode, wide, wide and unicode_classes

    def emit(self, node: Node) -> str:
        if isinstance(node, str):
            return "(?!)" if node == "\n" and self.mode == "lines" else _escape(node)
        if isinstance(node, Chars):
            return self._chars(node)
        if isinstance(node, Anchor):
            return self._anchor(node.kind)
        if isinstance(node, Group):
            return node.opener + self.alternatives(node) + ")"
        if isinstance(node, Verbatim):
            return f"(?:(?!\\n){node.source})" if node.is_character and self.mode == "lines" else node.source
        body = self.emit(node.body)
        if isinstance(node.body, Repeat | Anchor):
            body = f"(?:{body})"
        return f"{body}{{{node.least},{'' if node.most is None else node.most}}}{node.manner}"

    def alternatives(self, group: Group) -> str:
        return "|".join("".join(map(self.emit, branch)) for branch in group.branches)

    def _anchor(self, kind: str) -> str:
        if kind in _WORD_ANCHORS:
            return f"(?a:{_WORD_ANCHORS[kind]})" if self.wide and not self.unicode_classes else _WORD_ANCHORS[kind]
        if self.mode == "lines" or (self.mode != "text" and kind in "^$"):
            return "^" if kind in "^A" else "$"
        return r"\A" if kind in "^A" else r"\Z"

    def _chars(self, chars: Chars) -> str:
        ranges = chars.ascii_ranges()
        if self.mode == "lines" and not chars.negated:
            below = [(low, min(high, "\t")) for low, high in ranges if low < "\n"]
            ranges = below + [(max(low, "\v"), high) for low, high in ranges if high > "\n"]
        body = "".join(_escape(low) if low == high else f"{_escape(low)}-{_escape(high)}" for low, high in ranges)
        if self.unicode_classes:
            body += "".join(_UNICODE_CLASSES.get(name, "") for name in chars.classes)
        if not chars.negated:
            if self.unicode_classes and self.mode == "lines" and "cntrl" in chars.classes:
                return f"(?:(?!\\n)[{body}])"
            return f"[{body}]" if body else "(?!)"
        if self.mode in ("lines", "multiline"):
            body += r"\n"
        if self.wide:
            body += "\udc80-\udcff"
        return f"[^{body}]" if body else "."
