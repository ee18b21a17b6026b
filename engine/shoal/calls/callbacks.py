"""Calling the host's own functions from inside a call."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# The sessions whose callback or command is running in this context. A call on one of them would wait for itself.
INSIDE: ContextVar[tuple[object, ...]] = ContextVar("shoal_inside", default=())


def notify(callback: Callable[[T], object], value: T, session: object = None) -> None:
    """An exception in a callback is logged, and affects nothing else."""
    token = INSIDE.set((*INSIDE.get(), session))
    try:
        callback(value)
    except Exception:
        import logging

        logging.getLogger("shoal").info("a callback raised", exc_info=True)
    finally:
        INSIDE.reset(token)
