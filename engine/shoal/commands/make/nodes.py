"""The state of each target during a run: where it is, its time, and the variables that its recipe sees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from time import time_ns

from shoal.commands.make.assigning import apply_modifiers, assign
from shoal.commands.make.database import PREREQUISITE_COST, Database, Prerequisite, Rule, Target
from shoal.commands.make.expansion import Expander
from shoal.commands.make.files import archive_member, plain_name
from shoal.commands.make.reader import folders_in
from shoal.commands.make.rules import prerequisites_in
from shoal.commands.make.search import Search
from shoal.commands.make.variables import Scope, automatic
from shoal.commands.make.words import joined
from shoal.text.pacing import paced

OLDEST, NEWEST = -(1 << 80), 1 << 80


@dataclass(slots=True, eq=False)
class Node:
    """`path` is where the file was found, `time` is `None` if it is missing, and `parent` first needed it."""

    target: Target
    path: str
    time: int | None
    parent: Node | None = None
    depth: int = 0
    scope: Scope | None = None
    prepared: bool = False
    started: bool = False
    on_path: bool = False  # the walk is inside it, so to meet it again is to have found a cycle
    changed: bool = False
    status: int | None = None
    waiting: list[Node] = field(default_factory=list)


class Nodes:
    def __init__(self, make: Expander, database: Database) -> None:
        self._make, self._database, self._process = make, database, make.process
        self._search = Search(make, database, self._expand_for_pattern)
        self._by_name: dict[str, Node] = {}
        self._now = 0
        self.saw_the_future = False
        self._searching: Node | None = None
        self._built_in_place = set(folders_in(make, make.setting("GPATH")))
        self._assumed = dict.fromkeys(map(plain_name, make.flags.old_files), OLDEST)
        self._assumed |= dict.fromkeys(map(plain_name, make.flags.new_files), NEWEST)
        database.pattern_variables.sort(key=lambda variable: len(str(variable.pattern)))

    def __getitem__(self, name: str) -> Node:
        node = self._by_name.get(name)
        if node is None:
            node = self._by_name[name] = self._locate(self._database.target(name))
        return node

    def _locate(self, target: Target) -> Node:
        name = target.name
        if name in self._assumed:
            node = Node(target, name, self._assumed[name])
            if node.time == OLDEST:
                node.started, node.status = True, 0
            return node
        node = Node(target, name, None if target.phony else self.time_of(name))
        if node.time is None and not target.phony and (path := self._search.elsewhere(name)):
            known = self._database.targets.get(path)
            if (
                known
                and (known.explicit or self.time_of(path) is None)
                and not any(rule.recipe for rule in target.rules)
            ):
                if known.rules and target.rules:
                    known.rules[0].prerequisites += target.rules[0].prerequisites
                return self._by_name.setdefault(path, Node(known, path, self.time_of(path)))
            node.path, node.time = path, self.time_of(path)
        return node

    def time_of(self, path: str) -> int | None:
        time = self._make.disk.time(path, self._make.flags.symlink_times)
        if time is not None and time > self._now and not self.saw_the_future:
            self._now = time_ns()
            if (ahead := (time - self._now) / 1e9) > 0:
                self.saw_the_future = True
                shown = f"{ahead:.0f}" if ahead >= 99 else f"{ahead:.2g}"
                self._make.console.warn(f"Warning: File '{path}' has modification time {shown} s in the future")
        return time

    def forget_failures(self) -> None:
        for node in self._by_name.values():
            if node.status:
                node.started, node.status = False, None

    def bring_home(self, node: Node) -> None:
        """A target that must be remade is made under its own name, wherever it was found."""
        if node.path.removesuffix(node.target.name).rstrip("/") not in self._built_in_place:
            node.path = node.target.name

    def prepare(self, node: Node) -> None:
        """Give it its rules in full: expanded for the second time, and with an implicit recipe if it has none."""
        if node.prepared:
            return
        node.prepared = True
        target = node.target
        if not target.rules:
            target.rules.append(Rule())
        for rule in target.rules:
            if any(each.deferred for each in rule.prerequisites):
                self._expand_again(node, rule)
            if rule.recipe is None and not target.phony and not target.searched:
                self._searching = node
                self._search.apply_implicit_rule(target, rule)
            if rule.recipe is None and not target.explicit and self._database.declares(".DEFAULT"):
                rule.recipe = self._database.targets[".DEFAULT"].rules[0].recipe

    def extra_prerequisites(self, node: Node) -> list[Prerequisite]:
        """Those of `.EXTRA_PREREQS`, which no automatic variable lists."""
        own = node.target.scope and node.target.scope.variables.get(".EXTRA_PREREQS")
        variable = own or (node.target.explicit and self._make.globals.find(".EXTRA_PREREQS"))
        if not variable:
            return []
        extra = prerequisites_in(self._make, self._make.expand(variable.value))
        return [] if any(each.name == node.target.name for each in extra) else extra

    def _expand_again(self, node: Node, rule: Rule) -> None:
        known: list[Prerequisite] = []
        for prerequisite in paced(self._process, rule.prerequisites):
            if prerequisite.deferred:
                others = known or [each for each in rule.prerequisites if not each.deferred]
                scope = self.automatic_scope(node, Rule(others, stem=rule.stem))
                found = prerequisites_in(self._make, self._make.expand_in(scope, prerequisite.name))
                self._process.reserve(PREREQUISITE_COST * len(found))
                self._database.mention(found)
                known += found
            else:
                known.append(prerequisite)
        rule.prerequisites = known

    def _expand_for_pattern(self, text: str, name: str, stem: str) -> str:
        node = self._searching
        assert node is not None
        scope = self.automatic_scope(node, Rule(node.target.rules[0].prerequisites, stem=stem))
        return self._make.expand_in(automatic({"@": name}, scope), text)

    def scope_of(self, node: Node) -> Scope:
        """Its own variables, then those of the patterns that it matches, then those of what needed it."""
        lineage: list[Node] = []
        above: Node | None = node
        while above is not None and above.scope is None:
            self._process.tick()
            above.scope = self._make.globals  # until it is worked out, which also ends any cycle of parents
            lineage.append(above)
            above = above.parent
        scope = (above and above.scope) or self._make.globals
        for each in reversed(lineage):
            outer = scope if scope.variables or scope.outer is None else scope.outer
            scope = self._pattern_scope(each.target.name, outer)
            if each.target.scope:
                scope = Scope(each.target.scope.variables, scope)
            each.scope = scope
        return scope

    def _pattern_scope(self, name: str, outer: Scope) -> Scope:
        make = self._make
        scope = Scope({}, make.globals, inherits=True)
        for pattern, assignment, origin, place in self._database.pattern_variables:
            self._process.tick()
            if pattern.stem(name):
                make.place = place
                variable = assign(make, scope, assignment.name, assignment.operator, assignment.value, origin)
                apply_modifiers(variable, assignment.modifiers)
        scope.outer = outer
        return scope

    def automatic_scope(self, node: Node, rule: Rule, newer: Sequence[Node] = ()) -> Scope:
        process = self._process
        normal: list[str] = []
        order_only: list[str] = []
        for each in paced(process, rule.prerequisites):
            (order_only if each.order_only else normal).append(_member_or_name(self[each.name].path))
        unique = dict.fromkeys(normal)
        name, member = archive_member(node.path) or (node.path, "")
        stem = rule.stem
        if stem is None:
            whole = member or node.target.name
            stem = next((whole.removesuffix(end) for end in self._database.suffixes if whole.endswith(end)), "")
        default = self._database.targets.get(".DEFAULT")
        by_default = default and default.rules and rule.recipe and rule.recipe is default.rules[0].recipe
        values = {
            "@": name,
            "%": member,
            "*": stem,
            "<": name if by_default else "".join(normal[:1]),
            "^": joined(process, unique),
            "+": joined(process, normal),
            "|": joined(process, (path for path in dict.fromkeys(order_only) if path not in unique)),
            "?": joined(process, dict.fromkeys(_member_or_name(each.path) for each in paced(process, newer))),
        }
        return automatic(values, self.scope_of(node))


def _member_or_name(path: str) -> str:
    parts = archive_member(path)
    return parts[1] if parts else path
