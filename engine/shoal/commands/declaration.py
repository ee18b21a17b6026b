"""A command is declared once, where it is written. The registry, the policy and the hints all read that."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from shoal.kernel import Program

# "writes" changes the files that its operands name, "copies" only the last, and "changes" others. With "depends",
# policy/catalog.py reads the arguments, and failing that the command counts as one that could do anything.
Effect = Literal["neutral", "reads", "writes", "copies", "changes", "network", "interprets", "depends"]


class Declaration(NamedTuple):
    """The `names` are one command, to the policy too. A hint never offers to run one that `destroys`."""

    names: tuple[str, ...]
    module: str
    effect: Effect
    destroys: bool


DECLARED: dict[str, tuple[Declaration, Program]] = {}


def declare(names: str, effect: Effect, *, destroys: bool = False, module: str = "") -> Callable[[Program], Program]:
    """For a function of a process. `@command` does this too."""

    def note(program: Program) -> Program:
        declaration = Declaration(tuple(names.split()), module or program.__module__, effect, destroys)
        DECLARED.update(dict.fromkeys(declaration.names, (declaration, program)))
        return program

    return note
