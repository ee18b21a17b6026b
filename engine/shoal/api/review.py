"""What a door shows before `apply`: all that would be written, and then whatever else has changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shoal.api.session import Session, sandbox_of
from shoal.state.changes import Changes
from shoal.state.differences import parent_of, with_ancestors
from shoal.state.snapshot import Snapshot
from shoal.text.excerpts import comments_and_files
from shoal.text.paths import within
from shoal.text.printable import printable

if TYPE_CHECKING:
    from shoal.kernel.mounts import Mount


@dataclass(frozen=True, slots=True)
class Review:
    """Reads as one `Changes`. No path is in two parts. `folders` are changed ones that no part could take alone."""

    parts: Sequence[Changes]
    folders: dict[str, list[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return any(self.to_dict().values())

    def to_dict(self) -> dict[str, list[str]]:
        lists = [self.folders, *(part.to_dict() for part in self.parts)]
        verbs = ("added", "modified", "deleted")
        return {verb: sorted(path for each in lists for path in each.get(verb, ())) for verb in verbs}

    def patch(self) -> str:
        comments = [f"# {verb}: {printable(path)}\n" for verb, paths in self.folders.items() for path in paths]
        files: list[str] = []
        for part in self.parts:
            comment, *more = comments_and_files(part.patch())
            comments.append(comment)
            files += more
        return "".join(comments + files)


@dataclass(frozen=True, slots=True)
class Choice:
    """Which changes are meant. Showing and applying both go through one of these, so that they cannot differ."""

    paths: Sequence[str] | None = None
    ignored: bool = True

    def changes(self, session: Session, since: Snapshot | None = None) -> Changes:
        return session.changes(since, paths=self.paths, ignored=self.ignored)

    def pending(self, session: Session) -> Changes:
        return session.pending(paths=self.paths, ignored=self.ignored)

    def apply(self, session: Session, reviewed: Changes | None = None) -> Changes:
        return session.apply(paths=self.paths, ignored=self.ignored, reviewed=reviewed)

    def review(self, session: Session, mounts: Sequence[Mount], since: Snapshot | None = None) -> Review:
        """Under the overlays, what `apply` would write. Elsewhere, what has changed since `since`."""
        changes = self.changes(session, since)
        overlays = [mount.target for mount in mounts if mount.mode == "overlay"]
        if not overlays:
            return Review([changes])
        pending = self.pending(session)
        shown = set(paths_of(pending))
        others = {path for path in paths_of(changes) if path not in shown and not _overlaid(path, mounts)}
        # Selecting a folder selects all that is in it, which must not bring in a path for the second time.
        holders = others & {"/", *with_ancestors([parent_of(path) for path in [*shown, *overlays]])}
        folders = {verb: [path for path in paths if path in holders] for verb, paths in changes.to_dict().items()}
        rest = sorted(others - holders)
        return Review([pending, session.changes(since, paths=rest)] if rest else [pending], folders)


def paths_of(changes: Changes) -> list[str]:
    return [*changes.added, *changes.modified, *changes.deleted]


def first_cwd(session: Session) -> str:
    """The folder that patches are relative to, wherever the shell has gone since."""
    return sandbox_of(session).context.root


def _overlaid(path: str, mounts: Sequence[Mount]) -> bool:
    around = [mount for mount in mounts if within(path, mount.target)]
    return bool(around) and max(around, key=lambda mount: len(mount.target)).mode == "overlay"
