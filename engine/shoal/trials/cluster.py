"""What speculation can use of an executor that spans machines, beyond `Executor`."""

from __future__ import annotations

from concurrent.futures import Executor, Future
from typing import Any, Protocol


class Cluster(Protocol):
    def cpus(self) -> int: ...

    def share(self, value: object) -> object:
        """Something small, whose `get()` gives the value in any worker."""

    def serialize(self, value: object) -> bytes: ...

    def interrupt(self, future: Future[Any]) -> None: ...


class ClusterExecutor(Executor):
    cluster: Cluster
