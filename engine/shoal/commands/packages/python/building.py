"""Makes a wheel of a project with its own backend, which runs in the guest as any script's Python would."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from shoal.commands.guests.environments import LIBRARY, SYSTEM_PYTHON, VERSION, Environment, environment_of
from shoal.commands.kit import Failure, decode, encode, inside, tell
from shoal.commands.packages.python.pyproject import read_project, strings, table
from shoal.commands.packages.python.settings import Settings
from shoal.commands.packages.transaction import Transaction, scratch_folder
from shoal.kernel import Collector, Preloaded, Process

_MOST_OUTPUT_SHOWN = 1 << 14
_LEGACY = {"requires": ["setuptools>=40.8.0"], "build-backend": "setuptools.build_meta:__legacy__"}
_WANTS_A_COMPILER = re.compile(r"building '[\w.]{1,200}' extension|Python\.h|\b[Rr]ust(?:c| compiler)\b|\bcargo\b")


class Backend(NamedTuple):
    requires: list[str]
    name: str
    path: list[str]


def _backend_of(process: Process, folder: str) -> Backend:
    system = {**_LEGACY, **table(read_project(process, folder), "build-system")}
    if system["build-backend"] == "uv_build":  # a native program; this one reads the same tables and layout
        return Backend(["hatchling"], "hatchling.build", [])
    requires = strings(system["requires"], "build-system.requires")
    return Backend(requires, str(system["build-backend"]), strings(system.get("backend-path", []), "backend-path"))


def make_venv(change: Transaction, folder: str) -> str:
    """The least that is one. Returns its Python."""
    settings = f"home = /usr/bin\ninclude-system-site-packages = false\nversion = {VERSION}\n"
    change.write(f"{folder}/pyvenv.cfg", encode(settings))
    change.makedirs(f"{folder}/{LIBRARY}/site-packages")
    change.symlink(SYSTEM_PYTHON, f"{folder}/bin/python")
    for name in ("python3", "python3.14"):
        change.symlink("python", f"{folder}/bin/{name}")
    return f"{folder}/bin/python"


class Builder:
    """`supply` installs requirements into the environment of a build, and `report` is told of each step."""

    def __init__(
        self,
        process: Process,
        environment: Environment,
        settings: Settings,
        supply: Callable[[Environment, list[str]], None],
        report: Callable[[str], None],
    ) -> None:
        self._process, self._environment, self._settings = process, environment, settings
        self._supply, self._report = supply, report

    def build(self, folder: str, label: str, *, editable: bool = False) -> tuple[str, bytes]:
        """The wheel's name and bytes."""
        process, kind = self._process, "editable" if editable else "wheel"
        backend = _backend_of(process, folder)
        with scratch_folder(process, "pip-build-") as scratch:
            environment = self._environment
            if self._settings.isolate_builds:
                environment = environment_of(process, make_venv(Transaction(process), f"{scratch}/env"))
                self._supply_for(label, environment, backend.requires)
                self._report("  Installing build dependencies ... done")
                step = f"Getting requirements to build {kind}"
                more = self._hook(step, environment, folder, scratch, backend, f"get_requires_for_build_{kind}")
                self._supply_for(label, environment, strings(more or [], "what the backend requires"))
            process.fs.mkdir(out := f"{scratch}/out")
            self._hook(f"Building {kind} for {label}", environment, folder, scratch, backend, f"build_{kind}", out)
            names = [name for name in process.fs.listdir(out) if name.endswith(".whl")]
            if len(names) != 1:
                raise Failure(f"Failed building {kind} for {label}: its backend, {backend.name}, made no wheel")
            return names[0], process.fs.read_bytes(inside(out, names[0]))

    def _supply_for(self, label: str, environment: Environment, requirements: list[str]) -> None:
        try:
            if requirements:
                self._supply(environment, requirements)
        except Failure as failure:
            raise Failure(f"Could not install the build dependencies of {label}.\nERROR: {failure}") from None

    def _hook(
        self, step: str, environment: Environment, folder: str, scratch: str, backend: Backend, hook: str, *given: str
    ) -> Any:
        process, answer = self._process, f"{scratch}/{hook}.json"
        request = {"backend": backend.name, "path": backend.path, "hook": hook, "answer": answer}
        arguments = [*given, self._settings.config_settings or None]
        argv = [environment.python, "-P", "-m", "_shoal.build_hooks", json.dumps({**request, "arguments": arguments})]
        env = dict(process.env)
        if environment.venv is not None and self._settings.isolate_builds:
            env["PATH"] = f"{environment.venv.scripts}:{env.get('PATH', '')}"
            env.pop("PYTHONPATH", None)
        collector = Collector(process.call)
        status = process.run(argv, env=env, cwd=folder, fds={0: Preloaded(b""), 1: collector, 2: collector})
        output = decode(collector.collect(process)[-_MOST_OUTPUT_SHOWN:])
        if self._settings.shows_builds:
            tell(process, output)
        self._report(f"  {step} ... {'error' if status else 'done'}")
        if status == 0:
            try:
                return json.loads(process.fs.read_bytes(answer))
            except (OSError, ValueError):
                output += "The backend ended without an answer.\n"
        shown = "".join(f"      {line}\n" for line in output.splitlines())
        cause = (
            "\nIt seems to need native code, which cannot be built here." if _WANTS_A_COMPILER.search(output) else ""
        )
        raise Failure(f"{step} did not run successfully.\n  exit code: {status}\n{shown}      [end of output]{cause}")
