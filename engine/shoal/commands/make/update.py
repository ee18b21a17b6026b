"""Bringing goals up to date.

Each target's work is a generator, so a chain of prerequisites needs no stack, and one that waits for a job can be
laid aside. It yields a node to have that one's work begun, or a `_Wait` to be resumed when that one has ended.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shoal.commands.kit import reason
from shoal.commands.make.console import Fatal
from shoal.commands.make.database import Database, Makefile, Prerequisite, Rule
from shoal.commands.make.expansion import Expander
from shoal.commands.make.jobs import FAILURE, SUCCESS, Job, Jobs
from shoal.commands.make.nodes import NEWEST, Node, Nodes
from shoal.text.pacing import paced

_TASK_COST = 1500
_DEEPEST_SHOWN = 200


class _Wait(NamedTuple):
    node: Node


@dataclass(slots=True)
class Goal:
    node: Node
    makefile: Makefile | None = None
    had_commands: bool = False

    @property
    def optional(self) -> bool:
        return self.makefile is not None and self.makefile.optional


_Work = Generator[Node | _Wait, None, int]


class _Needed(NamedTuple):
    """A prerequisite. One that is not `direct` is that of an intermediate file in between."""

    node: Node
    order_only: bool
    direct: bool
    listed: bool


class Updater:
    def __init__(self, make: Expander, database: Database, jobs: Jobs) -> None:
        self._make, self._database, self._jobs = make, database, jobs
        self._process, self._flags, self._console = make.process, make.flags, make.console
        self.nodes = Nodes(make, database)
        self._tasks: dict[Node, tuple[_Work, Goal]] = {}
        self._ready: deque[Node] = deque()
        self._group_runs: dict[tuple[int, str], Node] = {}
        self._intermediates: list[Node] = []

    def update(self, goals: Sequence[Goal]) -> int:
        unfinished: list[Goal] = []
        for goal in goals:
            if not goal.node.started:
                self._begin(goal.node, goal)
                self._drive(goal.node)
            unfinished = self._report([*unfinished, goal])
        while unfinished:
            if self._ready:
                self._drive(self._ready.popleft())
            elif self._jobs.running:
                self._jobs.wait()
            else:
                raise Fatal(f"Circular dependency among the prerequisites of '{unfinished[0].node.path}'")
            unfinished = self._report(unfinished)
        return max((goal.node.status or 0 for goal in goals if not goal.optional), default=0)

    def _report(self, goals: list[Goal]) -> list[Goal]:
        """Speak of those that needed nothing done, and return those that have not ended."""
        quiet = self._flags.silent or self._flags.question or self._database.covers_all(".SILENT")
        for goal in goals:
            node = goal.node
            if node.status == SUCCESS and not (goal.had_commands or goal.makefile or quiet):
                if node.target.phony or not any(rule.recipe for rule in node.target.rules):
                    self._console.say(f"Nothing to be done for '{node.path}'.")
                else:
                    self._console.say(f"'{node.path}' is up to date.")
        return [goal for goal in goals if goal.node.status is None]

    def _begin(self, node: Node, goal: Goal) -> None:
        self._process.reserve(_TASK_COST)
        node.started = True
        self._tasks[node] = self._work(node, goal), goal

    def _drive(self, first: Node) -> None:
        """Carry on depth first, until all that can be reached from here has ended or is waiting."""
        path = [first]
        while path:
            self._process.tick()
            node = path[-1]
            node.on_path = True
            work, goal = self._tasks[node]
            try:
                step = next(work)
            except StopIteration as end:
                del self._tasks[node]
                self._process.release(_TASK_COST)
                self._end(node, end.value)
            else:
                if isinstance(step, Node):
                    self._begin(step, goal)
                    path.append(step)
                    continue
                step.node.waiting.append(node)
            path.pop().on_path = False

    def _end(self, node: Node, status: int) -> None:
        node.status = status
        self._ready += node.waiting
        node.waiting.clear()

    def _work(self, node: Node, goal: Goal) -> _Work:
        self.nodes.prepare(node)
        status = SUCCESS
        before = node.time
        if before is None:
            self._explain(node, goal, f" File '{node.path}' does not exist.")
        for rule in node.target.rules:
            status = max(status, (yield from self._follow(node, rule, before, goal)))
            if status and not self._flags.keep_going:
                break
        node.changed = node.time != before or before is None
        return status

    def _follow(self, node: Node, rule: Rule, own_time: int | None, goal: Goal) -> _Work:
        flags, target = self._flags, node.target
        if own_time is not None and target.low_resolution:
            own_time += 10**9 - 1 - own_time % 10**9

        def is_newer(other: Node) -> bool:
            return own_time is None or other.time is None or other.time > own_time

        needed: list[_Needed] = []
        put_off: list[_Needed] = []
        status = yield from self._gather(node, rule, own_time, needed, put_off)
        stale = own_time is None or any(is_newer(each.node) for each in needed if not each.order_only)
        if put_off and not status and (stale or flags.always):
            status = yield from self._await([each.node for each in put_off if each.direct])
        if status:
            if node is goal.node and flags.keep_going and not (flags.dry_run or flags.question or goal.makefile):
                self._console.warn(f"Target '{node.path}' not remade because of errors.")
            return status
        direct = [each for each in needed + put_off if each.direct and not each.order_only]
        if target.double_colon and not rule.prerequisites:
            stale = True
        elif rule.recipe is None and own_time is not None:
            stale = False
        if not stale and not (flags.always and rule.recipe):
            return SUCCESS
        for each in paced(self._process, direct) if flags.debug and own_time is not None else ():
            if is_newer(each.node):
                verdict = "of target '{}' does not exist" if each.node.time is None else "is newer than target '{}'"
                self._explain(node, goal, f" Prerequisite '{each.node.path}' {verdict.format(node.path)}.")
        self._explain(node, goal, f"Must remake target '{node.path}'.")
        status = yield from self._remake(node, rule, direct, is_newer, goal)
        outcome = "Failed to remake" if status else "Successfully remade"
        self._explain(node, goal, f"{outcome} target file '{node.path}'.")
        return status

    def _remake(
        self, node: Node, rule: Rule, direct: list[_Needed], is_newer: Callable[[Node], bool], goal: Goal
    ) -> _Work:
        self.nodes.bring_home(node)
        if rule.recipe is None:
            return SUCCESS if node.target.explicit else self._no_rule(node, goal)
        chosen = {each.node for each in direct if each.listed and (self._flags.always or is_newer(each.node))}
        chosen |= {each.node for each in direct if each.listed and each.node.changed and each.node.target.intermediate}
        listed = (self.nodes[each.name] for each in paced(self._process, rule.prerequisites))
        run = self._run(node, rule, [each for each in listed if each in chosen], goal)
        if run.status is None:
            yield _Wait(run)
        return run.status or SUCCESS

    def _gather(
        self, node: Node, rule: Rule, own_time: int | None, needed: list[_Needed], put_off: list[_Needed]
    ) -> _Work:
        """Update the prerequisites. An intermediate file is put off, and its own are looked at in its stead."""
        unlisted = self.nodes.extra_prerequisites(node)
        for name in rule.group:
            other = self._database.targets.get(name)
            if other and other is not node.target and other.rules:
                unlisted += [each for each in other.rules[0].prerequisites if not each.deferred]
        if not rule.prerequisites and not unlisted:
            return SUCCESS
        pending = [(node, rule, each, False, False) for each in reversed(unlisted)]
        pending += [(node, rule, each, False, True) for each in reversed(rule.prerequisites)]
        seen: set[Node] = set()
        while pending:
            self._process.tick()
            parent, parent_rule, prerequisite, order_only, listed = pending.pop()
            child = self.nodes[prerequisite.name]
            if child.on_path:
                self._drop_circular(parent, parent_rule, prerequisite)
                continue
            if not child.started:
                child.parent, child.depth = parent, node.depth + 1
            entry = _Needed(child, order_only or prerequisite.order_only, parent is node, listed)
            is_newer = child.time is not None and (own_time is None or child.time > own_time)
            if child.target.intermediate and not (child.target.phony or child.started or is_newer):
                put_off.append(entry)
                if child not in seen:
                    seen.add(child)
                    self.nodes.prepare(child)
                    for inner in reversed(child.target.rules):
                        pending += [(child, inner, each, entry.order_only, False) for each in inner.prerequisites[::-1]]
                continue
            needed.append(entry)
            if not child.started:
                yield child
            if child.status and not self._flags.keep_going:
                return child.status
        return (yield from self._await([each.node for each in needed]))

    def _await(self, nodes: list[Node]) -> _Work:
        for node in nodes:
            if not node.started:
                yield node
        status = SUCCESS
        for node in nodes:
            if node.status is None and not node.on_path:
                yield _Wait(node)
            status = max(status, node.status or SUCCESS)
        return status

    def _drop_circular(self, parent: Node, rule: Rule, prerequisite: Prerequisite) -> None:
        self._console.warn(f"Circular {parent.path} <- {prerequisite.name} dependency dropped.")
        rule.prerequisites = [each for each in rule.prerequisites if each is not prerequisite]

    def _explain_missing_makefile(self, goal: Goal) -> None:
        if goal.makefile and goal.makefile.problem and goal.makefile.place:
            self._console.warn(f"{goal.makefile.name}: {goal.makefile.problem}", goal.makefile.place)

    def _no_rule(self, node: Node, goal: Goal) -> int:
        if goal.optional:
            return FAILURE
        self._explain_missing_makefile(goal)
        needed_by = f", needed by '{node.parent.target.name}'" if node.parent and node is not goal.node else ""
        message = f"No rule to make target '{node.path}'{needed_by}"
        if not self._flags.keep_going:
            raise Fatal(message)
        self._console.warn(f"*** {message}.")
        return FAILURE

    def _run(self, node: Node, rule: Rule, newer: list[Node], goal: Goal) -> Node:
        """Start the recipe, unless another of its group has. The result stands for that run, and ends with it."""
        assert rule.recipe is not None
        key = (id(rule.recipe), rule.group[0] if rule.group else "")
        if key in self._group_runs:
            return self._group_runs[key]
        run = Node(node.target, node.path, None)
        made = [node, *(self.nodes[name] for name in rule.group if name != node.target.name)]
        if rule.group:
            self._group_runs[key] = run
        if node.target.intermediate:
            self._intermediates.append(node)

        def on_end(job: Job) -> None:
            touched = self._flags.touch and job.pretended and not node.target.phony and not job.status
            goal.had_commands |= job.had_commands or touched
            if touched:
                job.status = self._touch(node)
            for each in made:
                if not each.target.phony:
                    self.nodes.bring_home(each)
                    each.time = NEWEST if job.pretended else self.nodes.time_of(each.path)
            self._end(run, job.status)
            if job.status == FAILURE and not (self._flags.keep_going or goal.optional):
                raise Fatal

        def on_error(message: str) -> None:
            if not goal.optional:
                self._explain_missing_makefile(goal)
                self._console.warn(message)

        self._trace(node, rule, newer)
        scope = self.nodes.automatic_scope(node, rule, newer)
        times = [(each.target, each.time) for each in made]
        self._jobs.start(Job(node.target, rule.recipe, scope, times, on_end, on_error))
        return run

    def _explain(self, node: Node, goal: Goal, message: str) -> None:
        if self._flags.debug and not goal.makefile:
            self._console.print("  " * min(node.depth, _DEEPEST_SHOWN) + message)

    def _trace(self, node: Node, rule: Rule, newer: list[Node]) -> None:
        if self._flags.trace and rule.recipe:
            names = " ".join(dict.fromkeys(each.path for each in newer))
            why = f"update target '{node.path}' due to: {names}" if newer else f"target '{node.path}' does not exist"
            self._console.print(f"{rule.recipe.place or '<builtin>'}: {why}")

    def _touch(self, node: Node) -> int:
        if not self._flags.silent:
            self._console.print(f"touch {node.path}")
        if self._flags.dry_run:
            return SUCCESS
        fs, now = self._make.disk.fs, time.time_ns()
        try:
            if not fs.exists(node.path):
                fs.write_bytes(node.path, b"")
            fs.utime(node.path, now, now, now=True)
        except OSError as error:
            self._console.warn(f"touch: open: {node.path}: {reason(error)}")
            return FAILURE
        self._make.disk.forget()
        return SUCCESS

    def remove_intermediates(self, goals: Sequence[str]) -> None:
        flags, fs = self._flags, self._make.disk.fs
        if flags.question or flags.touch or self._database.covers_all(".SECONDARY"):
            return
        removed = []
        for node in self._intermediates:
            if node.target.precious or node.target.secondary or node.target.name in goals:
                continue
            try:
                if not flags.dry_run:
                    fs.unlink(node.path)
                removed.append(node.path)
            except FileNotFoundError:
                continue
            except OSError as error:
                self._console.warn(f"unlink: {node.path}: {reason(error)}")
        self._intermediates.clear()
        if removed and not (flags.silent or self._database.covers_all(".SILENT")):
            self._console.print("rm " + " ".join(removed))
