"""`git branch`."""

from __future__ import annotations

from shoal.commands.git.errors import Exit, Fatal
from shoal.commands.git.history.ancestry import is_ancestor
from shoal.commands.git.history.branches import check_new_branch, create_branch, followable
from shoal.commands.git.history.ref_list import FILTERS, LIST_OPTIONS, RefList
from shoal.commands.git.history.revisions import commit_named, spelled_out
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.remotes.refspecs import upstream_of
from shoal.commands.git.remotes.tracking import set_upstream, standing_of
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.refs import HEADS, REMOTES
from shoal.commands.git.worktree.linked import checkouts, holder_of
from shoal.commands.git.worktree.status_text import detached_text, rebased_branch
from shoal.commands.kit import display_width
from shoal.text.globs import compile_glob

_UPSTREAM_ADVICE = """
If you are planning on basing your work on an upstream
branch that already exists at the remote, you may need to
run "git fetch" to retrieve it.

If you are planning to push out a new local branch that
will track its remote counterpart, you may want to use
"git push -u" to set the upstream config as you push.
Disable this message with "git config advice.setUpstreamFailure false\""""


@verb(
    "branch [<options>] [<branch-name> [<start-point>]]",
    f"""{LIST_OPTIONS} v,verbose q,quiet t,track? u,set-upstream-to= unset-upstream r,remotes a,all d,delete D
    m,move M c,copy C l,list show-current f,force abbrev? no-column""",
)
def branch(git: Git, given: Given) -> int:
    repo = open_repository(git)
    forced, names = (
        given.any("force", "D", "M", "C"),
        [spelled_out(repo, word) if "@{-" in word else word for word in given.operands],
    )
    if given.any("delete", "D"):
        if not names:
            raise Fatal("branch name required")
        return max([_delete(repo, given, name, forced) for name in names])
    if "show-current" in given:
        git.put(f"{repo.branch}\n" if repo.branch else "")
    elif given.any("move", "M", "copy", "C"):
        _rename(repo, names, forced, given.any("copy", "C"))
    elif given.any("set-upstream-to", "unset-upstream"):
        _change_upstream(repo, given, names)
    elif not names or given.any("list", *FILTERS):
        _list(repo, given)
    elif given.any("all", "remotes"):
        raise Fatal(
            "The -a, and -r, options to 'git branch' do not take a branch name.\n"
            "Did you mean to use: -a|-r --list <pattern>?"
        )
    else:
        name, start = [*given.expect(1, 2), repo.branch or "HEAD"][:2]
        check_new_branch(repo, name, forced)
        create_branch(repo, name, start, given)
    return 0


def _delete(repo: Repository, given: Given, name: str, forced: bool) -> int:
    git, is_remote = repo.git, "remotes" in given
    ref, noun = (REMOTES + name, "remote-tracking branch") if is_remote else (HEADS + name, "branch")
    if holder := holder_of(repo, ref):
        return git.error(f"Cannot delete branch '{name}' checked out at '{holder}'")
    if (oid := repo.refs.get(ref)) is None:
        return git.error(f"{noun} '{name}' not found.")
    if not forced and not is_remote:
        upstream = upstream_of(repo, name)
        in_head = bool(repo.head and is_ancestor(repo, oid, repo.head))
        is_merged = is_ancestor(repo, oid, tip) if upstream and (tip := repo.refs.get(upstream)) else in_head
        if is_merged and not in_head:
            git.warn(
                f"deleting branch '{name}' that has been merged to\n         '{upstream}', but not yet merged to HEAD."
            )
        elif in_head and not is_merged:
            git.warn(
                f"not deleting branch '{name}' that is not yet merged to\n"
                f"         '{upstream}', even though it is merged to HEAD."
            )
        if not is_merged:
            return git.error(
                f"The branch '{name}' is not fully merged.\n"
                f"If you are sure you want to delete it, run 'git branch -D {name}'."
            )
    repo.refs.delete(ref)
    if not is_remote:
        repo.config_file.rename_section(f"branch.{name}", None)
    if "quiet" not in given:
        git.say(f"Deleted {noun} {name} (was {repo.short(oid)}).")
    return 0


def _rename(repo: Repository, names: list[str], forced: bool, copies: bool) -> None:
    if not 1 <= len(names) <= 2:
        raise Fatal(
            f"too many arguments for a {'copy' if copies else 'rename'} operation" if names else "branch name required"
        )
    old, new = names if len(names) == 2 else (repo.branch, names[0])
    if old is None:
        raise Fatal(f"cannot {'copy' if copies else 'rename'} the current branch while not on any.")
    source, oid = HEADS + old, repo.refs.get(HEADS + old)
    if oid is None and (copies or old != repo.branch):
        raise Fatal(f"No commit on branch '{old}' yet." if old == repo.branch else f"No branch named '{old}'.")
    target = source if old == new else check_new_branch(repo, new, forced)
    message = f"Branch: {'copied' if copies else 'renamed'} {source} to {target}"
    if oid:
        repo.refs.rename(source, target, message, keep=copies)
    if copies:
        for key, value, scope, _ in repo.config.settings:
            if scope == "local" and key.rpartition(".")[0] == f"branch.{old}":
                repo.config_file.add(f"branch.{new}.{key.rpartition('.')[2]}", value or "")
        return
    for each in checkouts(repo):
        if each.ref == source:
            Repository(repo.git, each.gitdir, None).refs.follow_rename(target, message)
    repo.config_file.rename_section(f"branch.{old}", f"branch.{new}")


def _change_upstream(repo: Repository, given: Given, names: list[str]) -> None:
    name, wanted = names[0] if names and names[0] != "HEAD" else repo.branch, given.text("set-upstream-to")
    if name is None:
        change = f"set upstream of HEAD to {wanted}" if wanted else "unset upstream of HEAD"
        raise Fatal(f"could not {change} when it does not point to any branch.")
    if wanted is None:
        if f"branch.{name}.merge" not in repo.config:
            raise Fatal(f"Branch '{name}' has no upstream information")
        repo.config_file.set(f"branch.{name}.remote", None)
        repo.config_file.set(f"branch.{name}.merge", None)
    elif not repo.refs.get(HEADS + name):
        raise Fatal(f"No commit on branch '{name}' yet." if name == repo.branch else f"branch '{name}' does not exist")
    elif upstream := followable(repo, wanted):
        set_upstream(repo, name, *upstream, "quiet" in given)
    elif commit_named(repo, wanted):
        raise Fatal(f"cannot set up tracking information; starting point '{wanted}' is not a branch")
    else:
        repo.git.tell(f"fatal: the requested upstream branch '{wanted}' does not exist")
        repo.advise("setUpstreamFailure", _UPSTREAM_ADVICE)
        raise Exit(128)


def _detached_label(repo: Repository) -> str:
    if (rebased := rebased_branch(repo)) is not None:
        return (
            "(no branch, rebasing "
            f"{rebased or 'detached HEAD ' + repo.short(repo.read('rebase-merge/orig-head').strip())})"
        )
    if repo.has("BISECT_LOG"):
        return f"(no branch, bisect started on {repo.read('BISECT_START').strip()})"
    return f"({detached_text(repo) or 'no branch'})"


def _list(repo: Repository, given: Given) -> None:
    listing, has_local = RefList(repo, given), "remotes" not in given or "all" in given
    refs = (repo.refs.all(HEADS) if has_local else {}) | (repo.refs.all(REMOTES) if given.any("all", "remotes") else {})
    if globs := [compile_glob(word, ignore_case="ignore-case" in given) for word in given.operands]:
        refs = {
            name: oid
            for name, oid in refs.items()
            if any(glob.matches(name.split("/", 2)[2], repo.process) for glob in globs)
        }
    rows = listing.chosen(refs, repo.config.text("branch.sort"))
    if has_local and repo.branch is None and repo.head and not globs:
        rows = listing.chosen({_detached_label(repo): repo.head}) + rows
    labels = {name: name.removeprefix(HEADS).removeprefix("refs/" if has_local else REMOTES) for name, _ in rows}
    width, verbosity = max(map(display_width, labels.values()), default=0), len(given.texts("verbose"))
    for name, oid in rows:
        if (template := given.text("format")) is not None:
            repo.git.say(listing.formatted(template, name, oid))
            continue
        mark = "*" if listing.field("HEAD", name, oid) == "*" else "+" if name in listing.checked_out else " "
        color = {"*": "green", "+": "cyan"}.get(mark, "red" if name.startswith(REMOTES) else "")
        line = f"{mark} " + listing.paint(
            color, labels[name] + " " * (width - display_width(labels[name]) if verbosity else 0)
        )
        if target := repo.refs.target(name):
            line += f" -> {repo.refs.shorten(target)}"
        elif verbosity:
            line += f" {oid if given.denied('abbrev') else repo.short(oid, given.number('abbrev', 0))} "
            line += f"({listing.checked_out[name]}) " if mark == "+" and verbosity > 1 else ""
            if standing := standing_of(repo, labels[name] if name.startswith(HEADS) else None):
                note = ": ".join(filter(None, [standing.upstream if verbosity > 1 else "", standing.brief]))
                line += note and f"[{note}] "
            line += repo.objects.commit(oid).subject
        repo.git.say(line)
