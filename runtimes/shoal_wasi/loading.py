"""Finds wasmtime's library, and loads it so that its handler for traps is known."""

import ctypes
import importlib.util
import os
import sys
from ctypes import c_void_p
from pathlib import Path

from shoal_wasi import traps


def find_library() -> Path:
    spec = importlib.util.find_spec("wasmtime")
    for folder in (spec and spec.submodule_search_locations) or ():
        for path in Path(folder).glob("*/_libwasmtime.*"):
            return path
    raise ImportError("shoal's guests need the wasmtime package, and its native library was not found")


def load(path: Path) -> ctypes.CDLL:
    """If the host used the library first and then replaced its handler, only a fresh copy will set one again."""
    for opened in (ctypes.CDLL, _copy_of):
        library = opened(str(path))
        _make_an_engine(library)
        if traps.remember_handler(library.wasm_config_new):
            return library
    raise ImportError("shoal's guests cannot run, because wasmtime could not set its handler for SIGSEGV")


def _copy_of(path: str) -> ctypes.CDLL:
    import shutil  # These are seldom needed, and slow to import.
    import tempfile

    if sys.platform == "linux" and hasattr(os, "memfd_create"):
        # Some hosts run nothing from /tmp. The descriptor stays open, since it is the library's name.
        return ctypes.CDLL(shutil.copyfile(path, f"/proc/self/fd/{os.memfd_create('wasmtime')}"))
    with tempfile.TemporaryDirectory() as folder:
        return ctypes.CDLL(shutil.copy(path, folder))


def _make_an_engine(library: ctypes.CDLL) -> None:
    """The first one sets the handler."""
    library.wasm_config_new.restype = library.wasm_engine_new_with_config.restype = c_void_p
    config = c_void_p(library.wasm_config_new())
    library.wasmtime_config_macos_use_mach_ports_set(config, False)
    library.wasm_engine_delete(c_void_p(library.wasm_engine_new_with_config(config)))
