"""A guest's sockets, on the kernel: `shoal_wasi.system.Sockets`."""

from __future__ import annotations

import errno
from collections.abc import Callable, Sequence
from typing import TypeVar

from shoal.commands.guests.descriptors import Descriptors
from shoal.commands.guests.signals import Signals
from shoal.kernel import Process, error
from shoal.kernel.sockets import UNIX, Address, Socket, StreamSocket, new_socket, resolve, socket_pair

T = TypeVar("T")


class Sockets:
    def __init__(self, process: Process, files: Descriptors, signals: Signals) -> None:
        self._process, self._files, self._signals = process, files, signals

    def _socket(self, fd: int) -> Socket:
        self._process.tick()
        if not isinstance(socket := self._files.file(fd), Socket):
            raise error(errno.ENOTSOCK)
        return socket

    def _stream(self, fd: int) -> StreamSocket:
        if not isinstance(socket := self._socket(fd), StreamSocket):
            raise error(errno.EOPNOTSUPP)
        return socket

    def _retrying(self, socket: Socket, writing: bool, wait: bool, attempt: Callable[[], T]) -> T:
        while True:
            try:
                return attempt()
            except BlockingIOError:
                if not wait:
                    raise
            if socket.ready(writing):  # A datagram's receiver is full, and only a connected sender is told of room.
                self._signals.wait_until(bool, [], 0.001)
            self._signals.wait_until(lambda: socket.ready(writing), [socket.channel()])

    def open(self, family: int, kind: int) -> int:
        fd = self._process.free_fd()
        self._process.install(fd, new_socket(self._process, family, kind))
        return fd

    def pair(self, kind: int) -> tuple[int, int]:
        first = self._process.free_fd()
        second = self._process.free_fd(first + 1)
        for fd, socket in zip((first, second), socket_pair(self._process, kind), strict=True):
            self._process.install(fd, socket)
        return first, second

    def bind(self, fd: int, address: Address) -> None:
        self._socket(fd).bind(self._process, address)

    def listen(self, fd: int, backlog: int) -> None:
        self._stream(fd).listen(backlog)

    def accept(self, fd: int, wait: bool) -> int:
        socket = self._stream(fd)

        def attempt() -> int:
            free = self._process.free_fd()
            self._process.install(free, socket.accept())
            return free

        return self._retrying(socket, False, wait, attempt)

    def connect(self, fd: int, address: Address, wait: bool) -> None:
        socket = self._socket(fd)
        later = not wait and socket.family != UNIX and isinstance(socket, StreamSocket)
        try:
            socket.connect(self._process, address)
        except ConnectionRefusedError as refusal:
            if not later:
                raise
            socket.fail(refusal)
        if later or not (wait or socket.remote):
            raise error(errno.EINPROGRESS)
        if socket.remote is None:
            self._signals.wait_until(lambda: socket.ready(True), [socket.channel()])
            socket.raise_problem()

    def send(self, fd: int, data: bytes, address: Address | None, wait: bool) -> int:
        socket = self._socket(fd)
        return self._retrying(socket, True, wait, lambda: socket.send(self._process, data, address))

    def receive(self, fd: int, count: int, peek: bool, wait: bool) -> tuple[bytes, Address | None]:
        socket = self._socket(fd)
        data, source = self._retrying(socket, False, wait, lambda: socket.receive(count, peek=peek))
        return data, source and socket.shown(source)

    def shutdown(self, fd: int, reading: bool, writing: bool) -> None:
        self._socket(fd).shutdown(reading, writing)

    def address(self, fd: int, of_peer: bool) -> Address:
        socket = self._socket(fd)
        if (address := socket.remote if of_peer else socket.local) is None:
            raise error(errno.ENOTCONN)
        return socket.shown(address)

    def get_option(self, fd: int, level: int, name: int) -> int:
        return self._socket(fd).get_option((level, name))

    def set_option(self, fd: int, level: int, name: int, value: int) -> None:
        self._socket(fd).set_option((level, name), value)

    def resolve(self, name: str) -> Sequence[str]:
        return resolve(self._process, name)

    def explanation(self, fd: int) -> str:
        socket = self._socket(fd)
        explanation, socket.explanation = socket.explanation, ""
        return explanation
