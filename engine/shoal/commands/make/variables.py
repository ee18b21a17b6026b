"""Variables, and the scopes in which they are looked up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from shoal.commands.make.console import Place


class Origin(IntEnum):
    """An assignment takes effect unless the variable has a stronger origin."""

    DEFAULT = 0
    ENVIRONMENT = 1
    FILE = 2
    ENVIRONMENT_OVERRIDE = 3
    COMMAND_LINE = 4
    OVERRIDE = 5
    AUTOMATIC = 6

    def spelled(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(slots=True)
class Variable:
    value: str
    origin: Origin
    recursive: bool = False
    place: Place | None = None
    exported: bool | None = None
    private: bool = False
    appends: bool = False  # a target's `+=`, which follows whatever the outer scopes give
    expanding: bool = False


@dataclass(slots=True)
class Scope:
    """If it `inherits`, the outer scopes belong to other targets, and what is private there cannot be seen."""

    variables: dict[str, Variable]
    outer: Scope | None = None
    inherits: bool = False

    def find(self, name: str) -> Variable | None:
        if self.outer is None:
            return self.variables.get(name)
        return next(self.find_all(name), None)

    def find_all(self, name: str) -> Iterator[Variable]:
        scope: Scope | None = self
        inherited = False
        while scope is not None:
            variable = scope.variables.get(name)
            if variable is not None and not (inherited and variable.private):
                yield variable
            inherited = inherited or scope.inherits
            scope = scope.outer


def automatic(values: dict[str, str], outer: Scope) -> Scope:
    return Scope({name: Variable(value, Origin.AUTOMATIC) for name, value in values.items()}, outer)
