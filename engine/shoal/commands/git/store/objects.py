"""The four kinds of object, as values. An object's id is always its 40 hexadecimal digits."""

from __future__ import annotations

import re
from hashlib import sha1
from typing import NamedTuple

from shoal.commands.git.errors import Fatal, Unsupported
from shoal.text import pacing
from shoal.text.budget import Budget
from shoal.text.codec import decode, encode

ZERO = "0" * 40
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
KINDS = ("commit", "tree", "blob", "tag")
FILE, EXECUTABLE, SYMLINK, FOLDER, SUBMODULE = 0o100644, 0o100755, 0o120000, 0o40000, 0o160000
is_id = re.compile(r"[0-9a-f]{40}").fullmatch
_LARGEST_MESSAGE = 2 << 20
_COMMIT = re.compile(rb"tree ([0-9a-f]{40})\n((?:parent [0-9a-f]{40}\n)*+)")
_TAG = re.compile(r"object ([0-9a-f]{40})\ntype (commit|tree|blob|tag)\ntag ([^\n]*+)\n")
_TREE_ENTRY = re.compile(rb"([0-7]{1,7}) ([^\0]{1,4095})\0(.{20})", re.DOTALL)
_MOMENT = re.compile(r" *+([0-9]{1,18}) ++([-+][0-9]{1,4})")
_USUAL_MODES = {b"%o" % mode: mode for mode in (FILE, EXECUTABLE, SYMLINK, FOLDER, SUBMODULE)}


class Item(NamedTuple):
    """What a tree has under a name."""

    mode: int
    oid: str

    @property
    def kind(self) -> str:
        return "tree" if self.mode == FOLDER else "commit" if self.mode == SUBMODULE else "blob"

    @property
    def is_regular(self) -> bool:
        return self.mode in (FILE, EXECUTABLE)


ABSENT = Item(0, ZERO)


class Person(NamedTuple):
    name: str
    email: str
    time: int
    zone: str

    @classmethod
    def parse(cls, text: str) -> Person:
        name, _, rest = text.partition("<")
        moment = _MOMENT.match(rest.rpartition(">")[2])
        time, zone = (int(moment[1]), f"{int(moment[2]):+05}") if moment else (0, "+0000")
        return cls(name.strip(), rest.partition(">")[0], time, zone)

    @property
    def address(self) -> str:
        return f"{self.name} <{self.email}>"

    def __str__(self) -> str:
        return f"{self.address} {self.time} {self.zone}"


def object_id(kind: str, data: bytes) -> str:
    digest = sha1(b"%b %d\0" % (kind.encode(), len(data)), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def check_message_size(size: int) -> None:
    """So that any text work on a message is quick."""
    if size > _LARGEST_MESSAGE:
        raise Unsupported(f"a commit or tag of more than {_LARGEST_MESSAGE >> 20} MiB")


def split_message(message: str) -> tuple[str, str]:
    """The first paragraph on one line, and the rest."""
    message = message.lstrip("\n")
    gap = re.search(r"\n[ \t\r]*+\n(?:[ \t\r]*+\n)*+", message)
    first, body = (message[: gap.start()], message[gap.end() :]) if gap else (message, "")
    return re.sub(r"(?<![ \t\r])[ \t\r]*+\n", " ", first.rstrip()), body


class Described:
    """A commit or a tag: headers and a message. They are decoded only if asked for, since most walks need neither."""

    __slots__ = ("data", "oid")

    def __init__(self, oid: str, data: bytes) -> None:
        check_message_size(len(data))
        self.oid, self.data = oid, data

    def _header(self, name: bytes) -> bytes:
        start = self.data.find(b"\n" + name + b" ", 0, self.data.find(b"\n\n") % (len(self.data) + 1))
        return b"" if start < 0 else self.data[start + len(name) + 2 : self.data.find(b"\n", start + 1)]

    def _decoded(self, data: bytes) -> str:
        # Latin-1 is the one other encoding that histories commonly declare.
        if not data.isascii() and self._header(b"encoding").lower() in (b"iso-8859-1", b"latin1", b"latin-1"):
            return data.decode("latin-1")
        return decode(data)

    def header(self, name: str) -> str:
        return self._decoded(self._header(name.encode()))

    @property
    def message(self) -> str:
        return self._decoded(self.data.partition(b"\n\n")[2])

    @property
    def subject(self) -> str:
        return split_message(self.message)[0]


class Commit(Described):
    __slots__ = ("parents", "time", "tree")

    def __init__(self, oid: str, data: bytes) -> None:
        super().__init__(oid, data)
        if not (found := _COMMIT.match(data)):
            raise Fatal(f"bad commit object {oid}")
        self.tree = found[1].decode()
        self.parents = tuple(found[2].decode().split()[1::2])
        seconds = self._header(b"committer").rpartition(b">")[2][:40].split()
        self.time = int(seconds[0]) if seconds and seconds[0].isdigit() else 0

    @property
    def author(self) -> Person:
        return Person.parse(self.header("author"))

    @property
    def committer(self) -> Person:
        return Person.parse(self.header("committer"))


class Tag(Described):
    __slots__ = ("kind", "name", "target")

    def __init__(self, oid: str, data: bytes) -> None:
        super().__init__(oid, data)
        if not (found := _TAG.match(decode(data[:8192]))):
            raise Fatal(f"bad tag object {oid}")
        self.target, self.kind, self.name = found.groups()

    @property
    def tagger(self) -> Person | None:
        return Person.parse(text) if (text := self.header("tagger")) else None


def commit_bytes(tree: str, parents: list[str], author: Person, committer: Person, message: str) -> bytes:
    lineage = "".join(f"parent {parent}\n" for parent in parents)
    data = encode(f"tree {tree}\n{lineage}author {author}\ncommitter {committer}\n\n{message}")
    check_message_size(len(data))
    return data


def canonical_mode(mode: int) -> int:
    kind = mode & 0o170000
    if kind == 0o100000:
        return EXECUTABLE if mode & 0o100 else FILE
    return kind if kind in (SYMLINK, FOLDER) else SUBMODULE


def parse_tree(budget: Budget, oid: str, data: bytes) -> dict[str, Item]:
    """A name with a slash, or given twice, could put a file behind a symlink, so such a tree is refused."""
    items, at, count = {}, 0, 0
    while found := _TREE_ENTRY.match(data, at):
        mode, name, raw = found.groups()
        items[decode(name)] = Item(_USUAL_MODES.get(mode) or canonical_mode(int(mode, 8)), raw.hex())
        at, count = found.end(), count + 1
        if not count & 1023:
            budget.tick()
    if at != len(data) or count != len(items) or "/" in "".join(items):
        raise Fatal(f"malformed tree object {oid}")
    return items


def tree_bytes(budget: Budget, items: dict[str, Item]) -> bytes:
    rows = []
    for name, (mode, oid) in pacing.paced(budget, items.items()):
        raw = encode(name)
        rows.append((raw + b"/" if mode == FOLDER else raw, b"%o %b\0%b" % (mode, raw, bytes.fromhex(oid))))
    return b"".join([row for _, row in sorted(rows)])
