"""More instances of a running guest: its threads, which share its memory, and its forks, which copy it."""

import struct
import time
from collections.abc import Callable, Sequence
from copy import copy
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from shoal_wasi import dispatch, traps
from shoal_wasi.guest import Guest
from shoal_wasi.modules import Program
from shoal_wasi.native import Engine, Linker, Store, WasmError
from shoal_wasi.system import System

if TYPE_CHECKING:
    from shoal_wasi.extensions.linking import Libraries, Loaded

_WORD = struct.Struct("<I")
_BLOCK = 1 << 16
_EXCEPTION_BYTES = 4 << 20  # the most that a thread's exception objects may take
_INSTANCE_BYTES = 1 << 18  # what the host holds for a thread, besides its stack


class Thread:
    """What is put aside while other threads of a guest have their turns. C's thread-local `words` are plain statics."""

    def __init__(self, guest: Guest, store: Store | None, words: Sequence[int], used_ns: int) -> None:
        self.store = store
        self._guest, self._words = guest, words
        self._values = [0] * len(words)
        self._used_ns = used_ns

    def leave(self) -> None:
        guest = self._guest
        self._values = [_WORD.unpack_from(guest.memory, address)[0] for address in self._words]
        self._used_ns = time.thread_time_ns() - guest.thread_time_at_start
        guest.time_of_other_threads += self._used_ns

    def resume(self) -> None:
        guest = self._guest
        for address, value in zip(self._words, self._values, strict=True):
            _WORD.pack_into(guest.memory, address, value)
        if self.store is not None:
            guest.store = self.store
            self.store.set_epoch_deadline(1)  # or its turn would be over at once
        guest.thread_time_at_start = time.thread_time_ns() - self._used_ns
        guest.time_of_other_threads -= self._used_ns

    def ready(self) -> None:
        if self._guest.libraries is not None and self.store is not None:
            self._guest.libraries.catch_up(self.store)


class Origin(NamedTuple):
    """What a guest was made from. `run` runs a new one."""

    engine: Engine
    linker: Linker
    program: Program
    run: Callable[[System, Callable[[Guest], int]], int]
    new_libraries: Callable[[tuple["Loaded", ...]], "Libraries"]

    def start_thread(self, guest: Guest, argument: int, stack_top: int, words: Sequence[int]) -> None:
        if guest.main_store is None:
            guest.main_store = guest.store
            guest.system.threads.begin(Thread(guest, guest.store, words, 0))
        thread, main_store = Thread(guest, None, words, 0), guest.main_store

        def live() -> None:
            store = guest.store = thread.store = Store(self.engine, dispatch.ON_EPOCH, memory_bytes=_EXCEPTION_BYTES)
            dispatch.running.guest = guest
            try:
                with traps.handled():
                    store.instantiate_over(self.linker, self.program.code, main_store.shared_memory())
                    store.call_quietly("shoal_use_stack", stack_top)
                    thread.ready()
                    store.call("shoal_thread", argument)
            except WasmError as error:
                problem, guest.problem = guest.problem, None
                raise problem or error from None
            finally:
                del dispatch.running.guest
                guest.store = main_store
                store.close()

        guest.system.threads.start(
            live, thread, _INSTANCE_BYTES + (guest.libraries.instance_bytes if guest.libraries else 0)
        )

    def fork(self, parent: Guest, stack_top: int) -> int:
        copied = Event()

        def start(child: Guest) -> int:
            child.store.instantiate_split(self.linker, self.program.code, self.program.memory)
            child.reserve_up_to(parent.size)
            child.store.grow_shared_memory(parent.size)
            child.notice_growth()
            _copy_memory(parent, child)
            child.origin, child.handles = self, {fd: copy(handle) for fd, handle in parent.handles.items()}
            if parent.has_mappings:
                child.has_mappings = True
                child.system.mappings.inherit(parent.system.mappings, child.memory)
            child.libraries = parent.libraries and parent.libraries.copy()
            copied.set()
            child.store.call_quietly("shoal_use_stack", stack_top)
            if child.libraries is not None:
                child.libraries.catch_up(child.store)
            return child.store.call("shoal_forked")

        def live(system: System) -> int:
            return self.run(system, start)

        pid = parent.system.fork(live, copied.set)
        copied.wait()  # No thread of the parent may have a turn meanwhile. The child ticks, so this ends.
        return pid


def _copy_memory(parent: Guest, child: Guest) -> None:
    """Both began from one image, and the pages that still match stay shared."""
    for start in range(0, parent.size, _BLOCK):
        block = bytes(parent.memory[start : start + _BLOCK])
        if block != bytes(child.memory[start : start + _BLOCK]):
            child.memory[start : start + _BLOCK] = block
            child.system.tick()
