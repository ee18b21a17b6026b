"""A runtime's compiled extensions, and what python.wasm itself offers them."""

import json
import marshal
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from shoal_wasi import binary, cache, library
from shoal_wasi.binary import Unfit
from shoal_wasi.extensions import adapting, exceptions, instructions
from shoal_wasi.extensions.adapting import TAGS, Layout, Need
from shoal_wasi.failures import explain
from shoal_wasi.native import MOST_FOREIGN_BYTES, Module, WasmError
from shoal_wasi.system import ExtensionFile, System

_FOREIGN_KEPT = 16
_SLOW_BYTES = 400_000  # about a second of compiling
_MOST_BYTES = 64 << 20
_MEMORY_PER_BYTE = 30


class Extension(NamedTuple):
    digest: str
    module: Module
    layout: Layout


class Symbols(NamedTuple):
    """`arities` is the address of the bytes that say how each slot of the table is to be called."""

    functions: dict[str, tuple[int, str]]
    data: dict[str, int]
    arities: int
    first_free_slot: int


class Compiler(Protocol):
    host_key: str

    def find(self, file: str) -> Module | None: ...
    def cached(self, file: str, make_wasm: Callable[[], bytes]) -> Module: ...
    def compiled(self, wasm: bytes) -> Module: ...


class Shelf:
    def __init__(self, modules: Compiler, store: cache.Cache) -> None:
        self._modules, self._cache = modules, store
        self._trusted: dict[str, Extension] = {}
        self._foreign: dict[str, Extension] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._shipped: dict[str, ExtensionFile] = {}

    @cached_property
    def symbols(self) -> Symbols:
        return Symbols(**json.loads(library.built_file("python-symbols.json")))

    @cached_property
    def tags(self) -> Module:
        """One instance of it in each store gives all its extensions the same tags."""
        exports = [binary.sized(name.encode()) + bytes([binary.TAG_KIND, index]) for index, name in enumerate(TAGS)]
        parts = {binary.TYPE: [b"\x60\1\x7f\0"], binary.TAG: [b"\0\0"] * len(TAGS), binary.EXPORT: exports}
        wasm = binary.assemble((kind, binary.vector(items)) for kind, items in parts.items())
        return self._modules.cached(f"tags-{self._key('')}.cwasm", lambda: wasm)

    @cached_property
    def _recipe(self) -> str:
        sources = (Path(each.__file__ or "").read_bytes() for each in (adapting, exceptions, instructions))
        return cache.key(self._modules.host_key, *sources)

    def _key(self, digest: str) -> str:
        return cache.key(self._recipe, digest)

    def shipped(self, name: str) -> ExtensionFile:
        """A library that comes with python.wasm."""
        if name not in self._shipped:
            self._shipped[name] = ExtensionFile(
                name, cache.key(library.built_file(name)), True, lambda: library.built_file(name)
            )
        return self._shipped[name]

    def find(self, digest: str) -> Extension | None:
        """One that is trusted, and was compiled before."""
        if digest not in self._trusted:
            name = f"extension-{self._key(digest)}"
            if (saved := self._cache.read(f"{name}.layout")) is None or (
                module := self._modules.find(f"{name}.cwasm")
            ) is None:
                return None
            layout = Layout(*marshal.loads(saved))
            self._trusted[digest] = Extension(
                digest, module, layout._replace(needs=[Need(*each) for each in layout.needs])
            )
        return self._trusted[digest]

    def get(self, file: ExtensionFile, system: System) -> Extension:
        """Compiling what a script supplied counts against its time and memory, and is never kept on disk."""
        if not file.is_trusted:
            made = self._foreign.pop(file.digest, None) or self._compile_foreign(file, system)
            self._foreign = dict([*self._foreign.items(), (file.digest, made)][-_FOREIGN_KEPT:])
            return made
        if file.digest not in self._trusted:
            with system.clock_stopped(), self._locks.setdefault(file.digest, threading.Lock()):
                self._trusted[file.digest] = self.find(file.digest) or self._compile_trusted(file, system)
        return self._trusted[file.digest]

    def _compile_trusted(self, file: ExtensionFile, system: System) -> Extension:
        if len(wasm := file.read()) > _MOST_BYTES:
            raise Unfit(f"is over {_MOST_BYTES >> 20} MiB long")
        if len(wasm) > _SLOW_BYTES:
            system.tell(f"shoal: compiling {file.name} for this machine, once; the clock is stopped meanwhile")
        adapted, layout = adapting.adapt(wasm, system.check)
        name = f"extension-{self._key(file.digest)}"
        module = _checked(lambda: self._modules.cached(f"{name}.cwasm", lambda: adapted))
        self._cache.write(f"{name}.layout", marshal.dumps(tuple(layout._replace(needs=list(map(tuple, layout.needs))))))  # type: ignore[arg-type]
        return Extension(file.digest, module, layout)

    def _compile_foreign(self, file: ExtensionFile, system: System) -> Extension:
        if len(wasm := file.read()) > MOST_FOREIGN_BYTES:
            raise Unfit(f"is over {MOST_FOREIGN_BYTES >> 20} MiB long")
        system.reserve(_MEMORY_PER_BYTE * len(wasm))
        try:
            adapted, layout = adapting.adapt(wasm, system.check)
            return Extension(file.digest, _checked(lambda: self._modules.compiled(adapted)), layout)
        finally:
            system.release(_MEMORY_PER_BYTE * len(wasm))


def _checked(make: Callable[[], Module]) -> Module:
    try:
        return make()
    except WasmError as error:
        raise Unfit(f"is not valid: {str(explain(str(error))).partition(': ')[2]}") from None
