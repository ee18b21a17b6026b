"""The combined diff of a merge or a conflict, as git-diff(1) describes it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shoal.commands.git.diffs.lines import Lines, is_binary, line_changes, lines_of
from shoal.commands.git.diffs.pairs import Pair, content_of
from shoal.commands.git.diffs.settings import DiffSettings
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import ZERO, Item
from shoal.text.codec import decode, encode


class Combined(NamedTuple):
    path: str
    parents: list[Item]
    result: Item
    on_disk: bool = False


class _Place:
    """A line of the result, with the lines that were lost just above it. Sets of parents are bit masks."""

    def __init__(self, line: bytes | None) -> None:
        self.line = line
        self.new_to = 0
        self.lost: list[tuple[bytes, int]] = []

    def masks(self) -> set[int]:
        return {self.new_to, *(mask for _, mask in self.lost)} - {0}


def combined_paths(diffs: Sequence[Sequence[Pair]]) -> list[Combined]:
    """The paths that differ from every parent."""
    tables = [{pair.path: pair for pair in pairs} for pairs in diffs]
    shared = (pair for pair in diffs[0] if all(pair.path in table for table in tables))
    return [Combined(pair.path, [table[pair.path].old for table in tables], pair.new) for pair in shared]


def _places(repo: Repository, settings: DiffSettings, parents: list[Lines], result: Lines) -> list[_Place]:
    places = [_Place(line) for line in (*result, None)]
    for number, lines in enumerate(parents):
        bit = 1 << number
        for change in settings.changes(lines, result):
            for place in places[change.new : change.new_end]:
                place.new_to |= bit
            known, lost = places[change.new].lost, lines[change.old : change.old_end]
            merged, at = [], 0
            for each in line_changes(repo.process, [line for line, _ in known], lost, by_indent=False):
                merged += [(line, mask | bit) for line, mask in known[at : each.old]] + known[each.old : each.old_end]
                merged += [(line, bit) for line in lost[each.new : each.new_end]]
                at = each.old_end
            places[change.new].lost = merged + [(line, mask | bit) for line, mask in known[at:]]
    return places


def _hunks(places: list[_Place], context: int, everyone: int, dense: bool) -> list[tuple[int, int]]:
    runs: list[list[int]] = []  # each has its start, the end of its new lines, and the end of its places
    for at in (at for at, place in enumerate(places) if place.masks()):
        if not runs or at - runs[-1][1] >= context:
            runs.append([at, at, 0])
        runs[-1][1] = at + 1 if places[at].new_to else at
        runs[-1][2] = at + 1
    hunks: list[tuple[int, int]] = []
    for start, end, stop in runs:
        masks = set[int]().union(*(place.masks() for place in places[start:stop]))
        # Where the result is just one parent's version, there is nothing to learn.
        if not dense or len(masks) > 1 or masks == {everyone}:
            start, end = max(start - context, 0), min(max(end + context, stop), len(places))
            hunks.append((hunks.pop()[0] if hunks and start <= hunks[-1][1] else start, end))
    return hunks


def _hunk_text(settings: DiffSettings, places: list[_Place], start: int, end: int, count: int) -> Iterator[str]:
    def length(part: list[_Place], bit: int) -> int:
        kept = sum(place.line is not None and not place.new_to & bit for place in part)
        return kept + sum(bool(mask & bit) for place in part for _, mask in place.lost)

    spans = [
        f"{length(places[:start], bit) + 1},{length(places[start:end], bit)}"
        for bit in (*(1 << n for n in range(count)), 0)
    ]
    fence = "@" * (count + 1)
    yield settings.paint("cyan", f"{fence} -{' -'.join(spans[:-1])} +{spans[-1]} {fence}")
    for place in places[start:end]:
        rows = [("-", mask, line) for line, mask in place.lost] + (
            [("+", place.new_to, place.line)] if place.line else []
        )
        for sign, mask, line in rows:
            text = "".join(sign if mask >> n & 1 else " " for n in range(count)) + decode(line).removesuffix("\n")
            yield settings.paint("" if not mask else "red" if sign == "-" else "green", text)


def _heading(places: Sequence[_Place]) -> str:
    lines = (place.line for place in reversed(places) if place.line)
    line = next((line for line in lines if line[:1].isalpha() or line[:1] in (b"_", b"$")), b"")
    text = decode(line[:40].rstrip()[:-1])  # git leaves off the last character here
    return text and " " + text


def combined_text(repo: Repository, settings: DiffSettings, file: Combined, dense: bool = True) -> Iterator[bytes]:
    path, parents, result, on_disk = file
    formats, count = settings.formats, len(parents)
    letters = "".join("A" if not parent.mode else "M" if result.mode else "D" for parent in parents)
    ids = [settings.short(item.oid, "full-index" in settings.given) for item in parents] + [
        settings.short(ZERO if on_disk else result.oid)
    ]
    if formats & {"raw", "name-only", "name-status"}:
        modes = " ".join(f"{item.mode:06o}" for item in (*parents, result))
        lead = (
            f"{':' * count}{modes} {' '.join(ids)} {letters}\t"
            if "raw" in formats
            else f"{letters}\t"
            if "name-status" in formats
            else ""
        )
        yield encode(lead + settings.quote(path) + settings.end)
    if "patch" not in formats:
        return
    header = [f"diff --{'cc' if dense else 'combined'} {repo.quote(path)}", f"index {','.join(ids[:-1])}..{ids[-1]}"]
    is_new, mode_differs = letters == "A" * count, any(parent.mode != result.mode for parent in parents)
    old_modes = ",".join(f"{parent.mode:06o}" for parent in parents)
    if mode_differs:
        header.append(
            f"new file mode {result.mode:06o}"
            if is_new
            else f"mode {old_modes}..{result.mode:06o}"
            if result.mode
            else f"deleted file mode {old_modes}"
        )
    contents = [content_of(repo, item) for item in (*parents, result)]
    if any(map(is_binary, contents)):
        yield encode("\n".join([*header, "Binary files differ\n"]))
        return
    repo.process.afford(500 * sum(data.count(b"\n") for data in contents))
    *before, after = (lines_of(repo.process, data) for data in contents)
    places = _places(repo, settings, list(before), after)
    hunks = _hunks(places, settings.context, (1 << count) - 1, dense) if result.mode else []
    if hunks or mode_differs or on_disk:
        header.append("--- " + ("/dev/null" if is_new else repo.quote(settings.prefixes[0] + path)))
        header.append("+++ " + (repo.quote(settings.prefixes[1] + path) if result.mode else "/dev/null"))
        yield encode("".join(settings.paint("bold", line) + "\n" for line in header))
    last = 0
    for start, end in hunks:
        repo.process.tick()
        first, *rest = _hunk_text(settings, places, start, end, count)
        yield encode("\n".join([first + _heading(places[last:start]), *rest, ""]))
        last = end
