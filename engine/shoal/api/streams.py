"""Calls whose output is iterated over as it comes, and calls that are awaited."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from shoal.calls.execution import Execution
from shoal.calls.output import Output, StreamName
from shoal.calls.request import Request
from shoal.calls.result import Result
from shoal.calls.sandbox import Sandbox
from shoal.calls.turns import check_open
from shoal.errors import ShoalError
from shoal.trials.trial import perform

T = TypeVar("T")


async def off_loop(sandbox: Sandbox, work: Callable[[], T], cancel: Callable[[], None], *, turn: bool = True) -> T:
    """Await blocking work. If the task is cancelled, so is the work, and it has ended by the time that is raised."""
    import asyncio

    if turn:
        sandbox.turn.check(sandbox, asyncio.current_task())
    waiting = asyncio.wrap_future(sandbox.in_background(work))
    try:
        return await asyncio.shield(waiting)
    except asyncio.CancelledError:
        cancel()
        await asyncio.wait([waiting], timeout=2)
        if waiting.done():
            waiting.exception()
        raise


async def run_async(sandbox: Sandbox, request: Request) -> Result:
    import asyncio

    execution = Execution(request, asyncio.get_running_loop())
    return await off_loop(sandbox, lambda: perform(sandbox, execution), execution.cancel, turn=not request.concurrent)


class _Feed:
    """A running call, and its output that the reader has not taken yet. The output limits bound that."""

    def __init__(self, sandbox: Sandbox, request: Request) -> None:
        check_open(sandbox)
        self._sandbox = sandbox
        self.execution = Execution(request._replace(on_output=self._put))
        self.future: Future[Result] | None = None
        self.wake: Callable[[], object] = bool
        self._pieces: deque[tuple[StreamName, bytearray]] = deque()
        self._lock = threading.Lock()
        self._also = request.on_output
        self._reader: object = None

    def start(self, task: object = None) -> Future[Result]:
        if self.future is None:
            if not self.execution.detached:
                self._sandbox.turn.check(self._sandbox, task)
            self.future = self._sandbox.in_background(lambda: perform(self._sandbox, self.execution))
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
        if not self.execution.detached:
            self._sandbox.turn.reader = self._reader = (threading.get_ident(), task)

    def leave(self) -> None:
        if self._sandbox.turn.reader is self._reader:
            self._sandbox.turn.reader = None

    def abandon(self) -> None:
        self.leave()
        if self.future is None or not self.future.done():
            self.execution.cancel()


class OutputStream:
    """The call starts at the first use. Closing the stream, or dropping it, cancels the call."""

    def __init__(self, sandbox: Sandbox, request: Request) -> None:
        self._feed = _Feed(sandbox, request)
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

    def __init__(self, sandbox: Sandbox, request: Request) -> None:
        import asyncio

        self._feed = _Feed(sandbox, request)
        self._arrived = asyncio.Event()

    def __aiter__(self) -> AsyncIterator[Output]:
        return _AsyncLoop(self, self._feed)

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

    def __init__(self, stream: AsyncOutputStream, feed: _Feed) -> None:
        self._stream, self._feed = stream, feed

    def __aiter__(self) -> AsyncIterator[Output]:
        return self

    async def __anext__(self) -> Output:
        return await anext(self._stream)

    async def aclose(self) -> None:
        await self._stream.aclose()

    def __del__(self) -> None:
        self._feed.leave()
