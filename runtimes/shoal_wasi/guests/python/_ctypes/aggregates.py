"""Arrays, structures and unions."""

from operator import index
from types import GenericAlias
from typing import Any
from weakref import WeakValueDictionary

from .data import CData, CType, buffer_info
from .simple import WIDE

_array_types: WeakValueDictionary[tuple[type, int], type] = WeakValueDictionary()


def character_code(kind: Any) -> str:
    """ "c" or "u" for a character, whose arrays read as strings."""
    return kind._type_ if getattr(kind, "_c_plain_", False) and kind._type_ in "cu" else ""


def joined(kind: Any, items: list[Any]) -> Any:
    code = character_code(kind)
    return b"".join(items) if code == "c" else "".join(items) if code == "u" else items


def _read_string(view: memoryview, code: str) -> Any:
    return bytes(view).partition(b"\0")[0] if code == "c" else str(view, WIDE, "surrogatepass").partition("\0")[0]


def _write_string(view: memoryview, code: str, value: Any, too_long: str) -> None:
    if not isinstance(value, bytes if code == "c" else str):
        raise TypeError(
            f"{'bytes' if code == 'c' else 'unicode string'} expected instead of {type(value).__name__} instance"
        )
    data, width = (value, 1) if isinstance(value, bytes) else (value.encode(WIDE, "surrogatepass"), 4)
    if len(data) > len(view):
        raise ValueError(too_long.format(len(data) // width, len(view) // width))
    data = (data + bytes(width))[: len(view)]
    view[: len(data)] = data


def array_type(element: Any, length: int) -> Any:
    if not hasattr(length, "__index__"):
        return NotImplemented
    if (length := index(length)) < 0:
        raise ValueError(f"Array length must be >= 0, not {length}")
    if (made := _array_types.get((element, length))) is None:
        name, namespace = f"{element.__name__}_Array_{length}", {"_type_": element, "_length_": length}
        made = _array_types[element, length] = PyCArrayType(name, (Array,), {**namespace, "__module__": "ctypes"})
    return made


def _string_value(code: str) -> property:
    complaint = "byte string too long" if code == "c" else "string too long"
    return property(
        lambda self: _read_string(self._b_view_, code),
        lambda self, value: _write_string(self._b_view_, code, value, complaint),
    )


def _write_raw(array: Any, value: Any) -> None:
    if len(data := memoryview(value).cast("B")) > len(array._b_view_):
        raise ValueError("byte string too long")
    array._b_view_[: len(data)] = data


class PyCArrayType(CType):
    _type_: Any
    _length_: int

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> None:
        super().__init__(name, bases, namespace, **options)
        if bases == (CData,):
            return
        for needed in ("_length_", "_type_"):
            if not hasattr(cls, needed):
                raise AttributeError(f"class must define a '{needed}' attribute")
        element = cls._type_
        if not isinstance(element, CType) or element._c_size_ is None:
            raise TypeError("_type_ must have storage info")
        if index(cls._length_) < 0:
            raise ValueError("The '_length_' attribute must not be negative")
        cls._c_size_ = element._c_complete_() * cls._length_
        cls._c_align_, cls._c_pointers_ = element._c_align_, element._c_pointers_
        if (code := character_code(element)) and "value" not in namespace:
            cls.value = _string_value(code)
        if code == "c" and "raw" not in namespace:
            cls.raw = property(lambda self: bytes(self._b_view_), _write_raw)


class Array(CData, metaclass=PyCArrayType):
    __slots__ = ()
    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, *items: Any) -> None:
        for position, item in enumerate(items):
            self[position] = item

    def __len__(self) -> int:
        return type(self)._length_

    def __buffer__(self, flags: int) -> memoryview:
        form, _, shape = buffer_info(self)
        typed = form[0] == "<" and form[1] in "cbBhHiIlLqQfd?" and len(self._b_view_) == type(self)._c_size_
        return self._b_view_.cast(form[1], shape) if typed and all(shape) else self._b_view_[:]  # type: ignore[call-overload]

    def _element(self, position: Any) -> memoryview:
        if not hasattr(position, "__index__"):
            raise TypeError("indices must be integers")
        kind = type(self)
        if not -kind._length_ <= (position := index(position)) < kind._length_:
            raise IndexError("invalid index")
        start = position % kind._length_ * (size := kind._type_._c_size_)
        return self._b_view_[start : start + size]

    def __getitem__(self, where: Any) -> Any:
        element = type(self)._type_
        if isinstance(where, slice):
            return joined(element, [element._c_load_(self._element(each), self) for each in range(len(self))[where]])
        return element._c_load_(self._element(where), self)

    def __setitem__(self, where: Any, value: Any) -> None:
        positions, values = (range(len(self))[where], value) if isinstance(where, slice) else ([where], [value])
        if len(positions) != len(values):
            raise ValueError("Can only assign sequence of same size")
        for position, item in zip(positions, values, strict=True):
            type(self)._type_._c_store_(self._element(position), item, self)

    def __delitem__(self, where: Any) -> None:
        raise TypeError("Array does not support item deletion")


class CField:
    """`ctypes._layout` makes these."""

    is_anonymous = False

    def __init__(
        self,
        *,
        name: str,
        type: Any,
        byte_size: int,
        byte_offset: int,
        bit_size: Any,
        bit_offset: Any,
        **unused: object,
    ) -> None:
        self.name, self.type, self.byte_size = name, type, byte_size
        self.offset = self.byte_offset = byte_offset
        self.is_bitfield = bit_size is not None
        self.bit_size, self.bit_offset = bit_size or 8 * byte_size, bit_offset or 0
        self.size = self.bit_size << 16 | self.bit_offset if self.is_bitfield else byte_size
        self._string = character_code(type._type_) if isinstance(type, PyCArrayType) else ""
        if self.is_bitfield and getattr(type, "_type_", None) not in tuple("bBhHiIlLqQ?"):
            raise TypeError(f"bit fields not allowed for type {type.__name__}")
        type._c_complete_()

    def __repr__(self) -> str:
        width = f"bit_size={self.bit_size}, bit_offset={self.bit_offset}" if self.is_bitfield else f"size={self.size}"
        return f"<ctypes.CField {self.name!r} type={self.type.__name__}, ofs={self.offset}, {width}>"

    def __get__(self, owner: Any, kind: object = None) -> Any:
        if owner is None:
            return self
        view = owner._b_view_[self.offset : self.offset + self.byte_size]
        if self._string:
            return _read_string(view, self._string)
        if not self.is_bitfield:
            return self.type._c_load_(view, owner)
        bits = self.type._c_scalar_.read(view) >> self.bit_offset & (1 << self.bit_size) - 1
        negative = self.type._type_.islower() and bits >> self.bit_size - 1
        return bool(bits) if self.type._type_ == "?" else bits - (1 << self.bit_size) if negative else bits

    def __set__(self, owner: Any, value: Any) -> None:
        view = owner._b_view_[self.offset : self.offset + self.byte_size]
        if self._string:
            complaint = ("bytes" if self._string == "c" else "string") + " too long ({}, maximum length {})"
            _write_string(view, self._string, value, complaint)
        elif self.is_bitfield:
            scalar, mask = self.type._c_scalar_, (1 << self.bit_size) - 1 << self.bit_offset
            scalar.write(view, scalar.read(view) & ~mask | index(value) << self.bit_offset & mask)
        else:
            self.type._c_store_(view, value, owner)

    def __delete__(self, owner: object) -> None:
        raise TypeError("can't delete attribute")


class _RecordType(CType):
    _c_fields_: tuple[CField, ...] = ()

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> None:
        super().__init__(name, bases, namespace, **options)
        if bases != (CData,):
            cls._c_size_ = cls._c_size_ or 0
        if "_fields_" in namespace:
            cls._fields_ = namespace["_fields_"]

    def _c_complete_(cls) -> int:
        size = super()._c_complete_()
        if "_c_final_" not in vars(cls):
            cls._c_final_ = True
        return size

    def __setattr__(cls, name: str, value: Any) -> None:
        if name == "_fields_":
            cls._lay_out(value)
        super().__setattr__(name, value)

    def _lay_out(cls, fields: Any) -> None:
        from ctypes._layout import get_layout  # type: ignore[import-not-found]

        if "_c_final_" in vars(cls):
            raise AttributeError("_fields_ is final")
        for position, field in enumerate(fields):
            if len(field) > 1 and not isinstance(field[1], CType):
                raise TypeError(f"second item in _fields_ tuple (index {position}) must be a C type")
            if len(field) > 1 and field[1] is cls:
                raise AttributeError("Structure or union cannot contain itself")
        base: Any = cls.__base__
        layout = get_layout(cls, fields, isinstance(cls, PyCStructType), base if base._c_size_ else None)
        cls._c_size_, cls._c_align_, cls._c_format_ = layout.size, layout.align, layout.format_spec
        cls._c_fields_ += tuple(layout.fields)
        cls._c_pointers_, cls._c_final_ = any(field.type._c_pointers_ for field in cls._c_fields_), True
        for field in layout.fields:
            setattr(cls, field.name, field)
        for name in vars(cls).get("_anonymous_", ()):
            getattr(cls, name).is_anonymous = True
            cls._adopt_fields(getattr(cls, name).type, getattr(cls, name).offset)

    def _adopt_fields(cls, inner: Any, offset: int) -> None:
        """Those of an anonymous member are its owner's too."""
        for field in inner._c_fields_:
            if field.is_anonymous:
                cls._adopt_fields(field.type, offset + field.offset)
                continue
            moved = object.__new__(CField)
            vars(moved).update(vars(field), offset=offset + field.offset, byte_offset=offset + field.offset)
            setattr(cls, field.name, moved)


class PyCStructType(_RecordType):
    pass


class UnionType(_RecordType):
    pass


def _fill(record: Any, *values: Any, **named: Any) -> None:
    fields = type(record)._c_fields_
    if len(values) > len(fields):
        raise TypeError("too many initializers")
    for field, value in zip(fields, values, strict=False):
        if field.name in named:
            raise TypeError(f"duplicate values for field {field.name!r}")
        setattr(record, field.name, value)
    for name, value in named.items():
        setattr(record, name, value)


class Structure(CData, metaclass=PyCStructType):
    __slots__ = ()
    __init__ = _fill


class Union(CData, metaclass=UnionType):
    __slots__ = ()
    __init__ = _fill
