"""Which of Python's extension modules may be loaded, and which warm image suits a run.

A pack's are trusted, wherever they have been copied. So is one that the installer fetched from a configured source,
beside which it leaves a mark that only the host can make. Any other is foreign code, and needs `Policy.wasm`.
"""

from __future__ import annotations

import errno
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property

from shoal.commands.guests.environments import SYSTEM_SITE
from shoal.commands.guests.packs import FETCHED, Pack
from shoal.kernel import Preloaded, Process
from shoal.kernel.descriptors import RegularFile
from shoal.text.codec import encode
from shoal_wasi import cache
from shoal_wasi.modules import Preload
from shoal_wasi.system import ExtensionFile

_MAGIC = b"\0asm"
_LOOKED_AT = 1 << 16  # of a program's source
_ROOM_FOR_AN_IMAGE = 192 << 20
_IMPORT = re.compile(rb"\b(?:import|from)[ \t]++([\w., \t]{1,200}+)")


class Extensions:
    def __init__(self, packs: Callable[[], Mapping[str, Pack]], secret: Callable[[], bytes]) -> None:
        self._packs, self._secret = packs, secret

    @cached_property
    def _shipped(self) -> dict[str, str]:
        listed = (pack.manifest.get("extensions", {}) for pack in self._packs().values())
        return {f"{SYSTEM_SITE}/{path}": digest for each in listed for path, digest in each.items()}

    @cached_property
    def preloads(self) -> list[Preload]:
        """The largest first."""
        return [
            Preload(name, modules, cache.key(repr(pack.manifest)))
            for pack in self._packs().values()
            for name, modules in pack.manifest.get("images", {}).items()
        ]

    def mark(self, digest: str) -> bytes:
        import hmac

        return hmac.new(self._secret(), digest.encode(), "sha256").hexdigest().encode()

    def file(self, process: Process, path: str) -> ExtensionFile:
        from hashlib import sha256  # slow to load

        files, name = process.fs, path.rpartition("/")[2].partition(".")[0]
        inode = files.stat(path)
        if path in self._shipped and inode is inode.node.original:
            return ExtensionFile(name, self._shipped[path], True, lambda: files.read_bytes(path))
        if not inode.is_file:
            raise OSError(errno.ENOEXEC, "it is not a file")
        if not (wasm := files.read_bytes(path)).startswith(_MAGIC):
            raise OSError(errno.ENOEXEC, "it is native code, and this sandbox loads only WebAssembly")
        digest = sha256(wasm).hexdigest()
        is_trusted = digest in self._shipped.values() or _head(process, path + FETCHED) == self.mark(digest)
        if not (is_trusted or process.call.policy.wasm):
            process.call.deny("wasm", path)
            raise OSError(errno.EACCES, "a module that pip did not fetch from a configured index needs Policy.wasm")
        return ExtensionFile(name, digest, is_trusted, lambda: wasm)

    def preload_for(self, process: Process, source: bytes | None = None) -> Preload | None:
        """By a look at the program's text. A wrong guess costs only time."""
        if not self.preloads or process.call.memory_left() < _ROOM_FOR_AN_IMAGE:
            return None
        source = _source(process) if source is None else source[:_LOOKED_AT]
        if not any(each.name.encode() in source for each in self.preloads):
            return None
        names = b" ".join(_IMPORT.findall(source)).replace(b",", b" ").replace(b".", b" ").split()
        return next((each for each in self.preloads if each.name.encode() in names), None)


def _head(process: Process, path: str) -> bytes:
    """It leaves nothing in the trace."""
    with suppress(OSError):
        if (inode := process.fs.probe(path)) is not None and inode.is_file:
            return process.kernel.filesystem.content(inode).read(0, _LOOKED_AT)
    return b""


def _source(process: Process) -> bytes:
    words = iter(process.argv[1:])
    for word in words:
        if word == "-":
            break
        if not word.startswith("-"):
            return _head(process, word)
        if word.endswith(("c", "m")):
            return encode(next(words, "")[:_LOOKED_AT]) if word.endswith("c") else b""
    stdin = process.fds.get(0)
    if isinstance(stdin, RegularFile) and stdin.stat().is_file:
        return process.kernel.filesystem.content(stdin.stat()).read(stdin.offset, _LOOKED_AT)
    return stdin.peek(_LOOKED_AT) if isinstance(stdin, Preloaded) else b""
