"""package-lock.json, to a tree and back. Versions 1 to 3 are read, and version 3 is written."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from shoal.commands.kit import inside
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.manifests import (
    DEPENDENCY_FIELDS,
    INSTALL_EVENTS,
    JsonFile,
    Manifest,
    bins,
    bundled,
    read_manifest,
    strings,
    table,
    text,
)
from shoal.commands.packages.npm.specs import is_name
from shoal.commands.packages.npm.tree import Flags, Node, Tree
from shoal.kernel import Process
from shoal.text.paths import normal

HIDDEN = "node_modules/.package-lock.json"  # what is really there, which may be less
_COPIED = (
    *DEPENDENCY_FIELDS.values(),
    *("peerDependenciesMeta", "engines", "os", "cpu", "libc", "license", "deprecated", "funding", "workspaces"),
)
_PUNCTUATION = {ord(mark): index for index, mark in enumerate("_-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$", 1)}
_FIRST = ("name", "version", "lockfileVersion", "resolved", "integrity", "requires", "packages", "dependencies")


def find_lock(process: Process, root: str) -> JsonFile | None:
    shrinkwrap = JsonFile.read(process, inside(root, "npm-shrinkwrap.json"))
    return shrinkwrap or JsonFile.read(process, inside(root, "package-lock.json"))


def _old_entries(dependencies: Manifest, holder: str = "") -> Iterator[tuple[str, Manifest]]:
    for name in dependencies:
        old, location = table(dependencies, name), f"{holder}node_modules/{name}"
        version = text(old, "version")
        entry: Manifest = {key: old[key] for key in ("resolved", "integrity") if key in old}
        if version.startswith("npm:"):
            entry["name"], _, version = version[4:].rpartition("@")
        if ":" not in version:  # what came from a file or a URL is looked up again
            needs = "optionalDependencies" if old.get("optional") else "dependencies"
            yield location, {**entry, "version": version, needs: table(old, "requires"), "inBundle": old.get("bundled")}
            yield from _old_entries(table(old, "dependencies"), f"{location}/")


def load_lock(process: Process, tree: Tree, lock: JsonFile) -> None:
    """A linked folder's dependencies are read from its own package.json, which may have changed."""
    entries = table(lock.data, "packages") or dict(_old_entries(table(lock.data, "dependencies")))
    holders = {"": tree.root}
    for location in entries:
        process.tick()
        path = normal(tree.root.path, location)
        if location and "node_modules" not in location.split("/") and (own := read_manifest(process, path)) is not None:
            holders[location] = tree.top_at(path, own)
    for location in sorted(entries, key=len):
        process.tick()
        entry = table(entries, location)
        start, found, name = f"/{location}".rpartition("/node_modules/")
        if not found or (holder := holders.get(start[1:])) is None:
            continue
        if not is_name(name):
            raise NpmError("EINVALIDPACKAGENAME", f'Invalid package name "{name}" in {lock.path}')
        if not entry.get("link"):
            node = Node(name, "", entry, resolved=text(entry, "resolved"), integrity=text(entry, "integrity"))
            node.is_bundled = bool(entry.get("inBundle")) and not holder.is_top
            holders[location] = tree.add(holder, node)
        elif (target := holders.get(text(entry, "resolved"))) is not None and target.is_top:
            tree.add(holder, Node(name, "", {}, target=target))


def _entry(tree: Tree, node: Node, flags: Flags) -> Manifest:
    if node.target is not None:
        return {"resolved": tree.location(node.target), "link": True}
    manifest = node.manifest
    has_script = manifest.get("hasInstallScript") or any(
        event in strings(manifest, "scripts") for event in INSTALL_EVENTS
    )
    is_renamed = node is tree.root or not node.path.endswith(f"/{node.package_name}")
    entry = {key: manifest.get(key) for key in _COPIED if node.is_top or key != "devDependencies"}
    entry |= {
        "name": text(manifest, "name") if is_renamed else "",
        "version": node.version,
        "resolved": node.resolved,
        "integrity": node.integrity,
        "bin": bins({"name": node.name} | manifest),
        "bundleDependencies": bundled(manifest),
        "hasInstallScript": bool(has_script),
        "inBundle": node.is_bundled,
        "dev": flags.dev,
        "optional": flags.optional,
        "devOptional": flags.dev_or_optional and not flags.dev and not flags.optional,
        "peer": flags.peer,
    }
    optional = table(manifest, "optionalDependencies")
    entry["dependencies"] = {
        name: each for name, each in table(manifest, "dependencies").items() if name not in optional
    }
    if isinstance(entry["funding"], str):
        entry["funding"] = {"url": entry["funding"]}
    return _in_order({key: value for key, value in entry.items() if value})


def name_order(name: str) -> tuple[str, str]:
    """npm sorts by `localeCompare`: punctuation has its own order, and capitals count only as a last resort."""
    return name.lower().translate(_PUNCTUATION), name.swapcase()


def _in_order(entry: Manifest) -> Manifest:
    """npm's order, which keeps a shared lock file's diffs short: plain values first, and then objects."""

    def rank(key: str) -> tuple[bool, int, tuple[str, str]]:
        return isinstance(entry[key], dict), _FIRST.index(key) if key in _FIRST else len(_FIRST), name_order(key)

    return {
        key: _in_order(value) if isinstance(value := entry[key], dict) else value for key in sorted(entry, key=rank)
    }


def lock_data(tree: Tree, only: Collection[Node] | None = None) -> Manifest:
    flags = {node: each for node, each in tree.flags().items() if only is None or node in only}
    entries = {tree.location(node): _entry(tree, node, each) for node, each in flags.items()}
    return {
        "name": tree.root.name,
        **({"version": tree.root.version} if tree.root.version else {}),
        "lockfileVersion": 3,
        "requires": True,
        "packages": {location: entries[location] for location in sorted(entries, key=name_order)},
    }
