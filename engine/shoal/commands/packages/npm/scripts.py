"""A package's scripts. They run in the sandbox's shell, as any other command does."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from shoal.commands.kit import decode, inside
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.manifests import Manifest, bins, identity, strings, table, text
from shoal.commands.packages.npm.project import Npm, folders_upwards
from shoal.commands.packages.npm.versions import NODE_VERSION, NPM_VERSION
from shoal.kernel.pipes import Collector, Preloaded

_NODE = "/usr/bin/node"
_OUTPUT_SHOWN = 4000


def _flattened(prefix: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{prefix}_{key}", inner)
    else:
        yield prefix, "" if value is None or value is False else "true" if value is True else str(value)


def environment(npm: Npm, folder: str, manifest: Manifest, first_on_path: Sequence[str] = ()) -> dict[str, str]:
    inherited = npm.process.env
    fields = {"name": text(manifest, "name"), "version": text(manifest, "version"), "bin": bins(manifest)}
    fields |= {key: table(manifest, key) for key in ("config", "engines")}
    own = _flattened("npm_package", {key: value for key, value in fields.items() if value})
    tools = [inside(each, "node_modules/.bin") for each in folders_upwards(folder)]
    return {
        **inherited,
        **npm.settings.variables(),
        **{name: value for name, value in own if "=" not in name and "\0" not in name + value},
        **({"NODE_OPTIONS": options} if (options := npm.settings.value("node-options")) else {}),
        "PATH": ":".join([*first_on_path, *tools, *filter(None, [inherited.get("PATH")])]),
        "PWD": folder,
        "INIT_CWD": npm.process.cwd,
        "NODE": _NODE,
        "npm_node_execpath": _NODE,
        "npm_execpath": "/usr/bin/npm",
        "npm_command": npm.command,
        "npm_package_json": inside(folder, "package.json"),
        "npm_config_local_prefix": npm.root,
        "npm_config_user_agent": f"npm/{NPM_VERSION} node/v{NODE_VERSION} linux wasm32",
    }


def _launch(npm: Npm, folder: str, manifest: Manifest, event: str, line: str) -> tuple[list[str], dict[str, str]]:
    if "\0" in line + event:
        raise NpmError("EINVAL", f"The script {event!r} holds a null byte")
    variables = {"npm_lifecycle_event": event, "npm_lifecycle_script": line}
    return [npm.settings.value("script-shell", "/bin/sh"), "-c", line], environment(npm, folder, manifest) | variables


def run_script(npm: Npm, folder: str, manifest: Manifest, event: str, arguments: Sequence[str] = ()) -> int:
    """With npm's own input and output. It succeeds if there is no such script."""
    if not (script := strings(manifest, "scripts").get(event)):
        return 0
    title = f"{identity(manifest)} {event}" if text(manifest, "version") else event
    if not npm.settings.on("json"):
        npm.say(f"\n> {title.strip()}\n> {' '.join([script.strip(), *arguments])}\n")
    argv, variables = _launch(npm, folder, manifest, event, " ".join([script, *map(shlex.quote, arguments)]))
    return npm.process.run(argv, env=variables, cwd=folder)


def _failure(folder: str, manifest: Manifest, event: str, status: int, output: str = "") -> NpmError:
    lines = [
        f"path {folder}",
        "command failed",
        f"command sh -c {strings(manifest, 'scripts')[event]}",
        output.rstrip(),
    ]
    return NpmError(str(status), "\n".join(filter(None, lines)), status)


def run_hooks(npm: Npm, folder: str, manifest: Manifest, events: Sequence[str]) -> None:
    """The project's own scripts for some of npm's steps. Raises if one fails."""
    for event in () if npm.settings.on("ignore-scripts") else events:
        if status := run_script(npm, folder, manifest, event):
            raise _failure(folder, manifest, event, status)


def run_quietly(npm: Npm, folder: str, manifest: Manifest, events: Sequence[str]) -> None:
    """A dependency's scripts, whose output is shown only if one fails."""
    process, scripts = npm.process, strings(manifest, "scripts")
    if npm.settings.on("foreground-scripts") or npm.settings.on("ignore-scripts"):
        run_hooks(npm, folder, manifest, events)
        return
    for event in (each for each in events if scripts.get(each)):
        argv, variables = _launch(npm, folder, manifest, event, scripts[event])
        collector = Collector(process.call)
        try:
            status = process.run(argv, env=variables, cwd=folder, fds={0: Preloaded(b""), 1: collector, 2: collector})
        finally:
            output = collector.collect(process)
        if status:
            raise _failure(folder, manifest, event, status, decode(output[-_OUTPUT_SHOWN:]))
