"""The command lines of npm and npx."""

import errno
from collections.abc import Callable

from shoal.commands.kit import Failure, Operands, command, inside, reason, say, tell
from shoal.commands.packages.npm import editing, installing, listing, packing, running, viewing
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.project import Npm
from shoal.commands.packages.npm.settings import parse_arguments
from shoal.commands.packages.npm.versions import NPM_VERSION
from shoal.kernel import Process

Subcommand = Callable[[Npm, list[str]], int]


def _script(name: str) -> Subcommand:
    def run(npm: Npm, arguments: list[str]) -> int:
        return running.run(npm, [name, *arguments])

    run.__doc__ = f'Run the script "{name}".'
    return run


def _prefix(npm: Npm, arguments: list[str]) -> int:
    """Show the project's folder."""
    say(npm.process, npm.global_prefix if npm.is_global else npm.root)
    return 0


def _root(npm: Npm, arguments: list[str]) -> int:
    """Show the node_modules folder."""
    say(npm.process, inside(installing.global_root(npm) if npm.is_global else npm.root, "node_modules"))
    return 0


def _cache(npm: Npm, arguments: list[str]) -> int:
    """clean or verify the cache, which is always empty."""
    if arguments[:1] not in (["clean"], ["clear"], ["verify"], ["ls"]):
        raise NpmError("EUSAGE", "This npm keeps no cache in the sandbox, so there is nothing to add to")
    return 0


_NAMES: dict[str, Subcommand] = {
    "install i in add isntall": installing.install,
    "ci clean-install ic": installing.ci,
    "uninstall remove rm r un unlink": installing.uninstall,
    "update up upgrade": installing.update,
    "prune": installing.prune,
    "run run-script": running.run,
    "test t tst": _script("test"),
    **{name: _script(name) for name in ("start", "stop", "restart")},
    "exec x": running.execute,
    "init create": editing.init,
    "pkg": editing.pkg,
    "version": editing.version,
    "config c": editing.config,
    "pack": packing.pack,
    "ls list": listing.ls,
    "explain why": listing.explain,
    "view info show v": viewing.view,
    "outdated": viewing.outdated,
    "prefix": _prefix,
    "root": _root,
    "cache": _cache,
}
_SUBCOMMANDS = {name: (names.split()[0], run) for names, run in _NAMES.items() for name in names.split()}
_ABSENT = {
    **dict.fromkeys(
        "audit publish unpublish login logout adduser whoami token owner access deprecate dist-tag search ping".split(),
        "a registry is only read from, and only for packages",
    ),
    "link": "use `npm install FOLDER`, which makes a link",
    "dedupe": "remove package-lock.json and node_modules, and install again",
    "rebuild": "no native addon can be built, and `npm ci` runs the other install scripts again",
    **dict.fromkeys("fund doctor query diff sbom shrinkwrap explore edit docs repo bugs".split(), "see `npm help`"),
}


def _help(names: list[str]) -> str:
    rows = [
        f"  {name:<12}{run.__doc__}" for name, run in dict(_SUBCOMMANDS.values()).items() if not names or name in names
    ]
    return "\n".join(["Usage: npm <command> [options]", "", *rows])


@command(
    "npm",
    "Install JavaScript packages, and run a project's scripts.",
    "<command> [options]",
    effect="depends",
    raw=True,
    own_version=True,
)
def npm(process: Process, words: Operands) -> int:
    """`npm help` lists the commands. Packages are fetched only from the registries of `Policy.packages`."""
    return _run(process, words, for_npx=False)


@command(
    "npx",
    "Run a command of a JavaScript package.",
    "[options] <command> [ARGUMENT]...",
    effect="interprets",
    raw=True,
    own_version=True,
)
def npx(process: Process, words: Operands) -> int:
    """It is `npm exec`, but takes its own options only before the command."""
    return _run(process, words, for_npx=True)


def _run(process: Process, words: list[str], *, for_npx: bool) -> int:
    npm = None
    try:
        operands, settings = parse_arguments(process, words, for_npx=for_npx)
        name, *arguments = ["exec", *operands] if for_npx else operands or [""]
        if name in ("get", "set"):
            name, arguments = "config", [name, *arguments]
        if settings.on("version"):
            say(process, NPM_VERSION)
            return 0
        if settings.on("help") or name in ("", "help"):
            say(process, _help([_SUBCOMMANDS[each][0] for each in [name, *arguments[:1]] if each in _SUBCOMMANDS]))
            return 0 if name or settings.on("help") else 1
        if name in _ABSENT:
            raise NpmError("ENOTSUP", f"This npm has no `{name}`: {_ABSENT[name]}.")
        if name not in _SUBCOMMANDS:
            say(process, f'Unknown command: "{name}"\n\nTo see a list of supported npm commands, run:\n  npm help')
            return 1
        npm = Npm.start(process, settings, _SUBCOMMANDS[name][0])
        for key in settings.unknown:
            npm.log("warn", f'Unknown cli config "--{key}". It is only passed to scripts, as a variable.')
        return _SUBCOMMANDS[name][1](npm, arguments)
    except Failure as failure:
        code, message, status = getattr(failure, "code", ""), str(failure), failure.status or 1
    except OSError as problem:
        code, status = errno.errorcode.get(problem.errno or 0, ""), 256 - (problem.errno or 255)
        message = reason(problem) + (f": {problem.filename}" if problem.filename else "")
    if npm is None or not npm.is_silent:
        lines = [*([f"code {code}"] if code else []), *message.split("\n")]
        tell(process, "".join(f"npm error {line}".rstrip() + "\n" for line in lines))
    return status
