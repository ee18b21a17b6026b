"""The far end of a connection to the outside. It reads HTTP, and hands each request to the policy-checked client.

TLS ends on the host. A program asks for it by first sending `TLS_HELLO`, and is answered with `TLS_ACCEPTED`; what
follows is plain text. Each response is delivered whole.
"""

from __future__ import annotations

import errno
from typing import TYPE_CHECKING

import h11

from shoal.kernel.http import outside
from shoal.kernel.http.messages import UNPACKED_ENCODINGS, Headers, Problem, Response
from shoal.kernel.sockets.names import outside_hosts
from shoal.text.codec import decode

if TYPE_CHECKING:
    from shoal.kernel.process import Process
    from shoal.kernel.sockets.stream import StreamSocket

TLS_HELLO, TLS_ACCEPTED = b"\x16TLS\n", b"\x16OK!\n"
_MOST_AT_ONCE = 32  # requests of one session, each of which takes a thread of the host
_PIECE = 1 << 18
# These describe one connection, and the host makes its own.
_OF_THE_CONNECTION = frozenset("host connection keep-alive content-length transfer-encoding expect te".split())
_ERRNOS = {
    "denied": errno.EACCES,
    "url": errno.EINVAL,
    "resolve": errno.EHOSTUNREACH,
    **dict.fromkeys(("connect", "tls", "certificate"), errno.ECONNREFUSED),
    "timeout": errno.ETIMEDOUT,
}


class Gateway:
    def __init__(self, socket: StreamSocket, host: str) -> None:
        self._socket, self._host = socket, host
        self._scheme: str | None = None
        self._connection = h11.Connection(h11.SERVER)
        self._request: h11.Request | None = None
        self._body = bytearray()
        self._held = 0  # bytes of the request, which are charged until it is answered
        self._exchange: outside.Exchange | None = None
        self._last = False

    def room(self) -> int:
        return _PIECE if self._exchange is None else 0

    def take(self, process: Process, data: bytes) -> None:
        if self._scheme is None and data:
            self._scheme = "https" if data.startswith(TLS_HELLO) else "http"
            if self._scheme == "https":
                self._socket.deliver(TLS_ACCEPTED)
                data = data.removeprefix(TLS_HELLO)
        if not data or self._socket.ended:
            return
        self._socket.call.charge(2 * len(data))
        self._held += 2 * len(data)
        try:
            self._connection.receive_data(data)
            while self._exchange is None and (event := self._connection.next_event()) is not h11.NEED_DATA:
                process.tick()
                self._handle(process, event)
        except h11.ProtocolError as problem:
            process.call.deny("network", self._host)
            self._fail(Problem("denied", f"only HTTP leaves the sandbox, and this is not HTTP ({problem})"[:300]))
        except Problem as problem:
            process.complain(f"shoal: {problem}")  # Some libraries drop the reason for a failed read.
            self._fail(problem)

    def _handle(self, process: Process, event: object) -> None:
        if isinstance(event, h11.Request):
            self._request = event
            if self._connection.they_are_waiting_for_100_continue:
                self._send(h11.InformationalResponse(status_code=100, reason=b"Continue", headers=[]))
        elif isinstance(event, h11.Data):
            self._body += event.data
        else:
            self._last |= bool(self._connection.trailing_data[0])  # A pipelined request must be sent again.
            self._exchange = self._prepare(process)
            self._socket.table.outgoing.append(self._complete)
            self._start_worker(process)

    def _prepare(self, process: Process) -> outside.Exchange:
        request, remote = self._request, self._socket.remote
        assert request is not None and remote is not None
        given = [(decode(name), decode(value)) for name, value in request.headers.raw_items()]
        own = f"[{self._host}]" if ":" in self._host else self._host
        named = next((value for name, value in given if name.lower() == "host"), own).lower()
        host = named.removesuffix(f":{remote[1]}")
        if outside_hosts(process).get(host.strip("[]")) != remote[0] or not request.target.startswith(b"/"):
            process.call.deny("network", named)
            raise Problem("denied", f"a request for {named} may not be sent to {self._host} (see Network.allow)")
        has_body = any(name.lower() in ("content-length", "transfer-encoding") for name, _ in given)
        body, self._body = bytes(self._body) if has_body else None, bytearray()
        url = f"{self._scheme}://{host}:{remote[1]}{decode(request.target)}"
        return outside.prepare(process, decode(request.method), url, _forwarded(given), body)

    def _start_worker(self, process: Process) -> None:
        table = self._socket.table

        def work() -> None:
            while True:
                with table.lock:
                    if not table.outgoing:
                        table.workers -= 1
                        return
                    complete = table.outgoing.popleft()
                complete()

        with table.lock:
            if table.workers >= _MOST_AT_ONCE:
                return
            process.kernel.services.pool.submit(work)
            table.workers += 1

    def _complete(self) -> None:
        if (exchange := self._exchange) is None:
            return
        exchange.run()
        try:
            self._answer(exchange.result())
        except Problem as problem:
            self._fail(problem)
        except BaseException as problem:  # The call was stopped, or the response cannot be written as HTTP/1.1.
            self._fail(Problem("transfer", f"Transfer failed: {type(problem).__name__}"))

    def _answer(self, response: Response) -> None:
        assert self._request is not None
        has_body = self._request.method != b"HEAD" and response.status not in (204, 304)
        dropped = set(_OF_THE_CONNECTION) if has_body else _OF_THE_CONNECTION - {"content-length"}
        if has_body and (response.header("content-encoding") or "").lower() in UNPACKED_ENCODINGS:
            dropped = {*dropped, "content-encoding"}
        headers = [pair for pair in response.headers if pair[0].lower() not in dropped]
        headers += [("Content-Length", str(len(response.body)))] if has_body else []
        headers += [("Connection", "close")] if self._last else []
        encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        head = h11.Response(
            status_code=response.status, reason=response.reason.encode(errors="replace"), headers=encoded
        )
        # Under the lock, so that the next request cannot begin before this one is forgotten.
        with self._socket.table.lock:
            self._send(head, *([h11.Data(response.body)] if has_body else []), h11.EndOfMessage())
            self._release()
            if self._connection.our_state is h11.DONE:
                self._connection.start_next_cycle()
            else:
                self._socket.finish()

    def _send(self, *events: h11.Event) -> None:
        for event in events:
            for piece in self._connection.send_with_data_passthrough(event) or ():
                self._socket.deliver(piece)

    def _fail(self, problem: Problem) -> None:
        self._release()
        self._socket.finish(OSError(_ERRNOS.get(problem.kind, errno.ECONNRESET), str(problem)))

    def _release(self) -> None:
        with self._socket.table.lock:
            self._socket.call.memory -= self._held
            self._held, self._exchange, self._body = 0, None, bytearray()

    def end_of_input(self) -> None:
        with self._socket.table.lock:
            self._last = True
            if self._exchange is None:
                self._socket.finish()

    def close(self) -> None:
        if self._exchange is not None:
            self._exchange.abandon()
            if self._complete in self._socket.table.outgoing:
                self._socket.table.outgoing.remove(self._complete)
        self._release()


def _forwarded(headers: Headers) -> Headers:
    return outside.with_readable_encoding([pair for pair in headers if pair[0].lower() not in _OF_THE_CONNECTION])
