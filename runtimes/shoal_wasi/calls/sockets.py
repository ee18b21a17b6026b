"""Sockets, with Linux's numbers for families, types, flags and options. `fd_read` and `fd_write` work on them too.

An address goes in as a numeric host (or a Unix socket's name) and a port. It comes out as text: "PORT HOST".
WASI's own calls cannot make a socket, so they refuse whatever they are given.
"""

import errno
import struct

from shoal_wasi.abi import error
from shoal_wasi.calls.table import shoal, wasi
from shoal_wasi.guest import Guest
from shoal_wasi.system import Address

_PEEK, _DO_NOT_WAIT = 0x2, 0x40
_LONGEST_HOST = 1024
_MOST_BYTES = 4 << 20  # that the host copies at a time


def _address(guest: Guest, host: int, size: int, port: int) -> Address:
    if size > _LONGEST_HOST or port >= 1 << 16:
        raise error(errno.EINVAL)
    return str(guest.span(host, size), "utf-8", "surrogateescape"), port


def _put_text(guest: Guest, text: str, out: int, room: int) -> int:
    data = text.encode("utf-8", "surrogateescape")[:room]
    guest.put(out, data)
    return len(data)


def _waits(guest: Guest, fd: int, flags: int) -> bool:
    return guest.waits_on(fd) and not flags & _DO_NOT_WAIT


@shoal("II")
def shoal_socket(guest: Guest, family: int, kind: int) -> int:
    return guest.system.sockets.open(family, kind)


@shoal("II")
def shoal_socketpair(guest: Guest, kind: int, out: int) -> None:
    struct.pack_into("<ii", guest.memory, out, *guest.system.sockets.pair(kind))


@shoal("iIII")
def shoal_bind(guest: Guest, fd: int, host: int, size: int, port: int) -> None:
    guest.system.sockets.bind(fd, _address(guest, host, size, port))


@shoal("ii")
def shoal_listen(guest: Guest, fd: int, backlog: int) -> None:
    guest.system.sockets.listen(fd, backlog)


@shoal("i")
def shoal_accept(guest: Guest, fd: int) -> int:
    return guest.system.sockets.accept(fd, guest.waits_on(fd))


@shoal("iIII")
def shoal_connect(guest: Guest, fd: int, host: int, size: int, port: int) -> None:
    """After EINPROGRESS, wait until it is ready for writing, and get the option SO_ERROR."""
    guest.system.sockets.connect(fd, _address(guest, host, size, port), guest.waits_on(fd))


@shoal("iIIIIII")
def shoal_send(guest: Guest, fd: int, data: int, size: int, flags: int, host: int, host_size: int, port: int) -> int:
    """An empty host means the peer. It raises no SIGPIPE."""
    address = _address(guest, host, host_size, port) if host_size else None
    return guest.system.sockets.send(fd, bytes(guest.span(data, size)[:_MOST_BYTES]), address, _waits(guest, fd, flags))


@shoal("iIIIII")
def shoal_receive(guest: Guest, fd: int, out: int, room: int, flags: int, source_out: int, source_room: int) -> int:
    """A datagram's source is written after one byte that holds its length."""
    data, source = guest.system.sockets.receive(fd, room, bool(flags & _PEEK), _waits(guest, fd, flags))
    guest.put(out, data)
    if source_room:
        size = _put_text(guest, "{1} {0}".format(*source), source_out + 1, source_room - 1) if source else 0
        guest.put(source_out, bytes([size]))
    return len(data)


@shoal("iI")
def shoal_shutdown(guest: Guest, fd: int, how: int) -> None:
    if how > 2:
        raise error(errno.EINVAL)
    guest.system.sockets.shutdown(fd, how != 1, how != 0)


@shoal("iIII")
def shoal_socket_address(guest: Guest, fd: int, of_peer: int, out: int, room: int) -> int:
    host, port = guest.system.sockets.address(fd, bool(of_peer))
    return _put_text(guest, f"{port} {host}", out, room)


@shoal("iII")
def shoal_get_option(guest: Guest, fd: int, level: int, name: int) -> int:
    """SO_ERROR gives 0, or fails with the pending error."""
    return guest.system.sockets.get_option(fd, level, name)


@shoal("iIIi")
def shoal_set_option(guest: Guest, fd: int, level: int, name: int, value: int) -> None:
    guest.system.sockets.set_option(fd, level, name, value)


@shoal("iII")
def shoal_socket_explain(guest: Guest, fd: int, out: int, room: int) -> int:
    """After a failure: the policy's reason or the like, if there is one."""
    return _put_text(guest, guest.system.sockets.explanation(fd), out, room)


@shoal("IIII")
def shoal_resolve(guest: Guest, name: int, size: int, out: int, room: int) -> int:
    """Numeric addresses, with spaces between them; or "!" and the reason why there are none."""
    try:
        text = " ".join(guest.system.sockets.resolve(_address(guest, name, size, 0)[0]))
    except OSError as problem:
        text = f"!{problem.strerror or 'Name or service not known'}"
    return _put_text(guest, text, out, room)


def _not_a_socket(guest: Guest, fd: int) -> OSError:
    # A preopen only names a place. Linux answers EBADF for its own such descriptors, which are opened with O_PATH.
    return error(errno.EBADF if guest.handle(fd).preopened else errno.ENOTSOCK)


@wasi("iII")
def sock_accept(guest: Guest, fd: int, *unused: int) -> None:
    raise _not_a_socket(guest, fd)


@wasi("iIIIII")
def sock_recv(guest: Guest, fd: int, *unused: int) -> None:
    raise _not_a_socket(guest, fd)


@wasi("iIIII")
def sock_send(guest: Guest, fd: int, *unused: int) -> None:
    raise _not_a_socket(guest, fd)


@wasi("iI")
def sock_shutdown(guest: Guest, fd: int, *unused: int) -> None:
    raise _not_a_socket(guest, fd)
