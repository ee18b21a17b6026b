"""How a function becomes a host call.

It takes the `Guest`, then the call's arguments, whose types are given in `struct`'s codes. It fails by raising
`OSError`. An address outside the guest's memory raises `Fault` or `struct.error`, and ends the guest.
"""

import struct
from collections.abc import Callable
from typing import NamedTuple, TypeVar

WASI, SHOAL = "wasi_snapshot_preview1", "shoal"
Function = TypeVar("Function", bound=Callable[..., int | None])

put_u32 = struct.Struct("<I").pack_into
put_u64 = struct.Struct("<Q").pack_into


class HostCall(NamedTuple):
    module: str
    name: str
    parameters: str
    results: str
    function: Callable[..., int | None]

    @property
    def family(self) -> str:
        return self.function.__module__.rpartition(".")[2]


CALLS: list[HostCall] = []


def _declare(module: str, parameters: str, results: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        CALLS.append(HostCall(module, function.__name__.removeprefix("shoal_"), parameters, results, function))
        return function

    return register


def wasi(parameters: str, results: str = "i") -> Callable[[Function], Function]:
    """A call of preview 1. The guest gets 0, or an errno."""
    return _declare(WASI, parameters, results)


def shoal(parameters: str) -> Callable[[Function], Function]:
    """A call of our own module, as vendor/glue/libc/include/shoal.h declares it. The guest gets what the function
    returns, or an errno negated.
    """
    return _declare(SHOAL, parameters, "i")
