"""What a state has seen of one mounted folder."""

from collections.abc import Mapping
from typing import NamedTuple

from shoal.kernel.filesystem import State
from shoal.kernel.host_files import HostFolder
from shoal.kernel.inodes import Inode, Node


class Fingerprint(NamedTuple):
    """A host file as a saved snapshot recalls it."""

    digest: str
    mode: int | None = None


class View(NamedTuple):
    """A host folder as it was first seen after the last refresh.

    Under `top`, `base` is the host's files with none of the session's changes. `recalled` has, for each path that was
    changed before the refresh, what the host had then. `grafted` are the nodes that `base` keeps in its table.
    """

    host: HostFolder
    top: Node
    base: State
    recalled: Mapping[str, Inode | Fingerprint]
    grafted: tuple[Node, ...]
