"""`git worktree`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import count

from shoal.commands.git.errors import Exit, Fatal
from shoal.commands.git.history.branches import check_new_branch, create_branch, remote_namesake
from shoal.commands.git.history.revisions import commit_named, need_commit, spelled_out
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, Verb, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.objects import ZERO
from shoal.commands.git.store.refs import HEADS, plain_name
from shoal.commands.git.worktree.checkout import reset_hard
from shoal.commands.git.worktree.ignores import Ignores
from shoal.commands.git.worktree.linked import Checkout, check_not_held, checkouts
from shoal.commands.git.worktree.scan import Scan, staged_changes
from shoal.text.paths import base_name, inside, normal


@verb("worktree add [<options>] <path> [<commit-ish>]", "f,force b= B= d,detach checkout lock q,quiet track")
def _add(git: Git, given: Given) -> int:
    repo, (path, *rest) = open_repository(git), given.expect(1, 2)
    start, new = spelled_out(repo, rest[0]) if rest else "HEAD", given.text("b") or given.text("B")
    if not rest and not new and "detach" not in given:
        name = base_name(normal(git.process.cwd, path))
        start, new = (name, None) if repo.refs.get(HEADS + name) else ("HEAD", name)
    elif not new and not commit_named(repo, start) and (guess := remote_namesake(repo, start)):
        start, new = plain_name(guess), start
    oid = need_commit(repo, start, "not a valid object name: '{}'" if new else "invalid reference: {}")
    branch = new or (start if "detach" not in given and repo.refs.get(HEADS + start) else None)
    if "quiet" not in given:
        what = f"{'new branch' if new else 'checking out'} '{branch}'" if branch else f"detached HEAD {repo.short(oid)}"
        git.tell(f"Preparing worktree ({what})")
    if new:
        check_new_branch(repo, new, "B" in given)
    if git.fs.exists(path) and (not git.fs.is_dir(path) or git.names_in(path)):
        raise Fatal(f"'{path}' already exists")
    if branch and "force" not in given:
        check_not_held(repo, HEADS + branch, others_only=False)
    if new:
        create_branch(repo, new, start, given, oid)
    git.fs.makedirs(path)
    root = git.fs.realpath(path)
    stem = f"{repo.common}/worktrees/" + re.sub(r"^\.|[\x00-\x20~^:?*\[\\]", "-", base_name(root))
    gitdir = next(each for each in (f"{stem}{number or ''}" for number in count()) if not git.fs.exists(each))
    files = {"gitdir": f"{root}/.git", "commondir": "../..", "HEAD": f"ref: {HEADS}{branch}" if branch else oid}
    for name, text in (files | ({"locked": "added with --lock"} if "lock" in given else {})).items():
        git.save(f"{gitdir}/{name}", text + "\n")
    git.save(f"{root}/.git", f"gitdir: {gitdir}\n")
    if not given.flag("checkout", True):
        return 0
    linked = Repository(git, gitdir, root)
    reset_hard(linked, linked.tree_of(oid))
    git.put("" if "quiet" in given else f"HEAD is now at {repo.summary(oid)}\n")
    return linked.hook("post-checkout", ZERO, oid, "1")


def _is_locked(git: Git, each: Checkout) -> bool:
    return git.fs.exists(f"{each.gitdir}/locked")


def _is_lost(git: Git, each: Checkout) -> bool:
    return not git.fs.exists(f"{each.root}/.git") and not _is_locked(git, each)


@verb("worktree list [--porcelain]", "porcelain")
def _list(git: Git, given: Given) -> int:
    repo = open_repository(git)
    every = checkouts(repo)
    width = max(len(each.root) for each in every) + 1
    for each in every:
        head = Repository(git, each.gitdir, None).head or ZERO
        notes = (
            ["locked"]
            if _is_locked(git, each)
            else ["prunable"]
            if each is not every[0] and _is_lost(git, each)
            else []
        )
        if "porcelain" in given:
            lines = ["bare"] if each.is_bare else [f"HEAD {head}", f"branch {each.ref}" if each.ref else "detached"]
            git.say("\n".join([f"worktree {each.root}", *lines, *notes, ""]))
        else:
            state = (
                "(bare)"
                if each.is_bare
                else f"{repo.short(head)} " + (f"[{plain_name(each.ref)}]" if each.ref else "(detached HEAD)")
            )
            git.say(" ".join([each.root.ljust(width), state, *notes]))
    return 0


def _linked(repo: Repository, word: str, locked_too: bool = True) -> Checkout:
    every = checkouts(repo)
    found = [each for each in every if each.root == normal(repo.process.cwd, word)] or [
        each for each in every if each.root.endswith(f"/{word}")
    ]
    if len(found) != 1 or found[0] is every[0]:
        raise Fatal(f"'{word}' is {'a main' if len(found) == 1 else 'not a'} working tree")
    if not locked_too and _is_locked(repo.git, found[0]):
        raise Fatal("cannot remove a locked working tree;\nuse 'remove -f -f' to override or unlock first")
    return found[0]


def _forget(repo: Repository, each: Checkout) -> None:
    repo.git.delete(each.gitdir)
    if not repo.git.names_in(folder := f"{repo.common}/worktrees"):
        repo.git.delete(folder)


@verb("worktree remove [-f] <worktree>", "f,force")
def _remove(git: Git, given: Given) -> int:
    repo, (word,) = open_repository(git), given.expect(1, 1)
    each = _linked(repo, word, len(given.texts("force")) > 1)
    if git.fs.exists(each.root):
        if normal(each.root, git.text(f"{each.root}/.git")[8:].strip()) != each.gitdir:
            raise Fatal(
                f"validation failed, cannot remove working tree: '{each.root}/.git' does not point back to "
                f"'{each.gitdir}'"
            )
        linked = Repository(git, each.gitdir, each.root)
        if "force" not in given and (
            (scan := Scan(linked)).changed or staged_changes(linked) or scan.others(Ignores(linked)).grouped()
        ):
            raise Fatal(f"'{word}' contains modified or untracked files, use --force to delete it")
        git.delete(each.root)
    _forget(repo, each)
    return 0


@verb("worktree prune [-n] [-v]", "n,dry-run v,verbose")
def _prune(git: Git, given: Given) -> int:
    repo = open_repository(git)
    for each in (each for each in checkouts(repo)[1:] if _is_lost(git, each)):
        if given.any("verbose", "dry-run"):
            git.tell(f"Removing worktrees/{base_name(each.gitdir)}: gitdir file points to non-existent location")
        if "dry-run" not in given:
            _forget(repo, each)
    return 0


@verb("worktree move <worktree> <new-path>")
def _move(git: Git, given: Given) -> int:
    word, target = given.expect(2, 2)
    each = _linked(open_repository(git), word, False)
    target = inside(target, base_name(each.root)) if git.fs.is_dir(target) else target
    if git.fs.exists(target):
        raise Fatal(f"'{target}' already exists")
    git.fs.rename(each.root, target)
    git.save(f"{each.gitdir}/gitdir", f"{git.fs.realpath(target)}/.git\n")
    return 0


@verb("worktree lock [--reason <string>] <worktree>", "reason=")
def _lock(git: Git, given: Given) -> int:
    if _is_locked(git, each := _linked(open_repository(git), given.expect(1, 1)[0])):
        raise Fatal(f"'{given.operands[0]}' is already locked")
    git.save(f"{each.gitdir}/locked", given.text("reason") or "")
    return 0


@verb("worktree unlock <worktree>")
def _unlock(git: Git, given: Given) -> int:
    if not _is_locked(git, each := _linked(open_repository(git), given.expect(1, 1)[0])):
        raise Fatal(f"'{given.operands[0]}' is not locked")
    git.delete(f"{each.gitdir}/locked")
    return 0


_ACTIONS: dict[str, Verb] = {
    "add": _add,
    "list": _list,
    "remove": _remove,
    "prune": _prune,
    "move": _move,
    "lock": _lock,
    "unlock": _unlock,
}


def worktree(git: Git, words: Sequence[str]) -> int:
    if not words or words[0] not in _ACTIONS:
        raise Exit(129, f"error: need a subcommand\nusage: git worktree ({' | '.join(_ACTIONS)})")
    return _ACTIONS[words[0]](git, words[1:])
