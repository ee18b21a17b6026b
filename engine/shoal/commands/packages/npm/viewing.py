"""view and outdated: what the registry has."""

from __future__ import annotations

from shoal.commands.kit import say
from shoal.commands.packages.npm.editing import field_at
from shoal.commands.packages.npm.listing import present_tree
from shoal.commands.packages.npm.lockfile import name_order
from shoal.commands.packages.npm.manifests import Manifest, as_json, identity, require_manifest, strings, table, text
from shoal.commands.packages.npm.project import Npm
from shoal.commands.packages.npm.registry import Listing, Registry
from shoal.commands.packages.npm.specs import Spec, checked_name, parse_spec, split_argument
from shoal.commands.packages.npm.versions import in_order


def _description(listing: Listing, version: str) -> Manifest:
    """The address of the tarball is left out, since a registry's path can hold a token."""
    own = table(listing.versions, version)
    versions = in_order(listing.versions)
    dist = {
        key: value
        for key, value in table(own, "dist").items()
        if key in ("integrity", "shasum", "unpackedSize", "fileCount")
    }
    return (
        {key: value for key, value in listing.data.items() if key not in ("readme", "_attachments")}
        | {"versions": versions}
        | own
        | {"dist": dist}
    )


def _summary(package: Manifest) -> str:
    needs = strings(package, "dependencies")
    facts = [
        identity(package),
        text(package, "license") or "Proprietary",
        f"deps: {len(needs) or 'none'}",
        f"versions: {len(package['versions'])}",
    ]
    lines = ["", " | ".join(facts), *filter(None, [text(package, "description"), text(package, "homepage")])]
    for title, entries in (("dependencies", needs), ("dist-tags", strings(package, "dist-tags"))):
        if entries:
            lines += ["", f"{title}:", *(f"{name}: {value}" for name, value in entries.items())]
    return "\n".join(lines)


def _shown(value: object) -> str:
    return value if isinstance(value, str) else as_json(value)


def view(npm: Npm, words: list[str]) -> int:
    """Show a registry's record of a package, or some fields of it."""
    name, wanted = (
        split_argument(words[0]) if words else (text(require_manifest(npm.process, npm.here).data, "name"), "")
    )
    spec, fields = parse_spec(checked_name(name), wanted or "latest", npm.here), words[1:]
    registry = Registry(npm, in_full=True)
    versions = registry.matching(spec)[::-1] or [registry.pick(spec)["version"]]
    packages = [_description(registry.listing(spec.name), version) for version in versions]
    if npm.settings.on("json"):
        found = [
            field_at(each, fields[0]) if len(fields) == 1 else {key: field_at(each, key) for key in fields} or each
            for each in packages
        ]
        say(npm.process, as_json(found if len(found) > 1 else found[0]))
        return 0
    for package in packages:
        start = f"{identity(package)} " if len(packages) > 1 else ""
        for key, value in ((key, field_at(package, key)) for key in fields):
            if value is not None:
                shown = f"'{value}'" if isinstance(value, str) and (start or len(fields) > 1) else _shown(value)
                say(npm.process, start + (f"{key} = " if len(fields) > 1 else "") + shown)
        if not fields:
            say(npm.process, _summary(package))
    return 0


def outdated(npm: Npm, names: list[str]) -> int:
    """List the project's dependencies that have newer versions."""
    tree, registry = present_tree(npm), Registry(npm)
    edges = [(top, edge) for top in tree.tops.values() for edge in top.edges.values() if edge.spec.is_of_registry]
    edges = [
        (top, edge) for top, edge in edges if (not names or edge.name in names) and edge.name not in tree.workspaces
    ]
    registry.prefetch(edge.spec.name for _, edge in edges)
    rows = {}
    for top, edge in sorted(edges, key=lambda pair: name_order(pair[1].name)):
        node = top.resolve(edge.name)
        wanted, latest = (registry.pick(spec)["version"] for spec in (edge.spec, Spec("range", edge.spec.name, "*")))
        if (node is None and edge.kind == "prod") or (node is not None and {wanted, latest} != {node.version}):
            current, location = (node.version, tree.location(node)) if node else ("MISSING", "-")
            rows[edge.name] = {
                "current": current,
                "wanted": wanted,
                "latest": latest,
                "location": location,
                "dependent": top.name,
            }
    if npm.settings.on("json"):
        say(npm.process, as_json(rows))
    elif rows:
        lines = [
            ["Package", "Current", "Wanted", "Latest", "Location", "Depended by"],
            *([name, *row.values()] for name, row in rows.items()),
        ]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            say(
                npm.process,
                "  ".join(
                    f"{cell:{side}{width}}" for cell, side, width in zip(line, "<>>><<", widths, strict=True)
                ).rstrip(),
            )
    return 1 if rows else 0
