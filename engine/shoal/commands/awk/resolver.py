"""Works out, before running, which names are arrays and which only ever hold numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from shoal.commands.awk import nodes
from shoal.commands.awk.nodes import Assign, Call, Constant, Element, Expression, Field, Operation, Variable
from shoal.commands.kit import Failure

NUMERIC_SPECIALS = {"NR", "FNR", "NF", "RSTART", "RLENGTH", "ARGIND"}
TEXT_SPECIALS = {"FS", "OFS", "RS", "ORS", "RT", "SUBSEP", "CONVFMT", "OFMT", "FPAT", "FIELDWIDTHS", "ERRNO"}
SPECIALS = NUMERIC_SPECIALS | TEXT_SPECIALS | {"FILENAME", "ARGC", "IGNORECASE"}
SPECIAL_ARRAYS = ("ARGV", "ENVIRON", "PROCINFO")
TEXT_FUNCTIONS = {"substr", "sprintf", "tolower", "toupper", "gensub", "strftime", "typeof"}
ARRAY_ARGUMENTS = {"split": (1, 3), "patsplit": (1, 3), "match": (2,), "asort": (0, 1), "asorti": (0, 1)}


class Symbol:
    """A variable. `python` is its name in generated code, which holds nothing of the script's text."""

    __slots__ = ("array", "numeric", "python", "scalar")

    def __init__(self, python: str) -> None:
        self.python = python
        self.array = self.scalar = False
        self.numeric = True  # it, or each of its elements, is a number or unset


Scope = dict[str, Symbol]


def walk(node: object) -> Iterator[object]:
    pending = [node]
    while pending:
        yield (current := pending.pop())
        if isinstance(current, tuple | list):
            pending += current


def has_effects(node: Expression) -> bool:
    """Whether evaluating it may change a variable."""
    return any(
        isinstance(part, Assign | nodes.Getline)
        or (isinstance(part, Call) and (not part.builtin or part.name in ("sub", "gsub", *ARRAY_ARGUMENTS)))
        for part in walk(node)
    )


class Resolver:
    def __init__(self, program: nodes.Program, assigned_outside: Iterable[str]) -> None:
        self.program = program
        self.globals: Scope = {}
        self.scopes = {
            name: {parameter: Symbol(f"l{index}") for index, parameter in enumerate(function.parameters)}
            for name, function in program.functions.items()
        }
        self.callers: set[str] = set()  # the functions that call others, and so may recurse
        self.highest_field = 0  # of those named by a constant
        self.needs_all_fields = False
        self.splits = False  # whether it calls `split`
        self.replaces_record = False  # whether anything but the main loop sets $0
        self._stores: list[tuple[Symbol, Expression, Scope]] = []
        self._passes: list[tuple[Symbol, Symbol]] = []
        for name in SPECIAL_ARRAYS:
            self._fill(Variable(name), {})
        self._visit([program.rules, list(program.phases.values())], "")
        for name, function in program.functions.items():
            self._visit(function.body, name)
        for name in (*assigned_outside, *SPECIALS - NUMERIC_SPECIALS):
            if name in self.globals:
                self.globals[name].numeric = False
        self._propagate()

    def symbol(self, place: Variable | Element, scope: Scope) -> Symbol:
        while isinstance(place, Element):
            place = place.array
        if place.name in scope:
            return scope[place.name]
        if place.name in self.program.functions:
            raise Failure(f"function `{place.name}' called with space between name and `(', or used as a variable", 1)
        return self.globals.setdefault(place.name, Symbol(f"g{len(self.globals)}"))

    def _use_as_array(self, place: Expression, scope: Scope) -> Symbol:
        if not isinstance(place, Variable | Element) or (isinstance(place, Variable) and place.name in SPECIALS):
            raise Failure("fatal: attempt to use a scalar value as array")
        symbol = self.symbol(place, scope)
        symbol.array = True
        symbol.numeric &= isinstance(place, Variable)
        return symbol

    def _fill(self, place: Expression, scope: Scope) -> None:
        self._use_as_array(place, scope).numeric = False

    def _store(self, place: Expression | None, value: Expression, scope: Scope) -> None:
        self.replaces_record |= place is None or isinstance(place, Field)
        if isinstance(place, Field):
            self.needs_all_fields |= place.number != Constant(0.0)
        elif isinstance(place, Variable | Element):
            symbol = self.symbol(place, scope)
            symbol.scalar |= isinstance(place, Variable)
            self._stores.append((symbol, value, scope))

    def _visit(self, body: object, function: str) -> None:
        scope, text = self.scopes.get(function, {}), Constant("")
        for node in walk(body):
            match node:
                case Variable(name):
                    self.symbol(node, scope)
                    self.needs_all_fields |= name == "NF"
                case Field(Constant(float(number))) if number < 100:
                    self.highest_field = max(self.highest_field, int(number))
                case Field():
                    self.needs_all_fields = True
                case Element(array) | Operation("in", [array, *_]) | nodes.Delete(Variable() as array):
                    self._use_as_array(array, scope)
                case nodes.ForIn(variable, array):
                    self._use_as_array(array, scope)
                    self._store(variable, text, scope)
                case Assign(target, operator, value):
                    self._store(target, Constant(0.0) if operator else value, scope)
                case nodes.Getline(_, _, target) | Call("sub" | "gsub", [_, _, target], True):
                    self._store(target, text, scope)
                case Call(name, arguments, True):
                    self.splits |= name == "split"
                    for index in ARRAY_ARGUMENTS.get(name, ()):
                        if index < len(arguments):
                            self._fill(arguments[index], scope)
                    if name in ("asort", "asorti") and len(arguments) == 3:
                        self.untype_parameters()
                case Call():
                    self.callers.add(function)
                    self._pass_arguments(node, scope)
                case Constant("sorted_in"):
                    self.untype_parameters()

    def untype_parameters(self) -> None:
        """Any function may be named as a sort order, and called with anything."""
        for scope in self.scopes.values():
            for symbol in scope.values():
                symbol.numeric = False

    def _pass_arguments(self, call: Call, scope: Scope) -> None:
        parameters = list(self.scopes.get(call.name, {}).values())
        for parameter, argument in zip(parameters, call.arguments, strict=False):
            self._stores.append((parameter, argument, scope))
            if isinstance(argument, Variable | Element):
                self._passes.append((self.symbol(argument, scope), parameter))

    def _propagate(self) -> None:
        changed = True
        while changed:
            changed = False
            for given, parameter in self._passes:
                if parameter.array and not given.scalar and (not given.array or given.numeric or parameter.numeric):
                    given.array = changed = True
                    given.numeric = parameter.numeric = False
            for symbol, value, scope in self._stores:
                if symbol.numeric and not self._is_numeric(value, scope):
                    symbol.numeric, changed = False, True
        for name, symbol in self.globals.items():
            if symbol.array and symbol.scalar:
                raise Failure(f"fatal: attempt to use `{name}' as both an array and a scalar")

    def _is_numeric(self, node: Expression, scope: Scope) -> bool:
        match node:
            case Constant(value):
                return isinstance(value, float)
            case Variable() | Element():
                symbol = self.symbol(node, scope)
                return symbol.numeric and symbol.array == isinstance(node, Element)
            case Assign(_, operator, value):
                return bool(operator) or self._is_numeric(value, scope)
            case Operation("?" | "()", operands):
                return all(self._is_numeric(operand, scope) for operand in operands[-2:])
            case Operation(operator):
                return operator != " "
            case Call(name, _, builtin):
                return builtin and name not in TEXT_FUNCTIONS
        return not isinstance(node, Field)
