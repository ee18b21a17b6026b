"""A guest between two cells. Its stack is empty then, so it is only its memory and a few notes of the host's."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from shoal_wasi.extensions.linking import Libraries
from shoal_wasi.guest import Guest, Handle
from shoal_wasi.heaps import Heap
from shoal_wasi.modules import Program
from shoal_wasi.native import Engine


class Paused(NamedTuple):
    """Immutable, and so any number of guests can go on from it."""

    program: Program
    heap: Heap
    engine: Engine
    libraries: Libraries | None = None
    handles: Mapping[int, Handle] = {}

    def resume(self, guest: Guest) -> None:
        assert guest.origin is not None
        if self.heap.size:
            guest.store.grow_shared_memory(self.heap.size)
            guest.notice_growth()
            self.heap.lay_onto(guest.memory, guest.system.check)
        guest.handles = {fd: copy(handle) for fd, handle in self.handles.items()}
        guest.libraries = self.libraries.copy() if self.libraries else guest.origin.new_libraries(self.program.loaded)
        guest.libraries.catch_up(guest.store)
        guest.has_mappings = guest.system.mappings.reopen(guest.memory)

    def after(self, guest: Guest) -> "Paused":
        guest.notice_growth()
        guest.finish()
        guest.main_store, guest.has_mappings = None, False
        handles = {fd: replace(handle, listing=(), listing_bytes=0) for fd, handle in guest.handles.items()}
        heap = self.heap.after(guest.memory, guest.system.check)
        return Paused(self.program, heap, self.engine, guest.libraries, handles)
