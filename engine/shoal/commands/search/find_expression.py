"""Parses find's expression into one predicate on a walk's entries."""

from collections.abc import Callable

from shoal.commands.kit import Failure, Visit

Predicate = Callable[[Visit], object]


def _all_of(parts: list[Predicate]) -> Predicate:
    if len(parts) == 1:
        return parts[0]
    first, second = _all_of(parts[: len(parts) // 2]), _all_of(parts[len(parts) // 2 :])
    return lambda entry: first(entry) and second(entry)


def _any_of(parts: list[Predicate]) -> Predicate:
    if len(parts) == 1:
        return parts[0]
    first, second = _any_of(parts[: len(parts) // 2]), _any_of(parts[len(parts) // 2 :])
    return lambda entry: first(entry) or second(entry)


class ExpressionParser:
    """The operators. `primary` makes the predicate for any other word, taking its arguments from this parser."""

    def __init__(self, words: list[str], primary: Callable[[str, "ExpressionParser"], Predicate]) -> None:
        self.words, self.primary = words[::-1], primary
        self.previous = ""

    def peek(self) -> str | None:
        return self.words[-1] if self.words else None

    def take(self) -> str:
        self.previous = self.words.pop()
        return self.previous

    def argument(self, name: str) -> str:
        if not self.words:
            raise Failure(f"missing argument to `{name}'")
        return self.take()

    def parse(self) -> Predicate:
        predicate = self._list()
        if self.words:
            raise Failure("invalid expression; you have too many ')'")
        return predicate

    def _list(self) -> Predicate:
        parts = [self._or()]
        while self.peek() == ",":
            self.take()
            parts.append(self._or())
        return parts[0] if len(parts) == 1 else lambda entry: [part(entry) for part in parts][-1]

    def _or(self) -> Predicate:
        parts = [self._and()]
        while self.peek() in ("-o", "-or"):
            self.take()
            parts.append(self._and())
        return _any_of(parts)

    def _and(self) -> Predicate:
        parts = [self._unary()]
        while self.peek() not in (None, "-o", "-or", ",", ")"):
            if self.peek() in ("-a", "-and"):
                self.take()
            parts.append(self._unary())
        return _all_of(parts)

    def _unary(self) -> Predicate:
        if self.peek() == ")" and self.previous == "(":
            raise Failure("invalid expression; empty parentheses are not allowed.")
        if self.peek() in (None, ")"):
            raise Failure(f"expected an expression after '{self.previous}'")
        word = self.take()
        if word in ("!", "-not"):
            inner = self._unary()
            return lambda entry: not inner(entry)
        if word == "(":
            inner = self._list()
            if not self.words:
                raise Failure("invalid expression; I was expecting to find a ')' somewhere but did not see one.")
            self.take()
            return inner
        if word in ("-o", "-or", "-a", "-and", ","):
            raise Failure(f"invalid expression; you have used a binary operator '{word}' with nothing before it.")
        if word[:1] != "-":
            raise Failure(f"paths must precede expression: `{word}'")
        return self.primary(word, self)
