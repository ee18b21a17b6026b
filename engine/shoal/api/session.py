"""`Session`: one filesystem and one shell, on which calls take turns.

Each method imports what only it needs, so that a process which runs one script starts quickly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, cast

from shoal.calls.execution import Execution
from shoal.calls.output import Output
from shoal.calls.request import Folder, checked
from shoal.calls.result import Result
from shoal.calls.sandbox import Sandbox
from shoal.calls.turns import check_open
from shoal.errors import ShoalError
from shoal.state.snapshot import Snapshot, content_of

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from concurrent.futures import Executor

    from shoal.api.streams import AsyncOutputStream, OutputStream
    from shoal.calls.cells import Cell
    from shoal.calls.files import SessionFiles
    from shoal.calls.functions import Functions
    from shoal.state.changes import Changes
    from shoal.state.selection import Paths, Selection
    from shoal.trials.preview import Preview
    from shoal.trials.speculation import Candidate, Outcome

    Attempt = str | Sequence[str] | Callable[["Session"], Result | bool]
    Scorer = Callable[[Candidate, "Session"], object]


class Session:
    """Get one from `Runtime.session` or `Session.fork`."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    @property
    def id(self) -> str:
        """The `session_id` of its events and logs."""
        return self._sandbox.id

    # Running

    def exec(
        self,
        script: str,
        *,
        stdin: bytes | str = b"",
        env: Mapping[str, str] | None = None,
        cwd: Folder = None,
        timeout: float | None = None,
        on_output: Callable[[Output], object] | None = None,
        atomic: bool = False,
        concurrent: bool = False,
        wait_for_jobs: bool = True,
    ) -> Result:
        """Run a script. `env` and `cwd` hold for this call only; `atomic` undoes it unless it exits 0.

        A `concurrent` call runs beside the others on the same files, and what it does to the shell is dropped.
        Without `wait_for_jobs`, a call returns when its foreground ends, although a job still holds its output.
        """
        execution = Execution(checked(script, stdin, env, cwd, timeout, on_output, atomic, concurrent, wait_for_jobs))
        if not atomic:
            return self._sandbox.run(execution)
        from shoal.trials.trial import perform

        return perform(self._sandbox, execution)

    async def aexec(
        self,
        script: str,
        *,
        stdin: bytes | str = b"",
        env: Mapping[str, str] | None = None,
        cwd: Folder = None,
        timeout: float | None = None,
        on_output: Callable[[Output], object] | None = None,
        atomic: bool = False,
        concurrent: bool = False,
        wait_for_jobs: bool = True,
    ) -> Result:
        """`exec`, off the event loop. Cancelling it stops the script."""
        from shoal.api.streams import run_async

        return await run_async(
            self._sandbox, checked(script, stdin, env, cwd, timeout, on_output, atomic, concurrent, wait_for_jobs)
        )

    def stream(
        self,
        script: str,
        *,
        stdin: bytes | str = b"",
        env: Mapping[str, str] | None = None,
        cwd: Folder = None,
        timeout: float | None = None,
        on_output: Callable[[Output], object] | None = None,
        atomic: bool = False,
        concurrent: bool = False,
        wait_for_jobs: bool = True,
    ) -> OutputStream:
        """Iterate over the output as it comes, then read `.result`. Closing the stream cancels the call."""
        from shoal.api.streams import OutputStream

        return OutputStream(
            self._sandbox, checked(script, stdin, env, cwd, timeout, on_output, atomic, concurrent, wait_for_jobs)
        )

    def astream(
        self,
        script: str,
        *,
        stdin: bytes | str = b"",
        env: Mapping[str, str] | None = None,
        cwd: Folder = None,
        timeout: float | None = None,
        on_output: Callable[[Output], object] | None = None,
        atomic: bool = False,
        concurrent: bool = False,
        wait_for_jobs: bool = True,
    ) -> AsyncOutputStream:
        """`stream`, for `async for`."""
        from shoal.api.streams import AsyncOutputStream

        return AsyncOutputStream(
            self._sandbox, checked(script, stdin, env, cwd, timeout, on_output, atomic, concurrent, wait_for_jobs)
        )

    def python(
        self, code: str, *, functions: Functions | None = None, timeout: float | None = None, fresh: bool = False
    ) -> Cell:
        """Run Python as a notebook's cell. Its variables are part of the session's state; `fresh` starts without any.

        `functions` are the host's, which the cell can call by their names with JSON values.
        """
        return cast("Cell", self._sandbox.run(self._for_cell(code, functions, timeout, fresh, None)))

    async def apython(
        self, code: str, *, functions: Functions | None = None, timeout: float | None = None, fresh: bool = False
    ) -> Cell:
        """`python`, off the event loop, on which async functions run. Cancelling it stops the cell."""
        from asyncio import get_running_loop

        from shoal.api.streams import off_loop

        sandbox, execution = self._sandbox, self._for_cell(code, functions, timeout, fresh, get_running_loop())
        return cast("Cell", await off_loop(sandbox, lambda: sandbox.run(execution), execution.cancel, turn=True))

    def _for_cell(
        self, code: str, functions: Functions | None, timeout: float | None, fresh: bool, loop: AbstractEventLoop | None
    ) -> Execution:
        from shoal.calls.cells import CellRun

        if self._sandbox.stands_in:
            raise ShoalError("the variables of cells stay in their own process, so speculate over cells on threads")
        cell = CellRun(code, functions, fresh)
        return Execution(checked(code, b"", None, None, timeout, wait_for_jobs=False), loop, cell)

    @property
    def fs(self) -> SessionFiles:
        """The files, for the host. It never waits for a turn, and the policy does not apply to it."""
        from shoal.calls.files import SessionFiles

        return SessionFiles(self._sandbox.files)

    # Forking

    def snapshot(self) -> Snapshot:
        """The files as they are now, and the shell state as the last call left it."""
        check_open(self._sandbox)
        return Snapshot(self._sandbox.state())

    def fork(self) -> Session:
        """An independent copy, made in constant time. It runs none of this session's jobs."""
        return Session(self._sandbox.fork())

    def restore(self, snapshot: Snapshot, *, files: bool = True) -> None:
        """End the session's jobs, and go back (or across) to a snapshot. Without `files`, only the shell goes back."""
        sandbox = self._sandbox

        def go_back() -> None:
            sandbox.become(content_of(snapshot), files=files)
            sandbox.write_back()

        sandbox.turn.run(sandbox, go_back)

    def changes(self, since: Snapshot | None = None, *, paths: Paths = None, ignored: bool = True) -> Changes:
        """What has changed since a snapshot, or since the session began.

        `paths` are files or folders, from the cwd. `ignored=False` leaves out what .gitignore names.
        """
        sandbox = self._sandbox
        earlier = sandbox.origin if since is None else sandbox.files_of(content_of(since), comparing=True)
        return sandbox.state().changes_since(earlier, self._selection(paths, ignored))

    def _selection(self, paths: Paths, ignored: bool) -> Selection:
        from shoal.state.selection import Selection

        return Selection(self._sandbox.state().filesystem(), self._sandbox.context.cwd, paths, ignored)

    def preview(
        self,
        script: str,
        *,
        stdin: bytes | str = b"",
        env: Mapping[str, str] | None = None,
        cwd: Folder = None,
        timeout: float | None = None,
    ) -> Preview:
        """Run a script in a fork, to look at its result and changes before accepting them."""
        from shoal.trials.preview import Preview
        from shoal.trials.trial import tried

        return Preview(self._sandbox, tried(self._sandbox, Execution(checked(script, stdin, env, cwd, timeout))))

    def speculate(
        self,
        candidates: Iterable[Attempt],
        *,
        check: str | None = None,
        score: Scorer | None = None,
        pick: Literal["first", "fastest"] = "first",
        executor: Executor | None = None,
        concurrency: int | None = None,
    ) -> Outcome:
        """Try each candidate in a fork, and adopt the one that wins."""
        from shoal.trials.speculation import Speculation

        return Speculation(self._sandbox, Session, candidates, check, score, pick, executor, concurrency).run()

    async def aspeculate(
        self,
        candidates: Iterable[Attempt],
        *,
        check: str | None = None,
        score: Scorer | None = None,
        pick: Literal["first", "fastest"] = "first",
        executor: Executor | None = None,
        concurrency: int | None = None,
    ) -> Outcome:
        """`speculate`, off the event loop. Cancelling it stops every candidate, and adopts none."""
        from asyncio import get_running_loop

        from shoal.api.streams import off_loop
        from shoal.trials.speculation import Speculation

        speculation = Speculation(self._sandbox, Session, candidates, check, score, pick, executor, concurrency)
        loop = get_running_loop()
        return await off_loop(self._sandbox, lambda: speculation.run(loop), speculation.cancel)

    # The host

    def refresh(self) -> None:
        """See the host's present files, except where the session has changed them."""
        check_open(self._sandbox)
        self._sandbox.refresh(("overlay", "ro", "rw"))

    def pending(self, *, paths: Paths = None, ignored: bool = True) -> Changes:
        """What `apply` would write now, from the host's present files. It includes what `apply` would object to."""
        from shoal.calls.host_writer import pending

        return pending(self._sandbox.state(), self._selection(paths, ignored))

    def apply(self, *, paths: Paths = None, ignored: bool = True, reviewed: Changes | None = None) -> Changes:
        """Write the overlays' changes to the host, all or none, and return them.

        `reviewed` is what `pending` gave earlier. If anything else would be written now, it raises `ConflictError`.
        """
        check_open(sandbox := self._sandbox)
        if (writer := sandbox.writer) is not None:
            return sandbox.turn.run(
                sandbox, lambda: writer.apply(sandbox.context, self._selection(paths, ignored), reviewed)
            )
        if sandbox.kernel.mount_points:
            raise ShoalError("a fork never writes to the host: restore its snapshot in the mounting session first")
        return self.pending(paths=paths, ignored=ignored)

    # Ending

    def close(self) -> None:
        """End the running call and every job."""
        self._sandbox.close()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def sandbox_of(session: Session) -> Sandbox:
    """For shoal's own front doors."""
    if not isinstance(session, Session):
        raise TypeError(f"session must be a Session, not {type(session).__name__}")
    return session._sandbox  # noqa: SLF001
