"""init, pkg, version and config: the commands that read and change package.json and .npmrc."""

from __future__ import annotations

import json
import re
from typing import Any

from shoal.commands.kit import base_name, encode, inside, say
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.lockfile import find_lock
from shoal.commands.packages.npm.manifests import (
    JsonFile,
    Manifest,
    as_json,
    require_manifest,
    table,
    text,
    written_through,
)
from shoal.commands.packages.npm.project import Npm
from shoal.commands.packages.npm.running import execute
from shoal.commands.packages.npm.scripts import run_hooks
from shoal.commands.packages.npm.versions import Version, raised, version_of
from shoal.commands.packages.repositories import repositories
from shoal.commands.packages.transaction import Transaction

_STEP = re.compile(r"\[([^\[\]]*+)\]|([^.\[\]]++)")
_MISSING = object()
_LONGEST_LIST = 10_000
_PARTS = ("major", "minor", "patch")


def _save(npm: Npm, *files: JsonFile) -> None:
    with Transaction(npm.process) as transaction:
        for file in files:
            transaction.write(written_through(npm.process, file.path), file.content())


def _initialiser(word: str) -> str:
    """The package that `npm init WORD` runs."""
    if not word.startswith("@"):
        return f"create-{word}"
    scope, slash, name = word.partition("/")
    scope, at, version = scope[1:].partition("@")
    return f"@{scope}/create-{name}" if slash else f"@{scope}/create{at}{version}"


def init(npm: Npm, words: list[str]) -> int:
    """Make a package.json, or run a package that makes a project."""
    process, settings = npm.process, npm.settings
    if words:
        return execute(npm, [_initialiser(words[0]), *words[1:]])
    if settings.values("workspace"):
        raise NpmError(
            "EUSAGE", "This npm cannot init a workspace. Run `npm init -y` in its folder, and list it in workspaces."
        )
    if not settings.on("yes") and not settings.on("force"):
        raise NpmError("EUSAGE", "There is no terminal on which to ask questions. Use `npm init -y`.")
    folder = npm.here if "prefix" in settings.given else process.cwd
    path, names = inside(folder, "package.json"), sorted(process.fs.listdir(folder))
    file = JsonFile.read(process, path) or JsonFile(path, {})
    scripts = [name for name in names if name.endswith(".js")]
    scope = settings.value("scope").lstrip("@")
    folders = {
        key: name
        for name in names
        if (key := {"tests": "test", "docs": "doc", "examples": "example"}.get(name, name))
        in ("test", "doc", "example", "lib", "man")
    }
    defaults = {
        "name": (f"@{scope}/" if scope else "")
        + "-".join(base_name(folder).lower().split()).removeprefix("node-").removesuffix(".js"),
        "version": settings.value("init-version", "1.0.0"),
        "description": "",
        "main": "index.js"
        if "index.js" in scripts or not scripts
        else "main.js"
        if "main.js" in scripts
        else scripts[0],
        **({"directories": folders} if folders else {}),
        "scripts": {"test": 'echo "Error: no test specified" && exit 1'},
        "keywords": [],
        "author": settings.value("init-author-name"),
        "license": settings.value("init-license", "ISC"),
        "type": settings.value("init-type", "commonjs"),
    }
    file.data |= {key: value for key, value in defaults.items() if key not in file.data}
    _save(npm, file)
    npm.say(f"Wrote to {path}:\n\n{as_json(file.data)}\n\n")
    return 0


def _steps(key: str) -> list[str]:
    """`a.b[0][c.d]` is a, b, 0 and c.d. An empty step means the end of a list."""
    if not (steps := [bracketed or plain for bracketed, plain in _STEP.findall(key)]):
        raise NpmError("EUSAGE", f"{key!r} is not the name of a field")
    return steps


def _index(items: list[Any], step: str) -> int | None:
    return len(items) if not step else int(step) if step.isdecimal() and len(step) < 9 else None


def field_at(value: Any, key: str | list[str], default: object = None) -> Any:
    for step in _steps(key) if isinstance(key, str) else key:
        if isinstance(value, list) and (index := _index(value, step)) is not None and index < len(value):
            value = value[index]
        elif isinstance(value, dict) and step in value:
            value = value[step]
        else:
            return default
    return value


def _assign(manifest: Manifest, key: str, value: object) -> None:
    holder: Any = manifest
    steps = _steps(key)
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        place: str | int | None = step
        if isinstance(holder, list):
            if (place := _index(holder, step)) is None or place > _LONGEST_LIST:
                raise NpmError("ENOADDPROP", f"Can't add property {step} to an array")
            holder += [None] * (place + 1 - len(holder))
        elif not isinstance(holder, dict):
            raise NpmError("EOVERRIDEVALUE", f"Property {key} is inside a value that is not an Array or Object")
        if following is None:
            holder[place] = value
        elif field_at(holder, [str(place)]) is None:
            holder[place] = [] if following.isdecimal() or not following else {}
        holder = holder[place]


def _delete(manifest: Manifest, key: str) -> None:
    *path, last = _steps(key)
    holder = field_at(manifest, path)
    if field_at(holder, [last], _MISSING) is not _MISSING:
        del holder[int(last) if isinstance(holder, list) else last]


def _assignment(npm: Npm, word: str) -> tuple[str, object]:
    key, equals, value = word.partition("=")
    if not key or not equals:
        raise NpmError("EUSAGE", "npm pkg set expects a key=value pair of args.")
    try:
        return key, json.loads(value) if npm.settings.on("json") else value
    except ValueError as problem:
        raise NpmError("EJSONPARSE", f"The value for {key} is not JSON: {problem}") from None


def pkg(npm: Npm, words: list[str]) -> int:
    """get, set or delete fields of package.json."""
    action, keys = words[0] if words else "", words[1:]
    if action not in ("get", "set", "delete") or (action != "get" and not keys):
        raise NpmError("EUSAGE", "Usage: npm pkg get [KEY]... | set KEY=VALUE... | delete KEY...")
    files = [require_manifest(npm.process, folder) for folder in npm.chosen_packages()]
    shown = {}
    for file in files:
        found = {}
        for key in keys:
            npm.process.tick()
            if action == "set":
                _assign(file.data, *_assignment(npm, key))
            elif action == "delete":
                _delete(file.data, key)
            elif (value := field_at(file.data, key, _MISSING)) is not _MISSING:
                found[key] = value
        shown[text(file.data, "name")] = found.get(keys[0], {}) if len(keys) == 1 else found if keys else file.data
    if action != "get":
        _save(npm, *files)
    else:
        say(npm.process, as_json(shown if npm.chosen_packages() != [npm.here] else shown.popitem()[1]))
    return 0


def _raised(old: str, how: str, label: str) -> str:
    if (given := version_of(how)) is not None:
        return str(given)
    if (version := version_of(old)) is None or how.removeprefix("pre") not in (*_PARTS, "release") or how == "release":
        raise NpmError("", f"Invalid version: {old if version is None else how}")
    release, first = Version(version.numbers), f"-{label}.0" if label else "-0"
    if how in _PARTS:
        place = _PARTS.index(how)
        is_due = version.labels and not any(version.numbers[place + 1 :])
        return str(release if is_due else raised(version.numbers, place))
    if how != "prerelease" or version.is_release:
        return f"{raised(version.numbers, 2 if how == 'prerelease' else _PARTS.index(how[3:]))}{first}"
    *start, last = version.prerelease
    if label and label != version.prerelease[0]:
        return f"{release}{first}"
    return f"{release}-{'.'.join([*start, str(int(last) + 1)] if last.isdecimal() else [*start, last, '0'])}"


def version(npm: Npm, words: list[str]) -> int:
    """Change the project's version. In a git repository, commit and tag that."""
    process, settings = npm.process, npm.settings
    if len(words) != 1:
        raise NpmError(
            "EUSAGE", "Usage: npm version NEW | major | minor | patch | premajor | preminor | prepatch | prerelease"
        )
    file = require_manifest(process, npm.here)
    new = _raised(text(file.data, "version") or "0.0.0", words[0], settings.value("preid"))
    if new == text(file.data, "version") and not settings.on("allow-same-version"):
        raise NpmError("", "Version not changed")
    tags = settings.on("git-tag-version", True) and process.fs.exists(inside(npm.here, ".git"))

    def git(*arguments: str) -> int:
        return process.run(["git", *arguments], cwd=npm.here)

    if tags and not settings.on("force") and git("diff", "--quiet", "HEAD"):
        raise NpmError("", "Git working directory not clean.")
    run_hooks(npm, npm.here, file.data, ["preversion"])
    files = [file, *filter(None, [find_lock(process, npm.here)])]
    for each in [
        file.data,
        *(part for lock in files[1:] for part in (lock.data, table(table(lock.data, "packages"), ""))),
    ]:
        each["version"] = new
    _save(npm, *files)
    run_hooks(npm, npm.here, file.data, ["version"])
    message = settings.value("message", "%s").replace("%s", new)
    if tags and (git("commit", "-q", "-a", "-m", message) or git("tag", "-m", message, f"v{new}")):
        raise NpmError("", "git could not commit and tag the new version")
    run_hooks(npm, npm.here, file.data, ["postversion"])
    npm.say(f"v{new}")
    return 0


def _setting(npm: Npm, key: str) -> str:
    if key.rpartition(":")[2].startswith("_"):
        raise NpmError("", f"The {key} option is protected, and cannot be retrieved in this way")
    registries = [f"{each}/" for each in repositories(npm.process, "npm") if not each.scope]
    usual = {
        "prefix": npm.global_prefix,
        "cache": inside(npm.home, ".npm"),
        "userconfig": npm.user_file,
        "registry": [*registries, "undefined"][0],
    }
    return ",".join(npm.settings.values(key)) or usual.get(key, "undefined")


def config(npm: Npm, words: list[str]) -> int:
    """get, set, delete or list settings."""
    action, keys = words[0] if words else "", words[1:]
    if action == "get" and keys:
        for key in keys:
            say(npm.process, (f"{key}=" if len(keys) > 1 else "") + _setting(npm, key))
    elif action in ("list", "ls", "get"):
        shown = {key: _setting(npm, key) for key in sorted({"registry", *npm.settings.defaults}) if "_" not in key}
        say(
            npm.process,
            as_json(shown)
            if npm.settings.on("json")
            else "\n".join(f"{key} = {as_json(value)}" for key, value in shown.items()),
        )
    elif action in ("set", "delete", "rm") and keys:
        path = inside(npm.root, ".npmrc") if npm.settings.value("location") == "project" else npm.user_file
        pairs = ["=".join(keys)] if action == "set" and len(keys) == 2 and "=" not in keys[0] else keys
        names = {pair.partition("=")[0] for pair in pairs}
        lines = npm.process.fs.read_bytes(path).splitlines() if npm.process.fs.exists(path) else []
        kept = [line for line in lines if line.partition(b"=")[0].strip() not in map(encode, names)]
        npm.process.fs.write_bytes(
            path, b"".join(line + b"\n" for line in kept + [encode(pair) for pair in pairs if action == "set"])
        )
    else:
        raise NpmError("EUSAGE", "Usage: npm config get [KEY]... | set KEY=VALUE... | delete KEY... | list")
    return 0
