"""What keeps objects alive: refs, reflogs and indexes, in every work tree."""

from __future__ import annotations

from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import SUBMODULE, ZERO
from shoal.commands.git.worktree.linked import checkouts


def roots_of(repo: Repository, *, with_logs: bool = True) -> dict[str, str]:
    """From each object to the name of something that holds it. What only a log names may be gone, and is left out."""
    roots: dict[str, str] = {}
    for each in checkouts(repo):
        other = Repository(repo.git, each.gitdir, None)
        roots |= {oid: name for name, oid in (*other.refs.all().items(), ("HEAD", other.head)) if oid}
        stages = (
            item
            for table in (other.index.conflicts, other.index.resolved)
            for items in table.values()
            for item in items
        )
        items = (*(entry.item for entry in other.index.entries.values()), *stages)
        roots |= {item.oid: "index" for item in items if item.mode not in (0, SUBMODULE) and item.oid not in roots}
        logged = {
            oid for name in other.refs.logged() if with_logs for entry in other.refs.log(name) for oid in entry[:2]
        }
        logged |= {other.read(name).strip() for name in ("MERGE_AUTOSTASH", "rebase-merge/autostash")} - {""}
        roots |= {oid: "reflog" for oid in logged - {ZERO} if oid not in roots and repo.objects.has(oid)}
    return roots
