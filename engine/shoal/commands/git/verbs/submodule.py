"""`git submodule status`. Submodules are shown, but not fetched or updated."""

from __future__ import annotations

from shoal.commands.git.errors import Unsupported
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import relative
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import gitdir_of, open_work_tree
from shoal.commands.git.store.objects import SUBMODULE
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.text.codec import decode


@verb("submodule [status] [<path>...]", stops=True)
def submodule(git: Git, given: Given) -> int:
    repo, (action, *paths) = open_work_tree(git), given.operands or ["status"]
    if action != "status":
        raise Unsupported(f"submodule {action}")
    for path in Pathspec(repo, paths).select(repo.index.paths()):
        if (item := repo.index.item(path)).mode != SUBMODULE:
            continue
        name, folder = relative(path, repo.prefix), repo.work.top + path
        if gitdir_of(git, folder) is None:
            git.say(f"-{item.oid} {name}")
            continue
        head = repo.work.item(path, repo.work.lstat(path), item).oid
        tries = (
            git.run(["git", "describe", *words, head], folder, output="both")
            for words in ([], ["--tags"], ["--contains"], ["--all", "--always"])
        )
        described = next((decode(ran.output).strip() for ran in tries if not ran.status), "")
        git.say(f"{' ' if head == item.oid else '+'}{head} {name} ({described})")
    return 0
