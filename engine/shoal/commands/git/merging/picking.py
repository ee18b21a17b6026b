"""Applying one commit's change, or its reverse, to the index and the work tree."""

from __future__ import annotations

from collections.abc import Sequence

from shoal.commands.git.errors import Refused
from shoal.commands.git.merging.contents import MergeOptions
from shoal.commands.git.merging.trees import Merged, check_out_merge, merge_trees
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Commit


def mainline_of(commit: Commit, number: int) -> str | None:
    """The parent that the change is measured from. `number` is that of -m, or 0."""
    if len(commit.parents) > 1 and not number:
        raise Refused(f"commit {commit.oid} is a merge but no -m option was given.", 128)
    if number > max(len(commit.parents), 1):
        raise Refused(f"commit {commit.oid} does not have parent {number}", 128)
    return commit.parents[max(number - 1, 0)] if commit.parents else None


def apply_change(
    repo: Repository, commit: Commit, parent: str | None, strategy_options: Sequence[str], *, reverts: bool = False
) -> Merged:
    label = f"{repo.short(commit.oid)} ({first_line(commit)})"
    sides = [
        (repo.tree_of(parent), f"parent of {label}" if parent else "(empty tree)"),
        (commit.tree, label),
    ]
    (base, base_label), (theirs, their_label) = reversed(sides) if reverts else sides
    ours = repo.index.write_tree()
    options = MergeOptions("HEAD", their_label, base_label).with_strategy_options(strategy_options)
    merged = merge_trees(repo, base, ours, theirs, options)
    check_out_merge(repo, ours, merged)
    return merged


def first_line(commit: Commit) -> str:
    return commit.message.lstrip("\n").partition("\n")[0]
