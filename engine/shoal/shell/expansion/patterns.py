"""Words that are patterns: in `case`, `[[ == ]]`, `[[ =~ ]]` and `${x#pattern}`."""

from __future__ import annotations

from collections.abc import Callable

from shoal.shell import fast_paths
from shoal.shell.compiler.pacing import paced
from shoal.shell.expansion.pieces import Emit, Piece, Text, pattern_of
from shoal.shell.expansion.tildes import mark_tildes
from shoal.shell.interpreter import Shell
from shoal.shell.variables.reading import as_characters
from shoal.text.glob_syntax import Glob
from shoal.text.globs import compile_glob, escape
from shoal_grammar.nodes import DoubleQuoted, Literal, Parameter, Quoted, Word


def compile_later(word: Word) -> Callable[[Shell], list[Piece]]:
    """For a word inside an expansion. It is compiled when it is first expanded, which a fixed pattern never is."""
    emit: Emit | None = None

    def expand(shell: Shell) -> list[Piece]:
        nonlocal emit
        emit = emit or paced(shell, lambda: shell.language.compile_pieces(mark_tildes(word, False)))
        pieces: list[Piece] = []
        emit(shell, pieces)
        return pieces

    return expand


def compile_pattern_text(word: Word, quote: Callable[[str], str] = escape) -> Text:
    expand = compile_later(word)

    def general(shell: Shell) -> str:
        return pattern_of(shell, expand(shell), quote)

    if len(word.text) > 200 or "~" in word.text or not fast_paths.enabled:
        return general
    pieces: list[tuple[str, bool, bool]] = []
    for outer in word.parts:
        for part in outer.parts if type(outer) is DoubleQuoted else (outer,):
            if type(part) is Literal or type(part) is Quoted:
                pieces.append((quote(part.text) if type(part) is Quoted else part.text, False, False))
            elif type(part) is Parameter and part.name.isidentifier() and not any(part[1:]):
                pieces.append((part.name, True, part is not outer))
            else:
                return general

    def text(shell: Shell) -> str:
        """A fast path for text and plain variables, which are only looked at before `general` takes over."""
        source = ""
        for piece, is_name, is_quoted in pieces:
            if not is_name:
                source += piece
            elif type(value := getattr(shell.variables.table.get(piece), "value", None)) is str and len(value) < 200:
                source += quote(value) if is_quoted else value
            else:
                return general(shell)
        return source

    return text


class Pattern:
    """`fixed` is the compiled pattern if only `nocasematch` could change it, and `quick` is that one's shortcut."""

    __slots__ = ("_always_extended", "fixed", "quick", "starts_unquoted", "text")

    def __init__(self, word: Word, always_extended: bool = False) -> None:
        self._always_extended = always_extended
        self.text = compile_pattern_text(word)
        self.starts_unquoted = not word.text.startswith(("\\", "'", '"'))
        self.fixed: Glob | None = None
        parts = [part for part in word.parts if isinstance(part, (Literal, Quoted))]
        if len(parts) == len(word.parts) and len(word.text) < 200 and not word.text.startswith("~"):
            source = "".join(escape(part.text) if type(part) is Quoted else part.text for part in parts)
            if source.isascii() and (always_extended or "(" not in source):
                self.fixed = compile_glob(source, extglob=always_extended)
        self.quick = self.fixed.quick if self.fixed and fast_paths.enabled else None

    def glob(self, shell: Shell, ignore_case: bool = False) -> Glob:
        if self.fixed is not None and not ignore_case:
            return self.fixed
        return self.glob_of(shell, self.text(shell), ignore_case)

    def glob_of(self, shell: Shell, source: str, ignore_case: bool) -> Glob:
        extglob = self._always_extended or "extglob" in shell.options
        return compile_glob(
            as_characters(shell, source), extglob=extglob, ignore_case=ignore_case, budget=shell.process
        )

    def matches(self, shell: Shell, text: str) -> bool:
        ignore_case = "nocasematch" in shell.options
        if self.quick is not None and not ignore_case:
            return self.quick(text)
        return self.glob(shell, ignore_case).matches(as_characters(shell, text), shell.process)
