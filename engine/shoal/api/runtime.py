"""`Runtime`: where sessions come from."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal
from weakref import ref

from shoal.api.session import Session
from shoal.calls.sandbox import Sandbox
from shoal.calls.services import Listeners, RuntimeServices
from shoal.errors import ShoalError
from shoal.kernel.access import Rules
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.limits import Ceilings
from shoal.state.snapshot import Snapshot
from shoal.text.caches import forget_all

if TYPE_CHECKING:
    from shoal.api.seeding import Seed
    from shoal.calls.host_commands import Command, HostFunction
    from shoal.kernel.mounts import Mount
    from shoal.kernel.settings import Limits, Policy
    from shoal.kernel.trace import Event


class Runtime:
    """Makes sessions, and may be shared between threads."""

    def __init__(
        self,
        *,
        limits: Limits | None = None,
        policy: Policy | None = None,
        commands: Mapping[str, HostFunction | Command] | None = None,
        python_packages: Iterable[str] = (),
        packs: Iterable[str] | None = None,
        trace: Literal["off", "redacted", "raw"] = "off",
        on_event: Callable[[Event], object] | None = None,
        on_log: Callable[[dict[str, Any]], object] | None = None,
    ) -> None:
        if trace not in ("off", "redacted", "raw"):
            raise ValueError(f"trace must be 'off', 'redacted' or 'raw', not {trace!r}")
        if isinstance(python_packages, str):
            raise TypeError("python_packages must be a list of names, not one string")
        chosen = None if packs is None else tuple(packs)
        if isinstance(packs, str) or not all(isinstance(name, str) for name in chosen or ()):
            raise TypeError(f"packs must be a list of names or None, not {packs!r}")
        for name, callback in (("on_event", on_event), ("on_log", on_log)):
            if callback is not None and not callable(callback):
                raise TypeError(f"{name} must be a function, not {type(callback).__name__}")
        _check_settings(limits, policy)
        self._ceilings, self._policy = Ceilings(limits), policy or Rules()
        self._services = RuntimeServices(
            dict(commands or {}), tuple(python_packages), chosen, Listeners(trace, on_event, on_log)
        )
        self._sandboxes: set[ref[Sandbox]] = set()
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
        user: str | None = None,
        commands: Mapping[str, HostFunction | Command] | None = None,
    ) -> Session:
        """A filesystem and a shell of its own. `limits` and `policy` replace the runtime's, and `commands` add to them.

        `user` is "user" unless the snapshot had another, and may be "root" or any account that the snapshot has.
        """
        if self._closed:
            raise ShoalError("the runtime is closed")
        _check_settings(limits, policy)
        services = self._services.with_commands(dict(commands)) if commands else self._services
        filesystem = FileSystem(services.blank, self._ceilings if limits is None else Ceilings(limits))
        sandbox = Sandbox(services, self._sandboxes, filesystem, policy or self._policy, services.context, keep_shell)
        if files or env or cwd is not None or mounts or snapshot is not None or user is not None:
            from shoal.api.seeding import seed  # a blank session starts sooner without it

            seed(sandbox, files, env, cwd, mounts, snapshot, user)
        return Session(sandbox)

    def warm(self, progress: Callable[[str], None] | None = None) -> None:
        """Compile Python, SQLite, JavaScript and jq now, not at their first use."""
        self._services.guests.warm(progress)

    def close(self) -> None:
        """End every session, job and thread."""
        self._closed = True
        sandboxes = [sandbox for reference in self._sandboxes.copy() if (sandbox := reference())]
        for sandbox in sandboxes:
            sandbox.abort()
        for sandbox in sandboxes:
            sandbox.close()
        self._services.pool.close()
        self._services.guests.close()
        forget_all()

    def __del__(self) -> None:
        forget_all()

    def __enter__(self) -> Runtime:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _check_settings(limits: object, policy: object) -> None:
    if limits is None and policy is None:
        return
    from shoal.kernel.settings import Limits, Policy

    if not isinstance(limits, Limits | None):
        raise TypeError(f"limits must be a Limits, not {type(limits).__name__}")
    if not isinstance(policy, Policy | None):
        raise TypeError(f"policy must be a Policy, not {type(policy).__name__}")
