"""The values of indexed and associative arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from shoal.text.codec import encode

# What an element costs the host beyond its string: a slot in a dict, and a key.
ELEMENT_COST = 90
BATCH = 50_000

T = TypeVar("T")


def in_batches(values: Sequence[T], tick: Callable[[], None]) -> Iterator[Sequence[T]]:
    """So that work on millions of elements keeps to the deadline."""
    for start in range(0, len(values), BATCH):
        tick()
        yield values[start : start + BATCH]


class Indexed:
    """A sparse array. `items` is in index order unless `ordered` is false; `top` is the highest index, or -1."""

    __slots__ = ("items", "ordered", "top")

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.items = dict(enumerate(values))
        self.top = len(self.items) - 1
        self.ordered = True

    def copy(self) -> Indexed:
        copy = Indexed()
        copy.items, copy.top, copy.ordered = self.items.copy(), self.top, self.ordered
        return copy

    def first(self) -> str | None:
        return self.items.get(0)

    def set(self, index: int, value: str) -> None:
        if index > self.top:
            self.top = index
        elif self.ordered and index not in self.items:
            self.ordered = False
        self.items[index] = value

    def remove(self, index: int) -> str | None:
        if index != self.top:
            return self.items.pop(index, None)
        items = self.items if self.ordered else self.in_order()
        value = items.popitem()[1]
        self.top = index - 1 if index - 1 in items else next(reversed(items), -1)
        return value

    def in_order(self, tick: Callable[[], None] = lambda: None) -> dict[int, str]:
        if not self.ordered:
            items: dict[int, str] = {}
            for indices in in_batches(sorted(self.items), tick):
                items.update(zip(indices, map(self.items.__getitem__, indices), strict=True))
            self.items, self.ordered = items, True
        return self.items

    def keys(self, tick: Callable[[], None]) -> list[str]:
        keys: list[str] = []
        for indices in in_batches(list(self.in_order(tick)), tick):
            keys += map(str, indices)
        return keys

    def values(self, tick: Callable[[], None]) -> list[str]:
        return list(self.in_order(tick).values())

    def cost(self) -> int:
        return sum(map(str.__sizeof__, self.items.values())) + ELEMENT_COST * len(self.items)


class Associative:
    """`items` is in order of insertion, from which follows the order of bash's hash table, which scripts can see."""

    __slots__ = ("_order", "items")

    def __init__(self, items: dict[str, str] | None = None) -> None:
        self.items = items or {}
        self._order: list[str] | None = None

    def copy(self) -> Associative:
        return Associative(self.items.copy())

    def first(self) -> str | None:
        return self.items.get("0")

    def set(self, key: str, value: str) -> None:
        if self._order is not None and key not in self.items:
            self._order = None
        self.items[key] = value

    def remove(self, key: str) -> str | None:
        self._order = None
        return self.items.pop(key, None)

    def keys(self, tick: Callable[[], None]) -> list[str]:
        if self._order is None:
            self._order = hash_order(self.items, 1024, tick)
        return self._order.copy()

    def values(self, tick: Callable[[], None]) -> list[str]:
        return list(map(self.items.__getitem__, self.keys(tick)))

    def cost(self) -> int:
        strings = sum(map(str.__sizeof__, self.items)) + sum(map(str.__sizeof__, self.items.values()))
        return strings + ELEMENT_COST * len(self.items)


Array = Indexed | Associative


def hash_order(keys: Iterable[str], buckets: int, tick: Callable[[], None]) -> list[str]:
    """Bucket by bucket, newest first in each. The table grows fourfold when twice full, which reverses each chain."""
    hashes: dict[str, int] = {}
    entries: list[str] = []

    def bucket(key: str) -> int:
        tick()
        return hashes[key] & (buckets - 1)

    def walk() -> list[str]:
        entries.reverse()
        return sorted(entries, key=bucket)

    for key in keys:
        if len(entries) >= 2 * buckets:
            entries = walk()
            buckets *= 4
        hashes[key] = _hash(encode(key), tick)
        entries.append(key)
    return walk()


def _hash(data: bytes, tick: Callable[[], None]) -> int:
    """FNV-1, over signed characters."""
    value = 2166136261
    for start in range(0, len(data), 4096):
        tick()
        for byte in data[start : start + 4096]:
            value = (value * 16777619 ^ (byte if byte < 128 else byte - 256)) & 0xFFFFFFFF
    return value
