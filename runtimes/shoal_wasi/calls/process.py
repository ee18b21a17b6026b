"""Arguments, environment, randomness, exit and signals."""

import errno
import os
from collections.abc import Iterable

from shoal_wasi.abi import error
from shoal_wasi.calls.table import put_u32, wasi
from shoal_wasi.guest import Exit, Guest

_RANDOM_CHUNK = 1 << 20
_LAST_SIGNAL, _LAST_SHARED_SIGNAL = 30, 15


def _variables(guest: Guest) -> list[str]:
    return [f"{name}={value}" for name, value in guest.system.env.items()]


def _encoded(strings: Iterable[str]) -> list[bytes]:
    return [string.encode("utf-8", "surrogateescape") + b"\0" for string in strings]


def _put_sizes(guest: Guest, strings: list[bytes], count_out: int, size_out: int) -> None:
    put_u32(guest.memory, count_out, len(strings))
    put_u32(guest.memory, size_out, sum(map(len, strings)))


def _put_strings(guest: Guest, strings: list[bytes], pointers: int, address: int) -> None:
    guest.put(address, b"".join(strings))
    for index, string in enumerate(strings):
        put_u32(guest.memory, pointers + 4 * index, address)
        address += len(string)


@wasi("II")
def args_sizes_get(guest: Guest, count_out: int, size_out: int) -> None:
    _put_sizes(guest, _encoded(guest.system.argv), count_out, size_out)


@wasi("II")
def args_get(guest: Guest, pointers: int, address: int) -> None:
    _put_strings(guest, _encoded(guest.system.argv), pointers, address)


@wasi("II")
def environ_sizes_get(guest: Guest, count_out: int, size_out: int) -> None:
    _put_sizes(guest, _encoded(_variables(guest)), count_out, size_out)


@wasi("II")
def environ_get(guest: Guest, pointers: int, address: int) -> None:
    _put_strings(guest, _encoded(_variables(guest)), pointers, address)


@wasi("II")
def random_get(guest: Guest, address: int, size: int) -> None:
    out = guest.span(address, size)
    for start in range(0, size, _RANDOM_CHUNK):
        if start:
            guest.attend()
        out[start : start + _RANDOM_CHUNK] = os.urandom(min(_RANDOM_CHUNK, size - start))


@wasi("I", results="")
def proc_exit(guest: Guest, status: int) -> None:
    raise Exit(status)


@wasi("I")
def proc_raise(guest: Guest, signal: int) -> None:
    """EINVAL for an unknown signal. WASI's numbers are Linux's, but for leaving out SIGSTKFLT."""
    if signal > _LAST_SIGNAL:
        raise error(errno.EINVAL)
    guest.system.kill(guest.system.getpid(False), signal + (signal > _LAST_SHARED_SIGNAL), False)
    guest.attend()


@wasi("")
def sched_yield(guest: Guest) -> None:
    guest.attend()
