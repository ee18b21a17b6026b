"""Finding the commit that each line of a file came from."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from shoal.commands.git.diffs.lines import Key, Lines, line_changes, lines_of
from shoal.commands.git.history.ancestry import Parents
from shoal.commands.git.history.line_ranges import earlier_file
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Commit
from shoal.text.diff import Change

Suspects = list[tuple[int, int]]  # each a line's number in some version, and in the final one


class Origin(NamedTuple):
    """A file in a commit. `previous` is the parent's commit and path."""

    commit: Commit
    path: str
    previous: tuple[str, str] | None


def _pairs(line: bytes) -> Counter[bytes]:
    text = b" " + re.sub(rb"\s++", b" ", line[:1000].lower()) + b" "
    return Counter(text[at : at + 2] for at in range(len(text) - 1) if text[at : at + 2] != b"  ")


def _likeliest(old: Lines, new: Lines, change: Change, number: int) -> int | None:
    """The line that a changed one most resembles, for seeing through a commit that is to be ignored."""
    own, level = _pairs(new[number]), change.old + number - change.new
    nearby = range(max(change.old, level - 10), min(change.old_end, level + 11))
    scored = [((own & _pairs(old[at])).total(), -abs(at - level), at) for at in nearby]
    return max(scored)[2] if scored and max(scored)[0] else None


def _passed(
    repo: Repository, old: Lines, new: Lines, suspects: Suspects, key: Key | None, guesses: bool
) -> tuple[Suspects, Suspects]:
    """Those that the old version has too, numbered as there, and the rest."""
    changes = [*line_changes(repo.process, old, new, key), Change(len(old), len(old), len(new), len(new) + 1)]
    passed, kept, at = [], [], 0
    for number, final in sorted(suspects):
        while changes[at].new_end <= number:
            at += 1
        change = changes[at]
        earlier = (
            number + change.old - change.new
            if number < change.new
            else _likeliest(old, new, change, number)
            if guesses
            else None
        )
        if earlier is None:
            kept.append((number, final))
        else:
            passed.append((earlier, final))
    return passed, kept


def origins(
    repo: Repository,
    start: Commit,
    path: str,
    blob: str,
    wanted: list[int],
    parents: Parents,
    key: Key | None,
    ignored: Container[str],
) -> Iterator[tuple[int, Origin, int]]:
    """For each wanted line: its number, where it came from, and its number there."""
    objects, order = repo.objects, count()
    waiting = {(start.oid, path): [(number, number) for number in wanted]}
    queue = [(0, 0, start, path, blob)]

    def hand(parent: Commit, path: str, blob: str, lines: Suspects) -> None:
        if lines and (parent.oid, path) not in waiting:
            heappush(queue, (-parent.time, next(order), parent, path, blob))
        if lines:
            waiting.setdefault((parent.oid, path), []).extend(lines)

    while queue:
        _, _, commit, path, blob = heappop(queue)
        suspects = waiting.pop((commit.oid, path))
        found = [
            (parent, earlier_file(repo, parent.tree, commit.tree, path))
            for parent in map(objects.commit, parents(commit))
        ]
        versions = [(parent, file[0], file[1].oid) for parent, file in found if file]
        if same := next((version for version in versions if version[2] == blob), None):
            hand(*same, suspects)
            continue
        new = lines_of(repo.process, objects.blob(blob))
        for guesses in (False, True) if commit.oid in ignored else (False,):
            for version in versions:
                passed, suspects = _passed(
                    repo, lines_of(repo.process, objects.blob(version[2])), new, suspects, key, guesses
                )
                hand(*version, passed)
        origin = Origin(commit, path, (versions[0][0].oid, versions[0][1]) if versions else None)
        yield from ((final, origin, number) for number, final in suspects)
