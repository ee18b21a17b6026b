"""The plumbing for refs."""

from __future__ import annotations

from shoal.commands.git.errors import Fatal, Refused
from shoal.commands.git.history.ref_list import LIST_OPTIONS, RefList
from shoal.commands.git.history.revisions import need_object
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.objects import ZERO
from shoal.commands.git.store.refs import HEADS, TAGS, is_full_name
from shoal.text.ignore_rules import parse_rule


@verb("for-each-ref [<options>] [<pattern>...]", f"{LIST_OPTIONS} count=")
def for_each_ref(git: Git, given: Given) -> int:
    repo = open_repository(git)
    listing, refs = RefList(repo, given), repo.refs.all()
    if given.operands:
        prefixes = tuple(word.rstrip("/") + "/" for word in given.operands)
        rules = [
            rule
            for word in given.operands
            if (rule := parse_rule("/" + word, "ignore-case" in given, budget=git.process))
        ]
        refs = {
            name: oid
            for name, oid in refs.items()
            if name.startswith(prefixes) or any(rule.matches(name.split("/"), git.process) for rule in rules)
        }
    template = "%(objectname) %(objecttype)\t%(refname)" if "format" not in given else given.text("format") or ""
    for name, oid in listing.chosen(refs)[: given.number("count", 0) or None]:
        git.say(listing.formatted(template, name, oid))
    return 0


@verb("show-ref [<options>] [<pattern>...]", "q,quiet verify head d,dereference s,hash? abbrev? tags heads")
def show_ref(git: Git, given: Given) -> int:
    repo = open_repository(git)
    if "verify" in given:
        refs = {name: repo.refs.get(name) for name in given.operands}
    else:
        prefixes = tuple(prefix for option, prefix in (("heads", HEADS), ("tags", TAGS)) if option in given) or (
            "refs/",
        )
        endings = tuple(f"/{word}" for word in given.operands) or ("",)
        refs = {"HEAD": repo.head} if "head" in given and repo.head else {}
        refs |= {
            name: oid
            for name, oid in repo.refs.all().items()
            if name.startswith(prefixes) and f"/{name}".endswith(endings)
        }
    for name, oid in refs.items():
        if oid is None and "quiet" not in given:
            raise Fatal(f"'{name}' - not a valid ref")
        if oid is not None and "quiet" not in given:
            peeled = repo.objects.peeled(oid) if "dereference" in given else oid
            for each, label in [
                (oid, "" if "hash" in given else f" {name}"),
                *([(peeled or oid, f" {name}^{{}}")] if peeled != oid else []),
            ]:
                length = given.number("hash", given.number("abbrev", 0))
                git.say((repo.short(each, length) if length or "abbrev" in given else each) + label)
    return int(not refs or None in refs.values())


def _value(repo: Repository, word: str | None) -> str | None:
    return None if word is None else need_object(repo, word, "{}: not a valid SHA1") if word else ZERO


def _check(repo: Repository, name: str, new: str | None, old: str | None) -> None:
    now = repo.refs.get(name) or ZERO
    if not is_full_name(name):
        raise Fatal(f"refusing to update ref with bad name '{name}'")
    if old not in (None, now):
        why = (
            "reference already exists"
            if old == ZERO
            else f"unable to resolve reference '{name}'"
            if now == ZERO
            else f"is at {now} but expected {old}"
        )
        raise Fatal(f"cannot lock ref '{name}': {why}")
    if new and new != ZERO and not repo.objects.has(new):
        raise Fatal(f"cannot update ref '{name}': trying to write ref '{name}' with nonexistent object {new}")
    if new and new != ZERO and (name == "HEAD" or name.startswith(HEADS)) and repo.objects.kind(new) != "commit":
        raise Fatal(f"cannot update ref '{name}': trying to write non-commit object {new} to branch '{name}'")


@verb(
    "update-ref [<options>] (-d <refname> [<old-val>] | <refname> <new-val> [<old-val>] | --stdin)",
    "m= d no-deref stdin create-reflog",
)
def update_ref(git: Git, given: Given) -> int:
    repo = open_repository(git)
    if "stdin" in given:
        commands = [
            line.split(" ")
            for line in git.split(git.decoded(git.stdin()))
            if line not in ("start", "prepare", "commit")
        ]
    else:
        commands = [["delete", *given.expect(1, 2)] if "d" in given else ["update", *given.expect(2, 3)]]
    updates = []
    for action, *words in commands:
        if action not in ("update", "create", "delete", "verify") or not words:
            raise Fatal(f"unknown command: {' '.join([action, *words])}")
        values = [*(_value(repo, word) for word in words[1:]), None, None]
        new, old = {"update": values[:2], "create": [values[0], ZERO], "delete": [ZERO, values[0]]}.get(
            action, [None, values[0] or ZERO]
        )
        try:
            _check(repo, words[0], new, old)
        except Fatal as problem:
            if "stdin" in given:
                raise
            raise (
                Refused(problem.message)
                if "d" in given
                else Fatal(f"update_ref failed for ref '{words[0]}': {problem.message}")
            ) from None
        updates.append((words[0], new))
    for name, new in updates:
        if new == ZERO:
            repo.refs.delete(name if "no-deref" in given else repo.refs.follow(name)[0])
        elif new:
            if "create-reflog" in given and not repo.refs.has_log(name):
                repo.refs.rewrite_log(name, [])
            repo.refs.set(name, new, given.text("m") or "", follow="no-deref" not in given)
    return 0


@verb("symbolic-ref [<options>] <name> [<ref>]", "q,quiet d,delete short m=")
def symbolic_ref(git: Git, given: Given) -> int:
    repo = open_repository(git)
    name, *new = given.expect(1, 2)
    if new:
        if not new[0].startswith("refs/") or not is_full_name(new[0]):
            raise Fatal(
                f"Refusing to point {name} outside of refs/"
                if is_full_name(f"refs/{new[0]}")
                else f"Refusing to set '{name}' to invalid ref '{new[0]}'"
            )
        repo.refs.point(name, new[0], given.text("m") or " ")
    elif repo.refs.target(name) is None:
        if "quiet" in given:
            return 1
        raise Fatal(f"ref {name} is not a symbolic ref")
    elif "delete" in given:
        if name == "HEAD":
            raise Fatal("deleting 'HEAD' is not allowed")
        repo.refs.delete(name)
    else:
        target = repo.refs.follow(name)[0]
        git.say(repo.refs.shorten(target) if "short" in given else target)
    return 0
