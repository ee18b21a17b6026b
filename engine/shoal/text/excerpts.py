"""Changes as text for a reviewer: every path, and as much of each file's patch as there is room for."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from shoal.text.printable import printable

# A line's content is always behind a mark, so no file can forge these.
_FILE_START = "diff --git "
_BODY_START = re.compile(r"^(?:# )?(?:--- |GIT binary patch$)", re.MULTILINE)
_NOTES = [f"\n# {verb}{mark} " for verb in ("added", "modified", "deleted") for mark in ",:"]


def listing(paths: Mapping[str, Sequence[str]]) -> str:
    """A line for each path of `Changes.to_dict()`, however many there are."""
    return "\n".join(f"{verb} {printable(path)}" for verb, names in paths.items() for path in names)


def comments_and_files(patch: str) -> list[str]:
    """The comments at the top, and then each file's part."""
    return _split_before(patch, _FILE_START)


def _split_before(text: str, line_start: str) -> list[str]:
    starts = [0, 0] if text.startswith(line_start) else [0]
    while start := text.find("\n" + line_start, starts[-1]) + 1:
        starts.append(start)
    return [text[start:end] for start, end in pairwise([*starts, len(text)])]


def _notes_and_files(patch: str) -> tuple[str, list[str]]:
    """A diff that is given as comments is a file like any other."""
    comments, *files = comments_and_files(patch)
    first, *commented = _split_before(comments, "# " + _FILE_START)
    ends = [min(file.find(note) + 1 or len(file) for note in _NOTES) for file in commented]
    notes = [first, *(file[end:] for file, end in zip(commented, ends, strict=True))]
    return "".join(notes), [*(file[:end] for file, end in zip(commented, ends, strict=True)), *files]


def excerpt(patch: str, most_lines: int, most_characters: int) -> str:
    """The files share the room evenly. Each keeps its heading, and one that is cut says how much is missing."""
    comments, files = _notes_and_files(patch)
    starts = [found.start() if (found := _BODY_START.search(file)) else len(file) for file in files]
    bodies = [file[start:] for file, start in zip(files, starts, strict=True)]
    lines = _share([body.count("\n") for body in bodies], most_lines)
    heads = [_first_lines(body, lines) for body in bodies]
    characters = _share([len(head) for head in heads], most_characters)
    pieces, cut = [comments], 0
    for file, start, body, head in zip(files, starts, bodies, heads, strict=True):
        shown = head[:characters]
        pieces.append(file[:start] + shown)
        if rest := body[len(shown) :]:
            cut += 1
            if shown and not shown.endswith("\n"):
                pieces.append("\n")
            pieces.append(_omission(file, rest))
    if cut:
        pieces.insert(0, f"# This diff is too long to show whole: it is cut in {cut} of its {len(files)} files.\n")
    return "".join(pieces)


def _share(needs: Sequence[int], room: int) -> int:
    """The most that any one may take, when those that need less leave the rest to the others."""
    for served, need in enumerate(sorted(needs)):
        if need > (share := room // (len(needs) - served)):
            return share
        room -= need
    return max(needs, default=0)


def _first_lines(text: str, count: int) -> str:
    return "".join(line + "\n" for line in text.split("\n", count)[:-1])


def _omission(file: str, rest: str) -> str:
    names = file.partition("\n")[0].removeprefix("# ").removeprefix(_FILE_START)
    left, right = names[: len(names) // 2], names[len(names) // 2 + 1 :]
    name = right.replace("b/", "", 1) if left.replace("a/", "b/", 1) == right else names
    lines = rest.count("\n")
    return f"# Not shown: {lines} more {'line' if lines == 1 else 'lines'} ({len(rest)} characters) of {name}\n"
