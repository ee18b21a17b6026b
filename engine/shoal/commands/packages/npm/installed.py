"""The tree that is really in the node_modules folders."""

from __future__ import annotations

from collections.abc import Iterator

from shoal.commands.kit import inside
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.lockfile import HIDDEN
from shoal.commands.packages.npm.manifests import JsonFile, Manifest, bundled, read_manifest, table, text
from shoal.commands.packages.npm.project import Npm, workspaces
from shoal.commands.packages.npm.specs import is_name
from shoal.commands.packages.npm.tree import Node, Tree
from shoal.kernel import Inode, Process
from shoal.text.paths import within


def empty_tree(npm: Npm, root: str, manifest: Manifest) -> Tree:
    return Tree(npm.process, root, manifest, npm.home, workspaces(npm.process, root, manifest))


def installed_tree(npm: Npm, root: str, manifest: Manifest) -> Tree:
    process, tree = npm.process, empty_tree(npm, root, manifest)
    try:
        hidden = JsonFile.read(process, inside(root, HIDDEN))
    except NpmError:
        hidden = None
    records = table(hidden.data, "packages") if hidden else {}
    holders = [tree.root]
    for holder in holders:
        for name, path, inode in _entries(process, inside(holder.path, "node_modules")):
            own = _manifest_if_whole(process, path)
            if inode.is_symlink and process.fs.is_dir(path):
                is_new = (real := process.fs.realpath(path)) not in tree.tops
                target = tree.add(holder, Node(name, "", {}, target=tree.top_at(real, own))).real
                if is_new and within(real, root) and "/node_modules/" not in real[len(root) :]:
                    holders.append(target)
                continue
            node = Node(
                name, path, own, is_bundled=holder.is_bundled or (not holder.is_top and bool(bundled(holder.manifest)))
            )
            record = table(records, tree.location(node))
            if record and text(record, "version") == node.version:
                node.resolved, node.integrity = text(record, "resolved"), text(record, "integrity")
                node.is_bundled = bool(record.get("inBundle"))
            holders.append(tree.add(holder, node))
    return tree


def _manifest_if_whole(process: Process, folder: str) -> Manifest:
    """A damaged package has no version, and so is replaced."""
    try:
        return read_manifest(process, folder) or {}
    except (NpmError, OSError):
        return {}


def _entries(process: Process, folder: str, scope: str = "") -> Iterator[tuple[str, str, Inode]]:
    for name, inode in (
        sorted(process.fs.scandir(folder), key=lambda entry: entry[0]) if process.fs.is_dir(folder) else ()
    ):
        if name.startswith("@") and not scope:
            yield from _entries(process, inside(folder, name), f"{name}/")
        elif is_name(scope + name) and (inode.is_dir or inode.is_symlink):
            yield scope + name, inside(folder, name), inode
