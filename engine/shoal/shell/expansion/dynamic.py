"""Expands text that only turns out to be syntax at run time: subscripts in values, prompts, quoted array literals."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from shoal.kernel import Blocked
from shoal.shell import fast_paths
from shoal.shell.compiler.pacing import paced
from shoal.shell.control import Abort
from shoal.shell.interpreter import Shell
from shoal.text.caches import remembered
from shoal_grammar import ParseError, nodes, parse_template, parse_word

if TYPE_CHECKING:
    from shoal.shell.expansion.pieces import Text

N = TypeVar("N", nodes.Word, nodes.ArrayLiteral)
T = TypeVar("T")


def parse_piece(shell: Shell, parse: Callable[[str, Callable[[int], None], int], N], text: str) -> N:
    """Parse a piece of syntax, and put any commands in it before the policy as a script's would be."""
    try:
        piece = shell.deeper(lambda shell: parse(text, shell.parse_progress, shell.current.line))
    except ParseError as error:
        raise shell.abort(error.message) from None
    if "(" in text or "`" in text:
        word = piece if isinstance(piece, nodes.Word) else nodes.Word((piece,), text)
        command = nodes.SimpleCommand((), (nodes.Word((nodes.Literal(":"),), ":"), word), (), shell.current.line)
        try:
            script = nodes.Script((nodes.Statement(command, 0, 0),))
            shell.loader.admit(shell.process, shell.loader.screen(script, shell.process.tick))
        except Blocked as refusal:
            shell.process.complain(str(refusal))
            raise Abort(126) from None
    return piece


def recursively(shell: Shell, expand: Callable[[Shell], T]) -> T:
    """A value can lead back to itself, as in `x='${x@P}'`, so its expansion counts as a substitution."""
    if shell.substitutions >= shell.call.ceilings.substitution_depth:
        raise shell.call.exceeded("substitution_depth")
    shell.process.tick()
    shell.substitutions += 1
    try:
        return shell.deeper(expand) if shell.substitutions > 1 else expand(shell)
    finally:
        shell.substitutions -= 1


@remembered(256)
def _compiled_word(compile_text: Callable[[nodes.Word], Text], text: str) -> Text | None:
    try:
        return compile_text(parse_word(text))
    except ParseError:
        return None


def expand_as_word(shell: Shell, text: str) -> str:
    # A short word with no command needs no screening and knows no line, so a loop can use it again.
    if len(text) < 100 and "(" not in text and "`" not in text and text.count("${") < 4 and fast_paths.enabled:
        if (expand := _compiled_word(shell.language.compile_text, text)) is not None:
            return recursively(shell, expand)
    word = parse_piece(shell, parse_word, text)
    return recursively(shell, paced(shell, lambda: shell.language.compile_text(word)))


def expand_as_template(shell: Shell, text: str) -> str:
    if "$" not in text and "`" not in text and "\\" not in text:
        return text
    word = parse_piece(shell, parse_template, text)
    return recursively(shell, paced(shell, lambda: shell.language.compile_text(word, tildes=False)))
