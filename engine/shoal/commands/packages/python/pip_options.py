"""pip's options, and the environment that they point at."""

from typing import Annotated

from shoal.commands.guests.environments import SYSTEM_PYTHON, Environment, absolute, environment_of, find_python
from shoal.commands.kit import Failure, Option, Options, inside, say, tell
from shoal.commands.packages.python.installer import Voice
from shoal.commands.packages.python.requirements import SourceOptions
from shoal.commands.packages.python.settings import Settings
from shoal.kernel import Process


class General(Options):
    help: Annotated[bool, Option("-h", "--help", help="show this help")] = False
    version: Annotated[bool, Option("-V", "--version", help="show the version")] = False
    quiet: Annotated[int, Option("-q", "--quiet", counted=True, help="give less output; up to three times")] = 0
    verbose: Annotated[int, Option("-v", "--verbose", counted=True, help="give more output")] = 0
    python: Annotated[str | None, Option("--python", help="work on the environment of this interpreter")] = None
    isolated: Annotated[bool, Option("--isolated", help="ignore the PIP_* variables")] = False
    no_input: Annotated[bool, Option("--no-input", help="never prompt")] = False
    require_venv: Annotated[
        bool, Option("--require-virtualenv", "--require-venv", help="refuse to work outside a virtual environment")
    ] = False
    inert = """--no-cache-dir --cache-dir= --disable-pip-version-check --no-color --no-python-version-warning
        --timeout,--default-timeout= --retries= --resume-retries= --trusted-host= --exists-action= --cert=
        --root-user-action= --break-system-packages"""

    def environment(self, process: Process) -> Environment:
        if self.python is None:
            return environment_of(process, SYSTEM_PYTHON)
        is_folder = process.fs.is_dir(self.python)
        python = (
            absolute(process, inside(self.python, "bin/python")) if is_folder else find_python(process, self.python)
        )
        if python is None or not process.fs.probe(python, follow=False):
            raise Failure(f"Could not locate Python interpreter {self.python}")
        return environment_of(process, python)

    def voice(self, process: Process) -> Voice:
        def progress(message: str) -> None:
            if self.quiet < 1:
                say(process, message)

        def warn(message: str) -> None:
            if self.quiet < 2:
                tell(process, f"WARNING: {message}\n")

        return Voice("pip", progress, warn)


class Resolving(SourceOptions, General):
    no_deps: Annotated[bool, Option("--no-deps", "--no-dependencies", help="leave out the dependencies")] = False
    no_build_isolation: Annotated[bool, Option("--no-build-isolation", help="build with what is installed")] = False
    config_settings: Annotated[list[str], Option("-C", "--config-settings", help="KEY=VALUE, for the backend")] = []
    ignore_requires_python: Annotated[bool, Option("--ignore-requires-python", help="ignore Requires-Python")] = False
    groups: Annotated[list[str], Option("--group", help="[FILE:]NAME, a dependency group of pyproject.toml")] = []
    inert = "--progress-bar= --use-pep517"

    def settings(self) -> Settings:
        settings = Settings(no_deps=self.no_deps, isolate_builds=not self.no_build_isolation)
        settings.shows_builds = bool(self.verbose)
        settings.config_settings = dict(pair.partition("=")[::2] for pair in self.config_settings)
        settings.sources.ignore_requires_python = self.ignore_requires_python
        return settings
