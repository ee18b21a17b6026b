"""What a pack's tool makes from nothing but the pack's own files, such as a precompiled header. Sessions share these,
so each is made in the clean room.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from stat import S_IFREG
from threading import Lock

from shoal.commands.guests.clean_room import CleanRoom
from shoal.kernel import Inode, OpenFile, Process, content
from shoal.kernel.inodes import Node

_MOST_KEPT = 128 << 20
_WORKING_BYTES = 320 << 20


class Product(OpenFile):
    """It is a regular file to whoever has it open, but is in no filesystem. It can be read only at an offset."""

    readable = True

    def __init__(self, data: bytes) -> None:
        self.data, node = data, Node()
        self._anonymous = Inode(node, S_IFREG | 0o444, ((node, ""),), 0)
        self._anonymous.content = content.of(data)


class Products:
    def __init__(self, clean_room: CleanRoom) -> None:
        self._clean_room = clean_room
        self._lock = Lock()
        self._kept: dict[tuple[object, ...], bytes] = {}  # the most recently used last

    def of(self, process: Process, pack: str, argv: Sequence[str], given: bytes, magic: bytes) -> Product | None:
        """What the tool prints, which must start with `magic`. `None` if it fails, or if memory is short."""
        key = pack, *argv, given
        with self._lock:
            data = self._kept.pop(key, None)
        if data is None and 2 * _WORKING_BYTES <= process.call.memory_left():
            tool = partial(process.kernel.services.guests.run_tool, pack=pack)
            data = self._clean_room.run_for(process, tool, argv, given, _WORKING_BYTES)
        if data is None or not data.startswith(magic):
            return None
        with self._lock:
            self._kept[key] = data
            while sum(map(len, self._kept.values())) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
        return Product(data)
