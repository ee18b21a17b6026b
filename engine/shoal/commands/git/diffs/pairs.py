"""Pairs of files that differ, between trees, the index and the work tree."""

from __future__ import annotations

from hashlib import sha1
from typing import NamedTuple

from shoal.commands.git.diffs.lines import is_binary, line_changes, lines_of
from shoal.commands.git.names import in_order
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.index_format import INTENT_TO_ADD
from shoal.commands.git.store.objects import ABSENT, SUBMODULE, Commit, Item
from shoal.commands.git.store.trees import differences, lookup
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.commands.git.worktree.scan import Scan, submodule_dirt
from shoal.text.codec import encode


class Pair(NamedTuple):
    """`status` is git's letter for it. `source` is the old path, and `score` the similarity of a rename or copy."""

    status: str
    path: str
    old: Item
    new: Item
    source: str
    score: int = 0
    on_disk: bool = False  # the new side is a file that is not as the index has it
    is_dirty: bool = False  # a submodule with uncommitted changes

    def reversed(self) -> Pair:
        status = {"A": "D", "D": "A"}.get(self.status, self.status)
        return self._replace(status=status, old=self.new, new=self.old, on_disk=False)


def pair_of(path: str, old: Item, new: Item, on_disk: bool = False) -> Pair:
    status = "A" if not old.mode else "D" if not new.mode else "T" if old.mode >> 12 != new.mode >> 12 else "M"
    return Pair(status, path, old, new, path, 0, on_disk)


def by_path(pairs: list[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: encode(pair.path))


def content_of(repo: Repository, item: Item, is_dirty: bool = False) -> bytes:
    if item.mode == SUBMODULE:
        return f"Subproject commit {item.oid}{'-dirty' if is_dirty else ''}\n".encode()
    return repo.objects.blob(item.oid) if item.mode else b""


def tree_pairs(repo: Repository, old: str, new: str, spec: Pathspec | None = None) -> list[Pair]:
    changed = differences(repo.process, repo.objects, old, new, spec.enters if spec else None)
    return [
        pair_of(*each)
        for each in changed
        if not spec or spec.matches(each[0], SUBMODULE in (each[1].mode, each[2].mode))
    ]


def staged_pairs(repo: Repository, tree: str, spec: Pathspec) -> list[Pair]:
    conflicts = repo.index.conflicts
    pairs = [pair for pair in tree_pairs(repo, tree, repo.index.tree(), spec) if pair.path not in conflicts]
    unmerged = [Pair("U", path, lookup(repo.objects, tree, path), ABSENT, path) for path in spec.select(conflicts)]
    return by_path(pairs + unmerged) if unmerged else pairs


def _with_submodules(repo: Repository, scan: Scan, pairs: list[Pair]) -> list[Pair]:
    if not (dirty := [path for path in scan.submodules if submodule_dirt(repo, path)[0]]):
        return pairs
    known = {pair.path: pair for pair in pairs}
    for path in dirty:
        known[path] = known.get(path, pair_of(path, repo.index.item(path), repo.index.item(path)))._replace(
            is_dirty=True
        )
    return by_path(list(known.values()))


def unstaged_pairs(repo: Repository, scan: Scan) -> list[Pair]:
    """Without the conflicts."""
    pairs = []
    for path, item in scan.changed.items():
        entry = repo.index.entries[path]
        pairs.append(pair_of(path, ABSENT if entry.flags & INTENT_TO_ADD and item.mode else entry.item, item, True))
    return _with_submodules(repo, scan, pairs)


def working_pairs(repo: Repository, tree: str, spec: Pathspec) -> list[Pair]:
    """From a tree to the tracked files."""
    index, work, scan = repo.index, repo.work, Scan(repo, spec)
    pairs = {pair.path: pair for pair in tree_pairs(repo, tree, index.tree(), spec)}
    conflicted = {path: work.current(index, path, work.lstat(path)) for path in spec.select(index.conflicts)}
    for path, item in (scan.changed | conflicted).items():
        old = lookup(repo.objects, tree, path)
        pairs[path] = pair_of(path, ABSENT if old.kind == "tree" else old, item, True)
    return _with_submodules(repo, scan, [pairs[path] for path in in_order(pairs) if pairs[path].old != pairs[path].new])


def patch_id(repo: Repository, commit: Commit, *, names_only: bool = False) -> str:
    """The same for two commits that make the same change, but for line numbers and spaces."""
    digest, process = sha1(usedforsecurity=False), repo.process
    for pair in tree_pairs(repo, repo.tree_of(commit.parents[0] if commit.parents else None), commit.tree):
        digest.update(encode(f"{pair.status}{pair.path}\0{pair.old.mode ^ pair.new.mode}"))
        if names_only:
            continue
        before, after = content_of(repo, pair.old), content_of(repo, pair.new)
        if is_binary(before) or is_binary(after):
            digest.update(encode(pair.old.oid + pair.new.oid))
            continue
        old, new = lines_of(process, before), lines_of(process, after)
        for change in line_changes(process, old, new, by_indent=False):
            for lines, start, end in ((old, *change[:2]), (new, *change[2:])):
                digest.update(b"".join(lines[max(start - 3, 0) : end + 3]).translate(None, b" \t\r\n") + b"\0")
    return digest.hexdigest()
