"""What the sessions of one runtime share: the caches, the threads and the table of commands."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from shoal.commands import registry
from shoal.commands.guests import Guests
from shoal.kernel import Program
from shoal.kernel.filesystem import State
from shoal.kernel.pool import Pool
from shoal.kernel.system import FIRST_FOLDER, HOME, USERS_PATH, system_folder, with_system
from shoal.policy.guard import enforce, screen
from shoal.shell import Loader, ShellState, bash
from shoal.state.value import Context

if TYPE_CHECKING:
    from shoal.calls.host_commands import Command, HostFunction
    from shoal.kernel.trace import Event

DEFAULT_ENV = {"HOME": HOME, "PATH": USERS_PATH, "USER": "user", "LANG": "C.UTF-8", "TZ": "UTC"}
_NAMES = {name: declaration.names for name, declaration in registry.DECLARATIONS.items()}
_SHELLS_OWN = (("bash", "sh"), ("test", "["), ("source", "."), ("declare", "typeset"), ("mapfile", "readarray"))
_NAMES |= {name: names for names in _SHELLS_OWN for name in names}


class Listeners(NamedTuple):
    trace: str = "off"
    on_event: Callable[[Event], object] | None = None
    on_log: Callable[[dict[str, Any]], object] | None = None


class _Programs(Mapping[str, Program]):
    """Every command by name. A built-in one is imported when it first runs."""

    def __init__(self, own: dict[str, Program]) -> None:
        self._loaded = own
        self._names = frozenset({*registry.NAMES, *own})

    def __getitem__(self, name: str) -> Program:
        program = self._loaded.get(name)
        if program is None:
            if name not in self._names:
                raise KeyError(name)
            program = self._loaded[name] = registry.load(name)
        return program

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._names))

    def __len__(self) -> int:
        return len(self._names)


class RuntimeServices:
    def __init__(
        self,
        commands: Mapping[str, HostFunction | Command],
        python_packages: tuple[str, ...],
        packs: tuple[str, ...] | None,
        listeners: Listeners,
    ) -> None:
        self.python_packages, self.packs = python_packages, packs
        self.listeners = listeners
        self.observed = listeners.trace != "off" or listeners.on_log is not None
        self.pool = Pool()
        self.loader = Loader(screen, enforce)
        self.guests = Guests(python_packages, packs)
        self.context = Context(ShellState.initial(DEFAULT_ENV), folder=FIRST_FOLDER)
        self._install(commands)

    def with_commands(self, commands: Mapping[str, HostFunction | Command]) -> RuntimeServices:
        """For a session that has these too. It shares all else."""
        other = object.__new__(RuntimeServices)
        vars(other).update(vars(self))
        other._install({**self.commands, **commands})
        return other

    def _install(self, commands: Mapping[str, HostFunction | Command]) -> None:
        self.commands = commands
        shell = partial(bash, loader=self.loader)
        shell.__doc__ = bash.__doc__
        own: dict[str, Program] = {**self.guests.programs(), "bash": shell, "sh": shell}
        if commands:
            from shoal.calls.host_commands import as_program  # it loads `inspect`, which is slow

            own |= {name: as_program(name, command) for name, command in commands.items()}
        self.programs = _Programs(own)
        self.blank = with_system(State({}), system_folder(self.programs, self.guests.library))

    def names_of(self, command: str) -> tuple[str, ...]:
        return _NAMES.get(command, (command,))
