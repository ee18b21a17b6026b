"""The names of objects, as gitrevisions(7) describes them."""

from __future__ import annotations

import re

from shoal.commands.git.dates import rough_date, show_date
from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.ancestry import newest_first
from shoal.commands.git.names import LONGEST_PATH
from shoal.commands.git.remotes.refspecs import push_target_of, upstream_of
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import KINDS, ZERO
from shoal.commands.git.store.refs import HEADS, expansions
from shoal.commands.git.store.trees import lookup
from shoal.commands.git.worktree.pathspec import from_top

_BASE = re.compile(r"(?:@\{[^}]*+\}|[^~^])*+")
_STEP = re.compile(r"\^\{([^}]*+)\}|([~^])([0-9]{0,9})")
_BEFORE_PATH = re.compile(r"((?:\{[^}]*+\}|[^:{])++):(.*)", re.DOTALL)
_AT = re.compile(r"(.*)@\{([^{}]*+)\}")
SEPARATE_ADVICE = (
    "Use '--' to separate paths from revisions, like this:\n'git <command> [<revision>...] -- [<file>...]'"
)


def unknown_argument(word: str) -> Fatal:
    return Fatal(f"ambiguous argument '{word}': unknown revision or path not in the working tree.\n{SEPARATE_ADVICE}")


def previous_checkout(repo: Repository, number: int = 1) -> str | None:
    moves = (re.match(r"checkout: moving from (\S++) to ", entry.message) for entry in reversed(repo.refs.log("HEAD")))
    names = [move[1] for move in moves if move]
    return names[number - 1] if 0 < number <= len(names) else None


def _followed(repo: Repository, name: str, pushing: bool) -> str:
    branch = repo.branch if name in ("", "HEAD", "@") else name
    if branch is None:
        raise Fatal("HEAD does not point to a branch")
    if found := (push_target_of if pushing else upstream_of)(repo, branch):
        return found
    if not repo.refs.get(HEADS + branch):
        raise Fatal(f"no such branch: '{branch}'")
    if merged := repo.config.text(f"branch.{branch}.merge"):
        raise Fatal(f"upstream branch '{merged}' not stored as a remote-tracking branch")
    raise Fatal(f"no upstream configured for branch '{branch}'")


def spelled_out(repo: Repository, name: str) -> str:
    """With `@`, `@{-1}` and `@{upstream}` replaced by the names that they stand for."""
    if found := _AT.fullmatch(name):
        if not found[1] and re.fullmatch(r"-[0-9]{1,9}", found[2]):
            return previous_checkout(repo, -int(found[2])) or name
        if found[2].lower() in ("u", "upstream", "push"):
            return repo.refs.shorten(_followed(repo, spelled_out(repo, found[1]), found[2].lower() == "push"))
    return "HEAD" if name == "@" else name


def ref_named(repo: Repository, name: str) -> str | None:
    """The full name of the ref that a name means, before any symbolic ref is followed."""
    return next(filter(repo.refs.get, expansions(spelled_out(repo, name))), None)


def log_named(repo: Repository, name: str) -> str | None:
    return ref_named(repo, name) if name else repo.refs.follow("HEAD")[0]


def _logged(repo: Repository, name: str, when: str) -> str | None:
    if (ref := log_named(repo, name)) is None or not (log := repo.refs.log(ref)):
        return None
    shown = name or ref.removeprefix(HEADS)
    if re.fullmatch(r"[0-9]{1,8}", when):
        if int(when) < len(log):
            return log[-1 - int(when)].new
        if int(when) == len(log) and log[0].old != ZERO:
            return log[0].old
        raise Fatal(f"log for '{shown}' only has {len(log)} entries")
    if (moment := rough_date(repo.git, when)) is None:
        return None
    if entry := next((entry for entry in reversed(log) if entry.who.time <= moment), None):
        return entry.new
    repo.git.warn(f"log for '{shown}' only goes back to {show_date(repo.git, *log[0].who[2:], 'rfc')}")
    return log[0].new if log[0].old == ZERO else log[0].old


def _plain(repo: Repository, name: str) -> str | None:
    if re.fullmatch(r"[0-9a-fA-F]{40}", name):
        return name.lower()
    name = spelled_out(repo, name)
    if re.fullmatch(r"[0-9a-f]{40}", name):
        return name
    if found := _AT.fullmatch(name):
        return None if found[2].startswith("-") else _logged(repo, found[1], found[2])
    if refs := repo.refs.expand(name):
        if len(refs) > 1 and repo.config.flag("core.warnambiguousrefs", True):
            repo.git.warn(f"refname '{name}' is ambiguous.")
        return repo.refs.get(refs[0])
    digits = name.rpartition("-g")[2].lower()
    candidates = repo.objects.starting_with(digits) if re.fullmatch(r"[0-9a-f]{4,40}", digits) else set()
    if len(candidates) > 1:
        candidates = {oid for oid in candidates if repo.objects.kind(oid) == "commit"} or candidates
    if len(candidates) > 1:
        repo.git.error(f"short object ID {digits} is ambiguous")
    return candidates.pop() if len(candidates) == 1 else None


def _with_message(repo: Repository, tips: list[str], text: str) -> str | None:
    from shoal.commands.git.matching import regex  # the patterns are slow to import

    pattern, negated = regex(repo.git, text[2:] if text.startswith("!-") else text.removeprefix("!")), text[:2] == "!-"
    commits = newest_first(repo, filter(None, (repo.objects.peeled(tip, "commit") for tip in tips)))
    return next((each.oid for each in commits if bool(pattern.search(repo.process, each.message)) != negated), None)


def _step(repo: Repository, oid: str, step: re.Match[str]) -> str | None:
    objects, (braced, sign, digits) = repo.objects, step.groups()
    if not objects.has(oid):
        return None
    if braced is not None:
        if braced.startswith("/"):
            return _with_message(repo, [oid], braced[1:])
        return oid if braced == "object" else objects.peeled(oid, braced) if braced in ("", *KINDS) else None
    commit, number = objects.peeled(oid, "commit"), int(digits or 1)
    for which in [] if not number else [number] if sign == "^" else (1 for _ in range(number)):
        if commit is None or len(parents := objects.commit(commit).parents) < which:
            return None
        commit = parents[which - 1]
    return commit


def _tree_path(repo: Repository, path: str) -> str:
    return from_top(repo, path) if path.startswith(("./", "../")) else path


def _staged(repo: Repository, text: str) -> str | None:
    stage, path = (int(text[0]), text[2:]) if re.match(r"[0-3]:", text) else (0, text)
    path = _tree_path(repo, path)
    item = repo.index.conflicts[path][stage - 1] if stage and path in repo.index.conflicts else repo.index.item(path)
    return item.oid if item.mode and bool(stage) == (path in repo.index.conflicts) else None


def resolve(repo: Repository, text: str) -> str | None:
    """A full id is given back whether or not there is such an object."""
    if len(text) > 2 * LONGEST_PATH:
        return None
    if text.startswith(":/") and len(text) > 2:
        return _with_message(repo, [*repo.refs.all().values(), *filter(None, [repo.head])], text[2:])
    if text.startswith(":"):
        return _staged(repo, text[1:])
    if found := _BEFORE_PATH.fullmatch(text):
        tree = tree_named(repo, found[1])
        item = lookup(repo.objects, tree, _tree_path(repo, found[2])) if tree else None
        return item.oid if item and item.mode else None
    base = _BASE.match(text)
    at = base.end() if base else 0
    oid = _plain(repo, text[:at]) if at else None
    while oid and at < len(text):
        if (step := _STEP.match(text, at)) is None:
            return None
        oid, at = _step(repo, oid, step), step.end()
    return oid


def commit_named(repo: Repository, text: str) -> str | None:
    return repo.objects.peeled(oid, "commit") if (oid := resolve(repo, text)) and repo.objects.has(oid) else None


def tree_named(repo: Repository, text: str) -> str | None:
    return repo.objects.peeled(oid, "tree") if (oid := resolve(repo, text)) and repo.objects.has(oid) else None


def need_commit(repo: Repository, text: str, failure: str = "Not a valid object name {}") -> str:
    if (oid := commit_named(repo, text)) is None:
        raise Fatal(failure.format(text))
    return oid


def need_tree(repo: Repository, text: str, failure: str = "Not a valid object name {}") -> str:
    if (oid := tree_named(repo, text)) is None:
        raise Fatal(failure.format(text))
    return oid


def need_object(repo: Repository, text: str, failure: str = "Not a valid object name {}") -> str:
    if (oid := resolve(repo, text)) is None:
        raise missing_path(repo, text) or Fatal(failure.format(text))
    return oid


def missing_path(repo: Repository, text: str) -> Fatal | None:
    """Why a name of the form `revision:path` names nothing."""
    if len(text) > 2 * LONGEST_PATH:
        return None
    if found := _BEFORE_PATH.fullmatch(text):
        name, path = found[1], _tree_path(repo, found[2])
        if (tree := tree_named(repo, name)) is None:
            return Fatal(f"invalid object name '{name}'.")
        if repo.prefix and lookup(repo.objects, tree, full := repo.prefix + path).mode:
            return Fatal(
                f"path '{full}' exists, but not '{path}'\nhint: Did you mean '{name}:{full}' aka '{name}:./{path}'?"
            )
        return Fatal(
            f"path '{path}' {'exists on disk, but not' if repo.git.fs.exists(path) else 'does not exist'} in '{name}'"
        )
    if found := re.fullmatch(r":(?:([0-3]):)?(\w.*)", text):
        if (path := found[2]) in repo.index:
            other = (
                0
                if path in repo.index.entries
                else [bool(item.mode) for item in repo.index.conflicts[path]].index(True) + 1
            )
            return Fatal(
                f"path '{path}' is in the index, but not at stage {found[1] or 0}\n"
                f"hint: Did you mean ':{other}:{path}'?"
            )
        if repo.git.fs.exists(path):
            return Fatal(f"path '{path}' exists on disk, but not in the index")
        return Fatal(f"path '{path}' does not exist (neither on disk nor in the index)")
    return None
