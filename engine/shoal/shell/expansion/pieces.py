"""The pieces that an expanded word is made of, and the kinds of closure that make them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from shoal.shell.expansion.tildes import Tilde
from shoal.shell.interpreter import Shell
from shoal_grammar import nodes
from shoal_grammar.nodes import DoubleQuoted

QUOTED = 0
LITERAL = 1  # Its wildcards are live.
EXPANDED = 2  # Its wildcards are live, and it is split.
BOUNDARY = 3  # Between two elements of "$@".
Piece = tuple[str, int]

# What a field costs the host beyond its characters.
FIELD_COST = 64

Part = nodes.Part | Tilde
Text = Callable[["Shell"], str]
Fields = Callable[["Shell"], list[str]]
# Appends a word's pieces. True means that it held a "$@" with no elements, which leaves no field even in quotes.
Emit = Callable[["Shell", list[Piece]], bool | None]


def flatten(parts: Sequence[nodes.Part]) -> Iterator[nodes.Part]:
    for part in parts:
        if type(part) is DoubleQuoted:
            yield from flatten(part.parts)
        else:
            yield part


def may_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text or "(" in text


def pattern_of(shell: Shell, pieces: list[Piece], quote: Callable[[str], str]) -> str:
    """The pieces as one pattern, in which the quoted ones match only themselves."""
    shell.spend(2 * sum([len(text) for text, _ in pieces]))
    return "".join([quote(text) if kind in (QUOTED, BOUNDARY) else text for text, kind in pieces])
