"""What a session sees as /usr/lib: Python's library and packages, the Node-style layer and the time zones."""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from stat import S_ISDIR
from typing import Any

from shoal.commands.guests.packs import Pack
from shoal.kernel.system import Lazy, Tree, TreeEntry
from shoal_wasi import library
from shoal_wasi.catalog import GUESTS, GuestKind
from shoal_wasi.library import File

_PYTHON = f"{library.ROOT}/{library.PYTHON}/"
_BYTECODE = re.compile(rf"{re.escape(_PYTHON)}(.*/|)__pycache__/([^/]+)\.cpython-314\.pyc")


class Library:
    def __init__(self, packages: Callable[[], Mapping[str, File]], packs: Callable[[], Mapping[str, Pack]]) -> None:
        self._packages = packages
        self.packs = packs

    @cached_property
    def _python_files(self) -> dict[str, File]:
        return library.python_files() | {f"site-packages/{name}": file for name, file in self._packages().items()}

    @cached_property
    def _from_packs(self) -> dict[str, Path]:
        """What is at the top of site-packages. The rest is looked at only when it is used."""
        return {path.name: path for pack in self.packs().values() for path in pack.folder.glob("site-packages/*")}

    def tree(self) -> Tree:
        own = {kind.folder: partial(_tree_of, kind) for kind in GUESTS.values() if kind.folder}
        packs = {
            name: _entry(pack.folder / "lib") for name, pack in self.packs().items() if (pack.folder / "lib").is_dir()
        }
        return {**packs, **own, library.PYTHON: self._python_tree, "zoneinfo": _time_zones}

    def _python_tree(self) -> Tree:
        tree: dict[str, Any] = dict(_nested(self._python_files))
        tree["site-packages"] = tree.get("site-packages", {}) | {
            name: _entry(path) for name, path in self._from_packs.items()
        }
        return tree

    def source_of(self, bytecode_path: str) -> tuple[str, File] | None:
        """The path and content of the library's source that a .pyc file would be compiled from."""
        if match := _BYTECODE.fullmatch(bytecode_path):
            name = f"{match[1]}{match[2]}.py"
            if file := self._file_of_pack(name) or self._python_files.get(name):
                return _PYTHON + name, file
        return None

    def _file_of_pack(self, name: str) -> File | None:
        site, top, *rest = [*name.split("/"), ""]
        if site != "site-packages" or top not in self._from_packs or not all(part.isidentifier() for part in rest[:-2]):
            return None
        path = self._from_packs[top].joinpath(*rest)
        return library.host_file(path) if len(name) < 255 and "\0" not in name and path.is_file() else None


def _tree_of(kind: GuestKind) -> Tree:
    return _nested(kind.files())


def _nested(files: Mapping[str, File]) -> Tree:
    root: dict[str, Any] = {}
    for path, file in files.items():
        *folders, name = path.split("/")
        folder = root
        for step in folders:
            folder = folder.setdefault(step, {})
        folder[name] = Lazy(file.load, file.size)
    return root


def _time_zones() -> Tree:
    spec = importlib.util.find_spec("tzdata")
    return _zones(Path(spec.origin).with_name("zoneinfo")) if spec and spec.origin else {}


def _zones(folder: Path) -> Tree:
    paths = [path for path in folder.iterdir() if not path.name.startswith("__")]
    return {path.name: partial(_zones, path) if path.is_dir() else Lazy(path.read_bytes) for path in paths}


def _host_folder(folder: Path) -> Tree:
    return {path.name: _entry(path) for path in folder.iterdir() if path.name != "__pycache__"}


def _entry(path: Path) -> TreeEntry:
    status = path.stat()
    return partial(_host_folder, path) if S_ISDIR(status.st_mode) else Lazy(path.read_bytes, status.st_size)
