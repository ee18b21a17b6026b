"""Makes the memories of foreign programs, so that each is charged before it grows.

Our own guests ask first. A foreign one does not, and besides its linear memory it has a heap for exception objects,
whose size wasmtime tells only to whoever makes it.
"""

import mmap
import resource
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CDLL, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from shoal_wasi import native
from shoal_wasi.dispatch import running
from shoal_wasi.failures import NO_MEMORY

_NO_ACCESS, _FAILED = 0, c_void_p(-1).value
_LEAST_LENT = 1 << 20
_libc = CDLL(None)
_libc.mmap.restype, _libc.mmap.argtypes = c_void_p, (c_void_p, c_size_t, c_int, c_int, c_int, c_int64)
_libc.mprotect.argtypes = c_void_p, c_size_t, c_int
_libc.munmap.argtypes = c_void_p, c_size_t


class Memory:
    """It never moves. Compiled code relies on a fault anywhere past `size`, up to the end of the guard."""

    def __init__(self, minimum: int, capacity: int, guard: int) -> None:
        self.size, self.minimum, self.capacity = 0, minimum, capacity
        self.system = running.guest.system
        self._length = guard + capacity + guard
        self._start = _libc.mmap(None, self._length, _NO_ACCESS, mmap.MAP_PRIVATE | mmap.MAP_ANON, -1, 0)
        if self._start == _FAILED:
            raise MemoryError
        self.address: int = self._start + guard

    def __del__(self) -> None:
        if self._start != _FAILED:
            _libc.munmap(self._start, self._length)

    def grow(self, size: int) -> None:
        system = self.system
        if size <= self.size:
            return
        if size > self.capacity or size - self.size > system.memory_left():
            system.refuse_memory()
            raise MemoryError
        system.reserve(size - self.size)
        if _libc.mprotect(self.address, size, mmap.PROT_READ | mmap.PROT_WRITE):
            raise MemoryError
        self.size = size


@dataclass(slots=True)
class _View:
    """A memory as one instance knows it. The threads of a program have one each."""

    memory: Memory
    size: int


class _Loan(threading.local):
    memory: Memory | None = None


_views: dict[int, _View] = {}
_by_address: WeakValueDictionary[int, Memory] = WeakValueDictionary()
_loan = _Loan()


def of(store: native.Store) -> Memory | None:
    return _by_address.get(store.memory_address() or 0)


@contextmanager
def lending(memory: Memory) -> Iterator[None]:
    """For another instance of the module whose memory this is."""
    _loan.memory = memory
    try:
        yield
    finally:
        _loan.memory = None


def _memory_for(request: Any) -> Memory:
    # A heap for exceptions starts empty, so it is never mistaken for the memory that is lent.
    if (lent := _loan.memory) is not None and request.minimum == lent.minimum >= _LEAST_LENT:
        return lent
    memory = Memory(request.minimum, request.reservation or _capacity(), request.guard)
    memory.grow(request.minimum)
    _by_address[memory.address] = memory
    return memory


def trim_heap() -> None:
    """glibc would keep over a gigabyte that was freed after compiling a large module."""
    if trim := getattr(_libc, "malloc_trim", None):
        trim(0)


def _capacity() -> int:
    """For code that has bounds checks, because address space is short."""
    return min(running.guest.system.memory_limit(), resource.getrlimit(resource.RLIMIT_AS)[0] // 4, 1 << 32)


# No exception may leave a callback. If the kernel was stopping the guest, it says so again at the next tick.


def _new(environment: int, request: Any, made: Any) -> int:
    try:
        view = _View(_memory_for(request[0]), request[0].minimum)
    except BaseException:
        return native.new_error(NO_MEMORY)
    _views[id(view)] = view
    made[0] = native.HostMemory(id(view), _DESCRIBE, _GROW, _FREE)
    return 0


def _describe(key: int, size: Any, capacity: Any) -> int:
    view = _views[key]
    size[0], capacity[0] = view.size, view.memory.capacity
    return view.memory.address


def _grow(key: int, size: int) -> int:
    try:
        _views[key].memory.grow(size)
        _views[key].size = size
    except BaseException:
        return native.new_error(NO_MEMORY)
    return 0


def _free(key: int) -> None:
    memory = _views.pop(key).memory
    if memory.minimum < _LEAST_LENT:  # Each thread's heap for exceptions goes when it does.
        memory.system.release(memory.size)


_DESCRIBE, _GROW, _FREE = native.DescribeMemory(_describe), native.GrowMemory(_grow), native.FreeMemory(_free)
NEW_MEMORY = native.NewMemory(_new)
