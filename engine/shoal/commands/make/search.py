"""Finding a file along the search paths, and finding the implicit rule that makes one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from shoal.commands.make.database import PREREQUISITE_COST, Database, PatternRule, Prerequisite, Rule, Target
from shoal.commands.make.expansion import Expander
from shoal.commands.make.files import archive_member, plain_name
from shoal.commands.make.reader import folders_in
from shoal.commands.make.rules import prerequisites_in, with_stem
from shoal.commands.make.syntax import cut
from shoal.commands.make.words import Pattern, pattern_of, words_of
from shoal.text.pacing import paced

_ANYTHING = Pattern("", "")
_LONGEST_CHAIN = 100
_BLANK_OUTSIDE_REFERENCES = re.compile(r"[ \t$]")

# Expands a text for the second time, given the target's name and the stem.
SecondExpansion = Callable[[str, str, str], str]


class _Candidate(NamedTuple):
    rule: PatternRule
    pattern: Pattern
    folder: str
    stem: str


class _Match(NamedTuple):
    """`chained` has the way to make each prerequisite that is neither there nor mentioned."""

    candidate: _Candidate
    prerequisites: list[Prerequisite]
    chained: dict[str, _Match]


class Search:
    def __init__(self, make: Expander, database: Database, expand_again: SecondExpansion) -> None:
        self._make, self._database, self._expand_again = make, database, expand_again
        self._process = make.process
        self._paths = list(database.search_paths)
        if general := folders_in(make, make.setting("VPATH")):
            self._paths.append((_ANYTHING, general))
        self._impossible: set[str] = set()
        # The rules by the last character of what they can make, in their order. Those under "" can make anything.
        self._by_ending: dict[str, list[tuple[int, PatternRule, Pattern]]] = {"": []}
        for order, rule in enumerate(database.pattern_rules.values()):
            if rule.recipe or not rule.prerequisites:
                for pattern in paced(self._process, rule.targets):
                    self._by_ending.setdefault((pattern.after or "")[-1:], []).append((order, rule, pattern))
        self._merged: dict[str, list[tuple[int, PatternRule, Pattern]]] = {}

    def elsewhere(self, name: str) -> str | None:
        """Where the search paths have a file that is not in the working folder. A mention may stand for it."""
        is_target = name in self._database.targets and self._database.targets[name].explicit
        for path in self._places(name):
            self._process.tick()
            known = self._database.targets.get(path)
            if (known and (known.explicit or not is_target)) or self._make.disk.exists(path):
                return path
        if name.startswith("-l"):
            for word in words_of(self._process, self._make.setting(".LIBPATTERNS")):
                library = pattern_of(self._process, word).filled(name[2:])
                places = (library, *self._places(library), f"/usr/lib/{library}", f"/usr/local/lib/{library}")
                if found := next(filter(self._make.disk.exists, places), None):
                    return found
        return None

    def _places(self, name: str) -> Iterator[str]:
        for pattern, folders in self._paths:
            self._process.tick()
            if pattern.stem(name) is not None and not name.startswith("/"):
                yield from (plain_name(f"{folder}/{name}") for folder in folders if folder != ".")

    def apply_implicit_rule(self, target: Target, rule: Rule) -> None:
        match = self._find(target.name, ())
        if match is None and (parts := archive_member(target.name)):
            match = self._find(f"({parts[1]})", ())
        if match:
            self._apply(match, target, rule)

    def _candidates(self, name: str, chain: tuple[PatternRule, ...]) -> list[_Candidate]:
        ending = name[-1:]
        rules = self._merged.get(ending)
        if rules is None:
            rules = self._by_ending.get(ending, []) + self._by_ending[""]
            self._process.reserve(8 * len(rules))
            rules = self._merged[ending] = sorted(rules, key=lambda entry: entry[0])
        base = name if name.startswith("(") else name.rpartition("/")[2] or name
        folder = name.removesuffix(base)
        found = []
        is_specific = bool(chain)
        for _, rule, pattern in rules:
            if pattern == _ANYTHING:
                if rule.recipe and (rule.terminal or not is_specific) and rule not in chain:
                    found.append(_Candidate(rule, pattern, folder, base))
                continue
            has_folder = "/" in pattern.before or "/" in (pattern.after or "")
            stem = pattern.stem(name if has_folder else base)
            if stem is not None and (stem or (folder and not has_folder)) and rule not in chain:
                is_specific = True
                if rule.recipe:
                    found.append(_Candidate(rule, pattern, "" if has_folder else folder, stem))
        if is_specific:
            found = [each for each in found if each.pattern != _ANYTHING or each.rule.terminal]
        return sorted(found, key=lambda each: len(each.folder) + len(each.stem))

    def _find(self, name: str, chain: tuple[PatternRule, ...]) -> _Match | None:
        self._process.tick()
        unmet = []
        for candidate in self._candidates(name, chain):
            prerequisites = self._prerequisites(name, candidate)
            missing = [each.name for each in prerequisites if not self._ought_to_exist(each.name)]
            if not missing:
                return _Match(candidate, prerequisites, {})
            if not candidate.rule.terminal and len(chain) < _LONGEST_CHAIN:
                unmet.append((candidate, prerequisites, missing))
        for candidate, prerequisites, missing in unmet:
            chained = {}
            for needed in missing:
                match = None if needed in self._impossible else self._find(needed, (*chain, candidate.rule))
                if match is None:
                    self._process.reserve(PREREQUISITE_COST + len(needed))
                    self._impossible.add(needed)
                    break
                chained[needed] = match
            else:
                return _Match(candidate, prerequisites, chained)
        return None

    def _prerequisites(self, name: str, candidate: _Candidate) -> list[Prerequisite]:
        rule, _, folder, stem = candidate
        if not (rule.prerequisites and rule.prerequisites[0].deferred):
            return with_stem(self._make, rule.prerequisites, stem, folder)
        text = rule.prerequisites[0].name
        found = []
        order_only = False
        for word in _words_outside_references(self._make, text):
            placed = word.replace("%", "$(*F)" if folder else "$*", 1)
            expanded = self._expand_again(placed, name, folder + stem)
            for each in prerequisites_in(self._make, expanded):
                found.append(
                    Prerequisite((folder if placed != word else "") + each.name, order_only or each.order_only)
                )
            order_only = order_only or "|" in expanded
        return found

    def _ought_to_exist(self, name: str) -> bool:
        self._process.tick()
        if name in self._database.targets or self._make.disk.exists(name):
            return True
        return bool(self._paths) and self.elsewhere(name) is not None

    def _apply(self, match: _Match, target: Target, rule: Rule) -> None:
        database = self._database
        pattern_rule, pattern, folder, stem = match.candidate
        self._process.reserve(PREREQUISITE_COST * len(match.prerequisites))
        rule.recipe, rule.stem = pattern_rule.recipe, folder + stem
        rule.prerequisites[:0] = match.prerequisites
        if len(pattern_rule.targets) > 1:
            rule.group = [folder + each.filled(stem) for each in pattern_rule.targets]
        if marked := database.targets.get(str(pattern)):
            target.precious |= marked.precious
        for name, way in match.chained.items():
            if name not in database.targets:
                made = database.target(name)
                made.intermediate = made.searched = True
                made.rules.append(Rule())
                self._apply(way, made, made.rules[0])
        for prerequisite in match.prerequisites:
            database.target(prerequisite.name).searched |= pattern_rule.terminal


def _words_outside_references(make: Expander, text: str) -> Iterator[str]:
    while text:
        word, _, text = cut(make.process, text, _BLANK_OUTSIDE_REFERENCES)
        if word:
            yield word
