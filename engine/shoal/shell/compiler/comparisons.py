"""Fast paths for the `test` commands that compare strings or numbers. They hand over as those in shortcuts.py do."""

from __future__ import annotations

from collections.abc import Callable
from operator import eq, ne
from typing import TYPE_CHECKING

from shoal.commands.posix.conditions import INTEGER_TESTS
from shoal.shell.expansion import words
from shoal.shell.expansion.pieces import flatten
from shoal.shell.interpreter import Action, Shell
from shoal.shell.variables.arrays import Associative, Indexed
from shoal.shell.variables.specials import DEFAULT_IFS, SPECIAL_NAMES
from shoal.shell.variables.table import is_name
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.shell.compiler.simple import General

# Only looks at a value. It may raise `LookupError` if there is none.
Look = Callable[[Shell], object]


def compile_comparison(node: nodes.SimpleCommand, general: General) -> Action | None:
    """`[ -n "$a" ]`, `test "$a" = b` and `[ $i -lt 10 ]`, where each operand is sure to be one field."""
    name, operands = node.words[0].text, node.words[1:]
    if name == "[":
        if not operands or operands[-1].text != "]":
            return None
        operands = operands[:-1]
    if len(operands) not in (2, 3) or any(map(nodes.Word.may_hold_commands, operands)):
        return None  # A substitution that is compiled twice at each level of nesting would cost without bound.
    *left, middle, right = operands
    holds = {"=": eq, "==": eq, "!=": ne}.get(middle.text) if left else {"-n": ne, "-z": eq}.get(middle.text)
    if holds is None:
        return _numbers(node, general, left[0], middle.text, right) if left and name == "[" else None
    first, first_of, first_fields = words.compile_word(left[0]) if left else ("", None, None)
    second, second_of, second_fields = words.compile_word(right)
    if first_fields or second_fields:
        return None

    def run(shell: Shell) -> int:
        shell.current, call = node, shell.call  # `shell.begin`, written out.
        call.commands = count = call.commands + 1
        is_due = shell.watched or count > call.max_commands or not count & 15 or not shell.process.alarm
        if (is_due and shell.attend()) or name in shell.functions or name in call.screened:
            return general.carry_on(shell)
        one, other = first_of(shell) if first_of else first, second_of(shell) if second_of else second or ""
        shell.last_argument = "]" if name == "[" else other
        shell.status = shell.statuses = status = 0 if holds(one, other) else 1
        if status and not shell.tested:
            shell.failed(node)
        return status

    return run


def _numbers(
    node: nodes.SimpleCommand, general: General, left_word: nodes.Word, operator: str, right_word: nodes.Word
) -> Action | None:
    """`[ $i -lt 10 ]`, where each side is a number, a variable that holds one, or a count."""
    holds, left, right = INTEGER_TESTS.get(operator), _look_at(left_word), _look_at(right_word)
    if holds is None or left is None or right is None:
        return None
    constant = _number(right_word.text)

    def run(shell: Shell) -> int:
        shell.current, call = node, shell.call  # `shell.begin`, written out.
        call.commands = count = call.commands + 1
        is_due = shell.watched or count > call.max_commands or not count & 15 or not shell.process.alarm
        if (is_due and shell.attend()) or "[" in shell.functions or "[" in call.screened:
            return general.carry_on(shell)
        try:
            first, second = left(shell), right(shell) if constant is None else constant
            is_default = shell.variables.table["IFS"].value == DEFAULT_IFS  # Or else digits might split the operands.
        except LookupError:
            return general.carry_on(shell)
        if type(first) is not int:
            first = _number(first)
        if type(second) is not int:
            second = _number(second)
        if first is None or second is None or not is_default:
            return general.carry_on(shell)
        shell.last_argument = "]"
        shell.status = shell.statuses = status = 0 if holds(first, second) else 1
        if status and not shell.tested:
            shell.failed(node)
        return status

    return run


def _number(value: object) -> int | None:
    return int(value) if type(value) is str and value.isdigit() and value.isascii() and len(value) < 19 else None


def _look_at(word: nodes.Word) -> Look | None:
    if (number := _number(word.text)) is not None:
        return lambda shell: number
    parts = list(flatten(word.parts))
    if len(parts) != 1 or type(parts[0]) is not nodes.Parameter or parts[0].operator:
        return None
    name, subscript, prefix, _, _ = parts[0]
    if not prefix and subscript is None:
        if len(name) == 1 and name in "123456789":
            place = int(name) - 1
            return lambda shell: shell.arguments[place]
        if name == "#":
            return lambda shell: len(shell.arguments)
        return (lambda shell: shell.variables.table[name].value) if is_name(name) else None
    if prefix != "#" or not is_name(name) or name in SPECIAL_NAMES or (subscript and subscript.text not in ("@", "*")):
        return None

    def count(shell: Shell) -> int | None:
        value = shell.variables.table[name].value
        if subscript is None:
            return len(value) if type(value) is str and value.isascii() else None
        return len(value.items) if type(value) is Indexed or type(value) is Associative else None

    return count
