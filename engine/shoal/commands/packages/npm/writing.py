"""Makes the node_modules folders match a planned tree."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from shoal.commands.kit import Failure, inside, parent_of
from shoal.commands.packages.concurrency import concurrently
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.manifests import INSTALL_EVENTS, bins, strings, suits_platform, text
from shoal.commands.packages.npm.project import Npm
from shoal.commands.packages.npm.registry import is_native, suits_node
from shoal.commands.packages.npm.scripts import run_quietly
from shoal.commands.packages.npm.sources import Sources, manifest_in
from shoal.commands.packages.npm.tree import Node, Tree
from shoal.commands.packages.npm.versions import NODE_VERSION
from shoal.commands.packages.transaction import Transaction
from shoal.commands.packages.unpacking import Member
from shoal.kernel import Process

_BATCH = 64  # how many packages are held unpacked at a time
_STOOD_IN_FOR = ("unrs-resolver",)  # node has its own code for the native part of these
_BUILDERS = ("node-gyp ", "node-pre-gyp ", "prebuild-install", "cmake-js")


@dataclass(frozen=True, slots=True)
class Difference:
    """`wanted` is all that is to be there. `written` is new or changed, and `replaced` has the old one by its path."""

    wanted: set[Node]
    written: list[Node]
    replaced: dict[str, Node]
    removed: list[Node]


def omitted_kinds(npm: Npm) -> set[str]:
    settings = npm.settings
    kinds = set(settings.values("omit"))
    is_production = not kinds and npm.process.env.get("NODE_ENV") == "production"
    if settings.on("production", is_production) or settings.value("only") in ("prod", "production"):
        kinds.add("dev")
    if not settings.on("optional", True):
        kinds.add("optional")
    return kinds - {*settings.values("include"), *(["dev"] if settings.on("dev") else [])}


def _wanted(npm: Npm, tree: Tree) -> set[Node]:
    """Packages for other platforms stay in the lock file, and are not installed."""
    omitted, flags = omitted_kinds(npm), tree.flags()
    unfit = {node for node in tree.nodes() if not suits_platform(node.manifest)}
    wanted = tree.reachable(
        lambda node, edge: (
            edge.kind not in omitted and not ((found := node.resolve(edge.name)) in unfit and flags[found].optional)
        )
    )
    for node in sorted(wanted & unfit, key=str):
        if not npm.settings.on("force"):
            npm.process.call.note("needs-native", node.package_name)
            raise NpmError(
                "EBADPLATFORM", f"notsup Unsupported platform for {node}: no native program runs in this sandbox"
            )
    return wanted


def _is_same(tree: Tree, node: Node, old: Node) -> bool:
    if node.target is not None or old.target is not None:
        return node.real.path == old.real.path
    has_changed = node.integrity[:7] == old.integrity[:7] and node.integrity != old.integrity
    is_from_elsewhere = node.resolved != old.resolved and "file:" in (node.resolved[:5], old.resolved[:5])
    return (
        (node.package_name, node.version) == (old.package_name, old.version)
        and not has_changed
        and not is_from_elsewhere
    )


def compare(npm: Npm, tree: Tree, present: Tree) -> Difference:
    wanted = _wanted(npm, tree)
    old = {node.path: node for node in present.nodes() if not node.is_bundled}
    written: dict[Node, None] = {}
    for node in tree.nodes():
        if node in wanted and not node.is_bundled:
            if node.parent in written or node.path not in old or not _is_same(tree, node, old[node.path]):
                written[node] = None
    # The host's npm may have put native packages there, which the host still needs.
    kept = {node.path for node in tree.nodes() if node in wanted or not suits_platform(node.manifest)}
    replaced = {node.path: old[node.path] for node in written if node.path in old}
    return Difference(wanted, list(written), replaced, [node for path, node in old.items() if path not in kept])


def _runnable(member: Member) -> Member:
    """A first line that ends in a carriage return would name no program."""
    first, newline, rest = member.data.partition(b"\n")
    is_damaged = first.startswith(b"#!") and first.endswith(b"\r")
    return Member(first[:-1] + newline + rest if is_damaged else member.data, True)


class Writer:
    """`top_bin` is where the commands of the root's own packages go."""

    def __init__(self, npm: Npm, tree: Tree, sources: Sources, transaction: Transaction, top_bin: str) -> None:
        self._npm, self._tree, self._sources, self._transaction = npm, tree, sources, transaction
        self._top_bin = top_bin
        self._flags = tree.flags()

    def write(self, difference: Difference) -> None:
        for node in [*difference.removed, *difference.replaced.values()]:
            self._remove(node)
        process = self._npm.process
        for start in range(0, len(difference.written), _BATCH):
            batch, held = difference.written[start : start + _BATCH], process.reserved
            for node, files in zip(batch, concurrently(process, self._fetch, batch), strict=True):
                if files is None:
                    difference.wanted.discard(node)
                else:
                    self._put(node, files)
            process.release(process.reserved - held)
        nodes = [node for node in self._tree.nodes() if node in difference.wanted]
        if self._npm.settings.on("bin-links", True):
            self._link_commands(nodes)
        for node in self._dependencies_first({*difference.written} & difference.wanted):
            try:
                self._prepare(node)
            except Failure:
                if not self._flags[node].optional:
                    raise
                difference.wanted.discard(node)
                self._remove(node)

    def _bin_of(self, node: Node) -> str:
        holder = node.path.removesuffix(f"/node_modules/{node.name}") or "/"
        return self._top_bin if holder == self._tree.root.path else inside(holder, "node_modules/.bin")

    def _links_of(self, node: Node) -> Iterator[tuple[str, str]]:
        for name, file in bins({"name": node.name} | node.real.manifest).items():
            yield inside(self._bin_of(node), name), posixpath.relpath(inside(node.path, file), self._bin_of(node))

    def _remove(self, node: Node) -> None:
        files = self._npm.process.fs
        for link, target in self._links_of(node):
            if (inode := files.probe(link, False)) and inode.is_symlink and files.readlink(link) == target:
                self._transaction.remove(link)
        self._transaction.remove(node.path)
        for folder in (parent_of(node.path), self._bin_of(node)):
            self._transaction.prune(folder, inside(self._tree.root.path, "node_modules"))

    def _fetch(self, process: Process, node: Node) -> dict[str, Member] | None:
        try:
            return {} if node.target is not None else self._sources.files_of(process, node)
        except Failure:
            if self._flags[node].optional:
                return None
            raise

    def _put(self, node: Node, files: dict[str, Member]) -> None:
        if node.target is not None:
            self._transaction.remove(node.path)
            self._transaction.symlink(posixpath.relpath(node.target.path, parent_of(node.path)), node.path)
            return
        self._warn_of(node)
        own = manifest_in(self._npm.process, files, str(node))
        # A registry's short listing leaves these out.
        node.manifest = node.manifest | {key: own[key] for key in ("license", "scripts", "config") if key in own}
        node.manifest["bin"] = bins(own)
        if (
            "binding.gyp" in files
            and own.get("gypfile") is not False
            and not {*INSTALL_EVENTS[:2]} & {*strings(own, "scripts")}
        ):
            node.manifest["scripts"] = strings(own, "scripts") | {"install": "node-gyp rebuild"}
        commands = {path: _runnable(files[path]) for path in bins(node.manifest).values() if path in files}
        self._transaction.claim(node.path)
        self._transaction.write_all(node.path, files | commands)

    def _warn_of(self, node: Node) -> None:
        npm = self._npm
        if not suits_node(node.manifest):
            message = f"{node} needs node {node.manifest['engines']['node']}, and this is v{NODE_VERSION}"
            if npm.settings.on("engine-strict"):
                raise NpmError("EBADENGINE", f"engine Unsupported engine: {message}")
            npm.log("warn", f"EBADENGINE Unsupported engine: {message}")
        if notice := text(node.manifest, "deprecated"):
            npm.log("warn", f"deprecated {node}: {notice}")

    def _link_commands(self, nodes: list[Node]) -> None:
        """Where two packages have a command of one name, the first keeps it, and the project's own come first."""
        files = self._npm.process.fs
        for node in sorted(nodes, key=lambda each: each.name not in self._tree.root.edges):
            for link, target in self._links_of(node):
                file = posixpath.normpath(inside(parent_of(link), target))
                if (inode := files.probe(file)) is None or inode.is_dir:
                    continue
                if not inode.mode & 0o100:
                    self._transaction.write(file, files.read_bytes(file), executable=True)
                if not files.exists(link):
                    self._transaction.symlink(target, link)

    def _dependencies_first(self, nodes: set[Node]) -> list[Node]:
        order, seen = [], {self._tree.root}
        path = [(self._tree.root, iter(self._tree.root.edges))]
        while path:
            node, names = path[-1]
            if (name := next(names, None)) is None:
                order.append(path.pop()[0])
            elif (found := node.real.resolve(name)) is not None and found not in seen:
                seen.add(found)
                path.append((found, iter(found.real.edges)))
        return [node for node in order if node in nodes]

    def _lacks_its_program(self, node: Node) -> bool:
        """Such a package has an optional dependency for each platform, and its install script looks for one."""
        parts = [node.resolve(edge.name) for edge in node.edges.values() if edge.kind == "optional"]
        return sum(part is not None and not suits_platform(part.manifest) for part in parts) > 2

    def _prepare(self, node: Node) -> None:
        npm, manifest = self._npm, node.real.manifest
        if node.package_name in _STOOD_IN_FOR:
            return
        if self._lacks_its_program(node) or is_native(node.package_name, node.version):
            npm.log("warn", f"{node} is installed without its native part, which cannot run in this sandbox")
            return
        try:
            run_quietly(npm, node.real.path, manifest, [*INSTALL_EVENTS, *(["prepare"] if node.target else [])])
        except NpmError:
            scripts = " ".join(strings(manifest, "scripts").get(event, "") for event in INSTALL_EVENTS)
            if self._flags[node].optional or not any(builder in scripts for builder in _BUILDERS):
                raise
            npm.process.call.note("needs-native", node.package_name)
            remedy = "With --ignore-scripts, the rest is installed and that part is left unbuilt."
            raise NpmError(
                "ENOTSUP", f"{node} needs a native addon, which cannot run in this sandbox.\n{remedy}"
            ) from None
