"""An HTTP response, the reasons why there may be none, and the reading of a body within the budgets."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING, NamedTuple

from shoal.text.codec import encode

if TYPE_CHECKING:
    from shoal.kernel.process import Process

Headers = list[tuple[str, str]]
UNPACKED_ENCODINGS = ("gzip", "deflate")


class Problem(Exception):
    """Why a request failed.

    `kind` is denied, url, resolve, connect, tls, timeout, size, redirects, empty or transfer.
    """

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Response(NamedTuple):
    url: str
    status: int
    reason: str
    headers: Headers
    body: bytes
    version: str = "1.1"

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


class Body:
    """A response's body as it arrives, unpacked. `most` is `Limits.network_bytes`, where that applies."""

    def __init__(self, process: Process, headers: Headers, most: int) -> None:
        self._process, self._most = process, most
        encoding = next((value.lower() for name, value in headers if name.lower() == "content-encoding"), "")
        self._unpacker = zlib.decompressobj(32 + zlib.MAX_WBITS) if encoding in UNPACKED_ENCODINGS else None
        self.data = bytearray()

    def add(self, piece: bytes) -> None:
        call = self._process.call
        if self._unpacker is not None:
            piece = self._unpacker.decompress(piece, max(min(self._most, call.memory_left()) + 1 - len(self.data), 1))
        self.data += piece
        if len(self.data) > self._most:
            call.note_limit("network_bytes")
            raise Problem("size", "Maximum file size exceeded")
        self._process.afford(len(self.data))
