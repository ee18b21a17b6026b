"""Compiles words into closures that give one string, a list of fields, or the pieces that fields are made of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shoal.shell import fast_paths
from shoal.shell.compiler.pacing import pace
from shoal.shell.expansion import parameters, substitution
from shoal.shell.expansion.fields import SPLIT_OR_MATCHED, make_fields, splitting
from shoal.shell.expansion.pieces import EXPANDED, LITERAL, QUOTED, Emit, Fields, Part, Piece, Text, flatten, may_glob
from shoal.shell.expansion.tildes import Tilde, mark_tildes
from shoal.shell.interpreter import NEGLIGIBLE, Shell
from shoal.shell.variables.specials import DEFAULT_IFS
from shoal_grammar import nodes
from shoal_grammar.nodes import DoubleQuoted, Literal, Parameter, Quoted, Word

if TYPE_CHECKING:
    from shoal.shell.arithmetic.expression import Expression

_LIVE = frozenset("*?[({~")

_NOT_BARE = _LIVE | frozenset("$`\\'\"")

# One string


def compile_text(word: Word, *, assignment: bool = False, argument: bool = False, tildes: bool = True) -> Text:
    """Expand without splitting or globbing. In an `assignment`, a tilde after a colon is expanded too.

    An `argument` is a whole assignment, name and all.
    """
    return _concatenation(mark_tildes(word, assignment, argument) if tildes else word.parts, assignment)


def _concatenation(parts: Sequence[Part], assignment: bool = False) -> Text:
    pace()
    pieces: list[str] = [""]
    expansions: list[Text] = []
    for part in flatten(parts):  # type: ignore[arg-type]  # A tilde passes through like any other part.
        if type(part) is Literal or type(part) is Quoted:
            pieces[-1] += part.text
        else:
            expansions.append(compile_part(part, assignment))
            pieces += ("", "")
    if not expansions:
        constant = pieces[0]
        return lambda shell: constant
    if len(expansions) == 1:
        return _one_expansion(pieces[0], expansions[0], pieces[2])
    if len(expansions) == 2:
        return _two_expansions(pieces[0], expansions[0], pieces[2], expansions[1], pieces[4])
    places = list(zip(range(1, len(pieces), 2), expansions, strict=True))
    fixed_size = sum(map(len, pieces))

    def concatenate(shell: Shell) -> str:
        filled = pieces.copy()
        size = fixed_size
        for place, expansion in places:
            filled[place] = text = expansion(shell)
            size += len(text)
        return "".join(filled) if size < NEGLIGIBLE else shell.join(filled)

    return concatenate


def _one_expansion(before: str, expansion: Text, after: str) -> Text:
    if not before and not after:
        return expansion
    room = NEGLIGIBLE - len(before) - len(after)

    def surround(shell: Shell) -> str:
        text = expansion(shell)
        return f"{before}{text}{after}" if len(text) < room else shell.join([before, text, after])

    return surround


def _two_expansions(before: str, first: Text, between: str, second: Text, after: str) -> Text:
    room = NEGLIGIBLE - len(before) - len(between) - len(after)

    def surround(shell: Shell) -> str:
        one, two = first(shell), second(shell)
        if len(one) + len(two) < room:
            return f"{before}{one}{between}{two}{after}"
        return shell.join([before, one, between, two, after])

    return surround


def compile_part(part: Part, assignment: bool = False) -> Text:
    """One expansion, as a string."""
    pace()
    match part:
        case Parameter():
            return parameters.compile_text(part, assignment)
        case nodes.CommandSubstitution():
            return substitution.compile_command_substitution(part)
        case nodes.ArithmeticExpansion():
            expression = compile_arithmetic(part.expression)
            return lambda shell: str(expression.evaluate(shell))
        case nodes.ProcessSubstitution():
            return substitution.compile_process_substitution(part)
        case Tilde():
            return part.expand
        case nodes.ArrayLiteral():
            return _array_as_text(part)
    assert isinstance(part, nodes.BadSubstitution)
    message = part.message

    def fail(shell: Shell) -> str:
        raise shell.abort(message)

    return fail


def compile_arithmetic(word: Word) -> Expression:
    from shoal.shell.arithmetic.expression import Expression
    from shoal_grammar.arithmetic import SLOT

    parts = list(flatten(word.parts))
    template = "".join(part.text if isinstance(part, (Literal, Quoted)) else SLOT for part in parts)
    return Expression(
        template, [(part, compile_part(part)) for part in parts if not isinstance(part, (Literal, Quoted))]
    )


def _array_as_text(array: nodes.ArrayLiteral) -> Text:
    """Where it is not assigned to an array, as in `let x=(1+2)`, an array literal is just text."""
    parts: list[Part] = [Quoted("(")]
    for position, element in enumerate(array.elements):
        parts.append(Quoted(" " if position else ""))
        if element.subscript is not None:
            parts += [Quoted("["), *element.subscript.parts, Quoted("]+=" if element.append else "]=")]
        parts += element.value.parts
    return _concatenation([*parts, Quoted(")")])


# Pieces


def compile_pieces(parts: Sequence[Part], quoted: bool = False, literal_kind: int = LITERAL) -> Emit:
    steps: list[Piece | Emit] = []
    for part in parts:
        pace()
        if type(part) is Literal:
            steps.append((part.text, literal_kind))
        elif type(part) is Quoted:
            steps.append((part.text, QUOTED))
        elif type(part) is DoubleQuoted:
            steps.append(_double_quoted(part))
        elif type(part) is Parameter and not parameters.is_scalar(part, quoted):
            steps.append(parameters.compile_pieces(part, quoted))
        else:
            splits = not quoted and not isinstance(part, (Tilde, nodes.ProcessSubstitution, nodes.ArrayLiteral))
            steps.append(_scalar_piece(compile_part(part), EXPANDED if splits else QUOTED, not quoted))

    def emit(shell: Shell, pieces: list[Piece]) -> bool:
        vanished = False
        for step in steps:
            if isinstance(step, tuple):
                pieces.append(step)
            elif step(shell, pieces):
                vanished = True
        return vanished

    return emit


def _scalar_piece(expansion: Text, kind: int, keep_empty: bool) -> Emit:
    def emit(shell: Shell, pieces: list[Piece]) -> None:
        text = expansion(shell)
        if text or keep_empty:
            pieces.append((text, kind))

    return emit


def _double_quoted(part: DoubleQuoted) -> Emit:
    if parameters.all_scalar(part.parts):
        return _scalar_piece(_concatenation(part.parts), QUOTED, True)
    inside = compile_pieces(part.parts, quoted=True)

    def emit(shell: Shell, pieces: list[Piece]) -> None:
        if not inside(shell, pieces):
            pieces.append(("", QUOTED))

    return emit


# Fields


def _is_bare(text: str) -> bool:
    """Whether a word is sure to stand for just what is written."""
    return 0 < len(text) < 200 and _NOT_BARE.isdisjoint(text)


def constant_field(word: Word) -> str | None:
    """The one field that a word always makes, if that is plain to see."""
    if _is_bare(word.text):
        return word.text
    for part in word.parts:
        if type(part) is not Quoted and (type(part) is not Literal or not _LIVE.isdisjoint(part.text)):
            return None
    return word.constant()


def compile_word(word: Word, braces: bool = True) -> tuple[str | None, Text | None, Fields | None]:
    """One of three things, the first that will do: a constant, a closure for the only field, or one for all fields."""
    pace()
    text = word.text
    if _is_bare(text):
        return text, None, None
    parts: Sequence[Part] = word.parts
    if braces and "{" in text and ("," in text or ".." in text):
        if any(type(part) is Literal and "{" in part.text for part in parts):
            from shoal.shell.expansion.braces import compile_braces

            return None, None, compile_braces(word, lambda each: compile_words(each, braces=False))
    if "~" in text:
        parts = mark_tildes(word, False, argument=True)
    is_constant = is_single = True
    for part in parts:
        if type(part) is Literal:
            if may_glob(part.text) and text not in ("[", "[["):
                is_single = False
        elif type(part) is not Quoted:
            is_constant = False
            if not (parameters.all_scalar(part.parts) if type(part) is DoubleQuoted else type(part) is Tilde):
                is_single = False
    if is_single and parts:
        return (word.constant(), None, None) if is_constant else (None, _concatenation(parts), None)
    return None, None, _compile_fields(parts)


def _compile_fields(parts: Sequence[Part]) -> Fields:
    if not fast_paths.enabled:
        return general_fields(parts)
    only = parts[0] if len(parts) == 1 else None
    if type(only) is DoubleQuoted and len(only.parts) == 1 and type(only.parts[0]) is Parameter:
        return parameters.compile_quoted_fields(only.parts[0])
    is_plain = type(only) is Parameter and parameters.is_scalar(only, False)
    if only is not None and (is_plain or isinstance(only, (nodes.CommandSubstitution, nodes.ArithmeticExpansion))):
        return splitting(compile_part(only))
    if 1 < len(parts) < 9 and all(map(_is_plain_part, parts)):
        return _likely_one_field(parts)
    return general_fields(parts)


def _is_plain_part(part: Part) -> bool:
    if type(part) is Parameter:
        return parameters.is_scalar(part, False)
    return isinstance(part, (Literal, Quoted, nodes.ArithmeticExpansion))


def _likely_one_field(parts: Sequence[Part]) -> Fields:
    """For a word such as `$dir/file$i`, which seldom holds anything to split or to match."""
    kinds = [LITERAL if type(part) is Literal else QUOTED if type(part) is Quoted else EXPANDED for part in parts]
    constants = [part.text if isinstance(part, (Literal, Quoted)) else "" for part in parts]
    expansions = [(place, compile_part(part)) for place, part in enumerate(parts) if kinds[place] == EXPANDED]

    def fields(shell: Shell) -> list[str]:
        texts, size = constants.copy(), 0
        for place, expansion in expansions:
            texts[place] = text = expansion(shell)
            size += len(text)
        variable = shell.variables.table.get("IFS")
        if size < NEGLIGIBLE and variable is not None and variable.value == DEFAULT_IFS:
            text = "".join(texts)
            if text.isalnum() or (0 < len(text) < NEGLIGIBLE and SPLIT_OR_MATCHED.isdisjoint(text)):
                return [text]
        return make_fields(shell, list(zip(texts, kinds, strict=True)))

    return fields


def general_fields(parts: Sequence[Part]) -> Fields:
    """What every shortcut in `compile_word` must agree with."""
    emit = compile_pieces(parts)

    def fields(shell: Shell) -> list[str]:
        pieces: list[Piece] = []
        emit(shell, pieces)
        return make_fields(shell, pieces)

    return fields


def compile_words(words: Sequence[Word], braces: bool = True) -> Fields:
    """The fields of all the words, as a new list each time."""
    return join_words([compile_word(word, braces) for word in words])


def join_words(compiled: list[tuple[str | None, Text | None, Fields | None]]) -> Fields:
    constants = [constant or "" for constant, _, _ in compiled]
    singles = [(place, single) for place, (_, single, _) in enumerate(compiled) if single is not None]
    if len(compiled) == 2 and compiled[0][0] is not None and (rest := compiled[1][2]) is not None:
        return lambda shell: [constants[0], *rest(shell)]
    for _, _, several in compiled:
        if several is not None:
            return _any_words(compiled)
    if not singles:
        return lambda shell: constants.copy()

    if len(compiled) == 2 and len(singles) == 1 and singles[0][0] == 1:
        name, argument = constants[0], singles[0][1]
        return lambda shell: [name, argument(shell)]
    if len(compiled) == 3 and len(singles) == 2 and singles[0][0] == 1:
        name, first, second = constants[0], singles[0][1], singles[1][1]
        return lambda shell: [name, first(shell), second(shell)]

    def fill(shell: Shell) -> list[str]:
        fields = constants.copy()
        for place, single in singles:
            fields[place] = single(shell)
        return fields

    return fill


def _any_words(compiled: list[tuple[str | None, Text | None, Fields | None]]) -> Fields:
    def expand(shell: Shell) -> list[str]:
        fields = []
        for constant, single, several in compiled:
            if constant is not None:
                fields.append(constant)
            elif single is not None:
                fields.append(single(shell))
            elif several is not None:
                fields += several(shell)
        return fields

    return expand
