"""The files that the guests read from /usr/lib: Python's standard library with our shims, and the Node-style layer."""

import functools
import io
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = "/usr/lib"
PYTHON = "python3.14"
MODULES = Path(__file__).parent / "modules"
_GUESTS = Path(__file__).parent / "guests"


class File(NamedTuple):
    load: Callable[[], bytes]
    size: int


def host_file(path: Path) -> File:
    return File(path.read_bytes, path.stat().st_size)


def built_file(name: str) -> bytes:
    try:
        return (MODULES / name).read_bytes()
    except FileNotFoundError:
        raise RuntimeError(f"shoal's guests are not built ({name} is missing): run `python vendor/build.py`") from None


def own_sources(name: str) -> dict[str, Path]:
    """Our code that runs inside a guest, by its path under the guest's folder of the library."""
    folder = _GUESTS / name
    return {str(path.relative_to(folder)): path for path in sorted(folder.rglob("*")) if path.suffix in (".py", ".js")}


def _unzipped(archive: bytes) -> dict[str, File]:
    opened = zipfile.ZipFile(io.BytesIO(archive))
    return {each.filename: File(functools.partial(opened.read, each), each.file_size) for each in opened.infolist()}


def _with_patch(original: File, patch: str) -> File:
    """The line goes at the end, so that tracebacks keep their line numbers."""
    module = f"__import__('_shoal.patches.{patch}', {{}}, {{}}, ['patch'])"
    line = f"\n{module}.patch(__import__('sys').modules[__name__])\n".encode()
    return File(lambda: original.load() + line, original.size + len(line))


def python_files() -> dict[str, File]:
    """A file of ours replaces the standard library's of the same name, and _shoal/patches/a__b.py amends a/b.py."""
    files = _unzipped(built_file("python-stdlib.zip"))
    for name, path in own_sources("python").items():
        files[name] = host_file(path)
        if path.parent.name == "patches" and path.stem != "__init__":
            module = path.stem.replace("__", "/")
            target = f"{module}.py" if f"{module}.py" in files else f"{module}/__init__.py"
            files[target] = _with_patch(files[target], path.stem)
    return files


def node_files() -> dict[str, File]:
    return {name: host_file(path) for name, path in own_sources("node").items()}
