"""What the makefiles say: targets, their rules, pattern rules and search paths."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shoal.commands.make.console import Console, Fatal, Place
from shoal.commands.make.syntax import Assignment
from shoal.commands.make.variables import Origin, Scope
from shoal.commands.make.words import Pattern
from shoal.text.pacing import paced

TARGET_COST = 900
PREREQUISITE_COST = 150


class Recipe(NamedTuple):
    """A built-in one has no place."""

    lines: list[str]
    place: Place | None

    def place_of(self, index: int) -> Place | None:
        return self.place and Place(self.place.file, self.place.line + index)


class Prerequisite(NamedTuple):
    """If it is `deferred`, its name is a whole list that awaits its second expansion."""

    name: str
    order_only: bool = False
    deferred: bool = False


@dataclass(slots=True)
class Rule:
    """`group` names all the targets that one run of the recipe makes, if there are several."""

    prerequisites: list[Prerequisite] = field(default_factory=list)
    recipe: Recipe | None = None
    stem: str | None = None
    group: Sequence[str] = ()


@dataclass(slots=True, eq=False)
class Target:
    """Any file that is mentioned. It has one rule at most, unless they are `double_colon`."""

    name: str
    rules: list[Rule] = field(default_factory=list)
    double_colon: bool = False
    scope: Scope | None = None
    phony: bool = False
    precious: bool = False
    intermediate: bool = False
    secondary: bool = False
    silent: bool = False
    ignores_errors: bool = False
    low_resolution: bool = False
    explicit: bool = False  # it is the target of a rule in a makefile
    searched: bool = False  # for an implicit rule


@dataclass(slots=True, eq=False)
class PatternRule:
    targets: list[Pattern]
    prerequisites: list[Prerequisite]
    recipe: Recipe | None
    terminal: bool = False


class PatternVariable(NamedTuple):
    pattern: Pattern
    assignment: Assignment
    origin: Origin
    place: Place | None


class Makefile(NamedTuple):
    """`problem` is why it could not be read, and `place` where it was included."""

    name: str
    optional: bool
    place: Place | None
    problem: str = ""


class Database:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._process = console.process
        self.targets: dict[str, Target] = {}
        self.pattern_rules: dict[object, PatternRule] = {}
        self.pattern_variables: list[PatternVariable] = []
        self.search_paths: list[tuple[Pattern, list[str]]] = []
        self.makefiles: list[Makefile] = []
        self.suffixes: list[str] = []
        self.closed = False  # the makefiles have been read

    def target(self, name: str) -> Target:
        target = self.targets.get(name)
        if target is None:
            self._process.tick()
            self._process.reserve(TARGET_COST + len(name))
            target = self.targets[name] = Target(name)
        return target

    def declares(self, special: str) -> bool:
        return special in self.targets and self.targets[special].explicit

    def listed_by(self, special: str) -> list[Target]:
        rules = self.targets[special].rules if special in self.targets else []
        return [self.target(each.name) for rule in rules for each in paced(self._process, rule.prerequisites)]

    def covers_all(self, special: str) -> bool:
        """Whether a special target is declared with no prerequisites."""
        return self.declares(special) and not any(rule.prerequisites for rule in self.targets[special].rules)

    def mention(self, prerequisites: Iterable[Prerequisite]) -> None:
        for prerequisite in paced(self._process, prerequisites):
            if not prerequisite.deferred:
                self.target(prerequisite.name)

    def add_rule(self, name: str, new: Rule, double_colon: bool, place: Place | None) -> None:
        self._process.tick()
        self._process.reserve(PREREQUISITE_COST * (1 + len(new.prerequisites)))
        if name == ".SUFFIXES":
            added = [each.name for each in new.prerequisites]
            self.suffixes = list(dict.fromkeys(self.suffixes + added)) if added else []
            return
        target = self.target(name)
        if target.explicit and target.double_colon != double_colon:
            raise Fatal(f"target file '{name}' has both : and :: entries", place)
        target.explicit, target.double_colon = True, double_colon
        if double_colon or not target.rules:
            target.rules.append(new)
            return
        old = target.rules[0]
        if new.stem is not None:
            old.stem = new.stem
        if new.recipe is None:
            old.prerequisites += new.prerequisites
            if name == ".DEFAULT" and not new.prerequisites:
                old.recipe = None
            return
        if old.recipe is new.recipe:
            self._console.warn(f"target '{name}' given more than once in the same rule", place)
        elif old.recipe:
            self._console.warn(f"warning: overriding recipe for target '{name}'", new.recipe.place)
            self._console.warn(f"warning: ignoring old recipe for target '{name}'", old.recipe.place)
        old.prerequisites[:0] = new.prerequisites
        old.recipe, old.group = new.recipe, new.group

    def add_pattern_rule(self, rule: PatternRule, *, replace: bool = True) -> None:
        self._process.tick()
        self._process.reserve(TARGET_COST * len(rule.targets) + PREREQUISITE_COST * len(rule.prerequisites))
        key = (tuple(rule.targets), tuple(each.name for each in rule.prerequisites))
        if replace:
            self.pattern_rules.pop(key, None)
        self.pattern_rules.setdefault(key, rule)

    def mark_special_targets(self) -> None:
        for special, marks in (
            (".PHONY", ("phony", "explicit")),
            (".PRECIOUS", ("precious",)),
            (".INTERMEDIATE", ("intermediate",)),
            (".SECONDARY", ("intermediate", "secondary")),
            (".SILENT", ("silent",)),
            (".IGNORE", ("ignores_errors",)),
            (".LOW_RESOLUTION_TIME", ("low_resolution",)),
        ):
            for target in paced(self._process, self.listed_by(special)):
                for mark in marks:
                    setattr(target, mark, True)
