"""Makes the memories of foreign programs, so that each is charged before it grows.

Our own guests ask first. A foreign one does not, and besides its linear memory it has a heap for exception objects,
whose size wasmtime tells only to whoever makes it.
"""

import mmap
import resource
from ctypes import CDLL, c_int, c_int64, c_size_t, c_void_p
from typing import Any

from shoal_wasi import native
from shoal_wasi.dispatch import running
from shoal_wasi.failures import NO_MEMORY

_NO_ACCESS, _FAILED = 0, c_void_p(-1).value
_libc = CDLL(None)
_libc.mmap.restype, _libc.mmap.argtypes = c_void_p, (c_void_p, c_size_t, c_int, c_int, c_int, c_int64)
_libc.mprotect.argtypes = c_void_p, c_size_t, c_int
_libc.munmap.argtypes = c_void_p, c_size_t


class _Memory:
    """It never moves. Compiled code relies on a fault anywhere past `size`, up to the end of the guard."""

    def __init__(self, capacity: int, guard: int) -> None:
        self.size, self.capacity = 0, capacity
        self._length = guard + capacity + guard
        self._start = _libc.mmap(None, self._length, _NO_ACCESS, mmap.MAP_PRIVATE | mmap.MAP_ANON, -1, 0)
        if self._start == _FAILED:
            raise MemoryError
        self.address: int = self._start + guard

    def __del__(self) -> None:
        if self._start != _FAILED:
            _libc.munmap(self._start, self._length)

    def grow(self, size: int) -> None:
        system = running.guest.system
        if size > self.capacity or size - self.size > system.memory_left():
            system.refuse_memory()
            raise MemoryError
        system.reserve(size - self.size)
        if _libc.mprotect(self.address, size, mmap.PROT_READ | mmap.PROT_WRITE):
            raise MemoryError
        self.size = size


_memories: dict[int, _Memory] = {}


def _capacity() -> int:
    """For code that has bounds checks, because address space is short."""
    return min(running.guest.system.memory_limit(), resource.getrlimit(resource.RLIMIT_AS)[0] // 4, 1 << 32)


# No exception may leave a callback. If the kernel was stopping the guest, it says so again at the next tick.


def _new(environment: int, request: Any, made: Any) -> int:
    try:
        memory = _Memory(request[0].reservation or _capacity(), request[0].guard)
        memory.grow(request[0].minimum)
    except BaseException:
        return native.new_error(NO_MEMORY)
    _memories[memory.address] = memory
    made[0] = native.HostMemory(memory.address, _DESCRIBE, _GROW, _FREE)
    return 0


def _describe(address: int, size: Any, capacity: Any) -> int:
    memory = _memories[address]
    size[0], capacity[0] = memory.size, memory.capacity
    return address


def _grow(address: int, size: int) -> int:
    try:
        _memories[address].grow(size)
    except BaseException:
        return native.new_error(NO_MEMORY)
    return 0


def _free(address: int) -> None:
    del _memories[address]


_DESCRIBE, _GROW, _FREE = native.DescribeMemory(_describe), native.GrowMemory(_grow), native.FreeMemory(_free)
NEW_MEMORY = native.NewMemory(_new)
