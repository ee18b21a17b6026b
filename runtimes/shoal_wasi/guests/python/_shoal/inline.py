"""An executor that runs each task as it is submitted, since there are no threads and no fork."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


@contextmanager
def _refusing_endless_waits() -> Iterator[None]:
    """Events, queues, semaphores and futures all wait on a condition, which nothing can notify until the task ends."""
    condition: Any = threading.Condition
    real_wait = condition.wait

    def wait(self: threading.Condition, timeout: float | None = None) -> bool:
        if timeout is None:
            raise RuntimeError("this task would wait for ever: with no threads, a pool runs its tasks one by one")
        return bool(real_wait(self, timeout))

    condition.wait = wait
    try:
        yield
    finally:
        condition.wait = real_wait


class InlineExecutor(Executor):
    def __init__(
        self, max_workers: int | None, initializer: Callable[..., object] | None, initargs: Iterable[object]
    ) -> None:
        if max_workers is not None and max_workers <= 0:
            raise ValueError("max_workers must be greater than 0")
        if initializer is not None and not callable(initializer):
            raise TypeError("initializer must be a callable")
        self._max_workers = max_workers or 1
        self._initializer = initializer
        self._initargs = initargs
        self._shutdown = False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        if self._shutdown:
            raise RuntimeError("cannot schedule new futures after shutdown")
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        try:
            if self._initializer is not None:
                self._initializer(*self._initargs)
                self._initializer = None
            with _refusing_endless_waits():
                result = fn(*args, **kwargs)
        except (Exception, SystemExit) as error:
            future.set_exception(error)
        else:
            future.set_result(result)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._shutdown = True
