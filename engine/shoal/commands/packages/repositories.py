"""Fetching from the places that `Policy.packages` names. Every failure is a `Failure` that a script may read."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from packaging.utils import canonicalize_name

from shoal.commands.kit import Failure, encode, reason
from shoal.kernel import Process, http
from shoal.kernel.package_sources import Address
from shoal.kernel.settings import Network
from shoal.kernel.urls import Prefix
from shoal.text.paths import within

Kind = Literal["python", "npm"]
_REDIRECTS, _MOST_REDIRECTS = (301, 302, 303, 307, 308), 10
_RETRIED, _ATTEMPTS = (429, 500, 502, 503, 504), 3


class Refused(Failure):
    """The policy does not let this be fetched."""


class Page(NamedTuple):
    """`url` is where it was found in the end, from which its links start. It may be a `file:` URL: never show it."""

    url: str
    content_type: str
    body: bytes


def repositories(process: Process, kind: Kind) -> list[Repository]:
    """Those that the policy names, in its order. There may be none."""
    packages = process.call.policy.packages
    addresses = [Address.parse(text) for text in getattr(packages, kind, ())]
    return [Repository(address, addresses) for address in addresses]


def is_allowed(process: Process, kind: Kind, name: str) -> bool:
    """Whether `Packages.allow` lets a name be fetched."""
    allow = None if (packages := process.call.policy.packages) is None else packages.allow
    fold = canonicalize_name if kind == "python" else str
    return allow is None or any(fnmatchcase(fold(name), fold(each)) for each in allow)


def check_allowed(process: Process, kind: Kind, name: str) -> None:
    """Call before asking a repository about a package. Raises `Refused`, and leaves a note for the hints."""
    packages = process.call.policy.packages
    if packages is None or not getattr(packages, kind):
        process.call.deny("install", name)
        raise Refused(f"cannot fetch {name}: this sandbox has no {'index' if kind == 'python' else 'registry'}")
    if not is_allowed(process, kind, name):
        process.call.deny("package", name)
        raise Refused(f"cannot fetch {name}: it is not among the packages that this sandbox allows")


def fetch_url(process: Process, url: str) -> bytes:
    """A URL that the script chose is under `Policy.network`, as it would be for curl."""
    try:
        response = http.fetch(process, "GET", url, redirects=_MOST_REDIRECTS)[-1]
    except http.Problem as problem:
        raise (Refused if problem.kind == "denied" else Failure)(f"cannot fetch {url}: {problem}") from None
    if response.status != 200:
        raise Failure(f"cannot fetch {url}: HTTP error {response.status}")
    return response.body


class Repository:
    """An index, a registry or a folder of the host's. What it returns fits in memory, and is not reserved."""

    def __init__(self, address: Address, everywhere: list[Address]) -> None:
        self._address, self._everywhere = address, everywhere
        self.scope = address.scope
        self.is_folder = not address.is_url
        self.url = ("file://" + quote(encode(address.place)) if self.is_folder else address.place).rstrip("/") + "/"

    def __str__(self) -> str:
        """As a script may see it. Some indexes take a token in the path, so that is left out."""
        return "a folder of the host's" if self.is_folder else _origin(self.url)

    def page(self, process: Process, path: str, accept: str = "*/*") -> Page | None:
        """What is at a quoted path under it, or `None`. The caller has checked the name with `check_allowed`."""
        if any(unquote(step) in (".", "..") for step in unquote(path).split("/")) or "?" in path or "#" in path:
            return None
        return self._get(process, self.url + path, accept)

    def download(self, process: Process, url: str) -> bytes:
        """`url` must be one that a page of this repository gave, and never the script's, such as a lock file's."""
        if (page := self._get(process, url, "*/*")) is None:
            raise Failure(f"{self} lists {_file_name(url)}, but does not have it")
        return page.body

    def listing(self, path: str = "") -> list[str]:
        """The names in a folder of the host's, or in one directly below it."""
        try:
            return sorted(os.listdir(os.path.join(self._address.place, path))) if self.is_folder else []
        except OSError:
            return []

    def _get(self, process: Process, url: str, accept: str) -> Page | None:
        try:
            if self.is_folder and url.startswith("file:"):
                return _read(process, url, self._address.place)
            for _ in range(_MOST_REDIRECTS):
                response = self._request(process, url, accept)
                if response.status not in _REDIRECTS or (location := response.header("location")) is None:
                    break
                url = urljoin(url, location)
        except http.Problem as problem:
            detail = "it leads to a private address that the policy does not name" if _is_private(problem) else problem
            raise Failure(f"cannot fetch {_file_name(url)} from {self}: {detail}") from None
        except ValueError:
            raise Failure(f"{self} gave a link that is not an HTTP URL") from None
        if response.status in (404, 410):
            return None
        if response.status != 200:
            raise Failure(f"cannot fetch {_file_name(url)} from {self}: HTTP error {response.status}")
        return Page(url, response.header("content-type") or "", response.body)

    def _request(self, process: Process, url: str, accept: str) -> http.Response:
        """Its files may be on another public site. Credentials go only to the origin that they were given for."""
        origin = Prefix.parse(_origin(url))
        remote = [address for address in (self._address, *self._everywhere) if address.is_url]
        owners = [address for address in remote if Prefix.parse(address.place)[:3] == origin[:3]]
        network = Network([_origin(url)], headers=_authorization(owners[0]) if owners else {})
        private = [Prefix.parse(address.place) for address in remote]
        headers = [("Accept", accept), ("Accept-Encoding", "identity" if accept == "*/*" else "gzip")]
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                response = http.fetch(
                    process, "GET", url, [*headers, ("User-Agent", "shoal")], network=network, private=private
                )[-1]
                if response.status not in _RETRIED:
                    break
            except http.Problem as problem:
                if problem.kind not in ("transfer", "short", "empty") or attempt == _ATTEMPTS:
                    raise
            process.sleep(0.1 * attempt)
        return response


def _is_private(problem: http.Problem) -> bool:
    return problem.kind == "denied" and "private address" in str(problem)


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _file_name(url: str) -> str:
    return unquote(http.path_of(url).rstrip("/").rpartition("/")[2])


def _authorization(address: Address) -> dict[str, str]:
    if address.user:
        return dict([http.basic_authorization(address.user, address.password)])
    return {"Authorization": f"Bearer {address.password}"} if address.password else {}


def _read(process: Process, url: str, folder: str) -> Page | None:
    path = unquote(urlsplit(url).path, errors="surrogateescape")
    if path.endswith("/"):
        path += "index.html"
    if not os.path.isfile(path):
        return None
    # The folder may be one that a script can write to, through a mount. So neither a page nor a link may lead to a
    # file of another name, nor to any but a wheel that is further off than the `../files` of an index.
    real = os.path.realpath(path)
    is_near = within(real, os.path.dirname(os.path.realpath(folder)))
    if os.path.basename(real) != os.path.basename(path) or not (is_near or real.endswith(".whl")):
        raise Failure(f"cannot read {_file_name(url)}: it leads out of the host's folder")
    try:
        process.afford(os.path.getsize(path))
        with open(path, "rb") as file:
            return Page(url, "text/html" if path.endswith(".html") else "", file.read())
    except OSError as problem:
        raise Failure(f"cannot read {_file_name(url)}: {reason(problem)}") from None
