"""The functions of `os` that tell and change who the process is."""

import os

from .host import add_to_os, calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# The kernel knows only the effective numbers. The real ones are here, by position, while they differ.
_real: dict[int, int] = {}


def check_ids(*ids: int) -> None:
    if not all(-1 <= number < 1 << 32 for number in ids):
        raise OverflowError("uid or gid is out of range")


def credentials() -> list[int]:
    """The user's number, the group's, and those of all the user's groups."""
    ids = memoryview(bytearray(4 * calls.credentials(bytearray()))).cast("I")
    calls.credentials(ids)
    return list(ids)


def become(ids: "Iterable[int]", for_good: bool = False) -> None:
    check_ids(*(ids := list(ids)))
    calls.become(b"".join((number & 0xFFFFFFFF).to_bytes(4, "little") for number in ids), for_good)


def _set(position: int, number: int, for_good: bool) -> None:
    ids = credentials()
    before, ids[position] = ids[position], number
    become(ids[:2] + ids[3:] if position else ids, for_good and not position)
    if for_good:
        _real.pop(position, None)
    else:
        _real.setdefault(position, before)


def _set_both(position: int, real: int, effective: int) -> None:
    ids = credentials()
    real, effective = (
        _real.get(position, ids[position]) if real == -1 else real,
        ids[position] if effective == -1 else effective,
    )
    _set(position, effective, real == effective)
    if real != effective:
        _real[position] = real


def setgroups(groups: "Iterable[int]") -> None:
    become([*credentials()[:2], *groups])


def getgrouplist(user: str, group: int) -> list[int]:
    import grp

    return list(dict.fromkeys([group, *(each.gr_gid for each in grp.getgrall() if user in each.gr_mem)]))


def getlogin() -> str:
    import pwd

    return pwd.getpwuid(os.getuid()).pw_name


def install() -> None:
    add_to_os(geteuid=lambda: credentials()[0], getuid=lambda: _real.get(0, credentials()[0]))
    add_to_os(getegid=lambda: credentials()[1], getgid=lambda: _real.get(1, credentials()[1]))
    add_to_os(setuid=lambda uid: _set(0, uid, True), seteuid=lambda uid: _set(0, uid, False))
    add_to_os(setgid=lambda gid: _set(1, gid, True), setegid=lambda gid: _set(1, gid, False))
    add_to_os(setreuid=lambda *ids: _set_both(0, *ids), setregid=lambda *ids: _set_both(1, *ids))
    add_to_os(getgroups=lambda: sorted(credentials()[2:]), setgroups=setgroups, getgrouplist=getgrouplist)
    add_to_os(initgroups=lambda user, group: setgroups(getgrouplist(user, group)), getlogin=getlogin)
