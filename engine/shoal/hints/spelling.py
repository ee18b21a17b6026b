"""Near misses, and putting the right word in a script."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from os.path import commonprefix

COMMAND_POSITION = re.compile(r"(?:^|[\n;&|(`{]|\b(?:then|do|else|if|while|until|time|xargs|env|sudo)(?=\s))[ \t]*+")
_WORD_START = re.compile(r"""(?<![^\s;&|()<>`'"=])(?=\S)""")
_WORD_GOES_ON = re.compile(r"[\w.+-]")


def distance(one: str, other: str, most: int) -> int:
    """Edits from one to the other, where swapping two neighbours is one edit. Any number past `most` is as good."""
    shared = len(commonprefix((one, other)))  # noqa: RUF071  # they are words, not paths
    one, other = one[shared:], other[shared:]
    if not one or not other or not most:
        return max(len(one), len(other))
    rests = [(one[1:], other[1:]), (one[1:], other), (one, other[1:])]
    if one[1::-1] == other[:2]:
        rests.append((one[2:], other[2:]))
    return 1 + min(distance(*rest, most - 1) for rest in rests)


def nearest(word: str, known: Iterable[str], tick: Callable[[], object] = bool) -> list[str]:
    """The closest few, if any is close. A difference of case alone is closest, and then the same letters reordered."""
    if len(word) > 100:
        return []
    most, folded, letters = 1 if len(word) <= 4 else 2, word.lower(), set(word.lower())
    scored = []
    for other in known:
        if other != word and abs(len(other) - len(word)) <= most and len(letters ^ set(other.lower())) <= 2 * most:
            tick()
            if (edits := distance(folded, other.lower(), most)) <= most:
                scored.append(((edits, sorted(other) != sorted(word)), other))
    best = min(scored)[0] if scored else None
    return sorted({other for score, other in scored if score == best})[:3]


def places(script: str, word: str, before: re.Pattern[str] = _WORD_START) -> Iterator[re.Match[str]]:
    """Each match of `before` that the whole word follows. No pattern is made of the word, since `re` would keep it."""
    for match in before.finditer(script) if word in script else ():
        if script.startswith(word, match.end()) and not _WORD_GOES_ON.match(script, match.end() + len(word)):
            yield match


def replaced(script: str, wrong: str, right: str, before: re.Pattern[str] = _WORD_START) -> str | None:
    """The script with a whole word changed. None if the word is not there, or the new one would need quoting."""
    if not re.fullmatch(r"[\w./+=,@:-]+", right):
        return None
    pieces, done = [], 0
    for match in places(script, wrong, before):
        if match.end() >= done:
            pieces += [script[done : match.end()], right]
            done = match.end() + len(wrong)
    return "".join(pieces) + script[done:] if pieces else None
