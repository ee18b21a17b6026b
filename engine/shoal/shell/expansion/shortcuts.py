"""Fast paths for `${...}` on a short ASCII string, with a pattern or offsets that are written out."""

from __future__ import annotations

from collections.abc import Callable
from operator import itemgetter

from shoal.shell.expansion.patterns import Pattern
from shoal.shell.expansion.pieces import Text
from shoal.shell.interpreter import NEGLIGIBLE, Shell
from shoal.text.glob_syntax import Glob
from shoal_grammar.nodes import Parameter, Word

Edit = Callable[[str], str]


def with_shortcut(parameter: Parameter, general: Text) -> Text:
    """For a variable or a positional parameter, which is only looked at before `general` takes over."""
    name = parameter.name
    place = int(name) - 1 if name.isdigit() and len(name) < 9 else -1
    edit = _edit(parameter) if place >= 0 or name.isidentifier() else None
    if edit is None:
        return general
    folds = parameter.operator.startswith("/")

    def text(shell: Shell) -> str:
        try:
            value = shell.variables.table[name].value if place < 0 else shell.arguments[place]
        except LookupError:
            value = None
        if type(value) is str and len(value) < NEGLIGIBLE and value.isascii():
            if not folds or "nocasematch" not in shell.options:
                return edit(value)
        return general(shell)

    return text


def _edit(parameter: Parameter) -> Edit | None:
    _, _, prefix, operator, operands = parameter
    if prefix:
        return (lambda text: str(len(text))) if prefix == "#" else None
    if operator in ("^^", ",,") and not operands[0].parts:
        return str.upper if operator == "^^" else str.lower
    if operator in ("^", ",") and not operands[0].parts:
        change = str.upper if operator == "^" else str.lower
        return lambda text: change(text[:1]) + text[1:]
    if operator == ":":
        return _slice(operands)
    if operator not in ("#", "##", "%", "%%", "/", "//") or (glob := Pattern(operands[0]).fixed) is None:
        return None
    return _replacement(operator, glob, operands) if operator[0] == "/" else _removal(operator, glob)


def _slice(operands: tuple[Word, ...]) -> Edit | None:
    texts = [operand.text for operand in operands]
    if not all(
        text.isdigit() and text.isascii() and len(text) < 9 and (text[0] != "0" or text == "0") for text in texts
    ):
        return None
    start, end = int(texts[0]), sum(map(int, texts)) if len(texts) > 1 else None
    return itemgetter(slice(start, end))


def _replacement(operator: str, glob: Glob, operands: tuple[Word, ...]) -> Edit | None:
    old, new = glob.literal, operands[1].constant() if len(operands) > 1 else ""
    if not old or new is None or len(new) > 16 or "&" in new or "~" in new:
        return None
    count = -1 if operator == "//" else 1
    return lambda text: text.replace(old, new, count)


def _removal(operator: str, glob: Glob) -> Edit | None:
    tokens, literal = glob.tokens, glob.literal
    from_start = operator[0] == "#"
    if literal is not None:
        return (lambda text: text.removeprefix(literal)) if from_start else lambda text: text.removesuffix(literal)
    if len(tokens) != 2 or tokens[not from_start] is not None or not isinstance(mark := tokens[from_start], str):
        longest = len(operator) == 2
        if from_start:
            return lambda text: text[max(glob.prefix(text, longest), 0) :]
        return lambda text: text[: len(text) - max(glob.suffix(text, longest), 0)]
    return {
        "#": lambda text: text.split(mark, 1)[-1],
        "##": lambda text: text.rpartition(mark)[2],
        "%": lambda text: text.rsplit(mark, 1)[0],
        "%%": lambda text: text.partition(mark)[0],
    }[operator]
