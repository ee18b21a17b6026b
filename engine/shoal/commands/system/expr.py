"""expr: evaluate an expression given as arguments."""

import operator
import re
from collections.abc import Callable
from typing import Any

from shoal.commands.kit import Failure, Operands, UsageError, charset_of, command, curly, say
from shoal.kernel import Process

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_LEVELS = (("|",), ("&",), tuple(_COMPARISONS), ("+", "-"), ("*", "/", "%"), (":",))
_ARITY = {"length": 1, "match": 2, "index": 2, "substr": 3}
_MOST_DIGITS = 2000  # so that a product is within what Python will print


def _integer(text: str) -> int | None:
    if not re.fullmatch("-?[0-9]+", text):
        return None
    if len(text) > _MOST_DIGITS:
        raise Failure("integer is too large")
    return int(text)


def _is_true(text: str) -> bool:
    return not re.fullmatch("(-?0+)?", text)


class _Evaluator:
    """`live` is false on the side of | or & that is parsed but cannot matter, and so must not fail."""

    def __init__(self, process: Process, words: list[str]) -> None:
        self.process, self.words, self.previous = process, words[::-1], ""

    def take(self) -> str:
        if not self.words:
            raise Failure(f"syntax error: missing argument after {curly(self.previous)}")
        self.previous = self.words.pop()
        return self.previous

    def binary(self, level: int, live: bool) -> str:
        if level == len(_LEVELS):
            return self._primary(live)
        left = self.binary(level + 1, live)
        while self.words and self.words[-1] in _LEVELS[level]:
            symbol = self.take()
            right = self.binary(level + 1, live and (level > 1 or _is_true(left) == (symbol == "&")))
            left = self._apply(symbol, left, right) if live else ""
        return left

    def _apply(self, symbol: str, left: str, right: str) -> str:
        self.process.tick()
        if symbol == "|":
            return left if _is_true(left) else right if _is_true(right) else "0"
        if symbol == "&":
            return left if _is_true(left) and _is_true(right) else "0"
        if symbol == ":":
            return self._match(left, right)
        first, second = _integer(left), _integer(right)
        if symbol in _COMPARISONS:
            return str(int(_COMPARISONS[symbol](*((left, right) if None in (first, second) else (first, second)))))
        if first is None or second is None:
            raise Failure("non-integer argument")
        if symbol in "+-*":
            return str(first + second if symbol == "+" else first - second if symbol == "-" else first * second)
        if not second:
            raise Failure("division by zero")
        quotient = abs(first) // abs(second) * (1 if (first < 0) == (second < 0) else -1)
        return str(quotient if symbol == "/" else first - quotient * second)

    def _match(self, text: str, source: str) -> str:
        from shoal.commands.patterns import compile_pattern

        pattern = compile_pattern(source, "basic", utf8=charset_of(self.process).utf8, budget=self.process)
        found = pattern.on(self.process, text).match(text)
        return (found and found[1]) or "" if pattern.groups else str(found.end() if found else 0)

    def _primary(self, live: bool) -> str:
        word = self.take()
        if word == "+":
            return self.take()
        if word == ")":
            raise Failure("syntax error: unexpected ')'")
        if word == "(":
            value = self.binary(0, live)
            if not self.words or self.words[-1] != ")":
                where = f"instead of {curly(self.words[-1])}" if self.words else f"after {curly(self.previous)}"
                raise Failure(f"syntax error: expecting ')' {where}")
            self.take()
            return value
        if word not in _ARITY:
            return word
        text, *others = (self._primary(live) for _ in range(_ARITY[word]))
        if word == "length":
            return str(len(text))
        if word == "match":
            return self._match(text, others[0]) if live else ""
        if word == "index":
            wanted = set(others[0])
            return str(next((at for at, char in enumerate(text, 1) if char in wanted), 0))
        start, length = (max(_integer(other) or 0, 0) for other in others)
        return text[start - 1 : start - 1 + length] if start else ""


@command("expr", "Evaluate an expression.", "EXPRESSION", trouble=2, raw=True, effect="reads")
def expr(process: Process, words: Operands) -> int:
    """Operators: | & < <= = != >= > + - * / % : ( ), and match, substr, index and length."""
    charset = charset_of(process)
    if not (words := words[words[:1] == ["--"] :]):
        raise UsageError("missing operand")
    evaluator = _Evaluator(process, list(map(charset.from_argument, words)))
    value = evaluator.binary(0, True)
    if evaluator.words:
        raise Failure(f"syntax error: unexpected argument {curly(evaluator.words[-1])}")
    say(process, charset.to_argument(value))
    return int(not _is_true(value))
