"""Bytecode that every session shares: how a run asks the host for it, and what the clean guest prints."""

import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEADER = 9  # before the code: whether compiling gave a warning, and the hash of the source
_UNCHECKED_HASH = (1).to_bytes(4, "little")
_importlib: "Any" = sys.modules["_frozen_importlib_external"]
_imp: "Any" = sys.modules["_imp"]
_io: "Any" = sys.modules["_io"]
_really_compile = _importlib.SourceLoader.source_to_code


def install() -> None:
    # Tracebacks leave out importlib's frames, which they know by this name.
    source_to_code.__code__ = source_to_code.__code__.replace(co_filename=_really_compile.__code__.co_filename)
    _importlib.SourceLoader.source_to_code = source_to_code


def source_to_code(loader: object, data: "Any", path: "Any", *rest: object, _optimize: int = -1) -> object:
    """Takes the place of importlib's. A loader that changes the source is told apart by the hash."""
    if type(data) is bytes and type(path) is str and not (sys.flags.optimize if _optimize < 0 else _optimize):
        # pip compiles what it installs, so only a project's own modules show their warnings on import.
        if code := shared(path, data, path, may_warn="/site-packages/" in path):
            return code
    return _really_compile(loader, data, path, *rest, _optimize=_optimize)


def shared(request: str, source: bytes, path: str, *, may_warn: bool) -> object:
    """The host's code for a source, or `None`."""
    try:
        # No real path leads through a file, so the host can answer for this one.
        with _io.FileIO(f"{request}/compiled.pyc") as file:
            given = file.readall()
    except (OSError, ValueError):
        return None
    if given[1:HEADER] != _hash(source) or (given[0] and not may_warn):
        return None
    code = marshal.loads(memoryview(given)[HEADER:])
    _imp._fix_co_filename(code, path)
    return code


def _hash(source: bytes) -> bytes:
    return bytes(_imp.source_hash(0, source))


def of_library() -> None:
    """Print the .pyc file of the source that is named."""
    path = sys.argv[1]
    sys.stderr = None  # A warning would land in the output.
    with open(path, "rb") as source:
        code = compile(source.read(), path, "exec", dont_inherit=True)
    sys.stdout.buffer.write(_importlib.MAGIC_NUMBER + _UNCHECKED_HASH + bytes(8) + marshal.dumps(code))


def of_input() -> None:
    """Answer for the source on stdin."""
    source = sys.stdin.buffer.read()
    answer(source, lambda: compile(source, "<shared>", "exec", dont_inherit=True))


def answer(source: bytes, make_code: "Any") -> None:
    sys.stderr = warnings = _io.StringIO()
    code = make_code()
    sys.stdout.buffer.write(bytes([bool(warnings.getvalue())]) + _hash(source) + marshal.dumps(code))
