"""What is behind a `Session`: its state, the kernel that holds the live part of it, and the turn.

Comparing, merging and mounts are imported where they are used, since a session that only runs scripts needs none.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import TYPE_CHECKING, TypeVar
from weakref import ref

from shoal.calls.execution import Execution, settle
from shoal.calls.result import Result
from shoal.calls.services import RuntimeServices
from shoal.calls.turns import Turn, check_open
from shoal.errors import ShoalError
from shoal.kernel import Files, Kernel
from shoal.kernel.access import Rules
from shoal.kernel.filesystem import FileSystem, State
from shoal.kernel.inodes import Node
from shoal.kernel.limits import UNLIMITED
from shoal.kernel.process import host_process
from shoal.state.value import NOWHERE, Context, SessionState

if TYPE_CHECKING:
    from concurrent.futures import Future

    from shoal.calls.host_writer import HostWriter
    from shoal.shell.jobs import Jobs
    from shoal.state.archive import Archive

T = TypeVar("T")


class Sandbox:
    _id: str | None = None
    stands_in = False  # for a session in another process
    _abort_hooks: tuple[Callable[[], None], ...] = ()

    def __init__(
        self,
        services: RuntimeServices,
        family: set[ref[Sandbox]],
        filesystem: FileSystem,
        policy: Rules,
        context: Context,
        keep_shell: bool,
    ) -> None:
        """`family` is all of a runtime's sandboxes."""
        self.services = services
        self.kernel = Kernel(services, filesystem, policy)
        self.context = context
        self.origin = filesystem.state()
        self.keep_shell = keep_shell
        self.turn = Turn()
        self.writer: HostWriter | None = None  # a fork has none: it sees its parent's mounts, but never writes to them
        self.trial = False  # it may be dropped, so nothing may happen in it that a fork cannot undo
        self.closed = False
        self._jobs: Jobs | None = None  # as the last call left them. They are processes, and so no part of a state
        self._family = family
        family.add(ref(self, family.discard))

    @property
    def id(self) -> str:
        return self._id or str(self.__dict__.setdefault("_id", os.urandom(8).hex()))

    # Running

    def run(self, execution: Execution, instead: Callable[[Sandbox, Execution], Result] | None = None) -> Result:
        """Wait for the turn, and run. `instead` is what to do with the turn, if not simply that."""
        turn = self.turn
        try:
            if execution.detached:
                check_open(self)
            elif not turn.take(self, execution):
                execution.detached = True  # cancelled while it waited, so it only reports that
            if execution.detached:  # or sent to the background
                turn.give_up(execution)
            if instead is not None:
                result = instead(self, execution)
            else:
                if self.writer is not None:
                    self.look_again()
                result, context, jobs = execution.run(self, self.present_context(), self._jobs)
                if self.keep_shell and not execution.detached:
                    self.context, self._jobs = context, jobs
                elif not execution.detached:
                    self.context = self.context._replace(python=context.python)
            turn.give_up(execution)
        except BaseException:  # Ctrl-C, which can fall anywhere, and so would defeat a `finally`
            self.kernel.filesystem.let_go()
            execution.abandon()
            turn.give_up(execution)
            raise
        return result

    def in_background(self, work: Callable[[], T]) -> Future[T]:
        """Run `work` on one of the runtime's threads, in the caller's context."""
        from concurrent.futures import Future  # it loads `logging`, which is slow

        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        context = copy_context()

        def run() -> None:
            try:
                future.set_result(context.run(work))
            except BaseException as problem:
                future.set_exception(problem)

        self.services.pool.submit(run)
        return future

    def present_context(self) -> Context:
        """If the folder was removed and nothing has taken its path, the shell stays in it, as in a terminal."""
        filesystem, context = self.kernel.filesystem, self.context
        if filesystem.last_path[0] is not (folder := context.folder) and not filesystem.holds(folder):
            with suppress(OSError):
                if (inode := filesystem.lookup(context.cwd)) and inode.is_dir:
                    return context._replace(folder=inode.node)
        return context

    @contextmanager
    def files(self, changing: bool = False) -> Iterator[Files]:
        """For the host's own code. It never waits for a turn, and the policy does not apply."""
        check_open(self)
        if self.turn.holder is None:
            self.look_again()
        try:
            yield host_process(self.kernel, self.present_context().folder, self.context.user).fs
        finally:
            self.kernel.filesystem.let_go()
        if changing and self.turn.holder is None:
            self.write_back()

    # States

    def state(self) -> SessionState:
        """The files as they are now, and the shell as the last call left it."""
        filesystem = self.kernel.filesystem
        return SessionState(filesystem.state(), self.context, self.services.blank, filesystem.ceilings, filesystem.pins)

    def fork(self, state: SessionState | None = None) -> Sandbox:
        """A copy of this sandbox, or of one of its states. It runs none of its jobs."""
        check_open(self)
        kernel = self.kernel
        filesystem = kernel.filesystem.at(kernel.filesystem.state() if state is None else state.files)
        context = self.context if state is None else state.context
        child = Sandbox(self.services, self._family, filesystem, kernel.policy, context, self.keep_shell)
        child.trial, child.stands_in, its = self.trial, self.stands_in, child.kernel
        its.last_pid, its.shown, its.booted = kernel.last_pid, kernel.shown, kernel.booted
        return child

    def files_of(self, content: SessionState | Archive, *, comparing: bool = False) -> State:
        from shoal.state.saving import files_for

        return files_for(self.state(), content, mounting=self.writer is not None, comparing=comparing)

    def become(self, content: SessionState | Archive, *, files: bool = True) -> None:
        state = self.files_of(content) if files else None
        self.end_jobs()
        if state is not None:
            self.kernel.filesystem.replace(state)
        python = (content.context if files else self.context).python
        self.context = content.context._replace(root=self.context.root, folder=NOWHERE, python=python)

    def adopt(self, base: SessionState, outcome: SessionState, result: Result | None = None) -> None:
        """Take over what a fork of `base` did. The caller holds the turn."""
        filesystem = self.kernel.filesystem
        if filesystem.pins.unfetched:
            with suppress(ShoalError):  # comparing calls the functions of lazy files, which the lock must not see
                self._merged(base, outcome)
        with filesystem.lock:
            filesystem.replace(self._merged(base, outcome))
        # A fork that left the shell alone must not undo what the session's own calls did to it meanwhile.
        mine, old, new = self.context, base.context, outcome.context
        if (mine.shell is old.shell and mine.cwd == old.cwd) or _has_moved(old, new):
            self.context = new._replace(root=mine.root, folder=NOWHERE)
        self.context = self.context._replace(python=mine.python if new.python is old.python else new.python)
        self.write_back(result)

    def _merged(self, base: SessionState, outcome: SessionState) -> State:
        if self.kernel.filesystem.state() is base.files and not self.kernel.calls:
            return outcome.files
        from shoal.state.merging import merged

        return merged(self.kernel, base.filesystem(), outcome.filesystem())

    # The host

    def nodes_in_use(self) -> set[Node]:
        return {self.context.folder, *self.kernel.nodes_in_use()}

    def look_again(self) -> None:
        """Under `rw` and `ro`, each call of the session that mounted them sees the host as it is."""
        if self.writer is not None:
            with suppress(ShoalError):  # what cannot be compared is reported when it is to be written
                self.refresh(("ro", "rw"))

    def refresh(self, modes: tuple[str, ...]) -> None:
        filesystem = self.kernel.filesystem
        if hosts := [view.host for view in filesystem.mounts.views if view.host.mode in modes]:
            from shoal.state.views import fetch_lazy, refreshed

            fetch_lazy(filesystem, hosts, added_too=False)
            with filesystem.lock:
                filesystem.replace(refreshed(filesystem, hosts, self.nodes_in_use()))

    def write_back(self, result: Result | None = None, seconds: float = UNLIMITED) -> bytes:
        """Bring the `rw` mounts up to date. What cannot be written is told in `result` and returned, or raised."""
        return b"" if self.writer is None else self.writer.sync(self.context.folder, result, seconds)

    # Ending

    def end_jobs(self) -> None:
        calls, self._jobs = list(self.kernel.calls), None
        for call in calls:
            call.cancel()
        settle(calls)

    @contextmanager
    def aborting(self, hook: Callable[[], None]) -> Iterator[None]:
        """Call `hook` if the sandbox is closed meanwhile."""
        with self.kernel.filesystem.lock:
            self._abort_hooks += (hook,)
        try:
            yield
        finally:
            with self.kernel.filesystem.lock:
                self._abort_hooks = tuple(other for other in self._abort_hooks if other is not hook)

    def abort(self) -> None:
        """Close without waiting."""
        self.closed = True
        for call in list(self.kernel.calls):
            call.cancel()
        for hook in self._abort_hooks:
            hook()

    def close(self) -> None:
        self.abort()
        self.end_jobs()
        try:
            self.write_back()  # what jobs wrote after the last call, and what there was no time for
        except ShoalError as problem:
            import logging

            logging.getLogger("shoal").warning("shoal: as a session closed: %s", problem)


def _has_moved(old: Context, new: Context) -> bool:
    from shoal.shell.saving import encode_state

    return new.cwd != old.cwd or encode_state(new.shell) != encode_state(old.shell)
