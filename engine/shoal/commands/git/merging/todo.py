"""The list of steps of a rebase."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from shoal.commands.git.errors import Refused, Unsupported
from shoal.commands.git.history.messages import commented
from shoal.commands.git.history.revisions import commit_named
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Commit
from shoal.commands.git.store.refs import HEADS, is_full_name
from shoal.commands.git.worktree.linked import holder_of

_COMMANDS = {name[0]: name for name in "pick reword edit squash fixup break drop noop".split()} | {
    "x": "exec",
    "u": "update-ref",
}
_NOT_BUILT = ("l", "label", "t", "reset", "m", "merge")
_FIXING = re.compile(r"((?:(?:fixup|squash|amend)! )++)(.*)")
_HELP = """
Commands, which are run from top to bottom:
p, pick <commit> = use commit
r, reword <commit> = use commit, but edit the commit message
e, edit <commit> = use commit, but stop for amending
s, squash <commit> = use commit, but meld into previous commit
f, fixup [-C | -c] <commit> = like "squash", but keep only one message: the previous one, or with -C this one
x, exec <command> = run command (the rest of the line) using shell
b, break = stop here (continue rebase later with 'git rebase --continue')
d, drop <commit> = remove commit
u, update-ref <ref> = move the ref to this place, once the rebase is over

If you remove a line here THAT COMMIT WILL BE LOST.
However, if you remove everything, the rebase will be aborted.
"""


class BadSteps(Refused):
    """The list cannot be run until the user has mended it."""


class Step(NamedTuple):
    """`text` is a subject, or the command of an exec. `flag` is a fixup's."""

    command: str
    oid: str = ""
    text: str = ""
    flag: str = ""

    def line(self, name: str = "") -> str:
        return " ".join(filter(None, [self.command, self.flag, name or self.oid, self.text])) + "\n"

    @property
    def melds(self) -> bool:
        return self.command in ("squash", "fixup")


def parse_steps(repo: Repository, text: str, *, has_begun: bool = True) -> list[Step]:
    steps = []
    for number, line in enumerate(repo.git.split(text), 1):
        repo.process.reserve(300)
        word, rest = [*line.strip().split(None, 1), "", ""][:2]
        if not word or word.startswith("#"):
            continue
        if word in _NOT_BUILT:
            raise Unsupported(f"the rebase command '{word}'")
        command = _COMMANDS.get(word, word)
        flag, rest = (rest[:2], rest[3:]) if command == "fixup" and rest[:3] in ("-C ", "-c ") else ("", rest)
        name, subject = [*rest.split(None, 1), "", ""][:2]
        if command in ("exec", "break", "noop") or (command == "update-ref" and is_full_name(rest)):
            steps.append(Step(command, "", rest))
        elif command in _COMMANDS.values() and command != "update-ref" and (oid := commit_named(repo, name)):
            steps.append(Step(command, oid, subject, flag))
        else:
            raise BadSteps(f"invalid line {number}: {line}")
        if steps[-1].melds and not has_begun:
            raise BadSteps(f"cannot '{command}' without a previous commit")
        has_begun |= command not in ("noop", "drop")
    return steps


def for_editing(repo: Repository, steps: Sequence[Step], heading: str) -> str:
    return (
        "".join(step.line(step.oid and repo.short(step.oid)) for step in steps)
        + "\n"
        + commented(heading + "\n" + _HELP)
    )


def autosquashed(repo: Repository, commits: Sequence[Commit]) -> list[Step]:
    """Each "fixup!" commit follows the one that it names."""
    groups: dict[str, list[Step]] = {}
    homes: dict[str, str] = {}  # from each commit to the first of its group
    subjects: dict[str, str] = {}
    for commit in commits:
        repo.process.tick()
        found, target = _FIXING.fullmatch(commit.subject), None
        if found:
            named = commit_named(repo, found[2]) if " " not in found[2] else None
            similar = (oid for subject, oid in subjects.items() if subject.startswith(found[2]))
            target = subjects.get(found[2]) or (named if named in homes else next(similar, None))
        kind = found[1].partition("!")[0] if found and target else "pick"
        homes[commit.oid] = homes[target] if target else commit.oid
        step = (
            Step("fixup", commit.oid, commit.subject, "-C")
            if kind == "amend"
            else Step(kind, commit.oid, commit.subject)
        )
        groups.setdefault(homes[commit.oid], []).append(step)
        subjects.setdefault(commit.subject, commit.oid)
    return [step for group in groups.values() for step in group]


def with_ref_updates(repo: Repository, steps: Sequence[Step], own: str | None) -> list[Step]:
    """Other branches that are on these commits move with them."""
    branches: dict[str, list[Step]] = {}
    for name, oid in reversed(repo.refs.all(HEADS).items()):
        if name != own and not holder_of(repo, name):
            branches.setdefault(oid, []).append(Step("update-ref", "", name))
    result, waiting = [], []
    for step, following in zip(steps, [*steps[1:], Step("noop")], strict=False):
        waiting += branches.get(step.oid, [])
        result += [step] if following.melds else [step, *waiting]
        waiting = waiting if following.melds else []
    return result


def with_commands(steps: Sequence[Step], commands: Sequence[str]) -> list[Step]:
    """They run after each commit is complete."""
    result = []
    for step, following in zip(steps, [*steps[1:], Step("noop")], strict=False):
        result += [step, *(Step("exec", "", command) for command in commands if not following.melds)]
    return result
