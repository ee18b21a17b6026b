"""Takes the place of the standard library's process pool. Tasks share this process's memory."""

from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor

from _shoal.inline import InlineExecutor  # type: ignore[import-not-found]


class BrokenProcessPool(BrokenExecutor):
    pass


class ProcessPoolExecutor(InlineExecutor):  # type: ignore[misc]
    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: object = None,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[object] = (),
        *,
        max_tasks_per_child: int | None = None,
    ) -> None:
        super().__init__(max_workers, initializer, initargs)
