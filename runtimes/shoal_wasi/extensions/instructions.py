"""Finds the instructions of a function that loading must change, and refuses those that no extension may have.

An extension shares Python's memory and table, so it must not grow them past the budget, nor wait on an atomic, which
nothing could interrupt. Whatever is not known here is refused, so that none of those can hide in what follows it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shoal_wasi.binary import Reader, Unfit

BLOCK, LOOP, IF, TRY, CATCH, THROW, RETHROW, THROW_REF, END = 0x02, 0x03, 0x04, 0x06, 0x07, 0x08, 0x09, 0x0A, 0x0B
BR, BR_IF, BR_TABLE, CALL, DELEGATE, CATCH_ALL, TRY_TABLE = 0x0C, 0x0D, 0x0E, 0x10, 0x18, 0x19, 0x1F
LOCAL_GET, LOCAL_SET, GLOBAL_GET, GLOBAL_SET, PREFIXED, VECTOR = 0x20, 0x21, 0x23, 0x24, 0xFC, 0xFD
FILL = PREFIXED << 8 | 11
EXNREF = b"\x69"
VALUE_TYPES = frozenset(b"\x7f\x7e\x7d\x7c\x7b\x70\x6f\x69")

_NUMBER = rb"[\x80-\xff]{0,9}+[\x00-\x7f]"
_BLOCK_TYPE = rb"(?:[\x00-\x40\x69\x7b-\x7f]|[\x80-\xff]{1,4}+[\x00-\x3f])"
_PLAIN = (
    rb"[\x20-\x22\x41\x42\x08\x12\x3f]N|[\x45-\xc4\x00\x01\x05\x0a\x0f\x1a\x1b\xd1]|[\x28-\x3e][\x00-\x3f]N|[\x11\x13]NN"
    rb"|\x43.{4}|\x44.{8}|\x1c\x01[\x69\x7b-\x7f]|\xd0\x69|\xfc(?:[\x00-\x07]|\x0a\x00\x00)"
)
_CONTROL = rb"|\x0b|[\x0c\x0d\x10]N|[\x02-\x04]" + _BLOCK_TYPE + rb"|\xfc\x0b\x00"


def _skipper(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(b"(?:" + pattern.replace(b"N", _NUMBER) + b")*+", re.DOTALL)


_SKIP_PLAIN, _SKIP_CONTROL_TOO = _skipper(_PLAIN), _skipper(_PLAIN + _CONTROL)
_IS_BLOCK_TYPE = re.compile(_BLOCK_TYPE)
_REFUSED = {0x40: "grows its own memory", 0xFE: "was built for threads, with atomics"}


class Instruction(NamedTuple):
    """`operands` are numbers: labels, a tag or an index. A `try_table` has (kind, tag or -1, label) for each clause."""

    opcode: int
    start: int
    end: int
    operands: tuple[int, ...] = ()
    block_type: bytes = b""


def scan(body: bytes, start: int, *, control: bool) -> Iterator[Instruction]:
    """Those that name a global or belong to a `try`; with `control`, also blocks, branches, calls and fills."""
    skip, reader = (_SKIP_PLAIN if control else _SKIP_CONTROL_TOO).match, Reader(body, start)
    while (run := skip(body, reader.position)) and (start := run.end()) < len(body):
        reader.position = start + 1
        if instruction := _instruction(reader, body[start], start):
            yield instruction


def _instruction(reader: Reader, opcode: int, start: int) -> Instruction | None:
    operands: tuple[int, ...] = ()
    block_type = b""
    if opcode in (GLOBAL_GET, GLOBAL_SET, BR, BR_IF, CALL, CATCH, RETHROW, DELEGATE):
        operands = (reader.number(),)
    elif opcode in (BLOCK, LOOP, IF, TRY, TRY_TABLE) and (found := _IS_BLOCK_TYPE.match(reader.data, start + 1)):
        block_type, reader.position = found[0], found.end()
        if opcode == TRY_TABLE:
            operands = tuple([number for _ in reader.items() for number in _clause(reader)])
    elif opcode == BR_TABLE:
        operands = tuple([reader.number() for _ in range(reader.number() + 1)])
    elif opcode == PREFIXED and reader.data[start + 1 : start + 3] == b"\x0b\0":
        opcode, reader.position = FILL, start + 3
    elif opcode == VECTOR:
        _skip_vector_operands(reader)
        return None
    elif opcode not in (END, CATCH_ALL):
        raise Unfit(_REFUSED.get(opcode, f"has an instruction that an extension may not have here ({opcode:#x})"))
    return Instruction(opcode, start, reader.position, operands, block_type)


def _clause(reader: Reader) -> tuple[int, int, int]:
    kind = reader.byte()
    return kind, reader.number() if kind < 2 else -1, reader.number()


def _skip_vector_operands(reader: Reader) -> None:
    operation = reader.number()
    if operation <= 11 or 84 <= operation <= 93:
        if reader.number() >= 0x40:
            raise Unfit("has more than one memory")
        reader.number()
    reader.position += 16 if operation in (12, 13) else 21 <= operation <= 34 or 84 <= operation <= 91
