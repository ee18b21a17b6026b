"""Which untracked paths are ignored, and by which line of which file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shoal.commands.git.repository import Repository
from shoal.commands.git.store.config import expand_home, user_file
from shoal.text.ignore_rules import Rule, parse_rule


class Source(NamedTuple):
    rule: Rule
    file: str
    number: int
    text: str
    depth: int  # of the folder from which the rule counts


class Ignores:
    """`extra` patterns outrank the files, which are read only if `standard`."""

    def __init__(self, repo: Repository, extra: Sequence[str] = (), standard: bool = True) -> None:
        self._repo, self._git, self._standard = repo, repo.git, standard
        self._extra = self._parse(extra, "", 0)
        self._chains: dict[str, list[Source]] = {}  # for each folder, all that applies in it, the strongest first
        self._folders: dict[str, Source | None] = {"": None}

    def _parse(self, lines: Sequence[str], file: str, depth: int) -> list[Source]:
        sources, process = [], self._repo.process
        for number, line in enumerate(lines, 1):
            process.tick()
            text = line.removesuffix("\r")
            if rule := parse_rule(text, self._repo.config.flag("core.ignorecase"), budget=process):
                process.reserve(1000 + 100 * len(text))
                sources.append(Source(rule, file, number, text if "\\ " in text else text.rstrip(" "), depth))
        return sources[::-1]

    def _read(self, path: str, depth: int, follow: bool = True) -> list[Source]:
        inode = self._git.fs.probe(path, follow)
        if not (self._standard and inode and inode.is_file and self._git.fs.access(path, 4)):
            return []
        lines = self._git.split(self._git.text(path).removeprefix("\ufeff"))
        return self._parse(lines, path.removeprefix(self._repo.work.top), depth)

    def _chain(self, folder: str) -> list[Source]:
        if folder not in self._chains:
            repo = self._repo
            if folder:
                outer = self._chain(folder.rpartition("/")[0])
                own = self._read(f"{repo.work.top}{folder}/.gitignore", folder.count("/") + 1, False)
            else:
                named = expand_home(self._git, repo.config.text("core.excludesfile")) or user_file(self._git, "ignore")
                outer = self._read(f"{repo.common}/info/exclude", 0) + self._read(named, 0)
                own = self._read(f"{repo.work.top}.gitignore", 0, False)
            self._chains[folder] = own + outer if own else outer
        return self._chains[folder]

    def match(self, path: str, is_dir: bool) -> Source | None:
        """The line that decides, which may be one that says not to ignore."""
        folder = path.rpartition("/")[0]
        if folder not in self._folders:
            self._folders[folder] = self.match(folder, True)
        if (above := self._folders[folder]) and not above.rule.negated:
            return above
        names, process = path.split("/"), self._repo.process
        for source in self._extra + self._chain(folder) if self._extra else self._chain(folder):
            process.tick()
            if (is_dir or not source.rule.folders_only) and source.rule.matches(names[source.depth :], process):
                return source
        return None

    def covers(self, path: str, is_dir: bool) -> bool:
        return (source := self.match(path, is_dir)) is not None and not source.rule.negated
