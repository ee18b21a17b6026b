"""Completes a tree, so that every dependency is met. Each new package goes as near the top as it can."""

from __future__ import annotations

from collections import deque

from shoal.commands.kit import Failure
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.lockfile import name_order
from shoal.commands.packages.npm.manifests import Manifest, bundled, strings, table
from shoal.commands.packages.npm.project import Npm
from shoal.commands.packages.npm.sources import Sources
from shoal.commands.packages.npm.specs import Spec, parse_spec
from shoal.commands.packages.npm.tree import Edge, Node, Tree
from shoal.commands.packages.npm.versions import is_newer, satisfies

_DEEPEST = 64
_MOST_REPLACEMENTS = 20  # of one name in one folder, before it is nested instead
_NODE_BYTES = 2000
_ADVICE = "Fix the upstream dependency conflict, or retry this command with --force or --legacy-peer-deps."


def _rule_for(overrides: Manifest, name: str, version: str = "") -> object:
    for key, rule in overrides.items():
        if key == name or (version and key.startswith(f"{name}@") and satisfies(version, key[len(name) + 1 :])):
            return rule
    return None


class Overrides:
    """The project's "overrides". A nested rule holds for all that is first reached through the package it is under."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._rules = {tree.root: table(tree.root.manifest, "overrides")}

    def inherit(self, node: Node, asker: Node) -> None:
        if node not in self._rules and (outer := self._rules.get(asker)):
            own = _rule_for(outer, node.name, node.version)
            self._rules[node] = outer | own if isinstance(own, dict) else outer

    def applied(self, asker: Node, edge: Edge) -> Edge:
        root = self._tree.root
        rules = self._rules.get(asker) or self._rules[root]
        rule = _rule_for(rules, edge.name, edge.spec.value.lstrip("^~>="))
        wanted = rule.get(".") if isinstance(rule, dict) else rule
        if not isinstance(wanted, str) or edge.kind == "workspace":
            return edge
        if wanted.startswith("$"):
            if wanted[1:] not in root.edges:
                raise NpmError("", f"Unable to resolve reference {wanted}")
            wanted = root.edges[wanted[1:]].wanted
        if asker is root and wanted != edge.wanted:
            raise NpmError("EOVERRIDE", f"Override for {edge.name}@{edge.wanted} conflicts with direct dependency")
        return edge._replace(wanted=wanted, spec=parse_spec(edge.name, wanted, root.path, self._tree.home))


class Planner:
    """With `stays_apart`, as for global packages, nothing is shared between the root's own dependencies."""

    def __init__(self, npm: Npm, tree: Tree, sources: Sources, *, stays_apart: bool = False) -> None:
        self._npm, self._tree, self._sources, self._stays_apart = npm, tree, sources, stays_apart
        self._overrides = Overrides(tree)
        self._ignores_peers = npm.settings.on("legacy-peer-deps")
        self._waiting: deque[Node] = deque([tree.root])
        self._seen = {tree.root}
        self._replacements: dict[str, int] = {}

    def edges_of(self, node: Node) -> list[Edge]:
        inside = [] if node.is_top else bundled(node.manifest)
        edges = [self._overrides.applied(node, edge) for edge in node.edges.values() if edge.name not in inside]
        kept = [edge for edge in edges if not (edge.is_peer and self._ignores_peers)]
        return [] if node.is_bundled else sorted(kept, key=lambda edge: name_order(edge.name))

    def is_met(self, node: Node, edge: Edge) -> bool:
        found = node.resolve(edge.name)
        return edge.kind == "peerOptional" if found is None else self._tree.meets(found, edge.spec)

    def unmet(self) -> list[tuple[Node, Edge]]:
        """What `complete` would have to see to, but for optional packages that are absent."""
        found = []
        while self._waiting:
            node = self._waiting.popleft()
            for edge in self.edges_of(node):
                self._npm.process.tick()
                if self.is_met(node, edge):
                    self._follow(node, edge)
                elif not edge.is_optional and not (edge.is_peer and node.resolve(edge.name)):
                    found.append((node, edge))
        return found

    def complete(self) -> None:
        while self._waiting:
            wave = [node for node in self._waiting if self._tree.holds(node)]
            self._waiting.clear()
            self._prefetch([edge for node in wave for edge in self.edges_of(node) if not self.is_met(node, edge)])
            for node in sorted(wave, key=lambda each: (each.path.count("/node_modules/"), name_order(each.path))):
                for edge in self.edges_of(node):
                    self._npm.process.tick()
                    if self._tree.holds(node):
                        self._meet(node, edge)
                        self._follow(node, edge)
        self._tree.prune()

    def _prefetch(self, edges: list[Edge]) -> None:
        self._sources.registry.prefetch(edge.spec.name for edge in edges if edge.spec.is_of_registry)

    def _follow(self, node: Node, edge: Edge) -> None:
        if (found := node.resolve(edge.name)) is not None and found.real not in self._seen:
            self._seen.add(found.real)
            self._overrides.inherit(found.real, node)
            self._waiting.append(found.real)

    def _meet(self, node: Node, edge: Edge) -> None:
        if self.is_met(node, edge):
            return
        try:
            candidate = self._candidate(node, edge)
        except Failure:
            if edge.is_optional:
                return
            raise
        if (holder := self._best_holder(node, edge, candidate)) is None:
            self._report_conflict(node, edge)
        else:
            self._place(holder, candidate, node)

    def _candidate(self, node: Node, edge: Edge) -> Node:
        """A peer is shared with the package above, so a version that both can use is best."""
        above = node.parent.edges.get(edge.name) if edge.is_peer and node.parent else None
        if above is not None and above.spec.kind == edge.spec.kind == "range":
            shared = [each for each in self._sources.registry.matching(above.spec) if satisfies(each, edge.spec.value)]
            if shared:
                return self._sources.candidate(edge.name, Spec("range", above.spec.name, " || ".join(shared[:50])))
        return self._sources.candidate(edge.name, edge.spec)

    def _place(self, holder: Node, candidate: Node, asker: Node) -> None:
        if holder.path.count("/node_modules/") >= _DEEPEST:
            raise NpmError(
                "ELOOP", f"{candidate} would be nested more than {_DEEPEST} deep: the dependencies never settle"
            )
        self._npm.process.reserve(_NODE_BYTES + 200 * len(candidate.manifest))
        replaces = candidate.name in holder.children
        self._tree.add(holder, candidate)
        self._overrides.inherit(candidate, asker)
        if replaces:
            self._replacements[candidate.path] = self._replacements.get(candidate.path, 0) + 1
            self._waiting += [each for each in self._tree.askers(candidate.name) if each in self._seen]
            self._waiting += [each for each in candidate.descendants() if each in self._seen]
        # Its peers are placed now, before anything else can take their names.
        for edge in self.edges_of(candidate):
            if edge.kind == "peer" and candidate.resolve(edge.name) is None:
                self._meet(candidate, edge)

    def _best_holder(self, node: Node, edge: Edge, candidate: Node) -> Node | None:
        holders = list(node.lineage())[1 if edge.is_peer and not node.is_top else 0 :]
        if self._stays_apart and len(holders) > 1:
            holders.pop()
        best = None
        for holder in holders:
            is_own = holder is node and not (edge.is_peer and node.parent)
            if not is_own and not self._can_hold(holder, candidate, node):
                break
            # A peer must not be nested in a package for which it is a peer too, so such a package is passed over.
            is_its_peer = not holder.is_top and candidate.name in holder.edges and holder.edges[candidate.name].is_peer
            if best is None or (not is_its_peer and self._suits_peers(holder, candidate)):
                best = holder
            if candidate.name in holder.children:
                break
        return best

    def _can_hold(self, holder: Node, candidate: Node, node: Node) -> bool:
        """Whether all who would find it there could use it."""
        name, present = candidate.name, holder.children.get(candidate.name)
        if present is not None:
            is_wanted = node.edges[name].is_peer or is_newer(candidate.version, present.version)
            if not is_wanted or present.is_bundled or self._replacements.get(present.path, 0) >= _MOST_REPLACEMENTS:
                return False
        before = holder.resolve(name)
        for asker in self._tree.askers(name):
            self._npm.process.tick()
            if holder in asker.lineage() and asker.resolve(name) is before:
                edge = self._overrides.applied(asker, asker.edges[name])
                can_nest = asker is not holder and not edge.is_peer and not self.is_met(asker, edge)
                if not (self._tree.meets(candidate, edge.spec) or can_nest or (edge.is_peer and self._ignores_peers)):
                    return False
        return True

    def _suits_peers(self, holder: Node, candidate: Node) -> bool:
        for name, wanted in () if self._ignores_peers else strings(candidate.manifest, "peerDependencies").items():
            found = holder.resolve(name)
            if found is not None and not self._tree.meets(found, parse_spec(name, wanted, holder.path)):
                return False
        return True

    def _report_conflict(self, node: Node, edge: Edge) -> None:
        """As for npm, it is an error only among the project's own dependencies."""
        settings, found = self._npm.settings, node.resolve(edge.name)
        lines = [f"Found: {found}"] if found else []
        lines.append(f'Could not resolve dependency:\n{edge.kind} {edge.name}@"{edge.wanted}" from {node}')
        is_direct = any(asker.is_top and asker.resolve(node.name) is node for asker in self._tree.askers(node.name))
        if (is_direct or settings.on("strict-peer-deps")) and not settings.on("force"):
            raise NpmError("ERESOLVE", "\n".join(["ERESOLVE unable to resolve dependency tree\n", *lines, "", _ADVICE]))
        self._npm.log("warn", "\n".join(["ERESOLVE overriding peer dependency", *lines]))
