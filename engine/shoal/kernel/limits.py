"""The budgets of a call, and the words used when one runs out."""

from __future__ import annotations

from dataclasses import dataclass, fields

from shoal.kernel.interrupts import Stopped

MIB = 1 << 20
UNLIMITED = 1 << 62


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """What one call may use. `None` lifts a limit."""

    timeout: float | None = 60
    commands: int | None = 10_000_000
    loop_iterations: int | None = 1_000_000
    substitution_depth: int | None = 64
    call_depth: int | None = 1_000
    processes: int | None = 128
    script_bytes: int | None = 16 * MIB
    memory_bytes: int | None = 1024 * MIB
    file_bytes: int | None = 512 * MIB
    disk_bytes: int | None = 1024 * MIB
    files: int | None = 1_000_000
    network_bytes: int | None = 64 * MIB
    stdout_bytes: int | None = 16 * MIB
    stderr_bytes: int | None = 16 * MIB

    def __post_init__(self) -> None:
        for field in fields(self):
            check_amount(f"Limits.{field.name}", getattr(self, field.name), whole=field.name != "timeout")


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

    __slots__ = Limits.__slots__

    timeout: float
    commands: int
    loop_iterations: int
    substitution_depth: int
    call_depth: int
    processes: int
    script_bytes: int
    memory_bytes: int
    file_bytes: int
    disk_bytes: int
    files: int
    network_bytes: int
    stdout_bytes: int
    stderr_bytes: int

    def __init__(self, limits: Limits) -> None:
        for name in self.__slots__:
            value = getattr(limits, name)
            setattr(self, name, UNLIMITED if value is None else min(value, UNLIMITED))


_REASONS = {
    "timeout": "timed out after {:g} seconds",
    "commands": "stopped after {} commands",
    "loop_iterations": "stopped after {} iterations of one loop",
    "substitution_depth": "stopped at substitutions nested more than {} deep",
    "call_depth": "stopped at calls nested more than {} deep",
    "processes": "stopped at more than {} processes at once",
    "script_bytes": "refused a script of more than {} bytes",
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
    return Stopped(124 if limit == "timeout" else 126, limit, explain(limit, amount))


class DiskFull(OSError):
    """A write or read that `file_bytes`, `disk_bytes` or `files` refused. `limit` says which."""

    limit: str
