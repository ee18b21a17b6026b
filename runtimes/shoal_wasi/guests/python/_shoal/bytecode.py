"""Bytecode that every session shares: how a run asks the host for it, and what the clean guest prints."""

import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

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
        try:
            # No real path leads through a file, so the host can answer for this one.
            with _io.FileIO(f"{path}/compiled.pyc") as file:
                answer = file.readall()
        except (OSError, ValueError):
            answer = b""
        # pip compiles what it installs, so only a project's own modules show their warnings on import.
        if answer[1:9] == _hash(data) and (not answer[0] or "/site-packages/" in path):
            code = marshal.loads(memoryview(answer)[9:])
            _imp._fix_co_filename(code, path)
            return code
    return _really_compile(loader, data, path, *rest, _optimize=_optimize)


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
    """Print whether the source on stdin gives a warning, its hash, and its code."""
    source = sys.stdin.buffer.read()
    sys.stderr = warnings = _io.StringIO()
    code = compile(source, "<shared>", "exec", dont_inherit=True)
    sys.stdout.buffer.write(bytes([bool(warnings.getvalue())]) + _hash(source) + marshal.dumps(code))
