"""Evaluates an expression by walking its tree. This is the general path; generation.py is the fast one."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from shoal.shell.interpreter import Shell
from shoal.shell.variables import assigning, reading
from shoal.shell.variables.arrays import Associative
from shoal.shell.variables.subscripts import SpelledSubscript, Subscript
from shoal.shell.variables.table import ASSOCIATIVE
from shoal_grammar.arithmetic import SLOT, Assign, Chain, Choice, ExpressionError, Name, Node, Slot, Unary, wrap


def divide(left: int, right: int) -> int:
    """Towards zero, as in C."""
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def remainder(left: int, right: int) -> int:
    return left % right if (left < 0) == (right < 0) else -(-left % right)


def _power(left: int, right: int) -> int:
    if right < 0:
        raise ValueError
    return pow(left, right, 1 << 64)


_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": remainder,
    "**": _power,
    "<<": lambda left, right: left << (right & 63),
    ">>": lambda left, right: left >> (right & 63),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    ",": lambda left, right: right,
}
_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": operator.not_,
}


class _Index(Subscript):
    """A subscript that has been evaluated, so that `a[i++]++` steps `i` once."""

    __slots__ = ("_index",)

    def __init__(self, index: int) -> None:
        super().__init__(str(index))
        self._index = index

    def index(self, shell: Shell) -> int:
        return self._index


class Evaluation:
    """One evaluation. `slots` holds what was expanded; `recurse` evaluates a variable's text."""

    __slots__ = ("_recurse", "_shell", "_slots")

    def __init__(self, shell: Shell, slots: Sequence[str], recurse: Callable[[Shell, str], int]) -> None:
        self._shell = shell
        self._slots = slots
        self._recurse = recurse

    def value(self, node: Node) -> int:
        if type(node) is int:
            return node
        if type(node) is Name:
            return self._read(node.name, None if node.subscript is None else self._subscript(node))
        if type(node) is Chain:
            return self._chain(node)
        if type(node) is Slot:
            return int(self._slots[node.number])
        if type(node) is Assign:
            return self._assign(node)
        if type(node) is Unary:
            return wrap(_UNARY[node.operator](self.value(node.operand)))
        assert isinstance(node, Choice)
        return self.value(node.then if self.value(node.condition) else node.otherwise)

    def _chain(self, node: Chain) -> int:
        result = self.value(node.first)
        is_long = len(node.rest) > 8
        for symbol, operand, position in node.rest:
            if is_long:
                self._shell.process.tick()
            if symbol == "&&":
                result = 1 if result and self.value(operand) else 0
            elif symbol == "||":
                result = 1 if result or self.value(operand) else 0
            else:
                result = _apply(symbol, result, self.value(operand), position)
        return result

    def _subscript(self, node: Name) -> Subscript:
        text = node.subscript or ""
        shell = self._shell
        if not text:
            return Subscript("")
        if text == SLOT:
            key = self._slots[node.first_slot]
        else:
            first, *rest = (
                text
                if text.isalnum() or (shell.speaker and "assoc_expand_once" in shell.options)
                else SpelledSubscript(text).key(shell)
            ).split(SLOT)
            fills = zip(self._slots[node.first_slot :], rest, strict=False)
            key = shell.join([first, *(piece for fill in fills for piece in fill)])
        variable = reading.resolve(shell, node.name)[2]
        if variable is not None and (isinstance(variable.value, Associative) or variable.flags & ASSOCIATIVE):
            return Subscript(key)
        return Subscript(key, key) if key in ("@", "*") else _Index(Subscript(key).index(shell))

    def _read(self, name: str, subscript: Subscript | None) -> int:
        shell = self._shell
        if subscript is None:
            variable = shell.variables.table.get(name)
            if variable is not None and type(variable.value) is int:
                return variable.value
            text = reading.get(shell, name)
        elif subscript.every or not subscript.text:
            shell.complain(f"{name}[{subscript.text}]: bad array subscript")
            return 0
        else:
            text = reading.get_element(shell, name, subscript)
        if text:
            return self._recurse(shell, text)
        if text is None and "nounset" in shell.options and reading.load(shell, name) is None:
            raise shell.die(f"{name}: unbound variable")
        return 0

    def _assign(self, node: Assign) -> int:
        name = node.target.name
        if node.operator:
            subscript = None if node.target.subscript is None else self._subscript(node.target)
            old = self._read(name, subscript)
            new = _apply(node.operator, old, self.value(node.value), node.position)
        else:
            old = new = self.value(node.value)
            subscript = None if node.target.subscript is None else self._subscript(node.target)
        if subscript is None:
            assigning.assign_number(self._shell, name, new)
        else:
            assigning.assign_to(self._shell, name, subscript, str(new))
        return old if node.yields_old else new


def _apply(symbol: str, left: int, right: int, position: int) -> int:
    try:
        result = _BINARY[symbol](left, right)
    except ZeroDivisionError:
        raise ExpressionError("division by 0", position) from None
    except ValueError:
        raise ExpressionError("exponent less than 0", position + 1) from None
    return +result if -(1 << 30) < result < 1 << 30 else wrap(result)


def plain_number(text: str) -> int | None:
    """The value of a decimal number that needs no parser."""
    digits = text.removeprefix("-")
    if digits.isdigit() and digits.isascii() and len(digits) < 19 and (digits[0] != "0" or text == "0"):
        return int(text)
    return None
