"""Sockets, of which a guest has none: EBADF if the descriptor is not open, and otherwise ENOTSOCK."""

import errno

from shoal_wasi.abi import error
from shoal_wasi.calls.table import wasi
from shoal_wasi.guest import Guest


def _not_a_socket(guest: Guest, fd: int) -> OSError:
    guest.files.access(fd)
    return error(errno.ENOTSOCK)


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
