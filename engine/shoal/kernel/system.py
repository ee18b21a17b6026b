"""The files that every session starts with. They are shared, so a new session costs nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from stat import S_IFCHR, S_IFDIR, S_IFLNK, S_IFREG
from typing import NamedTuple, TypeAlias

from shoal.kernel import content
from shoal.kernel.filesystem import ROOT, State
from shoal.kernel.inodes import ROOT_USER, USER, Inode, Node, updated
from shoal.text.codec import encode

HOME = "/home/user"
WORKSPACE = "/workspace"
PATH = "/usr/local/bin:/usr/bin:/bin"

# A program's file holds this and its name, so a copy or a link of it still runs, and is still known for what it is.
PROGRAM_MAGIC = b"\x7fshoal program\0"
_EPOCH_NS = 1_700_000_000 * 10**9


class Lazy(NamedTuple):
    """A read-only file that is loaded at its first read. Without a `size`, a `stat` loads it too."""

    load: Callable[[], bytes]
    size: int | None = None
    mode: int = 0o644
    mtime_ns: int = _EPOCH_NS


class Symlink(NamedTuple):
    target: str


class Device(NamedTuple):
    name: str


# A read-only folder. Any `Mapping` will do, and only the names in use are looked up. A function stands for the
# folder that it returns, and is called when that is first looked into.
Tree: TypeAlias = Mapping[str, "TreeEntry"]
TreeEntry: TypeAlias = "bytes | Lazy | Symlink | Device | Tree | Callable[[], Tree]"


class _TreeListing:
    def __init__(self, folder: Node, tree: Tree | Callable[[], Tree]) -> None:
        self._folder = folder
        self._tree = tree
        self.nodes: dict[str, Node] = {}

    def _entries(self) -> Tree:
        if callable(self._tree):
            self._tree = self._tree()
        return self._tree

    def get(self, name: str) -> Node | None:
        node = self.nodes.get(name)
        if node is None and (entry := self._entries().get(name)) is not None:
            node = self.nodes.setdefault(name, system_file(self._folder, name, entry).node)
        return node

    def all(self) -> Mapping[str, Node]:
        for name in self._entries():
            self.get(name)
        return dict(self.nodes)

    def pin(self, name: str | None) -> bool:
        return False  # a tree never changes


def system_file(folder: Node, name: str, entry: TreeEntry, node: Node | None = None) -> Inode:
    """The first version of a file that root owns."""
    inode = Inode(node or Node(anchored=True), S_IFREG | 0o644, ((folder, name),), _EPOCH_NS)
    inode.uid = ROOT_USER
    if isinstance(entry, bytes):
        inode.content = content.of(entry)
    elif isinstance(entry, Lazy):
        inode.mode, inode.mtime_ns = S_IFREG | entry.mode, entry.mtime_ns
        inode.content = content.Fetched(entry.load, entry.size, charged=False)
    elif isinstance(entry, Symlink):
        inode.mode, inode.target = S_IFLNK | 0o777, entry.target
    elif isinstance(entry, Device):
        inode.mode, inode.target = S_IFCHR | 0o666, entry.name
    else:
        inode.mode, inode.listing = S_IFDIR | 0o755, _TreeListing(inode.node, entry)
    if node is None or node.original is None:
        inode.node.original = inode
    return inode


def _folder(parent: Inode | None, name: str, mode: int = 0o755, *, anchored: bool = False) -> Inode:
    node = ROOT if parent is None else Node(anchored=anchored)
    inode = node.original = Inode(node, S_IFDIR | mode, ((parent.node if parent else ROOT, name),), _EPOCH_NS)
    return _add(parent, inode) if parent else inode


def _add(parent: Inode, inode: Inode) -> Inode:
    parent.entries = parent.entries.insert(inode.links[0][1], inode.node)
    parent.subfolders += inode.is_dir
    return inode


def _skeleton() -> tuple[Node, Node]:
    root = _folder(None, "")
    _folder(_folder(root, "home"), "user")
    _folder(root, "tmp", 0o1777)
    _folder(_folder(root, "var"), "tmp", 0o1777)
    _folder(root, "workspace")
    etc = _folder(root, "etc", anchored=True)
    for name, text in {
        "passwd": f"root:x:0:0:root:/root:/bin/bash\nuser:x:{USER}:{USER}:user:{HOME}:/bin/bash\n",
        "group": f"root:x:0:\nuser:x:{USER}:\n",
        "hostname": "shoal\n",
        "os-release": 'NAME="shoal"\nID=shoal\nPRETTY_NAME="shoal sandbox"\n',
    }.items():
        _add(etc, system_file(etc.node, name, text.encode()))
    _add(root, system_file(ROOT, "bin", Symlink("usr/bin")))
    devices: dict[str, TreeEntry] = {
        name: Device(name) for name in ("null", "zero", "full", "random", "urandom", "tty")
    }
    devices |= {name: Symlink(f"/dev/fd/{fd}") for fd, name in enumerate(("stdin", "stdout", "stderr"))}
    descriptors = _add(root, system_file(ROOT, "dev", {**devices, "fd": {}})).child("fd")
    assert descriptors is not None
    return descriptors, _add(root, system_file(ROOT, "usr", {})).node


DEV_FD, USR = _skeleton()


@cache
def _program_file(name: str) -> Lazy:
    data = PROGRAM_MAGIC + encode(name)
    return Lazy(partial(bytes, data), len(data), 0o755)


def system_folder(programs: Collection[str], library: Callable[[], Tree]) -> Inode:
    """One runtime's /usr: its programs in bin, and `library` as lib."""

    def binaries() -> Tree:
        return {name: _program_file(name) for name in programs}

    return system_file(ROOT, "usr", {"bin": binaries, "lib": library, "local": {"bin": {}}}, USR)


def with_system(state: State, usr: Inode) -> State:
    """The same files, under this /usr."""
    return state._replace(table=updated(state.table, [usr]))
