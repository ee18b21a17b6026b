"""Groups changes into hunks, and writes them in the unified format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from shoal.text.diff import Change

NO_NEWLINE = b"\n\\ No newline at end of file\n"


class Group(NamedTuple):
    """Changes that are close enough to share context. `span` is the lines that they cover with it."""

    span: Change
    changes: list[Change]


def grouped(
    changes: Iterable[Change], old_length: int, context: int, matters: Callable[[Change], bool] = lambda change: True
) -> Iterator[Group]:
    """A change that does not matter is shown only if it is within the context of one that does."""
    groups: list[list[Change]] = []
    for change in changes:
        if not groups or change.old - groups[-1][-1].old_end >= (2 * context + 1 if matters(change) else context):
            groups.append([])
        groups[-1].append(change)
    for group in groups:
        if any(map(matters, group)):
            first, last = group[0], group[-1]
            before, after = min(context, first.old), min(context, old_length - last.old_end)
            yield Group(
                Change(first.old - before, last.old_end + after, first.new - before, last.new_end + after), group
            )


class Headings:
    """Finds the heading above each hunk. Hunks must come in order, so that no line is looked at twice."""

    def __init__(
        self, lines: Sequence[bytes], is_heading: Callable[[bytes], object], shorten: Callable[[bytes], bytes]
    ) -> None:
        self._lines, self._is_heading, self._shorten = lines, is_heading, shorten
        self._searched, self._found = 0, b""

    def above(self, line: int) -> bytes:
        """The text that ends the hunk's first line: nothing, or a space and the heading."""
        if found := next(filter(self._is_heading, reversed(self._lines[self._searched : line])), None):
            self._found = (b" " + self._shorten(found)).rstrip()
        self._searched = line
        return self._found


def counted_span(start: int, end: int) -> bytes:
    return b"%d" % end if end == start + 1 else b"%d,%d" % (start + (end > start), end - start)


def _marked(mark: bytes, lines: Sequence[bytes], role: str) -> Iterator[bytes]:
    return (mark + line if line.endswith(b"\n") else mark + line + NO_NEWLINE for line in lines)


def unified(
    old: Sequence[bytes],
    new: Sequence[bytes],
    groups: Iterable[Group],
    heading: Callable[[int], bytes],
    marked: Callable[[bytes, Sequence[bytes], str], Iterable[bytes]] = _marked,
    paint: Callable[[str, bytes], bytes] = lambda role, text: text,
) -> Iterator[bytes]:
    """`marked` and `paint` may restyle the text by its role: "hunk", "old", "new", or "" for context."""
    for span, changes in groups:
        ranges = b"@@ -%b +%b @@" % (counted_span(span.old, span.old_end), counted_span(span.new, span.new_end))
        yield paint("hunk", ranges) + heading(span.old) + b"\n"
        at = span.old
        for change in changes:
            yield from marked(b" ", old[at : change.old], "")
            yield from marked(b"-", old[change.old : change.old_end], "old")
            yield from marked(b"+", new[change.new : change.new_end], "new")
            at = change.old_end
        yield from marked(b" ", old[at : span.old_end], "")
