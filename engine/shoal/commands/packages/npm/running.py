"""run, test, start and exec: a project's scripts, and packages' commands."""

from __future__ import annotations

from hashlib import sha256

from shoal.commands.kit import inside, say
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.installing import Installation
from shoal.commands.packages.npm.manifests import (
    as_json,
    bins,
    identity,
    read_manifest,
    require_manifest,
    strings,
    text,
)
from shoal.commands.packages.npm.project import Npm, folders_upwards
from shoal.commands.packages.npm.scripts import environment, run_script
from shoal.commands.packages.npm.settings import Settings
from shoal.commands.packages.npm.specs import parse_spec, split_argument
from shoal.commands.packages.npm.versions import satisfies

_LIFECYCLE = "prepare prepublishOnly pack install publish version test start stop restart uninstall".split()


def run(npm: Npm, words: list[str]) -> int:
    """Run one of the project's scripts, or list them."""
    statuses = [
        _run_in(npm, folder, words[0], words[1:]) if words else _list(npm, folder) for folder in npm.chosen_packages()
    ]
    return next((status for status in reversed(statuses) if status), 0)


def _run_in(npm: Npm, folder: str, event: str, arguments: list[str]) -> int:
    manifest = require_manifest(npm.process, folder).data
    usual = {"env": "env", "restart": "npm stop --if-present && npm start"}
    if npm.process.fs.exists(inside(folder, "server.js")):
        usual["start"] = "node server.js"
    manifest["scripts"] = usual | strings(manifest, "scripts")
    if event not in manifest["scripts"]:
        if npm.settings.on("if-present"):
            return 0
        npm.log("error", f'Missing script: "{event}"\n\nTo see a list of scripts, run:\n  npm run')
        return 1
    for each in [event] if npm.settings.on("ignore-scripts") else [f"pre{event}", event, f"post{event}"]:
        if status := run_script(npm, folder, manifest, each, arguments if each == event else ()):
            if folder != npm.root:
                npm.log("error", f"Lifecycle script `{each}` failed with error:\ncode {status}\npath {folder}")
            return status
    return 0


def _list(npm: Npm, folder: str) -> int:
    manifest = require_manifest(npm.process, folder).data
    scripts = strings(manifest, "scripts")
    if npm.settings.on("json"):
        say(npm.process, as_json(scripts))
        return 0
    if npm.settings.on("parseable"):
        npm.say("\n".join(f"{name}:{script}" for name, script in scripts.items()))
        return 0
    usual = [name for name in scripts if {name, name.removeprefix("pre"), name.removeprefix("post")} & {*_LIFECYCLE}]
    others = [name for name in scripts if name not in usual]
    title = "available via `npm run`:" if usual else f"Scripts available in {identity(manifest)} via `npm run`:"
    for heading, names in ((f"Lifecycle scripts included in {identity(manifest)}:", usual), (title, others)):
        if names:
            npm.say("\n".join([heading, *(f"  {name}\n    {scripts[name]}" for name in names)]))
    return 0


def _is_present(npm: Npm, folder: str, argument: str) -> str | None:
    """The folder of the installed package that meets this argument."""
    name, wanted = split_argument(argument)
    spec = parse_spec(name, wanted, npm.process.cwd, npm.home)
    for above in folders_upwards(folder) if spec.kind == "range" else ():
        path = inside(above, f"node_modules/{name}")
        if (manifest := read_manifest(npm.process, path)) is not None:
            return path if not wanted or satisfies(text(manifest, "version"), spec.value) else None
    return None


def _fetch_apart(npm: Npm, arguments: list[str]) -> str:
    """Installs them in a folder of their own, unless they are there already, and returns it."""
    folder = inside(npm.home, f".npm/_npx/{sha256(ascii(sorted(arguments)).encode()).hexdigest()[:16]}")
    if all(_is_present(npm, folder, argument) for argument in arguments) and npm.process.fs.exists(folder):
        return folder
    if not npm.settings.on("yes", True):
        raise NpmError(
            "", f"npx canceled due to missing packages and no YES option: {as_json(arguments, '')}".replace("\n", "")
        )
    kept = {
        key: values
        for key in ("loglevel", "registry", "offline", "ignore-scripts", "legacy-peer-deps")
        if (values := npm.settings.values(key))
    }
    installation = Installation(Npm(npm.process, Settings(kept), npm.command, folder, folder), folder)
    installation.add(arguments)
    if not npm.settings.on("yes"):
        names = ", ".join(map(str, installation.tree.root.children.values()))
        npm.log("warn", f"exec The following package was not found and will be installed: {names}")
    installation.carry_out(reports=False)
    return folder


def _main_command(npm: Npm, package: str) -> str:
    manifest = read_manifest(npm.process, package) or {}
    commands, name = bins(manifest), text(manifest, "name").rpartition("/")[2]
    if name not in commands and len(set(commands.values())) != 1:
        raise NpmError("", "could not determine executable to run")
    return inside(package, commands.get(name) or next(iter(commands.values())))


def _find_command(npm: Npm, folder: str, word: str) -> tuple[str, list[str]]:
    """The program, and what goes first on the PATH. A command that is here already comes before any package."""
    process = npm.process
    own = bins(read_manifest(process, folder) or {})
    if word in own and process.fs.exists(path := inside(folder, own[word])):
        if not (mode := process.fs.stat(path).mode) & 0o100:
            process.fs.chmod(path, mode & 0o777 | 0o111)
        return path, []
    if "/" not in word and (found := process.which(word, environment(npm, folder, {})["PATH"])):
        return found, []
    if package := _is_present(npm, folder, word):
        return _main_command(npm, package), []
    apart = _fetch_apart(npm, [word])
    (name,) = strings(read_manifest(process, apart) or {}, "dependencies")
    return _main_command(npm, inside(apart, f"node_modules/{name}")), [inside(apart, "node_modules/.bin")]


def execute(npm: Npm, words: list[str]) -> int:
    """Run a package's command, and install the package apart if it is missing."""
    call, packages = npm.settings.value("call"), npm.settings.values("package")
    if bool(call) == bool(words):
        raise NpmError("EUSAGE", "Give a command, or a line for the shell with --call, but not both")
    statuses = []
    for folder in npm.chosen_packages():
        argv = [npm.settings.value("script-shell", "/bin/sh"), "-c", call] if call else list(words)
        first: list[str] = []
        if missing := [each for each in packages if not _is_present(npm, folder, each)]:
            first = [inside(_fetch_apart(npm, missing), "node_modules/.bin")]
        elif not packages and not call:
            argv[0], first = _find_command(npm, folder, words[0])
        place = npm.process.cwd if folder == npm.here else folder
        variables = environment(npm, folder, read_manifest(npm.process, folder) or {}, first)
        variables |= {"npm_lifecycle_event": "npx", "PWD": place}
        statuses.append(npm.process.run(["/bin/sh", "-c", '"$@"', "sh", *argv], env=variables, cwd=place))
    return next((status for status in reversed(statuses) if status), 0)
