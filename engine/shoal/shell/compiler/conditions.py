"""Compiles the commands that test values: `case`, `[[ ]]` and `(( ))`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from shoal.commands.posix import conditions
from shoal.shell import fast_paths
from shoal.shell.compiler.body import Deferred
from shoal.shell.control import CONTINUED, ArithmeticAbort, AssignmentAbort
from shoal.shell.expansion.patterns import Pattern, compile_pattern_text
from shoal.shell.expansion.pieces import Text
from shoal.shell.expansion.words import compile_arithmetic, compile_text
from shoal.shell.interpreter import Action, Shell
from shoal.shell.options import SHOPT_NAMES
from shoal.shell.redirects import closing_substitutions
from shoal.shell.variables import reading
from shoal.shell.variables.assigning import assign_strings
from shoal.shell.variables.subscripts import Subscript, WrittenSubscript
from shoal.shell.variables.table import NAMEREF
from shoal.text.caches import remembered
from shoal_grammar import ParseError, nodes, parse_word, walk

if TYPE_CHECKING:
    from shoal.commands.patterns import Pattern as Regex
    from shoal.shell.arithmetic.expression import Expression

Check = Callable[["Shell"], bool]
Defer = Callable[[nodes.Command], Deferred]
_REGEX_ESCAPES = {ord(char): "\\" + char for char in "\\.[()*+?{|^$"}


class _BadRegex(Exception):
    """Makes the status of `[[ ]]` 2."""


def compile_test(node: nodes.Case | nodes.Conditional | nodes.ArithmeticCommand, defer: Defer) -> Action:
    if isinstance(node, nodes.ArithmeticCommand):
        return _arithmetic_command(node)
    if isinstance(node, nodes.Case):
        return closing_substitutions(_case(node, defer), [node.subject.text])
    texts = [word.text for word in walk(node.expression) if isinstance(word, nodes.Word)]
    return closing_substitutions(_conditional(node), texts)


def _trace(shell: Shell, text: str) -> None:
    from shoal.shell.xtrace import trace

    trace(shell, text)


def _case(node: nodes.Case, defer: Defer) -> Action:
    subject_of = compile_text(node.subject)
    items = [([Pattern(word) for word in item.patterns], defer(item.body), item.terminator) for item in node.items]

    def run(shell: Shell) -> int:
        if shell.begin(node) and "xtrace" in shell.options:
            _trace(shell, f"case {node.subject.text} in")
        subject = subject_of(shell)
        status = 0
        falling = False
        exact = "nocasematch" not in shell.options
        for patterns, body, terminator in items:
            if not falling:
                for pattern in patterns:
                    if pattern.quick(subject) if exact and pattern.quick else pattern.matches(shell, subject):
                        break
                else:
                    continue
            if (status := body.run(shell)) is CONTINUED:
                return status
            if terminator == ";;":
                break
            falling, exact = terminator == ";&", False
        shell.status = status
        return status

    return run


def evaluate_watched(shell: Shell, expression: Expression, trimmed: bool = False) -> int:
    if "xtrace" not in shell.options:
        return expression.evaluate(shell)
    values = expression.expand(shell)
    text = expression.text(shell, values)
    _trace(shell, f"(( {text.lstrip() if trimmed else text} ))")
    return expression.with_values(shell, values)


def _arithmetic_command(node: nodes.ArithmeticCommand) -> Action:
    expression = compile_arithmetic(node.expression)

    def run(shell: Shell) -> int:
        # `shell.begin`, written out: the call would be a fifth of the command's time.
        shell.current, call = node, shell.call
        call.commands = count = call.commands + 1
        is_due = shell.watched or count > call.max_commands or not count & 15 or not shell.process.alarm
        try:
            if evaluate_watched(shell, expression) if is_due and shell.attend() else expression.evaluate(shell):
                shell.status = shell.statuses = 0
                return 0
        except (ArithmeticAbort, AssignmentAbort):
            pass
        shell.status = shell.statuses = 1
        if not shell.tested:
            shell.failed(node)
        return 1

    return run


def _conditional(node: nodes.Conditional) -> Action:
    check = _check(node.expression, "")

    def run(shell: Shell) -> int:
        shell.current, call = node, shell.call  # `shell.begin`, written out.
        call.commands = count = call.commands + 1
        if shell.watched or count > call.max_commands or not count & 15 or not shell.process.alarm:
            shell.attend()
        try:
            status = 0 if check(shell) else 1
        except _BadRegex:
            status = 2
        shell.status = shell.statuses = status
        if status and not shell.tested:
            shell.failed(node)
        return status

    return run


def _check(node: nodes.Test | nodes.Logical, negation: str) -> Check:
    """`negation` is only for the trace, which shows it with the test that it applies to."""
    if isinstance(node, nodes.Test):
        return _unary(node, negation) if len(node.operands) == 1 else _binary(node, negation)
    checks = [_check(operand, "! " if node.operator == "!" else "") for operand in node.operands]
    first = checks[0]
    if node.operator in ("!", "()"):
        return first if node.operator == "()" else _opposite(first)
    decisive = node.operator == "||"

    def run(shell: Shell) -> bool:
        for check in checks:
            try:
                if check(shell) == decisive:
                    return decisive
            except _BadRegex:
                if not decisive or check is checks[-1]:
                    raise
        return not decisive

    return run


def _opposite(check: Check) -> Check:
    def run(shell: Shell) -> bool:
        try:
            return not check(shell)
        except _BadRegex:
            return True

    return run


def ask_shell(shell: Shell, test: str, operand: str) -> bool:
    """The tests `-v`, `-o` and `-R`."""
    if test == "-v":
        return reading.is_set(shell, operand)
    if test == "-o":
        return operand in shell.options and operand not in SHOPT_NAMES
    variable = shell.variables.table.get(operand)
    return variable is not None and bool(variable.flags & NAMEREF) and variable.value is not None


def _unary(node: nodes.Test, negation: str) -> Check:
    test, word = node.operator, node.operands[0]
    operand_of = compile_text(word)
    element = _written_element(word) if test == "-v" else None

    def run(shell: Shell) -> bool:
        if element is not None and not shell.watched:
            return reading.is_element_set(shell, *element)
        operand = operand_of(shell)
        if shell.watched and "xtrace" in shell.options:
            _trace(shell, f"[[ {negation}{test} {operand or chr(39) * 2} ]]")
        if test == "-n":
            return operand != ""
        if test == "-z":
            return not operand
        if test in conditions.SHELL_TESTS:
            return ask_shell(shell, test, operand)
        return conditions.check_file(shell.process, test, operand)

    return run


def _written_element(word: nodes.Word) -> tuple[str, Subscript] | None:
    """In `[[ -v a[$key] ]]` the key is expanded once, whatever characters it holds."""
    quote = '"' if word.text.count('"') == 2 and word.text[0] == word.text[-1] == '"' else ""
    name, bracket, rest = word.text.strip(quote).partition("[")
    if not (name.isidentifier() and bracket and rest.endswith("]") and len(rest) > 1) or "(" in rest:
        return None
    try:
        return name, WrittenSubscript(parse_word(rest[:-1] if rest[:-1] in ("@", "*") else quote + rest[:-1] + quote))
    except ParseError:
        return None


def _binary(node: nodes.Test, negation: str) -> Check:
    test, (left, right) = node.operator, node.operands
    left_of, right_of = compile_text(left), compile_text(right)
    quick: Check | None = None
    matches = None
    compare: Callable[[Shell, str, str], bool]
    if test in ("=", "==", "!="):
        pattern = Pattern(right, always_extended=True)
        matches = pattern.quick
        right_of, compare, quick = _matching(left_of, right, pattern, test == "!=")
    elif test == "=~":
        right_of, compare = _compile_regex_text(right), _searching()
    elif test in conditions.INTEGER_TESTS:
        compare = _comparing(conditions.INTEGER_TESTS[test])
    elif test in conditions.STRING_TESTS:
        compare = lambda shell, a, b: conditions.STRING_TESTS[test](a, b)  # noqa: E731
    else:
        compare = lambda shell, a, b: conditions.compare_files(shell.process, test, a, b)  # noqa: E731

    def general(shell: Shell) -> bool:
        tracing = "xtrace" in shell.options
        first, second = left_of(shell), right_of(shell)
        if tracing:
            _trace(shell, f"[[ {negation}{first or chr(39) * 2} {test} {second or chr(39) * 2} ]]")
        return compare(shell, first, second)

    if test in conditions.INTEGER_TESTS and fast_paths.enabled:
        return _numeric(conditions.INTEGER_TESTS[test], left, right, general)
    if quick is None or not fast_paths.enabled:
        return general
    if matches is None:
        return lambda shell: general(shell) if shell.watched else quick(shell)
    negated = test == "!="

    def fixed(shell: Shell) -> bool:
        if shell.watched or "nocasematch" in shell.options:
            return general(shell)
        return matches(left_of(shell)) != negated

    return fixed


def _matching(
    left_of: Text, word: nodes.Word, pattern: Pattern, negated: bool
) -> tuple[Text, Callable[[Shell, str, str], bool], Check]:
    is_quoted = all(isinstance(part, (nodes.Quoted, nodes.DoubleQuoted)) for part in word.parts)
    right_of = compile_text(word)

    def compare(shell: Shell, text: str, source: str) -> bool:
        glob = pattern.glob_of(shell, source, "nocasematch" in shell.options)
        return glob.matches(reading.as_characters(shell, text), shell.process) != negated

    def quick(shell: Shell) -> bool:
        text = left_of(shell)
        if is_quoted and "nocasematch" not in shell.options:
            other = right_of(shell)
            return (text == other or reading.from_characters(text) == reading.from_characters(other)) != negated
        return pattern.matches(shell, text) != negated

    return compile_pattern_text(word, lambda text: "\\" + "\\".join(text) if text else ""), compare, quick


def _comparing(holds: Callable[[int, int], bool]) -> Callable[[Shell, str, str], bool]:
    from shoal.shell.arithmetic.expression import evaluate_text

    def compare(shell: Shell, a: str, b: str) -> bool:
        try:
            return holds(evaluate_text(shell, a), evaluate_text(shell, b))
        except ArithmeticAbort:
            return False

    return compare


def _numeric(holds: Callable[[int, int], bool], left: nodes.Word, right: nodes.Word, general: Check) -> Check:
    from shoal.shell.arithmetic.evaluation import plain_number

    first, second, constant = compile_arithmetic(left), compile_arithmetic(right), plain_number(right.text)

    def quick(shell: Shell) -> bool:
        if shell.watched:
            return general(shell)
        try:
            return holds(first.evaluate(shell), second.evaluate(shell) if constant is None else constant)
        except ArithmeticAbort:
            return False

    return quick


def _compile_regex_text(word: nodes.Word) -> Text:
    """Quoted characters are marked with a NUL, since how to escape one depends on whether it is in brackets."""
    marked_of = compile_pattern_text(word, lambda text: "\0" + "\0".join(text) if text else "")

    def text(shell: Shell) -> str:
        marked = marked_of(shell)
        if "\0" not in marked:
            return marked
        shell.process.afford(64 * marked.count("\0"))

        def unmark(match: re.Match[str]) -> str:
            shell.process.tick()
            return match[1].translate(_REGEX_ESCAPES) if match[1] else match[0].replace("\0", "")

        return re.sub(r"(?s)\0(.)|\\\0?.|\[\^?\]?(?:\[:\w+:\]|\0.|[^\]]){0,500}+\]|\[", unmark, marked)

    return text


@remembered(256)
def _small_regex(source: str) -> Regex | None:
    from shoal.commands.patterns import compile_pattern, is_small

    return compile_pattern(source, "extended") if is_small(source) else None


def _searching() -> Callable[[Shell, str, str], bool]:
    from shoal.commands.patterns import PatternError, compile_pattern  # Slow to load, and few scripts need it.

    def search(shell: Shell, text: str, source: str) -> bool:
        is_ascii, ignore_case = text.isascii() and source.isascii(), "nocasematch" in shell.options
        if not is_ascii:
            text, source = reading.as_characters(shell, text), reading.as_characters(shell, source)
        try:
            if source.startswith(("*", "+", "?", "{")):
                raise _BadRegex
            regex = _small_regex(source) if len(source) < 200 and not ignore_case else None
            regex = regex or compile_pattern(source, "extended", ignore_case=ignore_case, budget=shell.process)
            is_plain = is_ascii and len(text) <= regex.quick[1] and fast_paths.enabled
            found = regex.quick[0].search(text) if is_plain else regex.search(shell.process, text)
        except PatternError:
            raise _BadRegex from None
        groups = []
        if found:
            shell.process.afford(len(found[0]) * (found.re.groups + 1))
            groups = [found[0], *found.groups("")]
        assign_strings(shell, "BASH_REMATCH", groups if is_ascii else list(map(reading.from_characters, groups)))
        return found is not None

    return search
