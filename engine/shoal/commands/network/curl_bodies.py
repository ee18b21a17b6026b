"""What curl sends: data, queries and multipart forms."""

import os
import posixpath
import re
from collections.abc import Sequence
from urllib.parse import quote_plus

from shoal.commands.kit import Failure, encode, reason
from shoal.commands.network.curl_options import Datum
from shoal.kernel import BLOCK, Process

_TYPES = {
    **{f".{suffix}": f"image/{suffix}" for suffix in ("gif", "jpeg", "png")},
    **{f".{suffix}": f"application/{suffix}" for suffix in ("pdf", "xml")},
    **dict.fromkeys((".htm", ".html"), "text/html"),
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}
_WORD = r'\s*+(?:"((?:\\.|[^"\\])*+)"[^;]*+|([^;]*+))'
_FIRST = re.compile(_WORD, re.S)
_ATTRIBUTE = re.compile(rf";\s*+(?:(type|filename|headers|encoder)=)?{_WORD}", re.S | re.I)


def read(process: Process, name: str) -> bytes:
    try:
        data = process.stdin.read_all() if name == "-" else process.fs.read_bytes(name)
    except OSError as error:
        raise Failure(f"(26) Failed to read {name}: {reason(error)}", 26) from None
    process.reserve(3 * len(data))
    return data


def url_encoded(process: Process, text: str) -> bytes:
    """`text` is VALUE, NAME=VALUE or NAME@FILE."""
    name, mark, value = text.partition("=" if "=" in text else "@")
    raw = read(process, value) if mark == "@" else encode(value if mark else name)
    process.reserve(6 * len(raw))
    pieces = [encode(f"{name}=" if mark and name else "")]
    for at in range(0, len(raw), BLOCK):
        process.tick()
        pieces.append(quote_plus(raw[at : at + BLOCK]).encode())
    return b"".join(pieces)


def joined(process: Process, data: Sequence[Datum]) -> bytes:
    pieces: list[bytes] = []
    for kind, text in data:
        if pieces and kind != "json" and any(pieces):
            pieces.append(b"&")
        if kind == "encoded":
            pieces.append(url_encoded(process, text))
        elif text.startswith("@") and kind != "raw":
            content = read(process, text[1:])
            pieces.append(content.translate(None, b"\r\n") if kind == "text" else content)
        else:
            pieces.append(encode(text))
    return b"".join(pieces)


def _word(quoted: str | None, plain: str | None) -> str:
    return (plain or "").rstrip() if quoted is None else re.sub(r'\\(["\\])', r"\1", quoted)


def _attributes(text: str) -> tuple[dict[str, str], list[str]]:
    """What follows a field's value, with its own headers apart."""
    given, headers, last = dict[str, str](), list[str](), ""
    for found in _ATTRIBUTE.finditer(text):
        key, value = (found[1] or "").lower(), _word(found[2], found[3])
        if key == "encoder" or (key == "headers" and value[:1] in ("@", "<")):
            raise Failure(f"option -F: {found[0]} is not supported")
        if key == "headers":
            headers.append(value)
        elif key:
            given[key] = value
        elif last == "type":
            given[last] += found[0]
        last = key or last
    return given, headers


def _escaped(name: str) -> str:
    return name.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")


def _part(process: Process, kind: str, field: str) -> bytes:
    name, equals, value = field.partition("=")
    if not equals:
        raise Failure(f"option -F: {field} is not NAME=VALUE")
    given, headers, data = dict[str, str](), list[str](), encode(value)
    if kind != "raw":
        mark = value[0] if value[:1] in ("@", "<") else ""
        first = _FIRST.match(value, len(mark))
        assert first is not None
        (given, headers), text = _attributes(value[first.end() :]), _word(first[1], first[2])
        if mark == "@" and "," in (first[2] or ""):
            raise Failure("option -F: several files in one field are not supported; quote a name that has a comma")
        data = read(process, text) if mark else encode(text)
        if mark == "@":
            given.setdefault("filename", posixpath.basename(text))
        names = given.get("filename", ""), text if mark == "@" else ""
        guesses = [_TYPES.get(posixpath.splitext(each)[1].lower()) for each in names]
        usual = "application/octet-stream" if mark == "@" and text != "-" else ""
        given.setdefault("type", next(filter(None, guesses), usual))
    head = "Content-Disposition: form-data" + (f'; name="{_escaped(name)}"' if name else "")
    head += f'; filename="{_escaped(given["filename"])}"' if "filename" in given else ""
    lines = [head, *([f"Content-Type: {given['type']}"] if given.get("type") else []), *headers]
    return encode("\r\n".join([*lines, "", ""])) + data


def multipart(process: Process, fields: Sequence[Datum]) -> tuple[bytes, str]:
    """The body, and its boundary."""
    boundary = "-" * 24 + os.urandom(8).hex()
    parts = [b"--%s\r\n%s\r\n" % (boundary.encode(), _part(process, *field)) for field in fields]
    return b"".join([*parts, f"--{boundary}--\r\n".encode()]), boundary
