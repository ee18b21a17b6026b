"""Compiles our guests and makes their warm images, or finds them in the cache."""

import os
import threading
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakSet

from shoal_wasi import cache, library, native
from shoal_wasi.catalog import GUESTS
from shoal_wasi.native import Engine, EngineSettings, Module, WasmError


class Program(NamedTuple):
    code: Module
    memory: Module


# Runs a program's shoal_prepare, and returns a module that holds the memory that it left.
Preparer = Callable[[str, Program], bytes]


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
        self._lock = threading.RLock()
        self._code: dict[str, tuple[Module, str]] = {}
        self.loaded: dict[tuple[str, bool], Program] = {}
        library_size = native.LIBRARY.stat().st_size
        self._host_key = f"{os.uname().machine} {library_size} {native.WASM_STACK_BYTES} {settings}"
        _instances.add(self)

    def compile(self, wasm: bytes, *, foreign: bool = False) -> bytes:
        return (
            Engine(self._settings._replace(foreign=foreign), parallel=self.may_compile_in_parallel)
            .compile(wasm)
            .serialize()
        )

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
            key = cache.key(self._host_key, wasm)
            self._code[name] = self._cached(f"{name}-{key}.cwasm", lambda: wasm, f"compiling {name}"), key
        return self._code[name]

    def _load_memory(self, name: str, warm: bool) -> Module:
        initial = library.built_file(f"{name}.memory.wasm")
        key = cache.key(self.code_key(name), initial)
        if not warm:
            return self._cached(f"{name}-memory-{key}.cwasm", lambda: initial, None)
        sources = library.own_sources(GUESTS[name].sources) if GUESTS[name].sources else {}
        key = cache.key(key, *sources, *(path.read_bytes() for path in sources.values()))
        return self._cached(
            f"{name}-image-{key}.cwasm", lambda: self._prepare(name, self.load(name, False)), f"preparing {name}"
        )

    def _cached(self, file: str, make_wasm: Callable[[], bytes], progress: str | None) -> Module:
        if path := self._cache.find(file):
            try:
                return self._engine.load(path)
            except WasmError:
                pass  # It was made for another processor, or by another wasmtime.
        if progress:
            self._report(progress)
        code = self.compile(make_wasm())
        self._cache.prune()
        try:
            return self._engine.load(self._cache.write(file, code) or code)
        except WasmError:
            return self._engine.load(code)  # The cache may be on a disk from which nothing can be run.


_instances: WeakSet[Modules] = WeakSet()


def _after_fork() -> None:
    Modules.may_compile_in_parallel = False
    for modules in _instances:
        modules._lock = threading.RLock()


os.register_at_fork(after_in_child=_after_fork)
