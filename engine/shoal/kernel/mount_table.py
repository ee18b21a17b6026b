"""What is mounted where. The table is part of a state, so forks and snapshots carry it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING
from weakref import WeakSet

from shoal.kernel.inodes import Inode, Node

if TYPE_CHECKING:
    from shoal.kernel.mount_view import View


class MountTable:
    """`tops` has each mount's path, by its top folder. A worker has those and no `views`.

    `written` grows as the host is written to after this table's time: for each path, what it held before the first
    write and after the last. With that, an older state can still be compared or restored. `family` is all the tables
    of these mounts that are still in use.
    """

    __slots__ = ("__weakref__", "family", "tops", "views", "written")

    def __init__(
        self, tops: Mapping[Node, str], views: tuple[View, ...] = (), family: WeakSet[MountTable] | None = None
    ) -> None:
        self.tops = tops
        self.views = views
        self.family = family
        self.written: dict[str, tuple[Inode | None, Inode | None]] = {}
        if family is not None:
            family.add(self)

    def view_of(self, path: str) -> View | None:
        """The innermost mount that a path is in, or is the top of."""
        return next((view for view in reversed(self.views) if f"{path}/".startswith(f"{view.host.target}/")), None)


NO_MOUNTS = MountTable({})
