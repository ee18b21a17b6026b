"""The files that a page of an index lists, in HTML or in JSON."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol
from urllib.parse import unquote, urljoin

from shoal.commands.kit import Failure
from shoal.commands.packages.repositories import Page
from shoal.kernel import Process

ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.1, text/html; q=0.01"
# No value runs on past the start of another tag, which keeps this linear.
_VALUE = r""""(?:[^"<]++|<(?![ab]))*+"|'(?:[^'<]++|<(?![ab]))*+'"""
_TAG = re.compile(rf"""<(a|base)\s((?:[^<>"']++|{_VALUE})*+)>""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w-]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"']++)))?""")
_BYTES_PER_BYTE, _BYTES_PER_VALUE = 8, 200
_LONGEST_PAGE = 24 << 20


class Origin(Protocol):
    """Whatever gave a page also fetches its links, under the rules that hold for it."""

    def download(self, process: Process, url: str) -> bytes: ...


class File(NamedTuple):
    """`href` starts from `base`. `digest` is "algorithm:hex", as the page claims it."""

    name: str
    origin: Origin
    base: str
    href: str
    digest: str = ""
    requires_python: str = ""
    yanked: bool = False
    size: int = 0

    @property
    def url(self) -> str:
        try:
            return urljoin(self.base, self.href).partition("#")[0]
        except ValueError:
            raise Failure(f"The link to {self.name} is not a URL") from None


def files_of(process: Process, page: Page, origin: Origin) -> list[File]:
    if len(page.body) > _LONGEST_PAGE:
        raise Failure(f"a page of an index may be at most {_LONGEST_PAGE >> 20} MiB")
    process.afford(_BYTES_PER_BYTE * len(page.body) + _BYTES_PER_VALUE * sum(map(page.body.count, b"[{<")))
    process.reserve(2 * len(page.body))
    read = _from_json if "json" in page.content_type else _from_html
    try:
        return list(read(process, page, origin))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise Failure(f"{origin} gave a page that is not one of an index") from None


def _from_json(process: Process, page: Page, origin: Origin) -> Iterator[File]:
    for entry in json.loads(page.body)["files"]:
        process.tick()
        digest = (entry.get("hashes") or {}).get("sha256")
        yield File(
            str(entry["filename"]),
            origin,
            page.url,
            str(entry["url"]),
            f"sha256:{digest}" if digest else "",
            str(entry.get("requires-python") or ""),
            bool(entry.get("yanked")),
            int(entry.get("size") or 0),
        )


def _from_html(process: Process, page: Page, origin: Origin) -> Iterator[File]:
    base = page.url
    for tag in _TAG.finditer(page.body.decode("utf-8", "replace")):
        process.tick()
        attributes = {name.lower(): "".join(value) for name, *value in _ATTRIBUTE.findall(tag[2][:16384])}
        href = html.unescape(attributes.get("href", ""))
        if tag[1].lower() == "base":
            base = urljoin(base, href)
            continue
        place, _, fragment = href.partition("#")
        name = unquote(place.partition("?")[0].rpartition("/")[2])
        requires_python = html.unescape(attributes.get("data-requires-python", ""))
        yield File(name, origin, base, place, digest_in(fragment), requires_python, "data-yanked" in attributes)


def digest_in(fragment: str) -> str:
    found = re.search(r"(?:^|&)(md5|sha1|sha224|sha256|sha384|sha512)=([0-9a-fA-F]++)", fragment)
    return f"{found[1]}:{found[2].lower()}" if found else ""
