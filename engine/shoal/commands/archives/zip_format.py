"""Opening zip archives with `zipfile`, within the budgets."""

import io
import stat
import zipfile
import zlib
from collections.abc import Iterator
from zipfile import ZipFile, ZipInfo

from shoal.commands.kit import Failure
from shoal.kernel import BLOCK, Process

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)


class BadZip(Failure):
    """The archive, or one member of it, cannot be read."""


def open_zip(process: Process, path: str) -> ZipFile:
    data = process.fs.read_bytes(path)
    process.reserve(len(data) + 600 * data.count(b"PK\1\2"))
    try:
        return ZipFile(io.BytesIO(data))
    except _DAMAGE:
        raise BadZip(
            "End-of-central-directory signature not found.  Either this file is not a zipfile, or it is cut short."
        ) from None


def content_of(process: Process, archive: ZipFile, info: ZipInfo) -> Iterator[bytes]:
    # zipfile bounds each read of deflated data, but expands the other methods' all at once.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or info.flag_bits & 1:
        raise BadZip(
            f"{info.filename}: {'encryption' if info.flag_bits & 1 else 'this compression method'} is not supported", 81
        )
    try:
        with archive.open(info) as member:
            while data := member.read(BLOCK):
                process.tick()
                yield data
    except _DAMAGE as error:
        raise BadZip(f"{info.filename}: bad CRC or damaged data ({error})", 2) from None


def mode_of(info: ZipInfo) -> int:
    kind, mode = stat.S_IFDIR if info.filename.endswith("/") else stat.S_IFREG, info.external_attr >> 16
    if info.create_system != 3 or not mode:
        return kind | (0o755 if kind == stat.S_IFDIR else 0o644)
    return mode if stat.S_IFMT(mode) else kind | mode
