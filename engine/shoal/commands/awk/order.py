"""The orders in which awk goes through an array."""

import re
from collections.abc import Callable
from typing import Any

from shoal.commands.awk.values import Array, Input, Value, comparable, to_number
from shoal.commands.kit import Failure, encode
from shoal.text.budget import Budget
from shoal.text.pacing import ordered, paced

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,8}")
_TABLE_SIZES = (13, 127, 1021, 8191)
_MOST_HASHED = 1000


def _as_gawk_hashes(keys: list[str]) -> list[str]:
    """The order of a chained table that adds at the front, and grows when chains average more than two."""
    sizes = iter(_TABLE_SIZES)
    buckets: list[list[tuple[int, str]]] = [[] for _ in range(next(sizes))]
    for count, key in enumerate(keys, 1):
        code = 0
        for byte in encode(key[:256]):
            code = (code * 65599 + byte - 256 * (byte > 127)) & 0xFFFFFFFF
        if count // len(buckets) > 2:
            old, buckets = buckets, [[] for _ in range(next(sizes))]
            for entry in (entry for bucket in old for entry in bucket):
                buckets[entry[0] % len(buckets)].insert(0, entry)
        buckets[code % len(buckets)].insert(0, (code, key))
    return [key for bucket in buckets for _, key in bucket]


def default_order(budget: Budget, array: Array) -> list[str]:
    """POSIX leaves this open, but scripts come to rely on gawk's: whole numbers ascend, and the rest is by hash."""
    keys = list(map(str, array if len(array) < 4096 else paced(budget, array)))
    numbers: list[str] = []
    if keys and _INTEGER.fullmatch(keys[0]):
        integers = list(map(int, filter(_INTEGER.fullmatch, paced(budget, keys))))
        numbers = list(map(Input, paced(budget, ordered(budget, integers))))
        keys = [key for key in paced(budget, keys) if not _INTEGER.fullmatch(key)] if len(numbers) < len(keys) else []
    return (_as_gawk_hashes(keys) if 1 < len(keys) <= _MOST_HASHED else keys) + numbers


def named_order(budget: Budget, name: str, array: Array, to_text: Callable[[Value], str]) -> list[str]:
    """For PROCINFO["sorted_in"], asort and asorti: "@val_num_desc" and its like."""
    if name == "@unsorted":
        return default_order(budget, array)
    if not (found := re.fullmatch("@(ind_str|ind_num|val_type|val_str|val_num)_(asc|desc)", name)):
        raise Failure(f"fatal: sort comparison function `{name}' is not defined")

    def rank(key: str) -> tuple[Any, ...]:
        if found[1].startswith("ind"):
            return (to_number(key), key) if found[1] == "ind_num" else (key,)
        if isinstance(value := array[key], Array):
            return 2, key
        if found[1] == "val_type":
            return (1, to_text(value), key) if (number := comparable(value)) is None else (0, number, key)
        return 0, to_number(value) if found[1] == "val_num" else 0, to_text(value), key

    ranks = list(map(rank, map(str, paced(budget, array))))  # each ends in its key
    return [each[-1] for each in paced(budget, ordered(budget, ranks, reverse=found[2] == "desc", weight=4))]
