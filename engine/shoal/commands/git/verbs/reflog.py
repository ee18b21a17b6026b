"""`git reflog`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from shoal.commands.git.errors import Refused
from shoal.commands.git.history.revisions import log_named
from shoal.commands.git.history.roots import expire_log
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.objects import ZERO
from shoal.commands.git.verbs.log import log


def reflog(git: Git, words: Sequence[str]) -> int:
    action = words[0] if words else ""
    if action in ("expire", "delete"):
        return (_expire if action == "expire" else _delete)(git, words[1:])
    if action == "exists":
        return int(not open_repository(git).refs.has_log(words[-1]))
    return log(git, ["-g", "--abbrev-commit", "--pretty=oneline", *words[action == "show" :]])


def drop_entry(repo: Repository, ref: str, number: int, *, rewrites: bool = True, moves_ref: bool = True) -> None:
    """Entries count from the newest."""
    entries = repo.refs.log(ref)
    if number < len(entries):
        at = len(entries) - 1 - number
        del entries[at]
        if rewrites and at < len(entries):
            entries[at] = entries[at]._replace(old=entries[at - 1].new if at else ZERO)
        if moves_ref and entries:
            repo.refs.set(ref, entries[-1].new)
        repo.refs.rewrite_log(ref, entries)


@verb("reflog delete [--rewrite] [--updateref] <ref>@{<specifier>}...", "rewrite updateref")
def _delete(git: Git, given: Given) -> int:
    repo = open_repository(git)
    for word in given.expect(1, 1 << 30):
        if not (found := re.fullmatch(r"(.*)@\{([0-9]{1,9})\}", word)) or not (ref := log_named(repo, found[1])):
            raise Refused(f"not a reflog: {word}", 255)
        drop_entry(repo, ref, int(found[2]), rewrites="rewrite" in given, moves_ref="updateref" in given)
    return 0


@verb(
    "reflog expire [--expire=<time>] [--expire-unreachable=<time>] [--all | <refs>...]",
    "expire= expire-unreachable= all n,dry-run",
)
def _expire(git: Git, given: Given) -> int:
    repo = open_repository(git)
    for name in repo.refs.logged() if "all" in given else given.operands:
        if not (ref := log_named(repo, name)):
            raise Refused(f"{name} points nowhere!", 255)
        if "dry-run" not in given:
            expire_log(repo, ref, given.text("expire"), given.text("expire-unreachable"))
    return 0
