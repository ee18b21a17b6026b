"""Finds the files of each version of a project, in the policy's indexes and in the places that the script names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from urllib.parse import quote

from packaging.utils import canonicalize_name
from packaging.version import Version

from shoal.commands.guests.environments import absolute
from shoal.commands.kit import Failure, base_name, encode, inside
from shoal.commands.packages.python.metadata import version_of
from shoal.commands.packages.python.pages import ACCEPT, File, Origin, files_of
from shoal.commands.packages.python.requirements import ARCHIVES, is_remote, local_path
from shoal.commands.packages.python.settings import Sources
from shoal.commands.packages.python.tags import runs_here
from shoal.commands.packages.python.wheels import fit_of_file
from shoal.commands.packages.repositories import Page, Refused, Repository, fetch_url, is_allowed, repositories
from shoal.kernel import Process, http

_LONGEST_NAME = 255


class Own:
    """What the script itself could read: the session's files, and the URLs that `Policy.network` allows."""

    def __str__(self) -> str:
        return "the index"

    def download(self, process: Process, url: str) -> bytes:
        return fetch_url(process, url) if is_remote(url) else process.fs.read_bytes(local_path(url))

    def page(self, process: Process, url: str) -> Page | None:
        if not is_remote(url):
            path = local_path(url)
            if process.fs.is_dir(path):
                path = inside(path, "index.html")
            return Page(file_url(process, path), "", process.fs.read_bytes(path)) if process.fs.exists(path) else None
        try:
            response = http.fetch(process, "GET", url, [("Accept", ACCEPT)], redirects=10)[-1]
        except http.Problem as problem:
            raise (Refused if problem.kind == "denied" else Failure)(f"cannot fetch {url}: {problem}") from None
        if response.status not in (200, 404):
            raise Failure(f"cannot fetch {url}: HTTP error {response.status}")
        return (
            Page(response.url, response.header("content-type") or "", response.body) if response.status == 200 else None
        )


OWN = Own()


def file_url(process: Process, path: str) -> str:
    return "file://" + quote(encode(absolute(process, path)))


class Finder:
    """`warn` is told once of each place that could not be read."""

    def __init__(self, process: Process, sources: Sources, warn: Callable[[str], None]) -> None:
        self._sources, self._warn = sources, warn
        self._repositories: list[Repository] = []
        self._own_indexes: list[str] = []
        self.uses_the_policy = not sources.no_index and sources.index_url is None
        if not sources.no_index:
            self._choose_indexes(repositories(process, "python"))
        self._flat: list[File] | None = None
        self._releases: dict[str, dict[Version, list[File]]] = {}
        self._listings: dict[Repository, list[str]] = {}
        self._warned: set[str] = set()

    def _choose_indexes(self, configured: list[Repository]) -> None:
        if self.uses_the_policy:
            self._repositories += configured
        for url in filter(None, [self._sources.index_url, *self._sources.extra_index_urls]):
            same = [each for each in configured if not each.is_folder and each.url == url.rstrip("/") + "/"]
            self.uses_the_policy |= bool(same)
            self._repositories += [each for each in same if each not in self._repositories]
            self._own_indexes += [] if same else [url]

    @property
    def is_remote(self) -> bool:
        return any(not each.is_folder for each in self._repositories) or any(map(is_remote, self._own_indexes))

    @property
    def has_nowhere_to_look(self) -> bool:
        return not (self._repositories or self._own_indexes or self._sources.find_links)

    def releases(self, process: Process, key: str) -> dict[Version, list[File]]:
        """The newest first."""
        if key not in self._releases:
            found: dict[Version, list[File]] = defaultdict(list)
            versions: dict[str, Version | None] = {}
            for file in self._files(process, key):
                process.tick()
                if (text := _version_in(file.name, key)) is not None:
                    if text not in versions:
                        versions[text] = version_of(text)
                    if version := versions[text]:
                        found[version].append(file)
            self._releases[key] = {version: found[version] for version in sorted(found, reverse=True)}
        return self._releases[key]

    def best(
        self, process: Process, key: str, files: Iterable[File], *, yanked: bool = False, hashes: Collection[str] = ()
    ) -> File | None:
        """A wheel that runs here, else one for another machine, else an sdist."""
        ranked = []
        for order, file in enumerate(files):
            process.tick()
            is_wheel = file.name.endswith(".whl")
            if (file.yanked and not yanked) or not self._sources.takes(key, wheel=is_wheel):
                continue
            try:
                fit = fit_of_file(file.name) if is_wheel else ()
            except ValueError:
                continue
            if fit is not None:
                unlisted = bool(hashes and file.digest) and file.digest not in hashes
                ranked.append(((unlisted, file.yanked, not is_wheel, fit, order), file))
        usable = (file for _, file in sorted(ranked))
        return next(
            (file for file in usable if self._sources.ignore_requires_python or runs_here(file.requires_python)), None
        )

    def _files(self, process: Process, key: str) -> Iterator[File]:
        """The nearest first, which wins among equals."""
        yield from self._linked(process)
        for url in self._own_indexes:
            yield from self._read(process, OWN, partial(OWN.page, process, f"{url.rstrip('/')}/{key}/"))
        if is_allowed(process, "python", key):
            for repository in sorted(self._repositories, key=lambda each: not each.is_folder):
                yield from self._in_repository(process, repository, key)

    def _in_repository(self, process: Process, repository: Repository, key: str) -> list[File]:
        if repository not in self._listings:
            self._listings[repository] = [name for name in repository.listing() if name.endswith(ARCHIVES)]
        flat = [name for name in self._listings[repository] if _version_in(name, key)]
        paged = self._read(process, repository, lambda: repository.page(process, f"{key}/", ACCEPT))
        below = [] if paged else [f"{key}/{name}" for name in repository.listing(key)]
        return [
            *(File(base_name(path), repository, repository.url, quote(encode(path))) for path in flat + below),
            *paged,
        ]

    def _linked(self, process: Process) -> list[File]:
        if self._flat is None:
            self._flat = [file for place in self._sources.find_links for file in self._at(process, place)]
        return self._flat

    def _at(self, process: Process, place: str) -> list[File]:
        path = local_path(place)
        if is_remote(place) or (process.fs.exists(path) and path.endswith((".html", ".htm"))):
            return self._read(process, OWN, lambda: OWN.page(process, place))
        if not process.fs.exists(path):
            self._warn_once(
                f"Location '{place}' is ignored: it is either a non-existing path or lacks a specific scheme."
            )
            return []
        paths = [inside(path, name) for name in process.fs.listdir(path)] if process.fs.is_dir(path) else [path]
        return [File(base_name(each), OWN, "", file_url(process, each)) for each in paths if each.endswith(ARCHIVES)]

    def _read(self, process: Process, origin: Origin, get: Callable[[], Page | None]) -> list[File]:
        try:
            return files_of(process, page, origin) if (page := get()) else []
        except Failure as failure:
            self._warn_once(str(failure))
            return []

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)


def _version_in(file_name: str, key: str) -> str | None:
    """If it is a file of that project."""
    suffix = next((suffix for suffix in ARCHIVES if file_name.endswith(suffix)), None)
    if suffix is None or len(file_name) > _LONGEST_NAME or "/" in file_name:
        return None
    if suffix == ".whl":
        name, version = [*file_name.split("-", 2), ""][:2]
    else:
        name, _, version = file_name.removesuffix(suffix).rpartition("-")
    return version if name == key or canonicalize_name(name) == key else None
