"""The builtin commands. Each is a function of the shell and its argv, in a module that is imported at first use."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module

from shoal.shell.interpreter import Shell

Builtin = Callable[["Shell", list[str]], int]

_BY_MODULE = {
    "aliases": "alias unalias",
    "completion": "compgen complete compopt",
    "declare": "declare export local readonly typeset",
    "directories": "cd dirs popd pushd pwd",
    "echo": "echo",
    "flow": ": break caller continue exit false logout return true",
    "getopts": "getopts",
    "help": "help",
    "history": "bind fc history",
    "jobs": "bg disown fg jobs kill suspend wait",
    "lookup": "builtin command enable exec hash type",
    "printf": "printf",
    "read": "mapfile read readarray",
    "resources": "times ulimit umask",
    "settings": "set shift shopt",
    "sourcing": ". eval source",
    "testing": "[ let test",
    "trap": "trap",
    "unset": "unset",
}
MODULES = {name: module for module, names in _BY_MODULE.items() for name in names.split()}
# The builtins whose function has another name, since theirs is taken or is no identifier.
_FUNCTIONS = {":": "true", ".": "source", "[": "bracket", "readarray": "mapfile", "typeset": "declare"}
_FUNCTIONS |= {name: name + "_" for name in "break continue eval exec exit hash help return set type".split()}
SPECIAL = frozenset(
    ". : break continue eval exec exit export readonly return set shift source times trap unset".split()
)


@cache
def load(name: str) -> Builtin:
    builtin: Builtin = getattr(import_module(f"{__name__}.{MODULES[name]}"), _FUNCTIONS.get(name, name))
    return builtin
