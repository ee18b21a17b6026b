"""Fills the warm image: imports the common modules, and sets them aside until a script asks for them."""

import builtins
import gc
import os
import sys
import types

from . import preloaded, start_warm, warm
from .host import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_COMMON = """argparse array ast asyncio base64 bisect calendar collections concurrent.futures.thread configparser
    contextlib copy csv dataclasses datetime decimal difflib enum fileinput fnmatch fractions functools glob gzip
    hashlib heapq html html.parser importlib.util inspect ipaddress itertools json json.tool logging math operator
    pathlib pickle pkgutil platform pprint queue random re runpy secrets shlex shutil signal sqlite3 statistics string
    struct subprocess tarfile tempfile textwrap threading tomllib traceback typing unicodedata unittest unittest.mock
    urllib.parse uuid warnings xml.etree.ElementTree zipfile zoneinfo _strptime encodings.ascii encodings.latin_1
    encodings.utf_8_sig encodings.cp437"""
_WITH_PYTEST = "email.parser faulthandler importlib.metadata importlib.metadata._adapters pdb"
_REHEARSALS = 20
_is_immortal = vars(sys)["_is_immortal"]
_CONSTANT_TYPES = (
    *(str, bytes, int, float, tuple, frozenset, dict, list, set, type),
    *(types.CodeType, types.FunctionType, types.BuiltinFunctionType, types.ModuleType, types.MethodDescriptorType),
    *(types.WrapperDescriptorType, types.GetSetDescriptorType, types.MemberDescriptorType, types.CellType, property),
)


def prepare() -> None:
    # Every `python -c` imports this, and every `python FILE` the other.
    for name in ("linecache", "zipimport"):
        __import__(name)
    sys.dont_write_bytecode = True
    at_start = set(sys.modules)
    imports = _import_common_modules()
    preloaded.set_aside(sys.modules.keys() - at_start, imports)
    _rehearse()
    warm.remember_image()
    _share_objects()
    # Made last, so that it is an ordinary object which the collector can finalise.
    main = types.ModuleType("__main__")
    vars(main).update(vars(sys.modules["__main__"]))
    sys.modules["__main__"] = main
    gc.collect()  # This empties the free lists, whose blocks lie all over the heap.


def _rehearse() -> None:
    """The interpreter rewrites code as it warms up, and each page that a run writes to must be copied."""
    sys.path.insert(0, "")
    for _ in range(_REHEARSALS):
        start_warm()
        preloaded.rehearse(["json", "csv", "re"])
        exec(compile("print(end='', flush=True)", "<string>", "exec"), {})
    del sys.path[0]


def _import_common_modules() -> dict[str, set[str]]:
    """Returns what each module imports while it is itself being imported."""
    imports: dict[str, set[str]] = {}
    real_import = builtins.__import__

    def record(name: str, scope: "Any" = None, unused: "Any" = None, names: "Any" = (), level: int = 0) -> "Any":
        module = real_import(name, scope, unused, names, level)
        frame: types.FrameType | None = sys._getframe(1)
        while frame is not None and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        if frame is not None:
            full_name = module.__name__ if level else name
            found = imports.setdefault(frame.f_globals["__name__"], set())
            found.update([full_name, *(f"{full_name}.{part}" for part in names or ())])
        return module

    vars(builtins)["__import__"] = record
    try:
        for name in _COMMON.split():
            real_import(name)
        if site := os.environ["_SHOAL_PYTEST"]:
            _import_pytest(site, real_import)
        earlier: set[str] = set()
        for name in os.environ["_SHOAL_PRELOAD"].split():
            # Extensions import without being recorded, so a package and all that it brought come back together.
            before = set(sys.modules)
            real_import(name)
            imports[name] = imports.get(name, set()) | earlier | (sys.modules.keys() - before)
            for brought in sys.modules.keys() - before:
                if brought.partition(".")[0] not in sys.stdlib_module_names:
                    imports.setdefault(brought, set()).add(name)
            earlier.add(name)
    finally:
        vars(builtins)["__import__"] = real_import
    return imports


def _import_pytest(site: str, import_: "Callable[[str], object]") -> None:
    """With what every run of it goes on to import."""
    preloaded.site = site
    sys.path.append(site)
    for name in ("pytest", *_WITH_PYTEST.split()):
        import_(name)
    for plugin in sys.modules["_pytest.config"].default_plugins:
        import_(f"_pytest.{plugin}")
    sys.path.pop()


def _share_objects() -> None:
    """Counting a reference writes to the object, and a write copies its page. An immortal object is never counted."""
    gc.collect()
    # The image keeps all the memory that was ever in use, so this walk holds no list of what it has seen.
    for root in gc.get_objects():
        waiting = [root, *gc.get_referents(root)]
        while waiting:
            item = waiting.pop()
            if (type(item) in _CONSTANT_TYPES or isinstance(item, type)) and not _is_immortal(item):
                calls.make_immortal(item)
                waiting += _parts(item)
    gc.freeze()


def _parts(item: object) -> list[object]:
    if isinstance(item, types.CodeType):
        return [item.co_consts, item.co_names, item.co_name, item.co_qualname, item.co_filename, item.co_linetable]
    return [*gc.get_referents(item), *(item if type(item) is dict else ())]
