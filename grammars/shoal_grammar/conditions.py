"""Parses the inside of `[[ ]]`."""

from collections.abc import Callable

from .errors import ParseError
from .nodes import Logical, Test, Word
from .records import new
from .source import Source
from .words import read_word

UNARY_TESTS = frozenset("-" + letter for letter in "abcdefghknoprstuvwxzGLNORS")
BINARY_TESTS = frozenset(
    ["=", "==", "!=", "=~", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"]
)


class ConditionParser:
    """Reads from just past `[[` to just past `]]`, leaving that place in `position`."""

    def __init__(self, source: Source, position: int, skip_newlines: Callable[[int], int]) -> None:
        self.position = position
        self._source = source
        self._skip_newlines = skip_newlines
        self._token = ""
        self._word: Word | None = None

    def parse(self) -> Test | Logical:
        expression = self._either()
        if self._token != "]]":
            detail = "" if self._word else f": unexpected token `{self._token}'"
            raise self._error(f"syntax error in conditional expression{detail}")
        return expression

    def _advance(self, *, newlines: bool = False, after: str = "") -> Word | None:
        source = self._source
        start = self._skip_newlines(self.position) if newlines else source.skip_blanks(self.position)
        source.check_size(start)
        if start >= len(source.text):
            raise source.unmatched("]]", start)
        word, self.position = read_word(source, start, extglob=after in ("=", "==", "!="), regex=after == "=~")
        if self.position > start:
            self._token, self._word = word.text, None if word.text == "]]" else word
        else:
            pair = source.text[start : start + 2]
            operator = pair if pair in ("&&", "||", "<<", ">>") else pair[0]
            self._token, self._word = "newline" if operator == "\n" else operator, None
            self.position += len(operator)
        return self._word

    def _either(self) -> Test | Logical:
        return self._joined("||", self._both)

    def _both(self) -> Test | Logical:
        return self._joined("&&", self._term)

    def _joined(self, operator: str, read: Callable[[], Test | Logical]) -> Test | Logical:
        operands = [read()]
        while self._token == operator:
            operands.append(read())
        return operands[0] if len(operands) == 1 else new(Logical, (operator, tuple(operands)))

    def _term(self) -> Test | Logical:
        first = self._advance(newlines=True)
        token = self._token
        if token in ("(", "!"):
            return self._nested(token)
        if first is None:
            raise self._error(f"unexpected token `{token}' in conditional command")
        if token in UNARY_TESTS:
            return new(Test, (token, (self._operand("unary"),)))
        self._advance()
        operator = self._token
        if operator in BINARY_TESTS:
            return new(Test, (operator, (first, self._operand("binary"))))
        if operator in ("]]", "&&", "||", ")"):
            return Test("-n", (first,))
        detail = "" if self._word else f"unexpected token `{operator}', "
        raise self._error(f"{detail}conditional binary operator expected")

    def _nested(self, token: str) -> Logical:
        self._source.descend(self.position)
        inner = self._term() if token == "!" else self._either()
        self._source.effort.depth -= 1
        if token == "!":
            return Logical("!", (inner,))
        if self._token != ")":
            raise self._error(f"unexpected token `{self._token}', expected `)'")
        self._advance(newlines=True)
        return Logical("()", (inner,))

    def _operand(self, kind: str) -> Word:
        word = self._advance(after=self._token)
        if word is None:
            raise self._error(f"unexpected argument `{self._token}' to conditional {kind} operator")
        self._advance(newlines=True)
        return word

    def _error(self, message: str) -> ParseError:
        return ParseError(message, self._source.line_at(self.position - 1))
