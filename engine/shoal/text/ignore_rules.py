"""Patterns as gitignore(5) describes them. A match costs at most the pattern's length times the path's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shoal.text.glob_syntax import Glob
from shoal.text.globs import compile_glob


@dataclass(frozen=True, slots=True)
class _Rule:
    steps: tuple[Glob | None, ...]  # None is `**`: any number of folders
    negated: bool
    folders_only: bool
    anchored: bool

    def matches(self, names: Sequence[str]) -> bool:
        if not self.anchored:
            names = names[-1:]
        reached = {0}  # how many names the steps so far can have used
        for step in self.steps:
            if step is None:
                reached = set(range(min(reached), len(names) + 1))
            else:
                reached = {used + 1 for used in reached if used < len(names) and step.matches(names[used])}
            if not reached:
                return False
        return len(names) in reached


def _parse(line: str, ignore_case: bool) -> _Rule | None:
    text = line.rstrip(" ")
    if (len(text) - len(text.rstrip("\\"))) % 2:
        if text == line:
            return None
        text += " "
    negated, text = text.startswith("!"), text.removeprefix("!")
    folders_only, text = text.endswith("/"), text.removesuffix("/")
    if not text or line.startswith("#"):
        return None
    anchored, words = "/" in text, text.removeprefix("/").split("/")
    if words[-1] == "**":  # all that is inside, and not the folder itself
        words.append("*")
    steps = tuple(None if word == "**" else compile_glob(word, ignore_case=ignore_case) for word in words)
    return _Rule(steps, negated, folders_only, anchored)


class IgnoreRules:
    """The lines of one ignore file. Paths are given as their names, from the folder that the file is in."""

    def __init__(self, lines: Iterable[str], *, ignore_case: bool = False) -> None:
        self._rules = [rule for line in lines if (rule := _parse(line, ignore_case))][::-1]

    def __len__(self) -> int:
        return len(self._rules)

    def verdict(self, names: Sequence[str], is_dir: bool) -> bool | None:
        """Whether the last rule that matches this very path ignores it. None if no rule does."""
        for rule in self._rules:
            if (is_dir or not rule.folders_only) and rule.matches(names):
                return not rule.negated
        return None

    def covers(self, names: Sequence[str], is_dir: bool) -> bool:
        """Whether the path, or a folder above it, is ignored."""
        return any(self.verdict(names[:end], is_dir or end < len(names)) for end in range(1, len(names) + 1))
