"""Fast paths for a command that is one assignment. They hand over as those in shortcuts.py do."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shoal.shell.compiler.assignments import jump_after
from shoal.shell.control import AssignmentAbort
from shoal.shell.expansion import words
from shoal.shell.expansion.pieces import Text, flatten
from shoal.shell.interpreter import Action, Shell
from shoal.shell.variables import assigning
from shoal.shell.variables.arrays import Associative, Indexed
from shoal.shell.variables.subscripts import WrittenSubscript
from shoal.shell.variables.table import INDEXED, INTEGER, LARGE, READONLY, SMALL, Reference
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.shell.compiler.simple import General


def assignment_shortcut(node: nodes.SimpleCommand, general: General) -> Action | None:
    if len(node.assignments) != 1:
        return None
    name, subscript, append, value, text = node.assignments[0]
    is_scalar = subscript is None and not append
    if "`" in text or "@P" in text or ("$(" in text and nodes.CommandSubstitution in map(type, nodes.walk(node))):
        return _substituted(node, general, name, value) if is_scalar and isinstance(value, nodes.Word) else None
    if not isinstance(value, nodes.Word):
        return _push(node, general, name, value) if append and subscript is None else None
    if is_scalar and "$((" in text:
        parts = list(flatten(value.parts))
        if len(parts) == 1 and type(parts[0]) is nodes.ArithmeticExpansion:
            return _arithmetic(node, general, name, parts[0])
    value_of = words.compile_text(value, assignment=True)
    if subscript is not None:
        return _element(node, general, name, subscript, value_of, append)
    return (_append if append else _scalar)(node, general, name, value_of)


def _scalar(node: nodes.SimpleCommand, general: General, name: str, value_of: Text) -> Action:
    def run(shell: Shell) -> int:
        # `shell.begin`, written out: the call would be a fifth of the command's time.
        shell.current, call = node, shell.call
        call.commands = count = call.commands + 1
        is_due = shell.watched or count > call.max_commands or not count & 15 or not shell.process.alarm
        if is_due and shell.attend():
            return general.carry_on(shell)
        try:
            text, variables = value_of(shell), shell.variables
            variable = variables.table.get(name)
            if variable is not None and not variable.flags and variable.owner is variables.token and len(text) <= SMALL:
                variable.value = text
            else:
                shell.drop_scratch()
                assigning.assign_to(shell, name, None, text)
        except AssignmentAbort as refusal:
            raise jump_after(shell, refusal) from None
        shell.last_argument = ""
        shell.status = shell.statuses = 0
        return 0

    return run


def _substituted(node: nodes.SimpleCommand, general: General, name: str, value: nodes.Word) -> Action:
    """`x=$(command)`, which takes the command's status."""
    value_of = words.compile_text(value, assignment=True)

    def run(shell: Shell) -> int:
        if shell.begin(node):
            return general.carry_on(shell)
        shell.substituted = 0
        try:
            text = value_of(shell)
            shell.drop_scratch()
            assigning.assign(shell, name, text)
        except AssignmentAbort as refusal:
            raise jump_after(shell, refusal) from None
        shell.last_argument = ""
        return shell.finish(node, shell.substituted)

    return run


def _arithmetic(node: nodes.SimpleCommand, general: General, name: str, expansion: nodes.ArithmeticExpansion) -> Action:
    expression = words.compile_arithmetic(expansion.expression)

    def run(shell: Shell) -> int:
        # `shell.begin`, written out: the call would be a fifth of the command's time.
        shell.current, call = node, shell.call
        call.commands = count = call.commands + 1
        is_due = shell.watched or count > call.max_commands or not count & 15 or not shell.process.alarm
        if is_due and shell.attend():
            return general.carry_on(shell)
        try:
            number, variables = expression.evaluate(shell), shell.variables
            variable = variables.table.get(name)
            if variable is not None and variable.flags <= INTEGER and variable.owner is variables.token:
                variable.value = number
            else:
                assigning.assign_to(shell, name, None, str(number))
        except AssignmentAbort as refusal:
            raise jump_after(shell, refusal) from None
        shell.last_argument = ""
        shell.status = shell.statuses = 0
        return 0

    return run


def _append(node: nodes.SimpleCommand, general: General, name: str, value_of: Text) -> Action:
    def run(shell: Shell) -> int:
        if shell.begin(node):
            return general.carry_on(shell)
        try:
            text, variables = value_of(shell), shell.variables
            variable = variables.table.get(name)
            if (
                variable is not None
                and not variable.flags
                and variable.owner is variables.token
                and type(variable.value) is str
                and len(variable.value) + len(text) <= SMALL
            ):
                variable.value += text
            else:
                shell.drop_scratch()
                assigning.assign_to(shell, name, None, text, True)
        except AssignmentAbort as refusal:
            raise jump_after(shell, refusal) from None
        shell.last_argument = ""
        shell.status = shell.statuses = 0
        return 0

    return run


def _push(node: nodes.SimpleCommand, general: General, name: str, array: nodes.ArrayLiteral) -> Action | None:
    """`a+=("$x")`."""
    if len(array.elements) != 1 or array.elements[0].subscript is not None or "~" in array.elements[0].text:
        return None
    compiled = words.compile_word(array.elements[0].value)
    only, expand = compiled[1], words.join_words([compiled])

    def run(shell: Shell) -> int:
        if shell.begin(node):
            return general.carry_on(shell)
        variable = shell.variables.table.get(name)
        if variable is not None and type(variable.value) is Reference:
            variable = shell.variables.table.get(variable.value.target)
        if variable is None or variable.flags & ~LARGE != INDEXED:
            return general.carry_on(shell)
        try:
            values = [only(shell)] if only else expand(shell)
            if shell.scratch:
                shell.drop_scratch()
            if len(values) != 1 or not assigning.push(shell, variable, values[0]):
                assigning.assign_array(shell, name, values, True)
        except AssignmentAbort as refusal:
            raise jump_after(shell, refusal) from None
        shell.last_argument = ""
        shell.status = shell.statuses = 0
        return 0

    return run


def _element(
    node: nodes.SimpleCommand, general: General, name: str, written: nodes.Word, value_of: Text, append: bool
) -> Action | None:
    if not written.text or written.text in ("@", "*"):
        return None
    subscript = WrittenSubscript(written)

    def run(shell: Shell) -> int:
        if shell.begin(node):
            return general.carry_on(shell)
        variable = shell.variables.table.get(name)
        kind = None if variable is None or variable.flags & READONLY else type(variable.value)
        if kind is not Associative and (append or kind is not Indexed):
            return general.carry_on(shell)
        try:
            value = value_of(shell)
            key = subscript.key(shell) if kind is Associative else subscript.index(shell)
            assigning.assign_element(shell, name, key, value, written.text, append)
        except AssignmentAbort as refusal:
            raise jump_after(shell, refusal) from None
        shell.last_argument = ""
        shell.status = shell.statuses = 0
        return 0

    return run
