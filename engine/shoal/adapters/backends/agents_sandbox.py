"""Sessions as the sandboxes of the OpenAI Agents SDK's `SandboxAgent`."""

from __future__ import annotations

import asyncio
import io
import shlex
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Literal

from shoal import Session, ShoalError
from shoal.adapters.backends.programs import INDEPENDENT, Files, checked, is_open, own_runtime, script_for, timed_out
from shoal.extras import needs

with needs("openai-agents"):
    from agents import sandbox as sdk
    from agents.sandbox.session import BaseSandboxSession, SandboxSession, SandboxSessionState
    from agents.sandbox.session.sandbox_client import BaseSandboxClient
    from agents.sandbox.session.tar_workspace import shell_tar_exclude_args
    from agents.sandbox.snapshot import SnapshotBase


class _State(SandboxSessionState):
    type: Literal["shoal"] = "shoal"


class _Sandbox(BaseSandboxSession):
    def __init__(self, state: SandboxSessionState, session: Session, *, preserved: bool) -> None:
        self.state, self._session, self._running = state, session, False
        self._env: dict[str, str] = {}
        self._set_start_state_preserved(preserved)

    async def _prepare_backend_workspace(self) -> None:
        root = self.state.manifest.root
        await self._exec_checked_nonzero("/usr/bin/mkdir", "-p", "--", root)
        self._env, self._running = {**await self.state.manifest.environment.resolve(), "PWD": root}, True

    async def _shutdown_backend(self) -> None:
        """As when a container stops, the processes end and the files stay."""
        self._running = False
        with suppress(ShoalError):
            await asyncio.to_thread(self._session.restore, self._session.snapshot(), files=False)

    async def running(self) -> bool:
        return self._running and is_open(self._session)

    async def _exec_internal(self, *command: str | Path, timeout: float | None = None) -> sdk.ExecResult:
        script = script_for([str(word) for word in command])
        try:
            result = await self._session.aexec(script, env=self._env, timeout=timeout, **INDEPENDENT)
        except ShoalError as problem:
            raise sdk.ExecTransportError(command=command, cause=problem, retryable=False) from None
        if timed_out(result):
            raise sdk.ExecTimeoutError(command=command, timeout_s=timeout)
        return sdk.ExecResult(stdout=result.stdout_bytes, stderr=result.stderr_bytes, exit_code=result.exit_code)

    async def _validate_path_access(self, path: Path | str, *, for_write: bool = False) -> Path:
        return await self._validate_remote_path_access(path, for_write=for_write)

    def _files(self, user: str | sdk.User | None = None) -> Files:
        return Files(self._session, self._prepare_exec_command(shell=False, user=user))

    async def read(self, path: Path, *, user: str | sdk.User | None = None) -> io.IOBase:
        checked_path = await self._validate_path_access(path)
        try:
            return io.BytesIO(await asyncio.to_thread(self._files(user).read, checked_path.as_posix()))
        except FileNotFoundError as problem:
            raise sdk.WorkspaceReadNotFoundError(path=path, cause=problem) from None
        except OSError as problem:
            raise sdk.WorkspaceArchiveReadError(path=path, cause=problem) from None

    async def write(self, path: Path, data: io.IOBase, *, user: str | sdk.User | None = None) -> None:
        checked_path, content = await self._validate_path_access(path, for_write=True), data.read()
        if not isinstance(content, str | bytes):
            raise sdk.WorkspaceWriteTypeError(path=path, actual_type=type(content).__name__)
        try:
            await asyncio.to_thread(self._files(user).write, checked_path.as_posix(), content)
        except OSError as problem:
            raise sdk.WorkspaceArchiveWriteError(path=path, cause=problem) from None

    async def persist_workspace(self) -> io.IOBase:
        """By way of a file, since an archive can be more than a call may print."""
        root, archive = self.state.manifest.root, f"/tmp/workspace-{uuid.uuid4().hex}.tar"
        skipped = " ".join(shell_tar_exclude_args(self._persist_workspace_skip_relpaths()))
        try:
            await self._exec_checked_nonzero("/usr/bin/tar", *shlex.split(skipped), "-cf", archive, "-C", root, ".")
            return io.BytesIO(await asyncio.to_thread(self._session.fs.read_bytes, archive))
        except (OSError, sdk.SandboxError) as problem:
            raise sdk.WorkspaceArchiveReadError(path=Path(root), cause=problem) from None
        finally:
            with suppress(OSError, ShoalError):
                self._session.fs.remove(archive)

    async def hydrate_workspace(self, data: io.IOBase) -> None:
        root = self.state.manifest.root
        script = f"/usr/bin/mkdir -p -- {shlex.quote(root)} && /usr/bin/tar -xf - -C {shlex.quote(root)}"
        if not (result := await self._session.aexec(script, stdin=data.read(), atomic=True)).ok:
            raise sdk.WorkspaceArchiveWriteError(path=Path(root), context={"stderr": result.stderr})


class ShoalSandboxClient(BaseSandboxClient[None]):
    """For `SandboxRunConfig(client=...)`. Each sandbox is a fork of `template`, by default an empty session of root's.

    `sessions` has those that have not been deleted, by their `state.session_id`.
    """

    backend_id = "shoal"
    supports_default_options = True

    def __init__(self, template: Session | None = None) -> None:
        self._template = own_runtime().session(user="root") if template is None else checked(template)
        self.sessions: dict[uuid.UUID, Session] = {}

    async def create(
        self,
        *,
        snapshot: sdk.SnapshotSpec | SnapshotBase | None = None,
        manifest: sdk.Manifest | None = None,
        options: None = None,
    ) -> SandboxSession:
        if options is not None:
            raise TypeError("a shoal sandbox takes no options: set up the client's template instead")
        key, manifest = uuid.uuid4(), self._validate_manifest_for_create(manifest or sdk.Manifest())
        return await self.resume(
            _State(session_id=key, manifest=manifest, snapshot=sdk.resolve_snapshot(snapshot, str(key)))
        )

    async def resume(self, state: SandboxSessionState) -> SandboxSession:
        """The same session if this client still has it. Otherwise the SDK fills a new one from its own snapshot."""
        if not isinstance(state, _State):
            raise TypeError(f"that is the state of a {state.type} sandbox, not of a shoal one")
        state.assert_path_grants_rebound()
        if state.manifest.mount_targets() or any(grant.host_path for grant in state.manifest.extra_path_grants):
            raise ValueError(
                "a shoal sandbox takes no mounts or host paths from a manifest: mount them in the template"
            )
        key = state.session_id
        if not (preserved := key in self.sessions and is_open(self.sessions[key])):
            self.sessions[key], state.workspace_root_ready = self._template.fork(), False
        return self._wrap_session(_Sandbox(state, self.sessions[key], preserved=preserved))

    async def delete(self, session: SandboxSession) -> SandboxSession:
        if (ours := self.sessions.pop(session.state.session_id, None)) is not None:
            await asyncio.to_thread(ours.close)
        return session

    def deserialize_session_state(self, payload: dict[str, object]) -> SandboxSessionState:
        return self._deserialize_session_state_payload(payload, _State)
