"""What a `${...}` names and how that is fetched, and the results that its operators work on."""

from __future__ import annotations

from collections.abc import Callable

from shoal.shell.compiler.pacing import paced
from shoal.shell.expansion.pieces import EXPANDED, Emit, Piece, Text
from shoal.shell.expansion.tildes import mark_tildes
from shoal.shell.interpreter import Shell
from shoal.shell.options import SET_LETTERS
from shoal.shell.variables import reading
from shoal.shell.variables.subscripts import Subscript
from shoal.shell.variables.table import is_name
from shoal_grammar.nodes import Word


class Starred(list[str]):
    """The elements of `$*` or `${a[*]}`, which quotes join into one field. A plain list is those of `$@`."""


class Operand:
    """The word in `${x:-word}`, which keeps its own quoting and so is expanded by whoever wants the result."""

    __slots__ = ("_assignment", "_emit", "_is_deep", "_quoted", "_text", "_word")

    def __init__(self, word: Word, quoted: bool, assignment: bool) -> None:
        self._word = word
        self._is_deep = word.text.count("${") > 8
        self._quoted = quoted
        self._assignment = assignment
        self._text: Text | None = None
        self._emit: Emit | None = None

    def text(self, shell: Shell) -> str:
        if self._text is None:
            self._text = paced(shell, lambda: shell.language.compile_text(self._word, assignment=self._assignment))
        return shell.deeper(self._text) if self._is_deep else self._text(shell)

    def emit(self, shell: Shell, pieces: list[Piece]) -> None:
        if self._emit is None:
            self._emit = paced(
                shell, lambda: shell.language.compile_pieces(mark_tildes(self._word, False), self._quoted, EXPANDED)
            )
        emit = self._emit
        if self._is_deep:
            shell.deeper(lambda shell: emit(shell, pieces))
        else:
            emit(shell, pieces)


Value = str | list[str] | None
Result = str | list[str] | Operand
Operation = Callable[["Shell", "Target", Value], Result]


class Target:
    """A parameter by name, with a closure that fetches it."""

    __slots__ = ("fetch", "is_indirect", "name", "subscript")

    def __init__(self, name: str, subscript: Subscript | None, is_indirect: bool = False) -> None:
        self.is_indirect = is_indirect
        self.name = name
        self.subscript = subscript
        self.fetch = _fetcher(name, subscript)

    def __str__(self) -> str:
        return self.name if self.subscript is None else f"{self.name}[{self.subscript.text}]"

    def unbound(self, shell: Shell) -> str:
        """What an unset parameter expands to."""
        if "nounset" in shell.options:
            raise shell.die(f"{'' if is_name(self.name) else '$'}{self}: unbound variable")
        return ""


def _flags(shell: Shell) -> str:
    letters = [letter for letter, name in {**SET_LETTERS, "i": "interactive"}.items() if name in shell.options]
    return "".join(sorted(letters, key=str.swapcase)) + shell.settings.invocation


def all_arguments(shell: Shell) -> list[str]:
    shell.spend(8 * len(shell.arguments))
    return shell.arguments.copy()


SPECIAL: dict[str, Callable[[Shell], Value]] = {
    "@": all_arguments,
    "*": lambda shell: Starred(all_arguments(shell)),
    "#": lambda shell: str(len(shell.arguments)),
    "?": lambda shell: str(shell.status),
    "$": lambda shell: str(shell.settings.pid),
    "!": lambda shell: None if shell.settings.last_job is None else str(shell.settings.last_job),
    "-": _flags,
}


def _fetcher(name: str, subscript: Subscript | None) -> Callable[[Shell], Value]:
    if name in SPECIAL:
        return SPECIAL[name]
    if name.isdigit():
        place = int(name.lstrip("0")[:18] or "0") - 1
        if place < 0:
            return lambda shell: shell.settings.name
        return lambda shell: shell.arguments[place] if place < len(shell.arguments) else None
    if subscript is None:
        return _variable_fetcher(name)
    if not subscript.every:
        get_element = reading.get_element
        return lambda shell: get_element(shell, name, subscript)
    if subscript.every == "@":
        return lambda shell: reading.elements(shell, reading.load(shell, name))
    return lambda shell: Starred(reading.elements(shell, reading.load(shell, name)))


def _variable_fetcher(name: str) -> Callable[[Shell], Value]:
    def fetch(shell: Shell) -> Value:
        variable = shell.variables.table.get(name)
        return variable.value if variable is not None and type(variable.value) is str else reading.get(shell, name)

    return fetch
