"""The subcommands of pip that change files: install, uninstall, download and wheel."""

import os
from typing import Annotated

from shoal.commands.guests.environments import LOCAL, Environment, Scheme, absolute
from shoal.commands.kit import Failure, Option, decode, inside, parent_of, say, tell
from shoal.commands.packages.python import installing
from shoal.commands.packages.python.finder import OWN
from shoal.commands.packages.python.installed import Distribution, breakages, installed
from shoal.commands.packages.python.installer import Done, Installer, Step, Voice
from shoal.commands.packages.python.pip_options import General, Resolving
from shoal.commands.packages.python.requirements import Requirements, SourceOptions, local_path
from shoal.commands.packages.python.settings import EVERY, NAMED, Settings
from shoal.commands.packages.python.uv_project import Project
from shoal.commands.packages.transaction import Transaction
from shoal.kernel import Process, host_venvs
from shoal.text.paths import within


class InstallOptions(Resolving):
    upgrade: Annotated[bool, Option("-U", "--upgrade", help="take the newest versions")] = False
    strategy: Annotated[str, Option("--upgrade-strategy", choices=("only-if-needed", "eager"))] = "only-if-needed"
    force: Annotated[bool, Option("--force-reinstall", help="install again what is installed")] = False
    ignore_installed: Annotated[bool, Option("-I", "--ignore-installed", help="write over what is installed")] = False
    target: Annotated[str | None, Option("-t", "--target", help="install into this folder")] = None
    prefix: Annotated[str | None, Option("--prefix", help="install under this prefix")] = None
    user: Annotated[
        bool | None, Option("--user", help="install into the user's site"), Option("--no-user", const=False)
    ] = None
    dry_run: Annotated[bool, Option("--dry-run", help="only say what would be installed")] = False
    quiet_of_scripts: Annotated[bool, Option("--no-warn-script-location", help="do not warn of PATH")] = False
    quiet_of_conflicts: Annotated[bool, Option("--no-warn-conflicts", help="do not warn of conflicts")] = False
    inert = "--compile --no-compile"


def install(process: Process, operands: list[str], options: InstallOptions) -> int:
    """Install packages."""
    environment, settings, voice = _environment(process, options), options.settings(), options.voice(process)
    wanted = _requirements(process, operands, options, settings, "install")
    scheme = _scheme(process, environment, options, voice)
    if options.upgrade:
        settings.upgrade.add(EVERY if options.strategy == "eager" else NAMED)
    if options.force:
        settings.reinstall.add(EVERY)
    present = {} if options.ignore_installed or options.target else installed(process, environment)
    installer = Installer(process, environment, settings, voice)
    steps = installer.plan(wanted.lines, wanted.constraints, present)
    if not (options.force or options.target):
        steps = [_unless_installed(process, step, present, voice) for step in steps]
    fresh = _announce(process, steps, voice)
    if options.upgrade and installer.finder.has_nowhere_to_look and installer.finder.uses_the_policy and not fresh:
        voice.warn("This sandbox has no index, so no newer version was looked for.")
    if not fresh:
        return 0
    versions = " ".join(sorted(f"{step.candidate.name}-{step.candidate.version}" for step in fresh))
    if options.dry_run:
        voice.say(f"Would install {versions}")
        return 0
    voice.say(f"Installing collected packages: {', '.join(step.candidate.name for step in fresh)}")
    with Transaction(process) as change:
        if options.target:
            fresh = clear_target(process, change, installer, fresh, scheme, voice, replacing=options.upgrade)
        done = installer.apply(change, fresh, scheme, replacing=not (options.ignore_installed or options.target))
    _after_installing(process, environment, options, scheme, fresh, done)
    voice.say(f"Successfully installed {versions}")
    return 0


def _environment(process: Process, options: General) -> Environment:
    environment = options.environment(process)
    if options.require_venv and environment.venv is None:
        raise Failure("Could not find an activated virtualenv (required).", 3)
    return environment


def _requirements(
    process: Process, operands: list[str], options: Resolving, settings: Settings, verb: str
) -> Requirements:
    if not (operands or options.editables or options.requirement_files or options.groups):
        raise Failure(f'You must give at least one requirement to {verb} (see "pip help {verb}")')
    wanted = Requirements(process, settings).add(operands, options)
    for file, _, name in (group.rpartition(":") for group in options.groups):
        wanted.lines += Project(process, file.removesuffix("pyproject.toml")).groups([name])
    return wanted


def target_scheme(process: Process, folder: str) -> Scheme:
    folder = absolute(process, folder)
    return Scheme(folder, folder, inside(folder, "bin"))


def usual_scheme(process: Process, environment: Environment) -> Scheme:
    may_share = process.fs.access(f"{LOCAL.prefix}/lib", os.W_OK)
    return environment.venv or (LOCAL if may_share else environment.user or LOCAL)


def _scheme(process: Process, environment: Environment, options: InstallOptions, voice: Voice) -> Scheme:
    if options.user and (options.target or options.prefix):
        raise Failure(f"Can not combine '--user' and '--{'target' if options.target else 'prefix'}'")
    if options.target:
        return target_scheme(process, options.target)
    if options.prefix:
        return Scheme.under(absolute(process, options.prefix))
    if options.user is False:
        return environment.venv or LOCAL
    if options.user and environment.user is None:
        raise Failure("Can not perform a '--user' install. User site-packages are not visible in this virtualenv.")
    scheme = environment.user if options.user and environment.user else usual_scheme(process, environment)
    if environment.venv is None and not process.call.may_use(scheme.site, "write"):
        process.call.deny("write", scheme.site)
        raise Failure(f"{scheme.site} may not be written to. Use --target, or `python -m venv` in a folder that may.")
    if scheme == environment.user and not options.user:
        voice.say("Defaulting to user installation because normal site-packages is not writeable")
    return scheme


def _unless_installed(process: Process, step: Step, present: dict[str, Distribution], voice: Voice) -> Step:
    """A wheel that is named by its file is not installed again."""
    candidate, there = step.candidate, present.get(step.candidate.key)
    if there and candidate.direct_url and not candidate.built and there.metadata.version == candidate.version:
        voice.say(
            f"{candidate.key} is already installed with the same version as the provided wheel. "
            "Use --force-reinstall to force an installation of the wheel."
        )
        candidate.installed = there
    return step


def _announce(process: Process, steps: list[Step], voice: Voice) -> list[Step]:
    """Returns those that are not installed."""
    for candidate, needs in sorted(steps, key=lambda step: step.is_requested)[::-1]:
        need = min(needs, key=lambda need: bool(need.comes_from))
        origin = f" (from {need.comes_from})" if need.comes_from else ""
        if candidate.direct_url:
            pass  # it was announced before it was read
        elif candidate.installed:
            where = candidate.installed.site
            voice.say(f"Requirement already satisfied: {need.text} in {where}{origin} ({candidate.version})")
        elif candidate.file is None:
            voice.say(f"Collecting {need}\n  Using the sandbox's own {candidate.name} {candidate.version}")
        elif candidate.file.origin is OWN and candidate.file.url.startswith("file:"):
            path = local_path(candidate.file.url)
            voice.say(f"Processing {_shown(process, path)}{origin}")
        else:
            voice.say(
                f"Collecting {need}\n  Downloading {candidate.file.name} ({_size(len(candidate.archive or b''))})"
            )
        if candidate.wheel and candidate.wheel.dropped and not candidate.installed:
            voice.say(f"  Leaving out the native part of {candidate.name}, which it can do without")
    return [step for step in steps if not step.candidate.installed]


def _shown(process: Process, path: str) -> str:
    here = absolute(process, ".")
    return f".{path[len(here) :]}" if here != "/" and within(path, here) else path


def _size(count: int) -> str:
    if count > 10**6:
        return f"{count / 10**6:.1f} MB"
    return f"{count // 1000} kB" if count > 10**4 else f"{count / 1000:.1f} kB" if count > 1000 else f"{count} bytes"


def clear_target(
    process: Process,
    change: Transaction,
    installer: Installer,
    steps: list[Step],
    scheme: Scheme,
    voice: Voice,
    *,
    replacing: bool,
) -> list[Step]:
    """--target goes by the names in the folder. Returns the steps that are to be taken."""
    taken = {step.candidate: installer.top_names(step, scheme) - {"bin"} for step in steps}
    kept = []
    for step in steps:
        clashes = [
            path for name in sorted(taken[step.candidate]) if process.fs.exists(path := inside(scheme.site, name))
        ]
        for path in clashes:
            if replacing:
                change.remove(path)
            else:
                voice.warn(f"Target directory {path} already exists. Specify --upgrade to force replacement.")
        if replacing or not clashes:
            kept.append(step)
    return kept


def _after_installing(
    process: Process, environment: Environment, options: InstallOptions, scheme: Scheme, fresh: list[Step], done: Done
) -> None:
    voice = options.voice(process)
    for metadata, _, _ in done.removed:
        name = f"{metadata.name}-{metadata.version}"
        voice.say(
            f"  Attempting uninstall: {metadata.key}\n    Found existing installation: {metadata.name} "
            f"{metadata.version}\n    Uninstalling {name}:\n      Successfully uninstalled {name}"
        )
    if options.target or options.prefix:
        return
    on_path = [host_venvs.as_mounted(process, entry.rstrip("/")) for entry in process.env.get("PATH", "").split(":")]
    if (
        done.scripts
        and not options.quiet_of_scripts
        and scheme.scripts not in [*on_path, parent_of(environment.python)]
    ):
        subject = f"scripts {', '.join(done.scripts)} are" if done.scripts[1:] else f"script {done.scripts[0]} is"
        voice.warn(f"The {subject} installed in '{scheme.scripts}' which is not on PATH.")
    if options.no_deps or options.quiet_of_conflicts or options.quiet > 2:
        return
    changed = {step.candidate.key for step in fresh}
    others = installed(process, environment)
    lines = [
        f"{each.of.key} {each.of.version} requires {each.wanted}, but you have {each.found.key} {each.found.version} "
        "which is incompatible.\n"
        for each in (breakages(process, others) if changed != others.keys() else ())
        if each.found and each.found.key in changed
    ]
    if lines:
        tell(
            process,
            "ERROR: pip's dependency resolver does not currently take into account all the packages that are "
            "installed. This behaviour is the source of the following dependency conflicts.\n" + "".join(lines),
        )


class UninstallOptions(General):
    requirement_files: Annotated[list[str], Option("-r", "--requirement", help="uninstall what this file names")] = []
    yes: Annotated[bool, Option("-y", "--yes", help="do not ask")] = False


def scheme_holding(environment: Environment, distribution: Distribution) -> Scheme | None:
    """`None` if it is not this environment's to remove."""
    own = [environment.venv] if environment.venv else [environment.user, LOCAL]
    return next((scheme for scheme in own if scheme and scheme.site == distribution.site), None)


def names_in(process: Process, operands: list[str], files: list[str]) -> list[str]:
    """The keys of what is to be uninstalled."""
    if not operands and not files:
        raise Failure('You must give at least one requirement to uninstall (see "pip help uninstall")')
    given = SourceOptions()
    given.requirement_files = files
    lines = Requirements(process, Settings()).add(operands, given).lines
    if unnamed := [line.text for line in lines if line.requirement is None and line.text in operands]:
        raise Failure(f'Invalid requirement: "{unnamed[0]}" - the uninstall command expects named requirements.')
    return list(dict.fromkeys(line.key for line in lines if line.key))


def uninstall(process: Process, operands: list[str], options: UninstallOptions) -> int:
    """Uninstall packages."""
    environment, voice = _environment(process, options), options.voice(process)
    present = installed(process, environment)
    with Transaction(process) as change:
        for key in names_in(process, operands, options.requirement_files):
            if (distribution := present.get(key)) is None:
                voice.warn(f"Skipping {key} as it is not installed.")
                continue
            name, version = distribution.metadata.name, distribution.metadata.version
            voice.say(f"Found existing installation: {name} {version}")
            if distribution.is_provided:
                raise Failure(f"Cannot uninstall {name} {version}: the sandbox provides it, and it is read-only.")
            if (scheme := scheme_holding(environment, distribution)) is None:
                voice.say(f"Not uninstalling {key} at {distribution.site}, outside environment")
                continue
            voice.say(f"Uninstalling {name}-{version}:")
            if options.yes or _confirms(process, distribution, scheme, options):
                installing.uninstall(process, change, distribution, scheme)
                voice.say(f"  Successfully uninstalled {name}-{version}")
    return 0


def _confirms(process: Process, distribution: Distribution, scheme: Scheme, options: General) -> bool:
    site = inside(scheme.site, "")
    paths = installing.removable_files(process, distribution, scheme)
    tops = {
        f"{site}{path[len(site) :].partition('/')[0]}/*" if "/" in path[len(site) :] and path.startswith(site) else path
        for path in paths
    }
    say(process, "  Would remove:" + "".join(f"\n    {path}" for path in sorted(tops)))
    while not options.no_input:
        process.stdout.write(b"Proceed (Y/n)? ")
        if not (answer := process.stdin.readline(limit=1024)):
            break
        if (word := decode(answer).strip().lower()) in ("y", "n", ""):
            return word != "n"
        say(process, f"Your response ({word!r}) was not one of the expected responses: y, n, ")
    raise Failure("There was no answer, so nothing was uninstalled. Use -y to go ahead without being asked.", 2)


class DownloadOptions(Resolving):
    folder: Annotated[str, Option("-d", "--dest", "--destination-directory", help="save the files here")] = "."


class WheelOptions(Resolving):
    folder: Annotated[str, Option("-w", "--wheel-dir", help="save the wheels here")] = "."


def download(process: Process, operands: list[str], options: DownloadOptions) -> int:
    """Download packages."""
    names = _save(process, operands, options, options.folder, "download")
    options.voice(process).say(f"Successfully downloaded {' '.join(names)}")
    return 0


def wheel(process: Process, operands: list[str], options: WheelOptions) -> int:
    """Build wheels from your requirements."""
    _save(process, operands, options, options.folder, "wheel")
    return 0


def _save(process: Process, operands: list[str], options: Resolving, folder: str, verb: str) -> list[str]:
    settings, voice = options.settings(), options.voice(process)
    wanted = _requirements(process, operands, options, settings, verb)
    installer = Installer(process, _environment(process, options), settings, voice)
    lines = [line._replace(editable=False) for line in wanted.lines]
    steps = _announce(process, installer.plan(lines, wanted.constraints, {}, takes_provided=False), voice)[::-1]
    with Transaction(process) as change:
        change.makedirs(folder)
        for candidate, _ in steps:
            file = (candidate.file.name, candidate.archive) if candidate.file and candidate.archive else None
            if saved := (candidate.built or file if verb == "wheel" else file):
                change.write(path := absolute(process, inside(folder, saved[0])), saved[1])
                voice.say(f"Saved {_shown(process, path)}")
    built = [step.candidate.name for step in steps if step.candidate.built]
    if verb == "wheel" and built:
        voice.say(f"Successfully built {' '.join(built)}")
    return [step.candidate.name for step in steps]
