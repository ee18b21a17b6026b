"""`ifeq` and its kin."""

from __future__ import annotations

from dataclasses import dataclass

from shoal.commands.make.console import Fatal
from shoal.commands.make.expansion import Expander
from shoal.commands.make.syntax import closing, first_word, split_arguments
from shoal.commands.make.words import SPACE

_TESTS = ("ifdef", "ifndef", "ifeq", "ifneq")
DIRECTIVES = frozenset((*_TESTS, "else", "endif"))


@dataclass(slots=True)
class _Open:
    skipping: bool
    settled: bool  # no later branch is to be taken
    had_else: bool = False


class Conditionals:
    """Those that are open in one makefile."""

    def __init__(self, make: Expander) -> None:
        self._make = make
        self.open: list[_Open] = []
        self.skipping = False

    def obey(self, word: str, rest: str) -> None:
        if word in _TESTS:
            self._make.process.afford(100 * len(self.open))
            taken = not self.skipping and self._holds(word, rest)
            self.open.append(_Open(skipping=not taken, settled=taken or self.skipping))
        elif not self.open:
            raise Fatal(f"extraneous '{word}'", self._make.place)
        elif word == "else":
            self._else(self.open[-1], rest)
        else:
            self._expect_end(word, rest)
            self.open.pop()
        self.skipping = bool(self.open) and self.open[-1].skipping

    def _else(self, conditional: _Open, rest: str) -> None:
        if conditional.had_else:
            raise Fatal("only one 'else' per conditional", self._make.place)
        word, arguments = first_word(rest)
        if word not in _TESTS:
            self._expect_end("else", rest)
            conditional.had_else = not word
        taken = not conditional.settled and (word not in _TESTS or self._holds(word, arguments))
        conditional.skipping = not taken
        conditional.settled |= taken

    def _expect_end(self, directive: str, rest: str) -> None:
        if rest.strip(SPACE):
            self._make.console.warn(f"extraneous text after '{directive}' directive", self._make.place)

    def _invalid(self) -> Fatal:
        return Fatal("invalid syntax in conditional", self._make.place)

    def _holds(self, test: str, text: str) -> bool:
        make = self._make
        if test in ("ifdef", "ifndef"):
            name, rest = first_word(make.expand(text))
            if rest:
                raise self._invalid()
            variable = make.scope.find(name)
            return bool(variable and variable.value) == (test == "ifdef")
        if text.startswith("("):
            end = closing(make.process, text, 0)
            sides = split_arguments(make.process, text[1:end], "(", 2)
            if end < 0 or len(sides) < 2:
                raise self._invalid()
            left, right, rest = sides[0].rstrip(" \t"), sides[1].lstrip(SPACE), text[end + 1 :]
        else:
            left, rest = self._quoted(text)
            right, rest = self._quoted(rest.lstrip(SPACE))
        self._expect_end(test, rest)
        return (make.expand(left) == make.expand(right)) == (test == "ifeq")

    def _quoted(self, text: str) -> tuple[str, str]:
        if not text.startswith(("'", '"')) or (end := text.find(text[0], 1)) < 0:
            raise self._invalid()
        return text[1:end], text[end + 1 :]
