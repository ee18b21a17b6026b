"""apt, for a machine whose software is fixed: it succeeds for what is here, and names what is not."""

import re
from typing import Annotated, NamedTuple

from shoal.commands.kit import Operands, Option, Options, command, say, tell
from shoal.kernel import Process

_TROUBLE = 100


def _each(packages: str, commands: str) -> dict[str, list[str]]:
    return dict.fromkeys(packages.split(), commands.split())


# Debian's packages that are not named for their one command, with the commands that stand for them.
_COMMANDS = {
    **_each("python3-pip python3-venv python3-full python3.14-venv python-is-python3 python3-minimal", "python3 pip"),
    **_each("python3-dev libpython3-dev", "python3 cc"),
    **_each("build-essential", "cc make"),
    **_each("libc6-dev libc-dev", "cc"),
    **_each("libsqlite3-0", "sqlite3"),
    **_each("nodejs", "node"),
    **_each("coreutils", "ls cat sort"),
    **_each("findutils", "find xargs"),
    **_each("diffutils", "diff cmp"),
    **_each("util-linux", "getopt rev"),
    **_each("bsdmainutils bsdextrautils", "column hexdump"),
    **_each("procps", "ps free"),
    **_each("psmisc", "killall"),
    **_each("xz-utils", "xz"),
    **_each("zstd", "zstd"),
    **_each("ripgrep", "rg"),
    **_each("fd-find", "fd"),
    **_each("mawk", "awk"),
    **_each("git-core", "git"),
    **_each("gettext-base", "envsubst"),
    **_each("netcat netcat-openbsd netcat-traditional", "nc"),
    **_each("iproute2", "ss"),
    **_each("net-tools", "netstat"),
    **_each("binutils", "strings ar"),
    **_each("debianutils", "which"),
    **_each("moreutils", "sponge"),
    **_each("login", "su"),
    **_each("ca-certificates", "curl"),
    **_each("apt-utils apt-transport-https", "apt"),
    **_each("tzdata", "date"),
}
# Debian's names for Python's distributions, less "python3-", where they differ.
_DISTRIBUTIONS = {
    "yaml": "pyyaml",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "pil": "pillow",
    "tz": "pytz",
}
_NO_WORK = "0 upgraded, 0 newly installed, 0 to remove and 0 not upgraded."
_READING = "Reading package lists...\nBuilding dependency tree...\nReading state information..."


class AptOptions(Options):
    quiet: Annotated[int, Option("-q", "--quiet", counted=True, help="twice, to print nothing but errors")] = 0
    ignore_missing: Annotated[
        bool, Option("-m", "--ignore-missing", "--fix-missing", help="only warn of what is absent")
    ] = False


class _Verdict(NamedTuple):
    is_here: bool
    advice: str = ""


@command(
    "apt apt-get apt-cache",
    "Check that packages are here. The system's software is fixed, so nothing is added or removed.",
    "[OPTION]... update|install|upgrade|list|search|show|policy|clean|autoremove [PACKAGE]...",
    effect="reads",
    trouble=_TROUBLE,
    short="h",
    inert="""-y,--yes,--assume-yes --no-install-recommends --no-install-suggests -f,--fix-broken -o,--option=
        --reinstall --only-upgrade --allow-unauthenticated --allow-downgrades --allow-releaseinfo-change
        --installed --purge -s,--simulate,--dry-run""",
)
def apt(process: Process, operands: Operands, options: AptOptions) -> int:
    """`install` succeeds if the sandbox has each package's commands, and otherwise names those that it lacks."""
    if not operands:
        say(process, apt.help())
        return 1
    action, *names = operands
    if action in ("install", "reinstall"):
        return _install(process, names, options)
    if action in ("list", "search", "show", "policy"):
        return _describe(process, action, names)
    if action in ("remove", "purge") and (here := [name for name in names if _look_for(process, name).is_here]):
        return _fail(process, f"Unable to remove {', '.join(here)}: it is built into this sandbox")
    if action not in ("update", "upgrade", "dist-upgrade", "full-upgrade", "autoremove", "remove", "purge"):
        return 0 if action in ("clean", "autoclean") else _fail(process, f"Invalid operation {action}")
    if options.quiet < 2:
        say(process, "Reading package lists..." if action == "update" else f"{_READING}\n{_NO_WORK}")
    return 0


def _fail(process: Process, message: str) -> int:
    tell(process, f"E: {message}\n")
    return _TROUBLE


def _install(process: Process, names: list[str], options: AptOptions) -> int:
    verdicts = {name: _look_for(process, name) for name in names}
    here = [f"{name} is already the newest version." for name, verdict in verdicts.items() if verdict.is_here]
    if options.quiet < 2:
        say(process, "\n".join([_READING, *here]))
    for name, verdict in verdicts.items():
        if not verdict.is_here:
            tell(
                process, f"{'W' if options.ignore_missing else 'E'}: Unable to locate package {name}{verdict.advice}\n"
            )
    if len(here) < len(verdicts) and not options.ignore_missing:
        tell(process, "N: The system's software is fixed in this sandbox. `help` lists the commands that it has.\n")
        return _TROUBLE
    if options.quiet < 2:
        say(process, _NO_WORK)
    return 0


def _look_for(process: Process, name: str) -> _Verdict:
    process.tick()
    if "=" in name:
        return _Verdict(False, ": no version can be chosen here")
    if name in _COMMANDS or not name.startswith("python3-"):
        return _Verdict(all(each in process.kernel.programs for each in _COMMANDS.get(name, [name])))
    # These are slow to load, and few scripts ask for one of Python's packages.
    from shoal.commands.guests.environments import environment_of
    from shoal.commands.packages.python.installed import installed

    key = _DISTRIBUTIONS.get(short := name.removeprefix("python3-"), short)
    return _Verdict(key in installed(process, environment_of(process)), f": use `pip install {key}`")


def _describe(process: Process, action: str, names: list[str]) -> int:
    known = sorted(name for name in {*_COMMANDS, *process.kernel.programs} if _look_for(process, name).is_here)
    words = [re.sub(r"[*^$]", "", name).lower() for name in names]
    if action == "search":
        found = [name for name in known if all(word in name for word in words)]
    elif action == "list" and (not names or any("*" in name for name in names)):
        found = [name for name in known if not words or any(word in name for word in words)]
    else:
        found = [name for name in names if _look_for(process, name).is_here]
    forms = {
        "list": "{}/sandbox,now built-in wasm32 [installed]",
        "search": "{} - built into this sandbox",
        "show": "Package: {}\nStatus: install ok installed\nDescription: built into this sandbox\n",
        "policy": "{}:\n  Installed: built-in\n  Candidate: built-in",
    }
    for name in found:
        say(process, forms[action].format(name))
    return _fail(process, "No packages found") if action == "show" and not found else 0
