"""`BashTool`: from a model's arguments to a result, by way of the gate and a backend."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from shoal.api.review import first_cwd
from shoal.api.runtime import Runtime
from shoal.api.session import Session
from shoal.errors import ConflictError, ShoalError
from shoal.kernel.limits import check_amount
from shoal.policy import analyze
from shoal.text.sendable import sendable
from shoal.tool import description
from shoal.tool.approvals import Approver, Ask, Gate, Security
from shoal.tool.arguments import BadArguments, checked
from shoal.tool.awaiting import awaited
from shoal.tool.backend import Backend
from shoal.tool.invocation import Direct, Invocation, Listener
from shoal.tool.local import LocalBackend
from shoal.tool.results import MOST_IMAGE_BYTES, MOST_IMAGES, ImageLoader, ToolResult, images_in, joined
from shoal.tool.runs import Run
from shoal.tool.sandbox import SandboxBackend, SandboxRun, read_file
from shoal.tool.scripts import read_under
from shoal.tool.store import OutputLimits, OutputStore, TemporaryStore, Window
from shoal.tool.task_table import MOST_RUNNING, TaskTable
from shoal.tool.tasks import TaskTool
from shoal.tool.transcript import Transcript

_HEALING_ATTEMPTS = 4


class BashTool:
    """Nothing runs until `security` is "allowlist" or "full". docs/tool.md goes through the options."""

    name = "bash"

    def __init__(
        self,
        session: Session | None = None,
        *,
        backend: Backend | None = None,
        security: Security = "deny",
        ask: Ask = "off",
        allowlist: Iterable[str] = (),
        approve: Approver | None = None,
        host_backend: Backend | None = None,
        allow_unsandboxed: bool = False,
        timeout: float | None = 120,
        task_timeout: float | None = 3600,
        background_after: float | None = None,
        heal: bool = False,
        on_event: Listener | None = None,
        task_expiry: float | None = 1800,
        output_limits: OutputLimits | None = None,
        output_store: OutputStore | None = None,
        load_image: ImageLoader | None = None,
        scratch: Iterable[str] = (),
    ) -> None:
        self._gate = Gate(security, ask, allowlist, approve, scratch)
        times = {"timeout": timeout, "task_timeout": task_timeout, "background_after": background_after}
        for name, seconds in (times | {"task_expiry": task_expiry}).items():
            check_amount(name, seconds)
        if session is not None and backend is not None:
            raise ValueError("give a session or a backend, not both")
        if not all(isinstance(given, Backend | None) for given in (backend, host_backend)):
            raise TypeError("a backend needs `id`, `capabilities` and `start`")
        if (ask == "on-change" or heal) and not isinstance(backend, SandboxBackend | None):
            raise ValueError(
                f"{'heal' if heal else 'on-change'} needs a backend that can fork, which only the sandbox can"
            )
        self._own_runtime = Runtime() if session is None and backend is None else None
        self._backend = backend or SandboxBackend(session or (self._own_runtime or Runtime()).session())
        self.session = self._backend.session if isinstance(self._backend, SandboxBackend) else None
        self._host_backend = host_backend if allow_unsandboxed else None
        self._timeout, self._background_after, self._heal = timeout, background_after, heal
        self._on_event, self._load_image = on_event, load_image
        self._limits, self._store = output_limits or OutputLimits(), output_store or TemporaryStore()
        self._window = None if self.session is None else Window(self.session)
        self._table = TaskTable(task_timeout, task_expiry, self._transcript, self._store.remove)
        self._closed, self._busy = threading.Event(), threading.Condition()
        self._callers: list[int] = []
        self.tasks = TaskTool(self._table, timeout)
        self.parameters = description.parameters(timeout, self._host_backend is not None)

    @property
    def description(self) -> str:
        return sendable(
            description.describe(self.session, self._backend, self._gate, self._timeout, self._background_after)
        )

    @property
    def audit(self) -> list[dict[str, Any]]:
        """The last 10,000 decisions, oldest first, ready for JSON."""
        return list(self._gate.audit)

    def execute(
        self,
        arguments: object,
        *,
        call_id: str | None = None,
        cancel: threading.Event | None = None,
        on_update: Listener | None = None,
    ) -> ToolResult:
        """`arguments` is a dict, or its JSON. `on_update` hears this call's events until it returns."""
        return self._execute(arguments, call_id, cancel, on_update)

    def _execute(
        self,
        arguments: object,
        call_id: str | None,
        cancel: threading.Event | None,
        on_update: Listener | None,
        direct: Direct | None = None,
        atomic: bool = False,
    ) -> ToolResult:
        if self._closed.is_set():
            raise ShoalError("the tool is closed")
        try:
            given = checked(arguments, description.parameters(self._timeout, True), self.parameters)
            call = self._invocation(given, call_id, cancel, on_update)
            call.direct, call.atomic = direct, atomic
        except BadArguments as problem:
            return ToolResult(str(problem), True, {"call_id": call_id, "status": "invalid", "exit_code": None})
        self._callers.append(threading.get_ident())
        try:
            if given.get("unsandboxed") and self._host_backend is None:
                return _refusal(
                    call, self._gate.record(call, "deny", "the harness does not let commands leave the sandbox")
                )
            return self._dispatch(call, given.get("run_in_background", False))
        except (ShoalError, OSError, ValueError) as problem:
            if atomic and isinstance(problem, ConflictError):
                raise  # the caller can try again
            call.emit("execution.failed", exit_code=None, error=str(problem))
            return ToolResult(
                f"The command could not be completed: {problem}", True, call.details() | {"status": "failed"}
            )
        finally:
            call.listeners = [self._on_event] if self._on_event else []
            with self._busy:
                self._callers.remove(threading.get_ident())
                self._busy.notify_all()

    async def aexecute(
        self,
        arguments: object,
        *,
        call_id: str | None = None,
        cancel: threading.Event | None = None,
        on_update: Listener | None = None,
    ) -> ToolResult:
        """Cancelling the awaiting task ends the command. An async approver runs on this loop."""
        return await awaited(
            lambda stop: self.execute(arguments, call_id=call_id, cancel=stop, on_update=on_update), cancel
        )

    def _invocation(
        self, given: dict[str, Any], call_id: str | None, cancel: threading.Event | None, on_update: Listener | None
    ) -> Invocation:
        if not given["command"].strip():
            raise BadArguments("`command` is empty. Give the bash script to run.")
        if not given.get("timeout", 1) > 0:
            raise BadArguments("`timeout` must be a number of seconds above 0.")
        most = self._table.timeout if given.get("run_in_background") else self._timeout
        host = self._host_backend if given.get("unsandboxed") else None
        backend = host or self._backend
        local = backend.cwd if isinstance(backend, LocalBackend) else None
        return Invocation(
            id=call_id or f"call-{os.urandom(6).hex()}",
            command=given["command"],
            description=given.get("description"),
            timeout=min((each for each in (given.get("timeout"), most) if each is not None), default=None),
            analysis=analyze(
                given["command"], root=local or (first_cwd(self.session) if self.session else "/workspace")
            ),
            backend=backend,
            escalated=host is not None,
            cancels=[self._closed, *([cancel] if cancel else [])],
            listeners=[listener for listener in (self._on_event, on_update) if listener],
        )

    def _transcript(self) -> Transcript:
        def create() -> str:
            path = self._store.create()
            if self._window is not None:
                self._window.add(path)
            return path

        return Transcript(self._limits, create)

    def _dispatch(self, call: Invocation, background: bool) -> ToolResult:
        gate = self._gate
        if call.cancelled:
            return ToolResult("The call was cancelled before it ran.", True, call.details() | {"status": "killed"})
        if self._window is not None:
            self._window.refresh()
        because = "it cannot be tried in a fork first"
        if gate.ask == "on-change" and gate.security != "deny" and not background and not call.escalated:
            run, trial = self._try(call)
            if call.atomic and run.status != "completed":
                return self._result(run)
            if trial.needs is None or run.killed:
                refusal = self._keep(run, trial)
                return _refusal(call, refusal, run) if refusal else self._conclude(run)
            because = f"it needs {trial.needs}, which a fork cannot undo"
        if refusal := gate.admit(call, because):
            return _refusal(call, refusal)
        if call.atomic:
            run, trial = self._try(call)
            if run.status == "completed" and trial.preview is not None:
                trial.preview.accept()
            return self._result(run)
        run = Run(call, self._transcript())
        if background:
            if self._table.full:
                raise ShoalError(f"{MOST_RUNNING} tasks are running already; wait for one, or kill it")
            self._table.name(run)
            run.start(call.backend.start, stdin=call.backend.capabilities.stdin, background=True)
            return self._to_background(run, "Started in the background")
        patience = None if call.direct and call.direct.cell else self._background_after  # A task keeps no variables.
        start = call.backend.start
        if call.direct is not None and self.session is not None:
            start = partial(SandboxRun, self.session, trial=False, direct=call.direct)
        run.start(start, stdin=patience is not None and call.backend.capabilities.stdin)
        if self._follow(run, patience):
            return self._conclude(run)
        run.running.background(self._table.timeout)
        return self._to_background(run, f"Still running after {patience:g} seconds, so it goes on in the background")

    def _follow(self, run: Run, patience: float | None) -> bool:
        """Wait in the foreground. False if the command is to become a task instead."""
        if patience is not None and run.call.timeout is not None and patience >= run.call.timeout:
            patience = None
        try:
            while (ended := run.watch(0.02)) is None:
                if run.call.cancelled:
                    run.signal("KILL")
                elif patience is not None and run.duration >= patience and not self._table.full:
                    return False
        except BaseException:  # Ctrl-C
            run.signal("KILL")
            raise
        run.finish(ended)
        return True

    def _to_background(self, run: Run, opening: str) -> ToolResult:
        self._table.add(run)
        text, run.polled = run.transcript.since(0) if opening.startswith("Still") else ("", 0)
        note = f"{opening}, as {run.task_id}. Follow it with the tasks tool."
        return ToolResult(joined(text, [note]), False, run.details() | {"status": "running", "exit_code": None})

    def _try(self, call: Invocation) -> tuple[Run, SandboxRun]:
        assert self.session is not None
        run = Run(call, self._transcript())
        run.start(partial(SandboxRun, self.session, trial=True, direct=call.direct))
        self._follow(run, None)
        assert isinstance(run.running, SandboxRun)
        return run, run.running

    def _keep(self, run: Run, trial: SandboxRun, *, guessed: bool = False) -> str | None:
        """Adopt what a trial did, or return why not. No rule vouches for the changes of a command that was guessed."""
        gate, call, preview = self._gate, run.call, trial.preview
        if preview is None:
            return gate.record(call, "deny", f"its changes cannot be shown ({run.transcript.text()[-200:].strip()})")
        if run.killed:
            return gate.record(call, "deny", "it was cancelled") if preview.changes else None
        if not preview.changes or gate.only_scratch(preview.changes):
            reason = "it changed only scratch paths" if preview.changes else "it changed no file"
            refusal = gate.admit(call) if guessed and gate.ask != "on-change" else gate.record(call, "allow", reason)
        elif not guessed and call.analysis.kind in ("mutating", "sed") and gate.covers(call):
            refusal = gate.record(call, "allow", "the allowlist covers it")
        elif guessed and gate.security == "allowlist" and gate.ask == "off" and not gate.covers(call):
            refusal = gate.admit(call)
        else:
            reason = "it is a correction of a failed command, and changes files" if guessed else "it changes files"
            refusal = gate.request(call, reason, preview.changes)
        try:
            if refusal is None:
                preview.accept()
        except ConflictError as conflict:
            if call.atomic:
                raise
            return gate.record(call, "deny", str(conflict))
        return refusal

    def _conclude(self, run: Run) -> ToolResult:
        assert run.exit is not None
        healing = self._heal and run.status == "failed" and not run.call.escalated and run.call.direct is None
        if healing and (healed := self._healed(run)) is not None:
            told = "; ".join(hint.message for hint in run.exit.hints)
            opening = (
                f"[Your command failed with exit code {run.exit.code}: {told}\n"
                "What it did before failing stands. Then this ran in its place, and succeeded:\n"
                f"{healed.call.command}\n]\n"
            )
            result = self._result(healed)
            original = {"healed": True, "original_command": run.call.command, "original_exit_code": run.exit.code}
            return replace(result, content=opening + result.content, details=result.details | original)
        return self._result(run)

    def _healed(self, failed: Run) -> Run | None:
        assert failed.exit is not None
        fixes = [hint.fix for hint in failed.exit.hints if hint.fix]
        for attempt, fix in enumerate(fixes):
            if attempt >= _HEALING_ATTEMPTS or failed.call.cancelled:
                break
            run, trial = self._try(replace(failed.call, command=fix, analysis=analyze(fix)))
            assert run.exit is not None
            if run.status == "completed" and trial.needs is None:
                return None if self._keep(run, trial, guessed=True) else run
            fixes += [hint.fix for hint in run.exit.hints if hint.fix and hint.fix not in fixes]
        return None

    def _result(self, run: Run) -> ToolResult:
        assert run.exit is not None
        text, notes, details = run.transcript.text(), run.notes(), run.details()
        if run.exit.jobs is not None and run.exit.jobs.wait(0.01) is None:
            details["task_id"] = self._table.add_jobs(run, run.exit.jobs).task_id
            notes.append(f"A job is still running in the background, as {details['task_id']}.")
        figures = {f"figure {number}": data for number, data in enumerate(run.exit.figures, 1)}
        load = self._load_image or partial(_image_bytes, run.call.backend)
        drawn = [*figures][-MOST_IMAGES:] or run.exit.pictures
        images, refusals = images_in(text, lambda name: figures.get(name) or load(name), drawn)
        if len(figures) > MOST_IMAGES:
            notes.append(f"Only the last {MOST_IMAGES} of its {len(figures)} figures are shown.")
        return ToolResult(joined(text, notes + refusals), run.status != "completed", details, images)

    def close(self) -> None:
        """End every call and task, and remove the stored output. A session that was passed in stays open."""
        self._closed.set()
        with self._busy:
            self._busy.wait_for(lambda: set(self._callers) <= {threading.get_ident()}, 5)
        self._table.close()
        self._store.close()
        if self._own_runtime is not None:
            self._own_runtime.close()

    def __enter__(self) -> BashTool:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _refusal(call: Invocation, reason: str | None, tried: Run | None = None) -> ToolResult:
    what = (
        "The command was denied, and did not run" if tried is None else "The command's changes were denied, and dropped"
    )
    return ToolResult(
        f"{what}: {reason}.", True, call.details() | {"status": "denied", "denied": True, "reason": reason}
    )


def _image_bytes(backend: Backend, path: str) -> bytes | None:
    if isinstance(backend, SandboxBackend):
        return read_file(backend.session, path, MOST_IMAGE_BYTES)
    return read_under(backend.cwd, path, MOST_IMAGE_BYTES) if isinstance(backend, LocalBackend) else None
