"""`Session`: one filesystem and one shell, on which calls take turns."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock, get_ident
from typing import TYPE_CHECKING, Literal

from shoal.callbacks import INSIDE
from shoal.errors import ShoalError
from shoal.execution import Execution, settle
from shoal.kernel import Call, Files, Kernel
from shoal.kernel.filesystem import FileSystem, State
from shoal.kernel.inodes import Node
from shoal.kernel.limits import Ceilings
from shoal.kernel.system import USR, WORKSPACE, with_system
from shoal.snapshot import Snapshot

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from shoal.kernel.access import Policy
    from shoal.kernel.limits import Limits
    from shoal.output import Output
    from shoal.overlays import Overlays
    from shoal.result import Result
    from shoal.runtime import Runtime
    from shoal.session_files import SessionFiles
    from shoal.snapshots.changes import Changes
    from shoal.speculation import Attempt, Outcome, Scorer
    from shoal.streaming import AsyncOutputStream, OutputStream

Folder = str | os.PathLike[str] | None
_NOWHERE = Node()


class Session:
    """Get one from `Runtime.session` or `Session.fork`."""

    _cwd = _root = WORKSPACE  # `_root` is the first cwd, to which patches are relative
    _folder = _NOWHERE
    _umask = 0o022
    _overlays: Overlays | None = None
    _owns_mounts = False  # a fork sees its parent's mounts, but never writes to the host
    _writes_through = False
    _trial = False
    _closed = False
    _id: str | None = None
    _holder: object = None  # whoever has the turn
    _holder_thread = 0
    _reader: tuple[int, object] | None = None  # the thread and task that are inside a stream's loop
    _abort_hooks: tuple[Callable[[], None], ...] = ()

    def __init__(self, runtime: Runtime, limits: Limits, policy: Policy, keep_shell: bool) -> None:
        ceilings = runtime._ceilings if limits is runtime._limits else Ceilings(limits)
        self._runtime = runtime
        self._kernel = Kernel(runtime._services, FileSystem(runtime._blank, ceilings), limits, policy)
        self._origin = runtime._blank
        self._shell = runtime._default_shell
        self._keep_shell = keep_shell
        self._turn = Lock()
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
        from shoal.streaming import run_async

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
        from shoal.streaming import OutputStream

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
        from shoal.streaming import AsyncOutputStream

        return AsyncOutputStream(Execution(self, script, stdin, env, cwd, timeout, on_output, atomic))

    def _run(self, execution: Execution) -> Result:
        if not self._take_turn(execution):
            execution.detached = True  # cancelled while it waited, so it only reports that
            return execution.run()
        try:
            if execution.detached:  # sent to the background while it waited
                self._give_up_turn(execution)
            return self._run_atomically(execution) if execution.atomic else execution.run()
        finally:
            self._give_up_turn(execution)

    def _run_atomically(self, execution: Execution) -> Result:
        from copy import copy

        base, fork = self.snapshot(), self.fork()
        execution.inner = inner = copy(execution)
        inner.session = fork
        inner.cancelled = execution.cancelled
        with self._aborting(fork._abort), fork:
            result = inner.run()
            fork._end_jobs()
            if result.ok:
                self._merge(base, fork.snapshot())
        return result

    # Turns

    def _check_open(self) -> None:
        if self._closed:
            raise ShoalError("the session is closed")

    def _check_not_inside(self, task: object = None) -> None:
        """`task` is the asyncio task of a caller that will wait without blocking its thread."""
        self._check_open()
        thread, reader = get_ident(), self._reader
        in_loop = reader is not None and reader[0] == thread and (task is None or reader[1] in (task, None))
        if in_loop or self._holder_thread == thread or self in INSIDE.get():
            raise ShoalError("a session cannot be called from its own callback, command or stream loop; use a fork")

    def _take_turn(self, holder: object) -> bool:
        if self._closed or self._reader is not None or INSIDE.get() or not self._turn.acquire(False):
            self._check_not_inside()
            while not self._turn.acquire(timeout=0.02):
                if getattr(holder, "cancelled", False):
                    return False
                self._check_open()
        self._holder, self._holder_thread = holder, get_ident()
        return True

    def _give_up_turn(self, holder: object) -> None:
        if self._holder is holder:
            self._holder, self._holder_thread = None, 0
            self._turn.release()

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        self._take_turn(holder := object())
        try:
            yield
        finally:
            self._give_up_turn(holder)

    # Files

    def _current_folder(self) -> Node:
        """If the folder was removed and nothing has taken its path, the shell stays in it, as in a terminal."""
        filesystem = self._kernel.filesystem
        if not filesystem.holds(self._folder) and (inode := filesystem.lookup(self._cwd)) and inode.is_dir:
            self._folder = inode.node
        return self._folder

    @property
    def fs(self) -> SessionFiles:
        """The files, for the host. It never waits for a turn, and the policy does not apply to it."""
        from shoal.session_files import SessionFiles

        return SessionFiles(self._view)

    @contextmanager
    def _view(self, changing: bool) -> Iterator[Files]:
        from shoal.session_files import host_process

        self._check_open()
        yield host_process(self._kernel, self._current_folder()).fs
        if changing and self._holder is None:
            self._sync_host()

    def _frozen(self, state: State) -> FileSystem:
        return FileSystem(state, self._kernel.ceilings, self._kernel.filesystem.pins)

    # Forking

    def snapshot(self) -> Snapshot:
        """The files as they are now, and the shell state as the last call left it."""
        self._check_open()
        filesystem, snapshot = self._kernel.filesystem, Snapshot()
        snapshot._files, snapshot._overlays = filesystem.state(), self._overlays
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
        child._kernel = Kernel(kernel.services, self._frozen(child._origin), kernel.limits, kernel.policy)
        child._kernel.mount_points, child._kernel.last_pid = kernel.mount_points, kernel.last_pid
        child._kernel.shown = kernel.shown
        child._shell, child._cwd, child._folder, child._umask = self._shell, self._cwd, self._folder, self._umask
        child._root, child._overlays, child._turn = self._root, self._overlays, Lock()
        self._runtime._sessions.add(child)
        return child

    def _trial_fork(self) -> Session:
        fork = self.fork()
        fork._trial = True
        return fork

    def restore(self, snapshot: Snapshot) -> None:
        """End the session's jobs, and go back (or across) to a snapshot."""
        with self._in_turn():
            self._become(snapshot)
            self._sync_host()

    def _files_of(self, snapshot: Snapshot) -> State:
        """A snapshot's files as this session would hold them: under its /usr, and over its mounts."""
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
        mine, theirs = self._overlays, snapshot._overlays
        if snapshot._files is not None and (not self._owns_mounts or (mine and theirs and mine.base is theirs.base)):
            own = snapshot._filesystem().get(USR) is self._runtime._usr
            return snapshot._files if own else with_system(snapshot._files, self._runtime._usr)
        from shoal.snapshots.entries import lay

        filesystem = self._frozen(mine.base if mine else self._runtime._blank)
        lay(filesystem, snapshot._stored_entries())
        return filesystem.state()

    def _become(self, snapshot: Snapshot) -> None:
        files = self._files_of(snapshot)
        self._end_jobs()
        self._kernel.filesystem.replace(files)
        if snapshot._files is not None and not self._owns_mounts:
            self._overlays = snapshot._overlays
        elif snapshot._files is None and self._overlays is not None:
            recalled = {entry.path: entry.was for entry in snapshot._entries if entry.was is not None}
            self._overlays = self._overlays._replace(recalled=recalled)
        self._take_shell(snapshot)

    def _take_shell(self, snapshot: Snapshot) -> None:
        self._shell, self._cwd, self._umask, self._folder = snapshot._shell, snapshot._cwd, snapshot._umask, _NOWHERE

    def changes(self, since: Snapshot | None = None) -> Changes:
        """What has changed since a snapshot, or since the session began."""
        from shoal.snapshots.changes import Changes

        old = self._origin if since is None else self._files_of(since)
        return Changes(self._frozen(old), self._frozen(self._kernel.filesystem.state()), self._root)

    def _adopt(self, base: Snapshot, outcome: Snapshot) -> None:
        """Take over what a fork of `base` did."""
        with self._in_turn():
            self._merge(base, outcome)

    def _merge(self, base: Snapshot, outcome: Snapshot) -> None:
        filesystem = self._kernel.filesystem
        with filesystem.lock:
            files = outcome._filesystem().state()
            if filesystem.state() is not base._files:
                from shoal.snapshots.entries import merged

                files = merged(base._filesystem(), filesystem, outcome._filesystem())
            filesystem.replace(files)
        # A fork that left the shell alone must not undo what the session's own calls did to it meanwhile.
        unmoved = self._shell is base._shell and self._cwd == base._cwd
        if unmoved or outcome._cwd != base._cwd or outcome._shell.to_json() != base._shell.to_json():
            self._take_shell(outcome)
        self._sync_host()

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
        return self._preview(Execution(self, script, stdin, env, cwd, timeout))

    def _preview(self, execution: Execution) -> Preview:
        base = self.snapshot()
        with self._fork_of(base) as fork, self._aborting(fork._abort):
            execution.session = fork
            result = fork._run(execution)
            fork._end_jobs()
            return Preview(self, base, fork.snapshot(), result)

    def _fork_of(self, base: Snapshot) -> Session:
        """A trial fork that starts exactly at `base`, whatever this session has done since."""
        fork = self._trial_fork()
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
        from shoal.speculation import Speculation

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

        from shoal.speculation import Speculation
        from shoal.streaming import off_loop

        speculation = Speculation(self, candidates, check, score, pick, executor, concurrency)
        speculation.loop = get_running_loop()
        return await off_loop(self, speculation.run, speculation.cancel)

    # The host

    def _mount(self, overlays: Overlays) -> None:
        self._overlays, self._owns_mounts = overlays, True
        self._writes_through = any(host.mode == "rw" for host in overlays.hosts)
        self._kernel.mount_points = tuple(host.target for host in overlays.hosts)

    def apply(self) -> None:
        """Write the overlays' changes to the host. After a conflict or a refusal, nothing has been written."""
        self._check_open()
        if self._overlays is not None and not self._owns_mounts:
            raise ShoalError("a fork never writes to the host: restore its snapshot in the mounting session first")
        if self._overlays is not None:
            with self._in_turn():
                self._write_back(("overlay", "rw"), strict=True)

    def _write_back(self, modes: tuple[str, ...], *, strict: bool) -> dict[str, str]:
        """The paths that were held back, with the reasons. With `strict`, any such path holds back all."""
        from shoal.snapshots.entries import conflict

        with self._kernel.filesystem.lock:
            assert self._overlays is not None
            current = self._frozen(self._kernel.filesystem.state())
            if current.state() is self._overlays.applied:
                return {}
            plan = self._overlays.plan(current, modes)
            if strict and plan.conflicts:
                raise conflict("changed on the host meanwhile", plan.conflicts)
            if strict and plan.refusals:
                reasons = "; ".join(f"{path}: {reason}" for path, reason in list(plan.refusals.items())[:10])
                raise ShoalError(f"refused to write to the host: {reasons}")
            self._overlays = self._overlays.written(current, plan, modes)
        return dict.fromkeys(plan.conflicts, _CHANGED_ON_HOST) | plan.refusals

    def _sync_host(self) -> None:
        """After a change that was not a call's, so that there is no stderr on which to report."""
        if self._writes_through and (held := self._write_back(("rw",), strict=False)):
            from shoal.snapshots.entries import conflict

            if _CHANGED_ON_HOST in held.values():
                raise conflict("changed on the host meanwhile, and so not written there", held)
            raise ShoalError("; ".join(f"{path} was not written to the host: {why}" for path, why in held.items()))

    def _write_through(self, call: Call, say: Callable[[str], None]) -> int:
        """After a call: 1 if something did not reach an `rw` mount, which stderr then explains."""
        try:
            held = self._write_back(("rw",), strict=False)
        except ShoalError as problem:
            say(f"shoal: {problem}")
            return 1
        for path, reason in list(held.items())[:20]:
            say(f"shoal: {path} was not written to the host: {reason}")
            if reason is not _CHANGED_ON_HOST:
                call.deny("host-write", path)
        return int(bool(held) and call.stopped is None)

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

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


_CHANGED_ON_HOST = "it changed there meanwhile"


class Preview:
    """What a script did in a fork."""

    __slots__ = ("_base", "_outcome", "_session", "changes", "result")

    def __init__(self, session: Session, base: Snapshot, outcome: Snapshot, result: Result) -> None:
        from shoal.snapshots.changes import Changes

        self._session: Session | None = session
        self._base, self._outcome = base, outcome
        self.result = result
        self.changes = Changes(base._filesystem(), outcome._filesystem(), base._root)

    def accept(self) -> None:
        """Adopt the files and the shell state, without running anything again."""
        if self._session is None:
            raise ShoalError("this preview has already been accepted")
        self._session._adopt(self._base, self._outcome)
        self._session = None
