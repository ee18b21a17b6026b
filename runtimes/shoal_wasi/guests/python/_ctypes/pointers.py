"""Typed pointers."""

from operator import index
from types import GenericAlias
from typing import Any

from .aggregates import Array, joined
from .data import POINTER_BYTES, CArgObject, CData, CType, address_in, addressof, byref, keep, memory_at, put_address


class PyCPointerType(CType):
    _type_: Any

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> None:
        super().__init__(name, bases, namespace, **options)
        if bases != (CData,):
            cls._c_size_ = cls._c_align_ = POINTER_BYTES
            cls._c_pointers_ = True
        if "_type_" in namespace:
            cls.set_type(namespace["_type_"])

    def set_type(cls, target: Any, /) -> None:
        if not isinstance(target, CType):
            raise TypeError(f"{target!r} must have storage info")
        cls._type_, cls._c_format_ = target, f"&{target._c_format_}"
        if not hasattr(target, "__pointer_type__"):
            target.__pointer_type__ = cls

    def _c_store_(cls, view: memoryview, value: Any, owner: Any) -> None:
        if value is None:
            put_address(view, 0)
        elif isinstance(value, Array) and type(value)._type_ is cls._type_:
            put_address(view, addressof(value))
            keep(owner, view, value)
        else:
            super()._c_store_(view, value, owner)

    def from_param(cls, value: Any, /) -> Any:
        target = value._obj if isinstance(value, CArgObject) else None
        if value is None or isinstance(target, cls._type_) or getattr(value, "_type_", None) is cls._type_:
            return value
        return byref(value) if isinstance(value, cls._type_) else super().from_param(value)


class _Pointer(CData, metaclass=PyCPointerType):
    __slots__ = ()
    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, target: Any = None, /) -> None:
        if not hasattr(type(self), "_type_"):
            raise TypeError("Cannot create instance: has no _type_")
        if target is not None:
            self.contents = target

    def _element(self, position: int) -> memoryview:
        size, address = type(self)._type_._c_complete_(), address_in(self._b_view_)
        return memory_at(address and address + index(position) * size, size)

    @property
    def contents(self) -> Any:
        return type(self)._type_._c_over_(self._element(0), self)

    @contents.setter
    def contents(self, target: Any) -> None:
        if not isinstance(target, kind := type(self)._type_):
            raise TypeError(f"expected {kind.__name__} instead of {type(target).__name__}")
        put_address(self._b_view_, addressof(target))
        keep(self, self._b_view_, target)

    def __getitem__(self, where: Any) -> Any:
        kind = type(self)._type_
        if not isinstance(where, slice):
            return kind._c_load_(self._element(where), self)
        if where.stop is None:
            raise ValueError("slice stop is required")
        return joined(kind, [self[position] for position in range(where.start or 0, where.stop, where.step or 1)])

    def __setitem__(self, position: int, value: Any) -> None:
        type(self)._type_._c_store_(self._element(position), value, self)

    def __bool__(self) -> bool:
        return any(self._b_view_)
