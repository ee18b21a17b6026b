"""The operators of `${...}` that rework a value: removal, replacement, case and slices."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from shoal.shell import fast_paths
from shoal.shell.compiler.pacing import paced
from shoal.shell.expansion.patterns import Pattern, compile_later
from shoal.shell.expansion.pieces import FIELD_COST, QUOTED, Text
from shoal.shell.expansion.targets import Operation, Result, Target, Value
from shoal.shell.interpreter import NEGLIGIBLE, Shell
from shoal.shell.variables import reading
from shoal.shell.variables.arrays import Indexed
from shoal.shell.variables.casing import change_case
from shoal.shell.variables.reading import as_characters, from_characters
from shoal.text.glob_syntax import Glob
from shoal_grammar.nodes import DoubleQuoted, Word

if TYPE_CHECKING:
    from shoal.shell.arithmetic.expression import Expression

Edit = Callable[[str], str]
# The text of a replacement, split at each `&` that stands for the match.
Replacement = list[str]


def compile_operator(operator: str, operands: Sequence[Word]) -> Operation:
    if operator == ":":
        return _slicing(operands)
    pattern = Pattern(operands[0])
    if operator[0] in "#%":
        removing = _removing(operator, pattern)
        return _removing_text(operator, operands[0], removing) if fast_paths.enabled else removing
    if operator[0] == "/":
        return _replacing(operator, pattern, operands[1] if len(operands) > 1 else Word((), ""))
    return _casing(operator, pattern if operands[0].parts else None)


def edit_each(shell: Shell, target: Target, value: Value, edit: Edit) -> Result:
    """Apply an edit to a string or to each element of a list, a character of the locale at a time."""
    if value is None:
        return target.unbound(shell)
    if isinstance(value, str):
        shell.spend(len(value))
        return edit(value) if value.isascii() else from_characters(edit(as_characters(shell, value)))
    shell.spend(sum(map(len, value)) + FIELD_COST * len(value))
    edited = type(value)()
    for text in value:
        shell.process.tick()
        edited.append(from_characters(edit(as_characters(shell, text))))
    return edited


def _is_ordinary(value: Value) -> bool:
    return type(value) is str and len(value) < NEGLIGIBLE and value.isascii()


def _removing(operator: str, pattern: Pattern) -> Operation:
    from_start, longest = operator[0] == "#", len(operator) == 2

    def remove(shell: Shell, glob: Glob, text: str) -> str:
        if from_start:
            length = glob.prefix(text, longest, shell.process)
            return text[length:] if length > 0 else text
        length = glob.suffix(text, longest, shell.process)
        return text[:-length] if length > 0 else text

    def operate(shell: Shell, target: Target, value: Value) -> Result:
        if not value:
            return edit_each(shell, target, value, str)
        glob = pattern.fixed or pattern.glob(shell)
        if type(value) is str and len(value) < NEGLIGIBLE and value.isascii():
            return remove(shell, glob, value)
        return edit_each(shell, target, value, lambda text: remove(shell, glob, text))

    return operate


def _removing_text(operator: str, word: Word, general: Operation) -> Operation:
    """A fast path for `${x#"$prefix"}`, where the quotes leave no pattern to compile."""
    if len(word.parts) != 1 or type(word.parts[0]) is not DoubleQuoted or "@" in word.text or "${!" in word.text:
        return general
    remove = str.removeprefix if operator[0] == "#" else str.removesuffix
    text_of: Text | None = None

    def operate(shell: Shell, target: Target, value: Value) -> Result:
        nonlocal text_of
        if type(value) is not str or not 0 < len(value) < NEGLIGIBLE or not value.isascii():
            return general(shell, target, value)
        text_of = text_of or paced(shell, lambda: shell.language.compile_text(word))
        return remove(value, text_of(shell))

    return operate


def _compile_replacement(word: Word) -> Callable[[Shell], Replacement]:
    constant = word.constant()
    if constant is not None and "&" not in constant and not word.text.startswith("~"):
        fixed = [constant]
        return lambda shell: fixed
    pieces_of = compile_later(word)

    def expand(shell: Shell) -> Replacement:
        stretches: list[list[str]] = [[]]
        for text, kind in pieces_of(shell):
            if kind == QUOTED or "patsub_replacement" not in shell.options or not ("&" in text or "\\" in text):
                stretches[-1].append(text)
                continue
            shell.spend(len(text) + 3 * FIELD_COST * (text.count("&") + text.count("\\")))
            for token in re.split(r"(\\[\\&]|&)", text):
                shell.process.tick()
                if token == "&":
                    stretches.append([])
                else:
                    stretches[-1].append(token[1] if token in ("\\\\", "\\&") else token)
        return [shell.join(stretch) for stretch in stretches]

    return expand


def _replacing(operator: str, pattern: Pattern, word: Word) -> Operation:
    expand_replacement = _compile_replacement(word)
    is_expanded = word.constant() is None or pattern.fixed is None

    def operate(shell: Shell, target: Target, value: Value) -> Result:
        if value is None:
            return target.unbound(shell)
        how, ignore_case = operator, "nocasematch" in shell.options
        if is_expanded and how == "/":
            source = pattern.text(shell)
            if source.startswith(("#", "%")) and pattern.starts_unquoted:  # An anchor may come out of an expansion.
                how, source = "/" + source[0], source[1:]
            glob = pattern.glob_of(shell, source, ignore_case)
        else:
            glob = pattern.glob(shell, ignore_case)
        replacement = expand_replacement(shell)
        if type(value) is str and _is_ordinary(value):
            return _replace(shell, how, glob, replacement, value)
        return edit_each(shell, target, value, lambda text: _replace(shell, how, glob, replacement, text))

    return operate


def _replace(shell: Shell, how: str, glob: Glob, replacement: Replacement, text: str) -> str:
    process = shell.process
    spans: Iterable[tuple[int, int]]
    if how in ("/#", "/%"):
        length = (glob.prefix if how == "/#" else glob.suffix)(text, True, process)
        spans = [] if length < 0 else [(0, length) if how == "/#" else (len(text) - length, len(text))]
    elif glob.literal and len(replacement) == 1:
        new = replacement[0]
        if len(text) * len(new) > NEGLIGIBLE:
            count = text.count(glob.literal) if how == "//" else 1
            shell.spend(count * len(new) * (1 if new.isascii() else 4))
        return text.replace(glob.literal, new, -1 if how == "//" else 1)
    else:
        spans = islice(glob.spans(text, process), None if how == "//" else 1)
    pieces = []
    position = 0
    for start, end in spans:
        process.tick()
        pieces.append(text[position:start])
        pieces.append(replacement[0] if len(replacement) == 1 else shell.join(replacement, text[start:end]))
        position = end
        if not len(pieces) & 1023:
            process.afford(len(pieces) * (FIELD_COST + len(pieces[-1])))
    pieces.append(text[position:])
    return shell.join(pieces)


def _casing(operator: str, pattern: Pattern | None) -> Operation:
    how = {"^": "upper", ",": "lower", "~": "swapcase"}[operator[0]]

    def operate(shell: Shell, target: Target, value: Value) -> Result:
        glob = None if pattern is None else pattern.glob(shell)
        if glob is not None and not glob.tokens and pattern is not None and pattern.starts_unquoted:
            glob = None
        if len(operator) == 1:
            return edit_each(shell, target, value, lambda text: change_case(shell, text[:1], how, glob) + text[1:])
        if type(value) is str and _is_ordinary(value):
            return change_case(shell, value, how, glob)
        return edit_each(shell, target, value, lambda text: change_case(shell, text, how, glob))

    return operate


def _slicing(operands: Sequence[Word]) -> Operation:
    bounds: list[Expression] = []

    def operate(shell: Shell, target: Target, value: Value) -> Result:
        if value is None:
            return target.unbound(shell)
        if not bounds:
            bounds[:] = paced(shell, lambda: [shell.language.compile_arithmetic(word) for word in operands])
        offset = bounds[0].evaluate(shell)
        length = bounds[1].evaluate(shell) if len(bounds) > 1 else None
        if isinstance(value, str):
            return _slice_text(shell, value, offset, length)
        return type(value)(_slice_elements(shell, target, value, offset, length))

    return operate


def _slice_text(shell: Shell, value: str, offset: int, length: int | None) -> str:
    text = value if value.isascii() else as_characters(shell, value)
    start = offset + len(text) if offset < 0 else offset
    if not 0 <= start <= len(text):
        return ""
    end = len(text) if length is None else start + length if length >= 0 else len(text) + length
    if end < start:
        raise shell.abort(f"{length}: substring expression < 0")
    if end - start > NEGLIGIBLE:
        shell.spend(min(end, len(text)) - start)
    return text[start:end] if text is value else from_characters(text[start:end])


def _slice_elements(shell: Shell, target: Target, values: list[str], offset: int, length: int | None) -> list[str]:
    whole = None if target.subscript is None else reading.load(shell, target.name)
    if isinstance(whole, str):
        return [_slice_text(shell, whole, offset, length)]
    if target.subscript is None:
        values = [shell.settings.name, *values]
    size = whole.top + 1 if isinstance(whole, Indexed) else len(values) + (whole is not None)
    start = offset + size if offset < 0 else offset
    if not values or not 0 <= start <= size:
        return []
    if length is not None and length < 0:
        raise shell.abort(f"{length}: substring expression < 0")
    if isinstance(whole, Indexed):
        if size != len(values):  # In a sparse array the offset is an index, but the length still counts elements.
            start = bisect_left(list(whole.in_order(shell.process.tick)), start)
    elif whole is not None:
        start = max(start - 1, 0)  # bash counts an associative array from 1.
    return values[start : None if length is None else start + length]
