"""Trials in other processes: the base goes out once, and only changes come back."""

from __future__ import annotations

import os
import pickle
import shutil
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, InvalidStateError, ProcessPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

from shoal.calls.callbacks import notify
from shoal.calls.sandbox import Sandbox
from shoal.calls.services import Listeners, RuntimeServices
from shoal.errors import ShoalError
from shoal.kernel.access import Rules
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.inodes import Inode, Node
from shoal.kernel.limits import Ceilings
from shoal.kernel.mount_table import MountTable
from shoal.state.archive import Archive, pack, unpack
from shoal.state.differences import differences
from shoal.state.entries import entries_of, lay
from shoal.state.saving import archived
from shoal.state.value import SessionState
from shoal.text.paths import within
from shoal.trials.candidates import Finish, Task
from shoal.trials.cluster import ClusterExecutor

_LIFTED = Ceilings.lifted()


class Shipment(NamedTuple):
    """All that a worker needs in order to stand in for the session."""

    runtime: bytes  # the arguments of `Runtime`, pickled; a worker keeps its runtime while they stay the same
    ceilings: Ceilings
    policy: Rules
    keep_shell: bool
    read_only: tuple[str, ...]
    mount_points: tuple[str, ...]
    snapshot: bytes


class Workers:
    """The session's side."""

    def __init__(self, sandbox: Sandbox, base: SessionState, tasks: Sequence[Task], executor: Executor) -> None:
        self._sandbox, self._base, self._executor = sandbox, base, executor
        self._cluster = executor.cluster if isinstance(executor, ClusterExecutor) else None
        self._tasks = [self._packed(f"candidate {n}", task, task.attempt) for n, task in enumerate(tasks)]
        self._key = os.urandom(16).hex()
        self._futures: dict[int, Future[Any]] = {}
        self._spares: list[ProcessPoolExecutor] = []
        self._folder: str | None = None
        shipment = self._shipment()
        self._shared: object = shipment
        if isinstance(executor, ProcessPoolExecutor):
            # These workers share our disk. The base lies there, beside a file for each trial that is still wanted.
            self._folder = tempfile.mkdtemp(prefix="shoal-")
            self._shared = os.path.join(self._folder, "base")
            with open(self._shared, "wb") as file:
                pickle.dump(shipment, file)
        elif self._cluster is not None:
            self._shared = self._cluster.share(shipment)

    def _packed(self, what: str, value: object, function: object) -> bytes:
        try:
            return pickle.dumps(value) if self._cluster is None else self._cluster.serialize(value)
        except Exception as problem:
            name = getattr(getattr(function, "function", function), "__qualname__", type(function).__name__)
            raise ShoalError(
                f"{what} ({name}) cannot be sent to a worker: {problem}. Define it at the top level of a module"
            ) from None

    def _shipment(self) -> Shipment:
        base, services, kernel = self._base, self._sandbox.services, self._sandbox.kernel
        commands = {
            name: self._packed(f"the host command {name!r}", each, each) for name, each in services.commands.items()
        }
        arguments = pickle.dumps((commands, services.python_packages, services.packs, services.listeners.trace))
        read_only = tuple(view.host.target for view in base.files.mounts.views if view.host.mode == "ro")
        files = pack(archived(base, whole=True), base.filesystem(), _LIFTED, level=1)
        keep_shell = self._sandbox.keep_shell
        return Shipment(arguments, kernel.ceilings, kernel.policy, keep_shell, read_only, kernel.mount_points, files)

    def _ticket(self, index: int) -> str | None:
        return self._folder and os.path.join(self._folder, str(index))

    def start(self, index: int) -> Future[Finish]:
        report: Future[Finish] = Future()
        if ticket := self._ticket(index):
            os.close(os.open(ticket, os.O_CREAT | os.O_WRONLY, 0o600))
        self._submit(self._executor, index, report)
        return report

    def _submit(self, executor: Executor, index: int, report: Future[Finish]) -> None:
        try:
            arguments = (self._key, self._shared, self._tasks[index], self._ticket(index))
            future = executor.submit(work, *arguments)
        except BrokenExecutor as problem:
            future = Future()
            future.set_exception(problem)
        self._futures[index] = future
        future.add_done_callback(lambda done: self._finished(executor, index, done, report))

    def _finished(self, executor: Executor, index: int, done: Future[Any], report: Future[Finish]) -> None:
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
            outcome = Finish(error=f"its worker failed: {type(problem).__name__}: {problem}")
        with suppress(InvalidStateError):
            report.set_result(outcome)

    def _received(self, sent: Any) -> Finish:
        report, changes = sent
        if (on_event := self._sandbox.services.listeners.on_event) is not None:
            for event in [event for result in (report.result, report.check) if result for event in result.events]:
                notify(on_event, event)
        if changes is None:
            return Finish(*report)
        context, entries = unpack(changes, _LIFTED)
        lay(filesystem := self._base.filesystem(), entries)
        context = context._replace(python=self._base.context.python)
        return Finish(*report)._replace(outcome=self._base._replace(files=filesystem.state(), context=context))

    def cancel(self, index: int) -> None:
        future = self._futures[index]
        if ticket := self._ticket(index):
            with suppress(OSError):
                os.unlink(ticket)
        elif not future.cancel() and self._cluster is not None:
            self._cluster.interrupt(future)

    def close(self) -> None:
        for spare in self._spares:
            spare.shutdown(wait=False, cancel_futures=True)
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)


# A worker's side. It keeps its runtime warm, and the last base that it was sent.
_lock = threading.Lock()
_runtimes: dict[bytes, RuntimeServices] = {}
_bases: dict[str, Sandbox] = {}


def _base(key: str, shared: Any) -> Sandbox:
    with _lock:
        if key not in _bases:
            if isinstance(shared, str):
                with open(shared, "rb") as file:
                    shared = pickle.load(file)
            shipment: Shipment = shared if isinstance(shared, Shipment) else shared.get()
            if shipment.runtime not in _runtimes:
                commands, packages, packs, trace = pickle.loads(shipment.runtime)
                commands = {name: pickle.loads(packed) for name, packed in commands.items()}
                _runtimes.clear()
                _runtimes[shipment.runtime] = RuntimeServices(commands, packages, packs, Listeners(trace))
            _bases.clear()
            _bases[key] = _stand_in(_runtimes[shipment.runtime], shipment)
        return _bases[key]


def _stand_in(services: RuntimeServices, shipment: Shipment) -> Sandbox:
    # What came from a mount was not counted against the session's disk, so it is not counted here either.
    context, entries = unpack(shipment.snapshot, _LIFTED)
    filesystem = FileSystem(services.blank, _LIFTED)
    for entry in entries:
        inside = any(within(entry.path, top) for top in shipment.mount_points)
        if inside and entry.inode is not None and not entry.inode.is_dir:
            entry.inode.content.footprint = 0
    lay(filesystem, entries)
    _protect(filesystem, shipment)
    tops = {top.node: path for path in shipment.mount_points if (top := filesystem.lookup(path))}
    filesystem = FileSystem(filesystem.state()._replace(mounts=MountTable(tops)), shipment.ceilings)
    sandbox = Sandbox(services, set(), filesystem, shipment.policy, context, shipment.keep_shell)
    sandbox.stands_in = True
    return sandbox


def _protect(filesystem: FileSystem, shipment: Shipment) -> None:
    """Make the copies of `ro` mounts read-only. Their nodes were made for this base, and nothing else shares them."""
    for target in shipment.read_only:
        top = filesystem.lookup(target)
        if top is None:
            continue
        if top.node.original is not None:  # one of the folders that every session has, so it is swapped for a copy
            (parent, name), copy = top.links[0], Inode(Node(), top.mode, top.links, top.mtime_ns, top.owner)
            filesystem.graft(filesystem.get(parent), name, copy)
            for child, node in top.children().items():
                inode = filesystem.get(node)
                filesystem.move(filesystem.get(top.node), child, inode, filesystem.get(copy.node), child, None)
            top = filesystem.get(copy.node)
        todo = [(target, top)]
        for path, inode in todo:
            if inode.node.original is None and (path == target or path not in shipment.mount_points):
                inode.node.read_only = True
                todo += [(f"{path}/{name}", filesystem.get(node)) for name, node in inode.children().items()]


def work(key: str, shared: object, task: bytes, ticket: str | None) -> tuple[Finish, bytes | None]:
    if ticket is not None and not os.path.exists(ticket):
        return Finish(), None
    sandbox, done, forks = _base(key, shared), threading.Event(), list[Sandbox]()

    def watch() -> None:
        while not done.wait(0.02):
            if ticket is not None and forks and not os.path.exists(ticket):
                forks[-1].abort()

    if ticket is not None:
        sandbox.services.pool.submit(watch)
    try:
        report: Finish = pickle.loads(task).run(sandbox, base := sandbox.state(), forks.append, None)
    finally:
        done.set()
    assert report.outcome is not None
    files = report.outcome.filesystem()
    changes = Archive(report.outcome.context, entries_of(differences(base.filesystem(), files)))
    return report._replace(outcome=None), pack(changes, files, _LIFTED, level=1)


def _forget() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_forget)
