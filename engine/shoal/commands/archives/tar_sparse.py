"""Sparse members of a tar archive: GNU's old header, and its three layouts for pax."""

from collections.abc import Iterator
from itertools import pairwise
from tarfile import BLOCKSIZE

from shoal.commands.kit import Source
from shoal.kernel import BLOCK, Process

Extent = tuple[int, int]
"""The offset and length of a stretch that is stored. The rest of the file is zeros."""
_EXTENT_BYTES = 150
_PAGE = 4096


class Sparse:
    """A member's content, of which `stored` has only the extents, end to end."""

    def __init__(self, process: Process, stored: Iterator[bytes], extents: list[Extent], size: int) -> None:
        bounds = [0, *(bound for offset, length in extents for bound in (offset, offset + length)), size]
        if any(before > after for before, after in pairwise(bounds)):
            raise ValueError("the extents are out of order")
        self._process, self._stored, self._extents, self.size = process, stored, extents, size

    def pieces(self) -> Iterator[tuple[int, bytes]]:
        """What is stored, each piece with its offset."""
        held = memoryview(b"")
        for offset, length in self._extents:
            end = offset + length
            while offset < end:
                held = held or memoryview(next(self._stored))
                piece, held = bytes(held[: end - offset]), held[end - offset :]
                yield offset, piece
                offset += len(piece)

    def __iter__(self) -> Iterator[bytes]:
        at = 0
        for offset, piece in self.pieces():
            yield from self._zeros(offset - at)
            yield piece
            at = offset + len(piece)
        yield from self._zeros(self.size - at)

    def _zeros(self, count: int) -> Iterator[bytes]:
        for start in range(0, count, BLOCK):
            self._process.tick()
            yield bytes(min(BLOCK, count - start))


def paired(numbers: list[int]) -> list[Extent]:
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _number(field: bytes) -> int:
    return int.from_bytes(field[1:]) if field[:1] == b"\x80" else int(field.strip(b"\0 ") or b"0", 8)


def _field(number: int) -> bytes:
    return b"%011o\0" % number if number < 8**11 else b"\x80" + number.to_bytes(11)


def _slots(table: bytes) -> list[Extent]:
    slots = [table[at : at + 24] for at in range(0, len(table), 24)]
    return [(_number(slot[:12]), _number(slot[12:])) for slot in slots if any(slot)]


def read_old_map(source: Source, header: bytes) -> tuple[list[Extent], int, int]:
    """The extents, the file's size, and how many bytes of further headers were read."""
    extents, more, used = _slots(header[386:482]), header[482], 0
    while more:
        if len(block := b"".join(source.chunks(BLOCKSIZE))) < BLOCKSIZE:
            raise ValueError("the map is cut short")
        extents += _slots(block[:504])
        more, used = block[504], used + BLOCKSIZE
        source.process.afford(_EXTENT_BYTES * len(extents))
    return extents, _number(header[483:495]), used


def read_leading_map(source: Source, most: int) -> tuple[list[Extent], int]:
    """The extents that head a member's data in layout 1.0, and how many bytes they took."""
    numbers, rest, used = list[int](), b"", 0
    while not numbers or len(numbers) <= 2 * numbers[0]:
        block, used = b"".join(source.chunks(BLOCKSIZE)), used + BLOCKSIZE
        if not block or used > most or len(rest) > 20:
            raise ValueError("the map is cut short")
        *lines, rest = (rest + block).split(b"\n")
        numbers += map(int, lines)
        source.process.afford(_EXTENT_BYTES * len(numbers))
    return paired(numbers[1 : 1 + 2 * numbers[0]]), used


def extents_of(source: Source, size: int) -> list[Extent]:
    """The pages of a file that hold anything but zeros, and then its end, as GNU tar lists them."""
    extents: list[Extent] = []
    for start in range(0, size, BLOCK):
        data = source.stream.read_exactly(min(BLOCK, size - start))
        for at in range(0, len(data), _PAGE) if data != bytes(len(data)) else ():
            if (page := data[at : at + _PAGE]) != bytes(len(page)):
                offset = extents.pop()[0] if extents and sum(extents[-1]) == start + at else start + at
                extents.append((offset, start + at + len(page) - offset))
        source.process.afford(_EXTENT_BYTES * len(extents))
    return [*extents, (size, 0)]


def with_old_map(header: bytes, extents: list[Extent], size: int) -> bytes:
    """A regular member's header block as that of a sparse one, with the blocks that continue it."""
    slots, block = [_field(offset) + _field(length) for offset, length in extents], bytearray(header)
    block[148:157] = b" " * 8 + b"S"
    block[386:495] = b"".join(slots[:4]).ljust(96, b"\0") + bytes([len(slots) > 4]) + _field(size)
    block[148:155] = b"%06o\0" % sum(block)
    for at in range(4, len(slots), 21):
        block += b"".join(slots[at : at + 21]).ljust(504, b"\0") + bytes([len(slots) > at + 21]) + bytes(7)
    return bytes(block)


def leading_map(extents: list[Extent]) -> bytes:
    text = b"%d\n" % len(extents) + b"".join(b"%d\n%d\n" % extent for extent in extents)
    return text + bytes(-len(text) % BLOCKSIZE)
