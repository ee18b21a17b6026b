"""`set`, `shopt` and `shift`."""

from __future__ import annotations

from collections.abc import Iterable

from shoal.shell.builtins.arguments import parse_options
from shoal.shell.builtins.flow import numeric_argument
from shoal.shell.control import BuiltinError, BuiltinMisuse
from shoal.shell.expansion.pieces import FIELD_COST
from shoal.shell.interpreter import Shell
from shoal.shell.options import SET_LETTERS, SET_OPTIONS, SHOPT_NAMES, SHOPT_OPTIONS, switched
from shoal.shell.variables import assigning
from shoal.shell.variables.table import Token

_FEW_ARGUMENTS = 64


class _Shifted(list[str]):
    """Positional parameters that their `owner` may shift in place, as it may change its variables."""

    __slots__ = ("owner",)

    def __init__(self, arguments: list[str], owner: Token) -> None:
        super().__init__(arguments)
        self.owner = owner


def set_(shell: Shell, argv: list[str]) -> int:
    if len(argv) == 1:
        from shoal.shell.builtins.declare import list_everything

        list_everything(shell)
        return 0
    if argv[1] == "--help":
        raise BuiltinMisuse("--help")
    if argv[1] == "--":
        _replace_arguments(shell, argv[2:])
        return 0
    changes: list[tuple[str, bool]] = []
    position = 1
    replaces = False
    while position < len(argv) and argv[position].startswith(("-", "+")):
        word = argv[position]
        position += 1
        if word in ("-", "--"):
            replaces = word == "--"
            changes += [] if replaces else [("xtrace", False), ("verbose", False)]
            break
        for letter in word[1:]:
            shell.process.tick()
            if letter in SET_LETTERS:
                changes.append((SET_LETTERS[letter], word[0] == "-"))
            elif letter != "o":
                raise BuiltinMisuse(f"{word[0]}{letter}: invalid option")
            elif position < len(argv) and argv[position][:1] not in "-+":
                changes.append((argv[position], word[0] == "-"))
                position += 1
            else:
                changes.append(("", word[0] == "-"))
    for name, on in changes:
        if not name:
            _show(shell, SET_OPTIONS, not on, True)
        elif name not in SET_OPTIONS:
            raise BuiltinError(f"{name}: invalid option name", 2)
        else:
            _switch(shell, name, on)
    if replaces or position < len(argv):
        _replace_arguments(shell, argv[position:])
    return 0


def _replace_arguments(shell: Shell, arguments: list[str]) -> None:
    shell.drop_scratch()
    size = sum(map(len, arguments)) + FIELD_COST * len(arguments)
    shell.process.reserve(size)
    shell.process.release(shell.held)
    shell.arguments, shell.held = arguments, size


def _show(shell: Shell, names: Iterable[str], reusable: bool, of_set: bool) -> None:
    for name in names:
        on = name in shell.options
        if not reusable:
            shell.write(f"{name:<15}\t{'on' if on else 'off'}\n")
        else:
            shell.write(f"set {'-' if on else '+'}o {name}\n" if of_set else f"shopt {'-s' if on else '-u'} {name}\n")


def shopt(shell: Shell, argv: list[str]) -> int:
    options, names = parse_options(argv, "pqsuo")
    if "s" in options and "u" in options:
        raise BuiltinError("cannot set and unset shell options simultaneously")
    of_set = "o" in options
    wanted = True if "s" in options else False if "u" in options else None
    if not names:
        listed = [
            name for name in (SET_OPTIONS if of_set else SHOPT_OPTIONS) if wanted in (None, name in shell.options)
        ]
        _show(shell, [] if "q" in options else listed, "p" in options, of_set)
        return 0
    status = 0
    for name in names:
        shell.process.tick()
        if name not in (SET_OPTIONS if of_set else SHOPT_NAMES):
            shell.complain(f"shopt: {name}: invalid {'' if of_set else 'shell '}option name")
            status |= not (of_set and wanted is not None)
        elif wanted is None:
            _show(shell, [] if "q" in options else [name], "p" in options, of_set)
            status |= name not in shell.options
        elif name not in ("login_shell", "restricted_shell"):
            _switch(shell, name, wanted)
    return status


def shift(shell: Shell, argv: list[str]) -> int:
    count = 1 if len(argv) == 1 else numeric_argument(shell, argv, 1)
    if count is None:
        return 1
    if count < 0 or (count > len(shell.arguments) and "shift_verbose" in shell.options):
        raise BuiltinError(f"{argv[-1] + ': ' if len(argv) > 1 else ''}shift count out of range")
    if count > len(shell.arguments):
        return 1
    arguments, token = shell.arguments, shell.variables.token
    if type(arguments) is _Shifted and arguments.owner is token:
        del arguments[:count]
    elif len(arguments) < _FEW_ARGUMENTS:
        shell.arguments = arguments[count:]
    else:
        shell.arguments = _Shifted(arguments[count:], token)
    return 0


def _switch(shell: Shell, name: str, on: bool) -> None:
    if name == "posix" and (variable := shell.variables.table.get("POSIXLY_CORRECT")) is None and on:
        assigning.assign(shell, "POSIXLY_CORRECT", "y")
    elif name == "posix" and variable is not None and not on:
        assigning.unset(shell, "POSIXLY_CORRECT", variable)
    shell.set_options(switched(shell.options, name, on))
