"""The argument of `-L`, and following lines from a file to its earlier version."""

from __future__ import annotations

import re

from shoal.commands.git.diffs.lines import Lines
from shoal.commands.git.diffs.pairs import tree_pairs
from shoal.commands.git.diffs.renames import with_renames
from shoal.commands.git.errors import Fatal
from shoal.commands.git.matching import regex
from shoal.commands.git.names import counted
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Item
from shoal.commands.git.store.trees import lookup
from shoal.text.codec import decode

_END = r"(?:/(?:[^/\\]|\\.)*+/|[-+]?[0-9]{1,9})?"
RANGE = re.compile(rf"\^?(?::((?:[^:\\]|\\.)++)|({_END})(?:(,)({_END}))?)")


def _search(repo: Repository, source: str, lines: Lines, start: int, headings_only: bool = False) -> int:
    pattern = regex(repo.git, source, "basic")
    for number in range(start, len(lines)):
        if (not headings_only or _is_heading(lines[number])) and pattern.search(repo.process, decode(lines[number])):
            return number
    raise Fatal(f"-L parameter '{source}' starting at line {start + 1}: {'no match' if headings_only else 'No match'}")


def _is_heading(line: bytes) -> bool:
    return line[:1].isalpha() or line[:1] in (b"_", b"$")


def line_range(repo: Repository, text: str, lines: Lines, path: str) -> range:
    """Counted from zero."""
    if not (found := RANGE.fullmatch(text)):
        raise Fatal(f"invalid -L argument: {text}", 129)
    function, first, _, last = found.groups("")
    if function:
        start = _search(repo, function, lines, 0, True)
        return range(start, next((n for n in range(start + 1, len(lines)) if _is_heading(lines[n])), len(lines)))
    start = _search(repo, first[1:-1], lines, 0) if first.startswith("/") else int(first or 1) - 1
    if start < 0:
        raise Fatal(f"-L invalid line number: {first}")
    if start >= len(lines):
        raise Fatal(f"file {path} has only {counted(len(lines), 'line')}")
    if last.startswith("/"):
        end = _search(repo, last[1:-1], lines, start + 1)
    else:
        end = (
            len(lines)
            if not last
            else start + int(last) - 1
            if last[0] == "+"
            else start + int(last) + 1
            if last[0] == "-"
            else int(last) - 1
        )
    return range(max(min(start, end), 0), min(max(start, end) + 1, len(lines)))


def earlier_file(repo: Repository, old_tree: str, new_tree: str, path: str) -> tuple[str, Item] | None:
    """What a file was in a parent's tree, under this name or another."""
    if (item := lookup(repo.objects, old_tree, path)).mode and item.kind == "blob":
        return path, item
    pairs = [pair for pair in tree_pairs(repo, old_tree, new_tree) if pair.status == "D" or pair.path == path]
    return next(((pair.source, pair.old) for pair in with_renames(repo, pairs) if pair.status == "R"), None)
