"""Calls whose output is iterated over as it comes, and calls that are awaited."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from typing import TYPE_CHECKING, TypeVar

from shoal.calls.output import Output, StreamName
from shoal.errors import ShoalError

if TYPE_CHECKING:
    from shoal.api.session import Session
    from shoal.calls.execution import Execution
    from shoal.calls.result import Result

T = TypeVar("T")


def in_background(session: Session, work: Callable[[], T]) -> Future[T]:
    """Run `work` on one of the runtime's threads, in the caller's context."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    context = copy_context()

    def run() -> None:
        try:
            future.set_result(context.run(work))
        except BaseException as problem:
            future.set_exception(problem)

    session._kernel.services.pool.submit(run)
    return future


async def off_loop(session: Session, work: Callable[[], T], cancel: Callable[[], None]) -> T:
    """Await blocking work. If the task is cancelled, so is the work, and it has ended by the time that is raised."""
    import asyncio

    session._turn.check(session, asyncio.current_task())
    waiting = asyncio.wrap_future(in_background(session, work))
    try:
        return await asyncio.shield(waiting)
    except asyncio.CancelledError:
        cancel()
        await asyncio.wait([waiting], timeout=2)
        if waiting.done():
            waiting.exception()
        raise


async def run_async(execution: Execution) -> Result:
    import asyncio

    execution.loop = asyncio.get_running_loop()
    return await off_loop(execution.session, lambda: execution.session._run(execution), execution.cancel)


class _Feed:
    """A running call, and its output that the reader has not taken yet. The output limits bound that."""

    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self.future: Future[Result] | None = None
        self.wake: Callable[[], object] = bool
        self._pieces: deque[tuple[StreamName, bytearray]] = deque()
        self._lock = threading.Lock()
        self._also, execution.on_output = execution.on_output, self._put
        execution.session._check_open()

    def start(self, task: object = None) -> Future[Result]:
        if self.future is None:
            session = self.execution.session
            session._turn.check(session, task)
            self.future = in_background(session, lambda: session._run(self.execution))
            self.future.add_done_callback(lambda _: self.wake())
        return self.future

    def _put(self, output: Output) -> None:
        with self._lock:
            # A reader that is far behind gets larger pieces, so that tiny writes cannot pile up.
            if len(self._pieces) > 1000 and self._pieces[-1][0] == output.stream:
                self._pieces[-1][1].extend(output.data)
            else:
                self._pieces.append((output.stream, bytearray(output.data)))
        self.wake()
        if self._also is not None:
            self._also(output)

    def take(self) -> Output | None:
        with self._lock:
            if not self._pieces:
                return None
            stream, data = self._pieces.popleft()
        return Output(stream, bytes(data))

    def enter(self, task: object = None) -> None:
        self.execution.session._turn.reader = self._reader = (threading.get_ident(), task)

    def leave(self) -> None:
        if self.execution.session._turn.reader is getattr(self, "_reader", None):
            self.execution.session._turn.reader = None

    def abandon(self) -> None:
        self.leave()
        if self.future is None or not self.future.done():
            self.execution.cancel()


class OutputStream:
    """The call starts at the first use. Closing the stream, or dropping it, cancels the call."""

    def __init__(self, execution: Execution) -> None:
        self._feed = _Feed(execution)
        self._arrived = threading.Event()
        self._feed.wake = self._arrived.set

    def __iter__(self) -> Iterator[Output]:
        try:
            while (output := next(self, None)) is not None:
                yield output
        finally:
            self._feed.leave()

    def __next__(self) -> Output:
        future = self._feed.start()
        while True:
            self._arrived.clear()
            ended = future.done()
            if (output := self._feed.take()) is not None:
                self._feed.enter()
                return output
            if ended:
                self._feed.leave()
                future.result()
                raise StopIteration
            self._arrived.wait()

    @property
    def result(self) -> Result:
        """Waits for the call to end."""
        self._feed.leave()
        return self._feed.start().result()

    def close(self) -> None:
        self._feed.abandon()
        if self._feed.future is not None:
            self._feed.future.exception()

    def __enter__(self) -> OutputStream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if feed := getattr(self, "_feed", None):
            feed.abandon()


class AsyncOutputStream:
    """The call starts at the first use. Cancelling the reader, closing the stream or dropping it cancels the call."""

    def __init__(self, execution: Execution) -> None:
        import asyncio

        self._feed = _Feed(execution)
        self._arrived = asyncio.Event()

    def __aiter__(self) -> AsyncIterator[Output]:
        return _AsyncLoop(self)

    async def __anext__(self) -> Output:
        import asyncio

        feed, arrived = self._feed, self._arrived
        if feed.future is None:
            loop = feed.execution.loop = asyncio.get_running_loop()

            def wake() -> None:
                with suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(arrived.set)

            feed.wake = wake
        future = feed.start(asyncio.current_task())
        while True:
            arrived.clear()
            ended = future.done()
            if (output := feed.take()) is not None:
                feed.enter(asyncio.current_task())
                return output
            if ended:
                feed.leave()
                future.result()
                raise StopAsyncIteration
            try:
                await arrived.wait()
            except asyncio.CancelledError:
                await self.aclose()
                raise

    @property
    def result(self) -> Result:
        if self._feed.future is None or not self._feed.future.done():
            raise ShoalError("the stream has no result until it has been read to its end, or closed")
        return self._feed.future.result()

    async def aclose(self) -> None:
        import asyncio

        self._feed.abandon()
        if self._feed.future is not None:
            await asyncio.wait([asyncio.wrap_future(self._feed.future)], timeout=2)

    async def __aenter__(self) -> AsyncOutputStream:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def __del__(self) -> None:
        if feed := getattr(self, "_feed", None):
            feed.abandon()


class _AsyncLoop:
    """One `async for` over a stream. Unlike an async generator, it learns at once that the loop has been left."""

    def __init__(self, stream: AsyncOutputStream) -> None:
        self._stream = stream

    def __aiter__(self) -> AsyncIterator[Output]:
        return self

    async def __anext__(self) -> Output:
        return await anext(self._stream)

    async def aclose(self) -> None:
        await self._stream.aclose()

    def __del__(self) -> None:
        self._stream._feed.leave()
