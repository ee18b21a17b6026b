"""A command that is compiled when it first runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shoal_grammar.nodes import Command, Sequence, SimpleCommand

if TYPE_CHECKING:
    from shoal.shell.interpreter import Action, Shell


class Body:
    """`final` is the simple command that it ends with, if any: a subshell may become that instead of starting it."""

    __slots__ = ("command", "final", "run")

    def __init__(self, command: Command) -> None:
        self.command = command
        last = command.commands[-1] if type(command) is Sequence and command.commands else command
        self.final = last if type(last) is SimpleCommand else None
        self.run: Action = self._compile_and_run

    def _compile_and_run(self, shell: Shell) -> int:
        self.run = run = commands.compile_command(self.command, shell)
        return run(shell)


# The compiler makes bodies in its turn, so it can be imported only once the class exists.
from shoal.shell.compiler import commands  # noqa: E402
