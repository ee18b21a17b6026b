"""Putting the work tree's files in the index."""

from __future__ import annotations

from collections.abc import Iterable

from shoal.commands.git.names import in_order
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import ABSENT
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.commands.git.worktree.scan import Scan


def stage_files(repo: Repository, paths: Iterable[str]) -> None:
    """A path with no file is removed."""
    index, work = repo.index, repo.work
    for path in paths:
        inode = work.lstat(path)
        staged = index.conflicts[path][1] if path in index.conflicts else index.item(path)
        item = work.item(path, inode, staged, store=True)
        index.put(path, item, inode if item != ABSENT else None)


def stage_tracked(repo: Repository, spec: Pathspec | None = None) -> None:
    spec = spec or Pathspec(repo)
    scan = Scan(repo, spec)
    scan.restamp()
    stage_files(repo, in_order([*scan.changed, *spec.select(repo.index.conflicts)]))
