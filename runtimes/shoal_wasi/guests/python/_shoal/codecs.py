"""For `_bz2`, `_lzma` and `_zstd`: streams that the host's libraries work on. See shoal_wasi/codecs.py."""

import builtins
import json
from _thread import RLock

from .host import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_STEP = 1 << 17
_ROOM = 1 << 18
ERRORS: dict[str, type[Exception]] = {}  # each module adds its own


def ask(*request: object, data: "Any" = b"", room: int = 0) -> "tuple[bytes, Any]":
    out, reply = bytearray(room), bytearray(1024)
    size = calls.codec(json.dumps(request, default=_plain).encode(), data, out, reply)
    answer = json.loads(reply)
    if name := answer.get("error"):
        raise (ERRORS.get(name) or getattr(builtins, name, ValueError))(*filter(None, [answer["message"]]))
    return bytes(memoryview(out)[:size]), answer


def _plain(value: "Any") -> object:
    if hasattr(value, "__index__"):
        return int(value)
    if hasattr(value, "keys"):
        return dict(value)
    raise TypeError(f"{type(value).__name__!r} object cannot be interpreted as an integer")


def bytes_of(data: "Any") -> memoryview:
    try:
        return memoryview(data).cast("B")
    except TypeError:
        raise TypeError(f"a bytes-like object is required, not {type(data).__name__!r}") from None


class Stream:
    _number = 0

    def _open(self, *request: object, data: "Any" = b"") -> None:
        self._number = ask(*request, data=data)[1]["stream"]
        self._lock = RLock()

    def _close(self, codec: "Any" = calls.codec) -> None:
        if number := self._number:
            self._number = 0
            codec(b'["close", %d]' % number, b"", bytearray(), bytearray())

    __del__ = _close

    def __reduce__(self) -> "NoReturn":
        raise TypeError(f"cannot pickle {type(self).__module__ + '.' + type(self).__name__!r} object")


class Compressor(Stream):
    def _output(self, *request: object, data: "Any" = b"") -> bytes:
        output, answer = ask(request[0], self._number, *request[1:], data=data, room=_ROOM)
        pieces = [output]
        while answer["more"]:
            output, answer = ask("drain", self._number, room=_ROOM)
            pieces.append(output)
        return b"".join(pieces)

    def _feed(self, data: memoryview) -> bytes:
        return b"".join([self._output("compress", data=data[at : at + _STEP]) for at in range(0, len(data), _STEP)])


class OneShotCompressor(Compressor):
    """It holds small writes back, since each step is a call to the host. The libraries would buffer them anyway."""

    _held = b""

    def compress(self, data: "Any", /) -> bytes:
        with self._lock:
            view = bytes_of(data)
            if not self._number:
                raise ValueError("Compressor has been flushed")
            if len(self._held) + len(view) < _STEP // 8:
                self._held += view
                return b""
            held, self._held = self._held, b""
            return self._feed(memoryview(held)) + self._feed(view)

    def flush(self) -> bytes:
        with self._lock:
            if not self._number:
                raise ValueError("Repeated call to flush()")
            output = self._feed(memoryview(self._held)) + self._output("flush")
            self._close()
            return output


class Decompressor(Stream):
    eof = False
    needs_input = True
    unused_data = b""
    _ENDED = "End of stream already reached"
    _waiting = memoryview(b"")  # input that the host has not yet been given
    _hungry = True
    _check: int | None = None

    def decompress(self, data: "Any", max_length: int = -1) -> bytes:
        with self._lock:
            if self.eof:
                raise EOFError(self._ENDED)
            view = bytes_of(data)
            waiting = memoryview(bytes(self._waiting) + view) if self._waiting and view else self._waiting or view
            pieces, left = [], max_length if max_length >= 0 else 1 << 40
            while not self.eof and (waiting or not self._hungry) and left:
                piece = waiting[: _STEP if self._hungry else 0]
                output, state = ask("decompress", self._number, data=piece, room=min(left, _ROOM))
                self._given = (self._given + piece)[-2 * _STEP :]
                waiting, left = waiting[len(piece) :], left - len(output)
                pieces.append(output)
                self.eof, self._hungry, self._check = state["eof"], state["needs_input"], state["check"]
                if self.eof:
                    self.unused_data, waiting = self._given[len(self._given) - state["unused"] :] + waiting, view[:0]
                    self._close()
            self._waiting = memoryview(bytes(waiting)) if waiting.obj is view.obj else waiting
            self.needs_input = self._hungry and not waiting and not self.eof
            return b"".join(pieces)

    _given = b""  # the last input, of which the host says how much was past the end
