"""Runs guests: each in a fresh instance, on a thread of its own, within its kernel's budgets."""

import os
import resource
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from shoal_wasi import cache, compiled, dispatch, images, memories, native, python_start, traps
from shoal_wasi.calls.table import SHOAL, WASI
from shoal_wasi.catalog import GUESTS
from shoal_wasi.compiled import CompiledProgram, Runway
from shoal_wasi.epochs import Ticker
from shoal_wasi.failures import Crash, explain
from shoal_wasi.guest import Exit, Fault, Guest, Handle
from shoal_wasi.modules import Image, Modules, Preload, Program
from shoal_wasi.native import MOST_FOREIGN_BYTES, Engine, EngineSettings, Linker, Module, SharedMemory, Store, WasmError
from shoal_wasi.offspring import Origin
from shoal_wasi.spares import Spares
from shoal_wasi.system import Place, System
from shoal_wasi.tools import Tool

if TYPE_CHECKING:
    from shoal_wasi.extensions.linking import Libraries, Loaded
    from shoal_wasi.heaps import PageFile
    from shoal_wasi.pauses import Paused

_COMPILED_PROGRAMS_KEPT = 8
_PREOPEN = 3
ROOT_VARIABLE = "WASI_ROOT"
_RELATIVE_PATH = (
    "it looked for /{0}, because a WASI program has no working folder;"
    f" give an absolute path, or run it with {ROOT_VARIABLE}=. to make this folder its /"
)
_CLEAN_ENVIRONMENT = {"LANG": python_start.IMAGE_LOCALE}


# Runs some work as a new process, which sees the library and no session's files, and returns what it printed.
CleanRoom = Callable[[Sequence[str], Mapping[str, str], Callable[[System], int]], tuple[int, bytes]]


class NoImage(RuntimeError):
    pass


class Host:
    """One to a runtime, and shared between threads."""

    def __init__(self, cache_folder: Path, clean_room: CleanRoom, report: Callable[[str], None]) -> None:
        space = resource.getrlimit(resource.RLIMIT_AS)[0]
        settings = EngineSettings()
        if space != resource.RLIM_INFINITY:
            settings = EngineSettings(reserve_address_space=False, room_to_grow=min(space // 8, 1 << 32) & -(1 << 16))
        self._engine = Engine(settings)
        self._foreign_engine = Engine(settings._replace(foreign=True), new_memory=memories.NEW_MEMORY)
        self._cache = cache.Cache(cache_folder)
        self._clean_room, self._report = clean_room, report
        self._modules = Modules(self._engine, settings, self._cache, self._prepare, report)
        self._ticker = Ticker(self._engine, self._foreign_engine)
        self._linker = dispatch.new_linker(self._engine, (WASI, SHOAL))
        self._wasi_linker = dispatch.new_linker(self._foreign_engine, (WASI,))
        self._foreign: dict[bytes, Module] = {}
        self._pages: PageFile | None = None
        self._spares: dict[Program, Spares] = {}
        self._runways: dict[int, Runway] = {}
        self._tools: dict[Tool, tuple[Engine, Linker, Module]] = {}

    def close(self) -> None:
        self._ticker.close()
        self._spares.clear()

    def warm(self, name: str, preloads: Iterable[Preload] = ()) -> None:
        self._modules.load(name, True)
        for preload in preloads:
            self._modules.load_with(name, preload, partial(self._report, f"preparing {preload.name}"))

    def run(self, name: str, system: System, preload: Preload | None = None) -> int:
        """Run one of our guests. Raises `Crash` if it crashes."""
        program = self._program(name, system, preload)
        spares = self._spares_of(program) if name == "python" and not preload else None
        used: list[tuple[Guest, SharedMemory]] = []

        def start(guest: Guest) -> int:
            self._instantiate(guest, program, memory=spares.take() if spares else None)
            if spares:
                used.append((guest, guest.store.shared_memory()))
            return guest.store.call("shoal_main")

        status = self._run_own(system, start)
        if spares and used and used[0][0].main_store is None:
            spares.offer(used[0][1])
        return status

    def _spares_of(self, program: Program) -> Spares | None:
        """Where address space is short, none is kept idle."""
        if program not in self._spares and self._engine.settings.reserve_address_space:
            with suppress(WasmError), closing(Store(self._engine, dispatch.ON_EPOCH, memory_bytes=None)) as store:
                store.instantiate(self._linker, program.memory)
                self._spares[program] = Spares(store.shared_memory())
        return self._spares.get(program)

    def run_cell(self, system: System, paused: "Paused | None", preload: Preload | None) -> "tuple[int, Paused | None]":
        """Run Python's next cell, and pause it again unless it exits. What was paused is not charged again."""
        from shoal_wasi.heaps import Heap, PageFile  # Most hosts run no cell.
        from shoal_wasi.pauses import Paused

        if paused is None:
            if self._pages is None or self._pages.pid != os.getpid():
                self._pages = PageFile()
            paused = Paused(self._program("python", system, preload), Heap(self._pages), self._engine)
        after = []

        def start(guest: Guest) -> int:
            guest.reserved = paused.heap.size
            self._instantiate(guest, paused.program, catch_up=False)
            paused.resume(guest)
            status = guest.store.call("shoal_cell")
            after.append(paused.after(guest))
            return status

        return self._run_own(system, start), after[0] if after else None

    def can_resume(self, paused: "Paused") -> bool:
        return paused.engine is self._engine and paused.heap.file.pid == os.getpid()

    def _program(self, name: str, system: System, preload: Preload | None) -> Program:
        warm = GUESTS[name].can_start_warm(system)
        if program := self._modules.loaded.get((name, warm and (preload or True))):
            return program
        with system.clock_stopped():
            return self._load(name, system, warm, preload)

    def _load(self, name: str, system: System, warm: bool, preload: Preload | None) -> Program:
        if not (warm and preload):
            return system.on_guest_thread(lambda: self._modules.load(name, warm))
        note = f"shoal: preparing {preload.name} for this machine, once; the clock is stopped meanwhile"
        try:
            return system.on_guest_thread(lambda: self._modules.load_with(name, preload, lambda: system.tell(note)))
        except NoImage:  # The script's own import will say what is wrong with the pack.
            return self._modules.loaded.setdefault((name, preload), self._load(name, system, True, None))

    def _instantiate(
        self, guest: Guest, program: Program, *, catch_up: bool = True, memory: SharedMemory | None = None
    ) -> None:
        if memory is None:
            guest.store.instantiate_split(self._linker, program.code, program.memory)
        else:
            guest.store.instantiate_over(self._linker, program.code, memory)
        guest.notice_growth()
        guest.origin = Origin(self._engine, self._linker, program, self._run_own, self._libraries)
        if program.loaded and catch_up:
            guest.libraries = self._libraries(program.loaded)
            guest.libraries.catch_up(guest.store)

    def _libraries(self, loaded: tuple["Loaded", ...]) -> "Libraries":
        from shoal_wasi.extensions.linking import Libraries  # Most runs load no extension.

        return Libraries(self._modules.shelf, loaded)

    def _run_own(self, system: System, start: Callable[[Guest], int]) -> int:
        return self._run(system, start, self._engine)

    def run_wasm(self, wasm: bytes, system: System) -> int:
        """Run any WASI command. Raises `Crash` if it is not one, or crashes."""
        if len(wasm) > MOST_FOREIGN_BYTES:
            raise Crash(f"a .wasm file may be at most {MOST_FOREIGN_BYTES >> 20} MiB", 126)
        if program := compiled.adapted(wasm):
            return self._run_compiled(program, system)

        def start(guest: Guest) -> int:
            module = self._compile_foreign(wasm, self._foreign_engine)
            guest.attend()
            system.reserve(native.FOREIGN_OVERHEAD)
            _preopen_root(guest)
            guest.store.instantiate(self._wasi_linker, module)
            guest.notice_growth()
            return guest.store.call("_start", returns=False)

        return self._run(system, start, self._foreign_engine, confined=True, foreign=True)

    def _run_compiled(self, wasm: bytes, system: System) -> int:
        runway = self._runway(compiled.STACK_BYTES)

        def start(guest: Guest) -> int:
            module = self._compile_foreign(wasm, runway.engine)
            guest.compiled = CompiledProgram(module, partial(self._runway, native.FOREIGN_STACK_BYTES))
            guest.attend()
            system.reserve(native.FOREIGN_OVERHEAD - native.FOREIGN_STACK_BYTES + compiled.STACK_BYTES)
            guest.store.instantiate(runway.linker, module)
            guest.notice_growth()
            return guest.store.call(compiled.ENTRY)

        return self._run(system, start, runway.engine, foreign=True)

    def _runway(self, stack_bytes: int) -> Runway:
        if stack_bytes not in self._runways:
            self._ticker.add(
                (runway := Runway(self._foreign_engine.settings._replace(atomics=True), stack_bytes)).engine
            )
            self._runways.setdefault(stack_bytes, runway)
        return self._runways[stack_bytes]

    def run_tool(self, tool: Tool, system: System) -> int:
        """Raises `Crash` if it crashes."""
        self.prepare_tool(tool, system)
        engine, linker, module = self._tools[tool]

        def start(guest: Guest) -> int:
            _stand_in_for_root(guest)
            guest.store.instantiate(linker, module)
            guest.notice_growth()
            tool.enter_working_folder(guest)
            return guest.store.call("_start", returns=False)

        return self._run(system, start, engine)

    def prepare_tool(self, tool: Tool, system: System) -> None:
        if tool not in self._tools:
            with system.clock_stopped():
                system.on_guest_thread(lambda: self.warm_tool(tool))

    def warm_tool(self, tool: Tool) -> None:
        with self._modules.slow_work:
            if tool not in self._tools:
                self._ticker.add(engine := Engine(self._engine.settings._replace(quick=True)))
                file = f"{tool.name}-{cache.key(self._modules.host_key, tool.sha256)}.cwasm"
                module = self._modules.cached(file, tool.read_to_compile, f"compiling {tool.name}", engine)
                self._tools[tool] = engine, dispatch.new_linker(engine, (WASI,)), module
                memories.trim_heap()

    def _compile_foreign(self, wasm: bytes, engine: Engine) -> Module:
        import hashlib

        # Sessions share these, so the hash must be one that a script cannot make collide.
        key = hashlib.sha256(wasm).digest()
        module = self._foreign.pop(key, None) or engine.load(self._modules.compile(wasm, engine.settings))
        self._foreign = dict([*self._foreign.items(), (key, module)][-_COMPILED_PROGRAMS_KEPT:])
        return module

    def _run(
        self,
        system: System,
        start: Callable[[Guest], int],
        engine: Engine,
        *,
        confined: bool = False,
        foreign: bool = False,
    ) -> int:
        def live() -> int:
            # Our guests ask before they grow, so for them wasmtime's own limit is only a backstop.
            most = None if foreign else system.memory_limit() + (64 << 20)
            store = Store(engine, dispatch.ON_EPOCH, memory_bytes=most)
            guest = dispatch.running.guest = Guest(system, store, confined=confined, foreign=foreign)
            try:
                with self._ticker, traps.handled():
                    return start(guest)
            except WasmError as error:
                status = _outcome(guest, error)
                if status and guest.meant_as_relative:
                    raise Crash(_RELATIVE_PATH.format(guest.meant_as_relative), status & 0xFF) from None
                return status
            finally:
                guest.finish()
                guest.memory.release()
                guest.problem = None
                del dispatch.running.guest
                store.close()

        return system.on_guest_thread(live)

    def _prepare(self, name: str, program: Program, preload: Preload) -> Image:
        made: list[Image] = []
        _, output = self._clean_room([name], preload.env, partial(self._run_preparation, program, made.append))
        if not made:
            raise NoImage(f"the warm image of {name} could not be made: {output.decode(errors='replace')[-400:]}")
        return made[0]

    def starts_warm(self, system: System) -> bool:
        """Whether this run of Python can. If so, Python is compiled now, off the clock."""
        return GUESTS["python"].can_start_warm(system) and bool(self._program("python", system, None))

    def has_image(self, preload: Preload) -> bool:
        return self._modules.find_chosen("python", preload) is not None

    def make_image(self, preload: Preload, system: System) -> int:
        """Of files that a script chose, as the whole life of a clean process."""
        made: list[Image] = []
        status = self._run_preparation(self._modules.load("python", False), made.append, system)
        if made and not made[0][1]:
            self._modules.keep_chosen("python", preload, made[0][0])
        return status

    def _run_preparation(self, program: Program, keep: Callable[[Image], None], system: System) -> int:
        def start(guest: Guest) -> int:
            self._instantiate(guest, program)
            stack_size = guest.store.call("shoal_prepare")
            memory = images.memory_module(bytes(guest.store.memory()), stack_size, guest.store.is_shared)
            keep((memory, tuple(guest.libraries.loaded if guest.libraries else ())))
            return 0

        return self._run_own(system, start)

    def secret(self) -> bytes:
        """The same for each of this user's runtimes, for as long as the cache lasts. No script can read it."""
        return self._cache.secret()

    def bytecode(self, path: str, source: bytes, system: System) -> bytes | None:
        """The .pyc file for a source in the library, or `None` if that does not compile.

        Every session runs it, so it is compiled in a clean room, never by the guest that asks for it.
        """
        name = f"bytecode-{cache.key(self._modules.code_key('python'), path, source)}.pyc"
        if (cached := self._cache.read(name)) is not None:
            return cached
        with system.clock_stopped():
            argv = ["python3", "-c", "from _shoal.bytecode import of_library; of_library()", path]
            status, output = self._clean_room(argv, _CLEAN_ENVIRONMENT, lambda clean: self.run("python", clean))
        if status:
            return None
        self._cache.write(name, output)
        return output

    def saved_bytecode(self, digest: str) -> bytes | None:
        """What `save_bytecode` was given under this SHA-256, by any process of this user."""
        return self._cache.read(self._name_of_bytecode(digest))

    def save_bytecode(self, digest: str, code: bytes) -> None:
        self._cache.write_bounded(self._name_of_bytecode(digest), code)

    def _name_of_bytecode(self, digest: str) -> str:
        return f"{cache.BOUNDED}{self._modules.code_key('python')}-{digest}.pyc"


def _stand_in_for_root(guest: Guest) -> None:
    """A tool's paths go to the kernel whole, so it needs no right to read /."""
    _place_preopen(guest, guest.files.open(Place(None, os.devnull), os.O_RDONLY, 0))
    guest.handles[_PREOPEN] = Handle(preopened=True)
    guest.root = _PREOPEN


def _preopen_root(guest: Guest) -> None:
    folder = guest.system.env.get(ROOT_VARIABLE) or "/"
    try:
        root = guest.files.open(Place(None, folder), os.O_RDONLY | os.O_DIRECTORY, 0)
    except OSError as error:
        raise Crash(f"{ROOT_VARIABLE}: {folder}: {error.strerror}", 126) from None
    _place_preopen(guest, root)
    guest.handle(_PREOPEN).preopened = True


def _place_preopen(guest: Guest, fd: int) -> None:
    if fd != _PREOPEN:
        guest.files.dup(fd, _PREOPEN)
        guest.files.close(fd)


def _outcome(guest: Guest, error: WasmError) -> int:
    problem = guest.problem
    if isinstance(problem, Exit):
        return int(problem.args[0])
    if isinstance(problem, Fault):
        raise Crash(f"crashed: {problem}", 139)
    if problem is not None and not isinstance(problem, WasmError):
        raise problem
    failure = explain(str(problem or error))
    if failure.out_of_memory:
        guest.system.refuse_memory()
    raise failure
