"""The files that every session starts with. They are shared, so a new session costs nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from stat import S_IFCHR, S_IFDIR, S_IFLNK, S_IFREG
from typing import NamedTuple, TypeAlias

from shoal.kernel import content
from shoal.kernel.credentials import DEFAULT_USER, SUPERUSER, Owner
from shoal.kernel.filesystem import ROOT, State
from shoal.kernel.inodes import Inode, Node, updated, with_entries
from shoal.text.codec import encode

HOST_NAME = "shoal"
RELEASE = "6.1.0-shoal"
PROCESSORS = 4
HOME = "/home/user"
ROOT_HOME = "/root"
WORKSPACE = "/workspace"
PATH = "/usr/local/bin:/usr/bin:/bin"
USERS_PATH = f"{PATH}:{HOME}/.local/bin"  # where pip puts the default user's scripts

# A program's file holds this and its name, so a copy or a link of it still runs, and is still known for what it is.
PROGRAM_MAGIC = b"\x7fshoal program\0"
_EPOCH_NS = 1_700_000_000 * 10**9


class Lazy(NamedTuple):
    """A file that is loaded at its first read. Without a `size`, a `stat` loads it too."""

    load: Callable[[], bytes]
    size: int | None = None
    mode: int = 0o644
    mtime_ns: int = _EPOCH_NS


class Symlink(NamedTuple):
    target: str


class Device(NamedTuple):
    name: str


# A folder. Any `Mapping` will do, and only the names in use are looked up. A function stands for the
# folder that it returns, and is called when that is first looked into.
Tree: TypeAlias = Mapping[str, "TreeEntry"]
TreeEntry: TypeAlias = "bytes | Lazy | Symlink | Device | Tree | Callable[[], Tree]"


class TreeListing:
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
    """The first version of a file that root owns. Unless its `node` is given, that is of its folder's kind."""
    if node is None:
        node = Node(read_only=folder.read_only)
        node.stock, node.transient = folder.stock, folder.transient
    inode = Inode(node, S_IFREG | 0o644, ((folder, name),), _EPOCH_NS, SUPERUSER.owner)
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
        inode.mode, inode.listing = S_IFDIR | 0o755, TreeListing(node, entry)
    if node.original is None:
        node.original = inode
    return inode


# The default user may add to these and remove what it added, so that `mkdir /data` needs no root.
SHARED: tuple[int, Owner] = 0o1775, (SUPERUSER.uid, DEFAULT_USER.gid)
_ROOTS, _USERS, _SCRATCH = (0o755, SUPERUSER.owner), (0o755, DEFAULT_USER.owner), (0o1777, SUPERUSER.owner)
FOLDERS: Mapping[str, tuple[int, Owner]] = {
    **dict.fromkeys(
        ("/", "/home", "/mnt", "/opt", "/run", "/srv", "/var", "/var/cache", "/var/lib", "/var/log"), SHARED
    ),
    "/etc": _ROOTS,
    HOME: _USERS,
    ROOT_HOME: (0o700, SUPERUSER.owner),
    "/tmp": _SCRATCH,
    "/var/tmp": _SCRATCH,
    WORKSPACE: _USERS,
}
_ETC = {
    "passwd": f"root:x:0:0:root:{ROOT_HOME}:/bin/bash\n"
    "daemon:x:1:1:daemon:/usr/sbin:/usr/sbin/nologin\n"
    "bin:x:2:2:bin:/bin:/usr/sbin/nologin\n"
    "sys:x:3:3:sys:/dev:/usr/sbin/nologin\n"
    "www-data:x:33:33:www-data:/var/www:/usr/sbin/nologin\n"
    "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n"
    f"user:x:1000:1000:user:{HOME}:/bin/bash\n",
    "group": "root:x:0:\ndaemon:x:1:\nbin:x:2:\nsys:x:3:\nadm:x:4:\ntty:x:5:\ndisk:x:6:\nsudo:x:27:\nwww-data:x:33:\n"
    "staff:x:50:\nusers:x:100:\nnogroup:x:65534:\nuser:x:1000:\n",
    "hostname": f"{HOST_NAME}\n",
    "hosts": f"127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n127.0.0.1\t{HOST_NAME}\n",
    "os-release": 'NAME="shoal"\nID=shoal\nPRETTY_NAME="shoal sandbox"\n',
    "shells": "/bin/sh\n/bin/bash\n/usr/bin/sh\n/usr/bin/bash\n",
}


def _skeleton() -> tuple[Node, Node, Node, Node]:
    folders: dict[str, Inode] = {}

    def add(path: str, entry: TreeEntry, node: Node | None = None) -> Inode:
        above, _, name = path.rpartition("/")
        parent = folders.get(above or "/")
        inode = system_file(parent.node if parent else ROOT, name, entry, node)
        if parent is not None:
            parent.entries = with_entries(parent.entries, {name: inode.node})
            parent.subfolders += inode.is_dir
        return inode

    for path, (mode, owner) in FOLDERS.items():
        folder = folders[path] = add(path, {}, ROOT if path == "/" else None)
        folder.mode, folder.owner, folder.listing = S_IFDIR | mode, owner, None
    for name, text in _ETC.items():
        add(f"/etc/{name}", text.encode())
    add("/var/run", Symlink("/run"))
    add("/sbin", Symlink("usr/sbin"))
    add("/bin", Symlink("usr/bin")).node.stock = True
    usr = add("/usr", {}).node
    usr.stock = True
    devices: dict[str, TreeEntry] = {
        name: Device(name) for name in ("null", "zero", "full", "random", "urandom", "tty")
    }
    devices |= {name: Symlink(f"/dev/fd/{fd}") for fd, name in enumerate(("stdin", "stdout", "stderr"))}
    descriptors = add("/dev", {**devices, "fd": {}}, Node(read_only=True, anchored=True)).child("fd")
    assert descriptors is not None
    return descriptors, usr, add("/proc", {}, Node(read_only=True, anchored=True)).node, folders[WORKSPACE].node


DEV_FD, USR, PROC, FIRST_FOLDER = _skeleton()


@cache
def _program_file(name: str) -> Lazy:
    data = PROGRAM_MAGIC + encode(name)
    return Lazy(partial(bytes, data), len(data), 0o755)


def system_folder(programs: Collection[str], library: Callable[[], Tree]) -> Inode:
    """One runtime's /usr: its programs in bin, and `library` as lib."""

    def binaries() -> Tree:
        return {name: _program_file(name) for name in programs}

    local: Tree = {name: {} for name in ("bin", "etc", "include", "lib", "sbin", "share", "src")}
    share: Tree = {"zoneinfo": Symlink("../lib/zoneinfo")}
    tree: Tree = {"bin": binaries, "lib": library, "local": local, "sbin": Symlink("bin"), "share": share, "src": {}}
    return system_file(ROOT, "usr", tree, USR)


def with_system(state: State, usr: Inode) -> State:
    """The same files, under this /usr."""
    return state._replace(table=updated(state.table, [usr]))
