"""pack: a package's files, chosen as npm chooses them, in a tarball."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from tarfile import TarInfo

from shoal.commands.archives.codecs import compressed
from shoal.commands.archives.tar_format import archive_of
from shoal.commands.kit import decode, inside, say
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.installed import installed_tree
from shoal.commands.packages.npm.lockfile import name_order
from shoal.commands.packages.npm.manifests import (
    Manifest,
    as_json,
    bins,
    bundled,
    identity,
    require_manifest,
    text,
    words,
)
from shoal.commands.packages.npm.project import Npm
from shoal.commands.packages.npm.registry import Registry
from shoal.commands.packages.npm.scripts import run_hooks
from shoal.commands.packages.npm.sources import integrity_of, manifest_in
from shoal.commands.packages.npm.specs import checked_name, parse_spec, split_argument
from shoal.commands.packages.npm.versions import version_of
from shoal.commands.packages.unpacking import Member, unpack, without_top_folder
from shoal.kernel import Process
from shoal.text.ignore_rules import Rule, last_match, parse_rule
from shoal.text.paths import normal

_NEVER = ".git /node_modules .npmrc /package-lock.json /yarn.lock /pnpm-lock.yaml /bun.lockb".split()
_USUALLY_NOT = """.npmignore .gitignore .svn .hg CVS .DS_Store ._* .*.swp *.orig npm-debug.log /.lock-wscript
    /.wafpickle-* /build/config.gypi""".split()
_ALWAYS = ("readme", "license", "licence", "copying")
_TIME = 499162500  # npm gives every file this one, so that the same files make the same tarball

Layers = list[tuple[int, list[Rule]]]  # the rules of each ignore file above, with the depth of its folder


def _rules(process: Process, lines: list[str]) -> list[Rule]:
    return [rule for line in lines if (rule := parse_rule(line.strip(), True, True, process))]


def _own_rules(process: Process, folder: str) -> list[Rule]:
    for name in (".npmignore", ".gitignore"):
        if (inode := process.fs.probe(path := inside(folder, name))) and not inode.is_dir:
            return _rules(process, decode(process.fs.read_bytes(path)).removeprefix("\ufeff").splitlines())
    return []


def _is_listed(process: Process, listed: list[Rule], names: list[str]) -> bool:
    """By the last entry of "files" that names the file or a folder above it."""
    for rule in reversed(listed):
        if any(last_match([rule], names[:end], end < len(names), process) for end in range(1, len(names) + 1)):
            return not rule.negated
    return False


def _chosen_paths(process: Process, root: str, manifest: Manifest) -> Iterator[str]:
    never, usually_not = _rules(process, _NEVER), _rules(process, _USUALLY_NOT)
    has_list = isinstance(manifest.get("files"), list)
    entries = [
        ("!" if each.startswith("!") else "") + normal("/", each.removeprefix("!").removesuffix("/*"))
        for each in words(manifest, "files")
    ]
    listed = _rules(process, ["*" if each == "/" else each for each in entries])
    folders: list[tuple[list[str], Layers]] = [
        ([], [(0, usually_not + ([] if has_list else _own_rules(process, root)))])
    ]
    for above, layers in folders:
        for name, inode in process.fs.scandir(normal(root, "/".join(above))):
            names = [*above, name]
            verdicts = [
                rule for depth, rules in layers if (rule := last_match(rules, names[depth:], inode.is_dir, process))
            ]
            is_essential = not above and name.lower().partition(".")[0] in _ALWAYS and not name.endswith(("~", "$"))
            is_ignored = (
                verdicts and not verdicts[-1].negated and not is_essential and "/" + "/".join(names) not in entries
            )
            if is_ignored or inode.is_symlink or last_match(never, names, inode.is_dir, process):
                continue
            if inode.is_dir:
                folders.append((names, [*layers, (len(names), _own_rules(process, normal(root, "/".join(names))))]))
            elif inode.is_file and (not has_list or is_essential or _is_listed(process, listed, names)):
                yield "/".join(names)
    for path in ["package.json", text(manifest, "main"), text(manifest, "browser"), *bins(manifest).values()]:
        if (found := process.fs.probe(inside(root, normal("/", path)[1:]), False)) and found.is_file:
            yield normal("/", path)[1:]


def _files_of(npm: Npm, folder: str, manifest: Manifest) -> dict[str, Member]:
    process, paths = npm.process, list(_chosen_paths(npm.process, folder, manifest))
    if names := bundled(manifest):
        tree = installed_tree(npm, folder, manifest)
        for node in tree.reachable(
            lambda asker, edge: edge.name in names if asker is tree.root else edge.kind != "dev"
        ):
            if not node.is_top:
                paths += [
                    f"{tree.location(node)}/{path}" for path in _chosen_paths(process, node.path, node.real.manifest)
                ]
    files = {}
    for path in sorted(set(paths), key=name_order):
        data = process.fs.read_bytes(inside(folder, path))
        process.reserve(2 * len(data))
        files[path] = Member(
            data, bool(process.fs.stat(inside(folder, path)).mode & 0o111) or path in bins(manifest).values()
        )
    return files


def _mode(member: Member) -> int:
    return 0o755 if member.executable else 0o644


def _tarball(process: Process, files: dict[str, Member]) -> bytes:
    def entries() -> Iterator[tuple[TarInfo, list[bytes]]]:
        for path, member in files.items():
            info = TarInfo(f"package/{path}")
            info.size, info.mode, info.mtime = len(member.data), _mode(member), _TIME
            yield info, [member.data]

    return b"".join(compressed(process, archive_of(entries(), "pax"), "gzip"))


def _size(count: int) -> str:
    return f"{count} B" if count < 1000 else f"{count / 1e3:.1f} kB" if count < 1e6 else f"{count / 1e6:.1f} MB"


def _pack_one(npm: Npm, argument: str) -> Manifest:
    process = npm.process
    spec = parse_spec(*split_argument(argument), process.cwd, npm.home)
    if spec.kind == "folder":
        run_hooks(npm, spec.value, require_manifest(process, spec.value).data, ["prepack", "prepare"])
        manifest = require_manifest(process, spec.value).data
        if not text(manifest, "name") or version_of(manifest.get("version")) is None:
            raise NpmError("", "Invalid package, must have name and version")
        files = _files_of(npm, spec.value, manifest)
        archive = _tarball(process, files)
    elif spec.is_of_registry:
        registry = Registry(npm)
        archive = registry.download(process, spec.name, registry.pick(spec)["version"])
        files = without_top_folder(unpack(process, argument, archive))
        manifest = manifest_in(process, files, argument)
    else:
        raise NpmError("EUSAGE", f"This npm packs a folder or a registry's package, and {argument} is neither")
    name, version = checked_name(text(manifest, "name")), text(manifest, "version")
    filename = f"{name.removeprefix('@')}-{version}.tgz".replace("/", "-")
    if not npm.settings.on("dry-run"):
        process.fs.write_bytes(
            inside(normal(process.cwd, npm.settings.value("pack-destination", ".")), filename), archive
        )
    if spec.kind == "folder":
        run_hooks(npm, spec.value, manifest, ["postpack"])
    return {
        "id": identity(manifest),
        "name": name,
        "version": version,
        "size": len(archive),
        "unpackedSize": sum(len(member.data) for member in files.values()),
        "shasum": hashlib.sha1(archive).hexdigest(),
        "integrity": integrity_of(archive),
        "filename": filename,
        "files": [{"path": path, "size": len(member.data), "mode": _mode(member)} for path, member in files.items()],
        "entryCount": len(files),
        "bundled": bundled(manifest),
    }


def pack(npm: Npm, arguments: list[str]) -> int:
    """Make a tarball of a package."""
    packed = [_pack_one(npm, argument) for argument in arguments or npm.chosen_packages()]
    if npm.settings.on("json"):
        say(npm.process, as_json(packed))
        return 0
    for each in packed:
        contents = [f"{_size(file['size']).replace(' ', '')} {file['path']}" for file in each["files"]]
        details = {key: each[key] for key in ("name", "version", "filename")}
        details |= {"package size": _size(each["size"]), "unpacked size": _size(each["unpackedSize"])}
        details |= {"shasum": each["shasum"], "integrity": each["integrity"], "total files": each["entryCount"]}
        lines = ["", f"📦  {each['id']}", "Tarball Contents", *contents, "Tarball Details"]
        npm.log("notice", "\n".join([*lines, *(f"{key}: {value}" for key, value in details.items()), ""]))
        say(npm.process, each["filename"])
    return 0
