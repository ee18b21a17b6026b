"""A project as uv sees it: what its pyproject.toml requires, and the versions that its uv.lock names."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import Version

from shoal.commands.guests.environments import absolute
from shoal.commands.kit import Failure, inside
from shoal.commands.packages.python.installed import Distribution
from shoal.commands.packages.python.metadata import version_of
from shoal.commands.packages.python.pyproject import read_project, strings, table
from shoal.commands.packages.python.requirements import Line, parse_line
from shoal.commands.packages.python.uv_options import upwards
from shoal.kernel import Process, host_venvs
from shoal.text.paths import normal

# uv always writes these three lines so. A lock file can have megabytes, which a TOML parser takes seconds over.
_LOCKED = re.compile(
    rb'^name = "([\w.-]{1,200})"\r?\nversion = "([\w.+!-]{1,200})"\r?\nsource = \{ registry', re.MULTILINE
)


class Project:
    def __init__(self, process: Process, folder: str) -> None:
        self._process, self.folder = process, absolute(process, folder or ".")
        self.file = inside(self.folder, "pyproject.toml")
        if not process.fs.exists(self.file):
            raise Failure(f"File not found: `{self.file}`", 2)
        self._document = read_project(process, self.folder)
        self.fields, self.tool = table(self._document, "project"), table(self._document, "tool", "uv")
        self.key: str = canonicalize_name(str(self.fields.get("name", "")))
        self._extras = _by_key(table(self.fields, "optional-dependencies"))
        self._sources = _by_key(table(self.tool, "sources"))
        self._groups = _by_key(table(self._document, "dependency-groups"))

    @classmethod
    def nearest(cls, process: Process, start: str | None) -> Project | None:
        folders = (each for each in upwards(process, start or ".") if process.fs.exists(inside(each, "pyproject.toml")))
        return next((cls(process, folder) for folder in folders), None)

    @property
    def extras(self) -> list[str]:
        return list(self._extras)

    @property
    def group_names(self) -> list[str]:
        return list({**self._groups, "dev": ()})

    @property
    def default_groups(self) -> list[str]:
        chosen = self.tool.get("default-groups", ["dev"])
        return self.group_names if chosen == "all" else strings(chosen, "tool.uv.default-groups")

    @property
    def is_package(self) -> bool:
        return bool(self.key and self.tool.get("package", "build-system" in self._document))

    def dependencies(self, extras: Collection[str] = ()) -> list[Line]:
        lines = self._lines(self.fields.get("dependencies", []), "project.dependencies")
        return self._without_itself(lines, set(), extras)

    def groups(self, names: Collection[str]) -> list[Line]:
        waiting, seen, lines = [canonicalize_name(name) for name in names], set(), []
        while waiting:
            if (name := waiting.pop()) in seen:
                continue
            seen.add(name)
            entries = self._groups.get(name, [] if name == "dev" else None)
            if not isinstance(entries, list):
                raise Failure(f"Group `{name}` is not defined in the project's `dependency-groups` table", 2)
            waiting += [canonicalize_name(str(each.get("include-group"))) for each in entries if isinstance(each, dict)]
            lines += self._lines([each for each in entries if not isinstance(each, dict)], f"dependency-groups.{name}")
        if "dev" in seen:
            lines += self._lines(self.tool.get("dev-dependencies", []), "tool.uv.dev-dependencies")
        return self._without_itself(lines, set(), ())

    def constraints(self) -> list[Line]:
        return self._lines(self.tool.get("constraint-dependencies", []), "tool.uv.constraint-dependencies")

    def locked(self) -> dict[str, set[Version]] | None:
        """`None` if it has no lock file."""
        if not self._process.fs.exists(path := inside(self.folder, "uv.lock")):
            return None
        versions: dict[str, set[Version]] = {}
        for package in _LOCKED.finditer(self._process.fs.read_bytes(path)):
            self._process.tick()
            self._process.reserve(4096)
            if version := version_of(package[2].decode()):
                versions.setdefault(canonicalize_name(package[1].decode()), set()).add(version)
        return versions

    def own_line(self, extras: Collection[str], *, editable: bool) -> Line:
        line = parse_line(self._process, self.key)
        return line._replace(location=self.folder, extras=frozenset(extras), editable=editable)

    def _without_itself(self, lines: list[Line], seen: set[str], extras: Collection[str]) -> list[Line]:
        """An extra or a group may name the project, for the sake of its other extras."""
        own = [line for line in lines if line.key == self.key]
        kept = [line for line in lines if line.key != self.key]
        for extra in map(canonicalize_name, [*extras, *(extra for line in own for extra in line.extras)]):
            if extra not in self._extras:
                raise Failure(f"Extra `{extra}` is not defined in the project's `optional-dependencies` table", 2)
            if extra not in seen:
                seen.add(extra)
                kept += self._without_itself(self._lines(self._extras[extra], f"the extra {extra}"), seen, ())
        return kept

    def _lines(self, texts: object, label: str) -> list[Line]:
        self._process.reserve(4096 * len(texts := strings(texts, label)))
        return [self._with_source(parse_line(self._process, text, "-r pyproject.toml")) for text in texts]

    def _with_source(self, line: Line) -> Line:
        key = line.key
        if key is None or key == self.key or (source := self._sources.get(key)) is None:
            return line
        if isinstance(source, dict) and "marker" not in source:
            below = f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
            if "path" in source:
                path = normal(self.folder, str(source["path"]))
                return line._replace(location=path, editable=bool(source.get("editable")))
            if "git" in source:
                revision = "".join(f"@{source[name]}" for name in ("rev", "tag", "branch") if name in source)
                return line._replace(location=f"git+{source['git']}{revision}{below}")
            if "url" in source:
                return line._replace(location=f"{source['url']}{below}")
            if source.get("workspace") and (
                member := next((each for each in self._members() if each.key == key), None)
            ):
                return line._replace(location=member.folder, editable=True)
        kinds = "a path, a git repository, a URL, or a member of this project's own workspace"
        raise Failure(f"tool.uv.sources.{key}: here a source must be {kinds}, with no marker", 2)

    def _members(self) -> Iterator[Project]:
        files = self._process.fs
        for pattern in strings(table(self.tool, "workspace").get("members", []), "tool.uv.workspace.members"):
            top = inside(self.folder, pattern.removesuffix("*"))
            has_many = pattern.endswith("/*") and files.is_dir(top)
            for folder in [inside(top, name) for name in files.listdir(top)] if has_many else [top]:
                if files.exists(inside(folder, "pyproject.toml")):
                    yield Project(self._process, folder)


def _by_key(entries: dict[str, Any]) -> dict[str, Any]:
    return {canonicalize_name(name): value for name, value in entries.items()}


def unless_current(process: Process, line: Line, present: Mapping[str, Distribution]) -> Line:
    """An editable project is built again only when the files that describe it are newer than its installation."""
    there = present.get(line.key) if line.key and line.editable else None
    folder = there and there.editable_project(process)
    if there is None or not folder or host_venvs.as_mounted(process, folder) != line.location:
        return line
    built = process.fs.stat(f"{there.site}/{there.info}").mtime_ns
    described = (process.fs.probe(inside(line.location, name)) for name in ("pyproject.toml", "setup.py", "setup.cfg"))
    return (
        line
        if any(inode and inode.mtime_ns > built for inode in described)
        else line._replace(location=None, editable=False)
    )
