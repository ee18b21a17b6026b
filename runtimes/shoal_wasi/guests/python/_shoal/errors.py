"""Gives errors Linux's numbers, which are what scripts print and test for. The C half is in host_module.c."""

import errno
import gc
import sys

from .host import calls

# Nothing here raises these, but libraries refer to them by name.
_ONLY_ON_LINUX = {
    "ENOTBLK": 15,
    "EDEADLOCK": 35,
    "ENODATA": 61,
    "ETIME": 62,
    "EREMOTE": 66,
    "EBADFD": 77,
    "EUSERS": 87,
    "ESOCKTNOSUPPORT": 94,
    "EPFNOSUPPORT": 96,
    "ESHUTDOWN": 108,
    "ETOOMANYREFS": 109,
    "EHOSTDOWN": 112,
}


def install() -> None:
    numbers = vars(errno)
    names = {calls.linux_errno(number): name for number, name in errno.errorcode.items()}
    numbers.update({name: calls.linux_errno(number) for name, number in numbers.items() if name.startswith("E")})
    numbers.update(_ONLY_ON_LINUX, errorcode={number: name for name, number in _ONLY_ON_LINUX.items()} | names)
    numbers["errorcode"][errno.EPIPE] = "EPIPE"  # WASI also calls it ESHUTDOWN

    # The table that chooses a subclass of OSError is private, and can be reached only through the collector.
    for table in gc.get_referrers(ProcessLookupError):
        if (
            isinstance(table, dict)
            and table is not vars(sys.modules["builtins"])
            and all(type(k) is int for k in table)
        ):
            translated = {calls.linux_errno(number): subclass for number, subclass in table.items()}
            table.clear()
            table.update(translated)
