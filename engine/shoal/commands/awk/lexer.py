"""Cuts awk source into tokens, one at a time, since only the parser knows whether `/` starts a regex."""

import re

from shoal.commands.kit import Charset, Failure
from shoal.text.escapes import controls

_TOKEN = re.compile(
    r"""(?:[ \t\r]|\\\r?\n)*+(?:\#[^\n]*)?(?:
        (?P<number>0[xX][0-9a-fA-F]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>[A-Za-z_][A-Za-z0-9_]*)
      | "(?P<string>(?:[^"\\\n]|\\.)*+)"
      | (?P<operator>\*\*=?|&&|\|\||\+\+|--|>>|!~|[-+*/%^<>!=]=|.)
      | (?P<end>))""",
    re.VERBOSE | re.DOTALL,
)
_REGEX = re.compile(r"((?:[^/\\\[\n]|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\n])*+\]|\[(?:[^/\\\n]|\\.)*+)*+)/", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", re.DOTALL)
_CONTROLS = controls("abfnrtv") | {"\n": ""}
KEYWORDS = {
    *("BEGIN", "END", "BEGINFILE", "ENDFILE", "function", "func", "if", "else", "while", "for", "do", "in"),
    *("break", "continue", "next", "nextfile", "exit", "return", "delete", "getline", "print", "printf"),
    *("switch", "case", "default"),
}
_GAWKS = {"BEGINFILE", "ENDFILE", "switch", "case", "default"}


def unescape(text: str, charset: Charset) -> str:
    def replace(found: re.Match[str]) -> str:
        if found[3]:
            return _CONTROLS.get(found[3], found[3])
        return charset.byte((int(found[1], 8) if found[1] else int(found[2], 16)) & 255)

    return charset.from_argument(charset.to_argument(_ESCAPE.sub(replace, text))) if "\\" in text else text


class Lexer:
    """`kind` is number, name, string or end; for a keyword or an operator it is the token itself."""

    def __init__(self, source: str, origin: str, strict: str = "") -> None:
        self.source, self.origin, self.strict = source, origin, strict
        self.keywords = KEYWORDS - _GAWKS - ({"func"} if strict == "posix" else set()) if strict else KEYWORDS
        self.start = self.end = 0
        self.kind = self.text = ""
        self.advance()

    def advance(self) -> str:
        """Move on, and return the text of the token that was current."""
        previous = self.text
        found = _TOKEN.match(self.source, self.end)
        assert found is not None and found.lastgroup is not None
        self.kind, self.text = found.lastgroup, found[found.lastgroup]
        self.start, self.end = found.start(self.kind), found.end()
        if self.kind == "operator" or (self.kind == "name" and self.text in self.keywords):
            self.kind = self.text = self.text if self.strict == "posix" else self.text.replace("**", "^")
        if self.kind == '"':
            raise self.error("unterminated string")
        return previous

    def regex(self) -> str:
        """Read again, as a regex, from the `/` that is the current token."""
        found = _REGEX.match(self.source, self.start + 1)
        if not found:
            raise self.error("unterminated regexp")
        self.end = found.end()
        self.advance()
        return found[1]

    def error(self, message: str = "syntax error") -> Failure:
        if message == "syntax error" and self.kind in ("\n", "end"):
            message = "unexpected newline or end of string"
        before = self.source[: self.start].split("\n")
        line = before[-1] + self.source[self.start :].partition("\n")[0]
        where = f"{self.origin}:{len(before)}:"
        return Failure(f"{where} {line}\nawk: {where} {' ' * len(before[-1])}^ {message}", 1)
