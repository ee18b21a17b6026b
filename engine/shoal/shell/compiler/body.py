"""Commands that are compiled when they first run."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from shoal_grammar.nodes import AndOr, Command, Group, Sequence

if TYPE_CHECKING:
    from shoal.shell.interpreter import Action, Shell

Compile = Callable[[Command], "Action"]


class Deferred:
    """A branch, which a script may never take."""

    __slots__ = ("_compile", "run")

    def __init__(self, compile_: Callable[[Shell], Action]) -> None:
        self._compile = compile_
        self.run: Action = self._compile_and_run

    def _compile_and_run(self, shell: Shell) -> int:
        self.run = run = self._compile(shell)
        return run(shell)


class Body:
    """`final` is the command that it ends with. A subshell need keep nothing for after that, and may even become it."""

    __slots__ = ("command", "final", "run")

    def __init__(self, command: Command) -> None:
        self.command = command
        final = command
        while type(final) is Group or (isinstance(final, (Sequence, AndOr)) and final.commands):
            final = final.body if isinstance(final, Group) else final.commands[-1]
        self.final = final
        self.run: Action = self._compile_and_run

    def _compile_and_run(self, shell: Shell) -> int:
        self.run = run = shell.language.compile_command(self.command, shell)
        return run(shell)
