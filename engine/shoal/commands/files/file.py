"""file: guess what files hold, from their first bytes."""

import codecs
import re
from typing import Annotated, NamedTuple

from shoal.commands.files.metadata import type_letter
from shoal.commands.kit import Operands, Option, Source, check_operands, command, decode, read_names, reason, say
from shoal.kernel import Process
from shoal.kernel.system import PROGRAM_MAGIC
from shoal.text.escapes import octal_escaped
from shoal.text.pacing import paced

_SAMPLE = 1 << 16
_TEXT_BYTES = bytes([*range(7, 14), 27, *range(32, 127)])
_SIGNATURES = (
    (b"BZh", "bzip2 compressed data", "application/x-bzip2"),
    (b"\xfd7zXZ\0", "XZ compressed data, checksum CRC64", "application/x-xz"),
    (b"\x28\xb5\x2f\xfd", "Zstandard compressed data (v0.8+)", "application/zstd"),
    (b"PK\5\6", "Zip archive data (empty)", "application/zip"),
    (b"7z\xbc\xaf\x27\x1c", "7-zip archive data", "application/x-7z-compressed"),
    (b"\xff\xd8\xff", "JPEG image data", "image/jpeg"),
    (b"SQLite format 3\0", "SQLite 3.x database", "application/vnd.sqlite3"),
    (b"\0asm", "WebAssembly (wasm) binary module version 0x1 (MVP)", "application/wasm"),
    (b"\x7fELF\2", "ELF 64-bit", "application/x-executable"),
    (b"\x7fELF", "ELF 32-bit", "application/x-executable"),
    (b"PAR1", "Apache Parquet", "application/octet-stream"),
    (b"ID3\3", "Audio file with ID3 version 2.3.0", "audio/mpeg"),
    (PROGRAM_MAGIC, "shoal built-in executable", "application/x-executable"),
)
# A pattern for the start of a text, what it then is, and its MIME type. {} stands for the encoding.
_LANGUAGES = (
    (r"#! ?\S*(?:/|env )bash\b", "Bourne-Again shell script, {} executable", "text/x-shellscript"),
    (r"#! ?\S*/sh\b", "POSIX shell script, {} executable", "text/x-shellscript"),
    (r"#! ?\S*(?:/|env )python", "Python script, {} executable", "text/x-script.python"),
    (r"#! ?\S*(?:/|env )node", "Node.js script, {} executable", "application/javascript"),
    (r"#! ?\S*(?:/|env )perl", "Perl script text executable", "text/x-perl"),
    (r"#! ?\S*/g?awk", "awk script, {} executable", "text/x-awk"),
    (r"(?:<\?xml[^>]*+>\s*+)?<svg", "SVG Scalable Vector Graphics image", "image/svg+xml"),
    (r"<\?xml", "XML 1.0 document, {}", "text/xml"),
    (r"<\?php", "PHP script, {}", "text/x-php"),
    (r"(?is).*?<(?:!doctype html|html|head|title|script|table)\b", "HTML document, {}", "text/html"),
    (r"diff ", "diff output, {}", "text/x-diff"),
    (r"--- .*+\n\+\+\+ .*+\n@@", "unified diff output, {}", "text/x-diff"),
    (r"(?ms).*?^#include ?[<\"]", "C source, {}", "text/x-c"),
    (
        r"(?m)(?s:.*?)^(?:[ \t]*+def \w++ ?\(.*\):$|from [\w.]++ import |class \w++(?:\(.*\))?:$)",
        "Python script, {} executable",
        "text/x-script.python",
    ),
)


class Kind(NamedTuple):
    description: str
    mime: str = "application/octet-stream"
    encoding: str = "binary"


def _gzip(data: bytes) -> str:
    from datetime import UTC

    from shoal.commands.kit.clock import SECOND, strftime

    parts, when = ["gzip compressed data"], int.from_bytes(data[4:8], "little")
    parts += [f'was "{decode(data[10:].partition(bytes(1))[0])}"'] if data[3] & 8 else []
    parts += [f"last modified: {strftime('%c', when * SECOND, UTC)}"] if when else []
    parts += (
        (["max compression"] if data[8] == 2 else [])
        + (["max speed"] if data[8] == 4 else [])
        + (["from Unix"] if data[9] == 3 else [])
    )
    return ", ".join(
        [*parts, f"original size modulo 2^32 {int.from_bytes(data[-4:], 'little')}"][
            : len(parts) + (len(data) < _SAMPLE)
        ]
    )


def _binary_kind(data: bytes) -> Kind | None:
    if data.startswith(b"\x1f\x8b") and len(data) >= 10:
        return Kind(_gzip(data), "application/gzip")
    if data.startswith(b"PK\3\4") and len(data) > 10:
        method = "deflate" if data[8] else "store"
        return Kind(
            f"Zip archive data, at least v{data[4] / 10} to extract, compression method={method}", "application/zip"
        )
    if data[257:262] == b"ustar":
        return Kind("POSIX tar archive" + (" (GNU)" if data[262:263] == b" " else ""), "application/x-tar")
    if data.startswith(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR") and len(data) > 28:
        colour = {0: " grayscale", 2: "/color RGB", 3: " colormap", 4: " gray+alpha", 6: "/color RGBA"}.get(
            data[25], ""
        )
        shape = f"{int.from_bytes(data[16:20])} x {int.from_bytes(data[20:24])}, {data[24]}-bit{colour}"
        return Kind(f"PNG image data, {shape}, {'non-' * (not data[28])}interlaced", "image/png")
    if data[:6] in (b"GIF87a", b"GIF89a"):
        width, height = (int.from_bytes(data[at : at + 2], "little") for at in (6, 8))
        return Kind(f"GIF image data, version {data[3:6].decode()}, {width} x {height}", "image/gif")
    if data.startswith(b"%PDF-"):
        return Kind(f"PDF document, version {decode(data[5:8])}", "application/pdf")
    for magic, description, mime in _SIGNATURES:
        if data.startswith(magic):
            return Kind(description + (f", block size = {decode(data[3:4])}00k" if magic == b"BZh" else ""), mime)
    return None


def _decoded(data: bytes) -> tuple[str, str, str] | None:
    """The text, and its encoding in words and as MIME names it."""
    if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        order = "little" if data[0] == 255 else "big"
        return data.decode("utf-16", "replace"), f"Unicode text, UTF-16, {order}-endian text", f"utf-16{order[0]}e"
    if not (others := data.translate(None, _TEXT_BYTES)):
        return data.decode(), "ASCII text", "us-ascii"
    if min(others) < 128:
        return None
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(data, len(data) < _SAMPLE)
    except UnicodeDecodeError:
        names = (
            ("ISO-8859 text", "iso-8859-1") if min(others) >= 160 else ("Non-ISO extended-ASCII text", "unknown-8bit")
        )
        return data.decode("latin-1"), *names
    return text, f"Unicode text, UTF-8 {'(with BOM) ' * data.startswith(codecs.BOM_UTF8)}text", "utf-8"


def _structured_kind(text: str) -> tuple[str, str] | None:
    import csv
    import json

    def is_json(part: str) -> bool:
        try:
            return isinstance(json.loads(part), dict | list)
        except (ValueError, RecursionError):
            return False

    lines = text.splitlines()[:10]
    if is_json(text):
        return "JSON text data", "application/json"
    if len(lines) > 1 and all(map(is_json, lines[:2])):
        return "New Line Delimited JSON text data", "application/x-ndjson"
    widths = {len(row) for row in csv.reader(line.replace("\0", "") for line in lines)}
    return ("CSV text", "text/csv") if len(lines) > 2 and len(widths) == 1 and min(widths) > 2 else None


def _remarks(text: str) -> str:
    both = text.count("\r\n")
    ends = [
        name
        for name, count in (("CRLF", both), ("CR", text.count("\r") - both), ("LF", text.count("\n") - both))
        if count
    ]
    longest = max(map(len, re.split("[\r\n]", text)))
    remarks = ([f"very long lines ({longest})"] if longest > 300 else []) + (
        [f"{', '.join(ends) or 'no'} line terminators"] if ends != ["LF"] else []
    )
    return "".join(
        f", with {remark}"
        for remark in remarks
        + (["escape sequences"] if "\x1b" in text else [])
        + (["overstriking"] if "\b" in text else [])
    )


def identify(data: bytes) -> Kind:
    if len(data) < 2:
        return Kind("very short file (no magic)") if data else Kind("empty", "inode/x-empty")
    if kind := _binary_kind(data):
        return kind
    if not (decoded := _decoded(data)):
        return Kind("data")
    text, words, encoding = decoded
    if structured := _structured_kind(text):
        return Kind(*structured, encoding)
    start = text[:4096]
    description, mime = next(
        ((form, mime) for pattern, form, mime in _LANGUAGES if re.match(pattern, start)), ("{}", "text/plain")
    )
    if description == "{}" and start.startswith("#!"):
        return Kind(
            f"a {start[2:].partition(chr(10))[0].strip().removeprefix('/usr/bin/env ')} script, {words} executable",
            mime,
            encoding,
        )
    return Kind(description.format(words) + _remarks(text) * ("{}" in description), mime, encoding)


def _kind_of(process: Process, name: str, follow: bool, look_inside: bool) -> Kind:
    files = process.fs
    if name != "-" and not (inode := files.stat(name) if follow else files.lstat(name)).is_file:
        if inode.is_symlink:
            return Kind(f"{'broken ' * (not files.exists(name))}symbolic link to {inode.target}", "inode/symlink")
        kinds = {
            "d": ("directory", "directory"),
            "p": ("fifo (named pipe)", "fifo"),
            "s": ("socket", "socket"),
            "c": ("character special", "chardevice"),
        }
        description, mime = kinds[type_letter(inode)]
        return Kind(description, "inode/" + mime)
    source = Source(process, name)
    with source.stream:
        if look_inside:
            from shoal.commands.archives.codecs import Decompressed

            source = Decompressed(source)
        return identify(b"".join(source.chunks(_SAMPLE)))


@command("file", "Guess the type of files.", "[OPTION]... FILE...", effect="depends")
def file(
    process: Process,
    names: Operands,
    brief: Annotated[bool, Option("-b", "--brief")] = False,
    mime_type: Annotated[bool, Option("--mime-type"), Option("-i", "--mime")] = False,
    mime_encoding: Annotated[bool, Option("--mime-encoding"), Option("-i", "--mime")] = False,
    dereference: Annotated[bool, Option("-L", "--dereference"), Option("-h", "--no-dereference", const=False)] = False,
    look_inside_compressed: Annotated[bool, Option("-z", "-Z", "--uncompress")] = False,
    names_from: Annotated[str | None, Option("-f", "--files-from")] = None,
    separator: Annotated[str, Option("-F", "--separator")] = ":",
    no_padding: Annotated[bool, Option("-N", "--no-pad")] = False,
    fail_on_errors: Annotated[bool, Option("-E")] = False,
) -> int:
    names = names + (read_names(process, names_from, b"\n") if names_from else [])
    check_operands(names, not names_from)
    width, status = max((len(octal_escaped(name)) for name in paced(process, names)), default=0) * (not no_padding), 0
    for name in names:
        try:
            kind = _kind_of(process, name, dereference, look_inside_compressed)
            answer = "; charset=".join([kind.mime] * mime_type + [kind.encoding] * mime_encoding) or kind.description
        except OSError as error:
            answer, status = f"cannot open `{name}' ({reason(error)})", int(fail_on_errors)
        label = ("/dev/stdin" if name == "-" else octal_escaped(name)) + separator
        say(process, answer if brief else f"{label:{width + len(separator)}} {answer}")
    return status
