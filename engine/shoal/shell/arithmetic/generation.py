"""Generates Python code for an expression that runs often.

The code is built as a syntax tree, in which a script's names and numbers appear only as constants. It reads all
its variables first, and hands over to the general path, before it has changed anything, if one is not a plain number
or if it would divide by zero. So it covers only expressions with no assignment but at their top.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from shoal.shell.arithmetic.evaluation import divide, remainder
from shoal.shell.arithmetic.expression import plain_number
from shoal.shell.variables.arrays import Indexed
from shoal.shell.variables.assigning import assign_number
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

if TYPE_CHECKING:
    from shoal.shell.interpreter import Shell

Slots = Sequence[tuple[nodes.Part, Callable[["Shell"], str]]]

_FUNCTION = """
def evaluate(shell):
    variables = shell.variables
    table = variables.table
    try:
        pass
    except (KeyError, ZeroDivisionError):
        return general(shell)
    return result
"""
_LOAD = """
VARIABLE = table[NAME]
TARGET = VARIABLE.value
if type(TARGET) is not int:
    TARGET = number(TARGET)
"""
_STORE = """
if VARIABLE.owner is variables.token and VARIABLE.flags <= 1:
    VARIABLE.value = new
else:
    assign_number(shell, NAME, new)
"""
_WRAP = "spare if -1073741823 < (spare := VALUE) < 1073741823 else wrap(spare)"
_DIVIDE = "spare // DIVISOR if (spare := VALUE) >= 0 else divide(spare, DIVISOR)"
_REMAINDER = "spare % DIVISOR if (spare := VALUE) >= 0 else remainder(spare, DIVISOR)"

# These give the same low 64 bits whether or not their operands were wrapped first.
_MODULAR = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor}
_COMPARISONS = {"<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "==": ast.Eq, "!=": ast.NotEq}


class _Unsupported(Exception):
    pass


def _number(value: object) -> int:
    number = plain_number(value) if isinstance(value, str) else None
    if number is None:
        raise KeyError
    return number


def _element(array: object, index: int) -> int:
    if not isinstance(array, Indexed):
        raise KeyError
    return _number(array.items[index])


def generate(tree: Node, slots: Slots, general: Callable[[Shell], int]) -> Callable[[Shell], int] | None:
    """A function that does what `general` does, or None if the expression is not of the kind covered."""
    generator = _Generator(slots)
    try:
        attempt, afterwards = generator.statements(tree)
    except _Unsupported:
        return None
    module: Any = ast.parse(_FUNCTION)
    body = module.body[0].body
    body[2].body = generator.loads + attempt
    body[3:3] = afterwards
    namespace: dict[str, Any] = {
        "__builtins__": {"type": type, "int": int, "KeyError": KeyError, "ZeroDivisionError": ZeroDivisionError},
        "assign_number": assign_number,
        "divide": divide,
        "element": _element,
        "general": general,
        "number": _number,
        "remainder": remainder,
        "wrap": wrap,
        **generator.expansions,
    }
    exec(compile(ast.fix_missing_locations(module), "<arithmetic>", "exec"), namespace)
    return namespace["evaluate"]  # type: ignore[no-any-return]


class _Substitute(ast.NodeTransformer):
    def __init__(self, fills: dict[str, ast.expr | str]) -> None:
        self._fills = fills

    def visit_Name(self, node: ast.Name) -> ast.expr:
        fill = self._fills.get(node.id, node)
        return ast.Name(fill, node.ctx) if isinstance(fill, str) else fill


def _statements(template: str, **fills: ast.expr | str) -> list[ast.stmt]:
    """One of our own snippets, with each name in capitals replaced by a tree or by another of our names."""
    return _Substitute(fills).visit(ast.parse(template)).body  # type: ignore[no-any-return]


def _snippet(template: str, **fills: ast.expr | str) -> ast.expr:
    statement = _statements(template, **fills)[0]
    assert isinstance(statement, ast.Expr)
    return statement.value


class _Generator:
    def __init__(self, slots: Slots) -> None:
        self.loads: list[ast.stmt] = []
        self.expansions: dict[str, Callable[[Shell], str]] = {}
        self._slots = slots
        self._loaded: dict[str, int] = {}
        self._slot_base = 0

    def statements(self, tree: Node) -> tuple[list[ast.stmt], list[ast.stmt]]:
        """What may still give up, and what follows it."""
        if not isinstance(tree, Assign):
            return _statements("result = VALUE", VALUE=self._exact(tree)), []
        target = tree.target
        if target.subscript is not None:
            raise _Unsupported
        value = Chain(target, ((tree.operator, tree.value, 0),)) if tree.operator else tree.value
        attempt = _statements("result = new = VALUE", VALUE=self._exact(value))
        if tree.yields_old:
            attempt += _statements("result = VALUE", VALUE=self._exact(target))
        name = ast.Constant(target.name)
        attempt += _statements("assigned = table[NAME]", NAME=name)
        return attempt, _statements(_STORE, VARIABLE="assigned", NAME=name)

    def _variable(self, name: str) -> ast.expr:
        if name not in self._loaded:
            count = self._loaded[name] = len(self._loaded)
            self.loads += _statements(_LOAD, VARIABLE="variable", TARGET=f"value{count}", NAME=ast.Constant(name))
        return ast.Name(f"value{self._loaded[name]}", ast.Load())

    def _slot(self, position: int) -> ast.expr:
        part, expansion = self._slots[self._slot_base + position]
        if not isinstance(part, nodes.Parameter) or part.operator or part.prefix == "!":
            raise _Unsupported
        if part.name.isidentifier() and not part.prefix and part.subscript is None:
            return self._variable(part.name)
        # Giving up means expanding it again, so it must have no effect.
        if part.subscript is not None and (part.subscript.text != "@" or not part.prefix):
            raise _Unsupported
        function = f"expand{len(self.expansions)}"
        self.expansions[function] = expansion
        self.loads += _statements("TARGET = number(FUNCTION(shell))", TARGET=function + "_value", FUNCTION=function)
        return ast.Name(function + "_value", ast.Load())

    def _element(self, node: Name) -> ast.expr:
        assert node.subscript is not None
        if SLOT in node.subscript and "[" in node.subscript:
            raise _Unsupported
        try:
            index = parse_expression(node.subscript or "?")
        except ExpressionError:
            raise _Unsupported from None
        base, self._slot_base = self._slot_base, self._slot_base + node.first_slot
        position = self._exact(index)
        self._slot_base = base
        return _snippet("element(table[NAME].value, INDEX)", NAME=ast.Constant(node.name), INDEX=position)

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
                return _snippet("0 if VALUE else 1", VALUE=self._exact(node.operand)), False
            return _snippet(f"{node.operator}VALUE", VALUE=self._loose(node.operand)[0]), True
        if isinstance(node, Assign):
            raise _Unsupported
        result = self._loose(node.first)
        for symbol, operand, _ in node.rest:
            result = self._binary(symbol, result, operand)
        return result

    def _binary(self, symbol: str, before: tuple[ast.expr, bool], operand: Node) -> tuple[ast.expr, bool]:
        if symbol in _MODULAR:
            return ast.BinOp(before[0], _MODULAR[symbol](), self._loose(operand)[0]), True
        left, right = _wrapped(*before), self._exact(operand)
        if symbol in _COMPARISONS:
            return _snippet("1 if TEST else 0", TEST=ast.Compare(left, [_COMPARISONS[symbol]()], [right])), False
        if symbol in ("&&", "||"):
            test = ast.BoolOp(ast.And() if symbol == "&&" else ast.Or(), [left, right])
            return _snippet("1 if TEST else 0", TEST=test), False
        if symbol in ("/", "%") and isinstance(operand, int) and operand > 0:
            return _snippet(_DIVIDE if symbol == "/" else _REMAINDER, VALUE=left, DIVISOR=right), False
        if symbol in ("/", "%"):
            return _snippet(
                "F(LEFT, RIGHT)", F="divide" if symbol == "/" else "remainder", LEFT=left, RIGHT=right
            ), True
        if symbol in ("<<", ">>"):
            return _snippet(f"LEFT {symbol} (RIGHT & 63)", LEFT=left, RIGHT=right), symbol == "<<"
        raise _Unsupported


def _wrapped(code: ast.expr, may_overflow: bool) -> ast.expr:
    return _snippet(_WRAP, VALUE=code) if may_overflow else code
