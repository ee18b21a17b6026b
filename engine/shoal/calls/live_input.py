"""A call's stdin that the host feeds while the call runs."""

from __future__ import annotations

import errno
from collections.abc import Callable

from shoal.kernel.interrupts import error
from shoal.kernel.pipes import Pipe, PipeEnd, character_device

MOST_UNREAD = 16 << 20


class LiveInput:
    """`file` goes to the call. `on_starved` is called, on the call's thread, whenever it would have to wait."""

    def __init__(self, *, like_terminal: bool, on_starved: Callable[[], None] | None = None) -> None:
        self._pipe = Pipe(None)
        self._pipe.on_starved = on_starved
        if like_terminal:
            self._pipe.inode = character_device()
        self._writer: PipeEnd | None = PipeEnd(self._pipe, False, True)
        self.file = PipeEnd(self._pipe, True, False)

    def write(self, data: bytes) -> None:
        if self._writer is None or not self._pipe.readers:
            raise error(errno.EPIPE)
        if self._pipe.size + len(data) > MOST_UNREAD:
            raise BlockingIOError(errno.EAGAIN, "the command has not read its earlier input")
        if data:
            self._pipe.put(data)

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.closed()
