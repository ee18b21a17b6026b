"""A distribution's METADATA file, and the syntax of the names, versions and requirements in it."""

from __future__ import annotations

import re
from collections.abc import Collection
from email.parser import HeaderParser
from functools import cached_property

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from shoal.commands.kit import Failure
from shoal.commands.packages.python.tags import applies
from shoal.commands.packages.ticking import ticking
from shoal.kernel import Process

_LONGEST_HEADERS, _LONGEST_REQUIREMENT, _LONGEST_VERSION = 1 << 19, 4096, 256
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,200}")


def version_of(text: str) -> Version | None:
    try:
        return Version(text) if len(text) <= _LONGEST_VERSION else None
    except ValueError:
        return None


def requirement_of(text: str) -> Requirement:
    """Raises `ValueError`."""
    if len(text) > _LONGEST_REQUIREMENT:
        raise ValueError(f"it is more than {_LONGEST_REQUIREMENT} characters long")
    return Requirement(text)


class Metadata:
    """`name` is as its makers spell it, and `key` is what it is compared by. Raises `Failure` if it has neither."""

    def __init__(self, process: Process, data: bytes, label: str) -> None:
        headers = data[:_LONGEST_HEADERS].decode("utf-8-sig", "replace").replace("\r\n", "\n").partition("\n\n")[0]
        with ticking(process, len(headers) // 8):
            self._fields = HeaderParser().parsestr(headers)
        self.name = self.field("Name").strip()
        version = version_of(self.field("Version"))
        if not _NAME.fullmatch(self.name) or version is None:
            raise Failure(f"{label} has no valid name and version in its metadata")
        self.key: str = canonicalize_name(self.name)
        self.version = version
        self._requirements: list[Requirement] | None = None

    def field(self, name: str) -> str:
        return str(self._fields.get(name, ""))

    def fields(self, name: str) -> list[str]:
        return [str(value) for value in self._fields.get_all(name, [])]

    @cached_property
    def extras(self) -> set[str]:
        return {canonicalize_name(extra.strip()) for extra in self.fields("Provides-Extra")}

    def requirements(self, process: Process, extras: Collection[str] = ()) -> list[Requirement]:
        """Those that apply in the guest."""
        if self._requirements is None:
            self._requirements = [self._parsed(process, text) for text in self.fields("Requires-Dist")]
        found = []
        for requirement in self._requirements:
            process.tick()
            if applies(requirement.marker, extras):
                found.append(requirement)
        return found

    def _parsed(self, process: Process, text: str) -> Requirement:
        process.tick()
        try:
            return requirement_of(" ".join(text.split()))
        except ValueError as problem:
            raise Failure(f"{self.name} {self.version} has an invalid requirement: {problem}") from None
