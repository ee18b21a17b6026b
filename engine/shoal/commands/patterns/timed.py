"""Runs the `regex` module so that deadlines, signals and cancellation can stop it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

from shoal.commands.patterns.syntax import PatternError
from shoal.kernel import Process

_FIRST_SLICE = 0.1


def compile_timed(source: str) -> Any:
    import regex  # slow to import, and most patterns do without it

    try:
        return regex.compile(source, cache_pattern=False)
    except (regex.error, ValueError, KeyError) as error:
        raise PatternError(getattr(error, "msg", str(error))) from None
    finally:
        # Even uncached, each source is noted here for good.
        vars(sys.modules[regex.compile.__module__]).get("_locale_sensitive", {}).pop((str, source), None)


class Timed:
    """Stands in for an `re.Pattern`.

    A match cannot be resumed, so one that outlasts its slice starts again with twice as long. That at most
    doubles the work, and lets the process tick in between.
    """

    __slots__ = ("compiled", "process")

    def __init__(self, compiled: Any, process: Process) -> None:
        self.compiled, self.process = compiled, process

    def _patiently(self, attempt: Callable[..., Any], *arguments: Any) -> Any:
        allowance = _FIRST_SLICE
        while True:
            try:
                return attempt(*arguments, timeout=allowance)
            except TimeoutError:
                self.process.tick()
                # The module counts processor time, which runs slower than the clock on a busy machine.
                allowance = min(allowance * 2, max(self.process.remaining() / 2, _FIRST_SLICE))

    def search(self, text: str, *span: int) -> Any:
        return self._patiently(self.compiled.search, text, *span)

    def match(self, text: str, *span: int) -> Any:
        return self._patiently(self.compiled.match, text, *span)

    def fullmatch(self, text: str, *span: int) -> Any:
        return self._patiently(self.compiled.fullmatch, text, *span)

    def subn(self, replacement: Any, text: str, count: int = 0) -> Any:
        return self._patiently(self.compiled.subn, replacement, text, count)

    def sub(self, replacement: Any, text: str, count: int = 0) -> Any:
        return self.subn(replacement, text, count)[0]

    def split(self, text: str, most: int = 0) -> Any:
        return self._patiently(self.compiled.split, text, most)

    def finditer(self, text: str) -> Iterator[Any]:
        at = 0
        while at <= len(text) and (found := self.search(text, at)):
            self.process.tick()
            yield found
            at = max(found.end(), at + 1) if found.end() > found.start() else found.end() + 1
