"""What all C data has: a type with a size, and a view of the memory that holds it."""

import sys
from typing import Any

calls: Any = sys.modules["_shoal_host"]
POINTER_BYTES = 4


def memory_at(address: int, size: int) -> memoryview:
    """A wild address is an error here, where in C it would be a crash."""
    if size < 0 or not 0 < address <= calls.memory_size() - size:
        raise ValueError("invalid address" if address else "NULL pointer access")
    view: memoryview = calls.view(address, size)
    return view


def address_in(view: memoryview) -> int:
    return int.from_bytes(view[:POINTER_BYTES], "little")


def put_address(view: memoryview, address: int) -> None:
    view[:POINTER_BYTES] = (address & 0xFFFFFFFF).to_bytes(POINTER_BYTES, "little")


class CType(type):
    """`_c_load_` and `_c_store_` are how a field, an element or a pointer's target of this type is read and written."""

    _c_size_: int | None = None  # until it is complete
    _c_align_ = 1
    _c_format_ = "B"
    _c_pointers_ = False

    @property
    def __pointer_type__(cls) -> Any:
        if "_c_pointer_" not in vars(cls):
            raise AttributeError(f"{cls!r} has no attribute '__pointer_type__'")
        return vars(cls)["_c_pointer_"]

    @__pointer_type__.setter
    def __pointer_type__(cls, pointer: Any) -> None:
        type.__setattr__(cls, "_c_pointer_", pointer)

    def __mul__(cls, length: int) -> Any:
        from .aggregates import array_type

        return array_type(cls, length)

    __rmul__ = __mul__

    def _c_complete_(cls) -> int:
        if cls._c_size_ is None:
            raise TypeError("abstract class")
        return cls._c_size_

    def _c_over_(cls, view: memoryview, base: Any) -> Any:
        made: Any = object.__new__(cls)  # type: ignore[arg-type]
        _set(made, "_b_view_", view)
        _set(made, "_b_base_", base)
        _set(made, "_b_kept_", None)
        return made

    def _c_load_(cls, view: memoryview, owner: Any) -> Any:
        return cls._c_over_(view, owner)

    def _c_store_(cls, view: memoryview, value: Any, owner: Any) -> None:
        if isinstance(value, tuple):
            value = cls(*value)
        if not isinstance(value, cls):
            if isinstance(value, CData):
                raise TypeError(
                    f"incompatible types, {type(value).__name__} instance instead of {cls.__name__} instance"
                )
            raise TypeError(f"expected {cls.__name__} instance, got {type(value).__name__}")
        view[:] = value._b_view_[: len(view)]
        keep(owner, view, value)

    def _c_span_(cls, source: Any, offset: int) -> memoryview:
        view, size = memoryview(source).cast("B"), cls._c_complete_()
        if offset < 0:
            raise ValueError("offset cannot be negative")
        if size > len(view) - offset:
            raise ValueError(f"Buffer size too small ({len(view)} instead of at least {size + offset} bytes)")
        return view[offset : offset + size]

    def from_buffer(cls, source: Any, offset: int = 0, /) -> Any:
        if memoryview(source).readonly:
            raise TypeError("underlying buffer is not writable")
        return cls._c_over_(cls._c_span_(source, offset), None)

    def from_buffer_copy(cls, source: Any, offset: int = 0, /) -> Any:
        return cls._c_over_(memoryview(bytearray(cls._c_span_(source, offset))), None)

    def from_address(cls, address: int, /) -> Any:
        return cls._c_over_(memory_at(address, cls._c_complete_()), None)

    def in_dll(cls, library: object, name: str, /) -> Any:
        raise ValueError(f"undefined symbol: {name}")

    def from_param(cls, value: Any, /) -> Any:
        if isinstance(value, cls):
            return value
        if hasattr(value, "_as_parameter_"):
            return cls.from_param(value._as_parameter_)
        raise TypeError(f"expected {cls.__name__} instance instead of {type(value).__name__}")


_set = object.__setattr__


class CData:
    __slots__ = ("__weakref__", "_b_base_", "_b_kept_", "_b_view_")
    _b_view_: memoryview
    _b_base_: Any
    _b_kept_: dict[int, object] | None

    def __new__(cls, *arguments: object, **options: object) -> Any:
        kind: Any = cls
        if not isinstance(kind, CType):
            raise TypeError("abstract class")
        return kind._c_over_(memoryview(bytearray(kind._c_complete_())), None)

    _objects = property(lambda self: self._b_kept_)
    _b_needsfree_ = property(lambda self: int(self._b_base_ is None))

    def __buffer__(self, flags: int) -> memoryview:
        return self._b_view_[:]

    def __hash__(self) -> int:
        raise TypeError("unhashable type")

    def __reduce__(self) -> Any:
        if getattr(type(self), "_c_pointers_", False):
            raise ValueError("ctypes objects containing pointers cannot be pickled")
        return _unpickle, (type(self), bytes(self._b_view_)), getattr(self, "__dict__", None) or None

    def __ctypes_from_outparam__(self) -> Any:
        return self


def _unpickle(kind: CType, data: bytes) -> Any:
    return kind.from_buffer_copy(data)


def keep(owner: Any, view: memoryview, target: object) -> None:
    """What some memory points to must live as long as the object that owns that memory."""
    while owner._b_base_ is not None:
        owner = owner._b_base_
    if owner._b_kept_ is None:
        _set(owner, "_b_kept_", {})
    owner._b_kept_[calls.address(view)] = target


def _type_of(thing: Any, complaint: str) -> CType:
    kind = thing if isinstance(thing, type) else type(thing)
    if not isinstance(kind, CType) or kind._c_size_ is None:
        raise TypeError(complaint)
    return kind


def sizeof(thing: Any, /) -> int:
    return len(thing._b_view_) if isinstance(thing, CData) else _type_of(thing, "this type has no size")._c_size_ or 0


def alignment(thing: Any, /) -> int:
    return _type_of(thing, "no alignment info")._c_align_


def buffer_info(thing: Any, /) -> tuple[str, int, tuple[int, ...]]:
    kind: Any = _type_of(thing, "not a ctypes type or object")
    shape: tuple[int, ...] = ()
    while hasattr(kind, "_length_"):
        shape, kind = (*shape, kind._length_), kind._type_
    return kind._c_format_, len(shape), shape


def _instance(thing: Any, caller: str) -> CData:
    if not isinstance(thing, CData):
        raise TypeError(f"{caller}() argument must be a ctypes instance, not {type(thing).__name__!r}")
    return thing


def addressof(thing: Any, /) -> int:
    return int(calls.address(_instance(thing, "addressof")._b_view_))


def resize(thing: Any, size: int, /) -> None:
    if size < (least := sizeof(type(_instance(thing, "resize")))):
        raise ValueError(f"minimum size is {least}")
    if thing._b_base_ is not None:
        raise ValueError("Memory cannot be resized because this object doesn't own it")
    _set(thing, "_b_view_", memoryview(bytearray(thing._b_view_[:size]).ljust(size, b"\0")))


class CArgObject:
    def __init__(self, target: Any, address: int) -> None:
        self._obj, self.address = target, address

    def __repr__(self) -> str:
        return f"<cparam 'P' ({self.address:#x})>"


def byref(thing: Any, offset: int = 0, /) -> CArgObject:
    return CArgObject(thing, addressof(_instance(thing, "byref")) + offset)
