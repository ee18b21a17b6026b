"""`Runtime`: what sessions share. It holds the caches, the threads and the table of commands."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal
from weakref import WeakSet

from shoal.api.session import Session
from shoal.commands import registry
from shoal.commands.guests import Guests
from shoal.errors import ShoalError
from shoal.kernel import Program
from shoal.kernel.access import Rules
from shoal.kernel.filesystem import State
from shoal.kernel.limits import Ceilings
from shoal.kernel.pool import Pool
from shoal.kernel.system import HOME, PATH, system_folder, with_system
from shoal.policy.guard import enforce, screen
from shoal.shell import Loader, ShellState, bash

if TYPE_CHECKING:
    from shoal.api.seeding import Seed
    from shoal.calls.host_commands import Command, HostFunction
    from shoal.kernel.mounts import Mount
    from shoal.kernel.settings import Limits, Policy
    from shoal.kernel.trace import Event
    from shoal.state.snapshot import Snapshot

DEFAULT_ENV = {"HOME": HOME, "PATH": PATH, "USER": "user", "LANG": "C.UTF-8", "TZ": "UTC"}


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


class _Services:
    def __init__(self, guests: Guests, programs: Mapping[str, Program]) -> None:
        self.pool = Pool()
        self.guests = guests
        self.programs = programs


class Runtime:
    """Makes sessions, and may be shared between threads."""

    def __init__(
        self,
        *,
        limits: Limits | None = None,
        policy: Policy | None = None,
        commands: Mapping[str, HostFunction | Command] | None = None,
        python_packages: Iterable[str] = (),
        trace: Literal["off", "redacted", "raw"] = "off",
        on_event: Callable[[Event], object] | None = None,
        on_log: Callable[[dict[str, Any]], object] | None = None,
    ) -> None:
        if trace not in ("off", "redacted", "raw"):
            raise ValueError(f"trace must be 'off', 'redacted' or 'raw', not {trace!r}")
        if isinstance(python_packages, str):
            raise TypeError("python_packages must be a list of names, not one string")
        for name, callback in (("on_event", on_event), ("on_log", on_log)):
            if callback is not None and not callable(callback):
                raise TypeError(f"{name} must be a function, not {type(callback).__name__}")
        _check_settings(limits, policy)
        self._limits, self._ceilings, self._policy = limits, Ceilings(limits), policy or Rules()
        self._trace, self._on_event, self._on_log = trace, on_event, on_log
        self._observed = trace != "off" or on_log is not None
        self._commands = dict(commands or {})
        self._python_packages = tuple(python_packages)
        self._loader = Loader(screen, enforce)
        guests = Guests(self._python_packages)
        shell = _documented(partial(bash, loader=self._loader), "Run a bash script.")
        own: dict[str, Program] = {**guests.programs(), "bash": shell, "sh": shell}
        if self._commands:
            from shoal.calls.host_commands import as_program

            own |= {name: as_program(name, command) for name, command in self._commands.items()}
        self._services = _Services(guests, _Programs(own))
        self._usr = system_folder(self._services.programs, guests.library)
        self._blank = with_system(State({}), self._usr)
        self._default_shell = ShellState.initial(DEFAULT_ENV)
        self._sessions: WeakSet[Session] = WeakSet()
        self._closed = False

    def session(
        self,
        *,
        files: Mapping[str, Seed] | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        mounts: Iterable[Mount] = (),
        keep_shell: bool = True,
        snapshot: Snapshot | None = None,
        limits: Limits | None = None,
        policy: Policy | None = None,
    ) -> Session:
        """A filesystem and a shell of its own. `limits` and `policy` replace the runtime's."""
        if self._closed:
            raise ShoalError("the runtime is closed")
        _check_settings(limits, policy)
        ceilings = self._ceilings if limits is None else Ceilings(limits)
        session = Session(self, ceilings, policy or self._policy, keep_shell)
        if files or env or cwd is not None or mounts or snapshot is not None:
            from shoal.api.seeding import seed

            seed(session, files, env, cwd, mounts, snapshot)
        return session

    def warm(self, progress: Callable[[str], None] | None = None) -> None:
        """Compile Python, SQLite, JavaScript and jq now, not at their first use."""
        self._services.guests.warm(progress)

    def close(self) -> None:
        """End every session, job and thread."""
        self._closed = True
        sessions = [session for reference in tuple(self._sessions.data) if (session := reference())]  # type: ignore[attr-defined]
        for session in sessions:
            session._abort()
        for session in sessions:
            session.close()
        self._services.pool.close()
        self._services.guests.close()

    def __enter__(self) -> Runtime:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _documented(program: Program, summary: str) -> Program:
    program.__doc__ = summary
    return program


def _check_settings(limits: object, policy: object) -> None:
    if limits is None and policy is None:
        return
    from shoal.kernel.settings import Limits, Policy

    if not isinstance(limits, Limits | None):
        raise TypeError(f"limits must be a Limits, not {type(limits).__name__}")
    if not isinstance(policy, Policy | None):
        raise TypeError(f"policy must be a Policy, not {type(policy).__name__}")
