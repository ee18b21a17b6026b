"""Expanding references to variables, and calls of functions."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from shoal.commands.make.console import Console, Fatal, Place
from shoal.commands.make.files import Disk
from shoal.commands.make.flags import Flags
from shoal.commands.make.syntax import BRACKETS, closing, split_arguments
from shoal.commands.make.variables import Scope, Variable
from shoal.commands.make.words import SHORT, Pattern, joined, pattern_of, substituted

T = TypeVar("T")
_FUNCTION_NAME = re.compile(r"([a-z-]{2,12})[ \t\n\r\f\v]+")
_LEVELS_IN_A_CALL = 4  # a function that calls itself does so from inside a few others
_PART_COST = 160
_MOST_REMEMBERED = 1 << 21
_THREAD_COST = 1 << 17


class Function(NamedTuple):
    """`most` is 0 for any number of arguments. A `lazy` function expands its own."""

    run: Callable[..., str]
    least: int
    most: int
    lazy: bool = False


class _Reference(NamedTuple):
    name: str


class _Call(NamedTuple):
    name: str
    arguments: list[str]


_Part = str | _Reference | _Call


class Expander:
    """`scope` and `place` are those of the text that is being expanded. `read` is what `$(eval)` does."""

    def __init__(
        self,
        console: Console,
        flags: Flags,
        disk: Disk,
        functions: Mapping[str, Function],
        read: Callable[[str], None],
    ) -> None:
        self.console, self.flags, self.disk, self.functions, self.read = console, flags, disk, functions, read
        self.process = console.process
        self.globals = self.scope = Scope({})
        self.place: Place | None = None
        self.argument_count = 0  # of the innermost `$(call)`
        self.exports_all = False
        self._defined_at: Place | None = None
        self._depth = 0
        self._parsed: dict[str, list[_Part]] = {}
        self._remembered = 0

    def fatal(self, message: str) -> Fatal:
        """An error in the text that is being expanded, which may be a variable's."""
        return Fatal(message, self._defined_at or self.place)

    def expand(self, text: str) -> str:
        if "$" not in text:
            return text
        return self.nested(self._expand, text)

    def expand_in(self, scope: Scope, text: str) -> str:
        outer, self.scope = self.scope, scope
        try:
            return self.expand(text)
        finally:
            self.scope = outer

    def nested(self, work: Callable[[str], T], text: str) -> T:
        """Do work that may recurse, on a fresh thread if this one's stack is deep."""
        process = self.process
        process.tick()
        self._depth += 1
        try:
            if self._depth > process.call.ceilings.call_depth * _LEVELS_IN_A_CALL:
                raise process.call.exceeded("call_depth")
            if self._depth % 8 or not _stack_is_deep():
                return work(text)
            process.reserve(_THREAD_COST)
            result = process.offload(lambda: work(text))
            process.release(_THREAD_COST)
            return result
        finally:
            self._depth -= 1

    def _expand(self, text: str) -> str:
        parts = self._parsed.get(text)
        held = 0
        if parts is None:
            parts = list(self._parse(text))
            held = self._remember(text, parts)
        pieces = []
        size = charged = 0
        for part in parts:
            if isinstance(part, str):
                piece = part
            elif isinstance(part, _Reference):
                piece = self._refer(self.expand(part.name))
            else:
                piece = self._call(part)
            pieces.append(piece)
            size += piece.__sizeof__()
            if size > charged + SHORT:
                self.process.tick()
                self.process.reserve(2 * (size - charged))
                charged = size
        if held or charged:
            self.process.release(held + 2 * charged)
        return "".join(pieces)

    def _remember(self, text: str, parts: list[_Part]) -> int:
        """Charge for the parts. Returns what is to be released after use, if they are not kept."""
        cost = 2 * len(text) + _PART_COST * len(parts)
        self.process.reserve(cost)
        if self._remembered + cost > _MOST_REMEMBERED:
            return cost
        self._remembered += cost
        self._parsed[text] = parts
        return 0

    def _parse(self, text: str) -> Iterator[_Part]:
        start = count = 0
        while (dollar := text.find("$", start)) >= 0:
            count += 2
            self.process.tick()
            self.process.afford(count * _PART_COST)
            if dollar > start:
                yield text[start:dollar]
            following = text[dollar + 1 : dollar + 2]
            if following in BRACKETS:
                part, start = self._bracketed(text, dollar + 1)
                yield part
            else:
                yield "$" if following in "$" else _Reference(following)
                start = dollar + 2
        if start < len(text):
            yield text[start:]

    def _bracketed(self, text: str, start: int) -> tuple[_Part, int]:
        closer = ")" if text[start] == "(" else "}"
        named = _FUNCTION_NAME.match(text, start + 1)
        if named and (function := self.functions.get(named[1])):
            if (end := closing(self.process, text, start)) < 0:
                raise self.fatal(f"unterminated call to function '{named[1]}': missing '{closer}'")
            arguments = split_arguments(self.process, text[named.end() : end], text[start], function.most)
            return _Call(named[1], arguments), end + 1
        if (end := text.find(closer, start)) < 0:
            raise self.fatal("unterminated variable reference")
        if text.find("$", start, end) >= 0:
            end = max(end, closing(self.process, text, start))
        return _Reference(text[start + 1 : end]), end + 1

    def function(self, name: str, count: int) -> Function:
        function = self.functions[name]
        if count < function.least:
            raise self.fatal(f"insufficient number of arguments ({count}) to function '{name}'")
        return function

    def _call(self, call: _Call) -> str:
        function = self.function(call.name, len(call.arguments))
        if function.lazy:
            return function.run(self, *call.arguments)
        arguments = []
        held = 0
        for argument in call.arguments:
            arguments.append(value := self.expand(argument))
            if len(value) > SHORT:
                held += value.__sizeof__()
                self.process.reserve(value.__sizeof__())
        result = function.run(self, *arguments)
        if held:
            self.process.release(held)
        return result

    def _refer(self, name: str) -> str:
        if ":" in name:
            variable, _, change = name.partition(":")
            old, equals, new = change.partition("=")
            if equals:
                pattern = pattern_of(self.process, old)
                if pattern.after is None:
                    pattern, replacement = Pattern("", pattern.before), Pattern("", new)
                else:
                    replacement = pattern_of(self.process, new)
                return substituted(self.process, pattern, replacement, self.value(variable))
        return self.value(name)

    def value(self, name: str) -> str:
        variable = self.scope.find(name)
        if variable is None:
            if self.flags.warn_undefined:
                self.console.warn(f"warning: undefined variable '{name}'", self.place)
            return ""
        if not variable.appends:
            if name == ".VARIABLES":
                return joined(self.process, self.globals.variables)
            return self._value_of(name, variable)
        layers = []
        for layer in self.scope.find_all(name):
            layers.append(layer)
            if not layer.appends:
                break
        text = ""
        for layer in reversed(layers):
            added = self._value_of(name, layer)
            text = joined(self.process, (text, added)) if text else added
        return text

    def setting(self, name: str) -> str:
        """The value of a variable that make itself consults, and that need not be defined."""
        return self.value(name) if self.scope.find(name) else ""

    def _value_of(self, name: str, variable: Variable) -> str:
        if not variable.recursive or "$" not in variable.value:
            return variable.value
        if variable.expanding:
            raise Fatal(f"Recursive variable '{name}' references itself (eventually)", variable.place or self.place)
        outer = self._defined_at
        variable.expanding, self._defined_at = True, variable.place or outer
        try:
            return self.nested(self._expand, variable.value)
        finally:
            variable.expanding, self._defined_at = False, outer


def _stack_is_deep() -> bool:
    try:
        sys._getframe(min(sys.getrecursionlimit() // 3, 400))  # noqa: SLF001
    except ValueError:
        return False
    return True
