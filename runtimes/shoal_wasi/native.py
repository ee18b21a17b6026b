"""wasmtime's C API, through ctypes. Once it is loaded, no other file touches it.

The library comes from the `wasmtime` package, whose Python layer is never imported: that takes 60 ms, its callbacks
cost ten times as much as raw ones, and it loses exceptions between threads.
"""

import ctypes
import functools
from collections.abc import Callable
from ctypes import byref, c_bool, c_char_p, c_int64, c_size_t, c_uint8, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

from shoal_wasi import loading

WASM_STACK_BYTES = 14 << 20  # of a 16 MiB thread; the rest is for host calls
FOREIGN_STACK_BYTES = 1 << 20  # twice what wasmtime's own command gives
# Compiling cannot be interrupted, and takes about a second and 30 MB for each megabyte.
MOST_FOREIGN_BYTES = 16 << 20
MOST_TABLES = 2
MOST_TABLE_ELEMENTS = 1 << 17
# wasmtime does not tell how much of its stack and tables a program uses, so a foreign one pays for all of them.
FOREIGN_OVERHEAD = FOREIGN_STACK_BYTES + MOST_TABLES * MOST_TABLE_ELEMENTS * 8
_WINCH = 2
_VALUE_BYTES = 16
_MOST_INSTANCES = 1024
_FUNCTION, _GLOBAL, _TABLE, _MEMORY, _SHARED_MEMORY, _TAG = range(6)
_VALUE_TYPES = {"I": 0, "i": 0, "Q": 1, "q": 1}

LIBRARY = loading.find_library()
_releasing_gil = loading.load(LIBRARY)
_holding_gil = ctypes.PyDLL(_releasing_gil._name)


def _bind(name: str, result: Any, *parameters: Any, slow: bool = False) -> Any:
    function = (_releasing_gil if slow else _holding_gil)[name]
    function.restype, function.argtypes = result, parameters
    return function


class _Vector(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("data", c_void_p))


class _Extern(ctypes.Structure):
    _fields_ = (("kind", c_uint8), ("of", c_uint64 * 3))


_P = c_void_p
HostFunction = ctypes.CFUNCTYPE(c_size_t, _P, _P, _P, c_size_t)
EpochFunction = ctypes.CFUNCTYPE(c_size_t, _P, _P, ctypes.POINTER(c_uint64), _P)
Arguments = ctypes.c_char * (_VALUE_BYTES * 12)
_AddressSpace = ctypes.c_char * (1 << 32)
DescribeMemory = ctypes.CFUNCTYPE(c_size_t, _P, ctypes.POINTER(c_size_t), ctypes.POINTER(c_size_t))
GrowMemory = ctypes.CFUNCTYPE(c_size_t, _P, c_size_t)
FreeMemory = ctypes.CFUNCTYPE(None, _P)


class HostMemory(ctypes.Structure):
    _fields_ = (("key", _P), ("describe", DescribeMemory), ("grow", GrowMemory), ("free", FreeMemory))


class _MemoryRequest(ctypes.Structure):
    _fields_ = (("type", _P), *((name, c_size_t) for name in ("minimum", "maximum", "reservation", "guard")))


NewMemory = ctypes.CFUNCTYPE(c_size_t, _P, ctypes.POINTER(_MemoryRequest), ctypes.POINTER(HostMemory))


class _MemoryCreator(ctypes.Structure):
    _fields_ = (("key", _P), ("new", NewMemory), ("free", _P))


_engine_new = _bind("wasm_engine_new_with_config", _P, _P)
_engine_delete = _bind("wasm_engine_delete", None, _P)
_increment_epoch = _bind("wasmtime_engine_increment_epoch", None, _P)
_module_new = _bind("wasmtime_module_new", _P, _P, c_char_p, c_size_t, _P, slow=True)
_module_serialize = _bind("wasmtime_module_serialize", _P, _P, _P, slow=True)
_module_deserialize = _bind("wasmtime_module_deserialize", _P, _P, c_char_p, c_size_t, _P, slow=True)
_module_map = _bind("wasmtime_module_deserialize_file", _P, _P, c_char_p, _P, slow=True)
_module_delete = _bind("wasmtime_module_delete", None, _P)
_linker_new = _bind("wasmtime_linker_new", _P, _P)
_linker_clone = _bind("wasmtime_linker_clone", _P, _P)
_allow_shadowing = _bind("wasmtime_linker_allow_shadowing", None, _P, c_bool)
_linker_delete = _bind("wasmtime_linker_delete", None, _P)
_define = _bind("wasmtime_linker_define", _P, _P, _P, c_char_p, c_size_t, c_char_p, c_size_t, _P)
_define_function = _bind(
    "wasmtime_linker_define_func_unchecked", _P, _P, c_char_p, c_size_t, c_char_p, c_size_t, _P, HostFunction, _P, _P
)
_instantiate = _bind("wasmtime_linker_instantiate", _P, _P, _P, _P, _P, _P)
_instantiate_slowly = _bind("wasmtime_linker_instantiate", _P, _P, _P, _P, _P, _P, slow=True)
_instance_new = _bind("wasmtime_instance_new", _P, _P, _P, _P, c_size_t, _P, _P, slow=True)
_global_new = _bind("wasmtime_global_new", _P, _P, _P, _P, _P)
_instance_export = _bind("wasmtime_instance_export_get", c_bool, _P, _P, c_char_p, c_size_t, _P)
_caller_export = _bind("wasmtime_caller_export_get", c_bool, _P, c_char_p, c_size_t, _P)
_store_new = _bind("wasmtime_store_new", _P, _P, _P, _P)
_store_delete = _bind("wasmtime_store_delete", None, _P, slow=True)
_store_context = _bind("wasmtime_store_context", _P, _P)
_store_limiter = _bind("wasmtime_store_limiter", None, _P, *[c_int64] * 5)
_on_epoch = _bind("wasmtime_store_epoch_deadline_callback", None, _P, EpochFunction, _P, _P)
_set_deadline = _bind("wasmtime_context_set_epoch_deadline", None, _P, c_uint64)
_call = _bind("wasmtime_func_call", _P, _P, _P, _P, c_size_t, _P, c_size_t, _P, slow=True)
_memory_data = _bind("wasmtime_memory_data", _P, _P, _P)
_memory_size = _bind("wasmtime_memory_data_size", c_size_t, _P, _P)
_memory_grow = _bind("wasmtime_memory_grow", _P, _P, _P, c_uint64, _P)
_shared_data = _bind("wasmtime_sharedmemory_data", _P, _P)
_shared_size = _bind("wasmtime_sharedmemory_data_size", c_size_t, _P)
_shared_grow = _bind("wasmtime_sharedmemory_grow", _P, _P, c_uint64, _P)
_shared_clone = _bind("wasmtime_sharedmemory_clone", _P, _P)
_shared_delete = _bind("wasmtime_sharedmemory_delete", None, _P, slow=True)
_bytes_delete = _bind("wasm_byte_vec_delete", None, _P)
_trap_new = _bind("wasmtime_trap_new", _P, c_char_p, c_size_t)
_trap_message = _bind("wasm_trap_message", None, _P, _P)
_trap_delete = _bind("wasm_trap_delete", None, _P)
_error_new = _bind("wasmtime_error_new", _P, c_char_p)
_error_message = _bind("wasmtime_error_message", None, _P, _P)
_error_delete = _bind("wasmtime_error_delete", None, _P)
_value_type_new = _bind("wasm_valtype_new", _P, c_uint8)
_value_types_new = _bind("wasm_valtype_vec_new", None, _P, c_size_t, _P)
_function_type_new = _bind("wasm_functype_new", _P, _P, _P)
_function_type_delete = _bind("wasm_functype_delete", None, _P)
_CONSTANT_TYPE = _bind("wasm_globaltype_new", _P, _P, c_uint8)(_value_type_new(0), 0)


class _Value(ctypes.Structure):
    _fields_ = (("kind", c_uint8), ("of", c_int64 * 3))


class WasmError(Exception):
    """wasmtime refused a module, or a guest trapped. The argument is wasmtime's message."""


def _take_bytes(vector: _Vector) -> bytes:
    data = ctypes.string_at(vector.data, vector.size)
    _bytes_delete(byref(vector))
    return data


def _check(error: int | None, trap: int | None = None) -> None:
    if error or trap:
        message = _Vector()
        describe, delete = (_error_message, _error_delete) if error else (_trap_message, _trap_delete)
        describe(error or trap, byref(message))
        delete(error or trap)
        raise WasmError(_take_bytes(message).decode(errors="replace").rstrip("\0"))


def new_trap() -> int:
    """What a host function returns in order to unwind its guest."""
    return int(_trap_new(b"host", 4))


def new_error(message: str = "host") -> int:
    """What an epoch function returns in order to unwind its guest, and a memory's function in order to refuse."""
    return int(_error_new(message.encode()))


class EngineSettings(NamedTuple):
    """What compiled code depends on, besides wasmtime's version and the processor."""

    # With 4 GiB of address space to each memory, no access needs a bounds check.
    reserve_address_space: bool = True
    foreign: bool = False
    room_to_grow: int = 0  # without that reservation. A shared memory cannot move, so this is all that it gets.
    atomics: bool = False  # for a foreign engine, which still has no shared memory
    quick: bool = False  # Winch, which compiles some ten times as fast, into code that is half as fast


class _Owned:
    """A native object, which is freed with its last reference."""

    def __init__(self, pointer: int | None, delete: Callable[[int | None], None]) -> None:
        self.pointer = pointer
        self._delete = delete

    def __del__(self) -> None:
        self._delete(self.pointer)


class Module(_Owned):
    def serialize(self) -> bytes:
        code = _Vector()
        _check(_module_serialize(self.pointer, byref(code)))
        return _take_bytes(code)


class Engine(_Owned):
    def __init__(
        self, settings: EngineSettings, *, parallel: bool = False, new_memory: Any = None, stack_bytes: int = 0
    ) -> None:
        """`new_memory` is a `NewMemory`, which must stay alive. Only an engine that is `foreign` can have one."""
        options: dict[str, bool | int] = {
            "epoch_interruption": True,
            "memory_init_cow": not settings.foreign,
            "max_wasm_stack": stack_bytes or (FOREIGN_STACK_BYTES if settings.foreign else WASM_STACK_BYTES),
            "async_stack_size": WASM_STACK_BYTES + (1 << 20),
            "parallel_compilation": parallel,
            "native_unwind_info": False,
            "macos_use_mach_ports": False,  # They do not survive a fork.
            # Each of these could hold memory that the budget does not see.
            **dict.fromkeys(("wasm_gc", "wasm_multi_memory", "wasm_memory64"), False),
            "wasm_threads": settings.atomics or not (settings.foreign or settings.quick),
            "shared_memory": not (settings.foreign or settings.quick),
        }
        if not settings.reserve_address_space:
            options |= {
                "memory_reservation": 0,
                "memory_reservation_for_growth": 64 << 20 if settings.foreign else settings.room_to_grow,
                "memory_guard_size": 1 << 16,
            }
        config = _bind("wasm_config_new", _P)()
        for name, value in options.items():
            _bind(f"wasmtime_config_{name}_set", None, _P, c_bool if isinstance(value, bool) else c_uint64)(
                config, value
            )
        if settings.quick:
            _bind("wasmtime_config_strategy_set", None, _P, c_uint8)(config, _WINCH)
        if new_memory:
            _bind("wasmtime_config_host_memory_creator_set", None, _P, _P)(
                config, byref(_MemoryCreator(new=new_memory))
            )
        super().__init__(_engine_new(config), _engine_delete)
        self.settings = settings

    def increment_epoch(self) -> None:
        _increment_epoch(self.pointer)

    def compile(self, wasm: bytes) -> Module:
        return self._module(_module_new, wasm, len(wasm))

    def load(self, code: bytes | Path) -> Module:
        """Load what `Module.serialize` made, which is trusted: it is native code."""
        if isinstance(code, Path):
            return self._module(_module_map, bytes(code))
        return self._module(_module_deserialize, code, len(code))

    def _module(self, make: Any, *source: object) -> Module:
        module = c_void_p()
        _check(make(self.pointer, *source, byref(module)))
        return Module(module.value, _module_delete)


class Linker(_Owned):
    def __init__(self, engine: Engine) -> None:
        super().__init__(_linker_new(engine.pointer), _linker_delete)
        self._spare: list[_Owned] = []

    def borrow_copy(self) -> _Owned:
        """One in which a name can be defined again. Copying takes longer than instantiating, so copies are kept."""
        try:
            return self._spare.pop()
        except IndexError:
            copy = _Owned(_linker_clone(self.pointer), _linker_delete)
            _allow_shadowing(copy.pointer, True)
            return copy

    def take_back(self, copy: _Owned) -> None:
        self._spare.append(copy)

    def define(self, module: str, name: str, parameters: str, results: str, function: Any) -> None:
        """`parameters` and `results` are in `struct`'s codes. `function` is a `HostFunction`, which must stay alive."""
        vectors = _Vector(), _Vector()
        for vector, codes in zip(vectors, (parameters, results), strict=True):
            types = (_P * len(codes))(*(_value_type_new(_VALUE_TYPES[code]) for code in codes))
            _value_types_new(byref(vector), len(codes), types)
        signature = _function_type_new(*map(byref, vectors))
        names = module.encode(), len(module), name.encode(), len(name)
        error = _define_function(self.pointer, *names, signature, function, None, None)
        _function_type_delete(signature)
        _check(error)


def _view(start: int, size: int) -> memoryview:
    return memoryview(_AddressSpace.from_address(start)).cast("B")[:size]


class SharedMemory(_Owned):
    """It belongs to no store, and lasts as long as any handle of it."""

    def view(self) -> memoryview:
        return _view(_shared_data(self.pointer), _shared_size(self.pointer))


class Store:
    """One thread's instances, and their memory. No other thread may use it."""

    extensions = 0  # how many have been instantiated
    _tags: Any = None

    def __init__(self, engine: Engine, on_epoch: Any, *, memory_bytes: int | None) -> None:
        self._pointer = _store_new(engine.pointer, None, None)
        self._context = _store_context(self._pointer)
        self._instance = (c_uint64 * 2)()
        self._memory: _Extern | None = None
        # Called at each host call, so it is a bare call into C.
        self.memory_size: Callable[[], int] = int
        _store_limiter(
            self._pointer,
            -1 if memory_bytes is None else memory_bytes,
            MOST_TABLE_ELEMENTS,
            _MOST_INSTANCES,
            MOST_TABLES,
            1,
        )
        self._on_epoch = on_epoch
        _on_epoch(self._pointer, on_epoch, None, None)
        self.set_epoch_deadline(1)

    def close(self) -> None:
        self.memory_size = int
        _store_delete(self._pointer)
        if self._memory is not None and self._memory.kind == _SHARED_MEMORY:
            _shared_delete(self._memory.of[0])  # Unlike any other handle, it is owned.

    def set_epoch_deadline(self, ticks: int) -> None:
        _set_deadline(self._context, ticks)

    def instantiate(self, linker: Linker, module: Module) -> None:
        """For any module. Its start function, if it has one, runs now."""
        self._instantiate(_instantiate_slowly, linker.pointer, module)

    def instantiate_split(self, linker: Linker, code: Module, memory: Module) -> None:
        """For a module that imports env.memory from another. Neither may have a start function."""
        self._instantiate(_instantiate, linker.pointer, memory)
        self._instantiate_code(linker, code)

    def instantiate_over(self, linker: Linker, code: Module, memory: SharedMemory) -> None:
        """An instance of a split module, over a memory that was made in another store."""
        self._use_memory(_Extern(_SHARED_MEMORY, (_shared_clone(memory.pointer), 0, 0)))
        self._instantiate_code(linker, code)

    def instantiate_extension(self, module: Module, address: int, first_slot: int, tags: list[_Extern]) -> None:
        """For a module whose imports are those that `extensions.adapting` gives it."""
        bases = _Extern(_GLOBAL), _Extern(_GLOBAL)
        for made, value in zip(bases, (address, first_slot), strict=True):
            _check(_global_new(self._context, _CONSTANT_TYPE, byref(_Value(0, (value, 0, 0))), byref(made.of)))
        shared = self._memory, self._export("table", _TABLE), self._export("stack_pointer", _GLOBAL)
        imports = [*filter(None, shared), *bases, *tags]
        self._new_instance(module, (_Extern * len(imports))(*imports))
        self.extensions += 1

    def tag(self, module: Module, name: str) -> _Extern:
        """An export of the store's one instance of a module."""
        self._tags = self._tags or self._new_instance(module, ())
        found = _Extern()
        _instance_export(self._context, self._tags, name.encode(), len(name), byref(found))
        return found

    def _new_instance(self, module: Module, imports: Any) -> Any:
        instance, trap = (c_uint64 * 2)(), c_void_p()
        _check(
            _instance_new(self._context, module.pointer, imports or None, len(imports), instance, byref(trap)),
            trap.value,
        )
        return instance

    def shared_memory(self) -> SharedMemory:
        return SharedMemory(_shared_clone(self._shared_handle()), _shared_delete)

    def _shared_handle(self) -> int:
        assert self._memory is not None and self.is_shared
        return int(self._memory.of[0])

    def grow_shared_memory(self, size: int) -> None:
        _check(_shared_grow(self._shared_handle(), (size - self.memory_size()) >> 16, byref(c_uint64())))

    def grow_memory(self, size: int) -> None:
        if self._memory is not None and (pages := (size - self.memory_size()) >> 16):
            _check(_memory_grow(self._context, byref(self._memory.of), pages, byref(c_uint64())))

    def memory_address(self) -> int | None:
        return _memory_data(self._context, byref(self._memory.of)) if self._memory and not self.is_shared else None

    def _instantiate_code(self, linker: Linker, code: Module) -> None:
        own = linker.borrow_copy()
        define = functools.partial(_define, own.pointer, self._context, b"env", 3, b"memory", 6)
        _check(define(byref(self._memory or _Extern())))
        self._instantiate(_instantiate, own.pointer, code)
        # A linker would keep a shared memory alive. A function's handle owns nothing.
        if stand_in := self._export("shoal_main", _FUNCTION):
            _check(define(byref(stand_in)))
            linker.take_back(own)

    def _instantiate(self, instantiate: Any, linker: int | None, module: Module) -> None:
        trap = c_void_p()
        _check(instantiate(linker, self._context, module.pointer, self._instance, byref(trap)), trap.value)
        if memory := self._export("memory", _MEMORY, _SHARED_MEMORY):
            self._use_memory(memory)

    def _export(self, name: str, *kinds: int) -> _Extern | None:
        found = _Extern()
        exists = _instance_export(self._context, self._instance, name.encode(), len(name), byref(found))
        return found if exists and found.kind in kinds else None

    def _use_memory(self, memory: _Extern) -> None:
        self._memory = memory
        if memory.kind == _SHARED_MEMORY:
            self.memory_size = functools.partial(_shared_size, c_void_p(memory.of[0]))
        else:
            self.memory_size = functools.partial(_memory_size, c_void_p(self._context), byref(memory.of))

    def find_memory(self, caller: int) -> None:
        """A start function makes host calls before its instance, and so its memory, is known."""
        found = _Extern()
        if self._memory is None and _caller_export(caller, b"memory", 6, byref(found)) and found.kind == _MEMORY:
            self._use_memory(found)

    def memory(self) -> memoryview:
        """Valid until the guest runs again."""
        size = self.memory_size()
        if not size or self._memory is None:
            return memoryview(bytearray())
        handle = self._memory.of
        start = _shared_data(handle[0]) if self.is_shared else _memory_data(self._context, byref(handle))
        return _view(start, size)

    @property
    def is_shared(self) -> bool:
        """A shared memory never moves."""
        return self._memory is not None and self._memory.kind == _SHARED_MEMORY

    def call_quietly(self, name: str, argument: int | None = None) -> int:
        """As `call`, with no epoch function meanwhile: wasmtime cannot enter one twice."""
        self.set_epoch_deadline(1 << 32)
        try:
            return self.call(name, argument)
        finally:
            self.set_epoch_deadline(1)

    def call_within(self, name: str, argument: int) -> int:
        """As `call`, for code that may never return. wasmtime puts the epoch function aside while it runs."""
        _on_epoch(self._pointer, self._on_epoch, None, None)
        self.set_epoch_deadline(1)
        return self.call(name, argument)

    def call(self, name: str, argument: int | None = None, *, returns: bool = True) -> int:
        """Call an export that takes and returns at most one 32-bit number."""
        function = self._export(name, _FUNCTION)
        if function is None:
            raise WasmError(f"it exports no function named {name}")
        given, result, trap = _Value(0, (argument or 0, 0, 0)), _Value(), c_void_p()
        values = byref(given), argument is not None, byref(result), returns
        _check(_call(self._context, byref(function.of), *values, byref(trap)), trap.value)
        return ctypes.c_int32(result.of[0]).value
