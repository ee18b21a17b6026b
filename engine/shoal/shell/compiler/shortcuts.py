"""Fast paths for the common shapes of simple command.

Each hands over to `general`, which can run any simple command, before it has done anything that shows.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from operator import eq, ne
from typing import TYPE_CHECKING

from shoal.shell import builtins, dispatch, functions
from shoal.shell.control import AssignmentAbort, BuiltinError, Return
from shoal.shell.expansion import words
from shoal.shell.expansion.pieces import Text, flatten
from shoal.shell.expansion.words import compile_arithmetic
from shoal.shell.interpreter import Action, Shell
from shoal.shell.variables import assigning
from shoal.shell.variables.arrays import Associative, Indexed
from shoal.shell.variables.specials import DEFAULT_IFS, SPECIAL_NAMES
from shoal.shell.variables.subscripts import WrittenSubscript
from shoal.shell.variables.table import INDEXED, INTEGER, LARGE, READONLY, SMALL, VARIABLE_COST, Scope, is_name
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.shell.compiler.simple import General


def shortcut(node: nodes.SimpleCommand, general: General) -> Action | None:
    if not node.words:
        return None if node.redirects else _assignments(node, general)
    name = node.words[0].text
    if name == "read":
        from shoal.shell.compiler.reads import compile_read

        return compile_read(node, general)
    if node.assignments or node.redirects:
        return None
    special = {"local": _local, "[": _test, "test": _test, "return": _return}.get(name)
    return (special and special(node, general)) or _plain_command(node, general)


def _return(node: nodes.SimpleCommand, general: General) -> Action | None:
    """`return` or `return 1`, in a function."""
    texts = [word.text for word in node.words[1:]]
    if texts not in ([], ["0"], ["1"]):
        return None
    status = int(texts[0]) if texts else None

    def run(shell: Shell) -> int:
        if shell.begin(node) or "return" in shell.functions or "return" in shell.call.screened:
            return general.carry_on(shell)
        if shell.frame is None or not shell.frame.is_function:
            return general.carry_on(shell)
        result = shell.status & 255 if status is None else status
        function = shell.functions.get(shell.frame.name)
        if function is not None and function.body.final is node:
            return result  # There is nothing left to jump over.
        raise Return(result)

    return run


def _plain_command(node: nodes.SimpleCommand, general: General) -> Action | None:
    """Words alone, of which the first is known."""
    name = node.words[0].text
    if not (name.replace("-", "_").isidentifier() or name in ("[", ":")):
        return None
    expand = general.expand
    builtin = builtins.load(name) if name in builtins.MODULES else None
    call_function, run_program = functions.call_function, dispatch.run_program

    def run(shell: Shell) -> int:
        # `shell.begin`, written out: the call would be a tenth of the command's time.
        shell.current, call = node, shell.call
        call.commands = count = call.commands + 1
        is_due = shell.watched or count > call.max_commands or not count & 15 or not shell.process.alarm
        if is_due and shell.attend():
            return general.carry_on(shell)
        argv = expand(shell)
        trapped = "ERR" in shell.traps
        if name in shell.functions:
            status = call_function(shell, shell.functions[name], argv)
        elif builtin is None:
            status = run_program(shell, argv)
        elif name in call.screened:
            status = shell.process.run_builtin(argv, partial(dispatch.run_builtin, shell, builtin, argv))
        else:
            try:
                status = builtin(shell, argv)
            except (BuiltinError, AssignmentAbort, OSError) as problem:
                status = dispatch.report(shell, argv, problem)
        shell.last_argument = argv[-1]
        shell.status = shell.statuses = status
        if status and not shell.tested:
            shell.failed(node, trapped)
        return status

    return run


def _test(node: nodes.SimpleCommand, general: General) -> Action | None:
    """`[ -n "$a" ]`, `test "$a" = b` and `[ $i -lt 10 ]`, where each operand is sure to be one field."""
    name, operands = node.words[0].text, node.words[1:]
    if name == "[":
        if not operands or operands[-1].text != "]":
            return None
        operands = operands[:-1]
    if len(operands) not in (2, 3) or any("(" in word.text or "`" in word.text for word in operands):
        return None  # A substitution that is compiled twice at each level of nesting would cost without bound.
    *left, middle, right = operands
    holds = {"=": eq, "==": eq, "!=": ne}.get(middle.text) if left else {"-n": ne, "-z": eq}.get(middle.text)
    if holds is None:
        return _comparison(node, general, left[0], middle.text, right) if left and name == "[" else None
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


def _comparison(
    node: nodes.SimpleCommand, general: General, left_word: nodes.Word, operator: str, right_word: nodes.Word
) -> Action | None:
    """`[ $i -lt 10 ]`, where each side is a number, a variable that holds one, or a count."""
    from shoal.commands.posix.conditions import INTEGER_TESTS

    holds, left, right = INTEGER_TESTS.get(operator), _number_or_name(left_word), _number_or_name(right_word)
    if holds is None or left is None or right is None:
        return None

    def run(shell: Shell) -> int:
        if shell.begin(node) or "[" in shell.functions or "[" in shell.call.screened:
            return general.carry_on(shell)
        table = shell.variables.table
        try:
            first = left if isinstance(left, int) else table[left].value if isinstance(left, str) else left(shell)
            second = right if isinstance(right, int) else table[right].value if isinstance(right, str) else right(shell)
            is_default = table["IFS"].value == DEFAULT_IFS  # Or else digits might split the operands.
        except KeyError:
            return general.carry_on(shell)
        if type(first) is str and first.isdigit() and first.isascii() and len(first) < 19:
            first = int(first)
        if type(second) is str and second.isdigit() and second.isascii() and len(second) < 19:
            second = int(second)
        if type(first) is not int or type(second) is not int or not is_default:
            return general.carry_on(shell)
        shell.last_argument = "]"
        shell.status = shell.statuses = status = 0 if holds(first, second) else 1
        if status and not shell.tested:
            shell.failed(node)
        return status

    return run


def _number_or_name(word: nodes.Word) -> int | str | Callable[[Shell], int | str | None] | None:
    """A number, the name of a variable, or a function that only looks at a count or an argument."""
    if word.text.isdigit() and word.text.isascii() and len(word.text) < 19:
        return int(word.text)
    parts = list(flatten(word.parts))
    if len(parts) != 1 or type(parts[0]) is not nodes.Parameter or parts[0].operator:
        return None
    name, subscript, prefix, _, _ = parts[0]
    if not prefix and subscript is None:
        if len(name) == 1 and name in "123456789":
            place = int(name) - 1
            return lambda shell: shell.arguments[place] if place < len(shell.arguments) else None
        return name if is_name(name) else (lambda shell: len(shell.arguments)) if name == "#" else None
    if prefix != "#" or not is_name(name) or name in SPECIAL_NAMES or (subscript and subscript.text not in ("@", "*")):
        return None

    def count(shell: Shell) -> int | None:
        value = shell.variables.table[name].value
        if subscript is None:
            return len(value) if type(value) is str and value.isascii() else None
        return len(value.items) if isinstance(value, (Indexed, Associative)) else None

    return count


def _local(node: nodes.SimpleCommand, general: General) -> Action | None:
    """`local a=1 b`, for new variables that shadow nothing with an attribute."""
    values: dict[str, Text | None] = {}
    for word in node.words[1:]:
        name, equals, text = word.text.partition("=")
        first = word.parts[0]
        if not is_name(name) or name in values or name in SPECIAL_NAMES or type(first) is not nodes.Literal:
            return None
        if any(
            type(part) is nodes.ArrayLiteral or (type(part) is nodes.Literal and "{" in part.text)
            for part in word.parts
        ):
            return None
        start = first.text[len(name) + 1 :]
        value = nodes.Word(((nodes.Literal(start),) if start else ()) + word.parts[1:], text)
        values[name] = words.compile_text(value, assignment=True) if equals else None
    if not values:
        return None
    pairs, cost = list(values.items()), sum(VARIABLE_COST + len(name) for name in values)
    if len(pairs) == 1:
        return _one_local(node, general, *pairs[0])

    def run(shell: Shell) -> int:
        variables = shell.variables
        scope = variables.scope
        if shell.begin(node) or scope is None or scope.kind != "function" or "local" in shell.functions:
            return general.carry_on(shell)
        texts: dict[str, str | None] = {}
        are_small = True
        for name, value in pairs:
            texts[name] = text = value(shell) if value else None
            if text and len(text) > SMALL:
                are_small = False
        status = 0
        if not are_small or "local" in shell.call.screened or not variables.add_locals(texts, cost, scope):
            status = _declare_locals(shell, texts, cost, scope)
        shell.last_argument = name if text is None else f"{name}={text}"
        shell.status = shell.statuses = status
        if status and not shell.tested:
            shell.failed(node)
        return status

    return run


def _one_local(node: nodes.SimpleCommand, general: General, name: str, value_of: Text | None) -> Action:
    cost, head = VARIABLE_COST + len(name), name + "="

    def run(shell: Shell) -> int:
        variables = shell.variables
        scope = variables.scope
        if shell.begin(node) or scope is None or scope.kind != "function" or "local" in shell.functions:
            return general.carry_on(shell)
        text = value_of(shell) if value_of else None
        argument = name if text is None else head + text
        status = 0
        if len(argument) > SMALL or "local" in shell.call.screened or not variables.add_local(name, text, cost, scope):
            status = _declare_locals(shell, {name: text}, cost, scope)
        shell.last_argument = argument
        shell.status = shell.statuses = status
        if status and not shell.tested:
            shell.failed(node)
        return status

    return run


def _declare_locals(shell: Shell, texts: dict[str, str | None], cost: int, scope: Scope) -> int:
    argv = ["local", *[name if text is None else f"{name}={text}" for name, text in texts.items()]]

    def declare() -> int:
        if max(map(len, argv)) <= SMALL and shell.variables.add_locals(texts, cost, scope):
            return 0
        return dispatch.run_builtin(shell, builtins.load("local"), argv)

    return shell.process.run_builtin(argv, declare) if "local" in shell.call.screened else declare()


def _assignments(node: nodes.SimpleCommand, general: General) -> Action | None:
    """One assignment, with no command substitution whose status it would take."""
    if len(node.assignments) != 1:
        return None
    name, subscript, append, value, text = node.assignments[0]
    if "`" in text or "@P" in text:
        return None
    if "$(" in text and any(type(inner) is nodes.CommandSubstitution for inner in nodes.walk(node)):
        return None
    if not isinstance(value, nodes.Word):
        return _push(node, general, name, value) if append and subscript is None else None
    parts = list(flatten(value.parts))
    if subscript is None and not append and len(parts) == 1 and type(parts[0]) is nodes.ArithmeticExpansion:
        return _arithmetic(node, general, name, parts[0])
    value_of = words.compile_text(value, assignment=True)
    if subscript is not None:
        return _element(node, general, name, subscript, value_of, append)
    return (_append if append else _scalar)(node, general, name, value_of)


def _push(node: nodes.SimpleCommand, general: General, name: str, array: nodes.ArrayLiteral) -> Action | None:
    """`a+=("$x")`."""
    if len(array.elements) != 1 or array.elements[0].subscript is not None or "~" in array.elements[0].text:
        return None
    expand = words.compile_words([array.elements[0].value])

    def run(shell: Shell) -> int:
        if shell.begin(node):
            return general.carry_on(shell)
        variable = shell.variables.table.get(name)
        if variable is None or variable.flags & ~LARGE != INDEXED:
            return general.carry_on(shell)
        values = expand(shell)
        if shell.scratch:
            shell.drop_scratch()
        if len(values) != 1 or not assigning.push(shell, variable, values[0]):
            assigning.assign_array(shell, name, values, True)
        shell.last_argument = ""
        shell.status = shell.statuses = 0
        return 0

    return run


def _append(node: nodes.SimpleCommand, general: General, name: str, value_of: Text) -> Action:
    def run(shell: Shell) -> int:
        if shell.begin(node):
            return general.carry_on(shell)
        variables = shell.variables
        variable = variables.table.get(name)
        if variable is None or variable.flags & ~LARGE or variable.owner is not variables.token:
            return general.carry_on(shell)
        text = value_of(shell)
        is_plain = not variable.flags and variable.owner is variables.token
        if is_plain and type(variable.value) is str and len(variable.value) + len(text) <= SMALL:
            variable.value += text
        else:
            shell.drop_scratch()
            assigning.assign_to(shell, name, None, text, True)
        shell.last_argument = ""
        shell.status = shell.statuses = 0
        return 0

    return run


def _scalar(node: nodes.SimpleCommand, general: General, name: str, value_of: Text) -> Action:
    def run(shell: Shell) -> int:
        # `shell.begin`, written out: the call would be a fifth of the command's time.
        shell.current, call = node, shell.call
        call.commands = count = call.commands + 1
        is_due = shell.watched or count > call.max_commands or not count & 15 or not shell.process.alarm
        if is_due and shell.attend():
            return general.carry_on(shell)
        variables = shell.variables
        variable = variables.table.get(name)
        if variable is None or variable.flags or variable.owner is not variables.token:
            return general.carry_on(shell)
        text = value_of(shell)
        if len(text) <= SMALL and not variable.flags and variable.owner is variables.token:
            variable.value = text
        else:
            shell.drop_scratch()
            assigning.assign_to(shell, name, None, text)
        shell.last_argument = ""
        shell.status = shell.statuses = 0
        return 0

    return run


def _arithmetic(node: nodes.SimpleCommand, general: General, name: str, expansion: nodes.ArithmeticExpansion) -> Action:
    expression = compile_arithmetic(expansion.expression)

    def run(shell: Shell) -> int:
        # `shell.begin`, written out: the call would be a fifth of the command's time.
        shell.current, call = node, shell.call
        call.commands = count = call.commands + 1
        is_due = shell.watched or count > call.max_commands or not count & 15 or not shell.process.alarm
        if is_due and shell.attend():
            return general.carry_on(shell)
        variables = shell.variables
        variable = variables.table.get(name)
        if variable is None or variable.flags > INTEGER or variable.owner is not variables.token:
            return general.carry_on(shell)
        number = expression.evaluate(shell)
        if variable.flags > INTEGER:
            assigning.assign_number(shell, name, number)
        else:
            variable.value = number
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
        value = value_of(shell)
        key = subscript.key(shell) if kind is Associative else subscript.index(shell)
        assigning.assign_element(shell, name, key, value, written.text, append)
        shell.last_argument = ""
        shell.status = shell.statuses = 0
        return 0

    return run
