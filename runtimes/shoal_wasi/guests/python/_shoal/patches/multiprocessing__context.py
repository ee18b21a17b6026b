"""A pool's tasks run in this process, so the locks and queues that they share are those of threads."""

import errno
import queue
import threading

from ..processes import NO_FORK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def _refuse(*arguments: object, **options: object) -> "NoReturn":
    raise OSError(errno.ENOTSUP, f"multiprocessing's managers, pipes and shared memory are not here: {NO_FORK}")


class Queue(queue.Queue["Any"]):
    def close(self) -> None:
        """No thread feeds this queue, so there is none to stop or to wait for."""

    join_thread = cancel_join_thread = close


def patch(context: "Any") -> None:
    shared = ("Lock", "RLock", "Condition", "Semaphore", "BoundedSemaphore", "Event")
    makers = {name: getattr(threading, name) for name in shared}
    makers |= dict.fromkeys(("Queue", "JoinableQueue", "SimpleQueue"), Queue)
    makers |= dict.fromkeys(("Manager", "Pipe", "Barrier", "Value", "Array", "RawValue", "RawArray"), _refuse)
    for name, maker in makers.items():
        setattr(context.BaseContext, name, staticmethod(maker))
