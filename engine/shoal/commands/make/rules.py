"""Reading the line that opens a rule, or that gives targets a variable, and recording what it says."""

from __future__ import annotations

import re
from dataclasses import dataclass

from shoal.commands.make.assigning import apply_modifiers, assign, define, name_of
from shoal.commands.make.console import Fatal, Place
from shoal.commands.make.database import (
    PREREQUISITE_COST,
    TARGET_COST,
    Database,
    PatternRule,
    PatternVariable,
    Prerequisite,
    Recipe,
    Rule,
)
from shoal.commands.make.defaults import POSIX_VARIABLES
from shoal.commands.make.expansion import Expander
from shoal.commands.make.syntax import COMMENT_OR_RECIPE, Assignment, assignment_in, collapsed, cut, reference_end
from shoal.commands.make.variables import Origin, Scope, Variable
from shoal.commands.make.words import SPACE, Pattern, joined, pattern_of
from shoal.text.pacing import paced

_COLON = re.compile(":")
_SEMICOLON = re.compile(";")
_BAR = re.compile(r"\|")
_COLON_OUTSIDE_REFERENCES = re.compile("[:$]")


@dataclass(slots=True)
class OpenRule:
    """A rule whose recipe may still grow."""

    targets: list[str]
    prerequisites: str
    place: Place | None
    double_colon: bool = False
    grouped: bool = False
    target_pattern: Pattern | None = None
    recipe: Recipe | None = None


def prerequisites_in(make: Expander, text: str) -> list[Prerequisite]:
    normal, _, order_only = cut(make.process, text, _BAR)
    found = [Prerequisite(name) for name in paced(make.process, make.disk.names(normal), PREREQUISITE_COST)]
    if order_only:
        names = paced(make.process, make.disk.names(order_only), PREREQUISITE_COST)
        found += [Prerequisite(name, order_only=True) for name in names]
    return found


def read_rule(make: Expander, database: Database, line: str) -> OpenRule | None:
    """`None` if the line turns out to be empty, or an assignment."""
    process = make.process
    text, stop, after = cut(process, line, COMMENT_OR_RECIPE)
    recipe = after if stop == ";" else None
    text = collapsed(process, text)
    if recipe is not None and not text.strip(SPACE):
        raise Fatal("missing rule before recipe", make.place)
    head, expanded, unexpanded = _split_at_colon(make, text)
    if expanded is None:
        if not head.partition(";")[0].strip(SPACE):
            return None
        advice = " (did you mean TAB instead of 8 spaces?)" if line.startswith(" " * 8) else ""
        raise Fatal("missing separator" + advice, make.place)
    rule = OpenRule(make.disk.names(head.removesuffix("&")), "", make.place, grouped=head.endswith("&"))
    if not rule.targets:
        return rule
    if expanded.startswith(":"):
        rule.double_colon, expanded = True, expanded[1:]
    if assignment := assignment_in(process, expanded + unexpanded):
        if recipe is not None:
            assignment = assignment._replace(value=f"{assignment.value};{collapsed(process, recipe)}")
        _assign_to_targets(make, database, rule.targets, assignment)
        return None
    text = expanded + make.expand(unexpanded)
    if recipe is None:
        text, stop, after = cut(process, text, _SEMICOLON)
        recipe = after if stop else None
    first, colon, second = cut(process, text, _COLON_OUTSIDE_REFERENCES)
    rule.prerequisites = second if colon else first
    if colon:
        rule.target_pattern = _target_pattern(make, first)
    if recipe is not None:
        rule.recipe = Recipe([recipe], make.place)
    process.reserve(len(text) + len(recipe or ""))
    _note_default_goal(make, rule.targets)
    return rule


def _split_at_colon(make: Expander, text: str) -> tuple[str, str | None, str]:
    """Expand up to the first colon, and no further. Returns what precedes it, and the rest as expanded and not."""
    pieces: list[str] = []
    start = size = 0
    while start < len(text):
        if text[start] == "$":
            end = reference_end(make.process, text, start)
        elif (end := text.find("$", start)) < 0:
            end = len(text)
        piece = make.expand(text[start:end])
        before, colon, after = cut(make.process, piece, _COLON)
        pieces.append(before)
        size += len(before) + 64
        make.process.afford(2 * size)
        if colon:
            return "".join(pieces), after, text[end:]
        start = end
    return joined(make.process, pieces, ""), None, ""


def _target_pattern(make: Expander, text: str) -> Pattern:
    words = make.disk.names(text)
    if len(words) != 1:
        raise Fatal("multiple target patterns" if words else "missing target pattern", make.place)
    pattern = pattern_of(make.process, words[0])
    if pattern.after is None:
        raise Fatal("target pattern contains no '%'", make.place)
    return pattern


def _note_default_goal(make: Expander, targets: list[str]) -> None:
    goal = make.globals.find(".DEFAULT_GOAL")
    if goal and goal.value:
        return
    for name in paced(make.process, targets):
        if "%" in name:
            return
        if not name.startswith(".") or "/" in name:
            define(make, make.globals, ".DEFAULT_GOAL", Variable(name, Origin.FILE))
            return


def _assign_to_targets(make: Expander, database: Database, targets: list[str], assignment: Assignment) -> None:
    if assignment.operator in ("define", "undefine"):
        raise Fatal("Malformed target-specific variable definition", make.place)
    origin = Origin.OVERRIDE if "override" in assignment.modifiers else Origin.FILE
    name = name_of(make, assignment.name)
    for word in targets:
        make.process.tick()
        pattern = pattern_of(make.process, word)
        if pattern.after is None:
            target = database.target(pattern.before)
            target.scope = target.scope or Scope({}, make.globals, inherits=True)
            variable = assign(make, target.scope, name, assignment.operator, assignment.value, origin)
            if variable is target.scope.variables.get(name):
                apply_modifiers(variable, assignment.modifiers)
            continue
        value = assignment.value
        if assignment.operator in (":=", "::="):
            value = make.expand(value).replace("$", "$$")
        make.process.reserve(TARGET_COST + len(value))
        kept = assignment._replace(name=name, value=value)
        database.pattern_variables.append(PatternVariable(pattern, kept, origin, make.place))


def record(make: Expander, database: Database, rule: OpenRule) -> None:
    process, place = make.process, rule.place
    if not rule.targets:
        return
    if database.closed:
        raise Fatal("prerequisites cannot be defined in recipes", place)
    if rule.grouped and rule.recipe is None:
        raise Fatal("grouped targets must provide a recipe", place)
    if "$" in rule.prerequisites and database.declares(".SECONDEXPANSION"):
        prerequisites = [Prerequisite(rule.prerequisites, deferred=True)]
    else:
        prerequisites = prerequisites_in(make, rule.prerequisites)
    patterns = [pattern_of(process, name) for name in paced(process, rule.targets, PREREQUISITE_COST)]
    if patterns[0].after is not None:
        if rule.target_pattern:
            raise Fatal("mixed implicit and static pattern rules", place)
        if any(pattern.after is None for pattern in patterns):
            raise Fatal("mixed implicit and normal rules", place)
        database.add_pattern_rule(PatternRule(patterns, prerequisites, rule.recipe, terminal=rule.double_colon))
        return
    if any(pattern.after is not None for pattern in patterns):
        make.console.warn("*** mixed implicit and normal rules: deprecated syntax", place)
    if rule.target_pattern is None and rule.targets != [".SUFFIXES"]:
        database.mention(prerequisites)
    for name in map(str, patterns):
        own = Rule(list(prerequisites), rule.recipe, group=rule.targets if rule.grouped else ())
        if rule.target_pattern:
            own.stem = rule.target_pattern.stem(name)
            if own.stem is None:
                make.console.warn(f"target '{name}' doesn't match the target pattern", place)
            own.prerequisites = [] if own.stem is None else with_stem(make, prerequisites, own.stem)
            database.mention(own.prerequisites)
        database.add_rule(name, own, rule.double_colon, place)
        if name == ".POSIX":
            for variable, value in POSIX_VARIABLES.items():
                define(make, make.globals, variable, Variable(value, Origin.DEFAULT))


def with_stem(make: Expander, prerequisites: list[Prerequisite], stem: str, folder: str = "") -> list[Prerequisite]:
    """With the stem in place of each one's `%`, and then the folder before it."""
    filled = []
    for prerequisite in paced(make.process, prerequisites, len(stem) + len(folder) + PREREQUISITE_COST):
        if prerequisite.deferred:
            name = prerequisite.name.replace("%", "$*")
        else:
            pattern = pattern_of(make.process, prerequisite.name)
            name = pattern.before if pattern.after is None else folder + pattern.filled(stem)
        if name:
            filled.append(prerequisite._replace(name=name))
    return filled
