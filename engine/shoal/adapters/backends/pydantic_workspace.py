"""A session as a workspace of Pydantic AI's. It does its file operations with commands."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

from shoal import Result, Session, ShoalError
from shoal.adapters.backends.programs import INDEPENDENT, checked, failure, is_open, script_for, timed_out
from shoal.extras import needs
from shoal.text.codec import decode

with needs("pydantic-ai"):
    from pydantic_ai import RunContext
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.workspaces import (
        CommandResult,
        WorkspaceCommand,
        WorkspaceOutputLimitError,
        WorkspaceRef,
        WorkspaceTimeoutError,
        WorkspaceUnavailableError,
    )

_PROVIDER = "shoal"


class ShoalWorkspace:
    """For `agent.run(workspace=...)`. A function in place of the session is called at the first use."""

    def __init__(self, session: Session | Callable[[], Session]) -> None:
        self._source = session if callable(session) else checked(session)
        self._folder: str | None = None
        self.ref = None if callable(session) else WorkspaceRef(provider=_PROVIDER, id=session.id)

    @property
    def session(self) -> Session:
        if callable(self._source):
            self._source = checked(self._source())
            self.ref = WorkspaceRef(provider=_PROVIDER, id=self._source.id)
        return self._source

    async def working_dir(self) -> str:
        """Where the session was at the first use, wherever its own calls take it later."""
        if self._folder is None or not is_open(self.session):
            self._folder = (await self._run(":", None, None)).cwd
        return self._folder

    async def run(
        self,
        command: WorkspaceCommand,
        *,
        shell: bool = False,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        if shell != isinstance(command, str):
            raise TypeError("a command is a string with shell=True, and otherwise a list of words")
        if timeout is not None and not 0 < timeout < math.inf:
            raise ValueError(f"timeout must be a finite number above 0, not {timeout!r}")
        script = command if isinstance(command, str) else script_for(command)
        result = await self._run(script, {"PWD": await self.working_dir(), **(env or {})}, timeout)
        stdout, stderr = result.stdout, result.stderr
        if timed_out(result):
            raise WorkspaceTimeoutError("the command timed out", stdout=stdout, stderr=stderr)
        if result.truncated:
            limit = max(len(result.stdout_bytes), len(result.stderr_bytes))
            raise WorkspaceOutputLimitError("the command wrote too much", limit=limit, stdout=stdout, stderr=stderr)
        return CommandResult(exit_code=result.exit_code, stdout=stdout, stderr=stderr)

    async def realpath(self, path: str) -> str:
        result = await self._run(script_for(["/usr/bin/realpath", "-m", "--", path]), None, None)
        if not result.ok:
            raise failure(result, path)
        return decode(result.stdout_bytes).removesuffix("\n")

    async def _run(self, script: str, env: Mapping[str, str] | None, timeout: float | None) -> Result:
        try:
            result = await self.session.aexec(script, env=env, timeout=timeout, **INDEPENDENT)
            if is_open(self.session):
                return result
        except ShoalError:
            if is_open(self.session):
                raise
        raise WorkspaceUnavailableError("the session is closed")


class ShoalWorkspaces(AbstractCapability[Any]):
    """A capability that gives each conversation its own fork of a session. `sessions` has them, by their refs' ids."""

    def __init__(self, template: Session) -> None:
        self._template = checked(template)
        self.sessions: dict[str, Session] = {}

    def get_workspace(self, ctx: RunContext[Any] | None, *, ref: WorkspaceRef | None) -> ShoalWorkspace | None:
        if ref is None:
            return ShoalWorkspace(self._fork)
        if ref.provider != _PROVIDER:
            return None
        workspace = ShoalWorkspace(lambda: self._find(ref.id))
        workspace.ref = ref
        return workspace

    def _fork(self) -> Session:
        session = self._template.fork()
        return self.sessions.setdefault(session.id, session)

    def _find(self, key: str) -> Session:
        if key not in self.sessions:
            raise WorkspaceUnavailableError(f"there is no session {key} in this process")
        return self.sessions[key]
