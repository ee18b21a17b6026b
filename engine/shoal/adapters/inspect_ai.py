"""Inspect, which finds this module by an entry point: `Task(sandbox="shoal")`."""

from __future__ import annotations

import asyncio
import errno
from functools import lru_cache
from os import stat
from typing import Literal, overload

from shoal import Session, ShoalError, Snapshot
from shoal.adapters.backends.programs import (
    INDEPENDENT,
    Files,
    checked,
    failure,
    is_open,
    own_runtime,
    script_for,
    timed_out,
)
from shoal.extras import needs

with needs("inspect-ai"):
    from inspect_ai.util import (
        ExecResult,
        OutputLimitExceededError,
        SandboxEnvironment,
        SandboxEnvironmentConfigType,
        SandboxEnvironmentLimits,
        SandboxTimeoutError,
        SandboxUnavailableError,
        SandboxUserUnsupportedError,
        sandboxenv,
    )

__all__ = ["ShoalSandboxEnvironment"]


@lru_cache(4)
def _template(path: str, version: int) -> Session:
    return own_runtime().session(snapshot=Snapshot.load(path), user="root")


@sandboxenv(name="shoal")
class ShoalSandboxEnvironment(SandboxEnvironment):
    """Commands run as `user`, by default the session's. Only a session of root's can run them as anyone else."""

    def __init__(self, session: Session, *, user: str | None = None) -> None:
        super().__init__()
        self.session, self._user = checked(session), user
        self._owner = session.exec("/usr/bin/id -un", **INDEPENDENT).stdout.strip()

    @classmethod
    def for_sample(cls, config: SandboxEnvironmentConfigType | None) -> ShoalSandboxEnvironment:
        """`config` is the path of a saved session to start from. Override this for other limits, policies or files."""
        if config is None:
            session = own_runtime().session(user="root")
            session.exec("chown user: /workspace")
        elif isinstance(config, str):
            session = _template(config, stat(config).st_mtime_ns).fork()
        else:
            raise TypeError(f"the config of a shoal sandbox is the path of a saved session, not {config!r}")
        return cls(session, user="user")

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        return {"default": await asyncio.to_thread(cls.for_sample, config)}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            await asyncio.to_thread(environment.as_type(ShoalSandboxEnvironment).session.close)

    def _becoming(self, user: str | None) -> list[str]:
        """The words that run a command as this user."""
        if not is_open(self.session):
            raise SandboxUnavailableError("the session is closed")
        if (user := user or self._user) in (None, self._owner):
            return []
        if self._owner != "root":
            raise SandboxUserUnsupportedError(f"the session is {self._owner}'s, so nothing can run as {user}")
        if user.isdecimal():
            user = self.session.exec(script_for(["/usr/bin/id", "-un", user]), **INDEPENDENT).stdout.strip() or user
        return ["/usr/bin/runuser", "-u", user, "--"]

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        """`timeout_retry` and `concurrency` are for providers with a daemon and with host processes."""
        # Through `env`, so that the variables are not seen by what runs as root before it.
        assignments = [f"{name}={value}" for name, value in (env or {}).items()]
        launcher = ["/usr/bin/env", *(["-C", cwd] if cwd else []), "--", *assignments]
        script = script_for([*self._becoming(user), *launcher, "/usr/bin/bash", "-c", 'exec -- "$@"', "exec", *cmd])
        try:
            result = await self.session.aexec(script, stdin=input or b"", timeout=timeout, **INDEPENDENT)
        except ShoalError as problem:
            raise SandboxUnavailableError(str(problem)) from None
        most = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        if timed_out(result):
            raise SandboxTimeoutError(
                "the command timed out", (result.stdout + result.stderr)[-most:], reason="command"
            )
        if result.truncated or max(len(result.stdout_bytes), len(result.stderr_bytes)) > most:
            limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR
            raise OutputLimitExceededError(limit, (result.stdout + result.stderr)[:most])
        if result.exit_code == 126 and result.stderr.startswith("exec: ") and not result.stdout:
            if isinstance(refusal := failure(result, cmd[0]), PermissionError):
                raise refusal
        return ExecResult(result.ok, result.exit_code, result.stdout, result.stderr)

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        await asyncio.to_thread(Files(self.session, self._becoming(user)).write, file, contents)

    @overload
    async def read_file(self, file: str, text: Literal[True] = True, *, user: str | None = None) -> str: ...

    @overload
    async def read_file(self, file: str, text: Literal[False], *, user: str | None = None) -> bytes: ...

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> str | bytes:
        files = Files(self.session, self._becoming(user))
        try:
            data = await asyncio.to_thread(files.read, file, SandboxEnvironmentLimits.MAX_READ_FILE_SIZE)
        except OSError as problem:
            if problem.errno == errno.EFBIG:
                raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None) from None
            raise
        return data.decode() if text else data
