"""Numbers, characters, and pointers to strings and to objects."""

import struct
from collections.abc import Callable
from operator import index
from typing import Any, NamedTuple

from .data import POINTER_BYTES, CData, CType, address_in, calls, keep, memory_at, put_address

WIDE = "utf-32-le"
_SWAPPABLE = "hHiIlLqQfd"


class Scalar(NamedTuple):
    """`write` returns what must be kept alive."""

    size: int
    read: Callable[[memoryview], Any]
    write: Callable[[memoryview, Any], object]


def _integer(code: str, order: Any) -> Scalar:
    size, signed = struct.calcsize(code), code.islower()
    mask = (1 << 8 * size) - 1

    def write(view: memoryview, value: Any) -> None:
        view[:size] = (index(value) & mask).to_bytes(size, order)

    return Scalar(size, lambda view: int.from_bytes(view[:size], order, signed=signed), write)


def _real(code: str, order: str) -> Scalar:
    layout = struct.Struct((">" if order == "big" else "<") + code.replace("g", "d"))

    def write(view: memoryview, value: Any) -> None:
        if not hasattr(value, "__float__") and not hasattr(value, "__index__"):
            raise TypeError(f"must be real number, not {type(value).__name__}")
        try:
            layout.pack_into(view, 0, float(value))
        except OverflowError:
            layout.pack_into(view, 0, float(value) * float("inf"))

    return Scalar(layout.size, lambda view: layout.unpack_from(view)[0], write)


def _complex(code: str) -> Scalar:
    layout = struct.Struct("<2f" if code == "F" else "<2d")
    return Scalar(
        layout.size,
        lambda view: complex(*layout.unpack_from(view)),
        lambda view, value: layout.pack_into(view, 0, complex(value + 0).real, complex(value).imag),
    )


def _write_char(view: memoryview, value: Any) -> None:
    if isinstance(value, bytes | bytearray) and len(value) == 1:
        value = value[0]
    if not isinstance(value, int) or value not in range(256):
        raise TypeError("one character bytes, bytearray, or an integer in range(256) expected")
    view[0] = value


def _write_wide_char(view: memoryview, value: Any) -> None:
    if not isinstance(value, str) or len(value) != 1:
        raise TypeError(f"a unicode character expected, not {type(value).__name__}")
    view[:4] = ord(value).to_bytes(4, "little")


def _write_bool(view: memoryview, value: Any) -> None:
    view[0] = bool(value)


def string_at(address: int, width: int) -> bytes:
    """Up to the first character that is zero."""
    memory_at(address, width)
    view, size = memory_at(address, calls.memory_size() - address), 0
    while any(view[size : size + width]):
        size += width
    return bytes(view[:size])


def _pointer(kind: type | None, expected: str) -> Scalar:
    """To a string of this kind, or with `None` to anything."""

    def read(view: memoryview) -> Any:
        if not (address := address_in(view)) or kind is None:
            return address or None
        return string_at(address, 1) if kind is bytes else string_at(address, 4).decode(WIDE, "surrogatepass")

    def write(view: memoryview, value: Any) -> object:
        if value is None or isinstance(value, int):
            put_address(view, value or 0)
            return None
        if kind is None or not isinstance(value, kind):
            raise TypeError(expected.format(type(value).__name__))
        data = (value + "\0").encode(WIDE, "surrogatepass") if isinstance(value, str) else value
        put_address(view, calls.address(data))
        return data

    return Scalar(POINTER_BYTES, read, write)


def _read_object(view: memoryview) -> Any:
    if not address_in(view):
        raise ValueError("PyObject is NULL")
    return calls.object_at(address_in(view))


def _write_object(view: memoryview, value: Any) -> object:
    put_address(view, id(value))
    return (value,)


_OTHERS = {
    "c": Scalar(1, lambda view: bytes(view[:1]), _write_char),
    "u": Scalar(4, lambda view: chr(address_in(view)), _write_wide_char),
    "?": Scalar(1, lambda view: bool(view[0]), _write_bool),
    "v": _integer("h", "little"),
    "z": _pointer(bytes, "bytes or integer address expected instead of {} instance"),
    "Z": _pointer(str, "unicode string or integer address expected instead of {} instance"),
    "P": _pointer(None, "{!r} object cannot be interpreted as ctypes.c_void_p"),
    "O": Scalar(POINTER_BYTES, _read_object, _write_object),
}


def _scalar(code: str, order: str) -> Scalar:
    if code in _OTHERS:
        return _OTHERS[code]
    return _complex(code) if code in "FDG" else _real(code, order) if code in "fdg" else _integer(code, order)


class PyCSimpleType(CType):
    _c_scalar_: Scalar
    _c_plain_ = False  # it reads as a Python value, which a subclass of it does not

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> None:
        super().__init__(name, bases, namespace, **options)
        if bases == (CData,):
            return
        code = getattr(cls, "_type_", None)
        if not isinstance(code, str) or len(code) != 1 or code not in "cbBhHiIlLdfuzZqQP?OvgFDG":
            raise AttributeError("class must define a '_type_' attribute which must be a single character string")
        order = namespace.get("_c_order_", "little")
        cls._c_scalar_, cls._c_plain_ = _scalar(code, order), bases[0] is _SimpleCData
        cls._c_size_, cls._c_pointers_ = cls._c_scalar_.size, code in "zZPO"
        cls._c_align_ = cls._c_size_ // (2 if code in "FDG" else 1)
        cls._c_format_ = (">" if order == "big" else "<") + code
        if code in _SWAPPABLE and order == "little":
            swapped = type(cls)(f"{name}_be", bases, {**namespace, "_c_order_": "big", "__qualname__": f"{name}_be"})
            for each in (cls, swapped):
                each.__ctype_le__, each.__ctype_be__ = cls, swapped  # type: ignore[attr-defined]

    def _c_load_(cls, view: memoryview, owner: Any) -> Any:
        return cls._c_scalar_.read(view) if cls._c_plain_ else cls._c_over_(view, owner)

    def _c_store_(cls, view: memoryview, value: Any, owner: Any) -> None:
        if isinstance(value, CData) and cls._c_format_[1] != "O":
            super()._c_store_(view, value, owner)
        elif (kept := cls._c_scalar_.write(view, value)) is not None:
            keep(owner, view, kept)

    def from_param(cls, value: Any, /) -> Any:
        if isinstance(value, cls) or hasattr(value, "_as_parameter_"):
            return super().from_param(value)
        return value if cls._c_pointers_ and not isinstance(value, int) else cls(value)


class _SimpleCData(CData, metaclass=PyCSimpleType):
    __slots__ = ()

    def __init__(self, *value: Any) -> None:
        if len(value) > 1:
            raise TypeError(f"__init__ expected at most 1 argument, got {len(value)}")
        if value:
            self.value = value[0]

    @property
    def value(self) -> Any:
        return type(self)._c_scalar_.read(self._b_view_)

    @value.setter
    def value(self, value: Any) -> None:
        if (kept := type(self)._c_scalar_.write(self._b_view_, value)) is not None:
            keep(self, self._b_view_, kept)

    def __bool__(self) -> bool:
        return any(self._b_view_)

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"{name}({self.value!r})" if type(self)._c_plain_ else f"<{name} object at {id(self):#x}>"

    def __ctypes_from_outparam__(self) -> Any:
        return self.value if type(self)._c_plain_ else self
