"""The caches whose keys are a script's text. Each takes only short texts, and all are emptied when a runtime closes."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, AnyStr, TypeVar, cast

if TYPE_CHECKING:
    from functools import _lru_cache_wrapper

T = TypeVar("T")
_CLEARERS: list[Callable[[], None]] = []
_LONGEST_KEPT = 500


def remembered(count: int) -> Callable[[Callable[..., T]], _lru_cache_wrapper[T]]:
    """As `lru_cache`. With a long text, call the result's `__wrapped__` instead."""

    def decorate(function: Callable[..., T]) -> _lru_cache_wrapper[T]:
        cached = lru_cache(count)(function)
        _CLEARERS.append(cached.cache_clear)
        return cached

    return decorate


def on_forgetting(clear: Callable[[], None]) -> None:
    """For a cache that cannot be `remembered`, since its package does not know this one."""
    _CLEARERS.append(clear)


def forget_all() -> None:
    for clear in _CLEARERS:
        clear()
    if parsing := sys.modules.get("urllib.parse"):
        parsing.urlsplit.cache_clear()


def compile_regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """For a source with a script's text in it. `re.compile` would keep the last 512, of any size, for good."""
    return cast(
        "re.Pattern[AnyStr]", (_compile if len(source) <= _LONGEST_KEPT else _compile.__wrapped__)(source, flags)
    )


@remembered(256)
def _compile(source: str | bytes, flags: int) -> object:
    return vars(re)["_compiler"].compile(source, int(flags))
