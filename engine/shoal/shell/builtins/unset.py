"""`unset`."""

from __future__ import annotations

import re

from shoal.shell import fast_paths
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinError
from shoal.shell.functions import set_function
from shoal.shell.interpreter import Shell
from shoal.shell.variables import assigning, reading
from shoal.shell.variables.subscripts import ExpandedElement, Subscript, WrittenSubscript, small_sum, split_reference
from shoal.shell.variables.table import ARRAY, ASSOCIATIVE, INDEXED, LARGE, NAMEREF, READONLY
from shoal.text.caches import remembered
from shoal_grammar import parse_word

_ARITHMETIC = r"(?a)(?:[\w +*/%-]|\$\w|\$\{\w++\}|\$\{#\w++\[[@*]\]\})++"
_PERMANENT = ("BASH_ARGC", "BASH_ARGV", "BASH_LINENO", "BASH_SOURCE")


def unset(shell: Shell, argv: list[str]) -> int:
    if (len(argv) == 2 or (len(argv) == 3 and argv[1] == "-v")) and fast_paths.enabled:
        if (status := _unset_plain_element(shell, argv[-1])) is not None:
            return status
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


def _unset_plain_element(shell: Shell, operand: str) -> int | None:
    """A fast path for an element of an indexed array with no other attribute. It gives the status, or does nothing."""
    name, _, rest = operand.partition("[")
    variable = shell.variables.table.get(name)
    if variable is None or variable.flags & ~LARGE != INDEXED or name in _PERMANENT:
        return None
    if rest[-1:] != "]" or len(rest) > 60:
        return None
    text = rest[:-1]
    index = small_sum(text)
    if index is None:
        if "$" in text and (type(operand) is ExpandedElement or "assoc_expand_once" in shell.options):
            return None
        if (subscript := _compiled(text)) is None:
            return None
        index = subscript.index(shell)
    if assigning.unset_index(shell, name, variable, index):
        return 0
    shell.complain(f"unset: [{text}]: bad array subscript")
    return 1


@remembered(256)
def _compiled(text: str) -> Subscript | None:
    """A subscript that means just what it would if it were written in `${name[...]}`, and so can grow hot."""
    return WrittenSubscript(parse_word(text)) if re.fullmatch(_ARITHMETIC, text) and text != "*" else None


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
