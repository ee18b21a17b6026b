"""Packs: optional distributions that hold only data, and are found as parts of the namespace package `shoal_packs`.

A pack's folder has `pack.json`. Its `site-packages` join Python's own, and its `lib` is /usr/lib/NAME.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path

_FORMAT = 1
FETCHED = ".fetched"  # ends the name of the mark beside an extension module that came from a configured source
# What the packs of this release give, so that a session can name the one that it lacks.
KNOWN_MODULES = dict.fromkeys(("numpy", "pandas", "matplotlib", "PIL", "pillow", "kiwisolver"), "science")


class Pack(NamedTuple):
    """Of `manifest`: `ability` is what a model is told; `extensions` has the SHA-256 of each, by its path in
    site-packages; `images` lists the modules of each warm image, by the import that calls for it; `tool` describes a
    WASI command, as `shoal_wasi.tools.Tool` does.
    """

    name: str
    folder: Path
    manifest: dict[str, Any]


def how_to_get(name: str) -> str:
    return f"the host must install the {name} pack: pip install ./runtimes/packs/{name}"


def find_packs(chosen: Collection[str] | None) -> dict[str, Pack]:
    """Those that are named, or all that are installed."""
    import importlib.util
    import json
    from pathlib import Path

    spec, found = importlib.util.find_spec("shoal_packs"), {}
    for place in reversed(list((spec and spec.submodule_search_locations) or ())):
        for path in sorted(Path(place).glob("*/pack.json")):
            manifest = json.loads(path.read_bytes())
            if manifest.get("format") == _FORMAT and (chosen is None or path.parent.name in chosen):
                found[path.parent.name] = Pack(path.parent.name, path.parent, manifest)
    for name in chosen or ():
        if name not in found:
            raise ValueError(f"packs: {name!r} is not installed for this release of shoal; {how_to_get(name)}")
    return found
