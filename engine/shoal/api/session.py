"""`Session`: one filesystem and one shell, on which calls take turns."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Literal

from shoal.calls.execution import Execution, settle
from shoal.calls.turns import Turn
from shoal.errors import ShoalError
from shoal.kernel import Files, Kernel
from shoal.kernel.filesystem import FileSystem, State
from shoal.kernel.inodes import Node
from shoal.kernel.limits import UNLIMITED, Ceilings
from shoal.kernel.system import USR, WORKSPACE, with_system
from shoal.state.snapshot import Snapshot

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from shoal.api.files import SessionFiles
    from shoal.api.runtime import Runtime
    from shoal.api.streaming import AsyncOutputStream, OutputStream
    from shoal.calls.host_writer import HostWriter
    from shoal.calls.output import Output
    from shoal.calls.result import Result
    from shoal.kernel.access import Rules
    from shoal.state.changes import Changes
    from shoal.state.selection import Paths
    from shoal.trials.preview import Preview
    from shoal.trials.speculation import Attempt, Outcome, Scorer

Folder = str | os.PathLike[str] | None
_NOWHERE = Node()


def _tell(result: Result, message: str, *, fails: bool = True) -> bytes:
    added = f"shoal: {message}\n".encode("utf-8", "surrogateescape")
    result.stderr_bytes += added
    result.exit_code = result.exit_code or int(fails)
    return added


class Session:
    """Get one from `Runtime.session` or `Session.fork`."""

    _cwd = _root = WORKSPACE  # `_root` is the first cwd, to which patches are relative
    _folder = _NOWHERE
    _umask = 0o022
    _writer: HostWriter | None = None  # a fork has none: it sees its parent's mounts, but never writes to the host
    _trial = False
    _closed = False
    _id: str | None = None
    _abort_hooks: tuple[Callable[[], None], ...] = ()

    def __init__(self, runtime: Runtime, ceilings: Ceilings, policy: Rules, keep_shell: bool) -> None:
        self._runtime = runtime
        self._kernel = Kernel(runtime._services, FileSystem(runtime._blank, ceilings), policy)
        self._origin = runtime._blank
        self._shell = runtime._default_shell
        self._keep_shell = keep_shell
        self._turn = Turn()
        runtime._sessions.add(self)

    @property
    def id(self) -> str:
        """The `session_id` of its events and logs."""
        return self._id or str(self.__dict__.setdefault("_id", os.urandom(8).hex()))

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
    ) -> Result:
        """Run a script. `env` and `cwd` hold for this call only; `atomic` undoes it unless it exits 0."""
        return self._run(Execution(self, script, stdin, env, cwd, timeout, on_output, atomic))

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
    ) -> Result:
        """`exec`, off the event loop. Cancelling it stops the script."""
        from shoal.api.streaming import run_async

        return await run_async(Execution(self, script, stdin, env, cwd, timeout, on_output, atomic))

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
    ) -> OutputStream:
        """Iterate over the output as it comes, then read `.result`. Closing the stream cancels the call."""
        from shoal.api.streaming import OutputStream

        return OutputStream(Execution(self, script, stdin, env, cwd, timeout, on_output, atomic))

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
    ) -> AsyncOutputStream:
        """`stream`, for `async for`."""
        from shoal.api.streaming import AsyncOutputStream

        return AsyncOutputStream(Execution(self, script, stdin, env, cwd, timeout, on_output, atomic))

    def _run(self, execution: Execution) -> Result:
        if not self._turn.take(self, execution):
            execution.detached = True  # cancelled while it waited, so it only reports that
            return execution.run()
        try:
            if execution.detached:  # sent to the background while it waited
                self._turn.give_up(execution)
            return self._run_atomically(execution) if execution.atomic else execution.run()
        finally:
            self._turn.give_up(execution)

    def _run_atomically(self, execution: Execution) -> Result:
        from copy import copy

        self._look_again()
        base = self.snapshot()
        fork = self._fork_of(base, trial=self._trial)
        execution.inner = inner = copy(execution)
        inner.session = fork
        inner.cancelled = execution.cancelled
        with self._aborting(fork._abort), fork:
            result = inner.run()
            fork._end_jobs()
            if result.ok:
                try:
                    self._merge(base, fork.snapshot(), result)
                except ShoalError as problem:
                    _tell(result, f"nothing that this call did was kept: {problem}")
        return result

    def _check_open(self) -> None:
        if self._closed:
            raise ShoalError("the session is closed")

    # Files

    def _current_folder(self) -> Node:
        """If the folder was removed and nothing has taken its path, the shell stays in it, as in a terminal."""
        filesystem = self._kernel.filesystem
        if filesystem.last_path[0] is self._folder:
            return self._folder
        if not filesystem.holds(self._folder) and (inode := filesystem.lookup(self._cwd)) and inode.is_dir:
            self._folder = inode.node
        return self._folder

    @property
    def fs(self) -> SessionFiles:
        """The files, for the host. It never waits for a turn, and the policy does not apply to it."""
        from shoal.api.files import SessionFiles

        return SessionFiles(self._view)

    @contextmanager
    def _view(self, changing: bool) -> Iterator[Files]:
        from shoal.api.files import host_process

        self._check_open()
        if self._turn.holder is None:
            self._look_again()
        yield host_process(self._kernel, self._current_folder()).fs
        if changing and self._turn.holder is None:
            self._sync_host()

    def _frozen(self, state: State) -> FileSystem:
        return FileSystem(state, self._kernel.ceilings, self._kernel.filesystem.pins)

    # Forking

    def snapshot(self) -> Snapshot:
        """The files as they are now, and the shell state as the last call left it."""
        self._check_open()
        filesystem, snapshot = self._kernel.filesystem, Snapshot()
        snapshot._files = filesystem.state()
        snapshot._ceilings, snapshot._pins = filesystem.ceilings, filesystem.pins
        snapshot._shell, snapshot._cwd, snapshot._umask, snapshot._root = (
            self._shell,
            self._cwd,
            self._umask,
            self._root,
        )
        return snapshot

    def fork(self) -> Session:
        """An independent copy, made in constant time. It runs none of this session's jobs."""
        self._check_open()
        kernel = self._kernel
        child = Session.__new__(Session)
        child._runtime, child._keep_shell, child._trial = self._runtime, self._keep_shell, self._trial
        child._origin = kernel.filesystem.state()
        child._kernel = Kernel(kernel.services, self._frozen(child._origin), kernel.policy)
        child._kernel.last_pid = kernel.last_pid
        child._kernel.shown = kernel.shown
        child._shell, child._cwd, child._folder, child._umask = self._shell, self._cwd, self._folder, self._umask
        child._root, child._turn = self._root, Turn()
        self._runtime._sessions.add(child)
        return child

    def _trial_fork(self) -> Session:
        fork = self.fork()
        fork._trial = True
        return fork

    def restore(self, snapshot: Snapshot) -> None:
        """End the session's jobs, and go back (or across) to a snapshot."""
        with self._turn.held(self):
            self._become(snapshot)
            self._sync_host()

    def _files_of(self, snapshot: Snapshot, *, to_compare: bool = False) -> State:
        """A snapshot's files as this session would hold them: under its /usr, and over its mounts."""
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
        mine, files = self._kernel.filesystem.mounts, snapshot._files
        if files is not None and (files.mounts.family is mine.family or not (self._writer or to_compare)):
            if snapshot._filesystem().get(USR) is not self._runtime._usr:
                files = with_system(files, self._runtime._usr)
            if self._writer is None or to_compare or files.mounts is mine:
                return files
            from shoal.state.across import restored

            return restored(self._frozen(files))
        from shoal.state.across import placed

        return placed(self._frozen(self._runtime._blank), mine, snapshot._stored_entries(whole=not mine.views))

    def _become(self, snapshot: Snapshot) -> None:
        files = self._files_of(snapshot)
        self._end_jobs()
        self._kernel.filesystem.replace(files)
        self._take_shell(snapshot)

    def _take_shell(self, snapshot: Snapshot) -> None:
        self._shell, self._cwd, self._umask, self._folder = snapshot._shell, snapshot._cwd, snapshot._umask, _NOWHERE

    def changes(self, since: Snapshot | None = None, *, paths: Paths = None, ignored: bool = True) -> Changes:
        """What has changed since a snapshot, or since the session began.

        `paths` are files or folders, from the cwd. `ignored=False` leaves out what .gitignore names.
        """
        from shoal.state.across import between
        from shoal.state.changes import Changes
        from shoal.state.selection import Selection

        now = self._frozen(self._kernel.filesystem.state())
        selection = Selection(now, self._cwd, paths, ignored)
        old = self._origin if since is None else self._files_of(since, to_compare=True)
        return Changes(now, between(self._frozen(old), now), self._root, selection)

    def _adopt(self, base: Snapshot, outcome: Snapshot, result: Result | None = None) -> None:
        """Take over what a fork of `base` did."""
        with self._turn.held(self):
            self._merge(base, outcome, result)

    def _merge(self, base: Snapshot, outcome: Snapshot, result: Result | None) -> None:
        filesystem = self._kernel.filesystem
        with filesystem.lock:
            files = outcome._filesystem().state()
            if filesystem.state() is not base._files or self._kernel.calls:
                from shoal.state.merging import merged

                files = merged(self._kernel, base._filesystem(), outcome._filesystem())
            filesystem.replace(files)
        # A fork that left the shell alone must not undo what the session's own calls did to it meanwhile.
        unmoved = self._shell is base._shell and self._cwd == base._cwd
        if unmoved or outcome._cwd != base._cwd or outcome._shell.to_json() != base._shell.to_json():
            self._take_shell(outcome)
        self._sync_host(result)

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

        execution, base = Execution(self, script, stdin, env, cwd, timeout), self._base_of_trial()
        with self._fork_of(base) as fork, self._aborting(fork._abort):
            execution.session = fork
            result = fork._run(execution)
            fork._end_jobs()
            return Preview(self, base, fork.snapshot(), result)

    def _base_of_trial(self) -> Snapshot:
        self._look_again()
        return self.snapshot()

    def _fork_of(self, base: Snapshot, *, trial: bool = True) -> Session:
        """A fork that starts exactly at `base`, whatever this session has done since."""
        fork = self.fork()
        fork._trial = trial
        fork._become(base)
        fork._origin = fork._kernel.filesystem.state()
        return fork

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

        return Speculation(self, candidates, check, score, pick, executor, concurrency).run()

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

        from shoal.api.streaming import off_loop
        from shoal.trials.speculation import Speculation

        speculation = Speculation(self, candidates, check, score, pick, executor, concurrency)
        speculation.loop = get_running_loop()
        return await off_loop(self, speculation.run, speculation.cancel)

    # The host

    def refresh(self) -> None:
        """See the host's present files, except where the session has changed them."""
        self._check_open()
        self._refresh(("overlay", "ro", "rw"))

    def _look_again(self) -> None:
        """Under `rw` and `ro`, each call of the session that mounted them sees the host as it is."""
        if self._writer is not None:
            with suppress(ShoalError):  # what cannot be compared is reported when it is to be written
                self._refresh(("ro", "rw"))

    def _refresh(self, modes: tuple[str, ...]) -> None:
        filesystem = self._kernel.filesystem
        if hosts := [view.host for view in filesystem.mounts.views if view.host.mode in modes]:
            from shoal.state.views import refreshed

            with filesystem.lock:
                filesystem.replace(refreshed(filesystem, hosts, {self._folder, *self._kernel.nodes_in_use()}))

    def pending(self, *, paths: Paths = None, ignored: bool = True) -> Changes:
        """What `apply` would write now, from the host's present files. It includes what `apply` would object to."""
        from shoal.state.changes import Changes
        from shoal.state.selection import Selection
        from shoal.state.views import refreshed
        from shoal.state.writeback.plan import Planner

        now = self._frozen(self._kernel.filesystem.state())
        selection = Selection(now, self._cwd, paths, ignored)
        now = self._frozen(refreshed(now, [view.host for view in now.mounts.views], ()))
        return Changes(now, Planner(now, now.mounts.views, selection).wanted(), self._root)

    def apply(self, *, paths: Paths = None, ignored: bool = True, reviewed: Changes | None = None) -> Changes:
        """Write the overlays' changes to the host, all or none, and return them.

        `reviewed` is what `pending` gave earlier. If anything else would be written now, it raises `ConflictError`.
        """
        from shoal.state.changes import Changes
        from shoal.state.selection import Selection

        self._check_open()
        if not isinstance(reviewed, Changes | None):
            raise TypeError(f"reviewed must be what pending() returned, not a {type(reviewed).__name__}")
        filesystem = self._kernel.filesystem
        if filesystem.mounts.tops and self._writer is None:
            raise ShoalError("a fork never writes to the host: restore its snapshot in the mounting session first")
        with self._turn.held(self) if self._writer else nullcontext():
            selection = Selection(self._frozen(filesystem.state()), self._cwd, paths, ignored)
            written = self._writer.apply(selection, reviewed, self._folder) if self._writer else ()
            return Changes(filesystem, written, self._root)

    def _sync_host(self, result: Result | None = None, seconds: float = UNLIMITED) -> bytes:
        """Bring the `rw` mounts up to date. What cannot be written is told in `result` and returned, or raised."""
        if self._writer is None or (problem := (report := self._writer.sync(self._folder, seconds)).problem()) is None:
            return b""
        if result is None:
            if report.is_news:
                raise problem
            return b""
        result.denied |= bool(report.refusals)
        if report.out_of_time:
            result.exit_code, result.limit = 124, "timeout"
        return _tell(result, str(problem), fails=report.is_news)

    # Ending

    def _end_jobs(self) -> None:
        calls = list(self._kernel.calls)
        for call in calls:
            call.cancel()
        settle(calls)

    @contextmanager
    def _aborting(self, hook: Callable[[], None]) -> Iterator[None]:
        """Call `hook` if the session is closed meanwhile."""
        with self._kernel.filesystem.lock:
            self._abort_hooks += (hook,)
        try:
            yield
        finally:
            with self._kernel.filesystem.lock:
                self._abort_hooks = tuple(other for other in self._abort_hooks if other is not hook)

    def _abort(self) -> None:
        """Close without waiting."""
        self._closed = True
        for call in list(self._kernel.calls):
            call.cancel()
        for hook in self._abort_hooks:
            hook()

    def close(self) -> None:
        """End the running call and every job."""
        self._abort()
        self._end_jobs()
        # What jobs wrote after the last call, and what there was no time for.
        if self._writer is not None and (problem := self._writer.sync(self._folder).problem()):
            import logging

            logging.getLogger("shoal").warning("shoal: as a session closed: %s", problem)

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
