"""An HTTP request, its response, the reasons why there may be none, and the reading of a body within the budgets."""

from __future__ import annotations

import zlib
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from shoal.text.codec import encode

if TYPE_CHECKING:
    from shoal.kernel.process import Process

Headers = list[tuple[str, str]]
UNPACKED_ENCODINGS = ("gzip", "x-gzip", "deflate")


class Problem(Exception):
    """Why a request failed.

    `kind` is denied, url, protocol, resolve, connect, tls, certificate, timeout, size, redirects, empty, short,
    encoding or transfer. `partial` is the response as far as it had come.
    """

    def __init__(self, kind: str, message: str, partial: Response | None = None) -> None:
        super().__init__(message)
        self.kind, self.partial = kind, partial


class Message(NamedTuple):
    """A request."""

    method: str
    url: str
    headers: Headers
    body: bytes | None


class Manner(NamedTuple):
    """How a request is to be made. `deadline` is by `monotonic`, and `idle` is the longest silence in seconds.

    Without `unpack`, a body stays in its Content-Encoding.
    """

    deadline: float = inf
    connect_timeout: float = inf
    idle: float = inf
    unix_socket: str | None = None
    ip_version: int = 0
    unpack: bool = True


class Response(NamedTuple):
    url: str
    status: int
    reason: str
    headers: Headers
    body: bytes
    version: str = "1.1"
    connected: float = 0  # when, by `monotonic`
    answered: float = 0

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers if key.lower() == name), None)

    def head(self) -> bytes:
        lines = [
            f"HTTP/{self.version} {self.status} {self.reason}",
            *(f"{name}: {value}" for name, value in self.headers),
        ]
        return "\r\n".join([*lines, "", ""]).encode("latin-1", "replace")


def path_of(url: str) -> str:
    """For naming a download, whether or not the URL is valid."""
    location = url.partition("#")[0].partition("?")[0]
    return "".join((location.partition("://")[2] or location).partition("/")[1:])


def basic_authorization(user: str, password: str) -> tuple[str, str]:
    from base64 import b64encode

    return "Authorization", "Basic " + b64encode(encode(f"{user}:{password}")).decode()


def broken_off(error: Exception) -> Problem:
    """What h11's complaint about a response means."""
    if "without sending complete message body" in str(error):
        return Problem("short", "transfer closed with outstanding data remaining")
    if "without sending a response" in str(error):
        return Problem("empty", "Empty reply from server")
    return Problem("transfer", f"Transfer failed: {error}")


class Body:
    """A response's body as it arrives. `most` is `Limits.network_bytes`, where that applies."""

    def __init__(self, process: Process, head: Response, most: int, unpack: bool) -> None:
        self._process, self._head, self._most = process, head, most
        self.encoding = (head.header("content-encoding") or "").lower()
        self._unpack = unpack and self.encoding in UNPACKED_ENCODINGS
        self._unpacker: Any = None
        self._pending = b""
        self.data = bytearray()

    def _keep(self, piece: bytes) -> None:
        self.data += piece
        if len(self.data) > self._most:
            self._process.call.note_limit("network_bytes")
            raise Problem("size", "Maximum file size exceeded")
        self._process.afford(len(self.data))

    def add(self, piece: bytes) -> None:
        if not self._unpack:
            self._keep(piece)
            return
        self._pending += piece
        while len(self._pending) > (0 if self._unpacker and not self._unpacker.eof else 1):
            if self._unpacker is None or self._unpacker.eof:
                start = int.from_bytes(self._pending[:2])
                if self._unpacker is not None and start != 0x1F8B:
                    self._pending = b""  # Only another gzip member may follow the first.
                    return
                # Some servers send deflate without zlib's header.
                bare = self.encoding == "deflate" and start != 0x1F8B and (start % 31 or start >> 8 & 15 != 8)
                self._unpacker = zlib.decompressobj(-zlib.MAX_WBITS if bare else 32 + zlib.MAX_WBITS)
            room = min(self._most, self._process.call.memory_left()) + 1 - len(self.data)
            try:
                self._keep(self._unpacker.decompress(self._pending, max(room, 1)))
            except zlib.error as error:
                raise Problem("encoding", f"Error while processing content unencoding: {error}") from None
            self._pending = self._unpacker.unused_data or self._unpacker.unconsumed_tail

    def response(self) -> Response:
        return self._head._replace(body=bytes(self.data))
