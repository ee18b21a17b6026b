"""`git log -L`: the history of some lines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from shoal.commands.git.diffs.lines import Lines, line_changes, lines_of
from shoal.commands.git.diffs.patch import marked
from shoal.commands.git.diffs.settings import DiffSettings
from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.ancestry import all_parents, children_first
from shoal.commands.git.history.line_ranges import RANGE, earlier_file, line_range
from shoal.commands.git.history.log_writer import LogWriter
from shoal.commands.git.history.pretty import Shown
from shoal.commands.git.history.walk import Walk
from shoal.commands.git.options import Given
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Commit
from shoal.commands.git.store.trees import lookup
from shoal.commands.git.worktree.pathspec import from_top
from shoal.text.codec import encode
from shoal.text.diff import Change

Tracked = dict[str, list[range]]


def _merged(ranges: Sequence[range]) -> list[range]:
    result: list[range] = []
    for each in sorted(filter(None, ranges), key=lambda each: each.start):
        if result and each.start <= result[-1].stop:
            last = result.pop()
            each = range(last.start, max(last.stop, each.stop))
        result.append(each)
    return result


def _touching(changes: list[Change], lines: range) -> list[Change]:
    return [change for change in changes if change.new < lines.stop and change.new_end > lines.start]


def _before(changes: list[Change], lines: range) -> range:
    """Where these lines were, with all that the changes that touch them replaced."""
    shift = next((each.old_end - each.new_end for each in reversed(changes) if each.new_end <= lines.start), 0)
    if not (touching := _touching(changes, lines)):
        return range(lines.start + shift, lines.stop + shift)
    first, last = touching[0], touching[-1]
    return range(first.old - max(first.new - lines.start, 0), last.old_end + max(lines.stop - last.new_end, 0))


def _hunk(settings: DiffSettings, old: Lines, new: Lines, changes: list[Change], lines: range) -> Iterator[bytes]:
    before, at = _before(changes, lines), lines.start
    ranges = f"@@ -{before.start + 1 if old else 0},{len(before)} +{lines.start + 1},{len(lines)} @@"
    yield encode(settings.paint("cyan", ranges) + "\n")
    for change in _touching(changes, lines):
        yield from marked(settings, " ", new[at : change.new])
        yield from marked(settings, "-", old[change.old : change.old_end])
        yield from marked(settings, "+", new[max(change.new, at) : (at := min(change.new_end, lines.stop))])
    yield from marked(settings, " ", new[at : lines.stop])


def _step(
    repo: Repository, settings: DiffSettings, commit: Commit, parent: str | None, tracked: Tracked
) -> tuple[Tracked, list[bytes]]:
    """The lines to follow in a parent, and the diff if they were changed."""
    earlier, diff = {}, []
    for path, ranges in tracked.items():
        item, found = (
            lookup(repo.objects, commit.tree, path),
            earlier_file(repo, repo.tree_of(parent), commit.tree, path),
        )
        if found and found[1].oid == item.oid:
            earlier[found[0]] = ranges
            continue
        old, new = (
            lines_of(repo.process, repo.objects.blob(each.oid) if each else b"") for each in (found and found[1], item)
        )
        changes = line_changes(repo.process, old, new, by_indent=False)
        if found and (mapped := _merged([_before(changes, each) for each in ranges])):
            earlier[found[0]] = mapped
        if touched := [each for each in ranges if _touching(changes, each)]:
            header = (
                f"diff --git a/{found[0] if found else path} b/{path}",
                f"--- {'a/' + found[0] if found else '/dev/null'}",
                f"+++ b/{path}",
            )
            diff += [encode(settings.paint("bold", line) + "\n") for line in header]
            diff += [piece for each in touched for piece in _hunk(settings, old, new, changes, each)]
    return earlier, diff


def follow_lines(repo: Repository, given: Given, walk: Walk, writer: LogWriter, settings: DiffSettings) -> None:
    if len(walk.tips) != 1 or walk.spec:
        raise Fatal(
            "-L<range>:<file> cannot be used with pathspec" if walk.spec else "More than one commit to dig from?"
        )
    start: Tracked = {}
    for argument in given.texts("L"):
        found = RANGE.match(argument)
        if not found or argument[found.end() : found.end() + 1] != ":":
            raise Fatal(f"-L argument not 'start,end:file' or ':funcname:file': {argument}")
        path = from_top(repo, argument[found.end() + 1 :])
        if not (item := lookup(repo.objects, repo.tree_of(walk.tips[0]), path)).is_regular:
            raise Fatal(f"There is no path {path} in the commit")
        lines = line_range(repo, found[0], lines_of(repo.process, repo.objects.blob(item.oid)), path)
        start[path] = _merged([*start.get(path, []), lines])
    waiting, diffs = {walk.tips[0]: start}, {}

    def touching() -> Iterator[Commit]:
        for commit in children_first(walk.reachable(), all_parents):
            if not (tracked := waiting.pop(commit.oid, None)):
                continue
            steps = {parent: _step(repo, settings, commit, parent, tracked) for parent in commit.parents or (None,)}
            unchanged = [parent for parent, (_, diff) in steps.items() if not diff][:1]
            for parent in filter(None, unchanged or steps):
                known = waiting.setdefault(parent, {})
                known.update(
                    {path: _merged([*known.get(path, []), *ranges]) for path, ranges in steps[parent][0].items()}
                )
            if not unchanged and walk.is_shown(commit):
                diffs[commit.oid] = next(iter(steps.values()))[1] if len(steps) == 1 else []
                yield commit

    for commit in walk.counted(touching()):
        shows = "patch" in settings.formats
        writer.entry(Shown(commit, commit.parents), diffs[commit.oid] if shows else (), "\n" if shows else "")
