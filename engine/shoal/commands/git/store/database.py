"""A repository's objects, loose and packed, with those of its alternates."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property

from shoal.commands.git.errors import Fatal
from shoal.commands.git.invocation import Git
from shoal.commands.git.store.compression import Damaged, deflate, inflate
from shoal.commands.git.store.objects import EMPTY_TREE, Commit, Item, Tag, is_id, object_id, parse_tree
from shoal.commands.git.store.packs import Cache, Pack
from shoal.text.paths import normal

_LOOSE_HEADER = re.compile(rb"(commit|tree|blob|tag) (0|[1-9][0-9]{0,17})\0")
_MOST_ALTERNATES = 32
_MIB = 1 << 20


class Missing(Fatal):
    def __init__(self, oid: str) -> None:
        super().__init__(f"bad object {oid}")


def loose_header(oid: str, stored: bytes) -> tuple[str, int, int]:
    """The kind, the size, and the length of the header."""
    try:
        found = _LOOSE_HEADER.match(zlib.decompressobj().decompress(stored[:4096], 32))
    except zlib.error:
        found = None
    if found is None:
        raise Damaged(f"loose object {oid} is corrupt")
    return found[1].decode(), int(found[2]), found.end()


class Objects:
    """`shallow` has the commits whose parents are not here."""

    def __init__(self, git: Git, folder: str, shallow: set[str]) -> None:
        self._git, self._process, self.folder, self.shallow = git, git.process, folder, shallow
        self._windows: Cache[bytes] = Cache(git.process, 32 * _MIB)
        self._bases: Cache[tuple[str, bytes]] = Cache(git.process, 48 * _MIB)
        self._trees: Cache[dict[str, Item]] = Cache(git.process, 48 * _MIB)
        self._commits: dict[str, Commit] = {}
        self._listings: dict[str, list[str]] = {}
        self._lent: dict[str, Callable[[], tuple[str, bytes]]] = {EMPTY_TREE: lambda: ("tree", b"")}

    @cached_property
    def _folders(self) -> list[str]:
        folders = [self.folder]
        for folder in folders:
            for line in self._git.text(f"{folder}/info/alternates").split("\n", _MOST_ALTERNATES):
                if line[:1] not in ("", "#") and normal(folder, line) not in folders:
                    folders += [normal(folder, line)] if len(folders) < _MOST_ALTERNATES else []
        return folders

    @cached_property
    def packs(self) -> list[Pack]:
        packs = []
        for folder in self._folders:
            names = set(self._git.names_in(f"{folder}/pack"))
            stems = sorted(name[:-4] for name in names if name.endswith(".idx") and f"{name[:-4]}.pack" in names)
            packs += [Pack(self._process, f"{folder}/pack/{stem}", self._windows, self._bases) for stem in stems]
        return packs

    def rescan(self) -> None:
        """Call when packs have been added or removed, or `shallow` has changed."""
        vars(self).pop("packs", None)
        self._commits.clear()
        self._listings.clear()

    def _packed(self, oid: str) -> tuple[Pack, int] | None:
        for pack in self.packs:
            if (offset := pack.offset_of(oid)) is not None:
                return pack, offset
        return None

    def _loose(self, oid: str) -> bytes:
        for folder in self._folders:
            if (stored := self._git.read(f"{folder}/{oid[:2]}/{oid[2:]}")) is not None:
                return stored
        raise Missing(oid)

    def is_stored(self, oid: str) -> bool:
        return self._packed(oid) is not None or any(
            self._git.fs.exists(f"{folder}/{oid[:2]}/{oid[2:]}") for folder in self._folders
        )

    def has(self, oid: str) -> bool:
        return oid in self._commits or oid in self._lent or self.is_stored(oid)

    def read(self, oid: str) -> tuple[str, bytes]:
        if oid in self._lent:
            return self._lent[oid]()
        if place := self._packed(oid):
            return place[0].read(place[1])
        stored = self._loose(oid)
        kind, size, start = loose_header(oid, stored)
        try:
            return kind, inflate(self._process, lambda at, count: stored[at : at + count], 0, start + size)[0][start:]
        except Damaged:
            raise Damaged(f"loose object {oid} is corrupt") from None

    def describe(self, oid: str) -> tuple[str, int]:
        """Its kind and size."""
        if oid in self._lent:
            kind, data = self._lent[oid]()
            return kind, len(data)
        if place := self._packed(oid):
            return place[0].describe(place[1])
        return loose_header(oid, self._loose(oid))[:2]

    def kind(self, oid: str) -> str:
        return "commit" if oid in self._commits else self.describe(oid)[0]

    def _read_as(self, oid: str, wanted: str) -> bytes:
        kind, data = self.read(oid)
        if kind != wanted:
            raise Fatal(f"object {oid} is a {kind}, not a {wanted}")
        return data

    def blob(self, oid: str) -> bytes:
        return self._read_as(oid, "blob")

    def tag(self, oid: str) -> Tag:
        return Tag(oid, self._read_as(oid, "tag"))

    def commit(self, oid: str) -> Commit:
        self._process.tick()
        if (commit := self._commits.get(oid)) is None:
            commit = self._commits[oid] = Commit(oid, self._read_as(oid, "commit"))
            self._process.reserve(len(commit.data) + 700 + 100 * len(commit.parents))
            if oid in self.shallow:
                commit.parents = ()
        return commit

    def tree(self, oid: str) -> dict[str, Item]:
        """Shared, so not to be changed."""
        self._process.tick()
        if (items := self._trees.get(oid)) is None:
            data = self._read_as(oid, "tree")
            self._process.afford(9 * len(data))
            items = self._trees.put(oid, parse_tree(self._process, oid, data), 8 * len(data))
        return items

    def peeled(self, oid: str, wanted: str = "") -> str | None:
        """Follow tags, and a commit to its tree, to an object of that kind. By default, to the first that is no tag."""
        while (kind := self.kind(oid)) != wanted:
            if kind == "tag":
                oid = self.tag(oid).target
            elif kind == "commit" and wanted == "tree":
                return self.commit(oid).tree
            else:
                return None if wanted else oid
        return oid

    def write(self, kind: str, data: bytes) -> str:
        oid = object_id(kind, data)
        if not self.is_stored(oid):
            self.write_loose(oid, kind, data)
        self._lent.pop(oid, None)
        return oid

    def write_loose(self, oid: str, kind: str, data: bytes) -> None:
        """Even if a pack has it."""
        if not self._git.fs.exists(path := f"{self.folder}/{oid[:2]}/{oid[2:]}"):
            self._git.save(path, deflate(self._process, b"%b %d\0" % (kind.encode(), len(data)), data), 0o444)
            self._listings.pop(oid[:2], None)

    def hold(self, kind: str, data: bytes) -> str:
        """Make an object readable for this run without storing it, as a command that only reads must."""
        oid = object_id(kind, data)
        self._process.reserve(len(data) + 300)
        self._lent[oid] = lambda: (kind, data)
        return oid

    def lend(self, oid: str, fetch: Callable[[], bytes]) -> None:
        """As `hold`, for a blob that can be had again."""

        def fetched() -> tuple[str, bytes]:
            if object_id("blob", data := fetch()) != oid:
                raise Fatal("a file changed while it was being compared")
            return "blob", data

        if oid not in self._lent and not self.is_stored(oid):
            self._lent[oid] = fetched

    def starting_with(self, prefix: str) -> set[str]:
        """The ids with a prefix of at least two digits."""
        first = prefix[:2]
        if first not in self._listings:
            names = (name for folder in self._folders for name in self._git.names_in(f"{folder}/{first}"))
            self._listings[first] = [first + name for name in names if is_id(first + name)]
        found = {oid for oid in self._listings[first] if oid.startswith(prefix)}
        return found.union(*(pack.starting_with(prefix) for pack in self.packs))

    def loose(self) -> Iterator[str]:
        """Without the alternates'."""
        for first in self._git.names_in(self.folder):
            if len(first) == 2:
                yield from filter(is_id, (first + name for name in self._git.names_in(f"{self.folder}/{first}")))

    def every(self) -> Iterator[str]:
        for first in range(256):
            yield from sorted(self.starting_with(f"{first:02x}"))

    def abbreviated(self, oid: str, least: int) -> str:
        others = self.starting_with(oid[:least]) - {oid}
        while any(other.startswith(oid[:least]) for other in others):
            least += 1
        return oid[:least]
