"""Writes variables out as text that would recreate them."""

from __future__ import annotations

from shoal.shell.interpreter import Shell
from shoal.shell.variables.arrays import Array, Associative
from shoal.shell.variables.reading import value_of
from shoal.shell.variables.table import Variable, attribute_letters
from shoal.text import quoting


def key_text(shell: Shell, key: str) -> str:
    return _quoted(shell, key) if quoting.needs_quotes(key) or key == "@" else key


def array_text(shell: Shell, array: Array) -> str:
    tick = shell.process.tick
    shell.process.afford(2 * array.cost())
    cells = []
    for key, value in zip(array.keys(tick), array.values(tick), strict=True):
        tick()
        cells.append(f"[{key_text(shell, key)}]={_quoted(shell, value)}")
    return f"({' '.join(cells)}{' ' if cells and isinstance(array, Associative) else ''})"


def _quoted(shell: Shell, text: str) -> str:
    shell.process.afford(len(text) * (2 if text.isprintable() else quoting.GROWTH))
    return quoting.double_quote(text, shell.process)


def declaration(shell: Shell, name: str, variable: Variable) -> str:
    """As `declare -p` shows it."""
    head = f"declare -{attribute_letters(variable.flags) or '-'} {name}"
    value = value_of(shell, name, variable)
    if value is None:
        return head
    return f"{head}={_quoted(shell, value) if isinstance(value, str) else array_text(shell, value)}"


def assignment(shell: Shell, name: str, variable: Variable) -> str | None:
    """As `set` shows it, if it has a value."""
    value = value_of(shell, name, variable)
    if not isinstance(value, str):
        return None if value is None else f"{name}={array_text(shell, value)}"
    shell.process.afford(len(value) * quoting.GROWTH)
    if "posix" in shell.options and quoting.needs_quotes(value):
        return f"{name}={quoting.single_quote(value)}"
    return f"{name}={quoting.reusable_quote(value, shell.process) if quoting.needs_quotes(value) else value}"
