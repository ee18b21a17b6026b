"""The order of the renames that carry out an arrangement. Each can be undone, and none destroys anything.

What is new starts under a hidden name beside its target. What is replaced or removed ends under one. A file gets its
new name before its old one is taken, unless moves form a circle.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush
from typing import Literal

from shoal.kernel.host_files import Names
from shoal.state.differences import parent_of
from shoal.state.writeback.plan import MountPlan


@dataclass(eq=False, slots=True)
class Item:
    """A file or folder, where the steps so far have put it. `path` is its old path, or if it is new, its new one."""

    path: str
    parent: Item | None
    name: str
    is_new: bool = False

    def upwards(self) -> Iterator[Item]:
        item = self
        while item.parent is not None:
            yield item
            item = item.parent

    def names(self) -> Names:
        return tuple(item.name for item in self.upwards())[::-1]


@dataclass(frozen=True, slots=True)
class Rename:
    kind: Literal["move", "swap"]
    item: Item
    source: Names
    target: Names
    into: Item


@dataclass(slots=True)
class Steps:
    """`staged` is where each new path is first written. Each of the `hidden` is a hidden name's place before the
    renames and after them, with the name that it stands beside. `old` has the item of each old path.
    """

    staged: dict[str, Names] = field(default_factory=dict)
    renames: list[Rename] = field(default_factory=list)
    hidden: list[tuple[Names, Names, str]] = field(default_factory=list)
    old: dict[str, Item] = field(default_factory=dict)


def order(plan: MountPlan, hidden_name: Callable[[], str], *, can_swap: bool) -> Steps:
    return _Ordering(plan, hidden_name, can_swap).run()


class _Ordering:
    def __init__(self, plan: MountPlan, hidden_name: Callable[[], str], can_swap: bool) -> None:
        self._arrangement = plan.arrangement
        self._hidden_name = hidden_name
        self._can_swap = can_swap
        target = plan.view.host.target
        self._steps = Steps(old={target: Item(target, None, "")})
        self._occupants: dict[tuple[Item | None, str], Item] = {}
        self._new: dict[str, Item] = {}
        self._goals: dict[Item, str] = {}
        self._hidden: dict[tuple[Item, str], tuple[Names, str]] = {}

    def run(self) -> Steps:
        arrangement, steps = self._arrangement, self._steps
        removed = [self._old(path) for path in arrangement.removed]
        for path, source in arrangement.sources.items():
            item = self._old(source)
            self._goals |= {item: path} if path in arrangement.moved else {}
        for path in arrangement.made:
            parent, name = self._slot(path)
            item = self._new[path] = Item(path, parent, name if parent.is_new else self._hide(parent, name), True)
            self._occupants[parent, item.name] = item
            self._goals |= {} if parent.is_new else {item: path}
            steps.staged[path] = item.names()
        for item in self._in_turn():
            self._place(item)
        doomed = set(removed)
        for item in removed:
            assert item.parent is not None
            if item.parent not in doomed and (item.parent, item.name) not in self._hidden:
                self._set_aside(item)
        steps.hidden = [
            (first, (*parent.names(), name), beside) for (parent, name), (first, beside) in self._hidden.items()
        ]
        return steps

    def _old(self, path: str) -> Item:
        known, below = self._steps.old, []
        while path not in known:
            below.append(path)
            path = parent_of(path)
        item = known[path]
        for path in reversed(below):
            item = known[path] = Item(path, item, path.rpartition("/")[2])
            self._occupants[item.parent, item.name] = item
        return item

    def _slot(self, path: str) -> tuple[Item, str]:
        """The folder that is to hold a new path, and the name in it."""
        folder, _, name = path.rpartition("/")
        return self._new.get(folder) or self._old(self._arrangement.sources.get(folder, folder)), name

    def _hide(self, parent: Item, beside: str) -> str:
        name = self._hidden_name()
        self._hidden[parent, name] = (*parent.names(), name), beside
        return name

    def _in_turn(self) -> Iterator[Item]:
        """Each item after those that it should wait for. In a circle, the one whose goal is highest up goes first."""
        goals, by_goal = self._goals, {path: item for item, path in self._goals.items()}
        displacing = {there: item for item, path in goals.items() if (there := self._occupants.get(self._slot(path)))}
        waits: dict[Item, set[Item]] = {item: set() for item in goals}
        for item, path in goals.items():
            while (path := parent_of(path)) and path not in by_goal:
                pass
            waits[item].update([by_goal[path]] if path else [])
            for folder in () if item.is_new else item.upwards():  # it leaves before anything takes its old name away
                for other in (displacing.get(folder), folder):
                    if other in waits and other is not None and other is not item:
                        waits[other].add(item)
        followers = defaultdict(list)
        for item, others in waits.items():
            for other in others:
                followers[other].append(item)
        # A copy has no tie to its original, so all vacant names are filled before any file is replaced.
        replaces = set(displacing.values())
        ready = [(item in replaces, goals[item]) for item in goals if not waits[item]]
        heapify(ready)
        highest = sorted(by_goal, key=lambda path: path.count("/"), reverse=True)
        while waits:
            item = by_goal[heappop(ready)[1] if ready else highest.pop()]
            if waits.pop(item, None) is not None:
                yield item
                for follower in followers[item]:
                    if follower in waits:
                        waits[follower].discard(item)
                        if not waits[follower]:
                            heappush(ready, (follower in replaces, goals[follower]))

    def _place(self, item: Item) -> None:
        parent, name = self._slot(self._goals[item])
        there = self._occupants.get((parent, name))
        if there is item:
            return
        if there is not None and not self._can_swap:
            self._set_aside(there)
        elif there is not None and there in item.upwards():
            self._rename(item, parent, self._hide(parent, name))
        self._rename(item, parent, name)

    def _set_aside(self, item: Item) -> None:
        assert item.parent is not None
        self._rename(item, item.parent, self._hide(item.parent, item.path.rpartition("/")[2]))

    def _rename(self, item: Item, parent: Item, name: str) -> None:
        there = self._occupants.get((parent, name))
        target = (*parent.names(), name)
        self._steps.renames.append(Rename("swap" if there else "move", item, item.names(), target, parent))
        if there is None:
            del self._occupants[item.parent, item.name]
        else:
            there.parent, there.name = item.parent, item.name
            self._occupants[there.parent, there.name] = there
        item.parent, item.name = parent, name
        self._occupants[parent, name] = item
