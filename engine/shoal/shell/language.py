"""The `Language` that the lower layers call back into."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from shoal.shell.compiler.commands import compile_command
from shoal.shell.expansion.words import compile_arithmetic, compile_pieces, compile_text
from shoal.shell.interpreter import Shell
from shoal.shell.redirects import compile_target

__all__ = ["compile_arithmetic", "compile_command", "compile_pieces", "compile_target", "compile_text", "evaluate"]


def evaluate(shell: Shell, text: str) -> int:
    return _evaluation()(shell, text)


@cache
def _evaluation() -> Callable[[Shell, str], int]:
    from shoal.shell.arithmetic.expression import evaluate_nested  # a script with no arithmetic starts sooner

    return evaluate_nested
