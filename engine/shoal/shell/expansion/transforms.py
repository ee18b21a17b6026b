"""The `${parameter@X}` transformations."""

from __future__ import annotations

from shoal.shell.expansion.operators import Edit, edit_each
from shoal.shell.expansion.targets import Operation, Result, Target, Value
from shoal.shell.interpreter import Shell
from shoal.shell.variables import reading
from shoal.shell.variables.arrays import Associative
from shoal.shell.variables.casing import change_case
from shoal.shell.variables.listing import array_text, key_text
from shoal.shell.variables.table import attribute_letters, is_name
from shoal.text import quoting
from shoal_grammar.escapes import decode_ansi_c


def compile_transform(letter: str) -> Operation:
    def operate(shell: Shell, target: Target, value: Value) -> Result:
        if letter in ("a", "A"):
            return _describe(shell, target, value, letter)
        if letter in ("k", "K") and isinstance(value, list) and target.subscript is not None:
            whole = reading.load(shell, target.name)
            if whole is not None and not isinstance(whole, str):
                pairs = zip(whole.keys(shell.process.tick), value, strict=True)
                if letter == "k":
                    return type(value)(text for pair in pairs for text in pair)
                shell.spend(whole.cost() * quoting.GROWTH)
                text = " ".join(
                    f"{key_text(shell, key)} {quoting.double_quote(element, shell.process)}" for key, element in pairs
                )
                return text + " " if text and isinstance(whole, Associative) else text
        if not letter or letter not in "EKLPQUku":
            if value is None:
                return target.unbound(shell)
            raise shell.die(f"${{{target}@{letter}}}: bad substitution")
        return edit_each(shell, target, value, _edit(shell, letter))

    return operate


def _edit(shell: Shell, letter: str) -> Edit:
    if letter in "UL":
        return lambda text: change_case(shell, text, "upper" if letter == "U" else "lower")
    if letter == "u":
        return lambda text: change_case(shell, text[:1], "upper") + text[1:]
    if letter == "P":
        from shoal.shell.expansion.prompts import expand_prompt

        return lambda text: expand_prompt(shell, text)

    def edit(text: str) -> str:
        shell.spend(len(text) * quoting.GROWTH + (64 * text.count("\\") if letter == "E" else 0))
        return decode_ansi_c(text, shell.process.tick) if letter == "E" else quoting.reusable_quote(text, shell.process)

    return edit


def _describe(shell: Shell, target: Target, value: Value, letter: str) -> Result:
    if not is_name(target.name):
        if letter == "a" or not isinstance(value, list) or not value:
            return type(value)([""] * len(value)) if isinstance(value, list) else ""
        return type(value)(["set", "--", *map(_edit(shell, "Q"), value)])
    name, _, variable = reading.resolve(shell, target.name)
    if value is None:
        target.unbound(shell)
    if variable is None:
        return value or ([] if isinstance(value, list) else "")
    letters = attribute_letters(variable.flags)
    whole = reading.value_of(shell, name, variable)
    if letter == "a":
        return type(value)([letters] * max(len(value), whole is None)) if isinstance(value, list) else letters
    if isinstance(value, list):
        if whole is not None and not isinstance(whole, str):
            return type(value)(["declare", "-" + letters, f"{name}={array_text(shell, whole)}"])
        value = whole
    assignment = name if value is None else f"{name}={_edit(shell, 'Q')(value)}"
    return f"declare -{letters} {assignment}" if letters else "" if value is None else assignment
