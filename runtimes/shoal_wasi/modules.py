"""Compiles our guests and makes their warm images, or finds them in the cache."""

import marshal
import os
import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakSet

from shoal_wasi import cache, library, native
from shoal_wasi.catalog import GUESTS
from shoal_wasi.native import Engine, EngineSettings, Module, WasmError
from shoal_wasi.python_start import IMAGE_LOCALE

if TYPE_CHECKING:
    from shoal_wasi.extensions.linking import Loaded
    from shoal_wasi.extensions.shelf import Shelf


class Program(NamedTuple):
    code: Module
    memory: Module
    loaded: tuple["Loaded", ...] = ()  # the extensions that are in that memory


class Preload(NamedTuple):
    """What an image of its own holds: modules of a pack, or the pytest in a site. `key` changes whenever they do."""

    name: str
    modules: str = ""
    key: str = ""
    site_of_pytest: str = ""

    @property
    def env(self) -> dict[str, str]:
        """For the run that makes the image. _shoal/image.py reads it."""
        return {"LANG": IMAGE_LOCALE, "_SHOAL_PRELOAD": self.modules, "_SHOAL_PYTEST": self.site_of_pytest}


# A module that holds the memory that a program's shoal_prepare left, and the extensions in that.
Image = tuple[bytes, tuple["Loaded", ...]]
Preparer = Callable[[str, Program, Preload], Image]


class Modules:
    # wasmtime's compiler threads do not survive a fork, and a child that waited for them would hang.
    may_compile_in_parallel = True

    def __init__(
        self,
        engine: Engine,
        settings: EngineSettings,
        store: cache.Cache,
        prepare: Preparer,
        report: Callable[[str], None],
    ) -> None:
        self._engine = engine
        self._settings = settings
        self._cache = store
        self._prepare = prepare
        self._report = report
        self._lock, self.slow_work = threading.RLock(), threading.Lock()
        self._code: dict[str, tuple[Module, str]] = {}
        self.loaded: dict[tuple[str, bool | Preload], Program] = {}
        library_size = native.LIBRARY.stat().st_size
        self.host_key = f"{os.uname().machine} {library_size} {native.WASM_STACK_BYTES} {settings}"
        _instances.add(self)

    def compile(self, wasm: bytes, settings: EngineSettings | None = None) -> bytes:
        return Engine(settings or self._settings, parallel=self.may_compile_in_parallel).compile(wasm).serialize()

    def load(self, name: str, warm: bool) -> Program:
        with self._lock:
            if (name, warm) not in self.loaded:
                self.loaded[name, warm] = Program(self._load_code(name)[0], self._load_memory(name, warm))
            return self.loaded[name, warm]

    def code_key(self, name: str) -> str:
        with self._lock:
            return self._load_code(name)[1]

    def _load_code(self, name: str) -> tuple[Module, str]:
        if name not in self._code:
            wasm = library.built_file(f"{name}.wasm")
            key = cache.key(self.host_key, wasm)
            self._code[name] = self.cached(f"{name}-{key}.cwasm", lambda: wasm, f"compiling {name}"), key
        return self._code[name]

    def _image_key(self, name: str) -> str:
        sources = library.own_sources(GUESTS[name].sources) if GUESTS[name].sources else {}
        initial = library.built_file(f"{name}.memory.wasm")
        return cache.key(self.code_key(name), initial, *sources, *(path.read_bytes() for path in sources.values()))

    def _load_memory(self, name: str, warm: bool) -> Module:
        if not warm:
            initial = library.built_file(f"{name}.memory.wasm")
            return self.cached(f"{name}-memory-{cache.key(self.code_key(name), initial)}.cwasm", lambda: initial)
        file = f"{name}-image-{self._image_key(name)}.cwasm"
        return self.cached(
            file, lambda: self._prepare(name, self.load(name, False), Preload(name))[0], f"preparing {name}"
        )

    @cached_property
    def shelf(self) -> "Shelf":
        from shoal_wasi.extensions.shelf import Shelf  # Most runs load no extension.

        return Shelf(self, self._cache)

    def load_with(self, name: str, preload: Preload, if_slow: Callable[[], None]) -> Program:
        """It takes a minute the first time, so it holds a lock of its own."""
        from shoal_wasi.extensions.linking import Loaded

        with self.slow_work:
            if (name, preload) in self.loaded:
                return self.loaded[name, preload]
            cold, file = self.load(name, False), f"{name}-{preload.name}-{cache.key(self._image_key(name), *preload)}"
            listed = marshal.loads(self._cache.read(f"{file}.layout") or marshal.dumps(None))
            loaded = tuple(Loaded(found, *rest) for digest, *rest in listed or () if (found := self.shelf.find(digest)))
            memory = self.find(f"{file}.cwasm") if listed is not None and len(loaded) == len(listed) else None
            if memory is None:
                if_slow()
                wasm, loaded = self._prepare(name, cold, preload)
                memory = self._saved(f"{file}.cwasm", wasm)
                self._cache.write(f"{file}.layout", marshal.dumps([(each[0].digest, *each[1:]) for each in loaded]))
            return self.loaded.setdefault((name, preload), Program(cold.code, memory, loaded))

    def find_chosen(self, name: str, preload: Preload) -> Program | None:
        """An image whose content a script chose. It holds no extension."""
        if (name, preload) not in self.loaded and (memory := self.find(self._chosen_file(name, preload))):
            self.loaded.setdefault((name, preload), Program(self.load(name, False).code, memory))
        return self.loaded.get((name, preload))

    def keep_chosen(self, name: str, preload: Preload, wasm: bytes) -> None:
        code = self.compile(wasm)
        self._cache.write_bounded(self._chosen_file(name, preload), code)
        if not self.find_chosen(name, preload):
            self.loaded[name, preload] = Program(self.load(name, False).code, self._engine.load(code))

    def _chosen_file(self, name: str, preload: Preload) -> str:
        return f"{cache.BOUNDED}{self._image_key(name)}-{preload.key}.cwasm"

    def find(self, file: str, engine: Engine | None = None) -> Module | None:
        try:
            return (engine or self._engine).load(path) if (path := self._cache.find(file)) else None
        except WasmError:
            return None  # It was made for another processor, or by another wasmtime.

    def cached(
        self, file: str, make_wasm: Callable[[], bytes], progress: str | None = None, engine: Engine | None = None
    ) -> Module:
        if module := self.find(file, engine):
            return module
        if progress:
            self._report(progress)
        return self._saved(file, make_wasm(), engine)

    def compiled(self, wasm: bytes) -> Module:
        return self._engine.load(self.compile(wasm))

    def _saved(self, file: str, wasm: bytes, engine: Engine | None = None) -> Module:
        engine = engine or self._engine
        code = self.compile(wasm, engine.settings)
        self._cache.prune()
        try:
            return engine.load(self._cache.write(file, code) or code)
        except WasmError:
            return engine.load(code)  # The cache may be on a disk from which nothing can be run.


_instances: WeakSet[Modules] = WeakSet()


def _after_fork() -> None:
    Modules.may_compile_in_parallel = False
    for modules in _instances:
        modules._lock, modules.slow_work = threading.RLock(), threading.Lock()


os.register_at_fork(after_in_child=_after_fork)
