"""Reading zip archives within the budgets. `zipfile` reads the directory, and a member's data is unpacked here."""

import io
import re
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta, tzinfo
from typing import Any
from zipfile import ZipFile, ZipInfo

from shoal.commands.archives.zip_cipher import HEADER, Cipher
from shoal.commands.kit import Failure, decode, encode
from shoal.commands.kit.clock import SECOND, moment_at, nanoseconds_of
from shoal.kernel import BLOCK, Process

ENCRYPTED, DESCRIPTOR, UTF8 = 1, 8, 0x800  # among a member's flags
FAT, UNIX = 0, 3  # systems that make archives
TIMES, OWNER = 0x5455, 0x7875  # extra fields
_OLD_TIMES, _UNICODE_NAME = 0x5855, 0x7075
_WITH_MODES, _WITH_CODE_PAGES = (2, UNIX, 5, 16, 19, 30), (FAT, 6, 10, 11, 14)
_METHODS = {1: "shrink", 6: "implode", 9: "deflate64", 14: "LZMA", 93: "Zstandard", 95: "xz", 98: "PPMd", 99: "AES"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError, struct.error)
Moment = tuple[int, int, int, int, int, int]


class BadZip(Failure):
    """The archive, or one member of it, cannot be read."""


class Skipped(BadZip):
    """A member is whole, but needs a password or a method that we lack."""


def open_zip(process: Process, path: str) -> ZipFile:
    data = process.fs.read_bytes(path)
    process.reserve(len(data) + 600 * data.count(b"PK\1\2"))
    try:
        return ZipFile(io.BytesIO(data))
    except _DAMAGE:
        raise BadZip(
            "End-of-central-directory signature not found.  Either this file is not a zipfile, or it is cut short."
        ) from None


def extra_field(extra: bytes, wanted: int) -> bytes:
    at = 0
    for _ in range(64):  # no real archive has more
        if at + 4 > len(extra):
            break
        kind, length = struct.unpack_from("<HH", extra, at)
        at += 4 + length
        if kind == wanted:
            return extra[at - length : at]
    return b""


def stored_name(info: ZipInfo) -> bytes:
    return info.orig_filename.encode("utf-8" if info.flag_bits & UTF8 else "cp437")


def name_of(info: ZipInfo, code_page: str = "") -> str:
    """macOS and Linux store UTF-8 without saying so. Windows stores its code page, and may add the true name."""
    raw = stored_name(info)
    if (field := extra_field(info.extra, _UNICODE_NAME))[:5] == struct.pack("<BL", 1, zlib.crc32(raw)):
        raw = field[5:] or raw
    elif not info.flag_bits & UTF8:
        try:
            raw.decode()
        except UnicodeDecodeError:
            if code_page or info.create_system in _WITH_CODE_PAGES:
                raw = raw.decode(code_page or "cp437", "replace").encode("utf-8", "replace")
    return decode(raw.partition(b"\0")[0])


def shown(name: str) -> str:
    return re.sub("[\0-\x1f]", lambda found: "^" + chr(64 + ord(found[0])), name)


def padded(name: str) -> str:
    """As unzip's reports have it."""
    return decode(encode(shown(name)).ljust(22))


def exact_time(info: ZipInfo) -> int | None:
    """In seconds since the epoch. The usual field has local time, to two seconds."""
    if len(field := extra_field(info.extra, TIMES)) >= 5 and field[0] & 1:
        return int.from_bytes(field[1:5], "little", signed=info.date_time[0] < 2038)
    if len(field := extra_field(info.extra, _OLD_TIMES)) >= 8:
        return int.from_bytes(field[4:8], "little")
    return None


def mtime_of(info: ZipInfo, zone: tzinfo) -> int:
    """In nanoseconds."""
    if (seconds := exact_time(info)) is not None:
        return seconds * SECOND
    year, month, day, hour, minute, second = info.date_time
    start = datetime(year, min(max(month, 1), 12), 1, tzinfo=zone)  # The fields may be out of range.
    return nanoseconds_of(start + timedelta(days=day - 1, hours=hour, minutes=minute, seconds=second))


def local_time(info: ZipInfo, zone: tzinfo) -> Moment:
    seconds = exact_time(info)
    return info.date_time if seconds is None else moment_at(seconds * SECOND, zone).timetuple()[:6]


def owner_of(info: ZipInfo) -> tuple[int, int] | None:
    if len(field := extra_field(info.extra, OWNER)) < 5 or field[0] != 1:
        return None
    end = 2 + min(field[1], 4)
    return int.from_bytes(field[2:end], "little"), int.from_bytes(field[end + 1 : end + 5], "little")


def mode_of(info: ZipInfo, umask: int = 0o22) -> int:
    kind, mode = stat.S_IFDIR if info.filename.endswith("/") else stat.S_IFREG, info.external_attr >> 16
    usual = 0o777 if kind == stat.S_IFDIR else 0o444 if info.external_attr & 1 else 0o666
    agrees = info.create_system == FAT and mode & 0o700 == usual & 0o700
    if not mode or not (info.create_system in _WITH_MODES or agrees):
        return kind | usual & ~umask
    return mode if stat.S_IFMT(mode) else kind | mode


def packed_data(archive: ZipFile, info: ZipInfo) -> tuple[bytes, memoryview]:
    """The extra fields of a member's own header, and its data as it is stored."""
    assert isinstance(archive.fp, io.BytesIO)
    whole, at = memoryview(archive.fp.getvalue()), info.header_offset
    if at < 0 or len(header := whole[at : at + 30]) < 30 or bytes(header[:4]) != b"PK\3\4":
        raise BadZip(f"{name_of(info)}: bad zipfile offset (local header sig)", 2)
    name, extra = struct.unpack("<HH", header[26:])
    start = at + 30 + name + extra
    if start + info.compress_size > len(whole):
        raise BadZip(f"{name_of(info)}: the data is cut short", 2)
    return bytes(whole[start - extra : start]), whole[start : start + info.compress_size]


def check_byte(info: ZipInfo) -> int:
    """What the cipher's header ends in."""
    return (info.date_time[3] << 3 | info.date_time[4] >> 3) if info.flag_bits & DESCRIPTOR else info.CRC >> 24


def content_of(process: Process, archive: ZipFile, info: ZipInfo, password: bytes | None = None) -> Iterator[bytes]:
    """What cannot be unpacked at all is refused before the first piece is asked for."""
    method, name = info.compress_type, padded(name_of(info))
    if method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2) or info.flag_bits & 0x40:
        what = "strong encryption" if info.flag_bits & 0x40 else f"the method {_METHODS.get(method, method)}"
        raise Skipped(f"{name}  {what} is not supported", 81)
    data, cipher = packed_data(archive, info)[1], None
    if info.flag_bits & ENCRYPTED:
        if password is None:
            raise Skipped(f"{name}  unable to get password; give it with -P", 5)
        cipher = Cipher(process, password)
        if cipher.apply(bytes(data[:HEADER]), False)[HEADER - 1 :] != bytes([check_byte(info)]):
            raise Skipped(f"{name}  incorrect password", 82)
        data = data[HEADER:]
    pieces = (bytes(data[at : at + BLOCK]) for at in range(0, len(data), BLOCK))
    return _checked(process, info, _expanded(cipher.stream(pieces, False) if cipher else pieces, method))


def _expanded(pieces: Iterable[bytes], method: int) -> Iterator[bytes]:
    if method == zipfile.ZIP_STORED:
        yield from pieces
        return
    import bz2  # slow to import

    decompressor: Any = bz2.BZ2Decompressor() if method == zipfile.ZIP_BZIP2 else zlib.decompressobj(-15)
    for piece in pieces:
        while not decompressor.eof:
            try:
                data = decompressor.decompress(piece, BLOCK)
            except (OSError, zlib.error):
                raise ValueError("invalid compressed data") from None
            yield data
            if not (piece := getattr(decompressor, "unconsumed_tail", b"")) and len(data) < BLOCK:
                break


def _checked(process: Process, info: ZipInfo, pieces: Iterable[bytes]) -> Iterator[bytes]:
    checksum = size = 0
    try:
        for data in pieces:
            process.tick()
            checksum, size = zlib.crc32(data, checksum), size + len(data)
            if size > info.file_size:
                raise ValueError("more data than its header says")
            if data:
                yield data
    except ValueError as error:
        raise BadZip(f"{name_of(info)}: {error}", 2) from None
    if checksum != info.CRC:
        raise BadZip(f"{padded(name_of(info))}  bad CRC {checksum:08x}  (should be {info.CRC:08x})", 2)
