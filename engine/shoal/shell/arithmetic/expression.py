"""An arithmetic expression, from the word in the script to its value."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from shoal.shell import fast_paths
from shoal.shell.arithmetic.evaluation import Evaluation, plain_number
from shoal.shell.control import ArithmeticAbort, ExitShell, Jump
from shoal.shell.interpreter import Shell
from shoal.text.caches import remembered
from shoal_grammar import nodes
from shoal_grammar.arithmetic import SLOT, ExpressionError, Node, parse_expression

if TYPE_CHECKING:
    from shoal.shell.arithmetic.generation import Slots

# Generating code costs as much as about a hundred evaluations.
HOT = 60
_LONGEST_CACHED = 200
# Numbers of one digit are few, so they stay in the text.
_VARYING_NUMBER = re.compile(r"(?<![\w@#])([1-9][0-9]{1,17})(?![\w@#])")
_SPEAKERS: dict[type, str] = {nodes.ArithmeticCommand: "((: ", nodes.ArithmeticFor: "((: ", nodes.Conditional: "[[: "}


class Expression:
    """Text with a slot for each expansion in it. `evaluate` is replaced by generated code once it has run often."""

    __slots__ = ("_expansions", "_runs", "_slots", "_spliced", "_template", "_tree", "evaluate", "last_text")

    def __init__(self, template: str, slots: Slots = ()) -> None:
        self._template = template
        self._slots = slots
        self._expansions = [expansion for _, expansion in slots]
        self._spliced = list(_outside_subscripts(template)) if slots else []
        self._tree: Node | None = None
        self._runs = 0
        self.last_text = ""  # Of a form: the text that last had it.
        self.evaluate: Callable[[Shell], int] = self._warm_up

    def _warm_up(self, shell: Shell) -> int:
        self._runs += 1
        if self._runs >= HOT:
            self.evaluate = self.generated(shell) or self.interpret
        return self.interpret(shell)

    def generated(self, shell: Shell) -> Callable[[Shell], int] | None:
        """The fast path, if the expression has one. It is suited to the kinds of array that `shell` has now."""
        from shoal.shell.arithmetic.generation import generate

        if not fast_paths.enabled or self._tree is None or len(self._template) > _LONGEST_CACHED:
            return None
        return generate(self._tree, self._slots, self.interpret, self.with_values, shell.variables.table)

    def interpret(self, shell: Shell) -> int:
        return self.with_values(shell, self.expand(shell))

    def expand(self, shell: Shell) -> list[str]:
        return [expansion(shell) for expansion in self._expansions]

    def text(self, shell: Shell, values: Sequence[str]) -> str:
        return _fill(shell, self._template, values)

    def with_values(self, shell: Shell, values: Sequence[str]) -> int:
        """A number, or a value in a subscript, stays in its slot. Anything else is syntax, and goes in the text."""
        if values and any(self._spliced):
            pairs = list(zip(self._spliced, values, strict=True))
            if not self._parses(shell) or any(spliced and plain_number(value) is None for spliced, value in pairs):
                text = _fill(shell, self._template, [value if spliced else SLOT for spliced, value in pairs])
                return _expression(text).with_values(shell, [value for spliced, value in pairs if not spliced])
        try:
            if self._tree is None:
                self._tree = self._parse(shell)
            return Evaluation(shell, values, evaluate_nested).value(self._tree)
        except ExpressionError as error:
            raise self._report(shell, error, values) from None

    def _parse(self, shell: Shell) -> Node:
        if len(self._template) <= _LONGEST_CACHED and self._template.count("(") < 20:
            return parse_expression(self._template)
        shell.process.afford(100 * len(self._template))
        return shell.process.offload(lambda: parse_expression(self._template, shell.process.tick))

    def _parses(self, shell: Shell) -> bool:
        """Whether the template is an expression as it stands, which `10#$n` and `$a $op $b` are not."""
        if self._tree is None and self._runs >= 0:
            try:
                self._tree = self._parse(shell)
            except ExpressionError:
                self._runs, self.evaluate = -1, self.interpret
        return self._tree is not None

    def _report(self, shell: Shell, error: ExpressionError, values: Sequence[str]) -> Jump:
        template = self._template[: error.end]
        token = _fill(shell, template[error.position :], values[template.count(SLOT, 0, error.position) :]).lstrip()
        speaker = shell.speaker or _SPEAKERS.get(type(shell.current), "")
        text = _fill(shell, template, values).lstrip()
        shell.complain(f'{speaker}{text}: {error.reason} (error token is "{token}")')
        return (
            ExitShell(127 if shell.settings.invocation == "c" else 1)
            if "posix" in shell.options and not speaker
            else ArithmeticAbort()
        )


def _outside_subscripts(template: str) -> Iterator[bool]:
    depth = 0
    for piece in template.split(SLOT)[:-1]:
        depth += piece.count("[") - piece.count("]")
        yield depth <= 0


def _fill(shell: Shell, template: str, values: Sequence[str]) -> str:
    first, *rest = template.split(SLOT)
    return shell.join([first, *(piece for pair in zip(values, rest, strict=False) for piece in pair)])


def _expression(text: str) -> Expression:
    return _remembered(text) if len(text) <= _LONGEST_CACHED and fast_paths.enabled else Expression(text)


_remembered = remembered(1024)(Expression)


def _evaluator(text: str) -> Callable[[Shell], int]:
    """In a loop, text such as `let "n = $n - 1"` is new each time but for its form. So each form is parsed once."""
    if len(text) > _LONGEST_CACHED or not fast_paths.enabled:
        return Expression(text).evaluate
    pieces = _VARYING_NUMBER.split(text) if "[" not in text else ()
    if len(pieces) < 2:
        return _remembered(text).evaluate
    form, numbers = _remembered(SLOT.join(pieces[::2])), pieces[1::2]
    if form.last_text == text:
        return _remembered(text).evaluate  # It does not vary after all, and may grow hot.
    form.last_text = text
    return lambda shell: form.with_values(shell, numbers)


def evaluate_text(shell: Shell, text: str) -> int:
    """The value of text that has already been expanded."""
    number = plain_number(text)
    return _evaluator(text)(shell) if number is None else number


def evaluate_nested(shell: Shell, text: str) -> int:
    """For a variable's value or a subscript, which is an expression in its turn and may lead back to itself."""
    number = plain_number(text)
    if number is not None:
        return number
    if shell.substitutions >= shell.call.ceilings.substitution_depth:
        raise shell.call.exceeded("substitution_depth")
    shell.process.tick()
    shell.substitutions += 1
    try:
        evaluate = _evaluator(text)
        return shell.deeper(evaluate) if shell.substitutions > 1 else evaluate(shell)
    finally:
        shell.substitutions -= 1
