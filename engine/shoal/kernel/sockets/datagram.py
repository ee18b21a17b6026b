"""UDP and Unix datagram sockets."""

from __future__ import annotations

import errno
from collections import deque
from typing import TYPE_CHECKING

from shoal.kernel.interrupts import error
from shoal.kernel.sockets.base import BUFFER_BYTES, Socket
from shoal.kernel.sockets.names import DATAGRAM, UNIX, Address, is_local

if TYPE_CHECKING:
    from shoal.kernel.process import Process

_LARGEST_UDP = 65_507
_OVERHEAD = 256  # of each message in a queue
_ONLY_HTTP = "Network is unreachable: only HTTP leaves the sandbox, under Policy.network"


class DatagramSocket(Socket):
    kind = DATAGRAM
    _peer: DatagramSocket | None = None  # of a connected Unix socket

    def __init__(self, process: Process, family: int) -> None:
        super().__init__(process, family)
        self._messages: deque[tuple[bytes, Address]] = deque()
        self.held_up: set[DatagramSocket] = set()  # senders that found the queue full

    def connect(self, process: Process, address: Address) -> None:
        if self.family == UNIX:
            self.pair_with(self._find_named(process, address[0]))
        else:
            self.remote = self._route(address)
            self.local = self._source_for(self.remote[0])

    def pair_with(self, other: Socket) -> None:
        assert isinstance(other, DatagramSocket)
        self.remote, self._peer = other.local, other

    def _route(self, address: Address) -> Address:
        target = self._destination(address)
        if not is_local(target[0]):
            self.refuse(errno.ENETUNREACH, _ONLY_HTTP)
        return target

    def ready(self, writing: bool) -> bool:
        if self.problem is not None:
            return True
        if writing:
            return self._peer is None or self._peer.has_room_for(self)
        return bool(self._messages) or self.read_shut

    def has_room_for(self, sender: DatagramSocket) -> bool:
        if self.queued >= BUFFER_BYTES and sender._peer is self:
            self.held_up.add(sender)
        return self.queued < BUFFER_BYTES

    def send(self, process: Process, data: bytes, address: Address | None = None) -> int:
        self.raise_problem()
        if (address := address or self.remote) is None:
            raise error(errno.ENOTCONN if self.family == UNIX else errno.EDESTADDRREQ)
        if self.write_shut:
            raise error(errno.EPIPE)
        if len(data) > (BUFFER_BYTES if self.family == UNIX else _LARGEST_UDP):
            raise error(errno.EMSGSIZE)
        process.afford(len(data) + _OVERHEAD)
        if self.family == UNIX:
            self._send_here(self._peer if address is self.remote else self._find_named(process, address[0]), data)
        else:
            self._send_udp(self._route(address), data)
        return len(data)

    def _send_here(self, receiver: Socket | None, data: bytes) -> None:
        with self.table.lock:
            if not isinstance(receiver, DatagramSocket) or receiver not in self.table.open:
                raise error(errno.ECONNREFUSED)
            if not receiver.has_room_for(self):
                raise error(errno.EAGAIN)
            receiver.queue(data, self.local)

    def _send_udp(self, target: Address, data: bytes) -> None:
        with self.table.lock:
            source = self._source_for(target[0])
            receiver = next((each for each in self.table.at(DATAGRAM, *target) if each.remote in (None, source)), None)
            if isinstance(receiver, DatagramSocket):
                if receiver.queued < BUFFER_BYTES:  # or it is dropped
                    receiver.queue(data, source)
            elif target == self.remote:
                self.fail(error(errno.ECONNREFUSED))

    def queue(self, data: bytes, source: Address) -> None:
        self._messages.append((data, source))
        self.account(len(data) + _OVERHEAD)
        self.wake()

    def receive(self, count: int, *, peek: bool = False) -> tuple[bytes, Address | None]:
        with self.table.lock:
            self.raise_problem()
            if not self._messages:
                if self.read_shut:
                    return b"", None
                raise error(errno.EAGAIN)
            data, source = self._messages[0]
            if not peek:
                self._messages.popleft()
                self.account(-len(data) - _OVERHEAD)
                self._release_senders()
            return data[:count], source

    def _release_senders(self) -> None:
        while self.held_up:
            self.held_up.pop().wake()

    def _disconnect(self) -> None:
        self._messages.clear()
        self.account(-self.queued)
        self._release_senders()
        if self._peer is not None:
            self._peer.held_up.discard(self)
        self._peer = None
