"""Users and groups by name, as a session's /etc/passwd and /etc/group have them."""

from __future__ import annotations

from typing import NamedTuple

from shoal.kernel.credentials import LARGEST_ID, Credentials
from shoal.kernel.filesystem import FileSystem
from shoal.text.codec import decode

PASSWD, GROUP = "/etc/passwd", "/etc/group"
MOST_BYTES = 1 << 18  # of each file; the rest is not read


class User(NamedTuple):
    name: str
    password: str
    uid: int
    gid: int
    comment: str
    home: str
    shell: str

    def line(self) -> str:
        return ":".join(map(str, self))


class Group(NamedTuple):
    name: str
    password: str
    gid: int
    members: tuple[str, ...]

    def line(self) -> str:
        return f"{self.name}:{self.password}:{self.gid}:{','.join(self.members)}"


def parse_id(text: str) -> int | None:
    is_number = text.isascii() and text.isdigit() and len(text) <= 10
    return int(text) if is_number and int(text) <= LARGEST_ID else None


class Accounts:
    """A line that is not well formed is passed over, and of two with one name or number, the first counts."""

    def __init__(self, passwd: bytes, group: bytes) -> None:
        self.source = passwd, group
        self.users = [
            User(row[0], row[1], int(row[2]), int(row[3]), *row[4:])
            for row in _rows(passwd, 7)
            if None not in (parse_id(row[2]), parse_id(row[3]))
        ]
        self.groups = [
            Group(row[0], row[1], int(row[2]), tuple(filter(None, row[3].split(","))))
            for row in _rows(group, 4)
            if parse_id(row[2]) is not None
        ]
        self._users = {key: user for user in reversed(self.users) for key in (user.name, user.uid)}
        self._groups = {key: group for group in reversed(self.groups) for key in (group.name, group.gid)}

    def user(self, key: str | int) -> User | None:
        return self._users.get(key)

    def group(self, key: str | int) -> Group | None:
        return self._groups.get(key)

    def uid_of(self, text: str) -> int | None:
        """For a name, or else a number, which needs no account."""
        return user.uid if (user := self.user(text)) else parse_id(text)

    def gid_of(self, text: str) -> int | None:
        return group.gid if (group := self.group(text)) else parse_id(text)

    def find_user(self, text: str) -> User | None:
        """By name, or else by number."""
        return self.user(text) or (None if (uid := parse_id(text)) is None else self.user(uid))

    def find_group(self, text: str) -> Group | None:
        return self.group(text) or (None if (gid := parse_id(text)) is None else self.group(gid))

    def user_name(self, uid: int) -> str:
        """The number itself, if it has no name."""
        return user.name if (user := self.user(uid)) else str(uid)

    def group_name(self, gid: int) -> str:
        return group.name if (group := self.group(gid)) else str(gid)

    def credentials(self, user: User) -> Credentials:
        """What logging in gives."""
        return Credentials.of(user.uid, user.gid, tuple(each.gid for each in self.groups if user.name in each.members))


def _rows(data: bytes, fields: int) -> list[list[str]]:
    rows = (line.split(":", fields - 1) for line in decode(data).split("\n") if line[:1] != "#" and "\0" not in line)
    return [row for row in rows if len(row) == fields and row[0]]


def read_accounts(filesystem: FileSystem, known: Accounts | None = None) -> Accounts:
    """`known` is returned if the files still say the same."""
    source = _read(filesystem, PASSWD), _read(filesystem, GROUP)
    return known if known is not None and known.source == source else Accounts(*source)


def _read(filesystem: FileSystem, path: str) -> bytes:
    try:
        inode = filesystem.lookup(path)  # which follows no symlink: one could lead past a policy's roots
        return b"" if inode is None else filesystem.content(inode).read(0, MOST_BYTES)
    except OSError:
        return b""
