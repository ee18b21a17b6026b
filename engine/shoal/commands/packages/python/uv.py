"""uv's command line."""

import re
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, UsageError, command, reason, say, tell
from shoal.commands.packages.python import pip, uv_pip, uv_run, uv_sync
from shoal.commands.packages.python.installed import UV_VERSION
from shoal.commands.packages.subcommands import Grammar, Subcommand, overview
from shoal.kernel import Process
from shoal.kernel.programs import refuses

SUBCOMMANDS = {
    "run": Subcommand(uv_run.run, "COMMAND [ARG]...", permute=False),
    "init": Subcommand(uv_sync.init, "[PATH]"),
    "add": Subcommand(uv_sync.add, "PACKAGE..."),
    "remove": Subcommand(uv_sync.remove, "PACKAGE..."),
    "sync": Subcommand(uv_sync.sync),
    "venv": Subcommand(uv_pip.venv, "[PATH]"),
    "tool run": Subcommand(uv_run.run_tool, "COMMAND [ARG]...", permute=False),
    "pip install": Subcommand(uv_pip.install, "PACKAGE..."),
    "pip uninstall": Subcommand(uv_pip.uninstall, "PACKAGE..."),
    "pip sync": Subcommand(uv_pip.sync, "FILE..."),
    "pip compile": Subcommand(uv_pip.compile_, "FILE..."),
}
_AS_IN_PIP = {f"pip {name}": pip.SUBCOMMANDS[name] for name in ("list", "freeze", "show", "check")}
_ABSENT = {
    "lock": "This uv reads uv.lock, and does not write one. `uv pip compile pyproject.toml` pins versions.",
    "python": "This sandbox has one Python, 3.14, and can install no other.",
    "tool": "This uv has only `uv tool run`, or `uvx`. `pip install` puts a tool on PATH.",
}


class _Before(uv_pip.Locating):
    version: Annotated[bool, Option("-V", "--version")] = False


_BEFORE = Grammar(_Before, permute=False)


@command(
    "uv", "Manage Python projects and packages.", "[OPTIONS] <COMMAND>", effect="depends", raw=True, own_version=True
)
def uv(process: Process, words: Operands) -> int:
    """The commands are run, init, add, remove, sync, venv, tool run, and pip with install, uninstall, sync, compile,
    list, freeze, show and check. `uv COMMAND --help` lists the options of one.
    """
    if process.kernel.denies("python") and refuses(process, "python"):
        return 126
    try:
        return _run(process, words)
    except UsageError as problem:
        unknown = re.match(r"unrecognized option '([^=']*)|invalid option -- '(.)", str(problem))
        message = f"unexpected argument '{unknown[1] or '-' + unknown[2]}' found" if unknown else problem
        tell(process, f"error: {message}\n\nFor more information, try '--help'.\n")
    except Failure as failure:
        tell(process, f"error: {failure}\n".replace("\nERROR: ", "\n  "))
        return failure.status or 1
    except OSError as problem:
        tell(process, f"error: {problem.filename or 'write error'}: {reason(problem)}\n")
    return 2


@command("uvx", "Run a command provided by a Python package.", "[OPTIONS] COMMAND [ARG]...", effect="depends", raw=True)
def uvx(process: Process, words: Operands) -> int:
    """The same as `uv tool run`."""
    return uv.function(process, ["tool", "run", *words])


def _run(process: Process, words: list[str]) -> int:
    rest, general = _BEFORE.parse(process, words)
    if general.version or rest in (["version"], ["self", "version"]):
        say(process, f"uv {UV_VERSION} (shoal)")
        return 0
    if rest[:1] == ["help"]:
        rest, general.help = rest[1:], True
    if not rest or rest in (["pip"], ["pip", "--help"]):
        say(process, overview("uv [OPTIONS] <COMMAND>", SUBCOMMANDS | _AS_IN_PIP))
        return 0
    length = 2 if rest[0] in ("pip", "tool") else 1
    name, given = " ".join(rest[:length]), ["--help"] if general.help else words[: -len(rest)] + rest[length:]
    if name in _AS_IN_PIP:
        return _report(process, name.removeprefix("pip "), given)
    if name not in SUBCOMMANDS:
        raise Failure(_ABSENT.get(rest[0]) or f"unrecognized subcommand '{name}'", 2)
    operands, options = SUBCOMMANDS[name].parse(process, given)
    if options.help:
        say(process, SUBCOMMANDS[name].help(f"uv {name}"))
        return 0
    if options.directory:
        process.fs.chdir(options.directory)
    return SUBCOMMANDS[name].run(process, operands, options)


def _report(process: Process, name: str, words: list[str]) -> int:
    """pip's own, on the environment that uv would choose."""
    locating = uv_pip.Locating()
    locating.system = "--system" in words
    python = locating.environment(process, required=False).python
    return pip.pip.function(process, ["--isolated", "--python", python, name, *(w for w in words if w != "--system")])
