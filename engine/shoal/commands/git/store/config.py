"""The settings in force: the system's, the user's, the repository's and the command line's."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from shoal.commands.git.errors import Fatal, Refused
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import whole_number
from shoal.commands.git.store import config_format
from shoal.commands.git.store.config_format import Line, canonical_key, parse_config
from shoal.text.ignore_rules import parse_rule
from shoal.text.paths import inside, parent_of

_DEEPEST_INCLUDE = 10


class Setting(NamedTuple):
    """A value of None is a name with no `=`, which means true."""

    key: str
    value: str | None
    scope: str
    path: str


def as_boolean(value: str | None) -> bool | None:
    if value is None or value.lower() in ("true", "yes", "on"):
        return True
    if value.lower() in ("false", "no", "off", ""):
        return False
    return None if (number := as_number(value)) is None else bool(number)


def as_number(value: str) -> int | None:
    scale = {"k": 1 << 10, "m": 1 << 20, "g": 1 << 30}.get(value[-1:].lower(), 1)
    return None if (number := whole_number(value[:-1] if scale > 1 else value)) is None else number * scale


def expand_home(git: Git, path: str) -> str:
    return git.env.get("HOME", "") + path[1:] if path == "~" or path.startswith("~/") else path


def user_file(git: Git, name: str) -> str:
    return f"{git.env.get('XDG_CONFIG_HOME') or expand_home(git, '~/.config')}/git/{name}"


def global_files(git: Git) -> list[str]:
    named = git.env.get("GIT_CONFIG_GLOBAL")
    return [user_file(git, "config"), expand_home(git, "~/.gitconfig")] if named is None else [named]


def system_file(git: Git) -> str:
    return git.env.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")


def override(git: Git, key: str, value: str) -> None:
    """As `git -c` does. It goes in the environment, so that hooks and aliases see it too."""
    count = whole_number(git.env.get("GIT_CONFIG_COUNT", "")) or 0
    git.env[f"GIT_CONFIG_KEY_{count}"], git.env[f"GIT_CONFIG_VALUE_{count}"] = key, value
    git.env["GIT_CONFIG_COUNT"] = str(count + 1)


class Config:
    """Keys are asked for with their section and name in lower case."""

    def __init__(self, git: Git, gitdir: str = "") -> None:
        self._git, self._gitdir = git, gitdir
        self.settings: list[Setting] = []
        self._last: dict[str, Setting] = {}

    @classmethod
    def load(cls, git: Git, gitdir: str = "", common: str = "") -> Config:
        config = cls(git, gitdir)
        if not as_boolean(git.env.get("GIT_CONFIG_NOSYSTEM", "")):
            config.read(system_file(git), "system")
        for path in global_files(git):
            config.read(path, "global")
        if common:
            config.read(f"{common}/config", "local")
            if config.flag("extensions.worktreeconfig"):
                config.read(f"{gitdir}/config.worktree", "worktree")
        for number in range(whole_number(git.env.get("GIT_CONFIG_COUNT", "")) or 0):
            if (key := git.env.get(f"GIT_CONFIG_KEY_{number}")) is None:
                raise Fatal(f"missing config key GIT_CONFIG_KEY_{number}")
            config.add(Setting(canonical_key(key), git.env.get(f"GIT_CONFIG_VALUE_{number}", ""), "command", ""))
        return config

    def add(self, setting: Setting) -> None:
        self._git.process.reserve(300 + len(setting.key) + len(setting.value or ""))
        self.settings.append(setting)
        self._last[setting.key] = setting

    def read(self, path: str, scope: str, includes: bool = True, depth: int = 0) -> None:
        if depth > _DEEPEST_INCLUDE:
            raise Fatal(f"exceeded maximum include depth ({_DEEPEST_INCLUDE}) while including\n\t{path}")
        try:
            text = self._git.text(path)
        except PermissionError:
            if scope not in ("system", "global"):
                raise
            return  # the policy may hide all but the workspace
        shown = path.removeprefix(self._git.process.cwd + "/") if scope == "local" else path
        for line in parse_config(self._git.process, text, shown):
            if line.name:
                self.add(Setting(line.key, line.value, scope, path))
            if includes and line.name == "path" and line.value and self._includes(line.section, path):
                target = expand_home(self._git, line.value)
                self.read(target if target[0] == "/" else inside(parent_of(path), target), scope, True, depth + 1)

    def _includes(self, section: str, path: str) -> bool:
        kind, _, pattern = section.partition(":")
        if kind in ("includeif.gitdir", "includeif.gitdir/i") and self._gitdir:
            pattern = parent_of(path) + pattern[1:] if pattern.startswith("./") else expand_home(self._git, pattern)
            pattern, subject = pattern if pattern.startswith("/") else f"**/{pattern}", self._gitdir[1:]
        elif kind == "includeif.onbranch" and self._gitdir:
            pattern, subject = f"/{pattern}", self._git.text(f"{self._gitdir}/HEAD").strip().partition("refs/heads/")[2]
        else:
            return section == "include"
        rule = parse_rule(pattern + "**" if pattern.endswith("/") else pattern, kind.endswith("/i"))
        return bool(rule and subject and rule.matches(subject.split("/"), self._git.process))

    def __contains__(self, key: str) -> bool:
        return key in self._last

    def text(self, key: str, default: str = "") -> str:
        setting = self._last.get(key)
        return default if setting is None else "true" if setting.value is None else setting.value

    def texts(self, key: str) -> list[str]:
        return [setting.value or "" for setting in self.settings if setting.key == key] if key in self else []

    def flag(self, key: str, default: bool = False) -> bool:
        if key not in self._last:
            return default
        if (value := as_boolean(self._last[key].value)) is None:
            raise Fatal(f"bad boolean config value '{self.text(key)}' for '{key}'")
        return value

    def number(self, key: str, default: int) -> int:
        if key not in self._last:
            return default
        if (value := as_number(self.text(key))) is None:
            raise Fatal(f"bad numeric config value '{self.text(key)}' for '{key}': invalid unit")
        return value

    def subsections(self, section: str) -> list[str]:
        found = (re.fullmatch(r"([^.]*+)\.(.+)\.[^.]*+", key) for key in self._last)
        return list(dict.fromkeys(each[2] for each in found if each and each[1] == section))

    def advises(self, topic: str) -> bool:
        return self.flag(f"advice.{topic.lower()}", True)


class ConfigFile:
    """One file, to be edited."""

    def __init__(self, git: Git, path: str) -> None:
        self._git, self.path = git, path

    def _edit(self, change: Callable[[str, list[Line]], str]) -> bool:
        git = self._git
        if git.fs.exists(f"{self.path}.lock") or not git.fs.is_dir(parent_of(self.path)):
            why = "File exists" if git.fs.exists(f"{self.path}.lock") else "No such file or directory"
            raise Refused(f"could not lock config file {self.path}: {why}", 255)
        with git.locked(self.path):
            old = git.text(self.path)
            new = change(old, list(parse_config(git.process, old, self.path)))
            if new != old:
                git.save(self.path, new)
        return new != old

    def values(self, key: str) -> list[str]:
        lines = parse_config(self._git.process, self._git.text(self.path), self.path)
        return [line.value or "" for line in lines if line.key == canonical_key(key)]

    def add(self, key: str, value: str) -> None:
        self._edit(lambda text, lines: config_format.with_added(text, lines, key, value))

    def set(self, key: str, value: str | None, chosen: Callable[[str], bool] = lambda value: True) -> None:
        """Replace all the chosen values with one, or with None remove them."""

        def change(text: str, lines: list[Line]) -> str:
            if old := [line for line in lines if line.key == canonical_key(key) and chosen(line.value or "")]:
                return config_format.with_replaced(text, lines, old, key, value)
            return text if value is None else config_format.with_added(text, lines, key, value)

        self._edit(change)

    def rename_section(self, old: str, new: str | None) -> bool:
        return self._edit(lambda text, lines: config_format.with_section_renamed(text, lines, old, new))
