"""Which changes `paths=` and `ignored=` ask for."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from shoal.errors import ShoalError
from shoal.kernel.access import check_text
from shoal.kernel.filesystem import ROOT, FileSystem
from shoal.kernel.inodes import Inode
from shoal.kernel.paths import join, resolve
from shoal.state.allowance import Allowance, Exhausted
from shoal.state.differences import Difference, Side, is_folder, parent_of, with_ancestors
from shoal.text.ignore_rules import Rule, last_match, parse_rule
from shoal.text.paths import normal

Paths = Iterable[str | os.PathLike[str]] | None
_MOST_RULE_BYTES = 1 << 20
_RULE_COST, _BYTE_COST = 500, 100  # the memory of a parsed rule, and of each byte of its text


class Selection:
    def __init__(self, filesystem: FileSystem, cwd: str, paths: Paths = None, ignored: bool = True) -> None:
        if isinstance(paths, str | bytes | os.PathLike):
            raise TypeError("paths must be a list of paths, not one path")
        if not isinstance(ignored, bool):
            raise TypeError(f"ignored must be True or False, not {ignored!r}")
        self._filesystem = filesystem
        self._tops = None if paths is None else {form for path in paths for form in self._forms(cwd, path)}
        self._ignored = ignored
        self._named: dict[str, bool] = {}  # folders, so that depth is paid for once

    def _forms(self, cwd: str, path: str | os.PathLike[str]) -> set[str]:
        """The path as it is written, and with the symlinks on the way to it resolved."""
        if not isinstance(text := os.fspath(path), str):
            raise TypeError(f"paths must hold str or Path, not {path!r}")
        if not text or "\0" in text:
            raise ValueError(f"paths: {text!r} is not a path")
        plain = normal(cwd, check_text("paths", text))
        try:
            return {plain.rstrip("/"), join(self._filesystem, resolve(self._filesystem, ROOT, plain, False))}
        except OSError:
            return {plain}

    def of(self, found: Sequence[Difference]) -> list[Difference]:
        """A folder is made if anything in it is, and is removed only with all that is in it."""
        if self._tops is None and self._ignored:
            return list(found)
        try:
            ignores = None if self._ignored else _Ignores(self._filesystem, found)
            wanted = {each.path for each in found if self._names(each.path) and not (ignores and ignores.covers(each))}
        except Exhausted as problem:
            advice = f"pass ignored=True, or raise Limits.{problem.limit}"
            raise ShoalError(f"the .gitignore files have too many rules for these changes; {advice}") from None
        hold_the_rest = with_ancestors([each.path for each in found if each.path not in wanted and each.before])
        parents = {parent_of(each.path) for each in found}
        wanted -= {
            each.path
            for each in found
            if (each.removes_folder and each.path in hold_the_rest) or (each.before is None and each.path in parents)
        }
        needed = with_ancestors([each.path for each in found if each.path in wanted and each.after is not None])
        return [
            each
            for each in found
            if each.path in wanted or (each.path in needed and is_folder(each.after) and not is_folder(each.before))
        ]

    def _names(self, path: str) -> bool:
        if self._tops is None:
            return True
        below = []
        while path and path not in self._tops and path not in self._named:
            below.append(path)
            path = parent_of(path)
        named = path in self._tops or self._named.get(path, False)
        self._named |= dict.fromkeys(below[1:], named)
        return named


class _Ignores:
    """The .gitignore files as the session has them. One that it has removed still counts, for what it was beside."""

    def __init__(self, filesystem: FileSystem, found: Sequence[Difference]) -> None:
        self._filesystem = filesystem
        self._side = Side(filesystem)
        self._gone = {path: before for path, before, after in found if after is None}
        self._allowance = Allowance(filesystem.ceilings)
        self._parsed: dict[str, list[Rule]] = {}
        # For each folder: the rules in force there, with the length of their own folder's path. None if it is ignored.
        self._folders: dict[str, list[tuple[int, list[Rule]]] | None] = {"": self._in_force("", [])}

    def covers(self, difference: Difference) -> bool:
        below, folder = [], parent_of(difference.path)
        while folder not in self._folders:
            below.append(folder)
            folder = parent_of(folder)
        rules = self._folders[folder]
        for folder in reversed(below):
            rules = None if rules is None or self._matches(rules, folder, True) else self._in_force(folder, rules)
            self._folders[folder] = rules
        return rules is None or self._matches(rules, difference.path, is_folder(difference.after or difference.before))

    def _matches(self, rules: list[tuple[int, list[Rule]]], path: str, is_dir: bool) -> bool:
        for start, each in reversed(rules):
            self._allowance.tick()
            if rule := last_match(each, path[start + 1 :].split("/"), is_dir, self._allowance):
                return not rule.negated
        return False

    def _in_force(self, folder: str, outer: list[tuple[int, list[Rule]]]) -> list[tuple[int, list[Rule]]]:
        if folder.endswith("/.git") or self._at(f"{folder}/.git") is not None:
            outer = []  # git's own files, and a repository within another, are beyond the outer one's rules
        own = [self._rules(self._text(f"{folder}/{name}")) for name in (".git/info/exclude", ".gitignore")]
        return [*outer, *((len(folder), rules) for rules in own if rules)] if any(own) else outer

    def _rules(self, text: str) -> list[Rule]:
        self._allowance.tick()
        if text not in self._parsed:
            self._allowance.reserve(_RULE_COST * text.count("\n") + _BYTE_COST * len(text))
            lines = text.replace("\r\n", "\n").split("\n")
            self._parsed[text] = [rule for line in lines if (rule := parse_rule(line, budget=self._allowance))]
        return self._parsed[text]

    def _at(self, path: str) -> Inode | None:
        return self._side.lookup(path) or self._gone.get(path)

    def _text(self, path: str) -> str:
        if (inode := self._at(path)) is None or not inode.is_file:
            return ""
        if inode.size > _MOST_RULE_BYTES:
            raise ShoalError(f"{path} is longer than {_MOST_RULE_BYTES} bytes; pass ignored=True")
        try:
            data = self._filesystem.content(inode).read(0, _MOST_RULE_BYTES)
        except OSError as problem:
            raise ShoalError(f"cannot read {path}: {problem.strerror}") from None
        return data.decode("utf-8-sig", "surrogateescape")
