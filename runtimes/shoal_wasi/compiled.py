"""Programs that the cc pack built. They are as little trusted as any foreign one, but have POSIX's calls, and threads.

The engine has no shared memories, whose growth and waits the host could not see. A thread is another instance, in a
store of its own, which is handed the first one's memory as if it were new.
"""

import errno
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import islice

from shoal_wasi import binary, dispatch, memories, native, traps
from shoal_wasi.abi import error
from shoal_wasi.calls.table import SHOAL, WASI
from shoal_wasi.guest import Guest, ThreadExit
from shoal_wasi.native import Engine, EngineSettings, Module, Store, WasmError
from shoal_wasi.offspring import Thread

ENTRY = "shoal_main"
STACK_BYTES = 8 << 20
_SECTIONS_TO_EXPORTS = 12
# The rest of the module is for our own guests: it trusts them to ask for memory, or needs a shared one.
_FAMILIES = ("posix_files", "posix_processes", "sockets", "threads")
_WITHHELD = ("grow", "digest", "fork", "map", "unmap", "exchange", "threads_end")


def adapted(wasm: bytes) -> bytes | None:
    """`None` unless it exports our entry point. wasm-ld lays out what threads need only if the memory is marked as
    shared, so that mark is taken off here.
    """
    reader, flags_at = binary.Reader(wasm, len(binary.HEADER)), 0
    with suppress(IndexError):
        for kind, content in islice(reader.sections(), _SECTIONS_TO_EXPORTS):
            if kind == binary.MEMORY and content.startswith(b"\1\3"):
                flags_at = reader.position - len(content) + 1
            elif kind == binary.EXPORT and flags_at and binary.sized(ENTRY.encode()) in content:
                return wasm[:flags_at] + b"\1" + wasm[flags_at + 1 :]
    return None


class Runway:
    """An engine for these programs, and what they may import in it."""

    def __init__(self, settings: EngineSettings, stack_bytes: int) -> None:
        self.engine = Engine(settings, new_memory=memories.NEW_MEMORY, stack_bytes=stack_bytes)
        self.linker = dispatch.new_linker(
            self.engine,
            (WASI, SHOAL),
            lambda call: call.module == WASI or (call.family in _FAMILIES and call.name not in _WITHHELD),
        )


class CompiledProgram:
    """`for_threads` gives an engine with a smaller stack, since each thread is charged for the whole of its own."""

    def __init__(self, module: Module, for_threads: Callable[[], Runway]) -> None:
        self.module, self._for_threads = module, for_threads

    @cached_property
    def _module_for_threads(self) -> Module:
        return self._for_threads().engine.load(self.module.serialize())

    def start_thread(self, guest: Guest, argument: int, stack_top: int) -> None:
        if guest.main_store is None:
            guest.main_store = guest.store
            guest.system.threads.begin(_Thread(guest, guest.store, (), 0))
        if (memory := memories.of(guest.store)) is None:
            raise error(errno.ENOTSUP)
        thread, main_store, runway = _Thread(guest, None, (), 0), guest.main_store, self._for_threads()
        module = self._module_for_threads

        def live() -> None:
            store = guest.store = thread.store = Store(runway.engine, dispatch.ON_EPOCH, memory_bytes=None)
            dispatch.running.guest = guest
            try:
                with traps.handled():
                    with memories.lending(memory):
                        store.instantiate(runway.linker, module)
                    thread.ready()
                    store.call("shoal_use_stack", stack_top)
                    store.call("shoal_thread", argument)
            except WasmError as failure:
                problem, guest.problem = guest.problem, None
                if not isinstance(problem, ThreadExit):
                    raise problem or failure from None
            finally:
                guest.store = main_store
                store.close()
                del dispatch.running.guest

        guest.system.threads.start(live, thread, native.FOREIGN_OVERHEAD)


class _Thread(Thread):
    def ready(self) -> None:
        """An instance keeps its own idea of the memory's size, and another may have grown it."""
        if self.store is not None and (memory := memories.of(self.store)):
            self.store.grow_memory(memory.size)
            self._guest.notice_growth()
