"""What the command line asked for, and the session that it describes."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from shoal.api.runtime import Runtime
from shoal.api.session import Session, sandbox_of
from shoal.state.snapshot import Snapshot

if TYPE_CHECKING:
    from shoal.api.review import Choice
    from shoal.cli.state_file import StateFile
    from shoal.kernel.mounts import Mount
    from shoal.kernel.settings import Limits
    from shoal.kernel.trace import Event


class Settings:
    """The defaults. argparse fills in the rest."""

    door = "script"
    script: str | None = None
    words: Sequence[str] = ()
    mounts: Sequence[Mount] = ()
    exclude: Sequence[str] = ()
    only: Sequence[str] = ()
    env: Sequence[tuple[str, str]] = ()
    limits: Sequence[tuple[str, float | None]] = ()
    urls: Sequence[str] = ()
    methods: Sequence[str] = ()
    packages: Sequence[str] = ()
    state: str | None = None
    cwd: str | None = None
    user: str | None = None
    diff = apply = json = trace = skip_ignored = allow_install = False
    # speculate
    check: str | None = None
    pick: Any = "first"
    # mcp and chat
    tools = "default"
    ask: Any = None
    allow: Sequence[str] = ()
    scratch: Sequence[str] = ()
    allow_apply = False
    plain = False
    model: str | None = None
    base_url: str | None = None

    _state_file: StateFile | None = None

    @property
    def from_stdin(self) -> bool:
        return self.script is None and (not self.words or self.words[0] == "-")

    @property
    def at_prompt(self) -> bool:
        return self.door == "script" and self.from_stdin and os.isatty(0)

    def given_limits(self) -> Limits | None:
        if not self.limits:
            return None
        from shoal.kernel.settings import Limits

        return Limits(**dict(self.limits))  # type: ignore[arg-type]

    def runtime(self) -> Runtime:
        options: dict[str, Any] = {"python_packages": self.packages}
        options["limits"] = self.given_limits()
        if self.urls or self.allow_install:
            from shoal.kernel.settings import Network, Packages, Policy

            options["policy"] = Policy(
                network=Network(self.urls, ("GET", "HEAD", *self.methods)) if self.urls else None,
                packages=Packages.of_host() if self.allow_install else None,
            )
        if self.trace:
            options |= {"trace": "redacted", "on_event": _print_event}
        return Runtime(**options)

    def session(self, runtime: Runtime) -> Session:
        """With `--state`, the file is this run's alone from now until `release`."""
        saved = None
        if self.state is not None:
            from shoal.cli.state_file import StateFile  # most runs have none, and start sooner without it

            self._state_file = file = StateFile(self.state)
            file.acquire()
            if os.path.exists(file.path):
                saved = Snapshot.load(file.path, limits=self.given_limits())
        mounts = [*map(self._excluding, self.mounts)]
        session = runtime.session(mounts=mounts, env=dict(self.env), snapshot=saved, cwd=self.cwd, user=self.user)
        if os.isatty(2):
            sandbox_of(session).services.guests.on_progress = report
        return session

    def _excluding(self, mount: Mount) -> Mount:
        from dataclasses import replace

        lock = [] if self._state_file is None else self._state_file.lock_patterns(mount.source)
        return replace(mount, exclude=[*self.exclude, *lock])

    def selection(self, session: Session) -> Choice:
        from shoal.api.review import Choice, first_cwd  # only when there are changes to show

        return Choice([os.path.join(first_cwd(session), path) for path in self.only] or None, not self.skip_ignored)

    def save(self, session: Session) -> None:
        if self._state_file is not None:
            self._state_file.save(session)

    def release(self) -> None:
        if self._state_file is not None:
            self._state_file.release()

    def timeout(self, usual: float | None) -> float | None:
        return dict(self.limits).get("timeout", usual)


def report(message: str) -> None:
    print(f"shoal: {message}", file=sys.stderr, flush=True)


def _print_event(event: Event) -> None:
    import json

    print(json.dumps(event.to_dict()), file=sys.stderr, flush=True)
