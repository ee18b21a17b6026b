"""`git stash`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from shoal.commands.git.diffs.pairs import by_path, tree_pairs
from shoal.commands.git.diffs.report import refined, show_pairs
from shoal.commands.git.diffs.settings import DIFF_OPTIONS, DiffSettings
from shoal.commands.git.errors import Exit, Fatal, Refused
from shoal.commands.git.history.revisions import commit_named, need_commit
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.contents import MergeOptions
from shoal.commands.git.merging.stashes import STASH, apply_stash, is_dirty, make_stash
from shoal.commands.git.merging.trees import merge_trees
from shoal.commands.git.options import Given, Verb, verb
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.objects import EMPTY_TREE
from shoal.commands.git.store.trees import differences, lookup
from shoal.commands.git.verbs.checkout import checkout
from shoal.commands.git.verbs.clean import clean
from shoal.commands.git.verbs.log import log
from shoal.commands.git.verbs.reflog import drop_entry
from shoal.commands.git.verbs.reset import forget_operation, move_head
from shoal.commands.git.worktree.checkout import index_changes, reset_hard, reset_index, write_files
from shoal.commands.git.worktree.ignores import Ignores
from shoal.commands.git.worktree.pathspec import FROM_FILE, Pathspec, typed_paths
from shoal.commands.git.worktree.scan import Scan, staged_changes
from shoal.commands.git.worktree.status_text import long_status

_SAVING = "k,keep-index S,staged q,quiet u,include-untracked a,all m,message="


@verb("stash [push] [<options>] [--] [<pathspec>...]", f"{_SAVING} {FROM_FILE}")
def _push(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    return _put_away(repo, given, Pathspec(repo, typed_paths(repo, given, given.operands)), given.text("message") or "")


@verb("stash save [<options>] [<message>]", _SAVING)
def _save(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    return _put_away(repo, given, Pathspec(repo), " ".join(given.operands) or given.text("message") or "")


def _put_away(repo: Repository, given: Given, spec: Pathspec, message: str) -> int:
    git, quiet = repo.git, "quiet" in given
    if (head := repo.head) is None:
        raise Exit(1, "" if quiet else "You do not have the initial commit yet")
    repo.index.check_unlocked()
    scan, takes_untracked = Scan(repo, spec), given.any("include-untracked", "all")
    if not takes_untracked and (unmatched := spec.unmatched(repo.index.paths())):
        names = [f":(prefix:{len(repo.prefix)}){repo.prefix}{each.word}" for each in unmatched]
        raise Exit(
            1,
            "".join(f"error: pathspec '{name}' did not match any file(s) known to git\n" for name in names)
            + "Did you forget to 'git add'?",
        )
    others = scan.others(Ignores(repo, standard="all" not in given)).files() if takes_untracked else []
    untracked, staged = [path for path in others if not path.endswith("/")], spec.select(staged_changes(repo))
    if not (untracked or scan.changed or staged):
        git.put("" if quiet else "No local changes to save\n")
        return 0
    if "staged" in given and not staged:
        raise Exit(1, "No staged changes")
    oid = make_stash(repo, spec, message, untracked if takes_untracked else None, staged_only="staged" in given)
    stash, tree = repo.objects.commit(oid), repo.tree_of(head)
    repo.refs.set(STASH, oid, stash.message)
    git.put("" if quiet else f"Saved working directory and index state {stash.message}\n")
    for path in untracked:
        repo.work.remove(path)
    if takes_untracked and not spec:
        clean(git, ["-fdq", *(["-x"] if "all" in given else []), ":/"])  # for the empty folders
        repo.work.forget()
    kept = repo.tree_of(stash.parents[1]) if "keep-index" in given else tree
    if "staged" in given:
        _remove_staged(repo, stash.tree, tree)
    elif spec:
        changed = {*scan.changed, *spec.select(index_changes(repo, kept))}
        write_files(repo, {path: lookup(repo.objects, kept, path) for path in changed})
        repo.index.save()
    else:
        reset_hard(repo, kept)
        move_head(repo, head, "HEAD")
        forget_operation(repo)
    return 0


def _remove_staged(repo: Repository, staged: str, tree: str) -> None:
    """Take the staged changes out of the files, and leave the rest."""
    files = repo.tree_of(make_stash(repo, Pathspec(repo)))
    if (merged := merge_trees(repo, staged, files, tree, MergeOptions("", ""))).conflicts:
        raise Exit(1, "Cannot remove worktree changes")
    write_files(repo, {path: item for path, _, item in differences(repo.process, repo.objects, files, merged.tree)})
    reset_index(repo, tree)
    repo.index.save()


def _chosen(repo: Repository, words: Sequence[str]) -> tuple[str, str]:
    """A stash's name and its commit."""
    if len(words) > 1:
        raise Exit(1, "Too many revisions specified:" + "".join(f" '{word}'" for word in words))
    if not words and not repo.refs.get(STASH):
        raise Exit(1, "No stash entries found.")
    name = f"{STASH}@{{{words[0] if words else 0}}}" if not words or words[0].isdecimal() else words[0]
    if (oid := commit_named(repo, name)) is None:
        raise Refused(f"{name} is not a valid reference")
    if len(repo.objects.commit(oid).parents) < 2:
        raise Fatal(f"'{name}' is not a stash-like commit")
    return name, oid


def _position(name: str) -> int:
    if not (found := re.fullmatch(r"(?:refs/)?stash(?:@\{([0-9]{1,9})\})?", name)):
        raise Refused(f"'{name}' is not a stash reference")
    return int(found[1] or 0)


def _forget(repo: Repository, name: str, oid: str, quiet: bool) -> None:
    drop_entry(repo, STASH, _position(name))
    if not repo.refs.log(STASH):
        repo.refs.delete(STASH)
    repo.git.put("" if quiet else f"Dropped {name} ({oid})\n")


def _bring_back(repo: Repository, name: str, oid: str, *, with_index: bool, quiet: bool, drops: bool) -> int:
    if drops:
        _position(name)
    is_clean = apply_stash(repo, oid, with_index=with_index, quiet=quiet)
    repo.git.put("" if quiet else long_status(repo))
    if drops and is_clean:
        _forget(repo, name, oid, quiet)
    elif drops:
        repo.git.say("The stash entry is kept in case you need it again.")
    return int(not is_clean)


def _applying(action: str) -> Verb:
    @verb(f"stash {action} [--index] [-q] [<stash>]", "q,quiet index")
    def run(git: Git, given: Given) -> int:
        repo = open_work_tree(git)
        return _bring_back(
            repo,
            *_chosen(repo, given.operands),
            with_index="index" in given,
            quiet="quiet" in given,
            drops=action == "pop",
        )

    return run


@verb("stash drop [-q] [<stash>]", "q,quiet")
def _drop(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    _forget(repo, *_chosen(repo, given.operands), "quiet" in given)
    return 0


@verb("stash branch <branchname> [<stash>]")
def _branch(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    new, *words = given.expect(1, 2)
    name, oid = _chosen(repo, words)
    if status := checkout(git, ["-b", new, repo.objects.commit(oid).parents[0]]):
        return status
    return _bring_back(open_work_tree(git), name, oid, with_index=True, quiet=False, drops="stash" in name)


@verb("stash show [-u] [<diff-options>] [<stash>]", f"{DIFF_OPTIONS} u,include-untracked only-untracked")
def _show(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    stash = repo.objects.commit(_chosen(repo, given.operands)[1])
    only_chooses = all(name in ("", "include-untracked", "only-untracked") for name, _ in given.events)
    settings = DiffSettings(repo, given, ["stat" if only_chooses else "patch"])
    pairs = [] if "only-untracked" in given else tree_pairs(repo, repo.tree_of(stash.parents[0]), stash.tree)
    if given.any("include-untracked", "only-untracked") and stash.parents[2:]:
        pairs = by_path(pairs + tree_pairs(repo, EMPTY_TREE, repo.tree_of(stash.parents[2])))
    return show_pairs(repo, settings, refined(repo, settings, pairs))


def _list(git: Git, words: Sequence[str]) -> int:
    return (
        log(git, ["--format=%gd: %gs", "-g", "--first-parent", *words, STASH, "--"])
        if open_work_tree(git).refs.get(STASH)
        else 0
    )


@verb("stash clear")
def _clear(git: Git, given: Given) -> int:
    given.expect(0, 0)
    open_work_tree(git).refs.delete(STASH)
    return 0


def _create(git: Git, words: Sequence[str]) -> int:
    repo = open_work_tree(git)
    if repo.head and is_dirty(repo):
        git.say(make_stash(repo, Pathspec(repo), " ".join(words)))
    return 0


@verb("stash store [-m <message>] [-q] <commit>", "m,message= q,quiet")
def _store(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    repo.refs.set(
        STASH, need_commit(repo, given.expect(1, 1)[0]), given.text("message") or 'Created via "git stash store".'
    )
    return 0


_ACTIONS: dict[str, Verb] = {
    "push": _push,
    "save": _save,
    "apply": _applying("apply"),
    "pop": _applying("pop"),
    "drop": _drop,
    "branch": _branch,
    "show": _show,
    "list": _list,
    "clear": _clear,
    "create": _create,
    "store": _store,
}


def stash(git: Git, words: Sequence[str]) -> int:
    if not words or words[0].startswith("-"):
        return _push(git, words)
    if words[0] not in _ACTIONS:
        raise Fatal(f"subcommand wasn't specified; 'push' can't be assumed due to unexpected token '{words[0]}'")
    return _ACTIONS[words[0]](git, words[1:])
