"""awk's built-in functions. Generated code calls the method `call_NAME` for each."""

from __future__ import annotations

import math
import operator
import re
import time
from collections.abc import Callable, Iterable
from functools import cmp_to_key, reduce
from typing import TYPE_CHECKING, Any

from shoal.commands.awk.order import default_order, named_order
from shoal.commands.awk.record import split_csv, split_keeping_separators, splitter_for
from shoal.commands.awk.values import UNSET, Array, Input, Value, comparable, numeric_look, to_number, whole
from shoal.commands.kit import Failure, warn
from shoal.commands.patterns import Replacer
from shoal.text.casing import recase
from shoal.text.pacing import SLICE, mapped, paced

if TYPE_CHECKING:
    from random import Random

    from shoal.commands.awk.machine import Machine

_SUB_ESCAPES: dict[str, list[str | int]] = {
    "&": [0], "\\&": ["&"], "\\\\&": ["\\", 0], "\\\\\\&": ["\\&"], "\\\\\\\\": ["\\\\"]
}  # fmt: skip
_SMALL_KEYS = [str(number) for number in range(1, 257)]


def _mathematical(function: Callable[[float], float]) -> Callable[[float], float]:
    def call(number: float) -> float:
        try:
            return function(number)
        except OverflowError:
            return math.inf
        except ValueError:
            return -math.nan if number else -math.inf

    return call


def _bitwise(function: Callable[[int, int], int]) -> Callable[..., float]:
    def call(*numbers: float) -> float:
        if min(numbers) < 0:
            raise Failure("fatal: negative values are not allowed in bitwise functions")
        return float(reduce(function, map(whole, numbers)) & (2**64 - 1))

    return call


def _substr(text: str, start: float, length: float = 1e18) -> str:
    try:
        first = int(start) - 1 if start > 1 else 0
        return text[first : first + int(length)] if length > 0 else ""
    except (OverflowError, ValueError):
        return text[max(whole(start) - 1, 0) :]


def _strtonum(value: Value) -> float:
    if isinstance(value, str):
        if found := re.match(r"\s*+0[xX]([0-9a-fA-F]{1,200})", value):
            return float(int(found[1], 16))
        if found := re.match(r"\s*+0([0-7]{1,200}+)(?![89.eE])", value):
            return float(int(found[1], 8))
    return to_number(value)


def _typeof(value: Value) -> str:
    if value is UNSET or isinstance(value, Array):
        return "untyped" if value is UNSET else "array"
    if isinstance(value, float):
        return "number"
    return "strnum" if isinstance(value, Input) and numeric_look(value) is not None else "string"


PURE: dict[str, Callable[..., Value]] = {
    **{name: _mathematical(getattr(math, name)) for name in ("sin", "cos", "exp", "log", "sqrt")},
    "atan2": math.atan2,
    "int": lambda number: float(int(number)) if number - number == 0 else number,
    "and": _bitwise(operator.and_),
    "or": _bitwise(operator.or_),
    "xor": _bitwise(operator.xor),
    "lshift": _bitwise(lambda number, bits: number << min(bits, 64)),
    "rshift": _bitwise(operator.rshift),
    "compl": lambda number: float(~whole(number) & (2**53 - 1)),
    "index": lambda text, part: text.find(part) + 1.0,
    "substr": _substr,
    "strtonum": _strtonum,
    "typeof": _typeof,
    "isarray": lambda value: float(isinstance(value, Array)),
    "systime": lambda: float(int(time.time())),
}


class Functions:
    """The functions that need the machine."""

    def __init__(self, machine: Machine) -> None:
        self.machine, self.process = machine, machine.process
        self.seed = 1.0
        self.random: Random | None = None
        self.replacers: dict[tuple[Any, ...], Replacer] = {}

    def call_undefined(self, name: str) -> Value:
        raise Failure(f"fatal: function `{name}' not defined")

    def call_with_spares(self, function: Callable[..., Value], name: str, wanted: int, *values: Value) -> Value:
        warn(self.process, f"warning: function `{name}' called with more arguments than declared")
        return function(*values[:wanted])

    def call_length(self, value: Value) -> float:
        return float(len(value if isinstance(value, Array) else self.machine.to_text(value)))

    def _recased(self, text: str, how: str) -> str:
        if len(text) > 4096:
            self.machine.memory.grow(len(text))
        if text.isascii():
            return text.upper() if how == "upper" else text.lower()
        return mapped(self.process, text, lambda part: recase(part, how, self.machine.charset.utf8))

    def call_toupper(self, text: str) -> str:
        return self._recased(text, "upper")

    def call_tolower(self, text: str) -> str:
        return self._recased(text, "lower")

    def call_rand(self) -> float:
        if self.random is None:
            from random import Random

            self.random = Random(self.seed)
        return self.random.random()

    def call_srand(self, seed: float | None = None) -> float:
        previous, self.seed = self.seed, float(whole(time.time() if seed is None else seed))
        self.random = None
        return previous

    def fill(self, array: Array, values: Iterable[Value], size: int, length: int) -> float:
        """Make the array hold just these values, from index 1."""
        self.machine.memory.charge(size + 260 * length)
        array.clear()
        array.update(
            zip(
                _SMALL_KEYS if length <= 256 else paced(self.process, map(str, range(1, length + 1))),
                values,
                strict=False,
            )
        )
        return float(length)

    def _pieces(self, text: str, separator: str | None) -> list[str]:
        machine = self.machine
        if separator is None:
            if machine.csv:
                return split_csv(self.process, text)
            separator = machine.FS
        if len(separator) == 1 and separator != " " and 0 < len(text) < 256:
            return text.split(separator)  # The usual case, which has few enough pieces to need no pacing.
        return splitter_for(self.process, separator, machine.pattern)(text)

    def call_split(self, text: str, array: Array, separator: str | None = None, between: Array | None = None) -> float:
        if between is not None and separator:
            source = "[ \t\n]+" if separator == " " else f"[{separator}]" if len(separator) == 1 else separator
            inner = text.strip(" \t\n") if separator == " " else text
            found = split_keeping_separators(self.process, self.machine.pattern(source), inner)[1]
            self.fill(between, found, len(text), len(found))
        pieces = self._pieces(text, separator)
        return self.fill(array, map(Input, pieces), len(text), len(pieces))

    def split_to_list(self, text: str, array: Array, separator: str | None = None) -> float:
        """`split`, for one of the `split_arrays`."""
        pieces = self._pieces(text, separator)
        self.machine.memory.charge(len(text) + 80 * len(pieces))
        array.pieces = pieces
        return float(len(pieces))

    def piece(self, array: Array, subscript: Value) -> str | None:
        if subscript.__class__ is not float or not subscript.is_integer():
            key = self.machine.to_text(subscript)
            subscript = int(key) if key.isdigit() and key.isascii() and key[0] != "0" and len(key) < 16 else 0
        return array.pieces[int(subscript) - 1] if 1 <= subscript <= len(array.pieces) else None

    def call_patsplit(self, text: str, array: Array, source: str | None = None, between: Array | None = None) -> float:
        self.process.afford(64 * len(text))
        pattern = self.machine.pattern(self.machine.FPAT if source is None else source)
        gaps, pieces = split_keeping_separators(self.process, pattern, text)
        if between is not None:
            self.fill(between, gaps[1:], len(text), len(gaps))
            between["0"] = gaps[0]
        return self.fill(array, map(Input, pieces), len(text), len(pieces))

    def call_match(self, text: str, source: str, groups: Array | None = None) -> float:
        machine = self.machine
        found = machine.pattern(source).search(self.process, text)
        machine.RSTART, machine.RLENGTH = (found.start() + 1.0, float(len(found[0]))) if found else (0.0, -1.0)
        if groups is not None:
            groups.clear()
            for number, group in enumerate((found[0], *found.groups()) if found else ()):
                if found and group is not None:
                    machine.memory.store(Input(group), groups, str(number))
                    groups[f"{number}{machine.SUBSEP}start"] = found.start(number) + 1.0
                    groups[f"{number}{machine.SUBSEP}length"] = float(len(group))
        return machine.RSTART

    def _replace(
        self, source: str, replacement: str, text: str, first: int, every: bool, general: bool
    ) -> tuple[str, float]:
        key = (source, replacement, first, every, general, self.machine.ignoring_case)
        if (replacer := self.replacers.get(key)) is None:
            pattern = self.machine.pattern(source)
            self.process.afford(64 * len(replacement) if "&" in replacement or "\\" in replacement else 0)
            parts: list[str | int] = []
            special = r"(?s)(&|\\.)" if general else r"(\\{4}|\\{0,3}&)"
            if len(replacement) > SLICE and ("&" in replacement or "\\" in replacement):
                raise Failure(f"fatal: a replacement with & or \\ in it may have at most {SLICE} characters")
            for index, piece in enumerate(
                re.split(special, replacement) if len(replacement) <= SLICE else [replacement]
            ):
                if not index & 1:
                    parts.append(piece)
                elif piece == "&" or not general:
                    parts += _SUB_ESCAPES[piece]
                elif piece[1] not in "0123456789":
                    parts.append(piece[1])
                elif int(piece[1]) <= pattern.groups:
                    parts.append(int(piece[1]))
            replacer = Replacer(pattern, parts, first, every)
            if len(self.replacers) < 256 and len(replacement) + len(source) < 1024:
                self.replacers[key] = replacer
        text, replaced = replacer(self.process, text)
        return text if len(text) < 4096 else self.machine.memory.grown(text), float(replaced)

    def substitute(self, source: str, replacement: str, text: str, every: bool) -> tuple[str, float]:
        return self._replace(source, replacement, text, 1, every, False)

    def call_gensub(self, source: str, replacement: str, which: str, text: str) -> str:
        every = which[:1] in ("g", "G")
        return str(self._replace(source, replacement, text, max(whole(to_number(which)), 1), every, True)[0])

    def ordered(self, array: Array, order: str) -> list[str]:
        self.process.afford(len(array) * (300 if order else 160))
        if not order:
            return default_order(self.process, array)
        if (function := self.machine.user_function(order)) is None:
            return named_order(self.process, order, array, self.machine.to_text)

        def compare(left: str, right: str) -> int:
            outcome = to_number(function(left, array[left], right, array[right]))
            return (outcome > 0) - (outcome < 0)

        return sorted(default_order(self.process, array), key=cmp_to_key(compare))

    def keys(self, array: Array) -> list[str]:
        return self.ordered(array, self.machine.to_text(self.machine.procinfo.get("sorted_in", "")))

    def call_asort(self, source: Array, target: Array | None = None, order: str = "@val_type_asc") -> float:
        values = [source[key] for key in paced(self.process, self.ordered(source, order))]
        return self.fill(source if target is None else target, values, 0, len(values))

    def call_asorti(self, source: Array, target: Array | None = None, order: str = "@ind_str_asc") -> float:
        keys = self.ordered(source, order)
        return self.fill(source if target is None else target, keys, 0, len(keys))

    def call_strftime(
        self, template: str = "%a %b %e %H:%M:%S %Z %Y", when: float | None = None, utc: float = 0
    ) -> str:
        from shoal.commands.kit.clock import SECOND, strftime, zone_named

        zone = zone_named("" if utc else self.machine.environment().get("TZ", "")[:100])
        return strftime(template, time.time_ns() if when is None else whole(when) * SECOND, zone)

    def call_mktime(self, text: str, utc: float = 0) -> float:
        from datetime import datetime, timedelta

        from shoal.commands.kit.clock import zone_named

        zone = zone_named("" if utc else self.machine.environment().get("TZ", "")[:100])
        try:
            year, month, day, hour, minute, second = map(int, text.split(None, 6)[:6])
            start = datetime(year + (month - 1) // 12, (month - 1) % 12 + 1, 1, tzinfo=zone)
            return (start + timedelta(days=day - 1, hours=hour, minutes=minute, seconds=second)).timestamp()
        except (ValueError, OverflowError):
            return -1.0

    def comparison(self, test: Callable[[Any, Any], bool]) -> Callable[[Value, Value], bool]:
        machine, to_text = self.machine, self.machine.to_text

        def compare(left: Value, right: Value) -> bool:
            if left.__class__ is float and right.__class__ is float:
                return test(left, right)
            if (first := comparable(left)) is not None and (second := comparable(right)) is not None:
                return test(first, second)
            if machine.ignoring_case:
                return test(to_text(left).lower(), to_text(right).lower())
            return test(to_text(left), to_text(right))

        return compare

    def field_comparison(self, test: Callable[[Any, Any], bool]) -> Callable[[str, float], bool]:
        to_text = self.machine.to_text

        def compare(field: str, number: float) -> bool:
            look = numeric_look(field)
            return test(field, to_text(number)) if look is None else test(look, number)

        return compare
