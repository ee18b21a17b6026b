"""Importing what an optional extra installs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from shoal.errors import ShoalError


class MissingExtra(ShoalError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Turn a failed import into the command that installs the extra."""
    try:
        yield
    except ModuleNotFoundError as problem:
        raise MissingExtra(
            f"this needs the '{extra}' extra, since {problem.name} is not installed: pip install 'shoal[{extra}]'"
        ) from None
