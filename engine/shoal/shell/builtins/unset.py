"""`unset`."""

from __future__ import annotations

import re

from shoal.shell import fast_paths
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinError
from shoal.shell.functions import set_function
from shoal.shell.interpreter import Shell
from shoal.shell.variables import assigning, reading
from shoal.shell.variables.subscripts import Subscript, split_reference
from shoal.shell.variables.table import ARRAY, ASSOCIATIVE, INDEXED, LARGE, NAMEREF, READONLY

_NUMBERED = re.compile(r"(?:0|-?[1-9][0-9]{0,17})\]")
_PERMANENT = ("BASH_ARGC", "BASH_ARGV", "BASH_LINENO", "BASH_SOURCE")


def unset(shell: Shell, argv: list[str]) -> int:
    if len(argv) == 2 and fast_paths.enabled and _unset_plain_element(shell, argv[1]):
        return 0
    options, operands = parse_options(argv, "fvn")
    if "f" in options and "v" in options:
        raise BuiltinError("cannot simultaneously unset a function and a variable")
    status = 0
    for operand in operands:
        shell.process.tick()
        try:
            if "f" in options or (not _unset_variable(shell, operand, options) and not options):
                _unset_function(shell, operand)
        except BuiltinError as problem:
            shell.complain(f"unset: {problem.message}")
            status = 1
    return status


def _unset_plain_element(shell: Shell, operand: str) -> bool:
    """A fast path for `name[number]` in an indexed array with no other attribute. If false, it has done nothing."""
    name, _, rest = operand.partition("[")
    variable = shell.variables.table.get(name)
    if variable is None or variable.flags & ~LARGE != INDEXED or name in _PERMANENT or not _NUMBERED.fullmatch(rest):
        return False
    return assigning.unset_element(shell, name, variable, Subscript(rest[:-1]))


def _unset_function(shell: Shell, name: str) -> None:
    if name in shell.functions:
        if "r" in shell.functions[name].attributes:
            raise BuiltinError(f"{name}: cannot unset: readonly function")
        set_function(shell, name, None)


def _reference(shell: Shell, operand: str) -> tuple[str, Subscript | None] | None:
    """A key that is no valid subscript is taken as it stands, so that `unset a[$key]` works with a quote in it."""
    if (reference := split_reference(shell, operand)) is not None:
        return reference
    name, _, rest = operand.partition("[")
    variable = reading.resolve(shell, name)[2] if rest.endswith("]") else None
    if variable is not None and variable.flags & ASSOCIATIVE and rest[:-1] in getattr(variable.value, "items", ()):
        return name, Subscript(rest[:-1])
    return None


def _unset_variable(shell: Shell, operand: str, options: dict[str, str]) -> bool:
    """False if there is none of that name."""
    reference = _reference(shell, operand)
    if reference is None:
        if "v" in options:
            raise BuiltinError(f"`{operand}': not a valid identifier")
        return False
    name, subscript = reference
    variable = shell.variables.table.get(name)
    if "n" in options:
        variable = variable if variable is not None and variable.flags & NAMEREF else None
    else:
        name, own_subscript, variable = reading.resolve(shell, name)
        subscript = subscript or own_subscript
    if variable is None:
        return False
    if variable.flags & READONLY or name in _PERMANENT:
        raise BuiltinError(f"{name}: cannot unset{': readonly variable' if variable.flags & READONLY else ''}")
    if subscript is None:
        assigning.unset(shell, name, variable)
    elif variable.flags & ARRAY:
        if not assigning.unset_element(shell, name, variable, subscript):
            raise BuiltinError(f"[{subscript.text}]: bad array subscript")
    elif subscript.every or subscript.index(shell):
        raise BuiltinError(f"{name}: not an array variable")
    else:
        assigning.unset(shell, name, variable)
    return True
