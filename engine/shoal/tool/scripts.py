"""Looking at a script on the host before it is run."""

from __future__ import annotations

import os
import re

from shoal.errors import ShoalError
from shoal.kernel.host_files import HostFolder
from shoal.kernel.mounts import Mount
from shoal.text.codec import decode

# A string that is never closed is taken as far as it goes, or each quote inside it would start another search.
_STRINGS = "|".join(rf"{quote}(?:[^{quote}\\\n]|\\.)*+{quote}?" for quote in "'\"")
_LONG_STRINGS = "|".join(rf"{quote}{{3}}(?:\\.|(?!{quote}{{3}}).)*+(?:{quote}{{3}})?" for quote in "'\"")
_LEAK = r"(?<![\w$.])\$\{?(?P<name>%s)"
_SCANNERS = {
    "python": rf"#[^\n]*|{_LONG_STRINGS}|{_STRINGS}|" + _LEAK % r"[A-Za-z_]\w*",
    # `$name` is an identifier in JavaScript, so only the capitals of an environment variable count.
    "javascript": rf"//[^\n]*|/\*.*?(?:\*/|\Z)|`(?:[^`\\]|\\.)*+`?|{_STRINGS}|" + _LEAK % r"[A-Z_][A-Z0-9_]+\b",
}


def read_script(root: str | os.PathLike[str], path: str | os.PathLike[str], *, max_bytes: int = 1 << 20) -> str:
    """A regular file under `root`. A symlink on the way, a path outside or a larger file raises `ShoalError`."""
    return decode(read_under(root, path, max_bytes))


def read_under(root: str | os.PathLike[str], path: str | os.PathLike[str], most: int) -> bytes:
    folder, text = HostFolder(Mount(root)), os.fspath(path)
    for prefix in (os.path.abspath(root), folder.root):
        text = text.removeprefix(prefix.rstrip("/") + "/")
    names = tuple(name for name in text.split("/") if name not in ("", "."))
    if text.startswith("/") or ".." in names or not names:
        raise ShoalError(f"{os.fspath(path)} is not a file under {os.fspath(root)}")
    try:
        with folder.opened_file(names) as (fd, status), open(fd, "rb", closefd=False) as file:
            data = file.read(min(most, status.st_size) + 1)
    except FileNotFoundError:
        raise ShoalError(f"{os.fspath(path)} does not exist") from None
    except OSError:
        raise ShoalError(f"{os.fspath(path)} is not a readable regular file, or a symlink leads to it") from None
    if len(data) > most:
        raise ShoalError(f"{os.fspath(path)} is larger than {most} bytes")
    return data


def find_leaked_variables(source: str, language: str) -> list[tuple[int, str]]:
    """The line and name of each `$VARIABLE` in "python" or "javascript" source that is outside strings and comments."""
    if language not in _SCANNERS:
        raise ValueError(f"language must be 'python' or 'javascript', not {language!r}")
    declared = set(re.findall(r"\b(?:const|let|var|function)\s+\$(\w+)", source))
    found, line, position = [], 1, 0
    for match in re.finditer(_SCANNERS[language], source, re.DOTALL):
        if match["name"] and match["name"] not in declared:
            line, position = line + source.count("\n", position, match.start()), match.start()
            found.append((line, match["name"]))
    return found
