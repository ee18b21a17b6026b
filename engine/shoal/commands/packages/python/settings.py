"""What a command line and its requirements files ask of the installer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from shoal.commands.packages.python.metadata import version_of


@dataclass(slots=True)
class Sources:
    """Where to look, and for which files. With no `index_url`, the indexes are the policy's."""

    index_url: str | None = None
    extra_index_urls: list[str] = field(default_factory=list)
    find_links: list[str] = field(default_factory=list)
    no_index: bool = False
    pre: bool = False
    prefer_binary: bool = False
    no_binary: set[str] = field(default_factory=set)
    only_binary: set[str] = field(default_factory=set)
    ignore_requires_python: bool = False

    def restrict(self, names: str, *, to_wheels: bool) -> None:
        """The value of --only-binary or --no-binary."""
        chosen, other = (self.only_binary, self.no_binary) if to_wheels else (self.no_binary, self.only_binary)
        for name in names.split(","):
            if name == ":all:":
                other.clear()
            if name == ":none:":
                chosen.clear()
            else:
                chosen.add(key := canonicalize_name(name))
                other.discard(key)

    def takes(self, key: str, *, wheel: bool) -> bool:
        barring, other = (self.no_binary, self.only_binary) if wheel else (self.only_binary, self.no_binary)
        return key not in barring and (":all:" not in barring or key in other)


@dataclass(slots=True)
class Settings:
    """`upgrade` and `reinstall` hold keys, or `EVERY`. `preferred` are the versions of a lock file."""

    sources: Sources = field(default_factory=Sources)
    upgrade: set[str] = field(default_factory=set)
    reinstall: set[str] = field(default_factory=set)
    preferred: dict[str, set[Version]] = field(default_factory=dict)
    no_deps: bool = False
    require_hashes: bool = False
    isolate_builds: bool = True
    config_settings: dict[str, str] = field(default_factory=dict)
    shows_builds: bool = False

    def prefer(self, pins: Iterable[Requirement]) -> None:
        for pin in pins:
            exact = [version_of(each.version) for each in pin.specifier if each.operator == "=="]
            self.preferred[canonicalize_name(pin.name)] = set(filter(None, exact))


EVERY, NAMED = "<every>", "<named>"  # NAMED: those that were asked for, and not their dependencies
