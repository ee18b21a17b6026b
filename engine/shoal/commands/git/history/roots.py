"""What keeps objects alive: refs, reflogs and indexes, in every work tree."""

from __future__ import annotations

from shoal.commands.git.dates import rough_date
from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.ancestry import hidden_by
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import SUBMODULE, ZERO
from shoal.commands.git.worktree.linked import checkouts


def expire_log(repo: Repository, ref: str, any_age: str | None = None, unreachable_age: str | None = None) -> None:
    """Drop the old entries of a reflog. The stash's never grow old by themselves."""

    def limit(typed: str | None, key: str, usual: str) -> int:
        text = typed or ("never" if ref == "refs/stash" else repo.config.text(key, usual))
        if (moment := rough_date(repo.git, text)) is None:
            raise Fatal(f"'{text}' is not a valid timestamp")
        return moment

    oldest = limit(any_age, "gc.reflogexpire", "90 days")
    oldest_lost = limit(unreachable_age, "gc.reflogexpireunreachable", "30 days")
    entries = repo.refs.log(ref)
    kept = [entry for entry in entries if entry.who.time > oldest and repo.objects.has(entry.new)]
    if doubtful := [entry.new for entry in kept if entry.who.time <= oldest_lost]:
        values = repo.refs.all().values() if ref == "HEAD" else filter(None, [repo.refs.get(ref)])
        tips = [commit for oid in values if (commit := repo.objects.peeled(oid, "commit"))]
        reached = hidden_by(repo, tips, doubtful)
        kept = [entry for entry in kept if entry.who.time > oldest_lost or entry.new in reached]
    if kept != entries:
        repo.refs.rewrite_log(ref, kept)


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
