"""A tree of packages, laid out as it is in node_modules folders, and the dependencies between them."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from shoal.commands.kit import inside, parent_of
from shoal.commands.packages.npm.manifests import DEPENDENCY_FIELDS, Manifest, strings, table, text
from shoal.commands.packages.npm.specs import Spec, checked_name, parse_spec
from shoal.commands.packages.npm.versions import satisfies
from shoal.text.budget import Budget
from shoal.text.paths import normal, within


class Edge(NamedTuple):
    """`kind` is a key of `DEPENDENCY_FIELDS`, "peerOptional" or "workspace". `wanted` is the text as it was written."""

    name: str
    kind: str
    wanted: str
    spec: Spec

    @property
    def is_peer(self) -> bool:
        return self.kind in ("peer", "peerOptional")

    @property
    def is_optional(self) -> bool:
        return self.kind in ("optional", "peerOptional")


@dataclass(eq=False, slots=True)
class Node:
    """A package in a node_modules folder, a link there, or a top: the project, or a folder that a link leads to.

    `parent` is where Node looks next for a name. `resolved` is where it came from, as a lock file has it, if known.
    """

    name: str
    path: str
    manifest: Manifest
    parent: Node | None = None
    is_top: bool = False
    target: Node | None = None
    resolved: str = ""
    integrity: str = ""
    is_bundled: bool = False
    children: dict[str, Node] = field(default_factory=dict)
    edges: dict[str, Edge] = field(default_factory=dict)

    @property
    def real(self) -> Node:
        return self.target or self

    @property
    def version(self) -> str:
        return text(self.real.manifest, "version")

    @property
    def package_name(self) -> str:
        return text(self.real.manifest, "name") or self.name

    def __str__(self) -> str:
        return f"{self.package_name}@{self.version}"

    def lineage(self) -> Iterator[Node]:
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent

    def resolve(self, name: str) -> Node | None:
        return next((node.children[name] for node in self.lineage() if name in node.children), None)

    def descendants(self) -> list[Node]:
        found = list(self.children.values())
        for node in found:
            found += node.children.values()
        return found


class Flags(NamedTuple):
    """Each says that the package is needed only as that kind of dependency."""

    dev: bool
    optional: bool
    dev_or_optional: bool
    peer: bool


class Tree:
    def __init__(self, budget: Budget, path: str, manifest: Manifest, home: str, workspaces: dict[str, str]) -> None:
        self._budget, self.home, self.workspaces = budget, home, workspaces
        self.root = Node(text(manifest, "name") or posixpath.basename(path), path, manifest, is_top=True)
        self.tops = {path: self.root}
        self._askers: dict[str, list[Node]] = {}
        self.read_edges(self.root)

    def location(self, node: Node) -> str:
        return "" if node is self.root else posixpath.relpath(node.path, self.root.path)

    def source_of(self, node: Node) -> str:
        """The absolute path of the tarball that it came from, or else its `resolved`."""
        return normal(self.root.path, node.resolved[5:]) if node.resolved.startswith("file:") else node.resolved

    def read_edges(self, node: Node) -> None:
        """The dependencies of a folder outside the project are its own affair."""
        folder = parent_of(self.source_of(node)) if node.resolved.startswith("file:") else node.path
        node.edges = {}
        for kind, key in DEPENDENCY_FIELDS.items():
            if (kind != "dev" or node.is_top) and within(node.path, self.root.path):
                for name, wanted in strings(node.manifest, key).items():
                    self._budget.tick()
                    is_optional = kind == "peer" and table(table(node.manifest, "peerDependenciesMeta"), name).get(
                        "optional"
                    )
                    spec = parse_spec(checked_name(name), wanted, folder, self.home)
                    node.edges[name] = Edge(name, "peerOptional" if is_optional else kind, wanted, spec)
        for name, path in self.workspaces.items() if node is self.root else ():
            node.edges[name] = Edge(checked_name(name), "workspace", f"file:{path}", Spec("folder", name, path))
        for name in node.edges:
            self._askers.setdefault(name, []).append(node)

    def top_at(self, path: str, manifest: Manifest) -> Node:
        if path not in self.tops:
            parent = self.root if within(path, self.root.path) else None
            self.tops[path] = Node(text(manifest, "name") or posixpath.basename(path), path, manifest, parent, True)
            self.read_edges(self.tops[path])
        return self.tops[path]

    def add(self, holder: Node, node: Node) -> Node:
        """What it replaces hands over its own node_modules."""
        old = holder.children.get(node.name)
        node.parent, node.path = holder, inside(holder.path, f"node_modules/{node.name}")
        holder.children[node.name] = node
        if old is not None and node.target is None:
            node.children = {name: child for name, child in old.children.items() if not child.is_bundled}
            for child in node.children.values():
                child.parent = node
        self.read_edges(node)
        return node

    def holds(self, node: Node) -> bool:
        return all(
            each.is_top or (each.parent and each.parent.children.get(each.name) is each) for each in node.lineage()
        )

    def askers(self, name: str) -> list[Node]:
        """The packages that depend on this name."""
        return [node for node in dict.fromkeys(self._askers.get(name, ())) if name in node.edges and self.holds(node)]

    def nodes(self) -> list[Node]:
        """All but the tops, each after the one that holds it."""
        return [node for top in self.tops.values() for node in top.descendants()]

    def meets(self, node: Node, spec: Spec) -> bool:
        if spec.kind == "folder":
            return node.target is not None and node.target.path == spec.value
        if spec.kind in ("tarball", "url"):
            return self.source_of(node) == spec.value
        if spec.kind == "range":
            is_named = node.package_name == spec.name or node.name == spec.name
            return is_named and (spec.value == "*" or satisfies(node.version, spec.value))
        return spec.kind != "unknown"

    def reachable(self, follows: Callable[[Node, Edge], bool] = lambda node, edge: True) -> set[Node]:
        """An optional peer is no reason to keep a package."""
        found = {self.root}
        waiting = [self.root]
        while waiting:
            self._budget.tick()
            node = waiting.pop()
            edges = [edge for edge in node.edges.values() if edge.kind != "peerOptional" and follows(node, edge)]
            bundle = [child for child in node.children.values() if child.is_bundled]
            for other in [node.target, *bundle, *(node.resolve(edge.name) for edge in edges)]:
                if other is not None and other not in found:
                    found.add(other)
                    waiting.append(other)
        return found

    def prune(self) -> None:
        needed = self.reachable()
        self.tops = {path: top for path, top in self.tops.items() if top in needed}
        for holder in [*self.tops.values(), *self.nodes()]:
            holder.children = {name: child for name, child in holder.children.items() if child in needed}

    def flags(self) -> dict[Node, Flags]:
        def without(*kinds: str) -> set[Node]:
            return self.reachable(lambda node, edge: edge.kind not in kinds)

        needed = [without("dev"), without("optional"), without("dev", "optional"), without("peer")]
        return {node: Flags(*(node not in each for each in needed)) for node in [*self.tops.values(), *self.nodes()]}
