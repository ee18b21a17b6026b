"""The distributions that are in an environment, and those that the system provides to every one."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from shoal.commands.guests.environments import LIBRARY, SYSTEM_SITE, Environment, absolute
from shoal.commands.kit import Failure, decode, inside
from shoal.commands.packages.python.metadata import Metadata
from shoal.commands.packages.python.wheels import Wheel
from shoal.commands.packages.unpacking import Member
from shoal.kernel import Process
from shoal.text.paths import normal, within

PIP_VERSION, UV_VERSION = "25.3", "0.9.0"
# Commands of the sandbox that are also the names of distributions. Only these versions can be had.
BUILT_IN = {"pip": PIP_VERSION, "uv": UV_VERSION}
_LONGEST_NOTE, _LONGEST_ORIGIN = 8 << 20, 1 << 16
_BUILT_IN_SITE = f"/usr/{LIBRARY}"
_PIPS_SCRIPTS = b"".join(b"%b = pip._internal.cli.main:main\n" % name for name in (b"pip", b"pip3", b"pip3.14"))


class Distribution(NamedTuple):
    """`info` is the name of its .dist-info or .egg-info folder in `site`."""

    metadata: Metadata
    site: str
    info: str

    @property
    def is_provided(self) -> bool:
        """Whether the system provides it. Then no installer changes it, and any environment may have a copy."""
        return self.site in (SYSTEM_SITE, _BUILT_IN_SITE)

    def note(self, process: Process, name: str) -> str | None:
        """One of the files of its `info`."""
        return _text(process, f"{self.site}/{self.info}/{name}")

    def files(self, process: Process) -> list[str] | None:
        """By their absolute paths, or `None` if it has no RECORD."""
        if (record := self.note(process, "RECORD")) is None:
            return None
        paths = []
        try:
            for row in csv.reader(record.splitlines()):
                process.tick()
                paths += [normal(self.site, path) for path in row[:1] if path]
        except csv.Error as problem:
            raise Failure(f"The RECORD of {self.metadata.name} cannot be read: {problem}") from None
        return paths

    def direct_url(self, process: Process) -> dict[str, Any]:
        """Where it came from, if not from an index. With anything in it, it has a `url`."""
        with suppress(ValueError):
            found = json.loads((self.note(process, "direct_url.json") or "{}")[:_LONGEST_ORIGIN])
            if isinstance(found, dict) and isinstance(found.get("url"), str):
                return found
        return {}

    def editable_project(self, process: Process) -> str | None:
        origin = self.direct_url(process)
        is_editable = isinstance(origin.get("dir_info"), dict) and origin["dir_info"].get("editable")
        return unquote(origin["url"].removeprefix("file://")) if is_editable else None


def _text(process: Process, path: str) -> str | None:
    inode = process.fs.probe(path)
    if inode is None or not inode.is_file:
        return None
    if inode.size > _LONGEST_NOTE:
        raise Failure(f"{path} is over {_LONGEST_NOTE >> 20} MiB long")
    process.afford(32 * inode.size)
    return decode(process.fs.read_bytes(path))


def distributions_in(process: Process, sites: Iterable[str]) -> dict[str, Distribution]:
    """By their keys. One in an earlier site hides another of its name."""
    found: dict[str, Distribution] = {}
    for site in sites:
        for info in process.fs.listdir(site) if process.fs.is_dir(site) else ():
            file = "METADATA" if info.endswith(".dist-info") else "PKG-INFO" if info.endswith(".egg-info") else None
            if file and (inode := process.fs.probe(path := f"{site}/{info}/{file}")) and inode.is_file:
                with suppress(Failure):
                    metadata = Metadata(process, process.fs.read_bytes(path), info)
                    process.reserve(min(inode.size, 1 << 20))
                    found.setdefault(metadata.key, Distribution(metadata, site, info))
    return found


def installed(process: Process, environment: Environment) -> dict[str, Distribution]:
    """All that its Python would find."""
    extra = [absolute(process, entry) for entry in process.env.get("PYTHONPATH", "").split(":") if entry]
    found = distributions_in(process, [*extra, *environment.sites])
    if environment.venv is None:
        found["pip"] = _built_in(process, "pip")
    return found


def provided(process: Process) -> dict[str, Distribution]:
    """What can be installed with no index: the runtime's `python_packages`, and the installers themselves."""
    return distributions_in(process, [SYSTEM_SITE]) | {name: _built_in(process, name) for name in BUILT_IN}


def _built_in_metadata(name: str) -> bytes:
    return (
        f"Metadata-Version: 2.1\nName: {name}\nVersion: {BUILT_IN[name]}\nSummary: The sandbox's own {name}\n".encode()
    )


def _built_in(process: Process, name: str) -> Distribution:
    return Distribution(
        Metadata(process, _built_in_metadata(name), name), _BUILT_IN_SITE, f"{name}-{BUILT_IN[name]}.dist-info"
    )


def as_wheel(process: Process, distribution: Distribution) -> Wheel:
    """Its files, to be installed somewhere else."""
    metadata, site, info = distribution
    if site == _BUILT_IN_SITE:
        members = {f"{info}/METADATA": Member(_built_in_metadata(metadata.key))}
        if metadata.key == "pip":
            members[f"{info}/entry_points.txt"] = Member(b"[console_scripts]\n" + _PIPS_SCRIPTS)
        return Wheel(metadata, info, members)
    members = {}
    for path in distribution.files(process) or ():
        if within(path, site) and not path.endswith(".pyc") and (inode := process.fs.probe(path)) and inode.is_file:
            process.reserve(inode.size)
            members[path.removeprefix(inside(site, ""))] = Member(process.fs.read_bytes(path), bool(inode.mode & 0o111))
    return Wheel(metadata, info, members)


class Breakage(NamedTuple):
    """`found` is `None` if nothing of the name is installed."""

    of: Metadata
    requirement: Requirement
    found: Metadata | None

    @property
    def wanted(self) -> str:
        return f"{self.requirement.name}{self.requirement.specifier}"


def breakages(process: Process, distributions: dict[str, Distribution]) -> Iterator[Breakage]:
    for _, (metadata, _, _) in sorted(distributions.items()):
        for requirement in metadata.requirements(process):
            found = distributions.get(canonicalize_name(requirement.name))
            if found is None or not requirement.specifier.contains(found.metadata.version, prereleases=True):
                yield Breakage(metadata, requirement, found and found.metadata)
