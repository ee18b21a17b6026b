"""Bytecode for a session's own Python files, shared between sessions by the content of the source.

Each source is compiled by a clean guest of its own, so what one session runs never came from another.
"""

from __future__ import annotations

import marshal
from collections import OrderedDict
from threading import Lock

from shoal.commands.guests.clean_room import CleanRoom
from shoal.kernel import Process
from shoal.kernel.pipes import wake_all
from shoal_wasi.host import Host

SUFFIX = "/compiled.pyc"  # what _shoal/bytecode.py adds to the path of a source, to ask for its bytecode
_LONGEST_SOURCE, _LONGEST_CODE = 4 << 20, 16 << 20
_MOST_KEPT = 128 << 20
_ENTRY_BYTES = 256
_PATIENCE = 2  # seconds, since whoever is compiling may be a job that has been stopped
# About the most that compiling takes.
_GUEST_BYTES, _BYTES_PER_BYTE = 40 << 20, {"bytecode": 100, "assertions": 600}


def _python(clean: Process) -> int:
    return clean.kernel.services.guests.run(clean, "python")


class SharedBytecode:
    """That of installed packages is also kept on the host's disk. A project's own modules never are."""

    def __init__(self, host: Host, clean_room: CleanRoom) -> None:
        self._host, self._clean_room = host, clean_room
        self._lock = Lock()
        self._kept: OrderedDict[str, bytes] = OrderedDict()
        self._size = 0
        self._under_way: dict[str, set[Process]] = {}

    def of(self, process: Process, request: str) -> bytes | None:
        """`None` leaves the compiling, and the wording of any error, to the guest that asked.

        The request is the path of a source, perhaps followed by that of pytest's rewriter of assertions.
        """
        path, _, rewriter = request.partition("\x1f")
        inode = process.fs.probe(path)
        if inode is None or not inode.is_file or inode.size > _LONGEST_SOURCE:
            return None
        given = source = process.fs.read_bytes(path)
        if rewriter:
            if "\x1f" in rewriter or not (rewriter_code := self.of(process, rewriter)):
                return None
            given = marshal.dumps((rewriter_code, path, source), 2)  # the last version with no references in it
        compiler = "assertions" if rewriter else "bytecode"
        return self._made(process, compiler, given, len(source), is_installed="/site-packages/" in path)

    def _made(self, process: Process, compiler: str, given: bytes, size: int, *, is_installed: bool) -> bytes | None:
        from hashlib import sha256  # slow to load, and many runs import nothing of their own

        key = f"{compiler}-{sha256(given).hexdigest()}"
        # Forks and a test run's workers import the same modules at the same time, and one compile serves them all.
        if (waiters := self._under_way.get(key)) is not None:
            process.wait_until(lambda: key not in self._under_way, waiters, timeout=_PATIENCE)
        with self._lock:
            if (code := self._kept.get(key)) is not None:
                self._kept.move_to_end(key)
                return code
            waiters = self._under_way.setdefault(key, set())
        try:
            return self._load(process, key, compiler, given, size, is_installed)
        finally:
            self._under_way.pop(key, None)
            wake_all(waiters)

    def _load(
        self, process: Process, key: str, compiler: str, given: bytes, size: int, is_installed: bool
    ) -> bytes | None:
        code = self._host.saved_bytecode(key) if is_installed else None
        memory = _GUEST_BYTES + _BYTES_PER_BYTE[compiler] * size
        if code is None and 2 * memory <= process.call.memory_left():
            argv = ["python3", "-c", f"from _shoal.{compiler} import of_input; of_input()"]
            code = self._clean_room.run_for(process, _python, argv, given, memory)
            if code is None or len(code) > _LONGEST_CODE:
                return None
            if is_installed:
                self._host.save_bytecode(key, code)
        if code:
            self._keep(key, code)
        return code

    def _keep(self, key: str, code: bytes) -> None:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = code
                self._size += _ENTRY_BYTES + len(code)
            while self._size > _MOST_KEPT:
                self._size -= _ENTRY_BYTES + len(self._kept.popitem(last=False)[1])
