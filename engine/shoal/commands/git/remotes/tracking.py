"""Setting a branch's upstream, and saying how far apart the two are."""

from __future__ import annotations

from typing import NamedTuple

from shoal.commands.git.history.ancestry import between
from shoal.commands.git.names import counted
from shoal.commands.git.remotes.refspecs import upstream_of
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.refs import HEADS


class Standing(NamedTuple):
    upstream: str
    is_gone: bool
    ahead: int
    behind: int

    @property
    def brief(self) -> str:
        parts = [f"{word} {count}" for word, count in (("ahead", self.ahead), ("behind", self.behind)) if count]
        return "gone" if self.is_gone else ", ".join(parts)


def standing_of(repo: Repository, branch: str | None, other: str | None = None) -> Standing | None:
    """Against its upstream, unless another ref is given."""
    if branch is None or (upstream := other or upstream_of(repo, branch)) is None:
        return None
    ours, theirs, name = repo.refs.get(HEADS + branch), repo.refs.get(upstream), repo.refs.shorten(upstream)
    if ours is None or theirs is None:
        return Standing(name, True, 0, 0)
    if ours == theirs:
        return Standing(name, False, 0, 0)
    return Standing(name, False, len(between(repo, [theirs], [ours])), len(between(repo, [ours], [theirs])))


def standing_lines(repo: Repository, branch: str | None) -> list[str]:
    if (standing := standing_of(repo, branch)) is None:
        return []
    name, is_gone, ahead, behind = standing
    if is_gone:
        text = f"Your branch is based on '{name}', but the upstream is gone."
        advice = '"git branch --unset-upstream" to fixup'
    elif ahead and behind:
        text = (
            f"Your branch and '{name}' have diverged,\n"
            f"and have {ahead} and {behind} different commits each, respectively."
        )
        advice = '"git pull" to merge the remote branch into yours'
    elif ahead:
        text = f"Your branch is ahead of '{name}' by {counted(ahead, 'commit')}."
        advice = '"git push" to publish your local commits'
    elif behind:
        text = f"Your branch is behind '{name}' by {counted(behind, 'commit')}, and can be fast-forwarded."
        advice = '"git pull" to update your local branch'
    else:
        return [f"Your branch is up to date with '{name}'."]
    return text.split("\n") + ([f"  (use {advice})"] if repo.config.advises("statusHints") else [])


def no_upstream_text(repo: Repository, action: str, name: str, example: str, remote: str = "<remote>") -> str:
    first = (
        "There is no tracking information for the current branch."
        if repo.branch
        else "You are not currently on a branch."
    )
    text = (
        f"{first}\nPlease specify which branch you want to {action}.\nSee git-{name}(1) for details.\n\n    {example}\n"
    )
    advice = "\nIf you wish to set tracking information for this branch you can do so with:\n\n"
    return text + (f"{advice}    git branch --set-upstream-to={remote}/<branch> {repo.branch}\n" if repo.branch else "")


def set_upstream(repo: Repository, branch: str, remote: str, ref: str, quiet: bool = False) -> None:
    repo.config_file.set(f"branch.{branch}.remote", remote)
    repo.config_file.set(f"branch.{branch}.merge", ref)
    rebases = repo.config.text("branch.autosetuprebase") in ("always", "local" if remote == "." else "remote")
    if rebases:
        repo.config_file.set(f"branch.{branch}.rebase", "true")
    repo.reload_config()
    if not quiet:
        name = ("" if remote == "." else f"{remote}/") + ref.removeprefix(HEADS)
        repo.git.say(f"branch '{branch}' set up to track '{name}'{' by rebasing' if rebases else ''}.")
