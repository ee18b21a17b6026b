"""The start and end of a run from the warm image: what CPython does at each, for only what this run has made."""

import _io
import _thread
import _weakref
import atexit
import gc
import os
import sys

from .host import calls
from .preloaded import was_restored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LIBRARY = os.path.dirname(os.__file__)
_STREAMS = ("stdin", "stdout", "stderr")
_REGULAR_FILE = 0o100000
# A file is closed before the one that it writes to. Those not named here, such as gzip's, are layer 1.
_LAYERS: dict[type, int] = {_io.TextIOWrapper: 0, _io.BufferedWriter: 2, _io.BufferedRandom: 2, _io.FileIO: 3}
_posix: "Any" = sys.modules["posix"]


def remember_image() -> None:
    # Reconfiguring the interpreter leaves this as the locale spells it, and not as the codec does.
    vars(sys)["getfilesystemencoding"] = lambda: "utf-8"
    # Whatever comes after this module in sys.modules is the run's own.
    for name in (__name__, "__main__"):
        sys.modules[name] = sys.modules.pop(name)
    # What the image saw of site-packages is another runtime's.
    for path in list(sys.path_importer_cache):
        if not path.startswith(_LIBRARY) or "site-packages" in path:
            del sys.path_importer_cache[path]


def start() -> None:
    vars(sys)["_stdlib_dir"] = _LIBRARY
    _posix.environ.clear()
    _posix.environ.update(_posix._create_environ())
    unbuffered = bool(_posix.environ.get(b"PYTHONUNBUFFERED")) or _has_option_u()
    for fd, name in enumerate(_STREAMS):
        _open_stream(fd, name, unbuffered)
    if search_path := _posix.environ.get(b"PYTHONPATH"):
        entries = [os.path.abspath(entry) for entry in os.fsdecode(search_path).split(":")]
        sys.path[:] = dict.fromkeys(entries + sys.path)


def _has_option_u() -> bool:
    for argument in sys.orig_argv[1:]:
        if argument in ("-", "--") or not argument.startswith("-"):
            break
        for flag in argument:
            if flag in "cmu":
                return flag == "u"
    return False


def _open_stream(fd: int, name: str, unbuffered: bool) -> None:
    stream = None
    try:
        # The image's streams were opened on pipes, and serve for whatever else has no offset.
        if os.fstat(fd).st_mode & 0o170000 != _REGULAR_FILE and not unbuffered:
            return
        binary: Any = _io.open(fd, "wb" if fd else "rb", 0 if unbuffered and fd else -1, closefd=False)
        getattr(binary, "raw", binary).name = f"<{name}>"
        errors = "backslashreplace" if name == "stderr" else "surrogateescape"
        by_line = name == "stderr" and not unbuffered
        stream = _io.TextIOWrapper(binary, "utf-8", errors, "\n", by_line, unbuffered)
        vars(stream)["mode"] = "w" if fd else "r"
    except OSError:
        pass  # The descriptor is closed.
    setattr(sys, name, stream)
    setattr(sys, f"__{name}__", stream)


def finish() -> int:
    """Returns -1 if the output could not be flushed."""
    sys.settrace(None)
    sys.setprofile(None)
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    if _thread._count():
        calls.end_other_threads()
    flushed = _flush_streams(report=True)
    _finalise_modules()
    _flush_streams(report=False)
    return 0 if flushed else -1


def _flush_streams(*, report: bool) -> bool:
    flushed = True
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name, None)
        try:
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except Exception as error:
            flushed = False
            if report and name == "stdout" and sys.stderr is not None:
                print(f"Exception ignored while flushing sys.stdout:\n{type(error).__name__}: {error}", file=sys.stderr)
    return flushed


def _finalise_modules() -> None:
    """Let go of the script's modules, so that its objects' finalisers run and its open files are flushed."""
    for name in ("last_exc", "last_type", "last_value", "last_traceback"):
        vars(sys).pop(name, None)
    for name in _STREAMS:
        setattr(sys, name, getattr(sys, f"__{name}__", None))
    survivors = []
    for name in _modules_of_this_run():
        if not was_restored(name) and type(sys.modules[name]) is type(sys) and not _is_in_library(sys.modules[name]):
            survivors.append(_weakref.ref(sys.modules.pop(name)))
    gc.collect()
    for reference in survivors:
        if (module := reference()) is not None:
            vars(module).update(dict.fromkeys(vars(module).keys() - {"__builtins__"}))
    # What the library's modules still refer to is never finalised, but nothing written may be lost.
    files = [item for item in gc.get_objects() if issubclass(type(item), _io._IOBase) and not _is_standard(item)]
    for file in sorted(files, key=lambda file: _LAYERS.get(type(file), 1)):
        try:
            file.close()
        except Exception:
            continue


def _modules_of_this_run() -> list[str]:
    """The latest first."""
    names = []
    for name in reversed(sys.modules):
        if name == __name__:
            break
        names.append(name)
    return names


def _is_standard(file: "Any") -> bool:
    try:
        return bool(file.fileno() < len(_STREAMS))
    except Exception:
        return False


def _is_in_library(module: object) -> bool:
    file = vars(module).get("__file__")
    return isinstance(file, str) and file.startswith(_LIBRARY) and vars(module).get("__name__") != "__main__"
