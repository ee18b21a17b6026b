"""Deferred start: a pipeline's stages run in turn on one thread, until one would wait or has run for a while."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from threading import Event, Lock
from typing import TYPE_CHECKING, TypeVar

from shoal.kernel.call import Call
from shoal.kernel.descriptors import OpenFile
from shoal.kernel.interrupts import Killed, Stopped
from shoal.kernel.machine import Program
from shoal.kernel.pipes import pipe, wake_all

if TYPE_CHECKING:
    from shoal.kernel.process import Process

T = TypeVar("T")

# Python counts recursion for each thread, so processes nested deeper than this move to a fresh one.
_DEPTH_PER_THREAD = 12


def perform(process: Process, body: Program) -> int:
    """Run a process to its end. Only what ends the whole call is raised."""
    status = 1
    try:
        if process.depth > _DEPTH_PER_THREAD:
            process.depth = 0
            status = offload(process, lambda: body(process))
        else:
            status = body(process)
    except Killed as killed:
        status, process.signal = killed.status, killed.signal
    except Stopped as stopped:
        status = stopped.status
        raise
    except Exception as problem:
        status = report_crash(process, problem)
    finally:
        process.exit(status)
    return status


def report_crash(process: Process, problem: Exception) -> int:
    """Turn an exception that a program let out into a message and a status."""
    name = process.argv[0].rpartition("/")[2]
    if isinstance(problem, MemoryError):
        raise process.call.exceeded("memory_bytes") from None
    if isinstance(problem, OSError) and problem.strerror:
        subject = f"{problem.filename}: " if problem.filename else ""
        message, status = f"{name}: {subject}{problem.strerror}", 1
    elif isinstance(problem, RecursionError):
        message, status = f"{name}: input is nested too deeply", 2
    else:
        import logging

        logging.getLogger("shoal").debug("internal error in %s", name, exc_info=problem)
        message, status = f"shoal: internal error in {name}: {type(problem).__name__}: {problem}"[:500], 70
    try:
        process.complain(message)
    except Killed as killed:
        return killed.status
    return status


def start(process: Process, body: Program) -> None:
    def live() -> None:
        try:
            perform(process, body)
        except BaseException:
            process.call.cancel()  # nobody is above to hear it; after a stop this changes nothing

    process.depth = 0
    try:
        process.kernel.services.pool.submit(live)
        process.threaded = True
    except RuntimeError:  # the host has no more threads
        process.exit(126)
        raise process.call.exceeded("processes") from None


def start_pending(call: Call) -> None:
    while call.pending:
        try:
            process, body = call.pending.popitem()
        except KeyError:
            break
        start(process, body)


def offload(process: Process, work: Callable[[], T]) -> T:
    results: list[T] = []
    problems: list[BaseException] = []
    done = Lock()
    done.acquire()

    def carry_on() -> None:
        try:
            results.append(work())
        except BaseException as problem:
            problems.append(problem)
        finally:
            done.release()

    try:
        process.kernel.services.pool.submit(carry_on)
    except RuntimeError:
        raise process.call.exceeded("processes") from None
    try:
        done.acquire()
    except BaseException:
        # Ctrl-C on the main thread. The work still uses this process, so it must end before the process does.
        process.call.cancel()
        done.acquire(timeout=5)
        raise
    if problems:
        raise problems.pop()
    return results[0]


def aside(process: Process, work: Callable[[], T]) -> T:
    """Do work that lets go of the GIL on another thread, which is left to finish it if the call is stopped."""
    results: list[T] = []
    problems: list[Exception] = []
    waiters: set[Process] = set()
    done = Event()

    def run() -> None:
        try:
            results.append(work())
        except Exception as problem:
            problems.append(problem)
        done.set()
        wake_all(waiters)

    process.kernel.services.pool.submit(run)
    try:
        process.wait_until(done.is_set, waiters)
    except BaseException:
        # Or a script could pile such threads up, by ending one process after another.
        while process.call.stopped is None and process.call.remaining() and not done.wait(0.01):
            continue
        raise
    if problems:
        raise problems.pop()
    return results[0]


def pipeline(parent: Process, stages: Sequence[Program], last_here: bool) -> list[int]:
    call, pending = parent.call, parent.call.pending
    children: list[Process] = []
    reader: OpenFile | None = None
    unstarted: dict[Process, Program] = {}
    try:
        for index, stage in enumerate(stages[:-1] if last_here else stages, 1):
            fds: dict[int, OpenFile | None] = {} if reader is None else {0: reader}
            if index < len(stages):
                reader, fds[1] = pipe(call)
            children.append(child := parent.fork(fds))
            unstarted[child] = stage
        pending.update(unstarted)
        unstarted.clear()
        # With `lastpipe` the last stage comes first: its first read starts the others.
        statuses = [_run_here(parent, stages[-1], reader)] if last_here else []
        # Only this pipeline's own stages run here. One of an outer pipeline might wait for us, beneath it on the stack.
        for child in children:
            if (body := pending.pop(child, None)) is not None:
                perform(child, body)
        for child in children:
            if child.status is None:
                parent.wait(child)
    except BaseException:
        for child in children:
            if child in unstarted or pending.pop(child, None) is not None:
                child.exit(126)
        raise
    parent.tick()
    return [child.status or 0 for child in children] + statuses


def _run_here(process: Process, stage: Program, reader: OpenFile | None) -> int:
    saved = process.fds.get(0)
    if saved is not None:
        saved.hold()
    process.install(0, reader or saved)
    try:
        start_pending(process.call)
        return stage(process)
    finally:
        process.install(0, saved)
        if saved is not None:
            saved.drop()
