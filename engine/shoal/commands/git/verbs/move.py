"""`git rm` and `git mv`."""

from __future__ import annotations

from shoal.commands.git.errors import Exit, Fatal
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.index import check_path
from shoal.commands.git.store.index_format import INTENT_TO_ADD
from shoal.commands.git.store.trees import lookup
from shoal.commands.git.worktree.pathspec import FROM_FILE, Pathspec, from_top, typed_paths
from shoal.text.paths import base_name, inside, within


@verb("rm [<options>] [--] <file>...", f"n,dry-run q,quiet cached f,force r ignore-unmatch {FROM_FILE}")
def rm(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    index, spec = repo.index, Pathspec(repo, typed_paths(repo, given, given.operands))
    if not spec:
        raise Fatal("No pathspec was given. Which files should I remove?")
    index.check_unlocked()
    paths = spec.select(index.paths())
    unmatched = spec.unmatched(paths)
    for pattern in spec.patterns:
        if pattern in unmatched and "ignore-unmatch" not in given:
            raise Fatal(f"pathspec '{pattern.word}' did not match any files")
        if "r" not in given and pattern not in unmatched and not pattern.is_wild and pattern.path not in index:
            raise Fatal(f"not removing '{pattern.word}' recursively without -r")
    if "force" not in given:
        _check_nothing_is_lost(repo, paths, "cached" in given)
    for path in paths:
        if "quiet" not in given:
            git.say(f"rm '{path}'")
        if "dry-run" not in given:
            index.remove(path)
            if "cached" not in given:
                repo.work.remove(path)
    index.save()
    return 0


def _check_nothing_is_lost(repo: Repository, paths: list[str], keeps_files: bool) -> None:
    index, tree = repo.index, repo.tree_of(repo.head)
    both, staged, edited = list[str](), list[str](), list[str]()
    for path in paths:
        if path in index.entries and repo.work.lstat(path):
            is_staged, is_edited = (
                lookup(repo.objects, tree, path) != index.item(path),
                repo.work.is_changed(index, path),
            )
            if is_staged and is_edited and not (keeps_files and index.entries[path].flags & INTENT_TO_ADD):
                both.append(path)
            elif (is_staged or is_edited) and not keeps_files:
                (staged if is_staged else edited).append(path)
    usual = "(use --cached to keep the file, or -f to force removal)"
    complaints = [
        f"error: the following {'file has' if len(listed) == 1 else 'files have'} {fault}:\n"
        + "".join(f"    {path}\n" for path in listed)
        + advice
        for listed, fault, advice in (
            (both, "staged content different from both the\nfile and the HEAD", "(use -f to force removal)"),
            (staged, "changes staged in the index", usual),
            (edited, "local modifications", usual),
        )
        if listed
    ]
    if complaints:
        raise Exit(1, "\n".join(complaints))


def _objection(repo: Repository, source: str, target: str, forced: bool) -> str | None:
    index, inode, victim = repo.index, repo.work.lstat(source), repo.work.lstat(target.rstrip("/"))
    if inode is None:
        return "bad source"
    if within(target, source):
        return "can not move directory into itself"
    if inode.is_dir and victim:
        return "cannot move directory over file"
    if source not in index and not index.under(source):
        return "source directory is empty" if inode.is_dir else "not under version control"
    if source in index.conflicts or not index.conflicts.keys().isdisjoint(index.under(source)):
        return "conflicted"
    if victim and (not forced or victim.is_dir):
        return "Cannot overwrite" if forced else "destination exists"
    return "destination directory does not exist" if target.endswith("/") and not inode.is_dir else None


@verb("mv [<options>] <source>... <destination>", "v,verbose n,dry-run f,force k")
def mv(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    index, work = repo.index, repo.work
    *sources, destination = (from_top(repo, word) for word in given.expect(2, 1 << 30))
    index.check_unlocked()
    is_folder = git.fs.is_dir(work.top + destination)
    if len(sources) > 1 and not is_folder:
        raise Fatal(f"destination '{destination}' is not a directory")
    moves: dict[str, str] = {}
    for source in sources:
        target = (
            inside(destination, base_name(source))
            if is_folder
            else destination + "/" * given.operands[-1].endswith("/")
        )
        if "dry-run" in given:
            git.say(f"Checking rename of '{source}' to '{target}'")
        why = (
            "multiple sources for the same target"
            if target in moves
            else _objection(repo, source, target, "force" in given)
        )
        if why and "k" not in given:
            raise Fatal(f"{why}, source={source}, destination={target}")
        moves.update({} if why else {target.rstrip("/"): source})
    try:
        for target, source in moves.items():
            renamed = {path: target + path[len(source) :] for path in index.under(source) or [source]}
            if given.any("verbose", "dry-run"):
                git.put("".join(f"Renaming {old} to {new}\n" for old, new in ({source: target} | renamed).items()))
            if "dry-run" not in given:
                _move(repo, source, target, renamed)
    finally:
        index.save()
    return 0


def _move(repo: Repository, source: str, target: str, renamed: dict[str, str]) -> None:
    index, work = repo.index, repo.work
    if work.obstacle(target):
        raise Fatal(f"renaming '{source}' failed: No such file or directory")
    entries = {old: index.entries[old] for old in renamed}
    for old, new in renamed.items():
        check_path(new, entries[old].item)
    repo.git.fs.rename(work.top + source, work.top + target)
    work.forget()
    for old, new in renamed.items():
        index.remove(old)
        index.put(new, entries[old].item, None, entries[old].flags)
