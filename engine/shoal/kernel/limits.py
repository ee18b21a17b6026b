"""The budgets of a call, and the words used when one runs out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shoal.kernel.interrupts import Stopped

if TYPE_CHECKING:
    from shoal.kernel.settings import Limits

MIB = 1 << 20
UNLIMITED = 1 << 62


def check_amount(name: str, value: object, *, whole: bool = False) -> None:
    """Refuse anything but `None` or a number that is not negative."""
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, int | float) or (whole and not isinstance(value, int)):
        raise TypeError(f"{name} must be {'an integer' if whole else 'a number'} or None, not {value!r}")
    if not value >= 0:
        raise ValueError(f"{name} must not be negative, and is {value!r}")


class Ceilings:
    """`Limits` as plain numbers, with a huge one for `None`, so that a check is one comparison."""

    timeout: float = 60
    job_timeout: float = 0
    commands: int = 10_000_000
    loop_iterations: int = 1_000_000
    substitution_depth: int = 64
    call_depth: int = 1_000
    processes: int = 128
    script_bytes: int = 16 * MIB
    argument_bytes: int = 4 * MIB
    memory_bytes: int = 1024 * MIB
    file_bytes: int = 512 * MIB
    disk_bytes: int = 1024 * MIB
    files: int = 1_000_000
    network_bytes: int = 64 * MIB
    stdout_bytes: int = 16 * MIB
    stderr_bytes: int = 16 * MIB

    def __init__(self, limits: Limits | None = None) -> None:
        for name in _REASONS:
            value = getattr(limits or self, name)
            setattr(self, name, UNLIMITED if value is None else min(value, UNLIMITED))

    @classmethod
    def lifted(cls) -> Ceilings:
        ceilings = cls()
        vars(ceilings).update(dict.fromkeys(_REASONS, UNLIMITED))
        return ceilings


_REASONS = {
    "timeout": "timed out after {:g} seconds",
    "job_timeout": "stopped a job {:g} seconds after its call",
    "commands": "stopped after {} commands",
    "loop_iterations": "stopped after {} iterations of one loop",
    "substitution_depth": "stopped at substitutions nested more than {} deep",
    "call_depth": "stopped at calls nested more than {} deep",
    "processes": "stopped at more than {} processes at once",
    "script_bytes": "refused a script of more than {} bytes",
    "argument_bytes": "a program's arguments and environment may not be more than {} bytes",
    "memory_bytes": "stopped at more than {} bytes of memory",
    "file_bytes": "a file may not hold more than {} bytes",
    "disk_bytes": "the files may not hold more than {} bytes together",
    "files": "there may not be more than {} files",
    "network_bytes": "a response may not be longer than {} bytes",
    "stdout_bytes": "dropped the standard output past {} bytes",
    "stderr_bytes": "dropped the standard error past {} bytes",
}


def explain(limit: str, amount: float) -> str:
    """The line that tells a model which limit it met."""
    return f"shoal: {_REASONS[limit].format(amount)} (raise Limits.{limit})"


def stop_at(limit: str, amount: float) -> Stopped:
    return Stopped(124 if "timeout" in limit else 126, limit, explain(limit, amount))


class DiskFull(OSError):
    """A write or read that `file_bytes`, `disk_bytes` or `files` refused. `limit` says which."""

    limit: str
