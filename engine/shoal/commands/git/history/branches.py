"""Making a branch, as several verbs do."""

from __future__ import annotations

from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.revisions import need_commit, ref_named
from shoal.commands.git.names import is_ref_name
from shoal.commands.git.options import Given
from shoal.commands.git.remotes.refspecs import tracked_by, tracking_ref
from shoal.commands.git.remotes.tracking import set_upstream
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.refs import HEADS
from shoal.commands.git.worktree.linked import holder_of


def branch_ref(name: str) -> str:
    if name.startswith("-") or name == "HEAD" or not is_ref_name(HEADS + name):
        raise Fatal(f"'{name}' is not a valid branch name")
    return HEADS + name


def check_new_branch(repo: Repository, name: str, forced: bool, *, may_be_current: bool = False) -> str:
    ref = branch_ref(name)
    if repo.refs.get(ref):
        if not forced:
            raise Fatal(f"a branch named '{name}' already exists")
        if holder := holder_of(repo, ref, others_only=may_be_current):
            raise Fatal(f"cannot force update the branch '{name}' checked out at '{holder}'")
    return ref


def followable(repo: Repository, start: str) -> tuple[str, str] | None:
    """The remote and the ref that a branch made from here would follow. The remote of a local branch is "."."""
    ref = repo.refs.follow(named)[0] if (named := ref_named(repo, start)) else ""
    return (".", ref) if ref.startswith(HEADS) else tracked_by(repo, ref)


def create_branch(repo: Repository, name: str, start: str, given: Given, oid: str | None = None) -> None:
    """`given` may have --track and --quiet."""
    oid, ref = oid or need_commit(repo, start, "not a valid object name: '{}'"), branch_ref(name)
    setting, upstream = repo.config.text("branch.autosetupmerge", "true"), followable(repo, start)
    if "track" in given and upstream is None:
        raise Fatal(f"cannot set up tracking information; starting point '{start}' is not a branch")
    repo.refs.set(ref, oid, f"branch: {'Reset to' if repo.refs.get(ref) else 'Created from'} {start}")
    if upstream and upstream != (".", ref):
        by_default = setting == "always" or (
            upstream[0] != "." and (setting == "true" or (setting == "simple" and upstream[1] == ref))
        )
        if given.flag("track", by_default):
            set_upstream(repo, name, *upstream, "quiet" in given)


def remote_namesake(repo: Repository, name: str) -> str | None:
    """The one remote-tracking branch that a branch of this name would follow."""
    found = {remote: tracking_ref(repo, remote, HEADS + name) for remote in repo.config.subsections("remote")}
    refs = {remote: ref for remote, ref in found.items() if ref and repo.refs.get(ref)}
    if len(refs) > 1 and (preferred := repo.config.text("checkout.defaultremote")) not in refs:
        raise Fatal(f"'{name}' matched multiple ({len(refs)}) remote tracking branches")
    return refs[preferred] if len(refs) > 1 else next(iter(refs.values()), None)
