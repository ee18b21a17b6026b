"""One session's sockets, and the ports and names that they hold."""

from __future__ import annotations

import errno
from collections import deque
from collections.abc import Callable, Hashable
from threading import RLock
from typing import TYPE_CHECKING

from shoal.kernel.interrupts import error
from shoal.kernel.sockets.names import HERE

if TYPE_CHECKING:
    from shoal.kernel.machine import Kernel
    from shoal.kernel.sockets.base import Socket

_EPHEMERAL = range(32768, 61000)


class SocketTable:
    """`lock` guards every socket of the session. Nothing waits, ticks or calls back under it."""

    def __init__(self) -> None:
        self.lock = RLock()
        self.open: dict[Socket, None] = {}
        self.outgoing: deque[Callable[[], None]] = deque()  # requests to the outside that wait for a worker
        self.workers = 0
        self._holders: dict[Hashable, list[Socket]] = {}  # by (kind, port), or by a Unix socket's node or name
        self._next_port = 0

    @staticmethod
    def of(kernel: Kernel) -> SocketTable:
        table: SocketTable = kernel.shared.get("sockets") or kernel.shared.setdefault("sockets", SocketTable())
        return table

    def claim_name(self, socket: Socket, key: Hashable) -> None:
        with self.lock:
            if key in self._holders:
                raise error(errno.EADDRINUSE)
            self._holders[key], socket.claim = [socket], key

    def claim_port(self, socket: Socket, host: str, port: int) -> None:
        """Port 0 means any that is free."""
        with self.lock:
            port = port or self._free_port(socket.kind)
            self.check_port(socket, host, port)
            self._holders.setdefault((socket.kind, port), []).append(socket)
            socket.claim, socket.local = (socket.kind, port), (host, port)

    def check_port(self, socket: Socket, host: str, port: int) -> None:
        for other in self._holders.get((socket.kind, port), ()):
            overlap = _covers(other, other.local[0], host) or _covers(socket, host, other.local[0])
            if other is not socket and overlap and not socket.may_share_port(other):
                raise error(errno.EADDRINUSE)

    def _free_port(self, kind: int) -> int:
        for _ in _EPHEMERAL:
            self._next_port = (self._next_port + 2731) % len(_EPHEMERAL)  # a step that visits every port
            if (kind, port := _EPHEMERAL[self._next_port]) not in self._holders:
                return port
        raise error(errno.EADDRNOTAVAIL)

    def forget(self, socket: Socket) -> None:
        with self.lock:
            self.open.pop(socket, None)
            if socket.claim is not None:
                holders = self._holders[socket.claim]
                holders.remove(socket)
                if not holders:
                    del self._holders[socket.claim]
                socket.claim = None

    def named(self, key: Hashable) -> Socket | None:
        return next(iter(self._holders.get(key, ())), None)

    def at(self, kind: int, host: str, port: int) -> list[Socket]:
        """The sockets that are bound to an address, those that name it exactly first."""
        found = [each for each in tuple(self._holders.get((kind, port), ())) if _covers(each, each.local[0], host)]
        return sorted(found, key=lambda socket: socket.local[0] in HERE)


def _covers(socket: Socket, bound: str, host: str) -> bool:
    if bound == "::":
        return ":" in host or not socket.only_ipv6
    return bound == host or (bound == "0.0.0.0" and ":" not in host)
