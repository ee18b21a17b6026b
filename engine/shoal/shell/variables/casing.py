"""Changing the case of a value, for `${x^^}` and `declare -u` alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from shoal.shell.interpreter import Shell
from shoal.shell.variables.reading import as_characters, from_characters
from shoal.text.casing import recased

if TYPE_CHECKING:
    from shoal.text.glob_syntax import Glob


def change_case(shell: Shell, text: str, how: str, glob: Glob | None = None) -> str:
    """`how` is "upper", "lower" or "swapcase". As in C, one character never becomes two."""
    change: Callable[[str], str] = getattr(str, how)
    if glob is None and text.isascii():
        return change(text)
    text = as_characters(shell, text)
    pieces = []
    for start in range(0, len(text), 1 << 16):
        shell.process.tick()
        piece = text[start : start + (1 << 16)]
        chars = [char for char in set(piece) if not glob or glob.matches(char, shell.process)]
        pieces.append(piece.translate({ord(char): recased(char, how) for char in chars}))
    return from_characters("".join(pieces))
