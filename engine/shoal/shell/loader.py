"""Parses and screens script text, and remembers the result."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from threading import Lock
from typing import Any

from xxhash import xxh3_128_intdigest

from shoal.kernel import Process
from shoal.shell import language
from shoal.shell.compiler.body import Body
from shoal.shell.interpreter import TOKEN_COST, Language
from shoal.text.caches import on_forgetting
from shoal.text.codec import encode
from shoal_grammar import ParseError, TooComplex, statements
from shoal_grammar.nodes import Script, Statement
from shoal_grammar.words import forget_words

Findings = tuple[Any, ...]
Screen = Callable[[Script, Callable[[], None]], Findings]
Key = tuple[str | int, int, bool]
_CACHE_BYTES = 32 << 20
_SHORT = 200

on_forgetting(forget_words)


class Loaded:
    """The statements of a text up to its first syntax error, if it is not `complete`. Each compiles when first run."""

    __slots__ = ("complete", "findings", "steps", "text", "weight")

    def __init__(self, text: str, parsed: list[Statement], complete: bool, findings: Findings, weight: int) -> None:
        self.text = text
        self.steps = [(statement, Body(statement.command)) for statement in parsed]
        self.complete = complete
        self.findings = findings
        self.weight = weight


class Loader:
    """A least-recently-used cache, shared by every session and thread of a runtime.

    `screen` finds what the policy may object to in a tree, ticking as it goes. `enforce` is given any findings before
    that text runs, and raises `Blocked` to refuse it.
    """

    def __init__(self, screen: Screen, enforce: Callable[[Process, Findings], None]) -> None:
        self.language: Language = language
        self.screen = screen
        self._enforce = enforce
        self._cache: OrderedDict[Key, Loaded] = OrderedDict()
        self._weight = 0
        self._lock = Lock()

    def admit(self, process: Process, findings: Findings) -> None:
        if findings:
            self._enforce(process, findings)

    def load(self, process: Process, text: str, line: int, extglob: bool) -> Loaded:
        """Raises `TooComplex` past the parser's caps. Other syntax errors wait until the script gets that far."""
        limit = process.call.ceilings.script_bytes
        key: Key = (text, line, extglob)  # A short text is quicker to look up as it is.
        if len(text) > _SHORT or limit < 4 * _SHORT:
            if len(text) > limit or len(data := encode(text)) > limit:
                raise process.call.exceeded("script_bytes")
            if len(text) > _SHORT:
                key = (xxh3_128_intdigest(data), line, extglob)
        loaded = self._cache.get(key)
        # Collisions can be crafted, and tenants share the cache.
        if loaded is not None and loaded.text == text:
            try:
                self._cache.move_to_end(key)
            except KeyError:
                pass  # Another thread has just evicted it.
            return loaded
        try:
            loaded = self._parse(process, text, line, extglob)
        except TooComplex as error:
            if not isinstance(error.__context__, RecursionError):
                raise
            loaded = process.offload(lambda: self._parse(process, text, line, extglob))
        if loaded.weight < _CACHE_BYTES // 4:
            self._remember(key, loaded)
        return loaded

    def _parse(self, process: Process, text: str, line: int, extglob: bool) -> Loaded:
        tokens = min(len(text) // 3, 1024)

        def progress(count: int) -> None:
            nonlocal tokens
            tokens = count
            process.tick()
            process.afford(count * TOKEN_COST)

        def read(extglob: bool) -> tuple[list[Statement], bool]:
            parsed = []
            try:
                for statement in statements(text, line=line, extglob=extglob, progress=progress):
                    parsed.append(statement)
            except TooComplex:
                raise
            except ParseError:
                return parsed, False
            return parsed, True

        parsed, complete = read(extglob)
        # The script may turn extglob on before it comes to the error, so what lies beyond is screened too.
        screened = parsed if complete or extglob else max(parsed, read(True)[0], key=len)
        findings = self.screen(Script(tuple(screened)), process.tick)
        return Loaded(text, parsed, complete, findings, 2 * text.__sizeof__() + TOKEN_COST * (tokens + 2))

    def _remember(self, key: Key, loaded: Loaded) -> None:
        # Caching is optional, so a lock that is busy, or that a fork of the host left held, is not waited for.
        if not self._lock.acquire(blocking=False):
            return
        try:
            if key not in self._cache:
                self._cache[key] = loaded
                self._weight += loaded.weight
            while self._weight > _CACHE_BYTES:
                self._weight -= self._cache.popitem(last=False)[1].weight
        finally:
            self._lock.release()
