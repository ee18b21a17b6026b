"""No process is needed to tidy up: the kernel drops a semaphore's name, and the first process unlinks shared memory."""

import atexit
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(tracker: "Any") -> None:
    shared: set[str] = set()
    null: list[int] = []

    def getfd() -> int:
        """A child is handed this, and has no use for it."""
        null[:] = null or [os.open(os.devnull, os.O_WRONLY)]
        return null[0]

    def register(name: str, kind: str) -> None:
        if kind == "shared_memory" and tracker.util.process.parent_process() is None:
            shared.add(name)

    def unlink_leftovers() -> None:
        for name in shared:
            try:
                tracker._CLEANUP_FUNCS["shared_memory"](name)
            except OSError:
                continue

    atexit.register(unlink_leftovers)
    vars(tracker).update(getfd=getfd, ensure_running=getfd, register=register)
    tracker.unregister = lambda name, kind: shared.discard(name)
