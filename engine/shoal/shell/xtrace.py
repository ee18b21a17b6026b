"""The output of `set -x`."""

from __future__ import annotations

from collections.abc import Iterable

from shoal.commands.posix.conditions import parse_integer
from shoal.shell.control import Abort
from shoal.shell.expansion.prompts import expand_prompt
from shoal.shell.interpreter import Shell
from shoal.shell.variables.assigning import ArrayArgument, Element
from shoal.shell.variables.reading import get
from shoal.text.codec import encode
from shoal.text.quoting import GROWTH, single_quote, trace_quote


def trace(shell: Shell, text: str) -> None:
    options, status, substituted = shell.options, shell.status, shell.substituted
    prefix = get(shell, "PS4") or ""
    shell.options = options - {"xtrace"}
    try:
        prefix = expand_prompt(shell, prefix)
    except Abort:
        pass  # The prompt is shown unexpanded.
    finally:
        shell.options, shell.status, shell.substituted = options, status, substituted
    depth = shell.substitutions + shell.calls - sum(frame.is_function for frame in shell.frames())
    fd = parse_integer(get(shell, "BASH_XTRACEFD") or "")
    try:
        line = f"{prefix[:1] * depth}{prefix}{text}\n"
        shell.process.write(fd if fd is not None and fd in shell.process.fds else 2, encode(line))
    except OSError:
        return


def trace_command(shell: Shell, argv: list[str]) -> None:
    """bash shows each array among the arguments of `declare` as an assignment of its own, first."""
    for word in argv:
        if isinstance(word, ArrayArgument):
            trace(shell, f"{word}({' '.join(map(_element_text, word.elements))})")
    trace(shell, quote_words(shell, (word.rstrip("+=") if isinstance(word, ArrayArgument) else word for word in argv)))


def _element_text(element: Element) -> str:
    if isinstance(element, str):
        return single_quote(element)
    return f"[{single_quote(element[0])}]{'+' * element[1]}={single_quote(element[2])}"


def quote_words(shell: Shell, words: Iterable[str]) -> str:
    quoted = []
    for word in words:
        shell.process.tick()
        shell.spend(len(word) * (2 if word.isprintable() else GROWTH))
        quoted.append(trace_quote(word, shell.process))
    return shell.join(quoted, " ")
