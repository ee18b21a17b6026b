"""Bytecode for a session's own Python files, shared between sessions by the content of the source.

Each source is compiled by a clean guest of its own, so what one session runs never came from another.
"""

from __future__ import annotations

from collections import OrderedDict
from threading import Lock

from shoal.commands.guests.clean_room import CleanRoom
from shoal.kernel import Process
from shoal_wasi.host import Host

SUFFIX = "/compiled.pyc"  # what _shoal/bytecode.py adds to the path of a source, to ask for its bytecode
_ARGV = ["python3", "-c", "from _shoal.bytecode import of_input; of_input()"]
_LONGEST_SOURCE = 4 << 20
_MOST_KEPT = 128 << 20
_ENTRY_BYTES = 256
_GUEST_BYTES, _BYTES_PER_BYTE = 32 << 20, 100  # about the most that compiling takes


class SharedBytecode:
    """That of installed packages is also kept on the host's disk. A project's own modules never are."""

    def __init__(self, host: Host, clean_room: CleanRoom) -> None:
        self._host, self._clean_room = host, clean_room
        self._lock = Lock()
        self._kept: OrderedDict[str, bytes] = OrderedDict()
        self._size = 0

    def of(self, process: Process, path: str) -> bytes | None:
        """`None` leaves the compiling, and the wording of any error, to the guest that asked."""
        from hashlib import sha256  # slow to load, and many runs import nothing of their own

        inode = process.fs.probe(path)
        if inode is None or not inode.is_file or inode.size > _LONGEST_SOURCE:
            return None
        source = process.fs.read_bytes(path)
        digest = sha256(source).hexdigest()
        with self._lock:
            if (code := self._kept.get(digest)) is not None:
                self._kept.move_to_end(digest)
                return code
        is_installed = "/site-packages/" in path
        code = self._host.saved_bytecode(digest) if is_installed else None
        if code is None and (code := self._compile(process, source)) and is_installed:
            self._host.save_bytecode(digest, code)
        if code:
            self._keep(digest, code)
        return code

    def _compile(self, process: Process, source: bytes) -> bytes | None:
        memory = _GUEST_BYTES + _BYTES_PER_BYTE * len(source)
        if 2 * memory > process.call.memory_left():
            return None
        return self._clean_room.run_for(process, "python", _ARGV, source, memory)

    def _keep(self, digest: str, code: bytes) -> None:
        with self._lock:
            if digest not in self._kept:
                self._kept[digest] = code
                self._size += _ENTRY_BYTES + len(code)
            while self._size > _MOST_KEPT:
                self._size -= _ENTRY_BYTES + len(self._kept.popitem(last=False)[1])
