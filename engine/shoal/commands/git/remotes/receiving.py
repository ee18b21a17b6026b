"""The receiving end of a push: its rules and its hooks."""

from __future__ import annotations

from shoal.commands.git.history.ancestry import is_ancestor
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.config import as_boolean
from shoal.commands.git.store.objects import ZERO
from shoal.commands.git.store.refs import HEADS
from shoal.commands.git.worktree.checkout import WouldLose, switch_trees
from shoal.commands.git.worktree.linked import holder_of
from shoal.commands.git.worktree.scan import Scan, staged_changes
from shoal.text.codec import decode, encode

Updates = dict[str, tuple[str, str]]  # from a ref to its old and new values
_CHECKED_OUT = """error: refusing to update checked out branch: {}
error: By default, updating the current branch in a non-bare repository
is denied, because it will make the index and work tree inconsistent
with what you pushed, and will require 'git reset --hard' to match
the work tree to HEAD.

You can set the 'receive.denyCurrentBranch' configuration variable
to 'ignore' or 'warn' in the remote repository to allow pushing into
its current branch; however, this is not recommended unless you
arranged to update its work tree to match what you pushed in some
other way.

To squelch this message and still keep the default behaviour, set
'receive.denyCurrentBranch' configuration variable to 'refuse'."""


def _relay(repo: Repository, text: str) -> None:
    for line in repo.git.split(text):
        repo.git.tell(f"remote: {line}        " if line else "remote: ")


def _hook(repo: Repository, name: str, *arguments: str, updates: Updates | None = None) -> int:
    if (path := repo.hook_path(name)) is None:
        return 0
    lines = "".join(f"{old} {new} {ref}\n" for ref, (old, new) in (updates or {}).items())
    env = {"GIT_DIR": ".", "GIT_WORK_TREE": "", "GIT_INDEX_FILE": "", "GIT_CONFIG_COUNT": "0"}
    status, output = repo.git.run([path, *arguments], repo.gitdir, env=env, stdin=encode(lines), output="both")
    _relay(repo, decode(output))
    return status


def _update_files(repo: Repository, old: str, new: str) -> str:
    if Scan(repo).changed or staged_changes(repo):
        return f"Working directory has {'unstaged' if Scan(repo).changed else 'staged'} changes"
    try:
        switch_trees(repo, repo.tree_of(None if old == ZERO else old), repo.tree_of(new), "merge")
    except WouldLose:
        return "Could not update working tree to new HEAD"
    repo.index.save()
    return ""


def _objection(repo: Repository, ref: str, old: str, new: str) -> str:
    config, is_held = repo.config, holder_of(repo, ref) is not None
    current = config.text("receive.denycurrentbranch", "refuse").lower()
    if new == ZERO and ref.startswith(HEADS):
        if config.flag("receive.denydeletes"):
            _relay(repo, f"error: denying ref deletion for {ref}")
            return "deletion prohibited"
        if repo.refs.target("HEAD") == ref and config.text("receive.denydeletecurrent") not in (
            "ignore",
            "warn",
            "false",
        ):
            _relay(repo, f"error: refusing to delete the current branch: {ref}")
            return "deletion of the current branch prohibited"
    elif is_held and (current == "refuse" or as_boolean(current)):
        _relay(repo, _CHECKED_OUT.format(ref))
        return "branch is currently checked out"
    if (
        ZERO not in (old, new)
        and ref.startswith(HEADS)
        and config.flag("receive.denynonfastforwards")
        and not is_ancestor(repo, old, new)
    ):
        _relay(repo, f"error: denying non-fast-forward {ref} (you should pull first)")
        return "non-fast-forward"
    if _hook(repo, "update", ref, old, new):
        _relay(repo, f"error: hook declined to update {ref}")
        return "hook declined"
    return _update_files(repo, old, new) if is_held and current == "updateinstead" and new != ZERO else ""


def receive(repo: Repository, updates: Updates) -> dict[str, str]:
    """Make those that are allowed, and return why the others are not. Their objects must be here already."""
    if _hook(repo, "pre-receive", updates=updates):
        return dict.fromkeys(updates, "pre-receive hook declined")
    refusals = {}
    for ref, (old, new) in updates.items():
        if why := _objection(repo, ref, old, new):
            refusals[ref] = why
        elif new == ZERO:
            repo.refs.delete(ref)
        else:
            repo.refs.set(ref, new, "push", expected=old)
    if made := {ref: values for ref, values in updates.items() if ref not in refusals}:
        _hook(repo, "post-receive", updates=made)
        _hook(repo, "post-update", *made)
    return refusals
