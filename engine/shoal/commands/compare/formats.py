"""The ways that diff prints changes."""

import re
from collections.abc import Callable, Iterator, Sequence

from shoal.commands.kit import decode, display_width, encode
from shoal.text.budget import Budget
from shoal.text.diff import Change
from shoal.text.diff_hunks import NO_NEWLINE, grouped, unified
from shoal.text.pacing import paced

_COLOURS = {"header": b"1", "hunk": b"36", "old": b"31", "new": b"32"}


def _span(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + 1, end) if end > start + 1 else b"%d" % end


def _letter(change: Change) -> bytes:
    return b"a" if change.old == change.old_end else b"d" if change.new == change.new_end else b"c"


class Report:
    """Lines keep their newlines. `matters` is false for a change that was to be ignored."""

    def __init__(
        self, old: list[bytes], new: list[bytes], changes: list[Change], matters: Callable[[Change], bool]
    ) -> None:
        self.old, self.new, self.changes, self.matters = old, new, changes, matters
        self.coloured = self.expand_tabs = self.initial_tab = self.bare_blanks = False
        self.heading: Callable[[int], bytes] = lambda line: b""

    def paint(self, role: str, text: bytes) -> bytes:
        return b"\x1b[%bm%b\x1b[0m" % (_COLOURS[role], text) if self.coloured and role else text

    def _lines(self, mark: bytes, lines: Sequence[bytes], role: str = "") -> Iterator[bytes]:
        mark = mark.removesuffix(b" ") + b"\t" if self.initial_tab else mark
        for line in lines:
            text = line.expandtabs() if self.expand_tabs else line
            lead = mark.rstrip() if self.bare_blanks and line == b"\n" else mark
            yield self.paint(role, lead + text.removesuffix(b"\n")) + (b"\n" if text[-1:] == b"\n" else NO_NEWLINE)

    def normal(self) -> Iterator[bytes]:
        for change in filter(self.matters, self.changes):
            yield self.paint("hunk", _span(*change[:2]) + _letter(change) + _span(*change[2:])) + b"\n"
            yield from self._lines(b"< ", self.old[change.old : change.old_end], "old")
            yield (b"---\n" if _letter(change) == b"c" else b"")
            yield from self._lines(b"> ", self.new[change.new : change.new_end], "new")

    def ed(self) -> Iterator[bytes]:
        for change in filter(self.matters, reversed(self.changes)):
            yield _span(*change[:2]) + _letter(change) + b"\n"
            previous = None
            for line in self.new[change.new : change.new_end]:
                # A lone dot would end the text, so it is written doubled and then mended, which leaves input mode.
                yield b"a\n" * (previous == b".\n") + (b"..\n.\ns/.//\n" if line == b".\n" else line)
                previous = line
            yield b".\n" * (previous not in (None, b".\n"))

    def rcs(self) -> Iterator[bytes]:
        for old, old_end, new, new_end in filter(self.matters, self.changes):
            yield b"d%d %d\n" % (old + 1, old_end - old) * (old_end > old)
            yield b"a%d %d\n" % (old_end, new_end - new) * (new_end > new)
            yield from self.new[new:new_end]

    def unified(self, context: int) -> Iterator[bytes]:
        groups = grouped(self.changes, len(self.old), context, self.matters)
        return unified(self.old, self.new, groups, self.heading, self._lines, self.paint)

    def context(self, context: int) -> Iterator[bytes]:
        for hunk, changes in grouped(self.changes, len(self.old), context, self.matters):
            yield b"*" * 15 + self.heading(hunk.old) + b"\n"
            for side, lines, title, alone, role in (
                (0, self.old, b"*** %b ****", b"- ", "old"),
                (2, self.new, b"--- %b ----", b"+ ", "new"),
            ):
                at, end = hunk[side : side + 2]
                yield self.paint("hunk", title % _span(at, end)) + b"\n"
                if any(change[side] < change[side + 1] for change in changes):
                    for change in changes:
                        yield from self._lines(b"  ", lines[at : change[side]], role)
                        at = change[side + 1]
                        yield from self._lines(
                            b"! " if _letter(change) == b"c" else alone, lines[change[side] : at], role
                        )
                    yield from self._lines(b"  ", lines[at:end], role)

    def _groups(self) -> Iterator[tuple[bool, list[bytes], list[bytes]]]:
        """Both files from start to end, in runs that differ or do not."""
        x = y = 0
        for change in (
            *filter(self.matters, self.changes),
            Change(len(self.old), len(self.old), len(self.new), len(self.new)),
        ):
            if change.old > x or change.new > y:
                yield False, self.old[x : change.old], self.new[y : change.new]
            x, y = change.old_end, change.new_end
            if x > change.old or y > change.new:
                yield True, self.old[change.old : x], self.new[change.new : y]

    def side_by_side(self, budget: Budget, width: int, common: str) -> Iterator[bytes]:
        tab = 1 if self.expand_tabs else 8
        right = (width + tab + 3) // (2 * tab) * tab
        half = max(0, min(right - 3, width - right))
        right = right if half else width

        def fill(start: int, end: int) -> str:
            tabs = max(end // 8 - start // 8, 0) * (tab > 1)
            return "\t" * tabs + " " * (end % 8 if tabs else end - start)

        def cell(line: bytes, indent: int = 0) -> tuple[str, int]:
            text, column = "", 0
            has_return = line.endswith((b"\r\n", b"\r"))  # which is written even where the line is cut short
            shown = decode(line[: 4 * half]).removesuffix("\n").removesuffix("\r")
            for char in shown if len(shown) < 4096 else paced(budget, shown):
                if char == "\r":
                    text, column = text + char + fill(0, indent), 0
                    continue
                step = 8 - column % 8 if char == "\t" else display_width(char)
                if column + step > half - (char == "\t" and tab > 1):
                    break
                text += fill(column, column + step) if char == "\t" else char
                column += step
            return (text + "\r" + fill(0, indent), 0) if has_return else (text, column)

        for differs, old, new in self._groups():
            for at in range(max(len(old), len(new))) if differs or common != "hidden" else ():
                first, second = b"".join(old[at : at + 1]), b"".join(new[at : at + 1])
                mark = ("|" if first and second else "<" if first else ">") if differs else " " if first else ")"
                if not differs and first and (common == "left" or not second):
                    mark, second = "(", b""
                ends = (first[-1:] == b"\n", second[-1:] == b"\n")
                mark = {(True, False): "/", (False, True): "\\"}.get(ends, mark) if mark == "|" else mark
                text, column = cell(first)
                if mark != " ":
                    gutter = (half + right - 1) // 2
                    text, column = text + fill(column, gutter) + mark, gutter + 1
                if second not in (b"", b"\n"):
                    text += fill(column, right) + cell(second, right)[0]
                yield encode(text) + b"\n" * any(ends)

    def custom(self, line_formats: dict[str, bytes], group_formats: dict[str, bytes]) -> Iterator[bytes]:
        """Both tables are keyed by old, new and unchanged, and the second also by changed."""
        numbers = {"old": 0, "new": 0}

        def show(kind: str, lines: list[bytes]) -> Iterator[bytes]:
            for number, line in enumerate(lines, numbers["new" if kind == "new" else "old"] + 1):
                values = {b"%l": line.removesuffix(b"\n"), b"%L": line, b"%%": b"%"}
                for piece in re.split(rb"(%[lL%]|%[-0-9]{0,3}dn)", line_formats.get(kind, b"%l\n")):
                    yield piece[:-1] % number if re.fullmatch(rb"%-?[0-9]*dn", piece) else values.get(piece, piece)

        defaults = {
            kind: group_formats.get(kind, group_formats.get("changed", plain))
            for kind, plain in (("old", b"%<"), ("new", b"%>"))
        }
        defaults |= {"changed": defaults["old"] + defaults["new"], "unchanged": b"%="}
        for differs, old, new in self._groups():
            kind = "unchanged" if not differs else "changed" if old and new else "old" if old else "new"
            sides = {b"%<": ("old", old), b"%>": ("new", new), b"%=": ("unchanged", old)}
            for piece in re.split(rb"(%[<>=%])", group_formats.get(kind, defaults[kind])):
                yield from show(*sides[piece]) if piece in sides else [b"%" if piece == b"%%" else piece]
            numbers["old"] += len(old)
            numbers["new"] += len(new)
