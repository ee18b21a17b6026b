"""A guest's mapped files, on the kernel: `shoal_wasi.system.Mappings`.

Guests share no memory. So each has a copy of what it maps, and exchanges its changes with the file whenever it
communicates, and now and then while it computes. Beside a writable copy lies a twin, the file as it was at the last
exchange, which shows the bytes that this process has written since.
"""

from __future__ import annotations

import errno
from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic
from typing import NamedTuple

from shoal.commands.guests.descriptors import Descriptors
from shoal.kernel import Inode, Killed, Process, Stopped, error
from shoal.kernel.content import CHUNK
from shoal.kernel.descriptors import RegularFile

_MOST_MAPPINGS = 1024
_ANY_BIT_TO_ALL = bytes([0, *[255] * 255])


@dataclass(slots=True)
class _Mapping:
    file: RegularFile
    copy: memoryview
    offset: int
    twin: list[bytes] | None  # by chunk
    version: Inode | None = None  # of the file, when the copy last caught up with it


class Span(NamedTuple):
    file: RegularFile
    address: int
    size: int
    offset: int
    writable: bool


def _merged(twin: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Their bytes, but for those that we changed."""
    size, as_number = len(twin), int.from_bytes
    mask = as_number((as_number(twin) ^ as_number(ours)).to_bytes(size).translate(_ANY_BIT_TO_ALL))
    return (as_number(ours) & mask | as_number(theirs) & ~mask).to_bytes(size)


class Mappings:
    def __init__(self, process: Process, files: Descriptors) -> None:
        self._process, self._files = process, files
        self.by_address: dict[int, _Mapping] = {}
        self._due = 0.0
        self.left: list[Span] = []  # what was mapped when the process closed them all, or is to be reopened

    def add(self, fd: int, memory: memoryview, address: int, size: int, offset: int, writable: bool) -> None:
        file = self._files.file(fd)
        if not isinstance(file, RegularFile) or not file.stat().is_file:
            raise error(errno.ENODEV)
        if not file.readable or (writable and (file.append or not file.writable)):
            raise error(errno.EACCES)
        if len(self.by_address) >= _MOST_MAPPINGS or address in self.by_address:
            raise error(errno.ENOMEM)
        self._map(Span(file, address, size, offset, writable), memory)

    def reopen(self, memory: memoryview) -> bool:
        while self.left:
            self._map(self.left.pop(), memory)
        return bool(self.by_address)

    def _map(self, span: Span, memory: memoryview) -> None:
        file, address, size, offset, writable = span
        mapping = _Mapping(file, memory[address : address + size], offset, None)
        self._exchange(mapping)
        if writable:
            if size > self._process.call.memory_left():
                raise error(errno.ENOMEM)
            mapping.twin = [bytes(mapping.copy[start : start + CHUNK]) for start in range(0, size, CHUNK)]
        self._keep(address, mapping)

    def _keep(self, address: int, mapping: _Mapping) -> None:
        self._process.reserve(len(mapping.copy) if mapping.twin else 0)
        mapping.file.hold()
        self.by_address[address] = mapping

    def inherit(self, parent: object, memory: memoryview) -> None:
        assert isinstance(parent, Mappings)
        for address, theirs in parent.by_address.items():
            copy, twin = memory[address : address + len(theirs.copy)], theirs.twin and list(theirs.twin)
            self._keep(address, replace(theirs, copy=copy, twin=twin))

    def remove(self, address: int) -> bool:
        if (mapping := self.by_address.pop(address, None)) is not None:
            try:
                if mapping.twin:
                    self._exchange(mapping)
            finally:
                self._process.release(len(mapping.copy) if mapping.twin else 0)
                mapping.file.drop()
        return bool(self.by_address)

    def close(self) -> None:
        """What was written is in the file however the process ends, as far as its time allows."""
        for address, each in tuple(self.by_address.items()):
            self.left.append(Span(each.file, address, len(each.copy), each.offset, each.twin is not None))
            with suppress(OSError, Killed, Stopped):
                self.remove(address)

    def exchange(self) -> None:
        began = monotonic()
        for mapping in self.by_address.values():
            if mapping.twin or mapping.version is not mapping.file.stat():
                self._exchange(mapping)
        self._due = monotonic() + 10 * (monotonic() - began)

    def exchange_if_due(self) -> None:
        if monotonic() >= self._due:
            with suppress(OSError):  # The next call that exchanges reports it.
                self.exchange()

    def catch_up(self) -> None:
        for mapping in self.by_address.values():
            if mapping.version is not mapping.file.stat():
                self._exchange(mapping)

    def _exchange(self, mapping: _Mapping) -> None:
        file, process, version = mapping.file, self._process, mapping.file.stat()
        stale = mapping.version is not version
        for index, start in enumerate(range(0, len(mapping.copy), CHUNK)):
            if index % 64 == 63:
                process.tick()
            piece = mapping.copy[start : start + CHUNK]
            ours = bytes(piece)
            twin = mapping.twin[index] if mapping.twin else ours
            if not stale and ours == twin:
                continue
            with file.filesystem.lock:
                theirs = file.read_at(process, mapping.offset + start, len(piece))
                size, unchanged = len(theirs), version is file.stat()  # The file may have been cut short.
                if ours != twin:
                    both = ours[:size] if theirs == twin[:size] else _merged(twin[:size], ours[:size], theirs)
                    file.write_at(process, mapping.offset + start, theirs := both)
                    version = file.stat() if unchanged else version
            if theirs != ours:
                piece[:size] = theirs
            if mapping.twin:
                mapping.twin[index] = theirs + ours[size:]
        mapping.version = version
