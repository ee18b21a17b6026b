"""Files as values: a `Node` is a file's identity, and an `Inode` is one immutable version of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import count
from stat import S_IFDIR, S_IFLNK, S_IFREG
from typing import TYPE_CHECKING, Any, Protocol, cast

from rpds import HashTrieMap

from shoal.kernel.content import EMPTY, Content, Deferred
from shoal.kernel.credentials import DEFAULT_USER, Credentials, Owner
from shoal.text.codec import encode

if TYPE_CHECKING:
    from shoal.kernel.host_files import HostFile

TYPE_MASK = 0o170000
_DEFAULT_OWNER = DEFAULT_USER.owner

# One counter for the process, so that a snapshot means the same in any runtime.
_numbers = count(2)


class Node:
    """The identity of a file, the same in every fork.

    A file that exists before any session touches it (the system's, or a mount's) has its first version in `original`,
    and so costs a session nothing until it changes.
    """

    __slots__ = ("anchored", "number", "original", "read_only", "stock", "transient")

    def __init__(self, *, read_only: bool = False, anchored: bool = False) -> None:
        self.number = next(_numbers)
        self.original: Inode | None = None
        self.read_only = read_only
        self.anchored = anchored  # a mount point, which cannot be moved or removed
        self.stock = False  # one of the runtime's own programs or libraries, or a folder on the way to them
        self.transient = False  # shown by the host for a while, and so neither a change nor saved


class Listing(Protocol):
    """The entries of a folder that come from outside, looked up only when they are asked for."""

    def get(self, name: str) -> Node | None: ...

    def all(self) -> Mapping[str, Node]: ...

    def pin(self, name: str | None) -> bool:
        """Keep answering as now for this name, or for all, since a change relies on it. True if that takes memory."""


# A folder's names. A few are a dict that is copied at each change, which is quicker than a persistent map in every way.
Entries = Mapping[str, Node]
_FEW_ENTRIES = 128
NO_ENTRIES: Entries = {}
WHITEOUT = Node()  # hides an entry of a listing


def with_entries(entries: Entries, added: dict[str, Node]) -> Entries:
    if isinstance(entries, dict):
        merged = entries | added
        return merged if len(merged) <= _FEW_ENTRIES else HashTrieMap(merged)
    return cast("HashTrieMap[str, Node]", entries).update(added)


def without_entries(entries: Entries, names: Iterable[str]) -> Entries:
    if not isinstance(entries, dict):
        return reduce(HashTrieMap.discard, names, cast("HashTrieMap[str, Node]", entries))
    left = entries.copy()
    for name in names:
        left.pop(name, None)
    return left


class Inode:
    """One version of a file, never changed once it is in a filesystem. It is also what `stat` returns.

    `links` holds each folder and name that leads here, so the paths of a changed file are known without a search.
    `target` is a symlink's text or a device's name. `host` is the mounted file that this is a version of, if any.
    """

    __slots__ = (
        "atime_ns",
        "content",
        "ctime_ns",
        "entries",
        "host",
        "links",
        "listing",
        "mode",
        "mtime_ns",
        "node",
        "owner",
        "subfolders",
        "target",
    )

    def __init__(
        self, node: Node, mode: int, links: tuple[tuple[Node, str], ...], time_ns: int, owner: Owner = _DEFAULT_OWNER
    ) -> None:
        self.node = node
        self.mode = mode
        self.links = links
        self.owner = owner
        self.atime_ns = self.mtime_ns = self.ctime_ns = time_ns
        self.content: Content | Deferred = EMPTY
        self.entries = NO_ENTRIES
        self.listing: Listing | None = None
        self.subfolders = 0
        self.target = ""
        self.host: HostFile | None = None

    def revised(self, now_ns: int) -> Inode:
        """A copy to change before it is committed."""
        copy = Inode.__new__(Inode)
        copy.node = self.node
        copy.mode = self.mode
        copy.links = self.links
        copy.owner = self.owner
        copy.atime_ns = self.atime_ns
        copy.mtime_ns = self.mtime_ns
        copy.ctime_ns = now_ns
        copy.content = self.content
        copy.entries = self.entries
        copy.listing = self.listing
        copy.subfolders = self.subfolders
        copy.target = self.target
        copy.host = self.host
        return copy

    @property
    def is_dir(self) -> bool:
        return self.mode & TYPE_MASK == S_IFDIR

    @property
    def is_file(self) -> bool:
        return self.mode & TYPE_MASK == S_IFREG

    @property
    def is_symlink(self) -> bool:
        return self.mode & TYPE_MASK == S_IFLNK

    @property
    def ino(self) -> int:
        return self.node.number if self.host is None else self.host.number

    @property
    def uid(self) -> int:
        return self.owner[0]

    @property
    def gid(self) -> int:
        return self.owner[1]

    @property
    def nlink(self) -> int:
        return 2 + max(self.subfolders, 0) if self.is_dir else len(self.links)

    @property
    def size(self) -> int:
        kind = self.mode & TYPE_MASK
        return len(encode(self.target)) if kind == S_IFLNK else 4096 if kind == S_IFDIR else self.content.size

    def permits(self, user: Credentials, bits: int) -> bool:
        """Whether the user has all of these permissions: 4 to read, 2 to write, 1 to execute or search."""
        if user.privileged:
            return not bits & 1 or bool(self.mode & 0o111) or self.is_dir
        uid, gid = self.owner
        return self.mode >> (6 if uid == user.uid else 3 if gid in user.groups else 0) & bits == bits

    def child(self, name: str) -> Node | None:
        node = self.entries.get(name)
        if node is None:
            return None if self.listing is None else self.listing.get(name)
        return None if node is WHITEOUT else node

    def children(self) -> dict[str, Node]:
        own = self.entries.copy() if isinstance(self.entries, dict) else dict(self.entries.items())
        if self.listing is None:
            return own
        merged = {**self.listing.all(), **own}
        return {name: node for name, node in merged.items() if node is not WHITEOUT}


# The table is a trie of dicts, keyed by ever more bits of the inode number. A library's persistent map would do for
# lookups, but none can tell which of its subtrees two versions share, and that is what makes a comparison cheap.
Table = dict[int, dict[int, dict[int, dict[int, Inode]]]]
_NOTHING: dict[int, Any] = {}


def find(table: Table, node: Node) -> Inode | None:
    number = node.number
    leaf = table.get(number >> 18, _NOTHING).get(number >> 12, _NOTHING).get(number >> 6, _NOTHING)
    inode: Inode | None = leaf.get(number)
    return inode or node.original


def updated(table: Table, inodes: Iterable[Inode], *, forget: bool = False) -> Table:
    """A table with these versions in it, or with `forget`, without their nodes. It shares all else with the old one."""
    by_leaf: dict[int, list[Inode]] = {}
    for inode in inodes:
        by_leaf.setdefault(inode.node.number >> 6, []).append(inode)
    root: dict[int, Any] = dict(table)
    copied: set[tuple[int, int]] = set()
    for leaf, versions in by_leaf.items():
        branch, trail = root, []
        for shift in (12, 6, 0):
            key = leaf >> shift
            if (shift, key) not in copied or key not in branch:
                copied.add((shift, key))
                branch[key] = dict(branch.get(key, _NOTHING))
            trail.append((branch, key))
            branch = branch[key]
        for inode in versions:
            if not forget and (inode.links or inode.node.original is not None):
                branch[inode.node.number] = inode
            else:
                branch.pop(inode.node.number, None)
        for parent, key in reversed(trail):
            if not parent[key]:
                del parent[key]
    return root


def differing(old: dict[int, Any], new: dict[int, Any]) -> Iterator[Node]:
    """The nodes whose versions differ between two tables, at a cost that follows their number."""
    for key in old.keys() | new.keys():
        before, after = old.get(key, _NOTHING), new.get(key, _NOTHING)
        if before is after:
            continue
        if isinstance(before, Inode):
            yield before.node
        elif isinstance(after, Inode):
            yield after.node
        else:
            yield from differing(before, after)
