"""The smallest pieces of WebAssembly's binary format."""

from collections.abc import Iterable, Iterator, Sequence

HEADER = b"\0asm\1\0\0\0"
CUSTOM, TYPE, IMPORT, FUNCTION, TABLE, MEMORY, GLOBAL, EXPORT, START, ELEMENT, CODE, DATA, DATA_COUNT, TAG = range(14)
FUNCTION_KIND, TABLE_KIND, MEMORY_KIND, GLOBAL_KIND, TAG_KIND = range(5)


class Unfit(Exception):
    """A module cannot be loaded. The message says why, as it would follow the module's name."""


def unsigned(number: int, top: int = 0x7F) -> bytes:
    encoded = bytearray()
    while number > top:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def signed(number: int) -> bytes:
    """Of a number that is not negative."""
    return unsigned(number, 0x3F)


def sized(content: bytes) -> bytes:
    return unsigned(len(content)) + content


def vector(items: Sequence[bytes]) -> bytes:
    return unsigned(len(items)) + b"".join(items)


def assemble(sections: Iterable[tuple[int, bytes]]) -> bytes:
    return HEADER + b"".join(bytes([kind]) + sized(content) for kind, content in sections)


def shared_limits(pages: int) -> bytes:
    return b"\3" + unsigned(pages) + unsigned(1 << 16)


class Reader:
    """Reading past the end raises `IndexError`."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data, self.position = data, position

    def byte(self) -> int:
        self.position += 1
        return self.data[self.position - 1]

    def number(self) -> int:
        number = shift = 0
        while (byte := self.byte()) & 0x80:
            number |= (byte & 0x7F) << shift
            if (shift := shift + 7) > 63:
                raise IndexError
        return number | byte << shift

    def sized(self) -> bytes:
        size = self.number()
        self.position += size
        if self.position > len(self.data):
            raise IndexError
        return self.data[self.position - size : self.position]

    def name(self) -> str:
        return self.sized().decode(errors="replace")

    def items(self) -> range:
        return range(self.number())

    def sections(self) -> Iterator[tuple[int, bytes]]:
        while self.position < len(self.data):
            yield self.byte(), self.sized()
