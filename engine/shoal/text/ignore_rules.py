"""Patterns as gitignore(5) describes them. A match costs at most the pattern's length times the path's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shoal.text.budget import Budget
from shoal.text.glob_syntax import Glob
from shoal.text.globs import alternatives, compile_glob


@dataclass(frozen=True, slots=True)
class Rule:
    """It matches if any of its `forms` does. In a form, None is `**`: any number of folders."""

    forms: Sequence[Sequence[Glob | None]]
    negated: bool
    folders_only: bool
    anchored: bool

    def matches(self, names: Sequence[str], budget: Budget | None) -> bool:
        for steps in self.forms:
            if not self.anchored and (only := steps[0]) is not None:
                if only.matches(names[-1], budget):
                    return True
                continue
            reached = {0}  # how many names the steps so far can have used
            for step in steps:
                if step is None:
                    reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
                else:
                    reached = {used + 1 for used in reached if used < len(names) and step.matches(names[used], budget)}
            if len(names) in reached:
                return True
        return False


def parse_rule(line: str, ignore_case: bool = False, braces: bool = False, budget: Budget | None = None) -> Rule | None:
    text = line.rstrip(" ")
    if (len(text) - len(text.rstrip("\\"))) % 2:
        if text == line:
            return None
        text += " "
    negated, text = text.startswith("!"), text.removeprefix("!")
    folders_only, text = text.endswith("/"), text.removesuffix("/")
    if not text or line.startswith("#"):
        return None
    forms = []
    for form in alternatives(text.removeprefix("/")) if braces else [text.removeprefix("/")]:
        words = form.split("/") + (["*"] if form.endswith("/**") else [])  # all that is inside, not the folder itself
        forms.append(
            [None if word == "**" else compile_glob(word, ignore_case=ignore_case, budget=budget) for word in words]
        )
    return Rule(forms, negated, folders_only, "/" in text)


def last_match(rules: Sequence[Rule], names: Sequence[str], is_dir: bool, budget: Budget | None = None) -> Rule | None:
    for rule in reversed(rules):
        if budget is not None:
            budget.tick()
        if (is_dir or not rule.folders_only) and rule.matches(names, budget):
            return rule
    return None


class IgnoreRules:
    """The lines of one ignore file. Paths are given as their names, from the folder that the file is in."""

    def __init__(self, lines: Iterable[str], *, ignore_case: bool = False) -> None:
        self._rules = [rule for line in lines if (rule := parse_rule(line, ignore_case))]

    def __len__(self) -> int:
        return len(self._rules)

    def verdict(self, names: Sequence[str], is_dir: bool) -> bool | None:
        """Whether the last rule that matches this very path ignores it. None if no rule does."""
        return None if (rule := last_match(self._rules, names, is_dir)) is None else not rule.negated

    def covers(self, names: Sequence[str], is_dir: bool) -> bool:
        """Whether the path, or a folder above it, is ignored."""
        return any(self.verdict(names[:end], is_dir or end < len(names)) for end in range(1, len(names) + 1))
