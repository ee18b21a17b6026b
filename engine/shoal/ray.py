"""Speculation on a Ray cluster: `session.speculate(candidates, executor=RayExecutor())`."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures import wait as wait_for
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from shoal.extras import needs
from shoal.trials.cluster import ClusterExecutor

with needs("ray"):
    import ray
    import ray.cloudpickle

__all__ = ["RayExecutor"]

P = ParamSpec("P")
T = TypeVar("T")


def _call(function: Callable[..., T], args: tuple[Any, ...], kwargs: dict[str, Any]) -> T:
    return function(*args, **kwargs)


class _Shared:
    """A value in the object store. Only a worker that does not have it yet fetches it."""

    def __init__(self, value: object) -> None:
        self._reference = ray.put(value)

    def get(self) -> Any:
        return ray.get(self._reference)


class _Ray:
    def __init__(self) -> None:
        self.references: dict[Future[Any], Any] = {}

    def cpus(self) -> int:
        return int(ray.cluster_resources().get("CPU", 1))

    def share(self, value: object) -> _Shared:
        return _Shared(value)

    def serialize(self, value: object) -> bytes:
        return bytes(ray.cloudpickle.dumps(value))  # type: ignore[no-untyped-call]

    def interrupt(self, future: Future[Any]) -> None:
        if (reference := self.references.get(future)) is not None:
            ray.cancel(reference)


class RayExecutor(ClusterExecutor):
    """Runs each trial as a Ray task. It uses the cluster that `ray.init` joined, and calls that itself if need be.

    `options` are those of a Ray task, such as `num_cpus` or `max_retries`. Every worker needs shoal installed.
    A cluster that Ray starts sends requests to cloud metadata addresses: see docs/forking.md.
    """

    def __init__(self, **options: Any) -> None:
        if not ray.is_initialized():
            ray.init()
        self._task: Any = ray.remote(**{"num_cpus": 1, "max_retries": 1, **options})(_call)
        self.cluster = cluster = _Ray()
        self._references = cluster.references

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        reference = self._task.remote(fn, args, kwargs)
        future: Future[T] = reference.future()
        with suppress(RuntimeError):  # it has finished already
            future.set_running_or_notify_cancel()
        self._references[future] = reference
        future.add_done_callback(lambda done: self._references.pop(done, None))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """The cluster is left running."""
        futures = list(self._references)
        for future in futures if cancel_futures else ():
            self.cluster.interrupt(future)
        if wait:
            wait_for(futures)
