"""Pointers to functions. Only those with Python behind them can be called: callbacks, `memmove` and its kin."""

from collections.abc import Callable
from itertools import count
from typing import Any
from weakref import WeakValueDictionary

from .aggregates import Array
from .data import POINTER_BYTES, CArgObject, CData, CType, address_in, addressof, calls, keep, memory_at, put_address
from .simple import WIDE, string_at

_NO_CALLS = "ctypes cannot load or call native code in this sandbox"
_errno = 0


class ArgumentError(Exception):
    __module__ = "ctypes"


class _Target:
    """What a made-up address stands for."""

    at: WeakValueDictionary[int, "_Target"] = WeakValueDictionary()
    _addresses = count(16)

    def __init__(self, function: Callable[..., Any], is_callback: bool) -> None:
        self.function, self.is_callback, self.address = function, is_callback, next(self._addresses)
        self.at[self.address] = self


def dlopen(name: str | None, mode: int = 0, /) -> int:
    """The program itself can be opened, and has no symbols."""
    if name is not None:
        raise OSError(f"{name}: cannot open shared object file: {_NO_CALLS}")
    return 1


def get_errno() -> int:
    return _errno


def set_errno(number: int, /) -> int:
    global _errno
    previous, _errno = _errno, number
    return previous


def _address(thing: Any) -> int:
    """Of whatever C would take for a `void *`."""
    if thing is None or isinstance(thing, int):
        return thing or 0
    if isinstance(thing, bytes):
        return int(calls.address(thing))
    if isinstance(thing, CArgObject):
        return thing.address
    if isinstance(thing, Array):
        return addressof(thing)
    if isinstance(thing, CData) and _is_pointer(type(thing)):
        return address_in(thing._b_view_)
    if hasattr(thing, "_as_parameter_"):
        return _address(thing._as_parameter_)
    raise ArgumentError(
        f"argument 1: TypeError: {type(thing).__name__!r} object cannot be interpreted as ctypes.c_void_p"
    )


def _is_pointer(kind: Any) -> bool:
    return (
        isinstance(kind, CType)
        and kind._c_pointers_
        and not hasattr(kind, "_length_")
        and not hasattr(kind, "_fields_")
    )


def _number(value: Any) -> int:
    return int(getattr(value, "value", value))


def _memmove(target: Any, source: Any, size: Any) -> int:
    source = (source + "\0").encode(WIDE) if isinstance(source, str) else source
    if size := _number(size):
        memory_at(_address(target), size)[:] = memory_at(_address(source), size)
    return _address(target)


def _memset(target: Any, byte: Any, size: Any) -> int:
    if size := _number(size):
        memory_at(_address(target), size)[:] = bytes([_number(byte) & 0xFF]) * size
    return _address(target)


def _string_at(source: Any, size: Any, width: int = 1) -> bytes:
    address, size = _address(source), _number(size)
    return string_at(address, width) if size == -1 else bytes(memory_at(address, size * width)) if size else b""


def _wstring_at(source: Any, size: Any) -> str:
    return _string_at(source, size, 4).decode(WIDE, "surrogatepass")


def _memoryview_at(source: Any, size: Any, readonly: bool) -> memoryview:
    view = memory_at(_address(source), _number(size))
    return view.toreadonly() if readonly else view


def _cast(source: Any, same: Any, kind: Any) -> Any:
    if not _is_pointer(kind):
        raise TypeError(
            f"cast() argument 2 must be a pointer type, not {getattr(kind, '__name__', type(kind).__name__)}"
        )
    source, made = (source + "\0").encode(WIDE) if isinstance(source, str) else source, kind()
    put_address(made._b_view_, _address(source))
    keep(made, made._b_view_, source)
    return made


_BUILT_IN = [_Target(each, False) for each in (_memmove, _memset, _string_at, _wstring_at, _memoryview_at, _cast)]
_memmove_addr, _memset_addr, _string_at_addr, _wstring_at_addr, _memoryview_at_addr, _cast_addr = (
    target.address for target in _BUILT_IN
)


def _through_c(kind: Any, value: Any) -> Any:
    """As a value would be after being passed as this type."""
    passed = kind.from_param(value)
    if isinstance(passed, kind):
        return passed.__ctypes_from_outparam__()
    return kind(passed).value if isinstance(passed, str) else _cast(passed, passed, kind).__ctypes_from_outparam__()


class PyCFuncPtrType(CType):
    _c_size_ = _c_align_ = POINTER_BYTES
    _c_pointers_ = True
    _c_format_ = "X{}"


class CFuncPtr(CData, metaclass=PyCFuncPtrType):
    _argtypes_: Any = None
    _restype_: Any = None
    errcheck = None

    def __init__(self, source: Any = 0, flags: object = None, /) -> None:
        if isinstance(source, tuple):
            raise AttributeError(f"undefined symbol: {source[0]} ({_NO_CALLS})")
        if callable(source):
            target = _Target(source, True)
            keep(self, self._b_view_, target)
            source = target.address
        if not isinstance(source, int):
            raise TypeError("argument must be callable or integer function address")
        put_address(self._b_view_, source)

    argtypes = property(lambda self: self._argtypes_, lambda self, kinds: setattr(self, "_argtypes_", kinds))
    restype = property(lambda self: self._restype_, lambda self, kind: setattr(self, "_restype_", kind))

    def __bool__(self) -> bool:
        return any(self._b_view_)

    def __call__(self, *arguments: Any) -> Any:
        if (target := _Target.at.get(address_in(self._b_view_))) is None:
            raise NotImplementedError(_NO_CALLS)
        if not target.is_callback:
            return target.function(*arguments)
        if len(arguments) != len(kinds := self._argtypes_ or ()):
            raise TypeError(f"this function takes {len(kinds)} arguments ({len(arguments)} given)")
        try:
            passed = list(map(_through_c, kinds, arguments))
        except TypeError as problem:
            raise ArgumentError(f"TypeError: {problem}") from None
        result = target.function(*passed)
        return None if self._restype_ is None else _through_c(self._restype_, result)
