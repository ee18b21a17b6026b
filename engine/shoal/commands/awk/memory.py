"""Keeps an awk program's strings and arrays within the memory budget."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import chain
from sys import getsizeof
from weakref import WeakValueDictionary

from shoal.commands.awk.values import Array, Value
from shoal.kernel import Process
from shoal.text.pacing import paced

_LEAST_CREDIT = 1 << 20


class Memory:
    """Growth draws on a credit. When that runs out, what is really still held is measured, and reserved afresh.

    The credit is a share of what is held, so measuring costs a constant for each byte that is stored.
    """

    def __init__(self, process: Process, loose_values: Callable[[], Iterable[object]]) -> None:
        self.process, self.loose_values = process, loose_values
        self.arrays: WeakValueDictionary[int, Array] = WeakValueDictionary()
        self.credit, self.reserved = _LEAST_CREDIT, 0
        self.largest = 0

    def charge(self, size: int) -> None:
        self.credit -= size
        if self.credit < 0:
            self._measure(size)

    def _measure(self, coming: int) -> None:
        held = sum(len(value) + 56 for value in paced(self.process, self.loose_values()) if isinstance(value, str))
        for array in list(self.arrays.values()):
            self.process.tick()
            parts = chain((array, array.pieces), array, array.values(), array.pieces)
            held += sum(paced(self.process, map(getsizeof, parts))) + 200
        self.process.release(self.reserved)
        self.reserved = 0
        self.process.reserve(held + coming)
        self.reserved = held + coming
        self.credit = max(_LEAST_CREDIT, min(held, self.process.call.memory_left()))

    def grow(self, size: int) -> None:
        """Before a large string is made. There must be room to join a few copies, which is not checked in advance."""
        self.process.tick()
        self.process.afford(4 * size)
        self.largest = max(self.largest, size)
        self.charge(size)

    @property
    def has_huge_strings(self) -> bool:
        """Whether a single step of the program may take long, so that it should tick at every chance."""
        return self.largest > 1 << 22

    def grown(self, text: str) -> str:
        self.grow(text.__sizeof__())
        return text

    def concatenate(self, *parts: str) -> str:
        if (size := sum(map(len, parts))) > 4096:
            self.grow(size if all(map(str.isascii, parts)) else 4 * size)
        return "".join(parts)

    def new_array(self) -> Array:
        self.charge(400)
        array = Array()
        array.charge, array.make, array.pieces = self.charge, self.new_array, ()
        self.arrays[id(array)] = array
        return array

    def store(self, value: Value, array: Array, key: str) -> Value:
        self.credit -= len(key) + (120 if isinstance(value, float) else len(value) + 180)
        if self.credit < 0:
            self._measure(0)
        array[key] = value
        return value
