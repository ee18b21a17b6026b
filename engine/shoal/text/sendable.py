"""Text on its way out of the process, as JSON or the like."""

from __future__ import annotations

from typing import Any, TypeVar, cast

T = TypeVar("T")


def sendable(value: T) -> T:
    """A name that is not UTF-8 has no form in JSON, so each of its odd bytes becomes `?`, in dicts and lists too."""
    made: Any = value
    if isinstance(value, str) and not value.isascii():
        made = value.encode("utf-8", "replace").decode()
    elif isinstance(value, dict):
        made = {sendable(key): sendable(item) for key, item in value.items()}
    elif isinstance(value, list):
        made = [sendable(item) for item in value]
    return cast(T, made)
