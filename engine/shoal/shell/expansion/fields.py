"""Field splitting: from the expanded pieces of a word to the arguments that they make."""

from __future__ import annotations

import re
from collections.abc import Callable

from shoal.shell.expansion.pieces import BOUNDARY, EXPANDED, FIELD_COST, LITERAL, QUOTED, Piece, may_glob
from shoal.shell.interpreter import Shell
from shoal.shell.variables.reading import field_separators
from shoal.shell.variables.specials import DEFAULT_IFS
from shoal.text.budget import Budget
from shoal.text.caches import compile_regex, remembered
from shoal.text.pacing import SLICE, mapped, paced, split, split_by

SPLIT_OR_MATCHED = frozenset(DEFAULT_IFS + "*?[(")


class Separators:
    """One value of IFS."""

    __slots__ = ("_pattern", "blanks", "is_default", "others")

    def __init__(self, characters: str, budget: Budget | None = None) -> None:
        self.is_default = characters == DEFAULT_IFS
        distinct = mapped(budget, characters, lambda part: "".join(set(part)))
        distinct = "".join(set(distinct))
        self.blanks = "".join(char for char in distinct if char in " \t\n\r\f\v")
        self.others = "".join(char for char in distinct if char not in self.blanks)
        self._pattern: re.Pattern[str] | None = None

    def pattern(self) -> re.Pattern[str]:
        """Matches what separates two fields."""
        if self._pattern is None:
            blanks, others = (f"[{re.escape(chars)}]" if chars else "(?!)" for chars in (self.blanks, self.others))
            both = f"{blanks}*+{others}{blanks}*+|{blanks}++" if self.others else f"{blanks}++"
            self._pattern = compile_regex(both if self.blanks else others)
        return self._pattern

    def split(self, shell: Shell, text: str) -> tuple[bool, list[str], bool]:
        """The fields of `text`, and whether a separator comes before the first and after the last."""
        if len(text) > 1024:
            characters = self.blanks + self.others
            count = sum(map(text.count, characters)) if len(characters) < 20 else len(text)
            shell.spend(text.__sizeof__() + FIELD_COST * count)
        core = text.strip(self.blanks)
        if not core:
            return bool(text), [], False
        leading, trailing = text[0] in self.blanks and core[0] not in self.others, text[-1] in self.blanks
        if not self.others:
            if not self.blanks:
                return False, [text], False
            for blank in self.blanks[1:]:
                core = core.replace(blank, self.blanks[0])
            if len(core) > SLICE:
                return (
                    leading,
                    list(filter(None, paced(shell.process, split(shell.process, core, self.blanks[0])))),
                    trailing,
                )
            return leading, list(filter(None, core.split(self.blanks[0]))), trailing
        simple = len(self.others) == 1 and not self.blanks
        fields = split(shell.process, core, self.others) if simple else split_by(shell.process, self.pattern(), core)
        if core[-1] in self.others:
            fields.pop()
            trailing = True
        return leading, fields, trailing


_remembered = remembered(64)(Separators)


_DEFAULT = Separators(DEFAULT_IFS)


def separators_for(characters: str, budget: Budget | None = None) -> Separators:
    if characters == DEFAULT_IFS:
        return _DEFAULT
    return _remembered(characters) if len(characters) < 100 else Separators(characters, budget)


def splitting(expansion: Callable[[Shell], str]) -> Callable[[Shell], list[str]]:
    """For a word that is one unquoted expansion. A fast path beside `make_fields`."""

    def fields(shell: Shell) -> list[str]:
        text = expansion(shell)
        variable = shell.variables.table.get("IFS")
        if variable is not None and variable.value == DEFAULT_IFS:
            if text.isalnum():
                return [text]
            if len(text) < 1000 and text.isprintable() and not may_glob(text):
                return text.split()  # The only blank that is printable is the space.
        if may_glob(text):
            return make_fields(shell, [(text, EXPANDED)])
        return separators_for(field_separators(shell), shell.process).split(shell, text)[1]

    return fields


def make_fields(shell: Shell, pieces: list[Piece], globbing: bool = True) -> list[str]:
    """Split the pieces of one word, and expand the fields that are patterns."""
    fields = _Fields(shell, globbing and "noglob" not in shell.options)
    run: list[str] = []
    for piece in pieces:
        if piece[1] == EXPANDED:
            run.append(piece[0])
            continue
        if run:
            fields.add_expanded(shell.join(run))
            run = []
        if piece[1] == BOUNDARY:
            fields.close()
        else:
            fields.current.append(piece)
    if run:
        fields.add_expanded(shell.join(run))
    fields.close()
    return fields.done


class _Fields:
    __slots__ = ("_globbing", "_shell", "current", "done")

    def __init__(self, shell: Shell, globbing: bool) -> None:
        self.done: list[str] = []
        self.current: list[Piece] = []
        self._shell = shell
        self._globbing = globbing

    def add_expanded(self, text: str) -> None:
        leading, fields, trailing = separators_for(field_separators(self._shell), self._shell.process).split(
            self._shell, text
        )
        if leading:
            self.close()
        if not fields:
            return
        self.current.append((fields[0], LITERAL))
        if len(fields) > 1:
            self.close()
            if self._globbing and may_glob(text):
                for field in fields[1:-1]:
                    self.current.append((field, LITERAL))
                    self.close()
            else:
                self.done += fields[1:-1]
            self.current.append((fields[-1], LITERAL))
        if trailing:
            self.close()

    def close(self) -> None:
        current, self.current = self.current, []
        if not current:
            return
        self._shell.process.tick()
        text = current[0][0] if len(current) == 1 else self._shell.join([piece[0] for piece in current])
        if self._globbing and may_glob(text) and any(kind != QUOTED and may_glob(piece) for piece, kind in current):
            from shoal.shell.expansion.pathnames import expand_field

            self.done += expand_field(self._shell, current, text)
        else:
            self.done.append(text)
