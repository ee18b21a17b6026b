"""Putting uncommitted work away as a commit, and bringing it back."""

from __future__ import annotations

from collections.abc import Sequence

from shoal.commands.git.errors import Exit, Refused
from shoal.commands.git.identity import identify
from shoal.commands.git.merging.contents import MergeOptions
from shoal.commands.git.merging.trees import check_out_merge, merge_trees
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import EMPTY_TREE, commit_bytes
from shoal.commands.git.store.trees import differences, edited, files_of
from shoal.commands.git.worktree.checkout import WouldLose, reset_hard, reset_index
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.commands.git.worktree.scan import Scan, needs_merge, staged_changes

STASH = "refs/stash"


def make_stash(
    repo: Repository,
    spec: Pathspec,
    message: str = "",
    untracked: Sequence[str] | None = None,
    *,
    staged_only: bool = False,
) -> str:
    """A commit of the work tree, whose parents are HEAD, the index, and any untracked files."""
    git, objects, work, head = repo.git, repo.objects, repo.work, repo.head or ""
    if repo.index.conflicts:
        git.put(needs_merge(repo))
        raise Exit(1)
    people = [identify(git, repo.config, role, strict=False) for role in ("author", "committer")]
    branch = repo.branch or "(no branch)"
    where = f"{branch}: {repo.summary(head)}"

    def commit(tree: str, parents: list[str], text: str) -> str:
        return objects.write("commit", commit_bytes(tree, parents, people[0], people[1], text))

    def with_files(tree: str, paths: Sequence[str]) -> str:
        items = {path: work.item(path, work.lstat(path), repo.index.item(path), store=True) for path in paths}
        return edited(repo.process, objects, tree, items, objects.write)

    staged = repo.index.write_tree()
    parents = [head, commit(staged, [head], f"index on {where}\n")]
    if untracked is not None:
        parents.append(commit(with_files(EMPTY_TREE, untracked), [], f"untracked files on {where}\n"))
    unstaged = [
        path
        for path in spec.select(staged_changes(repo))
        if path not in repo.index and (inode := work.lstat(path)) and not inode.is_dir
    ]
    tree = staged if staged_only else with_files(staged, [*Scan(repo, spec).changed, *unstaged])
    return commit(tree, parents, f"On {branch}: {message}" if message else f"WIP on {where}")


def apply_stash(repo: Repository, oid: str, *, with_index: bool = False, quiet: bool = False) -> bool:
    """Whether it went cleanly."""
    git, stash = repo.git, repo.objects.commit(oid)
    base, staged, *others = map(repo.tree_of, stash.parents)
    if repo.index.conflicts:
        git.put(needs_merge(repo))
        raise Exit(1)
    now = index_tree = repo.index.write_tree()
    options = MergeOptions(
        "Version stash was based on" if base == now else "Updated upstream", "Stashed changes", "Stash base"
    )
    restages = with_index and staged not in (base, now)
    if restages:
        if (restaged := merge_trees(repo, base, now, staged, options)).conflicts:
            raise Refused("conflicts in index. Try without --index.")
        index_tree = restaged.tree
    merged = merge_trees(repo, base, now, stash.tree, options)
    is_clean = not merged.conflicts
    try:
        check_out_merge(repo, now, merged, saves=False)
        git.put(
            ""
            if quiet
            else "".join(line + "\n" for line in merged.messages or ["Already up to date."][: base == stash.tree])
        )
    except WouldLose as problem:
        git.tell(str(problem))
        is_clean = False
    if is_clean and restages:
        reset_index(repo, index_tree)
    elif is_clean:
        # New files stay staged, or they would be lost among the untracked.
        for path, old, _ in list(differences(repo.process, repo.objects, now, merged.tree)):
            if old.mode:
                repo.index.put(path, old)
    elif with_index:
        git.tell("Index was not unstashed.")
    repo.index.save()
    return all([*(_restore_untracked(repo, tree) for tree in others), is_clean])


def _restore_untracked(repo: Repository, tree: str) -> bool:
    is_clean = True
    for path, item in files_of(repo.process, repo.objects, tree).items():
        if repo.work.lstat(repo.work.obstacle(path) or path):
            repo.git.tell(f"{path} already exists, no checkout")
            is_clean = False
        else:
            repo.work.write(path, item)
    return is_clean or not repo.git.error("could not restore untracked files from stash")


def is_dirty(repo: Repository) -> bool:
    return bool(staged_changes(repo) or Scan(repo).changed)


def autostash(repo: Repository, file: str) -> None:
    """Put away whatever is uncommitted, and note it in a file of the git directory."""
    if is_dirty(repo):
        oid = make_stash(repo, Pathspec(repo), "autostash")
        repo.save(file, oid + "\n")
        repo.git.say(f"Created autostash: {repo.short(oid)}")
        repo.git.flush()
        reset_hard(repo, repo.tree_of(repo.head))
        repo.refs.set("HEAD", repo.head or "", "reset: moving to HEAD")


def apply_autostash(repo: Repository, file: str, *, only_keeps: bool = False) -> None:
    if not (oid := repo.read(file).strip()):
        return
    if not only_keeps and apply_stash(repo, oid, quiet=True):
        repo.git.tell("Applied autostash.")
    else:
        repo.refs.set(STASH, oid, "autostash")
        first = (
            "Autostash exists; creating a new stash entry."
            if only_keeps
            else "Applying autostash resulted in conflicts."
        )
        repo.git.tell(
            f"{first}\nYour changes are safe in the stash.\n"
            'You can run "git stash pop" or "git stash drop" at any time.'
        )
    repo.discard(file)
