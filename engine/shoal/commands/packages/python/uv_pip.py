"""`uv pip` and `uv venv`."""

import shlex
from typing import Annotated

from shoal.commands.guests.environments import Environment, Scheme, environment_of
from shoal.commands.kit import Failure, Option, encode, inside, say
from shoal.commands.packages.python import installing
from shoal.commands.packages.python.installed import Distribution, distributions_in, installed
from shoal.commands.packages.python.installer import Installer
from shoal.commands.packages.python.pip_changes import names_in, scheme_holding, target_scheme, usual_scheme
from shoal.commands.packages.python.requirements import Requirements, SourceOptions
from shoal.commands.packages.python.settings import Settings
from shoal.commands.packages.python.uv_options import Choosing, General, Report, create_venv, nearest_venv, venv_at
from shoal.commands.packages.python.uv_project import Project
from shoal.commands.packages.transaction import Transaction
from shoal.kernel import Process


class Locating(General):
    system: Annotated[bool, Option("--system", help="use the system's Python, not a virtual environment")] = False
    inert = "--break-system-packages"

    def environment(self, process: Process, *, required: bool = True) -> Environment:
        if python := self.interpreter(process):
            return environment_of(process, python)
        wants_system = self.system or process.env.get("UV_SYSTEM_PYTHON", "").lower() in ("1", "true")
        venv = None if wants_system else nearest_venv(process)
        if venv is None and required and not wants_system:
            advice = (
                "run `uv venv` to create an environment, or pass `--system` to install into a non-virtual environment"
            )
            raise Failure(f"No virtual environment found; {advice}", 2)
        return venv or environment_of(process)


class Wanting(SourceOptions, Choosing, Locating):
    no_deps: Annotated[bool, Option("--no-deps", help="leave out the dependencies")] = False
    extras: Annotated[list[str], Option("--extra", help="include this extra of a pyproject.toml")] = []
    all_extras: Annotated[bool, Option("--all-extras", help="include all the extras of a pyproject.toml")] = False
    groups: Annotated[list[str], Option("--group", help="include this dependency group")] = []

    def wanted(self, process: Process, operands: list[str], files: list[str]) -> tuple[Settings, Requirements]:
        """A file may be a pyproject.toml."""
        if not (operands or files or self.editables or self.groups):
            raise Failure("the following required arguments were not provided: <PACKAGE|--requirements <FILE>>", 2)
        settings = self.settings(process)
        settings.no_deps = self.no_deps
        self.requirement_files = [file for file in files if not file.endswith("pyproject.toml")]
        wanted = Requirements(process, settings).add(operands, self)
        projects = [
            Project(process, file.removesuffix("pyproject.toml"))
            for file in files
            if file not in self.requirement_files
        ]
        if not projects and (self.extras or self.all_extras):
            raise Failure("Requesting extras requires a `pyproject.toml` file, given with -r. Or use `DIR[extra]`.", 2)
        for project in projects:
            wanted.lines += project.dependencies(project.extras if self.all_extras else self.extras)
        if self.groups:
            wanted.lines += Project(process, ".").groups(self.groups)
        return settings, wanted


class InstallOptions(Wanting):
    more_files: Annotated[list[str], Option("--requirements", help="the same as -r")] = []
    target: Annotated[str | None, Option("-t", "--target", help="install into this folder")] = None
    exact: Annotated[bool, Option("--exact", help="remove what is not needed")] = False
    dry_run: Annotated[bool, Option("--dry-run", help="only say what would be installed")] = False


def install(process: Process, operands: list[str], options: InstallOptions) -> int:
    """Install packages into an environment."""
    environment = options.environment(process, required=not options.target)
    settings, wanted = options.wanted(process, operands, options.requirement_files + options.more_files)
    scheme, present = _destination(process, environment, options.target)
    report, installer = Report(process, options), Installer(process, environment, settings, options.voice(process))
    steps = installer.plan(wanted.lines, wanted.constraints, present)
    if options.dry_run:
        fresh = sorted(f"\n + {each.key}=={each.version}" for each, _ in steps if not each.installed)
        options.note(
            process, f"Would install {len(fresh)} packages{''.join(fresh)}" if fresh else "Would make no changes"
        )
        return 0
    with Transaction(process) as change:
        report.carry_out(change, installer, steps, scheme, only=present if options.exact else None)
    return 0


def _destination(
    process: Process, environment: Environment, target: str | None
) -> tuple[Scheme, dict[str, Distribution]]:
    if target is None:
        return usual_scheme(process, environment), installed(process, environment)
    scheme = target_scheme(process, target)
    return scheme, distributions_in(process, [scheme.site])


def sync(process: Process, operands: list[str], options: InstallOptions) -> int:
    """Make an environment hold just what some requirements files list."""
    options.more_files = options.more_files + operands
    options.exact = options.no_deps = True
    return install(process, [], options)


class CompileOptions(Wanting):
    output: Annotated[str | None, Option("-o", "--output-file", help="write to this file too")] = None
    no_header: Annotated[bool, Option("--no-header", help="leave out the comment at the top")] = False
    no_annotate: Annotated[bool, Option("--no-annotate", help="leave out the `via` comments")] = False


def compile_(process: Process, operands: list[str], options: CompileOptions) -> int:
    """Pin the requirements of some files, as they are for this sandbox."""
    settings, wanted = options.wanted(process, [], operands)
    if options.output and process.fs.exists(options.output):
        pinned = Requirements(process, Settings())
        pinned.read(options.output)
        settings.prefer(line.requirement for line in pinned.lines if line.requirement)
    report = Report(process, options)
    installer = Installer(process, options.environment(process, required=False), settings, options.voice(process))
    steps = installer.plan(wanted.lines, wanted.constraints, {}, takes_provided=False)
    report.count("Resolved", len(steps))
    command = shlex.join(["uv", *process.argv[1:]]).replace("\n", " ")
    lines = (
        []
        if options.no_header
        else ["# This file was autogenerated by uv via the following command:", f"#    {command}"]
    )
    for candidate, needs in sorted(steps, key=lambda step: step.candidate.key):
        url = candidate.direct_url.get("url")
        lines.append(f"{candidate.key} @ {url}" if url else f"{candidate.key}=={candidate.version}")
        sources = {need.comes_from.partition(" (line")[0] for need in needs if need.comes_from}
        vias = [] if options.no_annotate else sorted(each if each[0] == "-" else each.lower() for each in sources)
        lines += (
            ["    # via", *(f"    #   {via}" for via in vias)] if vias[1:] else [f"    # via {via}" for via in vias]
        )
    if options.output:
        with Transaction(process) as change:
            change.write(options.output, encode("".join(f"{line}\n" for line in lines)))
    if not (options.output and options.quiet):
        say(process, "\n".join(lines))
    return 0


class UninstallOptions(Locating):
    files: Annotated[list[str], Option("-r", "--requirements", help="uninstall what this file names")] = []
    inert = "-y,--yes"


def uninstall(process: Process, operands: list[str], options: UninstallOptions) -> int:
    """Uninstall packages from an environment."""
    environment, report = options.environment(process), Report(process, options)
    present, removed = installed(process, environment), []
    with Transaction(process) as change:
        for key in sorted(names_in(process, operands, options.files)):
            if key not in present:
                options.note(process, f"warning: Skipping {key} as it is not installed")
            elif scheme := scheme_holding(environment, present[key]):
                installing.uninstall(process, change, present[key], scheme)
                removed.append(f" - {key}=={present[key].metadata.version}")
            else:
                raise Failure(f"Cannot uninstall {key}: it is in {present[key].site}, outside the environment", 2)
    if removed:
        report.count("Uninstalled", len(removed))
    options.note(process, "\n".join(removed) or "warning: No packages to uninstall")
    return 0


class VenvOptions(General):
    seed: Annotated[bool, Option("--seed", help="install pip into it")] = False
    sees_system: Annotated[bool, Option("--system-site-packages", help="let it see the system's packages")] = False
    prompt: Annotated[str | None, Option("--prompt", help="its name in the prompt")] = None
    clear: Annotated[bool, Option("-c", "--clear", help="remove what is in the folder")] = False
    allow_existing: Annotated[bool, Option("--allow-existing", help="keep what is in the folder")] = False
    inert = "--no-project"


def venv(process: Process, operands: list[str], options: VenvOptions) -> int:
    """Create a virtual environment."""
    if operands[1:]:
        raise Failure(f"unexpected argument '{operands[1]}' found", 2)
    folder = operands[0] if operands else ".venv"
    flags = [] if options.seed else ["--without-pip"]
    if process.fs.is_dir(folder) and process.fs.listdir(folder) and not options.allow_existing:
        if not (options.clear or venv_at(process, folder)):
            raise Failure(f"A directory already exists at: {folder}. Use --clear to replace it.", 2)
        flags.append("--clear")
    if options.sees_system:
        flags.append("--system-site-packages")
    if options.prompt:
        flags.append(f"--prompt={options.prompt}")
    create_venv(process, options, folder, *flags)
    options.note(process, f"Activate with: source {shlex.quote(inside(folder, 'bin/activate'))}")
    return 0
