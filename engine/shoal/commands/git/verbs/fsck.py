"""`git fsck`."""

from __future__ import annotations

from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.roots import roots_of
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import is_safe_path
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.objects import SUBMODULE, object_id, tree_bytes

Links = list[tuple[str, str]]  # each a kind and an id


def _examined(repo: Repository, oid: str) -> tuple[str, Links]:
    objects = repo.objects
    kind, data = objects.read(oid)
    if (actual := object_id(kind, data)) != oid:
        raise Fatal(f"{actual}: hash-path mismatch, found at: {oid}")
    if kind == "commit":
        commit = objects.commit(oid)
        if not commit.header("author") or not commit.header("committer"):
            raise Fatal(f"in commit {oid}: missingAuthor: invalid format")
        return kind, [("tree", commit.tree), *(("commit", parent) for parent in commit.parents)]
    if kind == "tree":
        items = objects.tree(oid)
        if not all(map(is_safe_path, items)):
            repo.git.tell(f"warning in tree {oid}: hasDotgit: contains '.git', '.' or '..'")
        elif tree_bytes(repo.process, items) != data:
            repo.git.tell(f"warning in tree {oid}: not properly sorted, or has bad file modes")
        return kind, [(item.kind, item.oid) for item in items.values() if item.mode != SUBMODULE]
    return kind, [(objects.tag(oid).kind, objects.tag(oid).target)] if kind == "tag" else []


@verb("fsck [<options>]", "unreachable dangling reflogs full connectivity-only strict lost-found progress")
def fsck(git: Git, given: Given) -> int:
    repo, status = open_repository(git), 0
    found: dict[str, tuple[str, Links]] = {}
    for oid in repo.objects.every():
        try:
            found[oid] = _examined(repo, oid)
            git.process.reserve(400 + 80 * len(found[oid][1]))
        except Fatal as problem:
            status = git.error(f"{problem.message}\nerror: {oid}: object corrupt or missing")
    if repo.head is None:
        git.tell(
            f"notice: HEAD points to an unborn branch ({repo.branch})"
            + ("" if repo.refs.all() else "\nnotice: No default references")
        )
    roots, reached = roots_of(repo, with_logs=given.flag("reflogs", "lost-found" not in given)), set()
    for oid, name in roots.items():
        if oid not in found and name != "index":
            status |= 2 * git.error(f"{name}: invalid sha1 pointer {oid}")
    todo = [("blob", oid) for oid, name in roots.items() if oid in found or name == "index"]
    while todo:
        git.tick()
        kind, oid = todo.pop()
        if oid not in reached:
            reached.add(oid)
            if oid in found:
                todo += found[oid][1]
            elif not repo.objects.has(oid) or repo.objects.is_stored(oid):
                git.say(f"missing {kind} {oid}")
                status |= 2
    used = {target for oid, (_, links) in found.items() if oid not in reached for _, target in links}
    for oid, (kind, _) in found.items():
        if oid not in reached and "unreachable" in given:
            git.say(f"unreachable {kind} {oid}")
        elif oid not in reached and oid not in used:
            git.put(f"dangling {kind} {oid}\n" if given.flag("dangling", True) else "")
            if "lost-found" in given:
                git.save(
                    repo.path(f"lost-found/{'commit' if kind == 'commit' else 'other'}/{oid}"),
                    repo.objects.blob(oid) if kind == "blob" else oid + "\n",
                )
    return status
