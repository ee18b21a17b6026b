"""The modules that the warm image holds. They are kept out of sys.modules until they are imported, so that a script's
own `random.py` or `csv.py` still comes first, exactly as in a cold start.
"""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping
    from typing import Any

_LIBRARY = os.path.dirname(os.__file__)
_importlib: "Any" = sys.modules["_frozen_importlib"]
_really_find_and_load = _importlib._find_and_load
_finders = list(sys.meta_path)
_REWRITER = "_pytest.assertion.rewrite"
# setuptools and virtualenv put theirs first to answer for distutils, and pytest for tests and plug-ins.
_HARMLESS_FINDERS = ("_distutils_hack", "_virtualenv", _REWRITER)

site = f"{_LIBRARY}/site-packages"  # where those that are not the library's came from

_modules: "dict[str, Any]" = {}
_needs: dict[str, tuple[str, ...]] = {}  # all that importing each would import, parents first
_hidden_by: dict[str, frozenset[str]] = {}  # the names in a folder that would take the place of one of those
_leaning_on: "dict[str, dict[str, Any]]" = {}  # the built-in modules that those imported, as they were then
_detached: set[str] = set()  # submodules that their package does not import itself
_restored: set[str] = set()
_listings: dict[str, tuple[int, int, frozenset[str]]] = {}


def set_aside(names: "Collection[str]", imports: "Mapping[str, set[str]]") -> None:
    # Nothing can take the place of a built-in module, and encodings and our patches are looked for only in packages.
    staying = (*sys.builtin_module_names, "encodings", "_shoal")
    _modules.update({name: sys.modules.pop(name) for name in names if name.partition(".")[0] not in staying})
    aliases, shared = [name for name in _modules if _is_alias(name)], {}
    for name in _modules:
        needs = tuple(sorted(_closure(name, imports, aliases) & _modules.keys()))
        if needs not in shared:
            tops = {needed.partition(".")[0] for needed in needs}
            built_in = {each for needed in needs for each in imports.get(needed, ())} & set(sys.builtin_module_names)
            files = frozenset(top + suffix for top in tops for suffix in ("", ".py", ".pyc"))
            shared[needs] = needs, files, {each: sys.modules[each] for each in built_in if each in sys.modules}
        _needs[name], _hidden_by[name], _leaning_on[name] = shared[needs]
    for name, module in _modules.items():
        package, _, last = name.rpartition(".")
        if package in _modules and name not in _needs[package] and vars(_modules[package]).get(last) is module:
            delattr(_modules[package], last)
            _detached.add(name)
    # Tracebacks and warnings leave out importlib's frames, which they know by this name.
    _find_and_load.__code__ = _find_and_load.__code__.replace(co_filename=_really_find_and_load.__code__.co_filename)
    _importlib._find_and_load = _find_and_load


def rehearse(names: "Collection[str]") -> None:
    """Import these and put them back, so that the code that does so is specialised in the image, not in every run."""
    for name in names:
        __import__(name)
    for name in _restored:
        del sys.modules[name]
    _restored.clear()
    _listings.clear()


def _closure(name: str, imports: "Mapping[str, set[str]]", aliases: list[str]) -> set[str]:
    found, waiting = set(), [name]
    while waiting:
        if (name := waiting.pop()) not in found and (name in _modules or name.startswith("_shoal.")):
            found.add(name)
            waiting += [*imports.get(name, ()), name.rpartition(".")[0]]
            # Some modules enter others under a second name, as `collections` does `collections.abc`.
            waiting += [other for other in aliases if other.startswith(name + ".")]
    return found


def _is_alias(name: str) -> bool:
    spec = getattr(_modules[name], "__spec__", None)
    return spec is None or spec.name != name


def _is_hidden(name: str) -> bool:
    home = _LIBRARY if name.partition(".")[0] in sys.stdlib_module_names else site
    for entry in sys.path:
        if entry == home:
            return False
        if entry == _LIBRARY:
            continue
        try:
            for rival in _hidden_by[name] & _listing(entry or "."):
                if "." in rival or os.path.isdir(os.path.join(entry, rival)):
                    return True
        except FileNotFoundError:
            continue
        except (OSError, TypeError, ValueError):
            return True  # It may be a zip file, or something else that only the real import system understands.
    return True


def _listing(folder: str) -> frozenset[str]:
    status = os.stat(folder)
    known = _listings.get(folder)
    if known is None or known[:2] != (status.st_ino, status.st_mtime_ns):
        known = _listings[folder] = status.st_ino, status.st_mtime_ns, frozenset(os.listdir(folder))
    return known[2]


def _conflicts(name: str) -> bool:
    """Whether the script has put a module of its own where one of these expects another, or blocked one."""
    if not _leaning_on[name].items() <= sys.modules.items():
        return True
    return any(sys.modules.get(needed, module := _modules[needed]) is not module for needed in _needs[name])


def was_restored(name: str) -> bool:
    return name in _restored and sys.modules[name] is _modules[name]


def _restore(name: str) -> None:
    for needed in _needs[name]:
        if needed in _restored:
            continue
        module = sys.modules[needed] = _modules[needed]
        _restored.add(needed)
        if needed in _detached:
            package, _, last = needed.rpartition(".")
            setattr(_modules[package], last, module)
        if needed in ("random", "numpy.random"):
            module.seed()
        elif needed == "threading":
            module.main_thread()._set_native_id()
        elif needed == "logging":
            module._startTime = time.time_ns()
        elif needed == _REWRITER:
            _share_assertions(module)


def _share_assertions(rewriter: object) -> None:
    from .assertions import share

    share(rewriter)


def _finders_are_usual() -> bool:
    if sys.meta_path[: len(_finders)] == _finders:
        return True
    others = [finder for finder in sys.meta_path if type(finder).__module__ not in _HARMLESS_FINDERS]
    return others[: len(_finders)] == _finders


def _find_and_load(name: str, import_: object) -> object:
    """Takes the place of importlib's function of this name, through which every first import passes."""
    if name in _modules and name not in _restored and _finders_are_usual():
        if not _conflicts(name) and not _is_hidden(name):
            _restore(name)
            return _modules[name]
    module = _really_find_and_load(name, import_)
    if name == _REWRITER:
        _share_assertions(module)
    return module
