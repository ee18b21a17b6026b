"""Writing zip archives. `zipfile` can neither encrypt a member nor copy one as it is stored."""

import os
import struct
import zipfile
import zlib
from collections.abc import Iterable
from typing import Any
from zipfile import ZipInfo

from shoal.commands.archives.zip_cipher import HEADER, Cipher
from shoal.commands.archives.zip_format import DESCRIPTOR, ENCRYPTED, check_byte, stored_name
from shoal.commands.kit import Failure
from shoal.kernel import Process

_MOST = 0xFFFFFFFE
_STEP = 1 << 16


def pack(process: Process, info: ZipInfo, content: Iterable[bytes], level: int, password: bytes | None) -> bytes:
    """A member's data as it is to be stored. It completes `info`, whose method is dropped if that saves nothing."""
    compressor: Any = None
    if info.compress_type == zipfile.ZIP_BZIP2:
        import bz2  # slow to import

        process.afford(level * 850_000)
        compressor = bz2.BZ2Compressor(1)  # whose blocks are sorted soon enough to be interrupted
    elif info.compress_type:
        compressor = zlib.compressobj(level, wbits=-15)
    packed, plain, info.CRC, info.file_size = bytearray(), bytearray(), 0, 0
    for data in content:
        info.CRC, info.file_size = zlib.crc32(data, info.CRC), info.file_size + len(data)
        for at in range(0, len(data), _STEP):
            process.tick()
            packed += compressor.compress(data[at : at + _STEP]) if compressor else data[at : at + _STEP]
        plain += data if info.file_size <= _STEP else b""
        process.afford(3 * len(packed))
    packed += compressor.flush() if compressor else b""
    if len(plain) == info.file_size <= len(packed):
        packed, info.compress_type = plain, zipfile.ZIP_STORED
    info.extract_version = {zipfile.ZIP_STORED: 10, zipfile.ZIP_DEFLATED: 20}.get(info.compress_type, 46)
    if info.compress_type == zipfile.ZIP_DEFLATED:
        info.flag_bits |= 4 if level <= 2 else 2 if level >= 8 else 0
    if password is None:
        return bytes(packed)
    info.flag_bits |= ENCRYPTED | DESCRIPTOR
    header = os.urandom(HEADER - 1) + bytes([check_byte(info)])
    return b"".join(Cipher(process, password).stream([header, bytes(packed)], encrypting=True))


class Builder:
    """An archive in memory, as pieces."""

    def __init__(self, process: Process) -> None:
        self._process, self._pieces, self._directory, self._size = process, list[bytes](), list[bytes](), 0

    def add(self, info: ZipInfo, own_extra: bytes, data: bytes | memoryview) -> None:
        name, (year, month, day, hour, minute, second) = stored_name(info), info.date_time
        if max(info.file_size, self._size + len(data)) > _MOST or len(name) > 0xFFFF:
            raise Failure(f"{info.filename[:200]}: a member or an archive of over 4 GiB is not supported", 6)
        self._process.reserve(len(data) + 2 * len(name) + len(own_extra) + len(info.extra) + 600)
        sizes = struct.pack("<3L", info.CRC, len(data), info.file_size)
        when = hour << 11 | minute << 5 | second // 2, year - 1980 << 9 | month << 5 | day
        facts = struct.pack("<5H", info.extract_version, info.flag_bits, info.compress_type, *when) + sizes
        lengths = len(name), len(info.extra), len(info.comment)
        place = struct.pack("<5H2L", *lengths, 0, info.internal_attr, info.external_attr, self._size)
        maker = bytes([info.create_version, info.create_system])
        self._directory.append(b"PK\1\2" + maker + facts + place + name + info.extra + info.comment)
        header = b"PK\3\4" + facts + struct.pack("<HH", len(name), len(own_extra)) + name + own_extra
        for piece in header, bytes(data), b"PK\7\x08" + sizes if info.flag_bits & DESCRIPTOR else b"":
            self._pieces.append(piece)
            self._size += len(piece)

    def finished(self, comment: bytes) -> list[bytes]:
        count, size, comment = len(self._directory), sum(map(len, self._directory)), comment[:0xFFFF]
        wide = b""
        if count >= 0xFFFF:
            wide = b"PK\6\6" + struct.pack("<QHHLL4Q", 44, 45, 45, 0, 0, count, count, size, self._size)
            wide += b"PK\6\7" + struct.pack("<LQL", 0, self._size + size, 1)
        short = min(count, 0xFFFF)
        end = b"PK\5\6" + struct.pack("<4H2LH", 0, 0, short, short, size, self._size, len(comment)) + comment
        return [*self._pieces, *self._directory, wide, end]
