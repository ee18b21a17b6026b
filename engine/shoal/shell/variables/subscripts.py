"""Array subscripts, which are keys or arithmetic according to the array that they meet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shoal.shell.control import ArithmeticAbort
from shoal.shell.expansion.dynamic import expand_as_word
from shoal.shell.interpreter import Shell
from shoal.shell.variables.table import is_name
from shoal.text.caches import remembered
from shoal_grammar import nodes, subscript_end

if TYPE_CHECKING:
    from shoal.shell.arithmetic.expression import Expression

_COMMON_INDICES = {str(index): index for index in range(-9, 100)}
_SYNTAX = frozenset("$`\\'\"[]()<>")
_QUOTING = frozenset("$`\\'\"")
_short_subscript_end = remembered(256)(subscript_end)


def small_sum(text: str) -> int | None:
    """A fast path for `7`, `7-1` or `7+1`, which is what most subscripts come to once they are expanded."""
    if text in _COMMON_INDICES:
        return _COMMON_INDICES[text]
    if len(text) > 18 or not text.isascii() or text < "1":
        return None
    if text.isdigit():
        return int(text)
    first, sign, second = text.partition("-" if "-" in text else "+")
    if not (first.isdigit() and second.isdigit()) or second < "1":
        return None
    return int(first) - int(second) if sign == "-" else int(first) + int(second)


class Subscript:
    """One whose text is already expanded. `every` is "@" or "*" if it stands for all the elements."""

    __slots__ = ("every", "text")

    def __init__(self, text: str, every: str = "") -> None:
        self.text = text
        self.every = every

    def key(self, shell: Shell) -> str:
        return self.text

    def index(self, shell: Shell) -> int:
        if self.text in _COMMON_INDICES:
            return _COMMON_INDICES[self.text]
        try:
            return shell.language.evaluate(shell, self.key(shell))
        except ArithmeticAbort:
            raise shell.discard_input() from None


class WrittenSubscript(Subscript):
    """One from the script, compiled for whichever use it turns out to have."""

    def __init__(self, word: nodes.Word) -> None:
        super().__init__(word.text, word.text if word.text in ("@", "*") else "")
        self._word = word
        self._expression: Expression | None = None

    def key(self, shell: Shell) -> str:
        # From now on, it is called directly.
        self.key = shell.language.compile_text(self._word)  # type: ignore[method-assign, assignment]
        return self.key(shell)

    def index(self, shell: Shell) -> int:
        if self._expression is None:
            if self.text in _COMMON_INDICES:
                return _COMMON_INDICES[self.text]
            # In arithmetic a single quote is no quote, but an error.
            keeps_quotes = "'" in self.text and self._word.constant() is not None
            word = nodes.Word((nodes.Literal(self.text),), self.text) if keeps_quotes else self._word
            self._expression = shell.language.compile_arithmetic(word)
        try:
            return self._expression.evaluate(shell)
        except ArithmeticAbort:
            raise shell.discard_input() from None


class SpelledSubscript(Subscript):
    """One found in a value, as in `unset 'a[$i]'`, which is expanded when it is used."""

    __slots__ = ()

    def key(self, shell: Shell) -> str:
        if _QUOTING.isdisjoint(self.text):
            return self.text
        return expand_as_word(shell, self.text)


class ExpandedElement(str):
    """An argument `name[subscript]`, whose subscript is not to be expanded again."""


def _is_plain(text: str) -> bool:
    return text.isalnum() or _SYNTAX.isdisjoint(text)


def split_reference(shell: Shell, text: str) -> tuple[str, Subscript | None] | None:
    """Read `name` or `name[subscript]`; anything else gives None."""
    name, bracket, rest = text.partition("[")
    if not is_name(name):
        return None
    if not bracket:
        return name, None
    inside = rest[:-1]
    if not inside or rest[-1] != "]":
        return None
    if inside in ("@", "*"):
        return name, Subscript(inside, inside)
    if _is_plain(inside) or type(text) is ExpandedElement or "assoc_expand_once" in shell.options:
        return name, Subscript(inside)
    is_short = len(rest) < 40 and "(" not in rest
    end = _short_subscript_end(rest, 0) if is_short else subscript_end(rest, 0, shell.parse_progress)
    return (name, SpelledSubscript(inside)) if end == len(inside) else None
