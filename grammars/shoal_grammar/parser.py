"""The entry points: runs the lexer, tree-sitter and the lowering over a script or a piece of one."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from .assignments import read_array
from .errors import ParseError
from .extents import find_unquoted, skip_construct
from .lexer import Lexer
from .lowering import lower
from .nodes import ArrayLiteral, Command, Script, Sequence, Statement, Word
from .records import new
from .redirects import parse_document
from .skeleton import SkeletonError, shape_of
from .source import MAX_COMMAND_TEXT, Effort, Progress, Source
from .words import read_operand

T = TypeVar("T")


def parse(text: str, *, extglob: bool = False, progress: Progress | None = None) -> Script:
    """Parse a whole script, or raise `ParseError`.

    With `extglob`, patterns such as `@(a|b)` are words, as after `shopt -s extglob`.
    `progress` is called now and then with the number of tokens read, and may raise to stop the parse.
    """
    return Script(tuple(statements(text, extglob=extglob, progress=progress)))


def statements(
    text: str,
    *,
    start: int = 0,
    line: int = 1,
    extglob: bool = False,
    aliases: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Iterator[Statement]:
    """Parse statement by statement from `start`, so that those before a syntax error can still run."""
    source = Source(text, start, line, extglob, Effort(progress), _read_commands)
    source.aliases = aliases
    if len(text) - start > MAX_COMMAND_TEXT and text.find("<<", start) < 0:
        source.check_size(len(text))
    position = start
    while position < len(source.text):
        lexer = Lexer(source)
        try:
            position = lexer.read(position, one_statement=True)
            command = _build(source, lexer, position)
        except RecursionError:
            raise source.too_complex("nesting is too deep", position) from None
        if lexer.entries:
            yield new(Statement, (command, position - source.growth, source.line_at(position), tuple(source.warnings)))
            source.warnings.clear()


def _read_commands(source: Source, position: int, closed: bool) -> tuple[Command, int]:
    lexer = Lexer(source, closed)
    end = lexer.read(position)
    return _build(source, lexer, end), end


def _build(source: Source, lexer: Lexer, end: int) -> Command:
    if not lexer.entries:
        return Sequence(())
    try:
        return lower(shape_of(" ".join(lexer.skeleton)), iter(lexer.entries))
    except SkeletonError:
        raise ParseError("syntax error: cannot parse this command", source.line_at(end - 1)) from None


# Pieces of syntax that the shell meets in values, at run time.


def _piece(text: str, read: Callable[[Source], T], progress: Progress | None, line: int) -> T:
    source = Source(text, 0, line, True, Effort(progress), _read_commands)
    try:
        return read(source)
    except RecursionError:
        raise source.too_complex("nesting is too deep", 0) from None


def parse_word(text: str, progress: Progress | None = None, line: int = 1) -> Word:
    """Parse all of `text` as one word, in which blanks and operators are ordinary characters."""
    return _piece(text, lambda source: read_operand(source, 0, len(text)), progress, line)


def parse_template(text: str, progress: Progress | None = None, line: int = 1) -> Word:
    """Parse `text` as the body of a here-document or a prompt."""
    return _piece(text, parse_document, progress, line)


def parse_array(text: str, progress: Progress | None = None, line: int = 1) -> ArrayLiteral:
    """Parse `(elements)`."""

    def read(source: Source) -> ArrayLiteral:
        array, end = read_array(source, 1)
        if end < len(text):
            raise source.unexpected(end - 1)
        return array

    return _piece(text, read, progress, line)


def subscript_end(text: str, start: int, progress: Progress | None = None) -> int:
    """The position of the `]` that closes a subscript whose inside starts at `start`, or -1."""
    try:
        return _piece(text, lambda source: find_unquoted(source, start, len(text), "]"), progress, 1)
    except ParseError:
        return -1


def skip_quoting(text: str, wanted: str, progress: Progress | None = None) -> list[int]:
    """The positions in a word of the `wanted` characters that are outside its quotes and expansions."""

    def read(source: Source) -> list[int]:
        positions = []
        position = 0
        while position < len(text):
            source.effort.spend()
            if text[position] in wanted:
                positions.append(position)
            position = skip_construct(source, position)
        return positions

    try:
        return _piece(text, read, progress, 1)
    except ParseError:
        return []
