"""Sockets, of which a guest has none: EBADF if the descriptor is not open or is a preopen, and otherwise ENOTSOCK."""

import errno

from shoal_wasi.abi import error
from shoal_wasi.calls.table import wasi
from shoal_wasi.guest import Guest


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
