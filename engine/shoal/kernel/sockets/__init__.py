"""A session's own network: TCP, UDP and Unix sockets between its processes. No socket of the host is opened for it."""

from __future__ import annotations

import errno

from shoal.kernel.interrupts import error
from shoal.kernel.process import Process
from shoal.kernel.sockets.base import Socket
from shoal.kernel.sockets.datagram import DatagramSocket
from shoal.kernel.sockets.names import DATAGRAM, INET, INET6, STREAM, UNIX, Address, port_number, resolve
from shoal.kernel.sockets.stream import StreamSocket
from shoal.kernel.sockets.table import SocketTable

__all__ = [
    "DATAGRAM",
    "INET",
    "INET6",
    "STREAM",
    "UNIX",
    "Address",
    "DatagramSocket",
    "Socket",
    "SocketTable",
    "StreamSocket",
    "connect_to",
    "family_of",
    "new_socket",
    "port_number",
    "resolve",
    "socket_pair",
]

_RAW = 3


def family_of(address: str) -> int:
    return INET6 if ":" in address else INET


def new_socket(process: Process, family: int, kind: int) -> Socket:
    """Nothing holds it yet: install it in a descriptor, or `hold` it."""
    if family not in (UNIX, INET, INET6):
        raise error(errno.EAFNOSUPPORT)
    if kind not in (STREAM, DATAGRAM):
        raise error(errno.EPERM if kind == _RAW else errno.EPROTONOSUPPORT)
    return (StreamSocket if kind == STREAM else DatagramSocket)(process, family)


def socket_pair(process: Process, kind: int) -> tuple[Socket, Socket]:
    first, second = new_socket(process, UNIX, kind), new_socket(process, UNIX, kind)
    first.pair_with(second)
    second.pair_with(first)
    return first, second


def connect_to(process: Process, host: str, port: int, kind: int = STREAM, timeout: float | None = None) -> Socket:
    """A socket that is connected to the first of the host's addresses that answers. Nothing holds it yet."""
    problem: OSError = error(errno.ECONNREFUSED)
    for address in resolve(process, host):
        socket = new_socket(process, family_of(address), kind)
        try:
            socket.connect(process, (address, port))
            if not process.wait_until(lambda made=socket: made.ready(True), socket.channel(), timeout=timeout):  # type: ignore[misc]
                raise error(errno.ETIMEDOUT)
            socket.raise_problem()
        except BaseException as failure:
            socket.closed()
            if not isinstance(failure, OSError):
                raise
            problem = failure
        else:
            return socket
    raise problem
