"""Takes the place of the standard library's thread pool."""

from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor

from _shoal.inline import InlineExecutor  # type: ignore[import-not-found]


class BrokenThreadPool(BrokenExecutor):
    pass


class ThreadPoolExecutor(InlineExecutor):  # type: ignore[misc]
    def __init__(
        self,
        max_workers: int | None = None,
        thread_name_prefix: str = "",
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[object] = (),
    ) -> None:
        super().__init__(max_workers, initializer, initargs)
