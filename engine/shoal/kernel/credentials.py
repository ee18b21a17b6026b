"""Who a process acts as."""

from typing import NamedTuple

Owner = tuple[int, int]  # a user's number, and a group's

LARGEST_ID = 2**32 - 2


class Credentials(NamedTuple):
    """`groups` includes `gid`. `privileged` passes the mode bits: it is root's, and that of the host's own code."""

    uid: int
    gid: int
    groups: tuple[int, ...]
    privileged: bool

    @classmethod
    def of(cls, uid: int, gid: int, groups: tuple[int, ...] = ()) -> "Credentials":
        return cls(uid, gid, tuple(dict.fromkeys((gid, *groups))), uid == 0)

    @property
    def owner(self) -> Owner:
        return self.uid, self.gid

    def acts_for(self, uid: int) -> bool:
        return self.privileged or self.uid == uid


DEFAULT_USER = Credentials.of(1000, 1000)
SUPERUSER = Credentials.of(0, 0)
