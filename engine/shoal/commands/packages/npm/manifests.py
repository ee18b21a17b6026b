"""package.json and files like it. Anyone may have written one, so each field is taken only if it has the right type."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from shoal.commands.kit import base_name, decode, inside
from shoal.commands.packages.npm.errors import NpmError
from shoal.kernel import Process
from shoal.text.paths import normal

Manifest = dict[str, Any]
DEPENDENCY_FIELDS = {
    "peer": "peerDependencies",
    "prod": "dependencies",
    "optional": "optionalDependencies",
    "dev": "devDependencies",
}
INSTALL_EVENTS = ("preinstall", "install", "postinstall")
_GROWTH = 10  # of JSON, once it is Python's objects
_INDENT = re.compile(r"\s*+\{\r?\n([ \t]*+)")


def parse_object(process: Process, data: bytes, what: str) -> Manifest:
    process.afford(_GROWTH * len(data))
    try:
        value = json.loads(decode(data).removeprefix("\ufeff"))
    except (ValueError, RecursionError) as problem:
        raise NpmError("EJSONPARSE", f"JSON.parse Invalid {what}: {problem}") from None
    if not isinstance(value, dict):
        raise NpmError("EJSONPARSE", f"JSON.parse Invalid {what}: it must hold an object")
    return value


def as_json(value: object, indent: str = "  ") -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)


@dataclass(slots=True)
class JsonFile:
    """It is written back with the indentation and the line endings that it had."""

    path: str
    data: Manifest
    indent: str = "  "
    newline: str = "\n"

    @classmethod
    def read(cls, process: Process, path: str) -> JsonFile | None:
        try:
            content = process.fs.read_bytes(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        start = decode(content[:200]).removeprefix("\ufeff")
        indent = found[1] if (found := _INDENT.match(start)) else ""
        return cls(path, parse_object(process, content, path), indent or "  ", "\r\n" if "\r\n" in start else "\n")

    def content(self) -> bytes:
        return (as_json(self.data, self.indent) + "\n").replace("\n", self.newline).encode("utf-8", "backslashreplace")


def written_through(process: Process, path: str) -> str:
    """A package.json may be a link, which a transaction would replace."""
    return process.fs.realpath(path) if process.fs.exists(path) else path


def read_manifest(process: Process, folder: str) -> Manifest | None:
    file = JsonFile.read(process, inside(folder, "package.json"))
    return None if file is None else file.data


def require_manifest(process: Process, folder: str) -> JsonFile:
    path = inside(folder, "package.json")
    if (file := JsonFile.read(process, path)) is None:
        cause = f"Error: ENOENT: no such file or directory, open '{path}'"
        raise NpmError("ENOENT", f"enoent Could not read package.json: {cause}", 254)
    return file


def text(manifest: Manifest, field: str) -> str:
    return value if isinstance(value := manifest.get(field), str) else ""


def table(manifest: Manifest, field: str) -> Manifest:
    return value if isinstance(value := manifest.get(field), dict) else {}


def strings(manifest: Manifest, field: str) -> dict[str, str]:
    return {key: value for key, value in table(manifest, field).items() if isinstance(value, str)}


def words(manifest: Manifest, field: str) -> list[str]:
    value = manifest.get(field)
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def identity(manifest: Manifest) -> str:
    name, version = text(manifest, "name"), text(manifest, "version")
    return f"{name}@{version}" if name and version else name


def bins(manifest: Manifest) -> dict[str, str]:
    """Each command, and its file within the package. Neither can lead out of its folder."""
    given = {text(manifest, "name"): manifest["bin"]} if text(manifest, "bin") else strings(manifest, "bin")
    found = {base_name(name.replace("\\", "/")): normal("/", path)[1:] for name, path in given.items()}
    return {
        name: path
        for name, path in found.items()
        if path and name not in ("", ".", "..", "/") and "\0" not in name + path
    }


def bundled(manifest: Manifest) -> list[str]:
    field = "bundleDependencies" if "bundleDependencies" in manifest else "bundledDependencies"
    return list(strings(manifest, "dependencies")) if manifest.get(field) is True else words(manifest, field)


def suits_platform(manifest: Manifest) -> bool:
    """A package for one kind of processor holds a native program, and none is for this one."""

    def allows(field: str, value: str) -> bool:
        listed = words(manifest, field)
        wanted = [each for each in listed if not each.startswith("!")]
        return f"!{value}" not in listed and (not wanted or value in wanted or "any" in wanted)

    return allows("os", "linux") and allows("cpu", "")
