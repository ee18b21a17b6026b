"""The lines at the left of `git log --graph`.

A lane is a line that is waiting for a commit, and lane n belongs at column 2n. After each commit, a strand is a line
at some column that must still make its way left to its lane.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from shoal.commands.git.invocation import Git

Strands = dict[int, int]  # from a column to a lane


class Graph:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._lanes: list[str] = []
        self._rows: list[str] = []
        self._width = 0
        self._last = ""  # the last row that was not filler, so that a slanting line is carried on at a slant
        self._was_closing = self._was_pushing = False
        self._waiting = 0  # the number of lanes above this commit
        self._straight = ""  # its row, as it is when no slant is carried on
        self.rows_above = 0  # those that come before the one with its mark

    @property
    def width(self) -> int:
        return self._width

    @property
    def has_rows(self) -> bool:
        return bool(self._rows)

    def row(self) -> str:
        """The next row of the drawing, and when there are no more, one in which every lane goes straight down."""
        if not self._rows:
            return ("| " * len(self._lanes)).ljust(self._width)
        self._last = self._rows.pop(0).ljust(self._width)
        return self._last

    def gap(self) -> str:
        """A row between two commits, after which every line starts straight, unless room is being made."""
        if self.rows_above:
            self.rows_above -= 1
            return self.row()
        self._rows[:1] = [self._straight][: len(self._rows)]
        return ("| " * self._waiting).ljust(self._width)

    def advance(self, oid: str, parents: Sequence[str], mark: str = "*") -> None:
        """Go on to a commit."""
        self._waiting = len(self._lanes)
        lanes = self._lanes if oid in self._lanes else [*self._lanes, oid]
        at = lanes.index(oid)
        left, right = lanes[:at], lanes[at + 1 :]
        self._lanes = list(dict.fromkeys([*left, *parents, *right]))
        self._git.process.afford(100 * (len(lanes) + len(parents)) ** 2)
        lane_of = {each: number for number, each in enumerate(self._lanes)}
        # A merge leans left if its first parent is there. Its last line may join the next lane at once.
        leans = len(parents) > 1 and parents[0] in left
        fan = parents[1:] if leans else parents
        joins = len(fan) > 1 and right[:1] == [fan[-1]]
        columns = [*left, *(fan or [""]), *right[joins:]]
        strands = {2 * number: lane_of[each] for number, each in enumerate(columns) if each}
        if leans:
            lane = lane_of[parents[0]]
            strands[min(2 * lane + 3, 2 * at - 1)] = lane
        self._width = 2 * len(columns)
        added = 0 if joins else max(len(fan) - 1, 0)
        above = self._making_room(at, len(right), len(fan) - 2) if right and len(fan) > 2 else []
        dashes = "-" * (2 * len(fan) - 5) + "." if len(fan) > 2 else ""
        cells = [self._beside(number, at, added, strands) for number in range(len(lanes))]
        cells[at] = mark + dashes
        plain = [mark + dashes if n == at else "\\" if n > at and added > 1 else "|" for n in range(len(lanes))]
        self._straight, self.rows_above, self._was_pushing = " ".join(plain) + " ", len(above), added > 0
        self._rows = [*above, " ".join(cells) + " "]
        if len(parents) > 1:
            self._rows.append(self._fanning(at, lane_of[parents[0]] if leans else None, len(fan), len(right), joins))
        closing = list(self._closing(strands))
        self._rows, self._was_closing = self._rows + closing, bool(closing)

    def _came_down(self, lane: int) -> bool:
        """Whether the row above ends this lane's line with a backslash."""
        return self._was_pushing and self._last[2 * lane - 1 : 2 * lane] == "\\"

    def _beside(self, lane: int, at: int, added: int, strands: Strands) -> str:
        if lane > at and (added > 1 or (added and self._came_down(lane))):
            return "\\"
        is_arriving = self._last[2 * lane + 1 : 2 * lane + 2] == "/" and self._was_closing
        return "/" if is_arriving and not (lane > at and added) and strands.get(2 * lane, lane) < lane else "|"

    def _making_room(self, at: int, right: int, extra: int) -> list[str]:
        """An octopus pushes the lanes on its right aside first."""
        first = "".join("\\ " if self._came_down(at + 1 + number) else "| " for number in range(right))
        return ["| " * (at + 1) + " " * row + ("\\ " * right if row else first) for row in range(2 * extra)]

    def _fanning(self, at: int, leaning_to: int | None, fan: int, right: int, joins: bool) -> str:
        row = "".join("|_" if leaning_to is not None and leaning_to < lane else "| " for lane in range(at))
        row = (row if leaning_to is None else row[:-1] + "/") + "|" + ("\\ " * (fan - 1) or " ")
        return row[:-1] + "| " * right if joins else row + ("\\ " if fan > 1 else "| ") * right

    def _closing(self, strands: Strands) -> Iterator[str]:
        while any(column // 2 != lane for column, lane in strands.items()):
            self._git.tick()
            moved: Strands = {}
            drawn = [" "] * self._width
            has_run = False  # only one strand in a row may run sideways
            for column, lane in sorted(strands.items()):
                if column == 2 * lane:
                    moved[column], drawn[column] = lane, "|"
                elif moved.get(column - 1) != lane:
                    to = column - 2 if column - 1 in moved else column - 1
                    run = range(0) if has_run else range(2 * lane + 3, column - 2, 2)
                    has_run, drawn[to] = True, "|" if to == 2 * lane else "/"
                    for each in run:
                        drawn[each] = "_"
                    moved[run[0] if run else to] = lane
            strands = moved
            yield "".join(drawn)
