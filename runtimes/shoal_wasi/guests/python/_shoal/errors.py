"""Gives errors Linux's numbers, which are what scripts print and test for. The C half is in host_module.c."""

import errno
import gc
import sys

from .host import calls


def install() -> None:
    numbers = vars(errno)
    names = {calls.linux_errno(number): name for number, name in errno.errorcode.items()}
    numbers.update({name: calls.linux_errno(number) for name, number in numbers.items() if name.startswith("E")})
    # Linux's ESHUTDOWN and EHOSTDOWN, which the standard library imports by name.
    numbers.update(ESHUTDOWN=108, EHOSTDOWN=112, errorcode=names)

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
