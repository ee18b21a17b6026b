"""A repository's work trees: the main one and those linked to it."""

from __future__ import annotations

from typing import NamedTuple

from shoal.commands.git.errors import Fatal
from shoal.commands.git.repository import Repository
from shoal.text.paths import normal


class Checkout(NamedTuple):
    """`ref` is the branch that it has checked out, if it is not detached."""

    root: str
    gitdir: str
    ref: str | None
    is_bare: bool = False


def checkouts(repo: Repository) -> list[Checkout]:
    git = repo.git

    def ref_in(gitdir: str) -> str | None:
        head = git.text(f"{gitdir}/HEAD").strip()
        return head[4:].strip() if head.startswith("ref:") else None

    is_bare = repo.config.flag("core.bare")
    main_root = repo.root if repo.root and repo.gitdir == repo.common else repo.common.removesuffix("/.git")
    linked = []
    for name in git.names_in(f"{repo.common}/worktrees"):
        gitdir = f"{repo.common}/worktrees/{name}"
        linked.append(
            Checkout(normal(gitdir, git.text(f"{gitdir}/gitdir").strip()).removesuffix("/.git"), gitdir, ref_in(gitdir))
        )
    return [Checkout(main_root, repo.common, ref_in(repo.common), is_bare), *sorted(linked)]


def holder_of(repo: Repository, ref: str, *, others_only: bool = False) -> str | None:
    """The work tree that has a branch checked out, or is rebasing it."""
    for each in checkouts(repo):
        if not each.is_bare and not (others_only and each.gitdir == repo.gitdir):
            if ref in (each.ref, repo.git.text(f"{each.gitdir}/rebase-merge/head-name").strip()):
                return each.root
    return None


def check_not_held(repo: Repository, ref: str, *, others_only: bool = True) -> None:
    if holder := holder_of(repo, ref, others_only=others_only):
        raise Fatal(f"'{ref.removeprefix('refs/heads/')}' is already checked out at '{holder}'")
