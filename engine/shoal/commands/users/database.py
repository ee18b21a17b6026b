"""Changing /etc/passwd, /etc/group and /etc/shadow. The statuses are those of the shadow suite's manual pages."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from time import time

from shoal.commands.kit import Failure, decode, encode
from shoal.kernel import Process
from shoal.kernel.accounts import GROUP, MOST_BYTES, PASSWD, Accounts, Group, User, parse_id
from shoal.kernel.locks import WHOLE_FILE, LockTable

SHADOW = "/etc/shadow"
BAD_ARGUMENT, NUMBER_IN_USE, NO_SUCH_NAME, STILL_IN_USE, NAME_IN_USE = 3, 4, 6, 8, 9


@contextmanager
def editing(process: Process, refusal: int = 1) -> Iterator[Database]:
    """For root alone, and one at a time. Nothing is written unless the block ends well."""
    if not process.user.privileged:
        process.complain(f"{process.argv[0].rpartition('/')[2]}: Permission denied.")
        raise Failure(f"cannot lock {PASSWD if refusal == 1 else GROUP}; try again later.", refusal)
    locks = LockTable.of(process.kernel)
    try:
        process.wait_until(lambda: locks.set(0, process, "write", WHOLE_FILE), locks.waiters)  # no file has number 0
        yield (database := Database(process))
        database.save()
    finally:
        locks.release(0, process)


class Database:
    """Lines that are not touched stay as they are, comments too."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._saved = {path: self._read(path) for path in (PASSWD, GROUP, SHADOW)}
        self._lines = {path: text.removesuffix("\n").split("\n") if text else [] for path, text in self._saved.items()}
        self._accounts: Accounts | None = None
        if not self._saved[SHADOW]:
            self._lines[SHADOW] = [_shadow_line(user.name, "*") for user in self.accounts.users]

    def _read(self, path: str) -> str:
        if (inode := self._process.fs.probe(path)) is not None and (inode.size > MOST_BYTES or not inode.is_file):
            raise Failure(f"{path} is not a regular file of at most {MOST_BYTES} bytes")
        return "" if inode is None else decode(self._process.fs.read_bytes(path))

    def _text(self, path: str) -> bytes:
        return encode("".join(f"{line}\n" for line in self._lines[path]))

    @property
    def accounts(self) -> Accounts:
        """As they are with the changes so far."""
        if self._accounts is None:
            self._process.tick()
            self._accounts = Accounts(self._text(PASSWD), self._text(GROUP))
        return self._accounts

    def save(self) -> None:
        changed = {path: data for path, old in self._saved.items() if (data := self._text(path)) != encode(old)}
        if too_long := [path for path, data in changed.items() if len(data) > MOST_BYTES]:
            raise Failure(f"{too_long[0]} may not hold more than {MOST_BYTES} bytes")
        for path, data in changed.items():
            self._process.fs.write_bytes(path, data, 0o640 if path == SHADOW else 0o644)

    def _put(self, path: str, name: str, line: str | None) -> None:
        self._process.tick()
        lines, new = self._lines[path], [] if line is None else [line]
        at = next((at for at, old in enumerate(lines) if old.startswith(f"{name}:")), len(lines))
        lines[at : at + 1] = new
        self._accounts = self._accounts if path == SHADOW else None

    # Users

    def user(self, name: str) -> User:
        if (user := self.accounts.user(name)) is None:
            raise Failure(f"user '{name}' does not exist", NO_SUCH_NAME)
        return user

    def put_user(self, name: str, user: User) -> None:
        """Add a user, or replace the one that has this name."""
        for what, text in (("comment", user.comment), ("home directory", user.home), ("shell", user.shell)):
            if ":" in text or "\n" in text or (what != "comment" and text[:1] not in ("/", "")):
                raise Failure(f"invalid {what} '{text}'", BAD_ARGUMENT)
        self._put(PASSWD, name, user.line())
        self._put(SHADOW, name, ":".join([user.name, *self._shadow(name)[1:]]))
        for group in self.accounts.groups if name != user.name else ():
            if name in group.members:
                members = tuple(user.name if member == name else member for member in group.members)
                self.put_group(group.name, group._replace(members=members))

    def remove_user(self, name: str) -> None:
        self.set_groups(name, ())
        self._put(PASSWD, name, None)
        self._put(SHADOW, name, None)

    def _shadow(self, name: str) -> list[str]:
        line = next((line for line in self._lines[SHADOW] if line.startswith(f"{name}:")), _shadow_line(name, "!"))
        return line.split(":")

    def password(self, name: str) -> str:
        return self._shadow(name)[1]

    def set_password(self, name: str, hashed: str) -> None:
        if ":" in hashed or "\n" in hashed:
            raise Failure(f"invalid field '{hashed}'", BAD_ARGUMENT)
        self._put(SHADOW, name, ":".join([name, hashed, *self._shadow(name)[2:]]))

    # Groups

    def group(self, key: str) -> Group:
        if (group := self.accounts.find_group(key)) is None:
            raise Failure(f"group '{key}' does not exist", NO_SUCH_NAME)
        return group

    def groups(self, listing: str) -> set[str]:
        return {self.group(key).name for key in filter(None, listing.split(","))}

    def put_group(self, name: str, group: Group | None) -> None:
        self._put(GROUP, name, None if group is None else group.line())

    def set_groups(self, user: str, names: Collection[str], *, keep_others: bool = False) -> None:
        for group in self.accounts.groups:
            if group.name in names and user not in group.members:
                self.put_group(group.name, group._replace(members=(*group.members, user)))
            elif group.name not in names and user in group.members and not keep_others:
                self.put_group(group.name, group._replace(members=tuple(m for m in group.members if m != user)))


def _shadow_line(name: str, password: str) -> str:
    return f"{name}:{password}:{int(time() // 86400)}:0:99999:7:::"


def checked_name(name: str, kind: str) -> str:
    if not re.fullmatch(r"[^-+~:,\s/][^:,\s/]{0,31}", name) or name.isdigit() or name in (".", ".."):
        complaint = f"invalid user name '{name}'" if kind == "user" else f"'{name}' is not a valid group name"
        raise Failure(complaint, BAD_ARGUMENT)
    return name


def checked_number(text: str, kind: str) -> int:
    if (number := parse_id(text)) is None:
        raise Failure(f"invalid {kind} ID '{text}'", BAD_ARGUMENT)
    return number


def free_number(taken: Iterable[int], system: bool) -> int:
    """People are numbered upwards from 1000, after the highest, and services downwards from 999."""
    used, span = set(taken), range(999, 99, -1) if system else range(1000, 60001)
    furthest = max((span.index(number) for number in used if number in span), default=-1)
    for number in chain(span[furthest + 1 : furthest + 2], span):
        if number not in used:
            return number
    raise Failure("no more numbers are available", NUMBER_IN_USE)
