"""What uv's subcommands share: options, finding an environment, and the report of what changed."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from time import monotonic
from typing import Annotated

from packaging.utils import canonicalize_name

from shoal.commands.guests.environments import VERSION, Environment, Scheme, absolute, environment_of, find_python
from shoal.commands.kit import Failure, Option, Options, inside, parent_of, tell
from shoal.commands.packages.python import installing
from shoal.commands.packages.python.installed import Distribution
from shoal.commands.packages.python.installer import Installer, Step, Voice
from shoal.commands.packages.python.settings import EVERY, Settings
from shoal.commands.packages.python.tags import runs_here
from shoal.commands.packages.transaction import Transaction
from shoal.kernel import Process, host_venvs


class General(Options):
    help: Annotated[bool, Option("-h", "--help", help="show this help")] = False
    quiet: Annotated[int, Option("-q", "--quiet", counted=True, help="give less output")] = 0
    verbose: Annotated[int, Option("-v", "--verbose", counted=True, help="show the output of builds")] = 0
    directory: Annotated[str | None, Option("--directory", help="change to this folder first")] = None
    python: Annotated[str | None, Option("-p", "--python", help="the interpreter: a path, or 3.14")] = None
    offline: Annotated[bool, Option("--offline", help="use no index")] = False
    inert = """-n,--no-cache,--no-cache-dir --cache-dir= --color= --no-progress --native-tls --no-python-downloads
        --link-mode= --compile-bytecode --refresh --no-config"""

    def note(self, process: Process, message: str) -> None:
        if not self.quiet:
            tell(process, message + "\n")

    def voice(self, process: Process) -> Voice:
        return Voice("uv", lambda message: None, lambda message: self.note(process, f"warning: {message}"))

    def interpreter(self, process: Process) -> str | None:
        """The path that --python gives. A version is only checked, since there is one."""
        wanted = self.python
        if wanted is None:
            return None
        if process.fs.is_dir(wanted):
            wanted = inside(wanted, "bin/python")
        version = wanted.removeprefix("cpython").removeprefix("python").lstrip("@-")
        if "/" in wanted and (path := find_python(process, wanted)) and process.fs.probe(path, follow=False):
            return path
        is_range = version.startswith(("<", ">", "=", "~", "!"))
        if not version or f"{VERSION}.".startswith(f"{version}.") or (is_range and runs_here(version)):
            return None
        raise Failure(f"No interpreter found for Python {self.python}: this sandbox has only Python {VERSION}", 2)


class Choosing(General):
    upgrade: Annotated[bool, Option("-U", "--upgrade", help="take the newest versions")] = False
    upgraded: Annotated[list[str], Option("-P", "--upgrade-package", help="take the newest version of this")] = []
    reinstall: Annotated[bool, Option("--reinstall", "--force-reinstall", help="install everything again")] = False
    reinstalled: Annotated[list[str], Option("--reinstall-package", help="install this again")] = []
    no_build_isolation: Annotated[bool, Option("--no-build-isolation", help="build with what is installed")] = False
    prerelease: Annotated[str, Option("--prerelease", choices=("allow", "if-necessary"))] = ""

    def settings(self, process: Process) -> Settings:
        settings = Settings(isolate_builds=not self.no_build_isolation, shows_builds=bool(self.verbose))
        settings.upgrade = {EVERY} if self.upgrade else set(map(canonicalize_name, self.upgraded))
        settings.reinstall = {EVERY} if self.reinstall else set(map(canonicalize_name, self.reinstalled))
        sources, env = settings.sources, process.env
        sources.pre, sources.no_index = self.prerelease == "allow", self.offline
        sources.index_url = env.get("UV_DEFAULT_INDEX") or env.get("UV_INDEX_URL") or None
        sources.find_links = list(filter(None, env.get("UV_FIND_LINKS", "").split(",")))
        return settings


def upwards(process: Process, start: str = ".") -> Iterator[str]:
    folder = absolute(process, start)
    yield folder
    while folder != "/":
        yield (folder := parent_of(folder))


def venv_at(process: Process, folder: str) -> Environment | None:
    environment = environment_of(process, inside(absolute(process, folder), "bin/python"))
    return environment if environment.venv else None


def active_venv(process: Process) -> Environment | None:
    folder = process.env.get("VIRTUAL_ENV")
    return venv_at(process, host_venvs.as_mounted(process, folder)) if folder else None


def nearest_venv(process: Process) -> Environment | None:
    found = (venv_at(process, inside(folder, ".venv")) for folder in upwards(process))
    return active_venv(process) or next(filter(None, found), None)


def create_venv(process: Process, options: General, folder: str, *flags: str) -> Environment:
    options.interpreter(process)
    options.note(process, f"Using CPython {VERSION} interpreter at: /usr/bin/python3")
    shown = posixpath.relpath(absolute(process, folder), absolute(process, "."))
    options.note(process, f"Creating virtual environment at: {folder if shown.startswith('..') else shown}")
    status = process.run(["/usr/bin/python3", "-P", "-m", "venv", *flags, "--", folder])
    if status or (environment := venv_at(process, folder)) is None:
        raise Failure("Failed to create virtual environment", 2)
    return environment


class Report:
    """Carries out a plan, and says what it did as uv does."""

    def __init__(self, process: Process, options: General) -> None:
        self._process, self._options, self._since = process, options, monotonic()

    def count(self, verb: str, count: int) -> None:
        began, self._since = self._since, monotonic()
        seconds = self._since - began
        taken = f"{seconds:.2f}s" if seconds >= 1 else f"{seconds * 1000:.0f}ms"
        self._options.note(self._process, f"{verb} {count} package{'' if count == 1 else 's'} in {taken}")

    def carry_out(
        self,
        change: Transaction,
        installer: Installer,
        steps: Sequence[Step],
        scheme: Scheme,
        *,
        only: Mapping[str, Distribution] | None = None,
    ) -> None:
        """Those of `only` that the plan does not need are removed."""
        needed = {"pip", *(step.candidate.key for step in steps)}
        extraneous = [each for key, each in (only or {}).items() if key not in needed and each.site == scheme.site]
        fresh = [step.candidate for step in steps if not step.candidate.installed]
        if not fresh and not extraneous:
            self.count("Audited", len(steps))
            return
        self.count("Resolved", len(steps))
        for distribution in extraneous:
            installing.uninstall(self._process, change, distribution, scheme)
        removed = [*extraneous, *installer.apply(change, steps, scheme).removed]
        for verb, some in (("Uninstalled", removed), ("Installed", fresh)):
            if some:
                self.count(verb, len(some))
        rows = [(each.metadata.key, f" - {each.metadata.key}=={each.metadata.version}") for each in removed]
        for each in fresh:
            origin = f" (from {each.direct_url['url']})" if each.direct_url else ""
            rows.append((each.key, f" + {each.key}=={each.version}{origin}"))
        self._options.note(self._process, "\n".join(row for _, row in sorted(rows, key=lambda row: row[0])))
