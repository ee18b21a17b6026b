"""Says why a `Process` cannot start."""

import errno

from ..processes import NO_FORK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _refuse(process: object) -> None:
    raise OSError(errno.ENOTSUP, f"{NO_FORK}, or multiprocessing.Pool, which runs its tasks one at a time")


def patch(process: "Any") -> None:
    process.BaseProcess.start = _refuse
