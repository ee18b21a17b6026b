"""ls and explain: what is installed, and why."""

from __future__ import annotations

import posixpath
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from shoal.commands.kit import say
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.installed import empty_tree, installed_tree
from shoal.commands.packages.npm.installing import global_tree
from shoal.commands.packages.npm.lockfile import find_lock, load_lock, name_order
from shoal.commands.packages.npm.manifests import Manifest, as_json, read_manifest, text
from shoal.commands.packages.npm.planning import Overrides
from shoal.commands.packages.npm.project import Npm
from shoal.commands.packages.npm.specs import split_argument
from shoal.commands.packages.npm.tree import Edge, Node, Tree
from shoal.commands.packages.npm.versions import satisfies
from shoal.commands.packages.npm.writing import omitted_kinds


@dataclass(slots=True)
class Row:
    """One line of the tree. `node` is `None` for what is missing."""

    name: str
    node: Node | None
    label: str
    problem: str = ""
    below: list[Row] = field(default_factory=list)


def present_tree(npm: Npm) -> Tree:
    if npm.is_global:
        return global_tree(npm)
    manifest = read_manifest(npm.process, npm.root) or {}
    if not npm.settings.on("package-lock-only"):
        return installed_tree(npm, npm.root, manifest)
    tree = empty_tree(npm, npm.root, manifest)
    if lock := find_lock(npm.process, npm.root):
        load_lock(npm.process, tree, lock)
    return tree


def _label(node: Node) -> str:
    return f"{node.name}@{node.version}" if node.name == node.package_name else f"{node.name}@npm:{node}"


def _asker_name(tree: Tree, node: Node) -> str:
    return "the root project" if node is tree.root else tree.location(node)


def _row(tree: Tree, asker: Node, edge: Edge, is_repeat: bool) -> Row:
    if (node := asker.resolve(edge.name)) is None:
        wanted = f"{edge.name}@{edge.wanted}"
        if edge.is_optional:
            return Row(edge.name, None, f"UNMET OPTIONAL DEPENDENCY {wanted}")
        return Row(edge.name, None, f"UNMET DEPENDENCY {wanted}", f"missing: {wanted}, required by {asker}")
    row = Row(edge.name, node, _label(node) + (" deduped" if is_repeat else ""))
    if not tree.meets(node, edge.spec):
        row.label += f' invalid: "{edge.wanted}" from {_asker_name(tree, asker)}'
        row.problem = f"invalid: {node} {node.path}"
    if node.target is not None:
        row.label += f" -> ./{posixpath.relpath(node.target.path, tree.root.path)}"
    return row


def _rows(npm: Npm, tree: Tree, depth: float) -> Row:
    """Breadth first, so that a package is spelled out where it is nearest the top."""
    overrides, omitted, needed = Overrides(tree), omitted_kinds(npm), tree.reachable()
    top = Row(tree.root.name, tree.root, "")
    waiting, seen = deque([(top, tree.root, 0)]), set[Node]()
    while waiting:
        row, asker, level = waiting.popleft()
        for edge in asker.edges.values():
            npm.process.tick()
            node = asker.resolve(edge.name)
            if edge.kind in omitted or (node is None and edge.is_optional and depth == 0):
                continue
            row.below.append(_row(tree, asker, overrides.applied(asker, edge), node in seen))
            if node is not None and node not in seen:
                seen.add(node)
                overrides.inherit(node.real, asker)
                if level < depth + (edge.kind == "workspace"):
                    waiting.append((row.below[-1], node.real, level + 1))
        for node in (
            child for child in asker.children.values() if child not in needed and child.name not in asker.edges
        ):
            row.below.append(Row(node.name, node, f"{_label(node)} extraneous"))
        row.below.sort(key=lambda each: name_order(each.name))
    return top


def _is_asked_for(node: Node | None, arguments: list[str]) -> bool:
    requests = map(split_argument, arguments)
    return node is not None and any(
        name in (node.name, node.package_name) and (not wanted or satisfies(node.version, wanted))
        for name, wanted in requests
    )


def _keep_matching(row: Row, arguments: list[str]) -> bool:
    row.below = [each for each in row.below if _keep_matching(each, arguments)]
    return bool(row.below) or _is_asked_for(row.node, arguments)


def _all_rows(row: Row) -> Iterator[Row]:
    yield row
    for each in row.below:
        yield from _all_rows(each)


def _drawn(row: Row, margin: str = "") -> Iterator[str]:
    for each in row.below:
        is_last = each is row.below[-1]
        yield f"{margin}{'└' if is_last else '├'}─{'┬' if each.below else '─'} {each.label}"
        yield from _drawn(each, margin + ("  " if is_last else "│ "))


def _as_data(row: Row) -> Manifest:
    data: Manifest = {"missing": True} if row.node is None and row.problem else {}
    if row.node is not None and row.node.version:
        data["version"] = row.node.version
    if row.node is not None and (row.node.resolved or row.node.target):
        data["resolved"] = row.node.resolved or f"file:{posixpath.relpath(row.node.real.path, row.node.path)}"
    if row.problem:
        data["problems"] = [row.problem]
    return data | ({"dependencies": {each.name: _as_data(each) for each in row.below}} if row.below else {})


def ls(npm: Npm, arguments: list[str]) -> int:
    """List the installed packages."""
    settings, tree = npm.settings, present_tree(npm)
    given = settings.value("depth")
    depth = int(given[:9]) if given.isdecimal() else float("inf") if given or arguments or settings.on("all") else 0
    top = _rows(npm, tree, depth)
    if not npm.is_global and (chosen := npm.chosen_packages()) != [npm.root]:
        top.below = [row for row in top.below if row.node is not None and row.node.real.path in chosen]
    if arguments:
        _keep_matching(top, arguments)
    if settings.on("json"):
        data = _as_data(top)
        say(
            npm.process, as_json({key: data.pop(key) for key in ["version"] if key in data} | {"name": top.name} | data)
        )
    elif settings.on("parseable"):
        nodes = [
            row.node for row in _all_rows(top) if row.node and (not arguments or _is_asked_for(row.node, arguments))
        ]
        say(npm.process, "\n".join(dict.fromkeys(node.path for node in nodes)))
    else:
        title = f"{tree.root} {tree.root.path}" if text(tree.root.manifest, "name") else tree.root.path
        say(npm.process, "\n".join([title, *(list(_drawn(top)) or ["└── (empty)"]), ""]))
    if problems := dict.fromkeys(row.problem for row in _all_rows(top) if row.problem):
        raise NpmError("ELSPROBLEMS", "\n".join(problems))
    return 1 if arguments and not top.below else 0


def _reasons(npm: Npm, tree: Tree, node: Node, margin: str, seen: set[Node]) -> Iterator[str]:
    seen.add(node)
    for asker in tree.askers(node.name):
        npm.process.tick()
        if asker.resolve(node.name) is node:
            edge = asker.edges[node.name]
            kind = "" if edge.kind == "prod" else f"{edge.kind} "
            source = "the root project" if asker is tree.root else asker
            yield f'{margin}{kind}{edge.name}@"{edge.wanted}" from {source}'
            if asker is not tree.root:
                yield margin + tree.location(asker)
                yield from () if asker in seen else _reasons(npm, tree, asker, f"{margin}  ", seen)


def explain(npm: Npm, arguments: list[str]) -> int:
    """Show what needs an installed package."""
    tree = present_tree(npm)
    if not (nodes := [node for node in tree.nodes() if _is_asked_for(node, arguments)]):
        raise NpmError("", f"No dependencies found matching {', '.join(arguments)}")
    parts = [
        [f"{node.name}@{node.version}", tree.location(node), *_reasons(npm, tree, node, "  ", set())] for node in nodes
    ]
    say(npm.process, "\n\n".join("\n".join(part) for part in parts))
    return 0
