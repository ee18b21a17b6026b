"""Where packages come from: a registry, a URL, a tarball or a folder."""

from __future__ import annotations

import base64
import hashlib
import posixpath

from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.manifests import Manifest, parse_object, read_manifest, table, text
from shoal.commands.packages.npm.project import Npm
from shoal.commands.packages.npm.registry import Registry
from shoal.commands.packages.npm.specs import Spec
from shoal.commands.packages.npm.tree import Node, Tree
from shoal.commands.packages.repositories import fetch_url
from shoal.commands.packages.unpacking import Member, unpack, without_top_folder
from shoal.kernel import Process

_ALGORITHMS = ("sha512", "sha384", "sha256", "sha1")  # the strongest first
_NO_GIT = "is in a git repository, which this npm cannot fetch. Clone it, and install the folder."


def integrity_of(data: bytes, algorithm: str = "sha512") -> str:
    return f"{algorithm}-{base64.b64encode(hashlib.new(algorithm, data).digest()).decode()}"


def _check_integrity(node: Node, data: bytes) -> None:
    claims = [claim.partition("?")[0] for claim in node.integrity.split()]
    algorithm = next((each for each in _ALGORITHMS if any(claim.startswith(f"{each}-") for claim in claims)), None)
    if algorithm is not None and (actual := integrity_of(data, algorithm)) not in claims:
        raise NpmError("EINTEGRITY", f"{node}: integrity checksum failed: wanted {node.integrity} but got {actual}.")


def _claimed_integrity(manifest: Manifest) -> str:
    dist = table(manifest, "dist")
    try:
        old = bytes.fromhex(text(dist, "shasum"))
    except ValueError:
        old = b""
    return text(dist, "integrity") or (f"sha1-{base64.b64encode(old).decode()}" if old else "")


def manifest_in(process: Process, files: dict[str, Member], what: str) -> Manifest:
    if "package.json" not in files:
        raise NpmError("ENOENT", f"enoent {what} holds no package.json", 254)
    return parse_object(process, files["package.json"].data, f"package.json of {what}")


class Sources:
    def __init__(self, npm: Npm, tree: Tree) -> None:
        self._process, self._tree = npm.process, tree
        self.registry = Registry(npm)
        self._archives: dict[str, bytes] = {}

    def candidate(self, name: str, spec: Spec) -> Node:
        """The package that would meet `spec`, not yet in the tree. With no `name`, it takes its own."""
        process, tree = self._process, self._tree
        if spec.is_of_registry:
            manifest = self.registry.pick(spec)
            return Node(name, "", manifest, integrity=_claimed_integrity(manifest))
        if spec.kind == "git":
            raise NpmError("EUNSUPPORTEDPROTOCOL", f"{spec.value} {_NO_GIT}")
        if spec.kind == "unknown":
            raise NpmError("EUNSUPPORTEDPROTOCOL", f'Unsupported URL Type or tag name "{spec.value}" for {spec.name}')
        if spec.kind == "folder":
            if (own := read_manifest(process, spec.value)) is None:
                raise NpmError("ENOENT", f"enoent Could not read package.json in {spec.value}", 254)
            target = tree.top_at(spec.value, own)
            return Node(name or target.name, "", {}, target=target)
        archive = self._archive(process, spec.value)
        manifest = manifest_in(process, without_top_folder(unpack(process, spec.value, archive)), spec.value)
        resolved = spec.value if spec.kind == "url" else f"file:{posixpath.relpath(spec.value, tree.root.path)}"
        return Node(name or text(manifest, "name"), "", manifest, resolved=resolved, integrity=integrity_of(archive))

    def _archive(self, process: Process, place: str) -> bytes:
        if place not in self._archives:
            self._archives[place] = process.fs.read_bytes(place) if place.startswith("/") else fetch_url(process, place)
            process.reserve(len(self._archives[place]))
        return self._archives[place]

    def files_of(self, process: Process, node: Node) -> dict[str, Member]:
        place = self._tree.source_of(node)
        if place.startswith("git"):
            raise NpmError("EUNSUPPORTEDPROTOCOL", f"{node.name} {_NO_GIT}")
        is_asked_by_url = any(asker.edges[node.name].spec.value == place for asker in self._tree.askers(node.name))
        if place.startswith("/") or is_asked_by_url:
            archive = self._archive(process, place)
        else:
            archive = self.registry.download(process, node.package_name, node.version)
        _check_integrity(node, archive)
        node.integrity = node.integrity or integrity_of(archive)
        return without_top_folder(unpack(process, str(node), archive))
