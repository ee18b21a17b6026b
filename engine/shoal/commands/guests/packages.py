"""The host's pure-Python distributions that a runtime shows its Python, with their dependencies."""

from __future__ import annotations

import csv
import io
import logging
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path, PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from shoal.commands.guests import editable
from shoal.text.codec import encode
from shoal_wasi.library import File, host_file

# Markers are read as the guest would read them.
_GUEST = {"python_version": "3.14", "python_full_version": "3.14.0", "implementation_version": "3.14.0"}
_NATIVE_SUFFIXES = (".so", ".pyd", ".dylib", ".dll")
# Code that would run at every start, compiled files for another Python, and notes that hold paths of the host.
_HIDDEN_SUFFIXES, _HIDDEN_NAMES = (".pth", ".pyc"), ("direct_url.json",)
_NATIVE_STAND_IN = b"""\
raise ModuleNotFoundError(
    f"No module named {__name__!r}: it is a native extension, which this sandbox cannot load", name=__name__
)
"""


class Packages:
    def __init__(self, names: Iterable[str], provided: Iterable[str] = ()) -> None:
        """`provided` are the .dist-info folders of the packs, whose packages take the place of the host's."""
        self._provided = {canonicalize_name(info.partition("-")[0]) for info in provided}
        self.distributions: dict[str, metadata.Distribution] = {}
        self._followed: set[tuple[str, str]] = set()
        for name in names:
            if not isinstance(name, str):
                raise TypeError(f"python_packages must hold the names of distributions, not {name!r}")
            try:
                self._add(Requirement(name), chosen=True)
            except InvalidRequirement:
                raise ValueError(f"python_packages: {name!r} is not the name of a distribution") from None

    def _add(self, requirement: Requirement, *, chosen: bool) -> None:
        name = canonicalize_name(requirement.name)
        if name in self._provided:
            return
        try:
            distribution = self.distributions.get(name) or metadata.distribution(name)
        except metadata.PackageNotFoundError:
            if not chosen:
                return  # The host does without it too, and an import of it will fail by name.
            raise ValueError(f"python_packages: {requirement.name!r} is not installed on the host") from None
        if chosen and not requirement.specifier.contains(distribution.version, prereleases=True):
            raise ValueError(f"python_packages: the host has {name} {distribution.version}, not {requirement}")
        if chosen and editable.is_editable(distribution) and not editable.sources(distribution):
            raise ValueError(
                f"python_packages: cannot find the source of {name}, an editable install; install it plainly"
            )
        if chosen and "root-is-purelib: false" in (distribution.read_text("WHEEL") or "").lower():
            logging.getLogger("shoal").warning(
                "shoal: %s has native code, which cannot run in the sandbox. What has no pure fallback will fail.", name
            )
        self.distributions[name] = distribution
        for extra in {"", *requirement.extras}:
            if (name, extra) not in self._followed:
                self._followed.add((name, extra))
                for needed in map(Requirement, distribution.requires or ()):
                    if needed.marker is None or needed.marker.evaluate({**_GUEST, "extra": extra}):
                        self._add(needed, chosen=False)

    def scripts(self) -> dict[str, str]:
        """Each console script's name, and the code that runs it."""
        scripts = {}
        for distribution in self.distributions.values():
            for entry in distribution.entry_points.select(group="console_scripts"):
                first = entry.attr.partition(".")[0]
                scripts[entry.name] = f"import sys\nfrom {entry.module} import {first}\nsys.exit({entry.attr}())\n"
        return scripts

    def files(self) -> dict[str, File]:
        """By their paths under site-packages. Scripts are in its `bin` folder, as with `pip install --target`."""
        files = {f"bin/{name}": _text_file(code.encode()) for name, code in self.scripts().items()}
        for distribution in self.distributions.values():
            files |= _shown_files(distribution)
        return files


def _shown_files(distribution: metadata.Distribution) -> dict[str, File]:
    """Its RECORD lists just these, so that pip can copy it into a virtual environment."""
    files: dict[str, File] = {}
    native: list[PurePosixPath] = []
    for name, path in _installed_files(distribution):
        if name.suffix in _NATIVE_SUFFIXES or ".so." in name.name:
            native.append(name)
        elif name.suffix not in _HIDDEN_SUFFIXES and name.name not in _HIDDEN_NAMES and path.is_file():
            files[str(name)] = host_file(path)
    for name in native:
        if all(part.isidentifier() for part in name.parent.parts):
            files.setdefault(f"{name.with_name(name.name.partition('.')[0])}.py", _text_file(_NATIVE_STAND_IN))
    for info in [
        top for top in {path.partition("/")[0] for path in files} if top.endswith((".dist-info", ".egg-info"))
    ]:
        rows, record = io.StringIO(), f"{info}/RECORD"
        if info in files:
            continue  # the oldest kind is one file
        csv.writer(rows).writerows([path, "", file.size if path != record else ""] for path, file in files.items())
        files[record] = _text_file(encode(rows.getvalue()))
    return files


def _text_file(content: bytes) -> File:
    return File(lambda: content, len(content))


def _installed_files(distribution: metadata.Distribution) -> Iterable[tuple[PurePosixPath, Path]]:
    root = Path(str(distribution.locate_file("")))
    names = [PurePosixPath(file) for file in distribution.files or ()]
    if not names:
        # A system's package manager may leave out the list of files.
        for top in (distribution.read_text("top_level.txt") or "").split():
            found = [*root.glob(f"{top}.*"), *root.glob(f"{top}/**/*")]
            names += [PurePosixPath(path.relative_to(root)) for path in found]
    if editable.is_editable(distribution):
        # Its other installed files are hooks, which hold paths of the host.
        notes = [
            (name, root / name) for name in names if name.parts[0].endswith(".dist-info") and ".." not in name.parts
        ]
        return [*notes, *editable.source_files(distribution)]
    return [(name, root / name) for name in names if ".." not in name.parts and not name.is_absolute()]
