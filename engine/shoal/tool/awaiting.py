"""Awaiting a tool call without blocking the event loop."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from shoal.tool.sandbox import LOOP

T = TypeVar("T")


async def awaited(work: Callable[[threading.Event], T], cancel: threading.Event | None = None) -> T:
    """`work` gets a thread, and an event that is set when `cancel` is, or when the awaiting task is cancelled."""
    loop, stop, context = asyncio.get_running_loop(), threading.Event(), copy_context()
    context.run(LOOP.set, loop)
    if cancel is not None and cancel.is_set():
        stop.set()
    # The loop's own executor has few threads, and a call can hold one for minutes.
    executor = ThreadPoolExecutor(1, "shoal-tool")
    future = loop.run_in_executor(executor, context.run, work, stop)
    executor.shutdown(wait=False)
    try:
        while not future.done():
            await asyncio.wait([future], timeout=None if cancel is None else 0.02)
            if cancel is not None and cancel.is_set():
                stop.set()
    except asyncio.CancelledError:
        stop.set()
        await asyncio.wait([future], timeout=2)
        raise
    return future.result()
