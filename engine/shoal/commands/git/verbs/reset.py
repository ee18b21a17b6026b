"""`git reset`."""

from __future__ import annotations

from shoal.commands.git.diffs.pairs import staged_pairs, unstaged_pairs
from shoal.commands.git.errors import Exit, Fatal
from shoal.commands.git.history.revisions import commit_named, resolve, tree_named, unknown_argument
from shoal.commands.git.history.selection import could_be_path
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.committing import MERGE_STATE, PICK_STATE
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.worktree.checkout import (
    WouldLose,
    index_changes,
    reset_hard,
    reset_index,
    reset_merge,
    switch_trees,
    unstage,
)
from shoal.commands.git.worktree.pathspec import FROM_FILE, Pathspec, typed_paths
from shoal.commands.git.worktree.scan import Scan


def _split(repo: Repository, given: Given) -> tuple[str, list[str]]:
    words = given.operands
    if not words or given.dashes == 0:
        return "HEAD", words
    if given.dashes is not None or resolve(repo, words[0]):
        return words[0], words[1:]
    if not could_be_path(repo, words[0]):
        raise unknown_argument(words[0])
    return "HEAD", words


@verb(
    "reset [--mixed | --soft | --hard | --merge | --keep] [-q] [<commit>] [[--] <pathspec>...]",
    f"q,quiet mixed soft hard merge keep {FROM_FILE}",
)
def reset(git: Git, given: Given) -> int:
    repo = open_repository(git)
    name, paths = _split(repo, given)
    spec, head = Pathspec(repo, typed_paths(repo, given, paths)), repo.head
    mode = given.last("mixed", "soft", "hard", "merge", "keep") or "mixed"
    target = commit_named(repo, name)
    tree = repo.tree_of(None) if name == "HEAD" and head is None else tree_named(repo, name)
    if tree is None or (target is None and not spec and name != "HEAD"):
        raise Fatal(
            f"Could not parse object '{name}'."
            if resolve(repo, name)
            else f"Failed to resolve '{name}' as a valid {'tree' if spec else 'revision'}."
        )
    if spec and mode != "mixed":
        raise Fatal(f"Cannot do {mode} reset with paths.")
    if mode == "mixed" and repo.root is None:
        raise Fatal("mixed reset is not allowed in a bare repository")
    if mode in ("soft", "keep") and (repo.has("MERGE_HEAD") or repo.index.conflicts):
        raise Fatal(f"Cannot do a {mode} reset in the middle of a merge.")
    if spec:
        unstage(
            repo, tree, sorted(spec.select(changes := index_changes(repo, tree)), key=lambda path: changes[path].mode)
        )
    elif mode != "soft":
        _reset_files(repo, mode, tree, name)
    if mode == "mixed":
        scan = Scan(repo)
        scan.restamp()
        changed = {pair.path: pair.status for pair in unstaged_pairs(repo, scan)} | dict.fromkeys(
            repo.index.conflicts, "U"
        )
        if changed and "quiet" not in given:
            git.say("Unstaged changes after reset:")
            git.put("".join(f"{changed[path]}\t{path}\n" for path in repo.index.paths() if path in changed))
        repo.index.save()
    if not spec:
        if target:
            move_head(repo, target, name)
        if target and mode == "hard" and "quiet" not in given:
            git.say(f"HEAD is now at {repo.summary(target)}")
        forget_operation(repo)
    return 0


def _reset_files(repo: Repository, mode: str, tree: str, name: str) -> None:
    try:
        if mode == "keep":
            switch_trees(repo, repo.tree_of(repo.head), tree, "merge")
    except WouldLose as problem:
        path = str(problem).split("\n")[1].strip()
        is_staged = any(pair.path == path for pair in staged_pairs(repo, repo.tree_of(repo.head), Pathspec(repo)))
        fault = "would be overwritten by merge" if is_staged else "not uptodate"
        line = (
            f"Entry '{path}' {fault}. Cannot merge."
            if is_staged or path in repo.index
            else f"Untracked working tree file '{path}' would be overwritten by merge."
        )
        raise Exit(128, f"error: {line}\nfatal: Could not reset index file to revision '{name}'.") from None
    try:
        {"hard": reset_hard, "merge": reset_merge}.get(mode, reset_index)(repo, tree)
    except WouldLose as problem:
        raise Exit(128, f"{problem}\nfatal: Could not reset index file to revision '{name}'.") from None
    if mode == "keep":
        repo.index.save()


def move_head(repo: Repository, target: str, name: str) -> None:
    if head := repo.head:
        repo.refs.set("ORIG_HEAD", head)
    action = repo.git.env.get("GIT_REFLOG_ACTION")
    repo.refs.set("HEAD", target, f"{action}: updating HEAD" if action else f"reset: moving to {name}")


def forget_operation(repo: Repository) -> None:
    """A merge, or the picking of one commit, is over."""
    if any(map(repo.has, PICK_STATE)) and len(repo.git.split(repo.read("sequencer/todo"))) == 1:
        repo.discard("sequencer")
    repo.discard(*MERGE_STATE, *PICK_STATE)
