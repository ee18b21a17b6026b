"""What makes CPython on WASI behave as it does on Linux. vendor/glue/python/main.c calls the functions here.

This package runs inside the guest, under Python 3.14. Every start imports it, so it imports little.
"""

import sys

from . import bytecode, clock, errors, files, forks, processes, sites, users


def install() -> int:
    """Once for each interpreter, after its own start-up."""
    errors.install()
    files.install()
    processes.install()
    forks.install()
    users.install()
    clock.install()
    sites.install()
    bytecode.install()
    # The collector traps on this one, whose tp_clear has the wrong type. `operator` then keeps the one in Python.
    del __import__("_operator").methodcaller
    _accept_emscripten()
    # There is no zip of the library and no extension in it, so no import need look for them.
    sys.path[:] = [path for path in sys.path if not path.endswith(("/python314.zip", "/lib-dynload"))]
    return 0


def _accept_emscripten() -> None:
    suffix = ".cpython-314-wasm32-emscripten.so"
    sys.modules["_frozen_importlib_external"].EXTENSION_SUFFIXES.insert(1, suffix)
    for hook in sys.path_hooks:
        for cell in getattr(hook, "__closure__", None) or ():
            if isinstance(cell.cell_contents, tuple):  # each loader with its suffixes, that of extensions first
                cell.cell_contents[0][1].insert(1, suffix)
    sys.path_importer_cache.clear()


def prepare() -> int:
    """Once, before the warm image is saved."""
    from . import image

    image.prepare()
    return 0


def start_cold() -> int:
    _start()
    sites.enter()
    return 0


def _start() -> None:
    # A stale .pyc survives an edit made within the same second, and __pycache__ would litter every diff.
    sys.dont_write_bytecode = True
    if sites.variable("TZ") not in (None, "UTC"):
        clock.tzset()


def start_warm() -> int:
    sys.modules["_shoal.warm"].start()
    _start()
    if not sites.enter() and sites.variable("PYTHONPATH"):
        sys.modules["site"].execsitecustomize()
    return 0


def cell() -> int:
    from . import cells

    return cells.run()


def forked() -> int:
    return forks.in_child()


def finish_warm() -> int:
    return int(sys.modules["_shoal.warm"].finish())
