"""The syntax tree of an awk program."""

from __future__ import annotations

from typing import NamedTuple


class Constant(NamedTuple):
    value: float | str


class Regex(NamedTuple):
    source: str


class Variable(NamedTuple):
    name: str


class Field(NamedTuple):
    number: Expression


class Element(NamedTuple):
    array: Variable | Element
    subscripts: list[Expression]


class Assign(NamedTuple):
    """`operator` is empty for plain assignment. `x++` is `x += 1` that `yields_old`."""

    target: Place
    operator: str
    value: Expression
    yields_old: bool = False


class Operation(NamedTuple):
    """Any other operator. Concatenation is " ", a parenthesised list ",", and a signed operand "neg" or "pos"."""

    operator: str
    operands: list[Expression]


class Call(NamedTuple):
    name: str
    arguments: list[Expression]
    builtin: bool


class Getline(NamedTuple):
    """`how` is "<" for a file, "|" for a command, and empty for the main input."""

    how: str
    source: Expression | None
    target: Place | None


Place = Variable | Field | Element
Expression = Constant | Regex | Place | Assign | Operation | Call | Getline


class Evaluate(NamedTuple):
    expression: Expression


class Print(NamedTuple):
    formatted: bool
    arguments: list[Expression]
    how: str
    destination: Expression | None


class If(NamedTuple):
    condition: Expression
    then: Block
    otherwise: Block


class Loop(NamedTuple):
    """for, while, and (when it `tests_last`) do."""

    condition: Expression | None
    step: Expression | None
    body: Block
    tests_last: bool = False


class ForIn(NamedTuple):
    variable: Variable
    array: Variable | Element
    body: Block


class Switch(NamedTuple):
    subject: Expression
    cases: list[tuple[Expression | None, Block]]


class Delete(NamedTuple):
    target: Variable | Element


class Jump(NamedTuple):
    """break, continue, next, nextfile, exit or return."""

    kind: str
    value: Expression | None = None


Statement = Evaluate | Print | If | Loop | ForIn | Switch | Delete | Jump
Block = list[Statement]


class Rule(NamedTuple):
    pattern: Expression | None
    until: Expression | None
    action: Block


class Function(NamedTuple):
    parameters: list[str]
    body: Block


class Program(NamedTuple):
    phases: dict[str, Block]  # BEGIN, END, BEGINFILE and ENDFILE
    rules: list[Rule]
    functions: dict[str, Function]
