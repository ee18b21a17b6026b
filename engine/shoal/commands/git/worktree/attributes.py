"""The attributes of paths, as gitattributes(5) describes them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property

from shoal.commands.git.invocation import Git
from shoal.commands.git.names import QUOTED, folders_above, unquoted
from shoal.commands.git.store.config import Config, expand_home, user_file
from shoal.text.codec import decode
from shoal.text.ignore_rules import Rule, parse_rule

Value = str | bool | None  # a text, set, unset or unspecified
_Assignments = list[tuple[str, Value]]
_Rules = list[tuple[Rule, _Assignments]]
_PATTERN = re.compile(rf"{QUOTED}|\S++")
_LONGEST_LINE = 2048


def _assignment(word: str) -> tuple[str, Value]:
    if word[0] in "-!":
        return word[1:], False if word[0] == "-" else None
    name, equals, value = word.partition("=")
    return name, value if equals else True


class Attributes:
    """`staged` reads a .gitattributes that the work tree lacks."""

    def __init__(self, git: Git, config: Config, root: str | None, common: str, staged: Callable[[str], bytes]) -> None:
        self._git, self._config, self._root, self._common, self._staged = git, config, root, common, staged
        self._macros: dict[str, _Assignments] = {"binary": [("diff", False), ("merge", False), ("text", False)]}
        self._folders: dict[str, _Rules] = {}

    def forget(self) -> None:
        self._folders.clear()

    def _parse(self, text: str) -> _Rules:
        rules = []
        for line in self._git.split(text.removeprefix("\ufeff")):
            self._git.tick()
            if len(line) < _LONGEST_LINE and (found := _PATTERN.search(line)) and found[0][0] not in "#!":
                self._git.process.reserve(1000 + 100 * len(line))
                assignments = [_assignment(word) for word in line[found.end() :].split()]
                if found[0].startswith("[attr]"):
                    self._macros[found[0][6:]] = assignments
                elif rule := parse_rule(unquoted(found[0])):
                    rules.append((rule, assignments))
        return rules

    @cached_property
    def _outer(self) -> tuple[_Rules, _Rules]:
        named = expand_home(self._git, self._config.text("core.attributesfile")) or user_file(self._git, "attributes")
        paths = named, f"{self._common}/info/attributes"
        first, last = (self._parse(self._git.text(path) if self._git.fs.access(path, 4) else "") for path in paths)
        return first, last

    def _in_folder(self, prefix: str) -> _Rules:
        if prefix not in self._folders:
            path = f"{self._root}/{prefix}.gitattributes"
            inode = self._git.fs.probe(path, False) if self._root else None
            data = self._git.read(path) if inode and inode.is_file else self._staged(f"{prefix}.gitattributes")
            self._folders[prefix] = self._parse(decode(data or b""))
        return self._folders[prefix]

    def of(self, path: str, is_dir: bool = False) -> dict[str, Value]:
        prefixes = ["", *(folder + "/" for folder in reversed(list(folders_above(path))))]
        layers = [
            ("", self._outer[0]),
            *((prefix, self._in_folder(prefix)) for prefix in prefixes),
            ("", self._outer[1]),
        ]
        values: dict[str, Value] = {}
        for prefix, rules in layers:
            for rule, assignments in rules:
                self._git.tick()
                if (is_dir or not rule.folders_only) and rule.matches(
                    path[len(prefix) :].split("/"), self._git.process
                ):
                    for name, value in assignments:
                        values[name] = value
                        values.update(self._macros.get(name, ()) if value is True else ())
        return values
