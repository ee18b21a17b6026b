"""HTTP to a server of the session's own, over the kernel's sockets. The policy has no part in it."""

from __future__ import annotations

import posixpath
from math import inf
from time import monotonic
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, quote, unquote, urlsplit

from shoal.kernel.http.messages import (
    Body,
    Headers,
    Manner,
    Message,
    Problem,
    Response,
    basic_authorization,
    broken_off,
)
from shoal.kernel.limits import UNLIMITED
from shoal.kernel.sockets import STREAM, UNIX, Socket, SocketTable, connect_to, new_socket
from shoal.kernel.sockets.names import HERE, allowed_prefixes, is_local, local_addresses
from shoal.text.codec import encode

if TYPE_CHECKING:
    import h11

    from shoal.kernel.process import Process

_PORTS = {"http": 80, "https": 443}
_PIECE = 1 << 16
_PRINTABLE = bytes(range(0x21, 0x7F))


def serves(process: Process, url: str) -> bool:
    """Whether a URL is the session's. It is the host's if the policy names it and nothing here listens there."""
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        return False
    port, table = parts.port or _PORTS[parts.scheme], SocketTable.of(process.kernel)
    addresses = [HERE.get(each, each) for each in local_addresses(process, parts.hostname) if is_local(each)]
    if any(socket.listening for address in addresses for socket in table.at(STREAM, address, port)):
        return True
    return bool(addresses) and not any(prefix.port == port for prefix in allowed_prefixes(process))


def request(process: Process, message: Message, manner: Manner) -> Response:
    import h11  # slow to import

    method, url, headers, body = message
    parts, timeout = urlsplit(url), min(manner.connect_timeout, manner.deadline - monotonic())
    socket = _connect(process, parts, None if timeout == inf else timeout, manner).hold()
    assert isinstance(socket, Socket)
    try:
        if parts.scheme != "http":
            raise Problem("tls", "a server inside the sandbox speaks no TLS: use http://")
        connection, link = h11.Connection(h11.CLIENT), _Link(process, socket, manner)
        head = h11.Request(method=encode(method), target=_target(parts), headers=_headers(parts, headers, body))
        link.send(connection.send(head) or b"")
        for start in range(0, len(body or b""), _PIECE):
            link.send(connection.send(h11.Data((body or b"")[start : start + _PIECE])) or b"")
        link.send(connection.send(h11.EndOfMessage()) or b"")
        return _response(process, url, connection, link)
    except h11.LocalProtocolError:
        raise Problem("transfer", "Transfer failed: an illegal header or method") from None
    except h11.RemoteProtocolError as problem:
        raise broken_off(problem) from None
    except OSError as problem:
        raise Problem("transfer", f"Recv failure: {problem.strerror}") from None
    finally:
        socket.drop()


def _connect(process: Process, parts: SplitResult, timeout: float | None, manner: Manner) -> Socket:
    host, port = parts.hostname or "", parts.port or _PORTS.get(parts.scheme, 0)
    try:
        if (unix_socket := manner.unix_socket) is None:
            if manner.ip_version:
                fitting = [each for each in local_addresses(process, host) if (":" in each) == (manner.ip_version == 6)]
                if not fitting:
                    raise Problem("connect", f"{host} has no IPv{manner.ip_version} address")
                return connect_to(process, fitting[0], port, timeout=timeout)
            return connect_to(process, host, port, timeout=timeout)
        socket = new_socket(process, UNIX, STREAM)
        try:
            socket.connect(process, (unix_socket, 0))
        except BaseException:
            socket.closed()
            raise
        return socket
    except TimeoutError:
        raise Problem("timeout", "Connection timed out") from None
    except OSError as problem:
        raise Problem("connect", f"Failed to connect to {host} port {port}: {problem.strerror}") from None


def _target(parts: SplitResult) -> str:
    path = parts.path or "/"
    if "/./" in f"{path}/" or "/../" in f"{path}/":
        path = posixpath.normpath(path).rstrip("/") + ("/" if path.endswith(("/", "/.", "/..")) else "") or "/"
    return quote(encode(f"{path}?{parts.query}" if parts.query else path), safe=_PRINTABLE)


def _headers(parts: SplitResult, given: Headers, body: bytes | None) -> list[tuple[bytes, bytes]]:
    named = {name.lower() for name, _ in given}
    headers = [*([] if "host" in named else [("Host", parts.netloc.rpartition("@")[2])]), *given]
    if parts.username is not None and "authorization" not in named:
        headers.append(basic_authorization(unquote(parts.username), unquote(parts.password or "")))
    if body is not None and named.isdisjoint(("content-length", "transfer-encoding")):
        headers.append(("Content-Length", str(len(body))))
    return [(encode(name), encode(value)) for name, value in headers]


class _Link:
    """A socket with a deadline."""

    def __init__(self, process: Process, socket: Socket, manner: Manner) -> None:
        self._process, self._socket, self.manner = process, socket, manner
        self.heard, self.connected = False, monotonic()

    def _await(self, writing: bool) -> None:
        self._process.tick()
        left = min(self.manner.deadline - monotonic(), self.manner.idle)
        if left <= 0 or not self._process.wait_until(
            lambda: self._socket.ready(writing), self._socket.channel(), timeout=left
        ):
            raise Problem("timeout", "Operation timed out")

    def send(self, data: bytes) -> None:
        while data:
            self._await(True)
            try:
                data = data[self._socket.send(self._process, data) :]
            except ConnectionError:
                return  # A server may answer and close without reading all of a request.

    def receive(self) -> bytes:
        self._await(False)
        data = self._socket.receive(_PIECE)[0]
        if not (data or self.heard):
            raise Problem("empty", "Empty reply from server")
        self.heard = True
        return data


def _response(process: Process, url: str, connection: h11.Connection, link: _Link) -> Response:
    import h11

    def next_event() -> object:
        while (event := connection.next_event()) is h11.NEED_DATA:
            connection.receive_data(link.receive())
        process.tick()
        return event

    while not isinstance(head := next_event(), h11.Response):
        if not isinstance(head, h11.InformationalResponse):
            raise Problem("transfer", "Transfer failed: the server switched protocols")
    headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in head.headers.raw_items()]
    reason, version = head.reason.decode("latin-1"), head.http_version.decode()
    response = Response(url, head.status_code, reason, headers, b"", version, link.connected, monotonic())
    body = Body(process, response, UNLIMITED, link.manner.unpack)
    try:
        while isinstance(piece := next_event(), h11.Data):
            body.add(piece.data)
    except (Problem, h11.RemoteProtocolError) as error:
        problem = error if isinstance(error, Problem) else broken_off(error)
        raise Problem(problem.kind, str(problem), body.response()) from None
    return body.response()
