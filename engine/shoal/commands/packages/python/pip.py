"""pip's command line."""

import re
from collections.abc import Iterator

from shoal.commands.guests.environments import LIBRARY
from shoal.commands.kit import Failure, Operands, UsageError, command, reason, say, tell
from shoal.commands.kit.options import NO_ARGUMENT
from shoal.commands.packages.python import pip_changes, pip_reports
from shoal.commands.packages.python.installed import PIP_VERSION
from shoal.commands.packages.python.pip_options import General
from shoal.commands.packages.subcommands import Grammar, Subcommand, overview
from shoal.kernel import Process
from shoal.kernel.programs import refuses

SUBCOMMANDS = {
    "install": Subcommand(pip_changes.install, "REQUIREMENT..."),
    "download": Subcommand(pip_changes.download, "REQUIREMENT..."),
    "uninstall": Subcommand(pip_changes.uninstall, "PACKAGE..."),
    "freeze": Subcommand(pip_reports.freeze),
    "list": Subcommand(pip_reports.list_),
    "show": Subcommand(pip_reports.show, "PACKAGE..."),
    "check": Subcommand(pip_reports.check),
    "index": Subcommand(pip_reports.index, "versions PACKAGE"),
    "wheel": Subcommand(pip_changes.wheel, "REQUIREMENT..."),
    "cache": Subcommand(pip_reports.cache, "list|remove|purge"),
}
_ABSENT = {
    "search": "Indexes no longer support 'pip search'. Use 'pip index versions NAME' to look for a package.",
    "config": "This pip has no 'config', and reads no pip.conf. Give options, or set PIP_* variables.",
    **{name: f"This pip has no '{name}'." for name in ("inspect", "lock", "hash", "debug", "completion")},
}
_BEFORE = Grammar(General, permute=False)
_USAGE = "pip <command> [options]"


@command(
    "pip pip3 pip3.14", "Install Python packages.", "<command> [options]", effect="depends", raw=True, own_version=True
)
def pip(process: Process, words: Operands) -> int:
    """The commands are install, download, uninstall, freeze, list, show, check, index, wheel and cache.
    `pip help COMMAND` lists the options of one.
    """
    if process.kernel.denies("python") and refuses(process, "python"):
        return 126
    try:
        return _run(process, words)
    except UsageError as problem:
        unknown = re.match(r"unrecognized option '([^=']*)|invalid option -- '(.)", str(problem))
        message = f"no such option: {unknown[1] or '-' + unknown[2]}" if unknown else problem
        tell(process, f"\nUsage:\n  {_USAGE}\n\n{message}\n")
        return 2
    except Failure as failure:
        tell(process, f"ERROR: {failure}\n")
        return failure.status or 1
    except OSError as problem:
        subject = f": {problem.filename!r}" if problem.filename else ""
        cause = f"[Errno {problem.errno}] {reason(problem)}{subject}"
        tell(process, f"ERROR: Could not install packages due to an OSError: {cause}\n")
        return 1


def _run(process: Process, words: list[str]) -> int:
    rest, general = _BEFORE.parse(process, words)
    if general.version:
        venv = general.environment(process).venv
        say(process, f"pip {PIP_VERSION} from {venv.site if venv else f'/usr/{LIBRARY}'}/pip (python 3.14)")
        return 0
    if rest[:1] == ["help"]:
        rest, general.help = rest[1:], True
    if not rest:
        say(process, overview(_USAGE, SUBCOMMANDS))
        return 0
    if (subcommand := SUBCOMMANDS.get(rest[0])) is None:
        raise Failure(_ABSENT.get(rest[0]) or f'unknown command "{rest[0]}"')
    given = [] if general.help else words[: -len(rest)] + rest[1:]
    operands, options = subcommand.parse(process, given)
    if general.help or options.help:
        say(process, subcommand.help(f"pip {rest[0]}"))
        return 0
    if not options.isolated:
        operands, options = subcommand.parse(process, [*_from_variables(process, subcommand), *given])
    return subcommand.run(process, operands, options)


def _from_variables(process: Process, subcommand: Subcommand) -> Iterator[str]:
    """Each long option may be set by a variable, as --no-index is by PIP_NO_INDEX."""
    for variable, value in process.env.items():
        name = "--" + variable.removeprefix("PIP_").lower().replace("_", "-")
        actions = subcommand.parser.table.get(name) if variable.startswith("PIP_") and value else None
        if actions and actions[0].arity != NO_ARGUMENT:
            yield from (f"{name}={each}" for each in (value.split() if actions[0].collects else [value]))
        elif actions and value.lower() not in ("0", "false", "no", "off"):
            yield name
