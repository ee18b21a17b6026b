"""`Changes`: what differs between two states, for a person or a program to review."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from shoal.kernel.filesystem import FileSystem
from shoal.kernel.mount_table import NO_MOUNTS
from shoal.state.differences import Difference, alike
from shoal.state.selection import Selection


class Changes:
    """Sorted absolute paths. A folder is listed only when nothing under it is, and times alone are no change."""

    __slots__ = ("_differences", "_filesystem", "_mounts", "_root", "added", "deleted", "modified")

    def __init__(
        self,
        filesystem: FileSystem,
        found: Iterable[Difference],
        root: str,
        selection: Selection | None = None,
        *,
        owners: bool = False,
    ) -> None:
        """A new owner alone counts only with `owners`, since it is never written to the host."""
        self._differences = [
            each for each in found if (owners and each.changes_owner) or not alike(filesystem, each.before, each.after)
        ]
        if selection is not None:
            self._differences = selection.of(self._differences)
        self._filesystem = filesystem.at(filesystem.state()._replace(mounts=NO_MOUNTS))
        self._root, self._mounts = root, tuple(filesystem.mounts.tops.values())
        parents = {found.path.rpartition("/")[0] for found in self._differences}
        listed = [found for found in self._differences if not (found.path in parents and _whole_folder(found))]
        self.added = [path for path, before, _ in listed if before is None]
        self.modified = [path for path, before, after in listed if before is not None and after is not None]
        self.deleted = [path for path, _, after in listed if after is None]

    def __bool__(self) -> bool:
        return bool(self._differences)

    def __repr__(self) -> str:
        return f"Changes(added={self.added!r}, modified={self.modified!r}, deleted={self.deleted!r})"

    def patch(self) -> str:
        """A diff that `git apply` accepts, with paths relative to the session's first cwd.

        What git cannot express (a path outside that folder, an empty folder, a FIFO) is named in a comment at the top.
        """
        from shoal.state.patch import render

        listed = {*self.added, *self.modified, *self.deleted}
        return render(
            self._filesystem, [found for found in self._differences if found.path in listed], self._root, self._mounts
        )

    def to_dict(self) -> dict[str, list[str]]:
        return {"added": list(self.added), "modified": list(self.modified), "deleted": list(self.deleted)}


def unreviewed(reviewed: Changes, filesystem: FileSystem, found: Iterable[Difference]) -> set[str]:
    """The paths at which these differences are not the ones that were shown."""
    shown, others = ({each.path: each for each in side} for side in (reviewed._differences, found))  # noqa: SLF001
    both, same = shown.keys() & others.keys(), partial(alike, filesystem)
    return (shown.keys() | others.keys()) - {path for path in both if all(map(same, shown[path][1:], others[path][1:]))}


def _whole_folder(found: Difference) -> bool:
    only = found.before if found.after is None else found.after if found.before is None else None
    return only is not None and only.is_dir
