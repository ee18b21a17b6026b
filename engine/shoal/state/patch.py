"""Differences as text in git's diff format."""

from __future__ import annotations

import difflib
import zlib
from base64 import b85encode
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha1
from typing import NamedTuple

from shoal.kernel.filesystem import FileSystem
from shoal.kernel.inodes import Inode
from shoal.state.differences import Difference

_CONTEXT = 3
# Sparse files and hard links cost a script nothing, and would cost whoever reads the patch their full size.
_MOST_BYTES = 512 << 20
# difflib can take time that grows with the square of the lines. Past this, a region is shown as replaced whole.
_MATCHER_WORK = 20_000_000
_ESCAPES = {7: "\\a", 8: "\\b", 9: "\\t", 10: "\\n", 11: "\\v", 12: "\\f", 13: "\\r", 34: '\\"', 92: "\\\\"}


class _Blob(NamedTuple):
    mode: str
    data: bytes


def render(filesystem: FileSystem, found: Iterable[Difference], root: str) -> str:
    prefix = root.rstrip("/") + "/"
    notes: list[str] = []
    body: list[str] = []
    room = _MOST_BYTES
    for path, before, after in found:
        verb = "added" if before is None else "deleted" if after is None else "modified"
        size = sum(inode.size for inode in (before, after) if inode is not None and inode.is_file)
        if size > room:
            notes.append(f"# {verb}, but too large to show: {_quoted(path)}\n")
            continue
        room -= size
        try:
            old, new = _blob(filesystem, before), _blob(filesystem, after)
        except OSError as problem:
            notes.append(f"# {verb}, but cannot be read ({problem.strerror}): {_quoted(path)}\n")
            continue
        if not path.startswith(prefix):
            notes.append(f"# {verb}, outside {_quoted(root)}: {_quoted(path)}\n")
        elif old == new:
            notes.append(f"# {verb}, in a way that git does not record: {_quoted(path)}\n")
        elif old and new and old.mode[:2] != new.mode[:2]:
            body += [*_file(path[len(prefix) :], old, None), *_file(path[len(prefix) :], None, new)]
        else:
            body += _file(path[len(prefix) :], old, new)
    return "".join(notes + body)


def _blob(filesystem: FileSystem, inode: Inode | None) -> _Blob | None:
    if inode is not None and inode.is_symlink:
        return _Blob("120000", inode.target.encode("utf-8", "surrogateescape"))
    if inode is None or not inode.is_file:
        return None
    content = filesystem.content(inode)
    return _Blob("100755" if inode.mode & 0o100 else "100644", content.read(0, content.size))


def _quoted(path: str) -> str:
    raw = path.encode("utf-8", "surrogateescape")
    text = "".join(_ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in raw)
    return path if text == path else f'"{text}"'


def _file(name: str, old: _Blob | None, new: _Blob | None) -> Iterator[str]:
    left, right = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    yield f"diff --git {left} {right}\n"
    if old and new and old.mode != new.mode:
        yield f"old mode {old.mode}\nnew mode {new.mode}\n"
    elif new and not old:
        yield f"new file mode {new.mode}\n"
    elif old and not new:
        yield f"deleted file mode {old.mode}\n"
    before, after = old.data if old else b"", new.data if new else b""
    if before == after:
        return
    old_lines, new_lines = _lines(before), _lines(after)
    if old_lines is None or new_lines is None:
        yield f"index {_object_name(old)}..{_object_name(new)}\nGIT binary patch\n"
        yield from _literal(after)
        yield from _literal(before)
        return
    end = "\t\n" if " " in name else "\n"
    yield f"--- {left}{end}" if old else "--- /dev/null\n"
    yield f"+++ {right}{end}" if new else "+++ /dev/null\n"
    yield from hunks(old_lines, new_lines)


def _lines(data: bytes) -> list[str] | None:
    """None for what must go as binary, so that the patch is text whatever the file holds."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else split_lines(text)


def split_lines(text: str) -> list[str]:
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + ([last] if last else [])


def _object_name(blob: _Blob | None) -> str:
    if blob is None:
        return "0" * 40
    return sha1(b"blob %d\0" % len(blob.data) + blob.data, usedforsecurity=False).hexdigest()


def _literal(data: bytes) -> Iterator[str]:
    yield f"literal {len(data)}\n"
    packed = zlib.compress(data)
    for start in range(0, len(packed), 52):
        piece = packed[start : start + 52]
        length = chr(ord("A") + len(piece) - 1) if len(piece) <= 26 else chr(ord("a") + len(piece) - 27)
        yield f"{length}{b85encode(piece, pad=True).decode()}\n"
    yield "\n"


def _edits(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    """The ranges of `old` that give way to ranges of `new`."""
    shortest = min(len(old), len(new))
    head = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    tail = next((index for index in range(shortest - head) if old[~index] != new[~index]), shortest - head)
    left, right = old[head : len(old) - tail], new[head : len(new) - tail]
    counts = Counter(right)
    popular = len(right) // 100 + 1 if len(right) >= 200 else len(right)  # difflib passes over commoner lines
    pairs = sum(counts[line] for line in left if counts[line] <= popular)
    unmatched = sum(line not in counts for line in left) + 1
    if pairs * min(unmatched, 1000) > _MATCHER_WORK * 10 or pairs > _MATCHER_WORK // 10:
        return [(head, head + len(left), head, head + len(right))]
    opcodes = difflib.SequenceMatcher(None, left, right).get_opcodes()
    return [(a + head, b + head, c + head, d + head) for tag, a, b, c, d in opcodes if tag != "equal"]


def hunks(old: list[str], new: list[str]) -> Iterator[str]:
    groups: list[list[tuple[int, int, int, int]]] = []
    for edit in _edits(old, new):
        if groups and edit[0] - groups[-1][-1][1] <= 2 * _CONTEXT:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    for group in groups:
        lead, trail = min(_CONTEXT, group[0][0]), min(_CONTEXT, len(old) - group[-1][1])
        position = group[0][0] - lead
        yield f"@@ -{_range(position, group[-1][1] + trail)} +{_range(group[0][2] - lead, group[-1][3] + trail)} @@\n"
        for start, end, new_start, new_end in group:
            yield from _marked(" ", old[position:start])
            yield from _marked("-", old[start:end])
            yield from _marked("+", new[new_start:new_end])
            position = end
        yield from _marked(" ", old[position : position + trail])


def _range(start: int, end: int) -> str:
    return str(start + 1) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line if line.endswith("\n") else f"{mark}{line}\n\\ No newline at end of file\n"
