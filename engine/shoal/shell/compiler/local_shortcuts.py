"""Fast paths for `local a=1 b`, and for `declare` in a function. They hand over as those in shortcuts.py do."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from shoal.shell import builtins, dispatch
from shoal.shell.arithmetic.evaluation import plain_number
from shoal.shell.expansion import words
from shoal.shell.expansion.pieces import Text
from shoal.shell.interpreter import Action, Shell
from shoal.shell.variables.arrays import Associative, Indexed
from shoal.shell.variables.assigning import ArrayArgument
from shoal.shell.variables.specials import SPECIAL_NAMES
from shoal.shell.variables.table import (
    ARRAY,
    ASSOCIATIVE,
    INDEXED,
    INTEGER,
    NAMEREF,
    READONLY,
    Reference,
    Scope,
    Variables,
    is_name,
)
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.shell.compiler.simple import General

_OPTIONS = {"-a": INDEXED, "-A": ASSOCIATIVE, "-i": INTEGER, "-n": NAMEREF, "-r": READONLY}
_MOST_WORDS = 50


class _Local(NamedTuple):
    """One operand. `add` takes what `Variables.add_local` does, and gives up as it does."""

    name: str
    flags: int
    value_of: Text | None
    add: Callable[[Variables, str, str | None, int, Scope], bool]


def local_shortcut(node: nodes.SimpleCommand, general: General) -> Action | None:
    flags = _OPTIONS.get(node.words[1].text, 0) if len(node.words) > 1 else 0
    start = 2 if flags else 1
    operands = [operand for word in node.words[start:_MOST_WORDS] if (operand := _operand(word, flags))]
    if not operands or start + len(operands) < len(node.words):
        return None
    head = [word.text for word in node.words[:start]]
    return _one(node, general, head, operands[0]) if len(operands) == 1 else _several(node, general, head, operands)


def _operand(word: nodes.Word, flags: int) -> _Local | None:
    name, equals, text = word.text.partition("=")
    if not is_name(name) or name in SPECIAL_NAMES or type(first := word.parts[0]) is not nodes.Literal:
        return None
    if text == "()" and type(word.parts[-1]) is nodes.ArrayLiteral and not flags & ~ARRAY:
        return _Local(name, flags or INDEXED, lambda shell: "", _add_empty_array)
    for part in word.parts:
        if type(part) is nodes.ArrayLiteral or (type(part) is nodes.Literal and "{" in part.text):
            return None
    if not equals:
        return _Local(name, flags, None, Variables.add_local)
    if flags & ARRAY:
        return None
    start = first.text[len(name) + 1 :]
    value = nodes.Word(((nodes.Literal(start),) if start else ()) + word.parts[1:], text)
    add = _add_number if flags == INTEGER else _add_reference if flags == NAMEREF else Variables.add_local
    return _Local(name, flags, words.compile_text(value, assignment=True), add)


def _add_number(variables: Variables, name: str, text: str | None, flags: int, scope: Scope) -> bool:
    return plain_number(text or "") is not None and variables.add_local(name, text, flags, scope)


def _add_reference(variables: Variables, name: str, text: str | None, flags: int, scope: Scope) -> bool:
    if not text or text == name or not is_name(text) or not variables.add_local(name, text, flags, scope):
        return False
    variables.store(name, variables.table[name], Reference(text))
    return True


def _add_empty_array(variables: Variables, name: str, text: str | None, flags: int, scope: Scope) -> bool:
    if not variables.add_local(name, None, flags, scope):
        return False
    variables.table[name].value = Indexed() if flags == INDEXED else Associative()
    return True


def _one(node: nodes.SimpleCommand, general: General, head: list[str], operand: _Local) -> Action:
    name, flags, value_of, add = operand
    builtin = head[0]

    def run(shell: Shell) -> int:
        variables = shell.variables
        scope = variables.scope
        if shell.begin(node) or scope is None or scope.kind != "function" or builtin in shell.functions:
            return general.carry_on(shell)
        text = value_of(shell) if value_of else None
        status = 0
        if builtin in shell.call.screened or not add(variables, name, text, flags, scope):
            status = _declare(shell, head, [(operand, text)], scope)
        shell.last_argument = name if text is None else f"{name}={text}"
        shell.status = shell.statuses = status
        if status and not shell.tested:
            shell.failed(node)
        return status

    return run


def _several(node: nodes.SimpleCommand, general: General, head: list[str], operands: list[_Local]) -> Action:
    builtin, last = head[0], operands[-1].name

    def run(shell: Shell) -> int:
        scope = shell.variables.scope
        if shell.begin(node) or scope is None or scope.kind != "function" or builtin in shell.functions:
            return general.carry_on(shell)
        expanded = []
        for operand in operands:
            text = operand.value_of(shell) if operand.value_of else None
            expanded.append((operand, text))
        status = (_declare if builtin in shell.call.screened else _add_all)(shell, head, expanded, scope)
        shell.last_argument = last if text is None else f"{last}={text}"
        shell.status = shell.statuses = status
        if status and not shell.tested:
            shell.failed(node)
        return status

    return run


def _declare(shell: Shell, head: list[str], expanded: list[tuple[_Local, str | None]], scope: Scope) -> int:
    add_all = partial(_add_all, shell, head, expanded, scope)
    return shell.process.run_builtin(_argv(head, expanded), add_all) if head[0] in shell.call.screened else add_all()


def _add_all(shell: Shell, head: list[str], expanded: list[tuple[_Local, str | None]], scope: Scope) -> int:
    """The builtin takes over from the first that is not plain."""
    variables, done = shell.variables, 0
    for (name, flags, _, add), text in expanded:
        if not add(variables, name, text, flags, scope):
            return dispatch.run_builtin(shell, builtins.load(head[0]), _argv(head, expanded[done:]))
        done += 1
    return 0


def _argv(head: list[str], expanded: list[tuple[_Local, str | None]]) -> list[str]:
    argv = head.copy()
    for (name, _, _, add), text in expanded:
        argument = name if text is None else f"{name}={text}"
        if add is _add_empty_array:
            argument = ArrayArgument(argument)
            argument.elements = []
        argv.append(argument)
    return argv
