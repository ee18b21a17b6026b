"""Lists of words, and patterns with one `%`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shoal.text.budget import Budget
from shoal.text.pacing import PIECE_COST, paced, slices

SPACE = " \t\n\r\f\v"
SHORT = 1 << 14  # a text on which linear work needs no tick and no charge
_WORD = re.compile(r"[^ \t\n\r\f\v]+")


def words_of(budget: Budget, text: str) -> list[str]:
    if len(text) <= SHORT:
        return text.split() if text.isascii() else _WORD.findall(text)
    words: list[str] = []
    previous = " "
    for piece in slices(budget, text):
        found = _WORD.findall(piece)
        if previous[-1] not in SPACE and piece[0] not in SPACE:
            words[-1] += found.pop(0)
        words += found
        previous = piece
        budget.afford(2 * text.__sizeof__() + PIECE_COST * len(words))
    return words


def joined(budget: Budget, words: Iterable[str], separator: str = " ") -> str:
    """The words may be made as they are asked for, and be of any size and number."""
    kept = []
    size, checked = 0, SHORT
    for word in words:
        kept.append(word)
        size += len(word) + 32
        if size > checked:
            checked = size + SHORT
            budget.tick()
            budget.afford(2 * size)
    return separator.join(kept)


def each_word(budget: Budget, text: str) -> Iterable[str]:
    words = words_of(budget, text)
    return words if len(text) <= SHORT else paced(budget, words)


class Pattern(NamedTuple):
    """What stands before and after the `%`. With no `%`, `after` is `None`."""

    before: str
    after: str | None

    def stem(self, word: str) -> str | None:
        before, after = self
        if after is None:
            return "" if word == before else None
        if word.endswith(after) and word.startswith(before) and len(word) >= len(before) + len(after):
            return word[len(before) : len(word) - len(after)]
        return None

    def filled(self, stem: str) -> str:
        return self.before if self.after is None else self.before + stem + self.after

    def __str__(self) -> str:
        return self.filled("%")


def pattern_of(budget: Budget, text: str) -> Pattern:
    """A backslash quotes a `%`, or a backslash that leads up to one."""
    pieces = []
    start = 0
    while (at := text.find("%", start)) >= 0:
        piece = text[start:at]
        slashes = len(piece) - len(piece.rstrip("\\"))
        pieces.append(piece[: len(piece) - (slashes + 1) // 2])
        if slashes % 2 == 0:
            return Pattern("".join(pieces), text[at + 1 :])
        budget.tick()
        pieces.append("%")
        start = at + 1
    return Pattern("".join(pieces) + text[start:], None)


def substituted(budget: Budget, pattern: Pattern, replacement: Pattern, text: str) -> str:
    if pattern.after is None:
        return joined(budget, _whole_words_replaced(text, pattern.before, str(replacement)), "")
    stems = ((word, pattern.stem(word)) for word in each_word(budget, text))
    results = (word if stem is None else replacement.filled(stem) for word, stem in stems)
    return joined(budget, filter(None, results) if replacement == ("", None) else results)


def _whole_words_replaced(text: str, old: str, new: str) -> Iterator[str]:
    """The space between the words stays as it is. An empty word can only be the last."""
    start = 0
    while old and (at := text.find(old, start)) >= 0:
        end = at + len(old)
        yield text[start:at] + (new if text[at - 1 : at] in SPACE and text[end : end + 1] in SPACE else old)
        start = end
    yield text[start:] + (new if not old and text[-1:] in SPACE else "")


def word_range(budget: Budget, text: str, first: int, last: int) -> str:
    """Counted from 1, with the space between them as it was."""
    start = end = 0
    for number, word in enumerate(paced(budget, words_of(budget, text)[:last]), 1):
        end = text.find(word, end) + len(word)
        start = start if number > first else end - len(word) if number == first else end
    return text[start:end]
