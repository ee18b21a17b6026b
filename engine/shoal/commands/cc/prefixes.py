"""Finds the standard headers that a C++ source starts with. Reading them is most of the work of compiling a small
program, so they are precompiled once for all the sessions of a runtime, wherever that cannot change their meaning.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from shoal.commands.cc import llvm
from shoal.kernel import Process

_FOLDERS = [f"{llvm.ROOT}/{name}" for name in ("include/c++/v1", "include", "clang/include")]
_HEAD_BYTES, _MOST_FLAG_BYTES = 8192, 2048
_PIECE = re.compile(
    rb"\s++|//[^\n\\]*+\n|/\*(?:[^*\\]|\*(?!/))*+\*/"
    rb"|#[ \t]*+include[ \t]*+<([\w+]++(?:/[\w+]++)?(?:\.h)?)>(?=[ \t]*+(?:\r?\n|//))"
)
# A precompiled header is good for one set of these. With any other flag, none is used.
_BEARING = re.compile(
    r"-(?:std=[\w+]+|O\w?|g\w*|W[\w=+-]*|w|pedantic[\w-]*|pthread|[DU]\w+(?:=[\w.]*)?|f(?:no-)?(?:exceptions|rtti))"
)
_NO_BEARING = frozenset("-c -S -fsyntax-only -MMD -MP".split())
_NO_BEARING_WITH_VALUE = frozenset("-o -MF -MT -MQ".split())


def _bearing_flags(process: Process, flags: Sequence[str]) -> list[str] | None:
    found, rest = [], iter(flags)
    for flag in rest:
        if flag in ("-I", "-D", "-U"):
            flag += next(rest, "")
        if flag in _NO_BEARING_WITH_VALUE:
            next(rest, None)
        elif flag.startswith("-I"):
            if _may_hide_a_header(process, flag[2:]):
                return None
        elif _BEARING.fullmatch(flag):
            found.append(flag)
        elif flag not in _NO_BEARING:
            return None
    return found if sum(map(len, found)) <= _MOST_FLAG_BYTES else None


def _may_hide_a_header(process: Process, folder: str) -> bool:
    files = process.fs
    if folder.startswith(("=", "$", "-")):
        return True
    names = set(files.listdir(folder)) if files.exists(folder) else set()
    return any(not names.isdisjoint(files.listdir(ours)) for ours in _FOLDERS)


def _leading_headers(process: Process, path: str) -> list[str]:
    files, names, at = process.fs, [], 0
    if not files.stat(path).is_file:
        return []
    with files.open(path) as source:
        head = source.read(_HEAD_BYTES)
    while piece := _PIECE.match(head, at):
        if name := (piece[1] or b"").decode():
            if not any(files.exists(f"{folder}/{name}") for folder in _FOLDERS):
                break
            names.append(name)
        at = piece.end()
    return names


def prefix_of(process: Process, path: str, flags: Sequence[str]) -> tuple[bytes, list[str]] | None:
    """The text to precompile, and the flags for that."""
    if path == "-" or not process.kernel.filesystem.stock or {"CPATH", "CPLUS_INCLUDE_PATH"} & process.env.keys():
        return None
    with suppress(OSError):  # The compiler will say so.
        if (bearing := _bearing_flags(process, flags)) is not None and (names := _leading_headers(process, path)):
            return "".join(f"#include <{name}>\n" for name in names).encode(), bearing
    return None
