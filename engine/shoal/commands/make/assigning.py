"""Giving variables their values, and handing them to commands."""

from __future__ import annotations

from shoal.commands.make.console import Fatal
from shoal.commands.make.expansion import Expander
from shoal.commands.make.shell import output_of
from shoal.commands.make.variables import Origin, Scope, Variable
from shoal.commands.make.words import SPACE
from shoal.text.pacing import paced

_VARIABLE_COST = 300


def name_of(make: Expander, text: str) -> str:
    if not (name := make.expand(text).strip(SPACE)):
        raise Fatal("empty variable name", make.place)
    return name


def define(make: Expander, scope: Scope, name: str, new: Variable) -> Variable:
    """Returns the variable that holds afterwards. Whether it is exported outlasts its value."""
    old = scope.variables.get(name)
    if old is None:
        make.process.reserve(_VARIABLE_COST + len(name))
    else:
        if old.origin == Origin.ENVIRONMENT and make.flags.environment_wins:
            old.origin = Origin.ENVIRONMENT_OVERRIDE
        if old.origin > new.origin:
            return old
        make.process.release(old.value.__sizeof__())
        new.private = old.private
        if new.exported is None:
            new.exported = old.exported
    make.process.reserve(new.value.__sizeof__())
    scope.variables[name] = new
    return new


def undefine(make: Expander, name: str, origin: Origin) -> None:
    old = make.globals.variables.get(name)
    if old is not None and old.origin <= origin:
        del make.globals.variables[name]
        make.process.release(_VARIABLE_COST + len(name) + old.value.__sizeof__())


def assign(make: Expander, scope: Scope, name: str, operator: str, value: str, origin: Origin) -> Variable:
    """`scope` is the global one or a target's."""
    new = Variable(value, origin, recursive=True, place=make.place)
    is_global = scope is make.globals
    visible = make.scope if is_global else scope
    if operator in (":=", "::="):
        new.value, new.recursive = make.expand_in(visible, value), False
    elif operator == "!=":
        new.value = output_of(make, make.expand_in(visible, value), every_newline=False)
    elif operator == "?=":
        if old := visible.find(name):
            return old
    elif operator == "+=":
        old = visible.find(name) if is_global else scope.variables.get(name)
        if old is None:
            new.appends = not is_global
        else:
            added = value if old.recursive else make.expand_in(visible, value)
            if not added:
                return old
            make.process.afford(len(old.value) + len(added))
            new.value = f"{old.value} {added}" if old.value else added
            new.recursive, new.appends = old.recursive, old.appends
    outer = None if is_global else make.globals.find(name)
    if outer and origin != Origin.OVERRIDE and outer.origin in (Origin.COMMAND_LINE, Origin.ENVIRONMENT_OVERRIDE):
        new = Variable(outer.value, outer.origin, outer.recursive)
    return define(make, scope, name, new)


def apply_modifiers(variable: Variable, modifiers: frozenset[str]) -> None:
    if "export" in modifiers:
        variable.exported = True
    if "private" in modifiers:
        variable.private = True


def environment(make: Expander, level: int) -> dict[str, str]:
    """What the commands of a recipe are given, in the present scope."""
    variables: dict[str, Variable] = {}
    scope: Scope | None = make.scope
    while scope is not None:
        variables = scope.variables | variables
        scope = scope.outer
    env = {}
    size = 0
    for name, variable in paced(make.process, variables.items()):
        exported = variable.exported
        if exported is None and (outermost := make.globals.variables.get(name)):
            exported = outermost.exported
        if exported is None and variable.origin not in (Origin.DEFAULT, Origin.AUTOMATIC):
            exported = (make.exports_all or variable.origin == Origin.COMMAND_LINE) and name.isidentifier()
        if exported:
            inherited = variable.origin in (Origin.ENVIRONMENT, Origin.ENVIRONMENT_OVERRIDE)
            env[name] = variable.value if inherited or not make.scope.find(name) else make.value(name)
            size += len(env[name])
            make.process.afford(size)
    if "SHELL" not in env and "SHELL" in make.process.env:
        env["SHELL"] = make.process.env["SHELL"]
    env["MAKELEVEL"] = str(level + 1)
    return env
