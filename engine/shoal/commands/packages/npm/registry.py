"""What the policy's registries offer, and which version of it to take."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from shoal.commands.kit import Failure
from shoal.commands.packages.concurrency import concurrently
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.manifests import Manifest, parse_object, strings, table, text
from shoal.commands.packages.npm.project import Npm
from shoal.commands.packages.npm.specs import Spec, checked_name
from shoal.commands.packages.npm.versions import NODE_VERSION, in_order, is_range, satisfies, version_of
from shoal.commands.packages.repositories import Repository, check_allowed, repositories
from shoal.kernel import Process

_ABBREVIATED = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8"
_GROWTH = 4  # of a listing, once it is Python's objects
_VERSIONS_SHOWN = 8
# Tools that have become native programs, and from which version. An earlier one is taken where the range allows it.
_NATIVE_SINCE = {"typescript": ">=7.0.0-0"}


class Listing(NamedTuple):
    """What npm calls a packument."""

    repository: Repository
    data: Manifest

    @property
    def versions(self) -> Manifest:
        return table(self.data, "versions")


def suits_node(manifest: Manifest) -> bool:
    wanted = text(table(manifest, "engines"), "node")
    return not is_range(wanted) or satisfies(NODE_VERSION, wanted)


def is_native(name: str, version: str) -> bool:
    return name in _NATIVE_SINCE and satisfies(version.partition("-")[0], _NATIVE_SINCE[name])


class Registry:
    def __init__(self, npm: Npm, *, in_full: bool = False) -> None:
        self._npm, self._accept = npm, "application/json" if in_full else _ABBREVIATED
        self._repositories = repositories(npm.process, "npm")
        self._listings: dict[str, Listing | Failure] = {}
        self._has_warned = False

    def _sources(self, process: Process, name: str) -> list[Repository]:
        """Only the host chooses registries. A script's own setting can only narrow the choice."""
        settings, scope = self._npm.settings, name.partition("/")[0] if name.startswith("@") else ""
        if settings.on("offline"):
            raise NpmError("ENOTCACHED", f"{name} must be fetched, and --offline forbids that")
        check_allowed(process, "npm", checked_name(name))
        own = [each for each in self._repositories if scope and each.scope == scope]
        offered = own or [each for each in self._repositories if not each.scope]
        for_scope = settings.value(f"{scope}:registry") if scope else ""
        if not (asked := for_scope or settings.value("registry")):
            return offered
        if chosen := [each for each in offered if _host_of(str(each)) == _host_of(asked)]:
            return chosen
        if for_scope and not own:  # a public package of the same name would be a stranger's
            raise NpmError(
                "E403", f"cannot fetch {name}: {scope}:registry names a registry that this sandbox does not have"
            )
        if not self._has_warned:
            self._has_warned = True
            self._npm.log("warn", f"config {asked} is not one of this sandbox's registries, so its own are used")
        return offered

    def _fetch(self, process: Process, name: str) -> Listing | Failure:
        try:
            for repository in self._sources(process, name):
                if (page := repository.page(process, quote(name, safe="@"), self._accept)) is not None:
                    process.reserve(_GROWTH * len(page.body))
                    return Listing(repository, parse_object(process, page.body, f"listing of {name}"))
        except Failure as failure:
            return failure
        return NpmError("E404", f"404 Not Found - {name}\n404\n404  '{name}' is not in this registry.")

    def prefetch(self, names: Iterable[str]) -> None:
        """A failure is raised only if that listing turns out to be needed."""
        wanted = [name for name in dict.fromkeys(names) if name not in self._listings]
        self._listings.update(zip(wanted, concurrently(self._npm.process, self._fetch, wanted), strict=True))

    def listing(self, name: str, process: Process | None = None) -> Listing:
        if name not in self._listings:
            self._listings[name] = self._fetch(process or self._npm.process, name)
        if isinstance(found := self._listings[name], Failure):
            raise found
        return found

    def matching(self, spec: Spec) -> list[str]:
        """The versions that would do, newest first."""
        listing = self.listing(spec.name)
        tags = strings(listing.data, "dist-tags")
        if spec.kind == "tag":
            return [tags[spec.value]] if tags.get(spec.value) in listing.versions else []
        found = []
        for version in listing.versions:
            self._npm.process.tick()
            if satisfies(version, spec.value) or (spec.value == "*" and version == tags.get("latest")):
                found.append(version)
        return in_order(found)[::-1]

    def pick(self, spec: Spec) -> Manifest:
        """The one tagged "latest" if it will do, or else the newest. Those that can run here come first."""
        listing = self.listing(spec.name)
        preferred = strings(listing.data, "dist-tags").get(self._npm.settings.value("tag", "latest"), "")
        if spec.kind == "tag" and spec.value == "latest" and is_native(spec.name, preferred):
            spec = Spec("range", spec.name, "*")

        def merit(version: str) -> tuple[bool, bool, bool]:
            manifest = table(listing.versions, version)
            return not is_native(spec.name, version), suits_node(manifest), not manifest.get("deprecated")

        is_allowed = spec.kind == "range" and (spec.value == "*" or satisfies(preferred, spec.value))
        if is_allowed and preferred in listing.versions and all(merit(preferred)):
            best = preferred
        elif candidates := self.matching(spec):
            best = max(candidates, key=merit)
            if best != preferred and preferred in candidates and is_native(spec.name, preferred):
                self._npm.log("warn", f"{spec.name}@{preferred} is a native program, so {best} is taken instead")
        else:
            there = ", ".join(self.matching(Spec("range", spec.name, "*"))[:_VERSIONS_SHOWN]) or "none"
            message = (
                f"notarget No matching version found for {spec.name}@{spec.value}.\nnotarget The newest are: {there}"
            )
            raise NpmError("ETARGET", message)
        return table(listing.versions, best) | {"name": spec.name, "version": best}

    def download(self, process: Process, name: str, version: str) -> bytes:
        """A lock file's own URL is never used. Nearly every registry has the tarball at the usual path."""
        if name not in self._listings and version_of(version) is not None:
            path = f"{quote(name, safe='@/')}/-/{quote(name.rpartition('/')[2])}-{quote(version)}.tgz"
            for repository in self._sources(process, name)[:1]:
                if (page := repository.page(process, path)) is not None:
                    return page.body
        listing = self.listing(name, process)
        if not (url := text(table(table(listing.versions, version), "dist"), "tarball")):
            raise NpmError("ETARGET", f"notarget No matching version found for {name}@{version}.")
        return listing.repository.download(process, url)


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).netloc.rpartition("@")[2].lower()
    except ValueError:
        return ""
