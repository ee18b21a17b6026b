"""Runs bc's statements."""

import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from shoal.commands.bc import numbers
from shoal.commands.bc.numbers import EXACT, ONE, ZERO, RunError
from shoal.commands.bc.parser import Node, Quit
from shoal.commands.kit import encode, tell
from shoal.kernel import Process

MAX_CALL_DEPTH = 5000
_CALLS_PER_THREAD = 40  # Python counts recursion for each thread, so deeper calls move to a fresh one
_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_SCALED: dict[str, Callable[[Decimal, Decimal, int], Decimal]] = {
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": numbers.modulo,
    "^": numbers.power,
}
_SETTINGS = {"scale": (0, numbers.MAX_DIGITS), "ibase": (2, 36), "obase": (2, 10**9)}
Jump = tuple[str, Decimal] | None


def _size(value: Any) -> int:
    return (
        sum(map(_size, value.values()))
        if isinstance(value, dict)
        else value.__sizeof__() + 80
        if value is not None
        else 0
    )


class Interpreter:
    """A function's names shadow the outer ones while it runs, as scope in bc is dynamic."""

    def __init__(self, process: Process, line_length: int) -> None:
        self.process, self.line_length, self.column = process, line_length, 0
        self.values: dict[str, Any] = {"scale": ZERO, "ibase": Decimal(10), "obase": Decimal(10)}
        self.functions: dict[str, Node] = {}
        self.library: set[str] = set()  # functions whose constants are decimal, whatever ibase is
        self.fixed_base: int | None = None
        self.depth = 0

    def write(self, text: str) -> None:
        pieces = []
        for index, line in enumerate(text.split("\n")):
            self.column *= not index
            room = self.line_length - 2
            cuts = range(max(room - self.column, 0), len(line), room) if room > 0 else range(0)
            pieces.append("\\\n".join(line[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)))
            self.column = len(line) - cuts[-1] if cuts else self.column + len(line)
        self.process.write(1, encode("\n".join(pieces)))

    def _print(self, number: Decimal, end: str) -> None:
        self.values["last"] = number
        self.write(numbers.show(number, int(self.values["obase"]), self.process.tick) + end)

    def execute(self, node: Node) -> Jump:
        self.process.tick()
        match node:
            case ("show", ("call", name, _) as call) if name in self.functions and self.functions[name][5]:
                self.evaluate(call)
            case ("show", expression):
                value = self.evaluate(expression)
                if expression[0] != "assign":
                    self._print(value, "\n")
            case ("block", body):
                for statement in body:
                    if jump := self.execute(statement):
                        return jump
            case ("if", condition, then, otherwise):
                return self.execute(then if self.evaluate(condition) else otherwise)
            case ("loop", first, condition, step, body):
                return self._loop(first, condition, step, body)
            case ("print", items):
                for item in items:
                    if isinstance(item, str):
                        self.write(item)
                    else:
                        self._print(self.evaluate(item), "")
            case ("jump", "halt", _):
                raise Quit
            case ("jump", kind, value):
                return kind, ZERO if value is None else self.evaluate(value)
            case ("define", name, *_):
                self.functions[name] = node
                self.library.discard(name)
        return None

    def _loop(self, first: Node | None, condition: Node | None, step: Node | None, body: Node) -> Jump:
        if first:
            self.evaluate(first)
        while condition is None or self.evaluate(condition):
            if (jump := self.execute(body)) and jump[0] != "continue":
                return jump if jump[0] == "return" else None
            if step:
                self.evaluate(step)
        return None

    def _place(self, node: Node) -> tuple[dict[Any, Any], Any]:
        if node[0] == "variable":
            return self.values, node[1]
        if not 0 <= (index := numbers.as_integer(self.evaluate(node[2]))) < 1 << 24:
            raise RunError(f"Array {node[1][:-2]} subscript out of bounds.")
        return self.values.setdefault(node[1], {}), index

    def _replace(self, table: dict[Any, Any], key: Any, value: Any) -> None:
        growth = _size(value) - _size(table.get(key))
        self.process.reserve(max(growth, 0))
        self.process.release(max(-growth, 0))
        table[key] = value

    def _setting(self, name: str, wanted: int) -> Decimal:
        allowed = max(_SETTINGS[name][0], min(wanted, _SETTINGS[name][1]))
        if allowed != wanted:
            tell(
                self.process,
                f"Runtime warning: {name} too {'large' if wanted > allowed else 'small'}, set to {allowed}\n",
            )
        return Decimal(allowed)

    def _arithmetic(self, symbol: str, left: Decimal, right: Decimal) -> Decimal:
        self.process.tick()
        if symbol in _TESTS:
            return ONE if _TESTS[symbol](left, right) else ZERO
        if symbol in "+-":
            return EXACT.add(left, right) if symbol == "+" else EXACT.subtract(left, right)
        return _SCALED[symbol](left, right, int(self.values["scale"]))

    def evaluate(self, node: Node) -> Decimal:
        match node:
            case ("number", text):
                return numbers.parse(text, self.fixed_base or int(self.values["ibase"]), self.process.tick)
            case ("variable" | "element", *_):
                table, key = self._place(node)
                return Decimal(table.get(key, ZERO))
            case ("binary", "&&" | "||" as symbol, left, right):
                settled = bool(self.evaluate(left)) == (symbol == "||")
                return Decimal(symbol == "||" if settled else bool(self.evaluate(right)))
            case ("binary", symbol, left, right):
                return self._arithmetic(symbol, self.evaluate(left), self.evaluate(right))
            case ("group", inner):
                return self.evaluate(inner)
            case ("assign", place, symbol, source, yields_old):
                table, key = self._place(place)
                old = Decimal(table.get(key, ZERO))
                new = self._arithmetic(symbol, old, self.evaluate(source)) if symbol else self.evaluate(source)
                if key in _SETTINGS:
                    new = self._setting(key, numbers.as_integer(new))
                self._replace(table, key, new)
                return old if yields_old else new
            case ("call", "length" | "scale" | "sqrt" as name, [argument]):
                value = self.evaluate(argument)
                if name == "sqrt":
                    return numbers.square_root(value, int(self.values["scale"]), self.process.tick)
                return Decimal(numbers.length_of(value) if name == "length" else numbers.scale_of(value))
            case ("call", name, arguments):
                return self._call(name, arguments)
        raise RunError("an array cannot be used as a number")

    def _bindings(self, name: str, parameters: list[str], arguments: list[Node]) -> dict[str, Any]:
        if len(parameters) != len(arguments):
            raise RunError("Parameter number mismatch")
        bindings: dict[str, Any] = {}
        for parameter, argument in zip(parameters, arguments, strict=True):
            if parameter.endswith("[]") != (argument[0] == "array"):
                raise RunError(f"Parameter type mismatch, in a call of {name}")
            if argument[0] == "array":
                array = self.values.setdefault(argument[1], {})
                bindings[parameter.lstrip("*")] = array if parameter[0] == "*" else dict(array)
            else:
                bindings[parameter] = self.evaluate(argument)
        return bindings

    def _call(self, name: str, arguments: list[Node]) -> Decimal:
        if name not in self.functions:
            raise RunError(f"Function {name} not defined.")
        _, _, parameters, automatic, body, _ = self.functions[name]
        bindings: dict[str, Any] = self._bindings(name, parameters, arguments) | {
            each: {} if each[-1] == "]" else ZERO for each in automatic
        }
        if self.depth >= MAX_CALL_DEPTH or bindings.keys() & _SETTINGS:
            raise RunError(
                f"function calls are nested more than {MAX_CALL_DEPTH} deep"
                if self.depth
                else "a setting cannot be local"
            )
        self.process.reserve(_size(bindings))
        outer, base = (
            {each: self.values.get(each, {} if each[-1] == "]" else ZERO) for each in bindings},
            self.fixed_base,
        )
        self.values.update(bindings)
        self.depth, self.fixed_base = self.depth + 1, 10 if name in self.library else None
        try:
            jump = (
                self.execute(body)
                if self.depth % _CALLS_PER_THREAD
                else self.process.offload(lambda: self.execute(body))
            )
        finally:
            self.process.release(sum(_size(self.values[each]) for each in bindings))
            self.values.update(outer)
            self.depth, self.fixed_base = self.depth - 1, base
        return jump[1] if jump else ZERO
