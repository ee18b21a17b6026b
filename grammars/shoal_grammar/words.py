"""Parses words into their parts: quotes, parameters, substitutions and arithmetic."""

import re
from functools import lru_cache
from typing import NoReturn

from .errors import ParseError, TooComplex
from .escapes import decode_ansi_c
from .extents import find_arithmetic_end, find_unquoted, read_substitution, skip_escaped, skip_single_quoted, skip_to
from .nodes import (
    ArithmeticExpansion,
    BadSubstitution,
    CommandSubstitution,
    DoubleQuoted,
    Literal,
    Parameter,
    Part,
    Quoted,
    Word,
)
from .records import new
from .source import MAX_COMMAND_TEXT, MAX_NESTING, Effort, Source

_WORD_BREAK = re.compile(r"""[ \t\n|&;()<>\\'"`$]""")
_QUOTING = re.compile(r"""[\\'"`$<>]""")
_NAME = re.compile(r"[A-Za-z_](?:[A-Za-z0-9_]+|\\\n)*+|[0-9@*#?$!-]")
_BRACED_NAME = r"(?:\\\n)*([#!]?)([A-Za-z_](?:[A-Za-z0-9_]+|\\\n)*+|[0-9]+|[@*#?$!-])(?:\\\n)*"
_OPERATOR = r"(?::_)?[-=?+]|([#%^,~])(?:_\1)?|/(?:_[/#%])?|:|@_[A-Za-z]?$".replace("_", r"(?:\\\n)*")

# A word with no command or newline in it. Nothing in it can be a syntax error, so its parts can wait.
_PARAMETER = r"""\$(?:[\w@*#?!-]|\{(?:[^{}()<>\\'"`$\n]|\$\w)*+\})"""
_EXPANSION = rf"""(?:{_PARAMETER}|\$\(\((?:[^()\\'"`$\n]|{_PARAMETER})*+\)\))"""
_SIMPLE_WORD = re.compile(
    r"[ \t]*+(?!#|\{\w++\[)"
    rf"""((?:[^ \t\n|&;()<>\\'"`$]++|"(?:[^\\"`$\n]++|{_EXPANSION}|\\[^\n])*+"|{_EXPANSION}|'[^'\n]*+'|\\[^\n])++)"""
    r"(?=[ \t\n|&;)]|\Z|([<>])[^(])",
    re.ASCII,
)
_LONGEST_SIMPLE_WORD = 200
_LONGEST_RUN = 100
_IN_DOCUMENTS = re.compile(r"[\\`$]")

# The contexts that quote as double quotes do, each with the characters that a backslash escapes there.
DOUBLE_QUOTES = '$`\\"'
HERE_DOCUMENT = "$`\\"
QUOTED_OPERAND = '$`\\"}'
ARITHMETIC = '"$`\\'


class _Parts:
    """Collects the parts of a word, joining neighbouring text of one kind."""

    __slots__ = ("_kind", "_parts", "_run")

    def __init__(self) -> None:
        self._parts: list[Part] = []
        self._run: list[str] = []
        self._kind: type[Literal] | type[Quoted] = Literal

    def text(self, kind: type[Literal] | type[Quoted], text: str) -> None:
        if kind is not self._kind:
            if self._run:
                self._flush()
            self._kind = kind
        self._run.append(text)

    def add(self, part: Part) -> None:
        if type(part) is Literal or type(part) is Quoted:
            self.text(type(part), part.text)
        else:
            if self._run:
                self._flush()
            self._parts.append(part)

    def finish(self) -> tuple[Part, ...]:
        if self._run:
            self._flush()
        return tuple(self._parts)

    def _flush(self) -> None:
        self._parts.append(new(self._kind, ("".join(self._run),)))
        self._run = []


def read_word(
    source: Source, start: int, *, extglob: bool = False, regex: bool = False, bare_until: int = 0
) -> tuple[Word, int]:
    """Read up to the next unquoted metacharacter; the word is empty if one is at `start`.

    In a `regex`, parentheses and `|` belong to the word. So does everything before `bare_until`.
    """
    end = start + _LONGEST_SIMPLE_WORD
    simple = None if regex or bare_until else _SIMPLE_WORD.match(source.text, start, end)
    if simple is None or source.effort.depth > MAX_NESTING - 4:
        return _read_parts(source, start, extglob, regex, bare_until)
    written, stop = simple[1], simple.end()
    if stop == end or stop - len(written) > start:
        return _read_parts(source, start, extglob, regex, bare_until)
    source.effort.spend(len(written) >> 2)
    return _simple_word(written), stop


def read_simple_words(source: Source, start: int, words: list[Word]) -> int:
    """Add the words that come next on the line, for as long as their parts can wait, and give where they end.

    It leaves one that touches a redirection, of which it may be the descriptor.
    """
    text, position, match = source.text, start, _SIMPLE_WORD.match
    for _ in range(_LONGEST_RUN if source.effort.depth <= MAX_NESTING - 4 else 0):
        end = position + _LONGEST_SIMPLE_WORD
        simple = match(text, position, end)
        if simple is None or simple[2] or (stop := simple.end()) == end:
            break
        words.append(_simple_word(simple[1]))
        position = stop
        if text[stop : stop + 1] in "\n;":
            break
    if position > start:
        source.effort.spend((position - start) >> 2)
    return position


def plain_word(text: str) -> Word:
    """One with no quoting or expansion."""
    return _simple_word(text) if len(text) < _LONGEST_SIMPLE_WORD else Word((Literal(text),), text)


# A script repeats its words, and each object that the tree does without is one less for the garbage collector to visit.
@lru_cache(4096)
def _simple_word(text: str) -> Word:
    return new(Word, (_simple_parts if _QUOTING.search(text) else (new(Literal, (text,)),), text))


@lru_cache(1024)
def _simple_parts(text: str) -> tuple[Part, ...]:
    return _read_parts(Source(text, 0, 1, False, Effort(None), _no_commands), 0, False, False, 0)[0].parts


def forget_words() -> None:
    """Empty the caches that hold a script's text."""
    _simple_word.cache_clear()
    _simple_parts.cache_clear()


def _no_commands(source: Source, position: int, closed: bool) -> NoReturn:
    raise source.unexpected(position)


def _read_parts(source: Source, start: int, extglob: bool, regex: bool, bare_until: int) -> tuple[Word, int]:
    text = source.text
    parts = _Parts()
    position = start
    if bare_until:
        _read_bare(source, start, bare_until, parts)
        position = bare_until
    plain_end = -1
    while True:
        source.effort.spend()
        match = _WORD_BREAK.search(text, position)
        stop = match.start() if match else len(text)
        if stop > position:
            parts.text(Literal, text[position:stop])
            plain_end = position = stop
        if match is None:
            break
        char = match[0]
        if char in "\\'\"`$" or (char in "<>" and text.startswith("(", stop + 1)):
            position = _read_quoting(source, stop, len(text), parts)
            if char == "$" and position == stop + 2:
                plain_end = position  # As in `$@(a|b)`.
        elif char == "(" and (
            regex or ((extglob or source.extglob) and plain_end == stop and text[stop - 1] in "?*+@!")
        ):
            position = skip_to(source, stop + 1, ")")
            _read_bare(source, stop, position, parts)
        elif char == "|" and regex:
            parts.text(Literal, "|")
            position += 1
        else:
            break
    written = text[start:position]
    if "\\\n" in written and "'" not in written and "\\\\" not in written and "(" not in written:
        written = written.replace("\\\n", "")
    return new(Word, (parts.finish(), written)), position


def read_bare(source: Source, start: int, end: int) -> Word:
    """Unquoted text in which metacharacters are not special, such as a pattern or a subscript."""
    parts = _Parts()
    _read_bare(source, start, end, parts, processes=False)
    return Word(parts.finish(), source.text[start:end])


def read_operand(source: Source, start: int, end: int) -> Word:
    """Like `read_bare`, but with process substitution."""
    parts = _Parts()
    _read_bare(source, start, end, parts)
    return Word(parts.finish(), source.text[start:end])


def _read_bare(source: Source, position: int, end: int, parts: _Parts, processes: bool = True) -> None:
    text = source.text
    while position < end:
        source.effort.spend()
        match = _QUOTING.search(text, position, end)
        stop = match.start() if match else end
        if match and match[0] in "<>" and not (processes and text.startswith("(", stop + 1, end)):
            stop, match = stop + 1, None
        if stop > position:
            parts.text(Literal, text[position:stop])
        position = _read_quoting(source, stop, end, parts) if match else stop


def _read_quoting(source: Source, position: int, end: int, parts: _Parts) -> int:
    """Read the quote, escape or expansion at `position`, outside double quotes."""
    text = source.text
    char = text[position]
    if char == "\\":
        escaped = text[position + 1 : min(position + 2, end)]
        if escaped != "\n":
            parts.text(Quoted, escaped or "\\")
        return position + 1 + len(escaped)
    if char == "'":
        stop = skip_single_quoted(source, position + 1)
        parts.text(Quoted, text[position + 1 : stop - 1])
        return stop
    part: Part
    if char == '"':
        part, stop = _read_double_quoted(source, position + 1)
    elif char == "`":
        part, stop = _read_backquotes(source, position + 1, "$`\\")
    elif char == "$":
        part, stop = _read_dollar(source, position, end, "")
    else:
        part, stop = read_substitution(source, position, position + 2)
    parts.add(part)
    return stop


def _read_double_quoted(source: Source, start: int) -> tuple[Part, int]:
    parts = _Parts()
    end = _read_quoted(source, start, len(source.text), DOUBLE_QUOTES, parts)
    if end >= len(source.text):
        raise source.unmatched('"', start)
    inside = parts.finish()
    if not inside:
        return Quoted(""), end + 1
    return inside[0] if len(inside) == 1 and type(inside[0]) is Quoted else new(DoubleQuoted, (inside,)), end + 1


def read_quoted(source: Source, start: int, end: int, context: str) -> Word:
    """Text that expands as it would between double quotes, in one of the contexts above."""
    parts = _Parts()
    _read_quoted(source, start, end, context, parts)
    return Word(parts.finish(), source.text[start:end])


def _read_quoted(source: Source, position: int, end: int, context: str, parts: _Parts) -> int:
    text = source.text
    special = _IN_DOCUMENTS if context == HERE_DOCUMENT else _QUOTING
    expansions = 0
    in_inner_quotes = False
    while position < end:
        source.effort.spend()
        match = special.search(text, position, end)
        stop = match.start() if match else end
        if stop > position:
            parts.text(Quoted, text[position:stop])
        if match is None:
            return end
        char, position = match[0], stop + 1
        if char == '"':
            if context == DOUBLE_QUOTES:
                return stop
            in_inner_quotes = not in_inner_quotes
        elif char == "\\":
            escaped = text[position : min(position + 1, end)]
            position += len(escaped)
            if escaped != "\n":
                removed = escaped and (escaped in context or (in_inner_quotes and context == QUOTED_OPERAND))
                parts.text(Quoted, escaped if removed else "\\" + escaped)
        elif char in "$`":
            if char == "$":
                part, position = _read_dollar(source, stop, end, DOUBLE_QUOTES if in_inner_quotes else context)
            else:
                part, position = _read_backquotes(
                    source, position, DOUBLE_QUOTES if context == DOUBLE_QUOTES else "$`\\"
                )
            parts.add(part)
            expansions += 1
            if expansions > MAX_COMMAND_TEXT // 2:
                raise source.too_complex(f"one string holds more than {MAX_COMMAND_TEXT // 2} expansions", stop)
        else:
            parts.text(Quoted, char)
    return position


def _read_backquotes(source: Source, start: int, escapable: str) -> tuple[Part, int]:
    end = skip_escaped(source, start, "`")
    inside = source.text[start : end - 1]
    if "\\" in inside:
        unescaped = {f"\\{char}": char for char in escapable} | {"\\\n": ""}
        inside = re.sub(r"(?s)\\.", lambda match: unescaped.get(match[0], match[0]), inside)
    depth = source.effort.depth
    source.descend(start)
    try:
        body = source.read_commands(source.inner(inside, start), 0, False)[0]
    except TooComplex:
        raise
    except ParseError:
        body = None
    source.effort.depth = depth
    return CommandSubstitution(body, inside), end


def _read_dollar(source: Source, start: int, end: int, context: str) -> tuple[Part, int]:
    """Read what starts with the `$` at `start`. `context` is empty outside double quotes."""
    text = source.text
    position = start + 1
    while text.startswith("\\\n", position):
        position += 2
    if name := _NAME.match(text, position, end):
        return new(Parameter, (name[0].replace("\\\n", ""), None, "", "", ())), name.end()
    char = text[position : min(position + 1, end)]
    position += 1
    if char == "{":
        stop = skip_to(source, position, "}")
        source.descend(start)
        part = _read_braced(source, position, stop - 1, context)
        source.effort.depth -= 1
        return part or BadSubstitution(text[start:stop], f"{text[start:stop]}: bad substitution"), stop
    if char == "(":
        stop = find_arithmetic_end(source, position)
        if stop < 0:
            return read_substitution(source, start, position)
        if start not in source.substitutions:
            source.substitutions[start] = (ArithmeticExpansion(read_arithmetic(source, position + 1, stop)), stop + 2)
        return source.substitutions[start]
    if char == "[":
        stop = skip_to(source, position, "]")
        return ArithmeticExpansion(read_arithmetic(source, position, stop - 1)), stop
    if char == "'" and context in ("", QUOTED_OPERAND):
        stop = skip_escaped(source, position, "'")
        return Quoted(decode_ansi_c(text[position : stop - 1])), stop
    if char == '"' and context in ("", QUOTED_OPERAND):
        return _read_double_quoted(source, position)
    return Quoted("$") if context else Literal("$"), start + 1


def read_arithmetic(source: Source, start: int, end: int) -> Word:
    source.descend(start)
    word = read_quoted(source, start, end, ARITHMETIC)
    source.effort.depth -= 1
    return word


def _read_braced(source: Source, start: int, end: int, context: str) -> Parameter | None:
    """Parse the inside of `${...}`, or give None for a bad substitution."""
    text = source.text
    head = re.compile(_BRACED_NAME).match(text, start, end)
    if head is None:
        return None
    prefix, name, position = head[1], head[2].replace("\\\n", ""), head.end()
    is_variable = name[0].isalpha() or name[0] == "_"
    if prefix and name in "#?-" and ((prefix == "#" and position < end) or (prefix == "!" and name == "-")):
        prefix, name, position = "", prefix, head.start(2)  # `${##x}` and `${!-x}` apply an operator to `$#` and `$!`.
    subscript = None
    if is_variable and text.startswith("[", position, end):
        close = find_unquoted(source, position + 1, end, "]")
        if close <= position + 1:
            return None
        subscript, position = read_bare(source, position + 1, close), close + 1
    if position == end:
        return new(Parameter, (name, subscript, prefix, "", ()))
    if prefix == "!" and is_variable and subscript is None and text[position:end] in ("@", "*"):
        return Parameter(name, None, "", "names" + text[position])
    operator = re.compile(_OPERATOR).match(text, position, end)
    if operator is None or prefix == "#" or (operator[0] == ":" and operator.end() == end):
        return None
    spelled = operator[0].replace("\\\n", "")
    return Parameter(name, subscript, prefix, spelled, _read_operands(source, spelled, operator.end(), end, context))


def _read_operands(source: Source, operator: str, start: int, end: int, context: str) -> tuple[Word, ...]:
    if operator[0] == "@":
        return ()
    if operator == ":":
        colon = find_unquoted(source, start, end, ":")
        if colon < 0:
            return (read_arithmetic(source, start, end),)
        return read_arithmetic(source, start, colon), read_arithmetic(source, colon + 1, end)
    if operator[0] == "/":
        # After `//`, a slash that comes first is the pattern.
        slash = find_unquoted(source, start + (operator == "//" and source.text.startswith("/", start)), end, "/")
        if slash < 0:
            return (read_bare(source, start, end),)
        return read_bare(source, start, slash), read_bare(source, slash + 1, end)
    if operator[-1] not in "-=+?":
        return (read_bare(source, start, end),)
    if context and operator[-1] != "?":
        return (read_quoted(source, start, end, QUOTED_OPERAND),)
    return (read_operand(source, start, end),)
