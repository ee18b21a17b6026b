"""Trials in other processes: the base goes out once, and only changes come back."""

from __future__ import annotations

import os
import pickle
import shutil
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, InvalidStateError, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import fields
from typing import TYPE_CHECKING, Any, NamedTuple

from shoal.api.runtime import Runtime
from shoal.api.session import Session
from shoal.calls.callbacks import notify
from shoal.errors import ShoalError
from shoal.kernel.access import Rules, within
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.inodes import Inode, Node
from shoal.kernel.limits import Ceilings
from shoal.kernel.mount_table import MountTable
from shoal.kernel.settings import Limits
from shoal.state.differences import differences
from shoal.state.entries import entries_of, lay
from shoal.state.snapshot import Snapshot
from shoal.trials.speculation import Report, trial

if TYPE_CHECKING:
    from shoal.trials.speculation import Speculation

_NO_LIMITS = Limits(**{field.name: None for field in fields(Limits)})


class Setting(NamedTuple):
    """All that a worker needs in order to stand in for the session."""

    runtime: bytes  # the arguments of `Runtime`, pickled; a worker keeps its runtime while they stay the same
    ceilings: Ceilings
    policy: Rules
    keep_shell: bool
    read_only: tuple[str, ...]
    mount_points: tuple[str, ...]
    snapshot: bytes


class Workers:
    """The session's side. It uses an executor's `_share`, `_serialize` and `_interrupt`, which Ray's has."""

    def __init__(self, speculation: Speculation, executor: Executor) -> None:
        self._speculation, self._executor = speculation, executor
        self._dumps: Callable[[object], bytes] = getattr(executor, "_serialize", pickle.dumps)
        self._attempts = [self._packed(f"candidate {n}", attempt) for n, attempt in enumerate(speculation.attempts)]
        self._key = os.urandom(16).hex()
        self._futures: dict[int, Future[Any]] = {}
        self._spares: list[ProcessPoolExecutor] = []
        self._folder: str | None = None
        setting = self._setting(speculation.session, speculation.base)
        self._shared: object = setting
        if isinstance(executor, ProcessPoolExecutor):
            # These workers share our disk. The base lies there, beside a file for each trial that is still wanted.
            self._folder = tempfile.mkdtemp(prefix="shoal-")
            self._shared = os.path.join(self._folder, "base")
            with open(self._shared, "wb") as file:
                pickle.dump(setting, file)
        elif hasattr(executor, "_share"):
            self._shared = executor._share(setting)

    def _packed(self, what: str, value: object) -> bytes:
        try:
            return self._dumps(value)
        except Exception as problem:
            name = getattr(getattr(value, "function", value), "__qualname__", type(value).__name__)
            raise ShoalError(
                f"{what} ({name}) cannot be sent to a worker: {problem}. Define it at the top level of a module"
            ) from None

    def _setting(self, session: Session, base: Snapshot) -> Setting:
        runtime, kernel = session._runtime, session._kernel
        commands = {name: self._packed(f"the host command {name!r}", each) for name, each in runtime._commands.items()}
        arguments = pickle.dumps((commands, runtime._python_packages, runtime._trace))
        read_only = tuple(view.host.target for view in kernel.filesystem.mounts.views if view.host.mode == "ro")
        snapshot = base._encode(base._stored_entries(whole=True), Ceilings(_NO_LIMITS), level=1)
        return Setting(
            arguments, kernel.ceilings, kernel.policy, session._keep_shell, read_only, kernel.mount_points, snapshot
        )

    def _ticket(self, index: int) -> str | None:
        return self._folder and os.path.join(self._folder, str(index))

    def start(self, index: int) -> Future[Report]:
        report: Future[Report] = Future()
        if ticket := self._ticket(index):
            os.close(os.open(ticket, os.O_CREAT | os.O_WRONLY, 0o600))
        self._submit(self._executor, index, report)
        return report

    def _submit(self, executor: Executor, index: int, report: Future[Report]) -> None:
        try:
            arguments = (self._key, self._shared, self._attempts[index], self._speculation.check, self._ticket(index))
            future = executor.submit(work, *arguments)
        except BrokenExecutor as problem:
            future = Future()
            future.set_exception(problem)
        self._futures[index] = future
        future.add_done_callback(lambda done: self._finished(executor, index, done, report))

    def _finished(self, executor: Executor, index: int, done: Future[Any], report: Future[Report]) -> None:
        if report.cancelled():
            return
        try:
            outcome = self._received(done.result())
        except BaseException as problem:
            if isinstance(problem, BrokenExecutor) and executor is self._executor and self._folder is not None:
                # One death breaks the whole pool, and nothing says whose it was. Each trial is retried alone.
                spare = ProcessPoolExecutor(1, getattr(executor, "_mp_context", None))
                self._spares.append(spare)
                self._submit(spare, index, report)
                return
            outcome = Report(error=f"its worker failed: {type(problem).__name__}: {problem}")
        with suppress(InvalidStateError):
            report.set_result(outcome)

    def _received(self, sent: Any) -> Report:
        report, changes = sent
        session, base = self._speculation.session, self._speculation.base
        if (on_event := session._runtime._on_event) is not None:
            for event in [event for result in (report.result, report.check) if result for event in result.events]:
                notify(on_event, event)
        if changes is None:
            return Report(*report)
        delta = Snapshot.from_bytes(changes, limits=_NO_LIMITS)
        with session._fork_of(base) as fork:
            lay(fork._kernel.filesystem, delta._entries)
            fork._take_shell(delta)
            return Report(*report)._replace(outcome=fork.snapshot())

    def cancel(self, index: int) -> None:
        future = self._futures[index]
        if ticket := self._ticket(index):
            with suppress(OSError):
                os.unlink(ticket)
        elif not future.cancel() and hasattr(self._executor, "_interrupt"):
            self._executor._interrupt(future)

    def close(self) -> None:
        for spare in self._spares:
            spare.shutdown(wait=False, cancel_futures=True)
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)


# A worker's side. It keeps its runtime warm, and the last base that it was sent.
_lock = threading.Lock()
_runtimes: dict[bytes, Runtime] = {}
_bases: dict[str, Session] = {}


def _base(key: str, shared: Any) -> Session:
    with _lock:
        if key not in _bases:
            if isinstance(shared, str):
                with open(shared, "rb") as file:
                    shared = pickle.load(file)
            setting: Setting = shared if isinstance(shared, Setting) else shared.get()
            if setting.runtime not in _runtimes:
                commands, packages, trace = pickle.loads(setting.runtime)
                commands = {name: pickle.loads(packed) for name, packed in commands.items()}
                _runtimes.clear()
                _runtimes[setting.runtime] = Runtime(commands=commands, python_packages=packages, trace=trace)
            _bases.clear()
            _bases[key] = _stand_in(_runtimes[setting.runtime], setting)
        return _bases[key]


def _stand_in(runtime: Runtime, setting: Setting) -> Session:
    # What came from a mount was not counted against the session's disk, so it is not counted here either.
    snapshot = Snapshot.from_bytes(setting.snapshot, limits=_NO_LIMITS)
    filesystem = FileSystem(runtime._blank, snapshot._ceilings)
    for entry in snapshot._entries:
        inside = any(within(entry.path, top) for top in setting.mount_points)
        if inside and entry.inode is not None and not entry.inode.is_dir:
            entry.inode.content.footprint = 0
    lay(filesystem, snapshot._entries)
    _protect(filesystem, setting)
    session = Session(runtime, setting.ceilings, setting.policy, setting.keep_shell)
    tops = {top.node: path for path in setting.mount_points if (top := filesystem.lookup(path))}
    session._kernel.filesystem.replace(filesystem.state()._replace(mounts=MountTable(tops)))
    session._root = snapshot._root
    session._take_shell(snapshot)
    return session


def _protect(filesystem: FileSystem, setting: Setting) -> None:
    """Make the copies of `ro` mounts read-only. Their nodes were made for this base, and nothing else shares them."""
    for target in setting.read_only:
        top = filesystem.lookup(target)
        if top is None:
            continue
        if top.node.original is not None:  # one of the folders that every session has, so it is swapped for a copy
            (parent, name), copy = top.links[0], Inode(Node(), top.mode, top.links, top.mtime_ns)
            filesystem.graft(filesystem.get(parent), name, copy)
            for child, node in top.children().items():
                inode = filesystem.get(node)
                filesystem.move(filesystem.get(top.node), child, inode, filesystem.get(copy.node), child, None)
            top = filesystem.get(copy.node)
        todo = [(target, top)]
        for path, inode in todo:
            if inode.node.original is None and (path == target or path not in setting.mount_points):
                inode.node.read_only = True
                todo += [(f"{path}/{name}", filesystem.get(node)) for name, node in inode.children().items()]


def work(
    key: str, shared: object, attempt: bytes, check: str | None, ticket: str | None
) -> tuple[Report, bytes | None]:
    if ticket is not None and not os.path.exists(ticket):
        return Report(), None
    fork = _base(key, shared)._trial_fork()
    base, done = fork.snapshot(), threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            if ticket is not None and not os.path.exists(ticket):
                fork._abort()

    if ticket is not None:
        fork._kernel.services.pool.submit(watch)
    try:
        report = trial(fork, pickle.loads(attempt), check)
    finally:
        done.set()
        fork.close()
    if (outcome := report.outcome) is None:
        return report, None
    entries = entries_of(differences(base._filesystem(), outcome._filesystem()))
    return report._replace(outcome=None), outcome._encode(entries, Ceilings(_NO_LIMITS), level=1)


def _forget() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_forget)
