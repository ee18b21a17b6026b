"""The ignore files that apply to each file of a walk."""

from collections.abc import Iterable
from typing import NamedTuple

from shoal.commands.kit import Source, decode, inside, parent_of
from shoal.kernel import Process
from shoal.text.ignore_rules import Rule, last_match, parse_rule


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
        rules: list[Rule] = []
        for path in paths:
            inode = self.process.fs.probe(path)
            if not (inode and inode.is_file and inode.permits(self.process.user, 4)):
                continue
            source = Source(self.process, "./-" if path == "-" else path)
            with source.stream:
                for line in source.lines():
                    self.process.tick()
                    self.process.reserve(200 * len(line))
                    rules += filter(
                        None, [parse_rule(decode(line).removesuffix("\r"), braces=True, budget=self.process)]
                    )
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
                and (
                    rule := last_match(level.rules, (level.prefix + path[level.cut :]).split("/"), is_dir, self.process)
                )
            ):
                return not rule.negated
        return None
