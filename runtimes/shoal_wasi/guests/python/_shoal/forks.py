"""As much of `fork` as a guest can do: a copy of the process that calls a function, and never returns from it."""

import _thread
import gc
import sys

from .host import add_to_os, calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_HANDLERS: "dict[str, list[Callable[[], object]]]" = {"before": [], "after_in_parent": [], "after_in_child": []}
_OBJECT_HEADER = 8
_work: "dict[int, Callable[[], int]]" = {}  # by the thread that is forking


def register_at_fork(**handlers: "Callable[[], object]") -> None:
    if not handlers:
        raise TypeError("At least one argument is required.")
    for moment, handler in handlers.items():
        if moment not in _HANDLERS or not callable(handler):
            raise TypeError(f"{moment!r} must be callable, not {type(handler).__name__}")
        _HANDLERS[moment].append(handler)


def _run(handlers: "list[Callable[[], object]]") -> None:
    for handler in handlers:
        try:
            handler()
        except Exception as problem:
            print(f"Exception ignored in atfork callback {handler!r}:\n{problem!r}", file=sys.stderr)


def fork(work: "Callable[[], int]") -> int:
    """Returns the child's pid. The child exits with the status that `work` returns."""
    _run(_HANDLERS["before"][::-1])
    _work[_thread.get_ident()] = work
    try:
        return int(calls.fork())
    finally:
        del _work[_thread.get_ident()]
        _run(_HANDLERS["after_in_parent"])


def forget_other_threads(threading: "Any") -> None:
    for thread in [*threading._active.values(), *threading._limbo.values()]:
        if thread._os_thread_handle.ident not in (0, _thread.get_ident()):
            thread._os_thread_handle._set_done()

    def join_all() -> None:
        """CPython's own list of the threads to wait for still holds the parent's."""
        own = threading.current_thread()
        while waiting := [each for each in threading.enumerate() if not each.daemon and each is not own]:
            waiting[0].join()

    threading._thread_shutdown = join_all


def reset_locks() -> None:
    """The library's own, which a thread that was ended may have held. Its handlers for a fork's child do that."""
    for handler in _HANDLERS["after_in_child"]:
        if getattr(handler, "__module__", None) in ("threading", "logging"):
            handler()


def in_child() -> int:
    if threading := sys.modules.get("threading"):
        forget_other_threads(threading)
    if random := sys.modules.get("random"):
        random.seed()
    _run(_HANDLERS["after_in_child"])
    return _work.pop(_thread.get_ident())()


def _at_fork_reinit(lock: object) -> None:
    """All zeros is a lock that nothing holds or waits for."""
    size = type(lock).__basicsize__ - _OBJECT_HEADER
    calls.view(id(lock) + _OBJECT_HEADER, size)[:] = bytes(size)


def install() -> None:
    add_to_os(register_at_fork=register_at_fork)
    for kind in (_thread.LockType, vars(_thread)["RLock"]):
        gc.get_referents(vars(kind))[0]["_at_fork_reinit"] = _at_fork_reinit
    vars(sys)["_clear_internal_caches"]()
