"""Compiles assignments, whether they stand alone, precede a command, or are arguments of `declare`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from shoal.shell.compiler.pacing import paced
from shoal.shell.control import AssignmentAbort, ExitShell, Jump
from shoal.shell.expansion.pieces import Fields, may_glob
from shoal.shell.expansion.words import compile_part, compile_text, compile_word, compile_words, general_fields
from shoal.shell.interpreter import Shell
from shoal.shell.variables import assigning, reading
from shoal.shell.variables.assigning import ArrayArgument, Element
from shoal.shell.variables.subscripts import WrittenSubscript
from shoal.shell.variables.table import ASSOCIATIVE
from shoal_grammar import nodes, parse_word

# Its second argument says whether the array is associative, whose elements are neither split nor globbed.
Elements = Callable[["Shell", bool], list[Element]]


def compile_elements(array: nodes.ArrayLiteral) -> Elements:
    compiled: dict[bool, list[Callable[[Shell], Sequence[Element]]]] = {}

    def expand(shell: Shell, associative: bool) -> list[Element]:
        if associative not in compiled:
            compiled[associative] = paced(
                shell, lambda: [_compile_element(each, associative) for each in array.elements]
            )
        elements: list[Element] = []
        for element in compiled[associative]:
            elements += element(shell)
        return elements

    return expand


def _compile_element(element: nodes.ArrayElement, associative: bool) -> Callable[[Shell], Sequence[Element]]:
    if element.subscript is None:
        if not associative:
            if "~" in element.text and "{" not in element.text and assignment_length(element.text):
                return general_fields(element.value.parts)  # Here `x=~` is not taken for an assignment.
            return compile_words([element.value])
        whole = compile_text(element.value)
        return lambda shell: [whole(shell)]
    if not associative and any(
        type(part) is nodes.Literal and "{" in part.text and ("," in part.text or ".." in part.text)
        for part in element.value.parts
    ):
        return compile_words([parse_word(element.text)])  # Brace expansion comes first, and leaves plain words.
    key = compile_text(element.subscript, tildes=False)
    value = compile_text(element.value, assignment=True, tildes=not associative)
    return lambda shell: [(key(shell), element.append, value(shell))]


def jump_after(shell: Shell, refusal: AssignmentAbort) -> Jump:
    """What comes of a refusal in a command that has only assignments."""
    if "posix" in shell.options or ("errexit" in shell.options and not shell.tested):
        return ExitShell(1, "errexit" in shell.options)
    return refusal


def compile_assignment(node: nodes.Assignment) -> Callable[[Shell], None]:
    """One that is not followed by a command."""
    name, append = node.name, node.append
    if isinstance(node.value, nodes.ArrayLiteral):
        return _array_assignment(node, compile_elements(node.value))
    value_of = compile_text(node.value, assignment=True)
    subscript = None if node.subscript is None else WrittenSubscript(node.subscript)

    def run(shell: Shell) -> None:
        value = value_of(shell)
        if shell.watched:
            _trace(shell, node, value)
            shell.drop_scratch()  # The value is about to be charged as a variable's.
        assigning.assign_to(shell, name, subscript, value, append)

    return run


def _array_assignment(node: nodes.Assignment, elements_of: Elements) -> Callable[[Shell], None]:
    def run(shell: Shell) -> None:
        if node.subscript is not None:
            raise shell.abort(f"{node.name}[{node.subscript.text}]: cannot assign list to array member")
        variable = reading.resolve(shell, node.name)[2]
        elements = elements_of(shell, variable is not None and bool(variable.flags & ASSOCIATIVE))
        if shell.watched:
            _trace(shell, node, None)
            shell.drop_scratch()
        assigning.assign_array(shell, node.name, elements, node.append)

    return run


def _trace(shell: Shell, node: nodes.Assignment, value: str | None) -> None:
    if "xtrace" in shell.options:
        from shoal.shell.xtrace import quote_words, trace

        target = node.name + ("" if node.subscript is None else f"[{node.subscript.text}]") + "+" * node.append
        trace(shell, node.text if value is None else f"{target}={quote_words(shell, [value]) if value else ''}")


def compile_temporary(node: nodes.Assignment) -> Callable[[Shell], None]:
    """One that holds for the command after it."""
    value = node.value
    value_of = compile_part(value) if isinstance(value, nodes.ArrayLiteral) else compile_text(value, assignment=True)

    def run(shell: Shell) -> None:
        if node.subscript is not None:
            shell.complain(f"`{node.name}[{node.subscript.text}]': not a valid identifier")
            return
        text = value_of(shell)
        if shell.watched:
            _trace(shell, node, text)
        try:
            assigning.assign_temporary(shell, node.name, text, node.append)
        except AssignmentAbort:
            if "posix" in shell.options:
                raise

    return run


def assignment_length(text: str) -> int:
    """How much of a word is `name=`, `name+=` or `name[subscript]=`; 0 if it is no assignment."""
    name, equals, _ = text.partition("=")
    if equals and name.isidentifier() and name.isascii():
        return len(name) + 1
    match = re.match(r"(?s)[A-Za-z_][A-Za-z0-9_]*+(?:\[.*?\])?\+?=", text)
    return match.end() if match else 0


def compile_declaration_argument(
    word: nodes.Word, associative: bool
) -> tuple[str | None, Callable[[Shell], str] | None, Fields | None]:
    """An argument that looks like an assignment is expanded like one, in the form that `compile_word` gives."""
    if not assignment_length(word.text):
        return compile_word(word)
    last = word.parts[-1]
    if isinstance(last, nodes.ArrayLiteral):
        return None, _array_argument(nodes.Word(word.parts[:-1], word.text), last, associative), None
    if any(type(part) is nodes.Literal and "{" in part.text for part in word.parts) and re.search(r",|\.\.", word.text):
        return compile_word(word)
    if "~" not in word.text and not may_glob(word.text) and (constant := word.constant()) is not None:
        return constant, None, None
    return None, compile_text(word, argument=True), None


def _array_argument(head: nodes.Word, array: nodes.ArrayLiteral, associative: bool) -> Callable[[Shell], str]:
    target_of, elements_of = compile_text(head, tildes=False), compile_elements(array)

    def expand(shell: Shell) -> str:
        argument = ArrayArgument(target_of(shell))
        variable = shell.variables.table.get(argument.rstrip("+="))
        argument.elements = elements_of(shell, associative or bool(variable and variable.flags & ASSOCIATIVE))
        return argument

    return expand
