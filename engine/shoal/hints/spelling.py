"""Near misses, and putting the right word in a script."""

from __future__ import annotations

import re
from collections.abc import Iterable


def distance(one: str, other: str) -> int:
    """Edits from one to the other, where swapping two neighbours is one edit."""
    older: list[int] = []
    above = list(range(len(other) + 1))
    for row, left in enumerate(one, 1):
        current = [row]
        for column, right in enumerate(other, 1):
            cost = min(above[column] + 1, current[-1] + 1, above[column - 1] + (left != right))
            if row > 1 and column > 1 and left == other[column - 2] and one[row - 2] == right:
                cost = min(cost, older[column - 2] + 1)
            current.append(cost)
        older, above = above, current
    return above[-1]


def nearest(word: str, known: Iterable[str]) -> list[str]:
    """The closest few, if any is close. A difference of case alone is closest, and then the same letters reordered."""
    most, folded, letters = 1 if len(word) <= 4 else 2, word.lower(), set(word.lower())
    scored = []
    for other in known if len(word) <= 100 else ():
        if other != word and abs(len(other) - len(word)) <= most and len(letters ^ set(other.lower())) <= 2 * most:
            if (edits := distance(folded, other.lower())) <= most:
                scored.append(((edits, sorted(other) != sorted(word)), other))
    best = min(scored)[0] if scored else None
    return sorted({other for score, other in scored if score == best})[:3]


def replaced(script: str, wrong: str, right: str, before: str = r"(?<![^\s;&|()<>`'\"=])") -> str | None:
    """The script with a whole word changed. None if the word is not there, or the new one would need quoting."""
    if not re.fullmatch(r"[\w./+=,@:-]+", right):
        return None
    fixed = re.sub(rf"({before}){re.escape(wrong)}(?![\w.+-])", lambda match: match[1] + right, script)
    return fixed if fixed != script else None
