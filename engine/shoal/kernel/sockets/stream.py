"""TCP and Unix stream sockets."""

from __future__ import annotations

import errno
from collections import deque
from typing import TYPE_CHECKING, Protocol

from shoal.kernel.interrupts import error
from shoal.kernel.sockets.base import ABORT_ON_CLOSE, BUFFER_BYTES, Socket
from shoal.kernel.sockets.names import STREAM, UNIX, Address, allowed_prefixes, is_local, outside_hosts, why_closed

if TYPE_CHECKING:
    from shoal.kernel.process import Process

_TCP_WINDOW = 5 << 19  # about what Linux's loopback takes before a writer waits
_MOST_BACKLOG = 4096
_MOST_READ = 1 << 20


class Outside(Protocol):
    """The far end of a connection that leaves the session."""

    def room(self) -> int: ...
    def take(self, process: Process, data: bytes) -> None: ...
    def end_of_input(self) -> None: ...
    def close(self) -> None: ...


class StreamSocket(Socket):
    kind = STREAM
    peer: StreamSocket | None = None
    outside: Outside | None = None
    ended = False  # nothing more will arrive
    broken = False  # nothing more can be sent
    _backlog = 0
    awaited: StreamSocket | None = None  # the listener whose backlog was full

    def __init__(self, process: Process, family: int) -> None:
        super().__init__(process, family)
        self._inbox = bytearray()
        self._arrivals: deque[StreamSocket] = deque()  # connected, and not yet accepted
        self.latecomers: dict[StreamSocket, tuple[Address, StreamSocket]] = {}  # each with its target and far end

    # Listening

    def listen(self, backlog: int) -> None:
        with self.table.lock:
            if self.remote is not None or self.awaited or (self.family == UNIX and self.claim is None):
                raise error(errno.EINVAL)
            if self.claim is None:
                self.table.claim_port(self, self.local[0], 0)
            elif self.family != UNIX:
                self.table.check_port(self, *self.local)
            self.listening, self._backlog = True, backlog if 0 <= backlog < _MOST_BACKLOG else _MOST_BACKLOG
            self.admit()

    @property
    def queues(self) -> tuple[int, int]:
        """As `ss` shows them."""
        return (len(self._arrivals), self._backlog) if self.listening else (self.queued, 0)

    def accept(self) -> StreamSocket:
        """Nothing holds it yet."""
        with self.table.lock:
            if not self.listening:
                raise error(errno.EINVAL)
            if not self._arrivals:
                raise error(errno.EAGAIN)
            accepted = self._arrivals.popleft()
            self.admit()
            return accepted

    def admit(self) -> None:
        while self.latecomers and len(self._arrivals) <= self._backlog:
            client = next(iter(self.latecomers))
            target, end = self.latecomers.pop(client)
            end.local, end.remote, end.peer = target, client.local, client
            client.remote, client.peer, client.awaited = target, end, None
            self._arrivals.append(end)
            client.wake()
            self.wake()

    def _stop_listening(self) -> None:
        self.listening = False
        while self._arrivals:
            end = self._arrivals.popleft()
            end.options[ABORT_ON_CLOSE] = 1
            end.closed()
        while self.latecomers:
            client, (_, end) = self.latecomers.popitem()
            end.closed()
            client.awaited = None
            client.fail(error(errno.ECONNREFUSED))

    # Connecting

    def connect(self, process: Process, address: Address) -> None:
        """If the listener's backlog is full, the connection is made later: wait until it is ready for writing."""
        if self.remote is not None or self.listening:
            raise error(errno.EISCONN)
        if self.awaited is not None:
            raise error(errno.EALREADY)
        if self.family == UNIX:
            listener: Socket | None = self._find_named(process, address[0])
            target = address if listener is None else listener.local
        else:
            target = self._destination(address)
            listener = next((each for each in self.table.at(STREAM, *target) if each.listening), None)
            if listener is None:
                self._connect_outside(process, target)
                return
        assert isinstance(listener, StreamSocket)
        end = StreamSocket(process, listener.family)
        end._move_to(listener)
        with self.table.lock:
            try:
                if not listener.listening:
                    raise error(errno.ECONNREFUSED)
                if self.family != UNIX:
                    self.local = self._source_for(target[0])
            except OSError:
                end.closed()
                raise
            self.awaited, listener.latecomers[self] = listener, (target, end)
            listener.admit()

    def _move_to(self, listener: StreamSocket) -> None:
        """The end that is to be accepted belongs to the listener's call, which may outlast the client's."""
        self.call.memory -= self.OWN_BYTES
        self.call, self.owner, self.options = listener.call, listener.owner, dict(listener.options)
        self.call.memory += self.OWN_BYTES

    def _connect_outside(self, process: Process, target: Address) -> None:
        host, port = target
        addresses = outside_hosts(process)
        names = [each.host for each in allowed_prefixes(process) if each.port == port and addresses[each.host] == host]
        if not names and is_local(host):
            raise error(errno.ECONNREFUSED)
        if not names:
            name = next((name for name, address in addresses.items() if address == host), host)
            process.call.deny("network", f"{name}:{port}")
            self.refuse(errno.EACCES, why_closed(process, f"{name}:{port}"))
        from shoal.kernel.sockets.gateway import Gateway  # slow to import, and seldom needed

        self.local = self._source_for(host)
        self.remote, self.outside = target, Gateway(self, names[0])

    def pair_with(self, other: Socket) -> None:
        assert isinstance(other, StreamSocket)
        self.remote, self.peer = other.local, other

    # Data

    def ready(self, writing: bool) -> bool:
        if self.listening:
            return not writing and bool(self._arrivals)
        if self.problem is not None or self.remote is None:
            return self.awaited is None
        if writing:
            return self.write_shut or self.room() > 0
        return bool(self._inbox) or self.ended or self.read_shut

    def room(self) -> int:
        if self.outside is not None and not self.broken:
            return self.outside.room()
        peer = self.peer
        return (BUFFER_BYTES if self.family == UNIX else _TCP_WINDOW) - (0 if peer is None else peer.queued)

    def hung_up(self) -> bool:
        unconnected = self.remote is None and not self.listening and self.awaited is None
        gone = self.broken or (self.ended and self.write_shut)
        return unconnected or gone or super().hung_up()

    def send(self, process: Process, data: bytes, address: Address | None = None) -> int:
        process.afford(min(len(data), _TCP_WINDOW))
        with self.table.lock:
            self.raise_problem()
            if self.awaited is not None:
                raise error(errno.EAGAIN)
            if self.remote is None or self.write_shut or self.broken:
                raise error(errno.ENOTCONN if self.remote is None and self.family == UNIX else errno.EPIPE)
            if data and (room := self.room()) < len(data):
                if room <= 0:
                    raise error(errno.EAGAIN)
                data = data[:room]
            if self.peer is not None:
                self.peer.deliver(data)
            elif self.outside is None:
                self.broken = bool(data)  # TCP learns that the peer has gone from the answer to its next packet
        if self.outside is not None:
            self.outside.take(process, data)
        return len(data)

    def deliver(self, data: bytes) -> None:
        with self.table.lock:
            if self in self.table.open:
                self._inbox += data
                self.account(len(data))
        self.wake()

    def receive(self, count: int, *, peek: bool = False) -> tuple[bytes, Address | None]:
        with self.table.lock:
            if not self._inbox:
                self.raise_problem()
                if self.remote is None and self.awaited is None:
                    raise error(errno.ENOTCONN)
                if count and not (self.ended or self.read_shut):
                    raise error(errno.EAGAIN)
            data = bytes(self._inbox[: min(count, _MOST_READ)])
            if not peek:
                del self._inbox[: len(data)]
                self.account(-len(data))
                (self.peer or self).wake()
            return data, None

    def readline(self, process: Process, delimiter: bytes, limit: int) -> bytes:
        process.wait_until(lambda: self.ready(False), self.waiters)
        limit = min(limit, _MOST_READ)
        return self.read(process, self._inbox.find(delimiter, 0, limit) + 1 or min(len(self._inbox), limit) or 1)

    # Ending

    def shutdown(self, reading: bool, writing: bool) -> None:
        with self.table.lock:
            if self.listening:
                if reading:
                    self._stop_listening()
                    self.wake()
                return
            if self.broken and self.family != UNIX:
                raise error(errno.ENOTCONN)
            super().shutdown(reading, writing)
            if writing and self.peer is not None:
                self.peer.finish()
        if writing and self.outside is not None:
            self.outside.end_of_input()

    def finish(self, problem: OSError | None = None) -> None:
        """The far end will send no more. With a `problem`, it takes no more either."""
        self.ended = True
        if problem is not None:
            self.broken = True
            self.fail(problem)
        self.wake()

    def _disconnect(self) -> None:
        self._stop_listening()
        if self.awaited is not None:
            self.awaited.latecomers.pop(self)[1].closed()
        if self.outside is not None:
            self.outside.close()
        if (peer := self.peer) is not None:
            peer.peer, peer.broken = None, self.family == UNIX
            peer.finish(error(errno.ECONNRESET) if self._inbox or self.options.get(ABORT_ON_CLOSE) else None)
        self._inbox.clear()
        self.awaited = self.peer = self.outside = None
        self.broken = True
