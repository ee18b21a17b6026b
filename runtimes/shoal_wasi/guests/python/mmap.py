"""Files as memory. A map is a copy, which the kernel keeps in step with its file and with other processes' maps."""

import errno
import os
from _weakrefset import WeakSet
from operator import index
from stat import S_ISREG

from _shoal.host import calls  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_COPY = range(4)
PROT_READ, PROT_WRITE, PROT_EXEC = 1, 2, 4
MAP_SHARED, MAP_PRIVATE, MAP_ANONYMOUS, MAP_ANON, MAP_NORESERVE, MAP_POPULATE = 1, 2, 0x20, 0x20, 0x4000, 0x8000
MADV_NORMAL, MADV_RANDOM, MADV_SEQUENTIAL, MADV_WILLNEED, MADV_DONTNEED = range(5)
PAGESIZE = ALLOCATIONGRANULARITY = 4096
error = OSError

_anonymous: "WeakSet[mmap]" = WeakSet()  # shared maps that need no file until there is a process to share them with


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def _access_for(flags: int, protection: int, access: int) -> int:
    if access != ACCESS_DEFAULT and (flags, protection) != (MAP_SHARED, PROT_READ | PROT_WRITE):
        raise ValueError("mmap can't specify both access and flags, prot.")
    if access not in range(4):
        raise ValueError("mmap invalid access parameter.")
    if access == ACCESS_DEFAULT and not protection & PROT_WRITE:
        return ACCESS_READ
    return ACCESS_COPY if flags & MAP_PRIVATE else access


def _length_in_file(fd: int, length: int, offset: int) -> int:
    status = os.fstat(fd)
    if not S_ISREG(status.st_mode):
        raise _error(errno.ENODEV)
    if length == 0 and status.st_size == 0:
        raise ValueError("cannot mmap an empty file")
    if length == 0 and offset >= status.st_size:
        raise ValueError("mmap offset is greater than file size")
    if offset + length > status.st_size:
        raise ValueError("mmap length is greater than file size")
    return length or status.st_size - offset


class mmap:
    _data: "bytearray | None" = None
    _access = _offset = _position = 0
    _fd = -1
    _mapped = False

    def __new__(
        cls,
        fileno: int,
        length: int,
        flags: int = MAP_SHARED,
        prot: int = PROT_WRITE | PROT_READ,
        access: int = ACCESS_DEFAULT,
        offset: int = 0,
        *,
        trackfd: bool = True,
    ) -> "Any":
        if index(length) < 0 or index(offset) < 0:
            raise OverflowError(f"memory mapped {'length' if length < 0 else 'offset'} must be positive")
        self = super().__new__(cls)
        self._access, self._offset = _access_for(flags, prot, access), offset
        has_file = index(fileno) != -1 and not flags & MAP_ANONYMOUS
        length = _length_in_file(fileno, length, offset) if has_file else length
        if offset % PAGESIZE or not length:
            raise _error(errno.EINVAL)
        self._data = bytearray(length)
        if has_file:
            self._map(fileno)
            self._fd = os.dup(fileno) if trackfd else -1
        elif self._is_shared():
            _anonymous.add(self)
        return self

    def __init__(self, *arguments: object, **options: object) -> None:
        pass

    def _is_shared(self) -> bool:
        return self._access in (ACCESS_DEFAULT, ACCESS_WRITE)

    def _map(self, fd: int) -> None:
        calls.map(fd, self._data, self._offset, self._is_shared())
        self._mapped = True
        if self._access == ACCESS_COPY:
            self._unmap()

    def _unmap(self, unmap: "Any" = calls.unmap) -> None:
        if self._mapped:
            self._mapped = False
            unmap(self._data)

    def _open(self) -> bytearray:
        if self._data is None:
            raise ValueError("mmap closed or invalid")
        return self._data

    def _writable(self) -> memoryview:
        view = memoryview(self._open())
        if self._access == ACCESS_READ:
            raise TypeError("mmap can't modify a readonly memory map.")
        return view

    # Its life

    closed = property(lambda self: self._data is None)
    _exports = 0

    def __buffer__(self, flags: int) -> memoryview:
        view = memoryview(self._open())
        if flags & 1 and self._access == ACCESS_READ:
            raise BufferError("Object is not writable.")
        self._exports += 1
        return view.toreadonly() if self._access == ACCESS_READ else view

    def __release_buffer__(self, view: memoryview) -> None:
        self._exports -= 1

    def close(self) -> None:
        if self._exports:
            raise BufferError("cannot close exported pointers exist")
        self.__del__()

    def __del__(self, close: "Any" = os.close) -> None:
        try:
            self._unmap()
        finally:
            fd, self._fd, self._data = self._fd, -1, None
            if fd >= 0:
                close(fd)

    def __enter__(self) -> "mmap":
        self._open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> "NoReturn":
        raise TypeError("cannot pickle 'mmap.mmap' object")

    def __repr__(self) -> str:
        if self._data is None:
            return "<mmap.mmap closed=True>"
        access = ("DEFAULT", "READ", "WRITE", "COPY")[self._access]
        place = f"length={len(self._data)}, pos={self._position}, offset={self._offset}"
        return f"<mmap.mmap closed=False, access=ACCESS_{access}, {place}>"

    def flush(self, offset: int = 0, size: int | None = None, /) -> None:
        if offset < 0 or (size or 0) < 0 or offset + (size or 0) > len(self._open()):
            raise ValueError("flush values out of range")
        calls.exchange()

    def madvise(self, option: int, start: int = 0, length: int = 0, /) -> None:
        """All of a map is always in memory, so advice changes nothing."""
        if not 0 <= start < len(self._open()):
            raise ValueError("madvise start out of bounds")
        if option not in range(5):
            raise _error(errno.EINVAL)

    def size(self) -> int:
        self._open()
        return os.fstat(self._fd).st_size

    def resize(self, size: int, /) -> None:
        data = self._open()
        if self._exports:
            raise BufferError("mmap can't resize with extant buffers exported.")
        if self._access == ACCESS_READ or (self._access == ACCESS_COPY and self._fd >= 0):
            raise TypeError("mmap can't resize a readonly or copy-on-write memory map.")
        if self._mapped and self._fd < 0:
            raise ValueError("mmap can't resize with trackfd=False.")
        if size <= 0:
            raise ValueError("new size out of range") if size else _error(errno.EINVAL)
        self._unmap()
        self._data = data[:size].ljust(size, b"\0")
        if self._fd >= 0:
            os.ftruncate(self._fd, self._offset + size)
            self._map(self._fd)

    # As a sequence

    def __len__(self) -> int:
        return len(self._open())

    def _place(self, position: "Any") -> int:
        if not hasattr(position, "__index__"):
            raise TypeError("mmap indices must be integers")
        if not -len(self) <= (position := index(position)) < len(self):
            raise IndexError("mmap index out of range")
        return int(position)

    def __getitem__(self, where: "Any") -> bytes | int:
        view = memoryview(self._open())
        return view[where].tobytes() if isinstance(where, slice) else view[self._place(where)]

    def __iter__(self) -> "Any":
        return (self[position : position + 1] for position in range(len(self)))

    def __setitem__(self, where: "Any", value: "Any") -> None:
        view = self._writable()
        if isinstance(where, slice):
            value = memoryview(value).cast("B")
            if len(value) != len(view[where]):
                raise IndexError("mmap slice assignment is wrong size")
            view[where] = value
        elif not isinstance(value, int):
            raise TypeError("mmap item value must be an int")
        elif value not in range(256):
            raise ValueError("mmap item value must be in range(0, 256)")
        else:
            view[self._place(where)] = value

    def find(self, sub: "Any", start: int | None = None, end: int | None = None, /) -> int:
        return self._open().find(memoryview(sub), self._position if start is None else start, end)

    def rfind(self, sub: "Any", start: int | None = None, end: int | None = None, /) -> int:
        return self._open().rfind(memoryview(sub), self._position if start is None else start, end)

    def move(self, target: int, source: int, count: int, /) -> None:
        view = self._writable()
        if min(target, source, count) < 0 or max(target, source) + count > len(view):
            raise ValueError("source, destination, or count out of range")
        view[target : target + count] = view[source : source + count]

    # As a file

    def tell(self) -> int:
        self._open()
        return self._position

    def seekable(self) -> bool:
        return True

    def seek(self, distance: int, whence: int = os.SEEK_SET, /) -> int:
        if whence not in range(3):
            raise ValueError("unknown seek type")
        if not 0 <= (position := (0, self._position, len(self))[whence] + index(distance)) <= len(self):
            raise ValueError("seek out of range")
        self._position = position
        return position

    def read(self, count: int | None = None, /) -> bytes:
        end = None if count is None or count < 0 else self._position + count
        data = memoryview(self._open())[self._position : end].tobytes()
        self._position += len(data)
        return data

    def read_byte(self) -> int:
        if not (data := mmap.read(self, 1)):
            raise ValueError("read byte out of range")
        return data[0]

    def readline(self) -> bytes:
        end = self._open().find(b"\n", self._position) + 1
        return mmap.read(self, end - self._position if end else None)

    def write(self, data: "Any", /) -> int:
        view, data = self._writable(), memoryview(data).cast("B")
        if (end := self._position + len(data)) > len(view):
            raise ValueError("data out of range")
        view[self._position : end] = data
        self._position = end
        return len(data)

    def write_byte(self, byte: int, /) -> None:
        if self._position >= len(self._writable()):
            raise ValueError("write byte out of range")
        mmap.write(self, bytes([byte]))


def _share_with_child() -> None:
    for each in [each for each in _anonymous if not each.closed]:
        import tempfile

        with tempfile.TemporaryFile() as file:
            file.write(each._open())
            file.flush()
            each._offset = 0
            each._map(file.fileno())
    _anonymous.clear()


os.register_at_fork(before=_share_with_child)
