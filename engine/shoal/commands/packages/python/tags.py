"""What the guest's Python is, to a package: the wheels that it takes, and the values of its markers."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.tags import Tag

from shoal.commands.guests.environments import VERSION
from shoal.commands.kit import Failure

# Patterns for the platforms whose extension modules the guest can load. A wheel for any other loses its native files.
LOADABLE_PLATFORMS = ("pyemscripten_2026_0_wasm32", "pyodide_2026_0_wasm32")

_MINOR = int(VERSION.split(".")[1])
_MARKERS = {
    "implementation_name": "cpython",
    "implementation_version": VERSION,
    "os_name": "posix",
    "platform_machine": "wasm32",
    "platform_python_implementation": "CPython",
    "platform_release": "0.0.0",
    "platform_system": "wasi",
    "platform_version": "0.0.0",
    "python_full_version": VERSION,
    "python_version": f"3.{_MINOR}",
    "sys_platform": "wasi",
}
_INTERPRETER = re.compile(r"(py|cp)3([0-9]{0,2})")
_NEVER = ("win", "ios", "android")


class Fit(NamedTuple):
    """The least is the best. A `foreign` wheel is for another machine, and serves only if its native part can go."""

    foreign: bool
    order: tuple[int, ...]


def fit_of(tags: Iterable[Tag]) -> Fit | None:
    return min(filter(None, map(_fit, tags)), default=None)


def _fit(tag: Tag) -> Fit | None:
    interpreter = _INTERPRETER.fullmatch(tag.interpreter)
    if interpreter is None or tag.platform.startswith(_NEVER):
        return None
    minor = int(interpreter[2] or 0)
    serves_later_versions = interpreter[1] == "py" or tag.abi == "abi3"
    if minor > _MINOR:
        return None
    if serves_later_versions or (minor == _MINOR and tag.abi in ("none", tag.interpreter)):
        if tag.platform == "any":
            return Fit(False, (0, -minor))
        if any(re.fullmatch(pattern, tag.platform) for pattern in LOADABLE_PLATFORMS):
            return Fit(False, (1, -minor))
    return Fit(True, ("linux" not in tag.platform, tag.abi.endswith("t"), -minor, "x86_64" not in tag.platform))


def applies(marker: Marker | None, extras: Iterable[str] = ()) -> bool:
    try:
        return marker is None or any(marker.evaluate({**_MARKERS, "extra": extra}) for extra in extras or [""])
    except (ValueError, KeyError) as problem:
        raise Failure(f"Invalid marker {str(marker)!r}: {problem}") from None


def runs_here(requires_python: str | None) -> bool:
    """As in pip, a requirement that cannot be read is passed over."""
    try:
        return not requires_python or SpecifierSet(requires_python[:1024]).contains(VERSION)
    except ValueError:
        return True
