"""`dlopen` and `dlsym`."""

import errno

from shoal_wasi.abi import error
from shoal_wasi.binary import Unfit
from shoal_wasi.calls.table import shoal
from shoal_wasi.guest import Guest


@shoal("IIII")
def shoal_library_open(guest: Guest, name: int, size: int, reason_out: int, room: int) -> int:
    """Returns a handle; or 0, and writes why, with a NUL."""
    if guest.origin is None or not guest.store.is_shared:
        raise error(errno.ENOTSUP)
    path = guest.text(name, size)
    guest.libraries = guest.libraries or guest.origin.new_libraries(())
    try:
        return guest.libraries.open(guest, path) + 1
    except Unfit as problem:
        reason = f"{path} {problem}"
    except OSError as problem:
        reason = f"{path}: {problem.strerror}"
    guest.put(reason_out, reason.encode("utf-8", "surrogateescape")[: max(room - 1, 0)] + b"\0")
    return 0


@shoal("")
def shoal_library_initialiser(guest: Guest) -> int:
    """The next function that must be called before what was opened is used, or 0."""
    return guest.libraries.uninitialised.pop(0) if guest.libraries and guest.libraries.uninitialised else 0


@shoal("III")
def shoal_library_symbol(guest: Guest, handle: int, name: int, size: int) -> int:
    """A function's slot, or 0."""
    if guest.libraries is None or not 0 < handle <= len(guest.libraries.loaded):
        return 0
    return guest.libraries.loaded[handle - 1].symbol(guest.text(name, size), True) or 0
