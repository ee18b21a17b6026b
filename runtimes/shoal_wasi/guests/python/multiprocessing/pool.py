"""Takes the place of the standard library's pools. Each task runs as it is given, in this process."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from typing import Any, Self

from _shoal.inline import InlineExecutor  # type: ignore[import-not-found]

__all__ = ["Pool", "ThreadPool"]

Task = Callable[..., Any]


class AsyncResult:
    def __init__(self, future: Future[Any], callback: Task | None, error_callback: Task | None) -> None:
        self._future = future
        if self.successful() and callback:
            callback(future.result())
        elif not self.successful() and error_callback:
            error_callback(future.exception())

    def ready(self) -> bool:
        return True

    def successful(self) -> bool:
        return self._future.exception() is None

    def wait(self, timeout: float | None = None) -> None:
        """The task has already run."""

    def get(self, timeout: float | None = None) -> Any:
        return self._future.result()


ApplyResult = MapResult = AsyncResult


class Pool:
    def __init__(
        self,
        processes: int | None = None,
        initializer: Task | None = None,
        initargs: Iterable[object] = (),
        maxtasksperchild: int | None = None,
        context: object = None,
    ) -> None:
        if processes is not None and processes < 1:
            raise ValueError("Number of processes must be at least 1")
        self._executor = InlineExecutor(processes, initializer, initargs)
        self._closed = False

    def apply_async(
        self,
        func: Task,
        args: Iterable[object] = (),
        kwds: Mapping[str, object] | None = None,
        callback: Task | None = None,
        error_callback: Task | None = None,
    ) -> AsyncResult:
        if self._closed:
            raise ValueError("Pool not running")
        return AsyncResult(self._executor.submit(func, *args, **kwds or {}), callback, error_callback)

    def starmap_async(
        self,
        func: Task,
        iterable: Iterable[Iterable[object]],
        chunksize: int | None = None,
        callback: Task | None = None,
        error_callback: Task | None = None,
    ) -> AsyncResult:
        return self.apply_async(lambda: [func(*args) for args in iterable], (), None, callback, error_callback)

    def map_async(
        self,
        func: Task,
        iterable: Iterable[object],
        chunksize: int | None = None,
        callback: Task | None = None,
        error_callback: Task | None = None,
    ) -> AsyncResult:
        return self.starmap_async(func, zip(iterable), chunksize, callback, error_callback)

    def apply(self, func: Task, args: Iterable[object] = (), kwds: Mapping[str, object] | None = None) -> Any:
        return self.apply_async(func, args, kwds).get()

    def starmap(self, func: Task, iterable: Iterable[Iterable[object]], chunksize: int | None = None) -> Any:
        return self.starmap_async(func, iterable).get()

    def map(self, func: Task, iterable: Iterable[object], chunksize: int | None = None) -> Any:
        return self.map_async(func, iterable).get()

    def imap(self, func: Task, iterable: Iterable[object], chunksize: int = 1) -> Iterator[Any]:
        return map(AsyncResult.get, [self.apply_async(func, (item,)) for item in iterable])

    imap_unordered = imap

    def close(self) -> None:
        self._closed = True

    terminate = close

    def join(self) -> None:
        if not self._closed:
            raise ValueError("Pool is still running")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *unused: object) -> None:
        self.terminate()


class ThreadPool(Pool):
    pass
