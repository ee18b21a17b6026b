"""Several fetches at once, since each mostly waits."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

from shoal.kernel import Process

Item = TypeVar("Item")
T = TypeVar("T")
_AT_ONCE = 8
_SIGKILL = 9


def concurrently(process: Process, work: Callable[[Process, Item], T], items: Sequence[Item]) -> list[T]:
    """`work` for each item, in child processes. What they reserve passes to `process`.

    After a failure no more items are begun, and that of the earliest item is raised.
    """
    room = (process.call.ceilings.processes - process.kernel.process_count()) // 2
    count = min(_AT_ONCE, len(items), room)
    if count < 2:
        return [work(process, item) for item in items]
    waiting = deque(enumerate(items))
    results: dict[int, T] = {}
    failures: dict[int, Exception] = {}

    def serve(child: Process) -> int:
        while not failures:
            try:
                index, item = waiting.popleft()
            except IndexError:
                break
            try:
                results[index] = work(child, item)
            except Exception as problem:
                failures[index] = problem
            child.release(held := child.reserved)
            process.reserve(held)
        return 0

    children: list[Process] = []
    try:
        for _ in range(count):
            children.append(process.fork().start(serve))
        for child in children:
            process.wait(child)
    finally:
        for child in children:
            if child.status is None:
                child.kill(_SIGKILL)
    process.attend()
    if failures:
        raise failures[min(failures)]
    # A script may have killed a child, which leaves its item to do.
    return [results[index] if index in results else work(process, item) for index, item in enumerate(items)]
