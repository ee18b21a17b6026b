"""The variables that a shell starts with, and those that are computed when read or that act when assigned."""

from __future__ import annotations

import os
from collections.abc import Callable
from time import time
from typing import TYPE_CHECKING

from shoal.kernel.system import HOST_NAME, PATH
from shoal.shell.options import SET_OPTIONS, SHOPT_OPTIONS, switched
from shoal.shell.traps import command_text
from shoal.shell.variables.arrays import Associative, Indexed
from shoal.shell.variables.table import (
    ASSOCIATIVE,
    EXPORTED,
    INDEXED,
    INTEGER,
    NOBODY,
    READONLY,
    SPECIAL,
    Value,
    Variable,
)

if TYPE_CHECKING:
    from shoal.shell.interpreter import Shell

VERSION = "5.2.15(1)-release"
MACHINE = "x86_64-pc-linux-gnu"
DEFAULT_IFS = " \t\n"


def _random(shell: Shell) -> int:
    """bash's own generator, so that a seeded script gives the numbers that it would there."""
    seed, last = shell.random or (int.from_bytes(os.urandom(4)), 0)
    number = last
    while number == last:
        seed = (seed or 123459876) * 16807 % 0x7FFFFFFF
        number = (seed >> 16 ^ seed) & 0x7FFF
    shell.random = (seed, number)
    return number


def _command_text(shell: Shell) -> str:
    return command_text(shell.trapped or shell.current)


def _function_names(shell: Shell) -> Value:
    frames = shell.frames()
    return Indexed(frame.name for frame in frames) if any(frame.is_function for frame in frames) else None


def _frame_arguments(shell: Shell) -> list[list[str]]:
    return [frame.arguments for frame in shell.frames()] if "extdebug" in shell.options else []


# Each has its flags and what computes it.
COMPUTED: dict[str, tuple[int, Callable[[Shell], Value]]] = {
    "_": (0, lambda shell: shell.last_argument),
    "BASHOPTS": (READONLY, lambda shell: ":".join(name for name in SHOPT_OPTIONS if name in shell.options)),
    "BASHPID": (INTEGER, lambda shell: shell.process.pid),
    "BASH_ALIASES": (ASSOCIATIVE, lambda shell: Associative(dict(shell.aliases))),
    "BASH_ARGC": (INDEXED, lambda shell: Indexed(str(len(words)) for words in _frame_arguments(shell))),
    "BASH_ARGV": (INDEXED, lambda shell: Indexed(word for words in _frame_arguments(shell) for word in words[::-1])),
    "BASH_ARGV0": (0, lambda shell: shell.settings.name),
    "BASH_CMDS": (ASSOCIATIVE, lambda shell: Associative({name: at[0] for name, at in shell.hashed.items()})),
    "BASH_COMMAND": (0, _command_text),
    "BASH_LINENO": (INDEXED, lambda shell: Indexed(str(frame.line) for frame in shell.frames())),
    "BASH_SOURCE": (INDEXED, lambda shell: Indexed(frame.source for frame in shell.frames())),
    "BASH_SUBSHELL": (0, lambda shell: shell.subshells - shell.is_forked_command()),
    "DIRSTACK": (INDEXED, lambda shell: Indexed([shell.cwd, *shell.settings.directories])),
    "EPOCHREALTIME": (0, lambda shell: f"{time():.6f}"),
    "EPOCHSECONDS": (0, lambda shell: int(time())),
    "EUID": (INTEGER | READONLY, lambda shell: shell.process.user.uid),
    "FUNCNAME": (INDEXED, _function_names),
    "GROUPS": (INDEXED, lambda shell: Indexed(map(str, shell.process.user.groups))),
    "HISTCMD": (INTEGER, lambda shell: 0),
    "LINENO": (0, lambda shell: shell.current.line),
    "PIPESTATUS": (INDEXED, lambda shell: Indexed(map(str, shell.pipe_statuses()))),
    "PPID": (INTEGER | READONLY, lambda shell: shell.settings.parent_pid),
    "RANDOM": (INTEGER, _random),
    "SECONDS": (INTEGER, lambda shell: int(time()) - int(shell.started)),
    "SHELLOPTS": (READONLY, lambda shell: ":".join(name for name in SET_OPTIONS if name in shell.options)),
    "SRANDOM": (INTEGER, lambda shell: int.from_bytes(os.urandom(4))),
    "UID": (INTEGER | READONLY, lambda shell: shell.process.user.uid),
}
_ACTING = ("GLOBIGNORE", "OPTIND", "PATH", "POSIXLY_CORRECT")
SPECIAL_NAMES = frozenset([*COMPUTED, *_ACTING])


def after_change(shell: Shell, name: str, value: str | None) -> None:
    """Act on an assignment to a special variable, or with None on its being unset."""
    if name == "PATH":
        shell.hashed = {}
    elif name == "OPTIND":
        shell.option_offset = 0
    elif name == "POSIXLY_CORRECT":
        shell.set_options(switched(shell.options, "posix", value is not None))
    elif name == "GLOBIGNORE" and value != "":
        shell.set_options(switched(shell.options, "dotglob", value is not None))
    elif name == "BASH_ARGV0" and value is not None:
        shell.settings = shell.settings._replace(name=value)
    elif name == "RANDOM" and value is not None:
        shell.random = (int(value) & 0xFFFFFFFF, 0)
    elif name == "SECONDS" and value is not None:
        shell.started = time() - int(value)


def _starting_table() -> dict[str, Variable]:
    plain = {
        "BASH": "/usr/bin/bash",
        "BASH_VERSION": VERSION,
        "HOSTNAME": HOST_NAME,
        "HOSTTYPE": "x86_64",
        "IFS": DEFAULT_IFS,
        "MACHTYPE": MACHINE,
        "OPTERR": "1",
        "OSTYPE": "linux-gnu",
        "PS4": "+ ",
        "SHELL": "/bin/bash",
        "TERM": "dumb",
    }
    table = {name: Variable(value, 0, NOBODY) for name, value in plain.items()}
    table |= {name: Variable(None, flags | SPECIAL, NOBODY) for name, (flags, _) in COMPUTED.items()}
    table["BASH_VERSINFO"] = Variable(Indexed(["5", "2", "15", "1", "release", MACHINE]), INDEXED | READONLY, NOBODY)
    table["OLDPWD"] = Variable(None, EXPORTED, NOBODY)
    table["OPTIND"] = Variable("1", INTEGER | SPECIAL, NOBODY)
    table["PATH"] = Variable(PATH, SPECIAL, NOBODY)
    return table


STARTING_TABLE = _starting_table()
# What a shell does not take from its environment.
NOT_IMPORTED = frozenset([*COMPUTED, "BASH", "BASH_VERSINFO", "BASH_VERSION", "IFS", "OPTERR", "OPTIND"])
