"""Which pages of a copy-on-write memory have been written to."""

import ctypes
import mmap
import os
from contextlib import suppress
from functools import cache

PAGE = mmap.PAGESIZE
# By the top byte of a page's entry in /proc/self/pagemap: it is in swap, or it is present and not a file's.
_IS_PRIVATE = bytes(bool(byte & 0x40 or byte & 0xA0 == 0x80) for byte in range(256))


def address_of(memory: memoryview) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


def written_pages(memory: memoryview) -> bytes:
    """A byte for each page, which is 0 if that has certainly not been written to."""
    return (_system_tells() and _as_told(memory)) or b"\1" * (len(memory) // PAGE)


def _as_told(memory: memoryview) -> bytes | None:
    size = len(memory) // PAGE * 8
    with suppress(OSError), open("/proc/self/pagemap", "rb", buffering=0) as table:
        if len(entries := os.pread(table.fileno(), size, address_of(memory) // PAGE * 8)) == size:
            return entries[7::8].translate(_IS_PRIVATE)
    return None


@cache
def _system_tells() -> bool:
    """Some only pretend to have that file. So it is tried on a mapping with one page read, and one written."""
    with suppress(AttributeError, OSError), open(os.memfd_create("shoal-pages"), "r+b", buffering=0) as file:
        file.truncate(2 * PAGE)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as mapping, memoryview(mapping) as memory:
            memory[PAGE] = memory[0] + 1
            return _as_told(memory) == b"\0\1"
    return False
