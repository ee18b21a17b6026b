"""awk's values. A number is a float and a string a str; subclasses mark the cases that behave as both."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from shoal.commands.kit import Failure

_PREFIX = re.compile(r"[ \t\n\r\f\v]*+([-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?)")
_NOT_FINITE = ("+inf", "-inf", "+nan", "-nan")
_NUMBER_STARTS = frozenset("0123456789+-. \t\n")


class Unset(float):
    """Zero and the empty string at once."""

    __slots__ = ()


class Input(str):
    """Text that came from outside, which compares as a number if it looks like one."""

    __slots__ = ()


class Text(str):
    """A string that was assigned to a field, where a plain str would count as input."""

    __slots__ = ()


class Formatted(str):
    """A number that was assigned to a field, which keeps its precision."""

    number: float

    def __float__(self) -> float:
        return self.number


UNSET = Unset()
Value = Any  # float, str, or Array; generated code has no static types


class Array(dict[str, Value]):
    """Reading a missing element creates it. `charge` is told of each growth.

    One of the `split_arrays` has no elements, and keeps its `pieces` instead.
    """

    __slots__ = ("__weakref__", "charge", "make", "pieces")
    charge: Callable[[int], None]
    make: Callable[[], Array]
    pieces: Sequence[str]

    def __missing__(self, key: str) -> Value:
        self.charge(len(key) + 120)
        self[key] = UNSET
        return UNSET

    def member(self, key: str) -> Value:
        """An element that may be about to be used as an array."""
        if (value := self[key]) is UNSET:
            value = self[key] = self.make()
        return value

    def subarray(self, key: str) -> Array:
        if not isinstance(value := self.member(key), Array):
            raise Failure("fatal: attempt to use a scalar value as array")
        return value


def from_input(field: str) -> Value:
    kind = field.__class__
    return Input(field) if kind is str else float(field) if kind is Formatted else str(field) if kind is Text else field


def to_number(value: Value) -> float:
    try:
        number = float(value)
    except ValueError:
        pass
    else:
        # Python also accepts "nan", "1_000" and the digits of other scripts.
        if isinstance(value, float) or (number - number == 0 and "_" not in value and value.isascii()):
            return number
    if found := _PREFIX.match(value):
        return float(found[1])
    return float(value) if len(value) == 4 and value.lower() in _NOT_FINITE else 0.0


def numeric_look(text: str) -> float | None:
    """The number that all of this text spells, if any."""
    if text[:1] not in _NUMBER_STARTS:
        return None
    try:
        number = float(text)
    except ValueError:
        return None
    return number if "_" not in text and text.isascii() else None


def comparable(value: Value) -> float | None:
    return value if isinstance(value, float) else numeric_look(value) if value.__class__ is Input else None


def is_true(value: Value) -> bool:
    if value.__class__ is Input and (number := numeric_look(value)) is not None:
        return number != 0
    return bool(value)


def not_finite(number: float) -> str:
    return ("-" if math.copysign(1, number) < 0 else "+") + ("inf" if number == number else "nan")


def whole(number: float) -> int:
    """Truncated, and kept within what an index or a width could be."""
    return int(max(-(2.0**62), min(number, 2.0**62))) if number == number else 0


def modulo(left: float, right: float) -> float:
    if right > 0 and left >= 0:
        return left % right
    if not right:
        raise Failure("fatal: division by zero attempted in `%'")
    return math.fmod(left, right) if math.isfinite(left) else -math.nan


def power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except OverflowError:
        return -math.inf if base < 0 and exponent % 2 == 1 else math.inf
    except ValueError:
        return -math.nan if base else math.inf
