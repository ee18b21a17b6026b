"""What a session sees as /usr/lib: Python's library and packages, the Node-style layer and the time zones."""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from shoal.kernel.system import Lazy, Tree
from shoal_wasi import library
from shoal_wasi.catalog import GUESTS, GuestKind
from shoal_wasi.library import File

_PYTHON = f"{library.ROOT}/{library.PYTHON}/"
_BYTECODE = re.compile(rf"{re.escape(_PYTHON)}(.*/|)__pycache__/([^/]+)\.cpython-314\.pyc")


class Library:
    def __init__(self, packages: Callable[[], Mapping[str, File]]) -> None:
        self._packages = packages

    @cached_property
    def _python_files(self) -> dict[str, File]:
        return library.python_files() | {f"site-packages/{name}": file for name, file in self._packages().items()}

    def tree(self) -> Tree:
        own = {kind.folder: partial(_tree_of, kind) for kind in GUESTS.values() if kind.folder}
        return {
            **own,
            library.PYTHON: lambda: {"site-packages": {}, **_nested(self._python_files)},
            "zoneinfo": _time_zones,
        }

    def source_of(self, bytecode_path: str) -> tuple[str, File] | None:
        """The path and content of the library's source that a .pyc file would be compiled from."""
        if match := _BYTECODE.fullmatch(bytecode_path):
            name = f"{match[1]}{match[2]}.py"
            if file := self._python_files.get(name):
                return _PYTHON + name, file
        return None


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
    return _host_folder(Path(spec.origin).with_name("zoneinfo")) if spec and spec.origin else {}


def _host_folder(folder: Path) -> Tree:
    paths = [path for path in folder.iterdir() if not path.name.startswith("__")]
    return {path.name: partial(_host_folder, path) if path.is_dir() else Lazy(path.read_bytes) for path in paths}
