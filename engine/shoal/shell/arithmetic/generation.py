"""Generates Python code for an expression that runs often.

The code is built as a syntax tree, in which a script's names and numbers appear only as constants. It reads all
its variables first, and hands over to the general path, before it has changed anything, if one is not a plain number
or if it would divide by zero. So it covers only expressions with no assignment but at their top.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shoal.shell.arithmetic.evaluation import divide, plain_number, remainder
from shoal.shell.interpreter import Shell
from shoal.shell.variables.arrays import Associative, Indexed
from shoal.shell.variables.assigning import assign_element, assign_number
from shoal.shell.variables.specials import COMPUTED
from shoal.shell.variables.table import Variable
from shoal.text.templates import compile_module
from shoal.text.templates import expression as snippet
from shoal.text.templates import statements as statements_from
from shoal_grammar import nodes
from shoal_grammar.arithmetic import (
    SLOT,
    Assign,
    Chain,
    Choice,
    ExpressionError,
    Name,
    Node,
    Slot,
    Unary,
    parse_expression,
    wrap,
)

Slots = Sequence[tuple[nodes.Part, Callable[["Shell"], str]]]

_FUNCTION = """
def evaluate(shell):
    EXPANSIONS
    variables = shell.variables
    table = variables.table
    try:
        ATTEMPT
    except (LookupError, ZeroDivisionError):
        return GENERAL
    AFTERWARDS
    return result
"""
_LOAD = """
VARIABLE = table[NAME]
TARGET = VARIABLE.value
if type(TARGET) is not int:
    TARGET = number(TARGET)
"""
_CONVERT = (
    "TARGET = int(TEXT) if TEXT.isdigit() and TEXT.isascii() and '1' <= TEXT and len(TEXT) < 19 else number(TEXT)"
)
_ARGUMENT = "TEXT = shell.arguments[PLACE]"
_LENGTH = """
TARGET = table[NAME].value
TARGET = len(TARGET) if type(TARGET) is str and TARGET.isascii() else length(TARGET)
"""
_STORE = """
if VARIABLE.owner is variables.token and VARIABLE.flags <= 1:
    VARIABLE.value = new
else:
    assign_number(shell, NAME, new)
"""
_WRAP = "spare if -9223372036854775808 <= (spare := VALUE) <= 9223372036854775807 else wrap(spare)"
_DIVIDE = "spare // DIVISOR if (spare := VALUE) >= 0 else divide(spare, DIVISOR)"
_REMAINDER = "spare % DIVISOR if (spare := VALUE) >= 0 else remainder(spare, DIVISOR)"

# These give the same low 64 bits whether or not their operands were wrapped first.
_MODULAR = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor}
_COMPARISONS = {"<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "==": ast.Eq, "!=": ast.NotEq}


class Unsupported(Exception):
    """No code is generated for this."""


def _number(value: object) -> int:
    if type(value) is str and value.isdigit() and value.isascii() and len(value) < 19 and value[0] != "0":
        return int(value)
    number = 0 if value == "0" else plain_number(value) if isinstance(value, str) else None
    if number is None:
        raise KeyError
    return number


def _length(value: object) -> int:
    if type(value) is not int:
        raise KeyError
    return len(str(value))


def _count(array: object) -> int:
    if type(array) is not Indexed and type(array) is not Associative:
        raise KeyError
    return len(array.items)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise KeyError
    return pow(base, exponent, 1 << 64)


def _element(array: object, key: int | str) -> int:
    if type(array) is Indexed and type(key) is int and key >= 0:
        text = array.items.get(key)
    elif type(array) is Associative and type(key) is str and key:
        text = array.items.get(key)
    else:
        raise KeyError
    return 0 if text is None else _number(text)


def generate(
    tree: Node, slots: Slots, interpret: object, with_values: object, table: Mapping[str, Variable]
) -> Callable[[Shell], int] | None:
    """A function that does what `interpret` does, or None if the tree is not of the kind covered."""
    generator = Generator(slots, table)
    try:
        attempt, afterwards = generator.statements(tree)
    except Unsupported:
        return None
    # Only our own names go into this text.
    texts = ", ".join(f"text{number}" for number in range(len(slots)))
    expanding = [f"text{number} = expand{number}(shell)" for number in range(len(slots))] if generator.expands else []
    general = snippet(f"with_values(shell, [{texts}])" if generator.expands else "interpret(shell)")
    expansions = statements_from("\n".join(expanding))
    function = statements_from(
        _FUNCTION, EXPANSIONS=expansions, ATTEMPT=generator.loads + attempt, GENERAL=general, AFTERWARDS=afterwards
    )
    names = {f"expand{number}": expansion for number, (_, expansion) in enumerate(slots)}
    evaluate: Callable[[Shell], int] = _define(function, {"interpret": interpret, "with_values": with_values, **names})
    return evaluate


def _define(function: list[ast.stmt], names: Mapping[str, object]) -> Any:
    """Compile a function that sees only `names` and what our snippets use."""
    namespace: dict[str, Any] = {
        "__builtins__": {
            "type": type,
            "int": int,
            "len": len,
            "str": str,
            "LookupError": LookupError,
            "ZeroDivisionError": ZeroDivisionError,
        },
        "assign_element": assign_element,
        "assign_number": assign_number,
        "count": _count,
        "divide": divide,
        "element": _element,
        "length": _length,
        "number": _number,
        "power": _power,
        "remainder": remainder,
        "wrap": wrap,
        **names,
    }
    exec(compile_module([*map(ast.fix_missing_locations, function)], "arithmetic", Unsupported), namespace)
    return namespace["evaluate"]


def _is_readable(part: nodes.Part) -> bool:
    """`$name`, `$1`, `$#`, `${#name}` or `${#name[@]}`."""
    if type(part) is not nodes.Parameter or part.operator:
        return False
    if part.prefix:
        is_whole = part.subscript is None or part.subscript.text in ("@", "*")
        return part.prefix == "#" and part.name.isidentifier() and part.name not in COMPUTED and is_whole
    return part.subscript is None and (part.name.isidentifier() or (len(part.name) == 1 and part.name in "123456789#"))


def _reading(part: nodes.Parameter, target: str, text: str) -> list[ast.stmt]:
    """For a part that is readable, other than `$name`."""
    if part.prefix:
        source = _LENGTH if part.subscript is None else "TARGET = count(table[NAME].value)"
        return statements_from(source, TARGET=target, NAME=ast.Constant(part.name))
    if part.name == "#":
        return statements_from("TARGET = len(shell.arguments)", TARGET=target)
    fetching = statements_from(_ARGUMENT, TEXT=text, PLACE=ast.Constant(int(part.name) - 1))
    return fetching + statements_from(_CONVERT, TARGET=target, TEXT=text)


class Generator:
    """If every slot is readable, they are read in place. Otherwise it `expands` them first, into `textN`."""

    def __init__(self, slots: Slots, table: Mapping[str, Variable]) -> None:
        self.loads: list[ast.stmt] = []
        self.expands = not all(_is_readable(part) for part, _ in slots)
        self._slots = slots
        self._table = table
        self._loaded: dict[str, int] = {}
        self._slot_base = 0

    def statements(self, tree: Node) -> tuple[list[ast.stmt], list[ast.stmt]]:
        """What may still give up, and what follows it."""
        expanded = self.expands
        statements = self._statements(tree)
        if self.expands == expanded:
            return statements
        self.loads, self._loaded = [], {}  # A slot has turned out to be a key, so all are needed as text.
        return self._statements(tree)

    def _statements(self, tree: Node) -> tuple[list[ast.stmt], list[ast.stmt]]:
        if not isinstance(tree, Assign):
            return statements_from("result = VALUE", VALUE=self._exact(tree)), []
        target = tree.target
        value = Chain(target, ((tree.operator, tree.value, 0),)) if tree.operator else tree.value
        attempt = statements_from("result = new = VALUE", VALUE=self._exact(value))
        name = ast.Constant(target.name)
        if tree.yields_old:
            attempt += statements_from(
                "result = wrap(new - STEP)" if target.subscript else "result = VALUE",
                STEP=ast.Constant(1 if tree.operator == "+" else -1),
                VALUE=self._exact(target),
            )
        if target.subscript is None:
            holder = f"variable{self._loaded.get(target.name, '')}"
            if target.name not in self._loaded:
                attempt += statements_from("variable = table[NAME]", NAME=name)
            return attempt, statements_from(_STORE, VARIABLE=holder, NAME=name)
        attempt += statements_from("key = KEY", KEY=self._key(target))
        attempt += [] if tree.operator else statements_from("element(table[NAME].value, key)", NAME=name)
        return attempt, statements_from("assign_element(shell, NAME, key, str(new))", NAME=name)

    def _variable(self, name: str) -> ast.expr:
        if name not in self._loaded:
            count = self._loaded[name] = len(self._loaded)
            self.loads += statements_from(
                _LOAD, VARIABLE=f"variable{count}", TARGET=f"value{count}", NAME=ast.Constant(name)
            )
        return ast.Name(f"value{self._loaded[name]}", ast.Load())

    def _slot(self, position: int) -> ast.expr:
        position += self._slot_base
        part, target, text = self._slots[position][0], f"slot{position}", f"text{position}"
        if isinstance(part, nodes.Parameter) and not self.expands:
            if part.name.isidentifier() and not part.prefix:
                return self._variable(part.name)
            self.loads += _reading(part, target, text)
        else:
            self.loads += statements_from(_CONVERT, TARGET=target, TEXT=text)
        return ast.Name(target, ast.Load())

    def _key(self, node: Name) -> ast.expr:
        text = node.subscript or "?"
        variable = self._table.get(node.name)
        if variable is not None and isinstance(variable.value, Associative):
            if text != SLOT and not text.replace("_", "").isalnum():
                raise Unsupported
            self.expands |= text == SLOT
            return (
                ast.Name(f"text{self._slot_base + node.first_slot}", ast.Load()) if text == SLOT else ast.Constant(text)
            )
        try:
            index = parse_expression(text)
        except ExpressionError:
            raise Unsupported from None
        base, self._slot_base = self._slot_base, self._slot_base + node.first_slot
        position = self._exact(index)
        self._slot_base = base
        return position

    def _element(self, node: Name) -> ast.expr:
        return snippet("element(table[NAME].value, KEY)", NAME=ast.Constant(node.name), KEY=self._key(node))

    def _exact(self, node: Node) -> ast.expr:
        return _wrapped(*self._loose(node))

    def _loose(self, node: Node) -> tuple[ast.expr, bool]:
        """The code for a node, and whether its value may still need wrapping."""
        if isinstance(node, int):
            return ast.Constant(node), False
        if isinstance(node, Name):
            return self._variable(node.name) if node.subscript is None else self._element(node), False
        if isinstance(node, Slot):
            return self._slot(node.number), False
        if isinstance(node, Choice):
            return ast.IfExp(self._exact(node.condition), self._exact(node.then), self._exact(node.otherwise)), False
        if isinstance(node, Unary):
            if node.operator == "!":
                return snippet("0 if VALUE else 1", VALUE=self._exact(node.operand)), False
            return snippet(f"{node.operator}VALUE", VALUE=self._loose(node.operand)[0]), True
        if isinstance(node, Assign):
            raise Unsupported
        result = self._loose(node.first)
        for symbol, operand, _ in node.rest:
            result = self._binary(symbol, result, operand)
        return result

    def _binary(self, symbol: str, before: tuple[ast.expr, bool], operand: Node) -> tuple[ast.expr, bool]:
        if symbol in _MODULAR:
            return ast.BinOp(before[0], _MODULAR[symbol](), self._loose(operand)[0]), True
        left, right = _wrapped(*before), self._exact(operand)
        if symbol in _COMPARISONS:
            return snippet("1 if TEST else 0", TEST=ast.Compare(left, [_COMPARISONS[symbol]()], [right])), False
        if symbol in ("&&", "||"):
            test = ast.BoolOp(ast.And() if symbol == "&&" else ast.Or(), [left, right])
            return snippet("1 if TEST else 0", TEST=test), False
        if symbol in ("/", "%") and isinstance(operand, int) and operand > 0:
            return snippet(_DIVIDE if symbol == "/" else _REMAINDER, VALUE=left, DIVISOR=right), False
        if symbol in ("/", "%"):
            return snippet("F(LEFT, RIGHT)", F="divide" if symbol == "/" else "remainder", LEFT=left, RIGHT=right), True
        if symbol == "**" and isinstance(operand, int) and 0 <= operand <= 4:
            return ast.BinOp(left, ast.Pow(), right), True
        if symbol == "**":
            return snippet("power(LEFT, RIGHT)", LEFT=left, RIGHT=right), True
        if symbol in ("<<", ">>"):
            return snippet(f"LEFT {symbol} (RIGHT & 63)", LEFT=left, RIGHT=right), symbol == "<<"
        raise Unsupported


def _wrapped(code: ast.expr, may_overflow: bool) -> ast.expr:
    return snippet(_WRAP, VALUE=code) if may_overflow else code
