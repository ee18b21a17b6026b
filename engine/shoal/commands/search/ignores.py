"""Rules in the style of .gitignore, which rg's --glob shares."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from shoal.commands.kit import decode, inside, parent_of
from shoal.commands.patterns import PatternError, compile_pattern
from shoal.kernel import Process
from shoal.text.globs import compile_glob

_TOKEN = r"(?s)(?:^|(?<=/))\*\*(?:/|\Z)|\*+|\\.|\[[!^]?\]?[^\]]*\]|."
_AS_REGEX = {"**/": "(.*/)?", "?": "[^/]", "{": "(", "}": ")"}


class Rule(NamedTuple):
    matches: Callable[[str], object]
    negated: bool
    folders_only: bool
    whole_path: bool  # else it is matched against the last name


def _as_regex(glob: str) -> str:
    pieces, depth = [], 0
    for found in re.finditer(_TOKEN, glob):
        token = found[0]
        depth += (token == "{") - (token == "}")
        if token in _AS_REGEX:
            pieces.append(_AS_REGEX[token])
        elif token[0] == "*":
            pieces.append(
                ".+" if token == "**" and glob[found.start() - 1] == "/" and found.end() == len(glob) else "[^/]*"
            )
        elif token[0] == "[" and len(token) > 2:
            pieces.append(re.sub(r"^\[!", "[^", token))
        else:
            pieces.append("|" if token == "," and depth else "\\" * (token[-1] in ".[]()*+?{}|^$\\") + token[-1])
    return "".join(pieces)


def parse_rule(process: Process, line: str, ignore_case: bool = False) -> Rule:
    negated, glob = line.startswith("!"), line.removeprefix("!")
    folders_only, glob = glob.endswith("/"), glob.rstrip("/")
    if "/" not in glob and "{" not in glob:
        simple = compile_glob(glob, ignore_case=ignore_case, budget=process)
        return Rule(simple.quick or (lambda name: simple.matches(name, process)), negated, folders_only, False)
    pattern = compile_pattern(_as_regex(glob.removeprefix("/")), ignore_case=ignore_case, extent="line", longest=False)
    return Rule(pattern.searcher(process), negated, folders_only, "/" in glob)


def last_match(rules: list[Rule], path: str, is_dir: bool) -> Rule | None:
    name = path.rpartition("/")[2]
    for rule in reversed(rules):
        if (is_dir or not rule.folders_only) and rule.matches(path if rule.whole_path else name):
            return rule
    return None


class _Level(NamedTuple):
    depth: int  # in the walk; negative for the folders above where it began
    rules: list[Rule]
    cut: int  # how much to take off the front of a path,
    prefix: str  # and what to put there, to make it relative to this folder
    in_repository: bool


class Ignores:
    """The ignore files that apply as a walk goes down. Later `names` take precedence, as do deeper folders."""

    def __init__(self, process: Process, names: tuple[str, ...], needs_repository: bool) -> None:
        self.process, self.names, self.needs_repository = process, names, needs_repository
        self.levels: list[_Level] = []

    def read(self, paths: Iterable[str]) -> list[Rule]:
        rules = []
        for path in paths:
            inode = self.process.fs.probe(path)
            for line in (
                decode(self.process.fs.read_bytes(path)).splitlines()
                if inode and inode.is_file and inode.permits(4)
                else ()
            ):
                self.process.tick()
                try:
                    if line.strip() and not line.startswith("#"):
                        self.process.reserve(200 * len(line))
                        rules.append(parse_rule(self.process, line if line.endswith("\\ ") else line.rstrip()))
                except PatternError:
                    continue  # git passes over a rule that it cannot read, too.
        return rules

    def _push(self, folder: str, depth: int, cut: int, prefix: str) -> None:
        in_repository = bool(self.levels and self.levels[-1].in_repository) or self.process.fs.exists(
            inside(folder, ".git")
        )
        names = [
            name for name in self.names if in_repository or not (self.needs_repository and name.startswith(".git"))
        ]
        self.levels.append(_Level(depth, self.read(inside(folder, name) for name in names), cut, prefix, in_repository))

    def begin(self, top: str, with_parents: bool) -> None:
        self.levels.clear()
        real = folder = self.process.fs.realpath(top or ".")
        parents = []
        while self.names and with_parents and folder != "/":
            parents.append(folder := parent_of(folder))
        for folder in reversed(parents):
            self._push(folder, -1, len(inside(top, "")), real[len(inside(folder, "")) :] + "/")

    def enter(self, folder: str, depth: int) -> None:
        if self.names:
            self.levels = [level for level in self.levels if level.depth < depth]
            self._push(folder, depth, len(inside(folder, "")), "")

    def verdict(self, path: str, is_dir: bool, depth: int) -> bool | None:
        """True if it is ignored, false if a rule lets it in, and None if no rule speaks of it."""
        for level in reversed(self.levels):
            if (
                level.rules
                and level.depth < depth
                and (rule := last_match(level.rules, level.prefix + path[level.cut :], is_dir))
            ):
                return not rule.negated
        return None
