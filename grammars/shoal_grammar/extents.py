"""Finds where a quoted or bracketed construct ends, as bash does before it looks at what is inside."""

import re

from .errors import ParseError, TooComplex
from .nodes import ArithmeticExpansion, CommandSubstitution, Part, ProcessSubstitution
from .records import new
from .source import Source

_SPECIAL = re.compile(r"""[\\'"`$(){}\[\]<>;:/?]""")
_OPENERS = {")": "(", "]": "["}


def skip_escaped(source: Source, position: int, closer: str) -> int:
    """The position past the next `closer` that has no backslash before it."""
    match = re.compile(rf"(?s)(?:[^{closer}\\]+|\\.)*+{closer}").match(source.text, position)
    if match is None:
        raise source.unmatched(closer, position)
    return match.end()


def skip_single_quoted(source: Source, position: int) -> int:
    end = source.text.find("'", position)
    if end < 0:
        raise source.unmatched("'", position)
    return end + 1


def skip_to(source: Source, position: int, closer: str) -> int:
    """The position past the `closer` that ends a construct whose inside starts at `position`."""
    found = find_unquoted(source, position, len(source.text), closer)
    if found < 0:
        raise source.unmatched(closer, position)
    return found + 1


def find_unquoted(source: Source, position: int, end: int, wanted: str) -> int:
    """The first `wanted` before `end` that is in no quotes, expansion or pair of its own kind; or -1."""
    text = source.text
    opener = "?" if wanted == ":" else _OPENERS.get(wanted)  # The colon of `a ? b : c` closes its question mark.
    unclosed = 0
    source.descend(position)
    found = -1
    while match := _SPECIAL.search(text, position, end):
        source.effort.spend()
        char, position = match[0], match.end()
        if char == wanted:
            if not unclosed:
                found = position - 1
                break
            unclosed -= 1
        elif char == opener:
            unclosed += 1
        elif char == "\\":
            position += 1
        elif char == "$":
            position = _skip_dollar(source, position, wanted)
        elif char == "`":
            position = skip_escaped(source, position, "`")
        elif wanted == '"':
            continue
        elif char == "'":
            position = skip_single_quoted(source, position)
        elif char == '"':
            position = skip_to(source, position, '"')
        elif char in "<>" and wanted == "}" and text.startswith("(", position):
            position = _skip_possible_process(source, position)
    source.effort.depth -= 1
    return found


def skip_construct(source: Source, position: int) -> int:
    """The position past the quoted string, expansion or single character that starts at `position`."""
    char = source.text[position]
    position += 1
    if char == "$":
        return _skip_dollar(source, position, "")
    if char == "'":
        return skip_single_quoted(source, position)
    if char == '"':
        return skip_to(source, position, '"')
    if char in "<>" and source.text.startswith("(", position):
        return _skip_possible_process(source, position)
    return skip_escaped(source, position, "`") if char == "`" else position + (char == "\\")


def _skip_dollar(source: Source, position: int, wanted: str) -> int:
    following = source.text[position : position + 1]
    if following == "(":
        arithmetic_end = find_arithmetic_end(source, position + 1)
        return arithmetic_end + 2 if arithmetic_end >= 0 else read_substitution(source, position - 1, position + 1)[1]
    if following == "{" and wanted != ")":
        return skip_to(source, position + 1, "}")
    if following == "'" and wanted != '"':
        return skip_escaped(source, position + 1, "'")
    return position + (following == "$")


def _skip_possible_process(source: Source, position: int) -> int:
    """Inside braces, `<(` may equally be a comparison in a subscript or part of a pattern."""
    depth = source.effort.depth
    try:
        return skip_to(source, position + 1, ")")
    except TooComplex:
        raise
    except ParseError:
        source.effort.depth = depth
        return position


def find_arithmetic_end(source: Source, position: int) -> int:
    """Given the position just past one `(`: that of the closing `))` if this is `((...))`, or else -1."""
    if not source.text.startswith("(", position):
        return -1
    known = source.substitutions.get(position - 2)
    if known is not None:
        return known[1] - 2 if isinstance(known[0], ArithmeticExpansion) else -1
    end = skip_to(source, position + 1, ")")
    return end - 1 if source.text.startswith(")", end) else -1


def read_substitution(source: Source, start: int, inside: int) -> tuple[Part, int]:
    """Parse the `$(`, `<(` or `>(` at `start`, since only its grammar tells which `)` ends it."""
    known = source.substitutions.get(start)
    if known is None:
        source.descend(start)
        # The shell reads the text again when it runs it with aliases on, so they must not move it about here.
        aliases, source.aliases = source.aliases, None
        try:
            body, end = source.read_commands(source, inside, True)
        finally:
            source.aliases = aliases
        source.effort.depth -= 1
        sign = source.text[start]
        text = source.text[inside : end - 1]
        part = new(CommandSubstitution, (body, text)) if sign == "$" else ProcessSubstitution(sign, body, text)
        known = source.substitutions[start] = (part, end)
    return known
