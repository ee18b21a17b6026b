"""URL prefixes, compared by parsed origin and path segments, never as text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

_PORTS = {"http": 80, "https": 443}


class Prefix(NamedTuple):
    scheme: str
    host: str
    port: int
    segments: tuple[str, ...]

    @classmethod
    def parse(cls, url: str) -> Prefix:
        parts = getattr(urlsplit, "__wrapped__", urlsplit)(url)  # past its cache, which would keep a script's text
        if parts.scheme not in _PORTS or not parts.hostname or parts.query or parts.fragment or "@" in parts.netloc:
            raise ValueError(f"{url!r} is not a URL prefix such as 'https://example.com/api/'")
        host = parts.hostname if parts.hostname.isascii() else parts.hostname.encode("idna").decode()
        if "*" in host:
            raise ValueError(f"{url!r}: a URL prefix names one host, and takes no wildcard")
        segments = tuple(unquote(segment) for segment in parts.path.rstrip("/").split("/")[1:])
        return cls(parts.scheme, host, parts.port or _PORTS[parts.scheme], segments)

    def covers(self, scheme: str, host: str, port: int | None, raw_path: str) -> bool:
        if (scheme, host, port or _PORTS.get(scheme)) != self[:3]:
            return False
        segments = tuple(unquote(segment) for segment in raw_path.split("/")[1:])
        if self.segments and any(map(_climbs, segments)):
            return False
        return segments[: len(self.segments)] == self.segments


def _climbs(segment: str) -> bool:
    """Whether some server might read this as "..": they differ on decoding twice, on backslashes and on ";"."""
    pieces = unquote(segment).replace("\\", "/").split("/")
    return any(piece.partition(";")[0].strip("\0 ") == ".." for piece in pieces)


def credentials(
    allowed: Sequence[Prefix], headers: Mapping[str, Mapping[str, str]] | Mapping[str, str]
) -> list[tuple[Prefix, str, str]]:
    """`Network.headers` as (where, name, value)."""
    found: list[tuple[Prefix, str, str]] = []
    for key, value in headers.items():
        if isinstance(value, Mapping):
            found += [(Prefix.parse(key), name, text) for name, text in value.items()]
        elif len({prefix[:3] for prefix in allowed}) == 1:
            found.append((allowed[0]._replace(segments=()), key, value))
        else:
            raise ValueError("Network.headers must say whose they are: {'https://example.com': {'Name': 'value'}}")
    for _, name, text in found:
        if not isinstance(name, str) or not isinstance(text, str) or not (name + text).isprintable():
            raise ValueError(f"Network.headers: {name!r} needs a name and a value of printable text")
    return found
