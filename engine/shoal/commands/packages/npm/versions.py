"""Versions and ranges, as npm reads them. PyPI's semantic-version gets pinned prereleases wrong."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable
from typing import NamedTuple

from shoal.text.caches import remembered

NODE_VERSION = "20.20.0"
NPM_VERSION = "11.0.0"
_LONGEST = 256  # npm's own bound for a version
_LONGEST_RANGE = 4096
_PART = r"(\d{1,16}+|[xX*])"
_PARTIAL = re.compile(rf"[=v]*+{_PART}(?:\.{_PART}(?:\.{_PART}(?:-?([\w.-]++))?(?:\+[\w.-]++)?)?)?", re.ASCII)
_OPERATOR = re.compile(r"[<>]=?|~>?|[=^]|")
_AFTER_OPERATOR = re.compile(r"(?<=[<>=~^]) ")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}

Labels = tuple[tuple[bool, int, str], ...]  # a number sorts before a word


class Version(NamedTuple):
    """These sort as versions do."""

    numbers: tuple[int, ...]
    is_release: bool = True
    labels: Labels = ()

    @property
    def prerelease(self) -> list[str]:
        return [word if is_word else str(number) for is_word, number, word in self.labels]

    def __str__(self) -> str:
        return "-".join(filter(None, [".".join(map(str, self.numbers)), ".".join(self.prerelease)]))


Comparison = tuple[str, Version]


def _parse(text: str) -> Version | None:
    """It has fewer than three numbers where the rest are missing or wild."""
    if len(text) > _LONGEST or (match := _PARTIAL.fullmatch(text)) is None:
        return None
    numbers: list[int] = []
    for part in match.groups()[:3]:
        if part is None or not part.isdigit():
            return Version(tuple(numbers))
        numbers.append(int(part))
    words = match[4].split(".") if match[4] else []
    return Version(
        tuple(numbers), not words, tuple((False, int(w), "") if w.isdigit() else (True, 0, w) for w in words)
    )


@remembered(20_000)
def _whole(text: str) -> Version | None:
    return found if (found := _parse(text.strip())) is not None and len(found.numbers) == 3 else None


def version_of(text: object) -> Version | None:
    return _whole(text) if isinstance(text, str) and len(text) <= _LONGEST else None


def in_order(texts: Iterable[str]) -> list[str]:
    """Oldest first, without any that is no version."""
    pairs = [(version, text) for text in texts if (version := version_of(text))]
    return [text for _, text in sorted(pairs)]


def raised(numbers: tuple[int, ...], place: int) -> Version:
    """The next release at which the number at this place is higher."""
    return Version((*numbers[:place], numbers[place] + 1, 0, 0)[:3])


def _before(version: Version) -> Comparison:
    """Not even a prerelease of it."""
    return "<", Version(version.numbers, False, ((False, 0, ""),))


def _comparisons(sign: str, given: Version) -> list[Comparison]:
    count = len(given.numbers)
    lowest = given._replace(numbers=(*given.numbers, 0, 0, 0)[:3])
    if count == 0:
        return [_before(lowest)] if sign in ("<", ">") else []
    if sign == "^":
        fixed = next((place for place, number in enumerate(given.numbers) if number), count - 1)
        return [(">=", lowest), _before(raised(given.numbers, fixed))]
    if sign in ("~", "~>"):
        return [(">=", lowest), _before(raised(given.numbers, min(count - 1, 1)))]
    if count == 3:
        return [(sign or "=", given)]
    following = raised(given.numbers, count - 1)
    bounds = {">": (">=", following), ">=": (">=", lowest), "<": _before(lowest), "<=": _before(following)}
    return [bounds[sign]] if sign in bounds else [bounds[">="], bounds["<="]]


@remembered(4096)
def _alternatives(text: str) -> list[list[Comparison]] | None:
    alternatives = []
    for alternative in text.split("||"):
        words = _AFTER_OPERATOR.sub("", " ".join(alternative.split())).split()
        if words[1:2] == ["-"] and len(words) == 3:
            words = [f">={words[0]}", f"<={words[2]}"]
        comparisons = []
        for word in words:
            sign = _OPERATOR.findall(word[:2])[0]
            if (given := _parse(word[len(sign) :])) is None:
                return None
            comparisons += _comparisons(sign, given)
        alternatives.append(comparisons)
    return alternatives


def is_range(text: str) -> bool:
    return len(text) <= _LONGEST_RANGE and _alternatives(text) is not None


def satisfies(text: object, wanted: str) -> bool:
    """A prerelease does only where the range names a prerelease of the same three numbers."""
    if (version := version_of(text)) is None or not is_range(wanted):
        return False
    return any(
        all(_TESTS[sign](version, bound) for sign, bound in comparisons)
        and (version.is_release or any(bound.labels and bound.numbers == version.numbers for _, bound in comparisons))
        for comparisons in _alternatives(wanted) or ()
    )


def is_newer(version: object, other: object) -> bool:
    first, second = version_of(version), version_of(other)
    return first is not None and second is not None and first > second
