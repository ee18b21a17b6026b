"""The calls of vendor/glue/libc/script_calls.c, and the means to add functions to built-in modules."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

calls: "Any" = sys.modules["_shoal_host"]
WORKING_FOLDER = -2


def encode(path: "Path") -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("embedded null byte")
    return encoded


def call_on_path(call: "Any", path: "Path", folder: int | None, *rest: int) -> None:
    try:
        call(WORKING_FOLDER if folder is None else folder, encode(path), *rest)
    except OSError as error:
        error.filename = os.fspath(path)
        raise


def add_to_os(**additions: object) -> None:
    for name, value in additions.items():
        if name not in os.__all__:
            os.__all__.append(name)
        setattr(os, name, value)
        setattr(sys.modules["posix"], name, value)
