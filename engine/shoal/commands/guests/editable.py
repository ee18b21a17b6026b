"""Finds the source of a distribution that is installed in editable mode, without running any of its hooks."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path, PurePosixPath

from packaging.utils import canonicalize_name

_SETUPTOOLS_MAPPING = re.compile(r"^MAPPING\b[^=\n]*= (\{.*\})$", re.MULTILINE)


def is_editable(distribution: metadata.Distribution) -> bool:
    return bool(json.loads(distribution.read_text("direct_url.json") or "{}").get("dir_info", {}).get("editable"))


def sources(distribution: metadata.Distribution) -> dict[str, Path]:
    """Its packages and modules, by name. The rest of its project's folder may be private, and is left out."""
    names = (distribution.read_text("top_level.txt") or "").split()
    names = names or [canonicalize_name(distribution.name).replace("-", "_")]
    places: list[tuple[str, Path]] = []
    for file in distribution.files or ():
        path = Path(str(file.locate()))
        if file.suffix == ".pth" and path.is_file():
            folders = [line for line in path.read_text().splitlines() if line.startswith("/")]
            places += [(name, Path(folder, name)) for folder in folders for name in names]
        elif file.match("__editable__*_finder.py") and (found := _SETUPTOOLS_MAPPING.search(path.read_text())):
            places += [(name, Path(place)) for name, place in ast.literal_eval(found[1]).items()]
    return {name: path for name, place in places for path in (place.with_suffix(".py"), place) if path.exists()}


def source_files(distribution: metadata.Distribution) -> Iterator[tuple[PurePosixPath, Path]]:
    """As they would be installed, but for hidden files and for links that lead out of the package."""
    for name, source in sources(distribution).items():
        installed = PurePosixPath(*name.split("."))
        if source.is_file():
            yield installed.with_suffix(".py"), source
        for path in source.rglob("*"):
            inside = path.relative_to(source)
            hidden = any(part.startswith(".") for part in inside.parts)
            if not hidden and path.resolve().is_relative_to(source.resolve()):
                yield installed / inside, path
