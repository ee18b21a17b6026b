"""The base of the tree's nodes: a named tuple that is quick to define and that equals only its own kind.

`typing.NamedTuple` compiles code for each class, which for this many would double the time to start a shell.
"""

from collections import namedtuple
from typing import Any, ClassVar, Self, dataclass_transform

# `new(kind, fields)` is `kind(*fields)` with no defaults and no check, at a third of the cost.
new = tuple.__new__
# A named tuple's fields read any tuple, twice as fast as a property does.
_Places = namedtuple("_Places", "a b c d e f")


class _RecordType(type):
    def __new__(mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> type:
        record: Any = super().__new__(mcs, name, bases, {**namespace, "__slots__": ()})
        fields = tuple(field for field in record.__annotations__ if not field.startswith("_"))
        record._fields = record.__match_args__ = fields  # type: ignore[misc]  # mypy works this one out itself.
        record._defaults = {field: namespace[field] for field in fields if field in namespace}
        for place, field in enumerate(fields):
            setattr(record, field, getattr(_Places, _Places._fields[place]))
        return record  # type: ignore[no-any-return]


@dataclass_transform(frozen_default=True)
class Record(tuple[Any, ...], metaclass=_RecordType):
    """A subclass lists its fields as annotations, with any defaults."""

    _fields: ClassVar[tuple[str, ...]]
    _defaults: ClassVar[dict[str, Any]]

    def __new__(cls, *values: Any, **named: Any) -> Self:
        if named or len(values) != len(cls._fields):
            try:
                rest = [
                    named.pop(name) if name in named else cls._defaults[name] for name in cls._fields[len(values) :]
                ]
            except KeyError as missing:
                raise TypeError(f"{cls.__name__} needs {missing}") from None
            values += tuple(rest)
            if named or len(values) != len(cls._fields):
                raise TypeError(f"{cls.__name__} has just the fields {cls._fields}")
        return tuple.__new__(cls, values)

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**dict(zip(self._fields, self, strict=True)) | changes)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return tuple.__hash__(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self))})"
