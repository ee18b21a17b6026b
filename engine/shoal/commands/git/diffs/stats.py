"""Diffs in brief: `--stat` and its kin, and `--summary`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shoal.commands.git.diffs.pairs import Pair
from shoal.commands.git.diffs.settings import DiffSettings
from shoal.commands.git.diffs.sides import Sides
from shoal.commands.git.names import counted, in_order
from shoal.commands.git.options import whole_number
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import EXECUTABLE, SYMLINK
from shoal.commands.kit import display_width
from shoal.text.diff_search import shared_length


class Row(NamedTuple):
    """Of a binary file, `added` and `removed` are its new and old sizes."""

    pair: Pair
    added: int
    removed: int
    is_binary: bool = False


def rows_of(repo: Repository, settings: DiffSettings, pairs: Sequence[Pair]) -> list[Row]:
    rows = []
    for pair in pairs:
        if pair.status == "U":
            rows.append(Row(pair, 0, 0))
        elif (sides := Sides(repo, settings, pair)).is_binary:
            sizes = (0, 0) if pair.old.oid == pair.new.oid else (len(sides.data[1]), len(sides.data[0]))
            rows.append(Row(pair, *sizes, True))
        elif sides.hunks or pair.status != "M" or pair.old.mode != pair.new.mode:
            rows.append(Row(pair, *sides.counts()))
    return rows


def _shared_start(one: str, other: str) -> str:
    return one[: shared_length(one, 0, other, 0, min(len(one), len(other)))]


def shown_name(repo: Repository, pair: Pair) -> str:
    """A rename is shown with what its two paths share taken out, as in `src/{a => b}/main.c`."""
    old, new = repo.quote(pair.source), repo.quote(pair.path)
    if old == new or old != pair.source or new != pair.path:
        return new if old == new else f"{old} => {new}"
    head = _shared_start(old, new).rfind("/") + 1
    ending = _shared_start(old[max(head - 1, 0) :][::-1], new[max(head - 1, 0) :][::-1])
    tail = ending.rfind("/") + 1
    middle = f"{old[head : len(old) - tail]} => {new[head : len(new) - tail]}"
    return f"{old[:head]}{{{middle}}}{old[len(old) - tail :]}" if head or tail else middle


def _remark(pair: Pair) -> str:
    """For `--compact-summary`."""
    signs = {SYMLINK: "l", EXECUTABLE: "x"}
    if pair.status in "AD":
        return (
            " (gone)"
            if pair.status == "D"
            else f" (new +{signs[pair.new.mode]})"
            if pair.new.mode in signs
            else " (new)"
        )
    if pair.old.mode == pair.new.mode or pair.status == "U":
        return ""
    return f" (mode +{signs[pair.new.mode]})" if pair.new.mode in signs else f" (mode -{signs.get(pair.old.mode, 'x')})"


def totals(rows: Sequence[Row]) -> str:
    files = sum(row.pair.status != "U" for row in rows)
    added, removed = (sum(row[field] for row in rows if not row.is_binary) for field in (1, 2))  # type: ignore[misc]
    parts = [f" {counted(files, 'file')} changed"]
    parts += [f"{counted(added, 'insertion')}(+)"] if files and (added or not removed) else []
    parts += [f"{counted(removed, 'deletion')}(-)"] if files and (removed or not added) else []
    return ", ".join(parts) + "\n"


def _bars(row: Row, most: int, width: int) -> tuple[int, int]:
    """Scaled so that no change, however small, goes unseen."""

    def scaled(count: int) -> int:
        return count and 1 + count * (width - 1) // most

    if most < width:
        return row.added, row.removed
    total = max(scaled(row.added + row.removed), 2 if row.added and row.removed else 0)
    lesser = scaled(min(row.added, row.removed))
    return (lesser, total - lesser) if row.added < row.removed else (total - lesser, lesser)


def _fitted(name: str, width: int) -> str:
    if display_width(name) > width:
        name = name[-width:]
        while name and display_width(name) > width - 3:
            name = name[1:]
        name = "..." + name[max(name.find("/"), 0) :]
    return name + " " * (width - display_width(name))


def stat_lines(repo: Repository, settings: DiffSettings, rows: Sequence[Row], margin: int = 0) -> Iterator[str]:
    """`margin` is what a graph takes of each line."""
    width, longest_name, count = settings.stat_limits()
    shown = rows[: count or None]
    names = [
        shown_name(repo, row.pair) + (_remark(row.pair) if "compact-summary" in settings.given else "") for row in shown
    ]
    most = max((row.added + row.removed for row in shown if not row.is_binary), default=0)
    sizes = [f"{row.removed} -> {row.added} bytes" for row in shown if row.is_binary]
    digits = max(len(str(most)), 3 if sizes else 0)
    width = max(width or (whole_number(repo.git.env.get("COLUMNS", "")) or 80) - margin, 22 + digits)
    name_width = min(max(map(display_width, names)), longest_name or 1 << 30)
    widest_bar = settings.given.number("stat-graph-width", 0) or 1 << 30
    bar_width = min(max([most, *map(len, sizes), *(4 for row in shown if row.pair.status == "U")]), widest_bar)
    room = width - digits - 6
    if name_width + bar_width > room:
        share = width * 3 // 8 - digits - 6
        bar_width = min(max(share, 6) if bar_width > share else bar_width, widest_bar)
        name_width = min(name_width, room - bar_width)
        bar_width = min(room - name_width, widest_bar)
    for name, row in zip(names, shown, strict=True):
        repo.process.tick()
        if row.pair.status == "U":
            yield f" {_fitted(name, name_width)} | Unmerged"  # git 2.39 ends no line here
            continue
        if row.is_binary:
            text = "Bin".rjust(digits) + (f" {row.removed} -> {row.added} bytes" if row.added or row.removed else "")
        else:
            plus, minus = _bars(row, most, max(bar_width, 1))
            bars = (settings.paint("green", "+" * plus) if plus else "") + (
                settings.paint("red", "-" * minus) if minus else ""
            )
            text = f"{row.added + row.removed:{digits}}" + (bars and " " + bars)
        yield f" {_fitted(name, name_width)} | {text}\n"
    if len(shown) < len(rows):
        yield " ...\n"
    yield totals(rows)


def numstat_lines(repo: Repository, settings: DiffSettings, rows: Sequence[Row]) -> Iterator[str]:
    for pair, added, removed, is_binary in rows:
        name = (
            shown_name(repo, pair)
            if settings.end == "\n"
            else pair.path
            if pair.source == pair.path
            else f"\0{pair.source}\0{pair.path}"
        )
        yield ("-\t-\t" if is_binary else f"{added}\t{removed}\t") + name + settings.end


def dirstat_lines(repo: Repository, settings: DiffSettings, pairs: Sequence[Pair]) -> Iterator[str]:
    words = (settings.given.text("dirstat") or "").split(",")
    least = next((int(word) for word in words if whole_number(word) is not None), 3)
    damage: Counter[str] = Counter()  # for each folder, of the files directly in it
    for pair in (pair for pair in pairs if pair.old.oid != pair.new.oid):
        sides, folder = Sides(repo, settings, pair), pair.path[: pair.path.rfind("/") + 1]
        if "files" in words or "lines" in words:
            damage[folder] += 1 if "files" in words else sum(sides.counts())
        else:
            old, new = Counter(sides.old), Counter(sides.new)
            damage[folder] += max(sum(len(line) * count for line, count in ((old - new) + (new - old)).items()), 1)
    total, feeders = damage.total(), Counter(dict.fromkeys(damage, 2))
    folders = {folder[: at + 1] for folder in damage for at, char in enumerate(folder) if char == "/"}
    for folder in (name[:-1] for name in in_order(folder + "\U0010ffff" for folder in folders)):
        parent, permille = folder[: folder.rfind("/", 0, -1) + 1], damage[folder] * 1000 // max(total, 1)
        is_shown = feeders[folder] != 1 and damage[folder] and permille >= least * 10
        if is_shown:
            yield f"{permille // 10:4}.{permille % 10}% {folder}\n"
        damage[parent] += damage[folder] if not is_shown or "cumulative" in words else 0
        feeders[parent] += 1


def summary_lines(repo: Repository, pairs: Sequence[Pair]) -> Iterator[str]:
    for pair in pairs:
        old, new, name = pair.old.mode, pair.new.mode, repo.quote(pair.path)
        if pair.status in "AD":
            yield f" {'create' if new else 'delete'} mode {old or new:06o} {name}\n"
        elif pair.status in "RC":
            yield f" {'rename' if pair.status == 'R' else 'copy'} {shown_name(repo, pair)} ({pair.score}%)\n"
        if old and new and old != new:
            yield f" mode change {old:06o} => {new:06o}{'' if pair.status in 'RC' else ' ' + name}\n"
