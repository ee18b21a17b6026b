"""`git pull`."""

from __future__ import annotations

from shoal.commands.git.errors import Exit, Fatal, Unsupported
from shoal.commands.git.history.ancestry import fork_point, is_ancestor
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import OPERAND, Given, verb
from shoal.commands.git.remotes.refspecs import default_remote, tracking_ref, upstream_of
from shoal.commands.git.remotes.tracking import no_upstream_text
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.config import as_boolean
from shoal.commands.git.store.refs import HEADS
from shoal.commands.git.verbs.fetch import FETCH_OPTIONS, fetch_remotes
from shoal.commands.git.verbs.merge import MERGE_OPTIONS, Merge, check_ready, fetched_heads
from shoal.commands.git.verbs.rebase import check_clean, rebase

_DIVERGENT = """You have divergent branches and need to specify how to reconcile them.
You can do so by running one of the following commands sometime before
your next pull:

  git config pull.rebase false  # merge
  git config pull.rebase true   # rebase
  git config pull.ff only       # fast-forward only

You can replace "git config" with "git config --global" to set a default
preference for all repositories. You can also pass --rebase, --no-rebase,
or --ff-only on the command line to override the configured default per
invocation."""


@verb("pull [<options>] [<repository> [<refspec>...]]", f"{MERGE_OPTIONS} {FETCH_OPTIONS} r,rebase?")
def pull(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    config, head, action = repo.config, repo.head, git.env.get("GIT_REFLOG_ACTION") or " ".join(["pull", *given.words])
    is_typed = "rebase" in given or given.denied("rebase")
    setting = (
        (given.text("rebase") or str("rebase" in given))
        if is_typed
        else config.text(f"branch.{repo.branch}.rebase", config.text("pull.rebase"))
    )
    if setting in ("m", "merges"):
        raise Unsupported("pull --rebase=merges")
    rebases = as_boolean(setting) is not False
    if (
        not (given.any("ff", "ff-only") or given.denied("ff"))
        and (forward := config.text("pull.ff"))
        and not (is_typed and forward == "only")
    ):
        given = Given(
            [("ff-only", "") if forward == "only" else ("ff", "" if as_boolean(forward) else None), *given.events]
        )
    check_ready(repo, "Pulling")
    stashes = given.flag("autostash", rebases and config.flag("rebase.autostash"))
    if rebases and head and not stashes:
        check_clean(repo, "pull with rebase", 128, "please commit or stash them.")
    fork = _fork(repo, given) if rebases else None
    try:
        status = fetch_remotes(repo, given, action)
    except Exit as stop:
        raise Exit(1, str(stop)) from None
    if status:
        return 1
    if not (given.operands or config.subsections("remote") or upstream_of(repo, repo.branch or "")) or not (
        sources := fetched_heads(repo)
    ):
        raise Exit(1, _nothing_to_merge(repo, given, rebases))
    theirs = repo.objects.peeled(sources[0][1], "commit") or ""
    is_forward = head is None or is_ancestor(repo, head, theirs)
    if head and not is_forward and not is_ancestor(repo, theirs, head):
        if "ff-only" in given:
            raise Fatal("Not possible to fast-forward, aborting.")
        if not setting and "ff" not in given and not given.denied("ff"):
            git.hint(_DIVERGENT)
            raise Fatal("Need to specify how to reconcile divergent branches.")
    if rebases and not is_forward:
        git.env["GIT_REFLOG_ACTION"] = action
        words = [f"--{name}" for name in ("quiet", "signoff") if name in given] + [
            f"-X{word}" for word in given.texts("strategy-option")
        ]
        words += ["--autostash" if stashes else "--no-autostash"] + ["-i"][: setting in ("i", "interactive")]
        return rebase(git, [*words, "--onto", theirs, fork if fork and not is_ancestor(repo, fork, theirs) else theirs])
    forced = [("ff-only", ""), ("autostash", "" if stashes else None)] if rebases else []
    return Merge(
        repo, Given([*(event for event in given.events if event[0] != OPERAND), *forced]), sources, action
    ).run()


def _fork(repo: Repository, given: Given) -> str | None:
    """Where the branch left its upstream, found before the fetch can rewrite that."""
    words, branch = given.operands, repo.branch
    ref = (
        tracking_ref(repo, words[0], HEADS + words[1].removeprefix(HEADS))
        if words[1:]
        else branch and upstream_of(repo, branch)
    )
    return fork_point(repo, ref, repo.head) if ref and repo.head and repo.refs.get(ref) else None


def _nothing_to_merge(repo: Repository, given: Given, rebases: bool) -> str:
    followed = repo.config.text(f"branch.{repo.branch}.merge")
    if given.operands and repo.branch and given.operands[0] != repo.config.text(f"branch.{repo.branch}.remote"):
        return (
            f"You asked to pull from the remote '{given.operands[0]}', but did not specify\n"
            "a branch. Because this is not the default configured remote\n"
            "for your current branch, you must specify a branch on the command line."
        )
    if followed:
        return (
            f"Your configuration specifies to {'rebase against' if rebases else 'merge with'} the ref '{followed}'\n"
            "from the remote, but no such ref was fetched."
        )
    remote = default_remote(repo, None) if len(repo.config.subsections("remote")) == 1 else "<remote>"
    return no_upstream_text(
        repo, "rebase against" if rebases else "merge with", "pull", "git pull <remote> <branch>", remote
    )
