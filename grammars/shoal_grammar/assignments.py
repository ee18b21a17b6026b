"""Parses assignments and array literals."""

import re

from .extents import skip_to
from .nodes import ArrayElement, ArrayLiteral, Assignment, Word
from .records import new
from .source import Source
from .words import read_bare, read_word

_START = re.compile(r"([A-Za-z_](?:[A-Za-z0-9_]+|\\\n)*+)(\[|\+?=)")


def read_leading_word(source: Source, start: int) -> tuple[Assignment | Word, int]:
    """Read a word where an assignment may stand, so that a subscript may hold blanks."""
    text = source.text
    match = _START.match(text, start)
    if match is None:
        return read_word(source, start)
    subscript, position = None, match.start(2)
    if match[2] == "[":
        position = skip_to(source, match.end(), "]")
        if not text.startswith(("=", "+="), position):
            return read_word(source, start, bare_until=position)
        subscript = read_bare(source, match.end(), position - 1)
    append = text[position] == "+"
    position += 1 + append
    while text.startswith("\\\n", position):
        position += 2
    value: Word | ArrayLiteral
    if text.startswith("(", position):
        value, end = read_array(source, position + 1)
        if end < len(text) and text[end] not in " \t\n;&|)<>":
            rest, end = read_word(source, end)  # With more after the `)`, bash takes it all as a string.
            value = Word((value, *rest.parts), text[position:end])
    else:
        value, end = read_word(source, position)
    written = _array_text(value) if isinstance(value, ArrayLiteral) else value.text
    name, target = match[1].replace("\\\n", ""), text[start:position].replace("\\\n", "")
    return new(Assignment, (name, subscript, append, value, target + written)), end


def read_declaration_argument(source: Source, start: int) -> tuple[Word, int]:
    """Read an argument of `declare` or one of its kin, which may end in an array literal."""
    word, end = read_word(source, start)
    if source.text.startswith("(", end) and word.text.endswith("=") and _START.match(word.text):
        array, end = read_array(source, end + 1)
        rest, end = read_word(source, end)
        word = Word((*word.parts, array, *rest.parts), word.text + _array_text(array) + rest.text)
    return word, end


def _array_text(array: ArrayLiteral) -> str:
    return "(" + " ".join(element.text for element in array.elements) + ")"


def read_array(source: Source, start: int) -> tuple[ArrayLiteral, int]:
    """Read an array literal from just past its `(`."""
    text = source.text
    elements: list[ArrayElement] = []
    position = start
    while True:
        position = source.skip_blanks(position)
        source.check_size(position)
        source.effort.spend()
        if position >= len(text):
            raise source.unmatched(")", start)
        if text[position] == ")":
            return ArrayLiteral(tuple(elements)), position + 1
        if text[position] == "\n":
            position += 1
            continue
        element, end = _read_element(source, position)
        if end == position:
            error = source.unexpected(position)
            error.resume = (text.find("\n", position) + 1 or len(text)) - source.growth
            raise error
        elements.append(element)
        position = end


def _read_element(source: Source, start: int) -> tuple[ArrayElement, int]:
    text = source.text
    close = skip_to(source, start + 1, "]") if text[start] == "[" else 0
    if close and text.startswith(("=", "+="), close):
        append = text[close] == "+"
        value, end = read_word(source, close + 1 + append)
        return ArrayElement(read_bare(source, start + 1, close - 1), append, value, text[start:end]), end
    value, end = read_word(source, start, bare_until=close)
    return ArrayElement(None, False, value, value.text), end
