"""What a shell keeps from one call to the next."""

from __future__ import annotations

from collections.abc import Mapping
from time import time

from shoal.shell.functions import Function
from shoal.shell.options import DEFAULTS
from shoal.shell.variables.specials import NOT_IMPORTED, STARTING_TABLE
from shoal.shell.variables.table import EXPORTED, NOBODY, SPECIAL, Variable


class ShellState:
    """Never changed once it is returned, so sessions and forks share it.

    As JSON it is an object of:

    - `variables`: each name with `[attributes, value]`, or with null if a new shell has it and it was unset.
      The attributes are `declare`'s letters. The value is null, a string, or for an array an object whose keys are its
      subscripts. Variables that are as in a new shell are left out.
    - `functions`: each name with `[attributes, file, source]`, where `source` is its definition.
    - `aliases`: each name with its text.
    - `options`: the names of the `shopt` options that are on.
    - `directories`: the stack of `pushd`, without the working folder.
    """

    __slots__ = ("aliases", "directories", "exported", "final", "functions", "options", "size", "started", "table")

    def __init__(self, table: dict[str, Variable], exported: Mapping[str, str], base: ShellState | None = None) -> None:
        self.table = table
        self.exported = exported
        self.final = exported
        self.functions: Mapping[str, Function] = base.functions if base else {}
        self.aliases: Mapping[str, str] = base.aliases if base else {}
        self.options: frozenset[str] = base.options if base else DEFAULTS
        self.directories: tuple[str, ...] = base.directories if base else ()
        self.size: int = base.size if base else 0  # Its charge against `memory_bytes`.
        self.started: float = base.started if base else 0  # When SECONDS was 0, or 0 before the first call.

    @staticmethod
    def initial(env: Mapping[str, str]) -> ShellState:
        return ShellState(STARTING_TABLE, {}).with_exported({"SHLVL": "1", **env})

    def with_exported(self, env: Mapping[str, str]) -> ShellState:
        """A state that has these variables too, as far as a shell takes them from its environment."""
        table, exported = self.table.copy(), dict(self.exported)
        for name, value in env.items():
            if name not in NOT_IMPORTED:
                table[name] = Variable(value, EXPORTED | (SPECIAL if name == "PATH" else 0), NOBODY)
                exported[name] = value
        return ShellState(table, exported, self)

    def start_time(self) -> float:
        return self.started or time()

    def environment(self) -> dict[str, str]:
        """The exported variables."""
        return dict(self.exported)

    def final_environment(self) -> dict[str, str]:
        """The exported variables as the call ended, with those that held for that call only."""
        return dict(self.final)
