"""Picks out the matching lines from a block of many, without a step of Python for those that do not match."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count
from operator import not_

from shoal.commands.patterns import Pattern
from shoal.commands.patterns.analysis import literal_of
from shoal.kernel import Process
from shoal.text.caches import compile_regex
from shoal.text.pacing import paced, split

Found = tuple[list[str], list[int]]
"""Lines, and their indexes in the block. The indexes may be left out unless they were asked for."""
Span = tuple[int, int]
_SAMPLE = 4096
_SLICE = 1 << 13  # short enough that most patterns are safe on it without a timeout
_LONGEST_SIEVED, _LONGEST_PIECE = 1 << 19, 8
_TOKEN = re.compile(r"\w+")
_BOUNDARY = re.compile(r"(?<!\w)")
_BLANKED = "".join(char if char.isalnum() or char in "_\n" else " " for char in map(chr, range(128)))


class Matcher:
    """Tries the lines one at a time. A block's lines are parted by `separator`, with none after the last."""

    def __init__(self, process: Process, pattern: Pattern, separator: str = "\n") -> None:
        self.process, self.pattern, self.separator = process, pattern, separator

    def find(self, text: str, indexed: bool) -> Found:
        lines = text.split(self.separator)
        indexes = [index for index, line in enumerate(lines) if self.pattern.search(self.process, line)]
        return [lines[index] for index in indexes], indexes

    def count(self, text: str) -> int:
        return len(self.find(text, False)[0])

    def pieces(self, lines: list[str]) -> list[str]:
        """The matches themselves, all at once, so not for lines of unbounded length."""
        return [line[start:end] for line in lines for start, end in self.spans(line) if end > start]

    def stretches(self, text: str) -> list[str]:
        """Lines, or runs of lines, that between them hold every match. Empty if there is none."""
        return self.find(text, False)[0]

    def find_others(self, text: str, indexed: bool) -> Found:
        lines = text.split(self.separator)
        wanted = [True] * len(lines)
        for index in self.find(text, True)[1]:
            wanted[index] = False
        return list(compress(lines, wanted)), list(compress(count(), wanted))

    def spans(self, line: str) -> Iterator[Span]:
        return (found.span() for found in self.pattern.matches(self.process, line))


class BlockMatcher(Matcher):
    """For a pattern that cannot match a newline. It looks for literal clues first, which is far quicker."""

    def __init__(self, process: Process, pattern: Pattern, existence: Pattern) -> None:
        super().__init__(process, pattern)
        self.existence = existence  # the same pattern, free to find any match rather than the longest
        self.literal = existence.literal if "\n" not in (existence.literal or "") else None
        words = [literal_of(branch) for branch in existence.tree.branches]
        self.clue_is_proof = all(word and "\n" not in word and len(word) < 1000 for word in words)

    def _rare_clues(self, text: str) -> tuple[tuple[str, ...], str]:
        """The clues that the fewest lines have, if most lines have none, and the text in which to look for them."""
        pattern, sets = self.existence, self.existence.clues
        if pattern.ignore_case:
            if not (sets and text.isascii() and all(clue.isascii() for each in sets for clue in each)):
                return (), text
            text = text.lower()
        if not sets:
            return (), text
        if len(text) <= _SAMPLE:
            hits, clues = sum(map(text.count, sets[0])), sets[0]
            return clues if hits < 3 or 4 * hits <= text.count("\n") else (), text
        hits, clues = min((sum(text.count(clue, 0, _SAMPLE) for clue in each), each) for each in sets)
        return clues if (1.5 if self.clue_is_proof else 3) * hits <= text.count("\n", 0, _SAMPLE) else (), text

    def _verdicts(self, lines: list[str], ascii_only: bool) -> Sequence[object]:
        if (literal := self.literal) is not None:
            return [literal in line for line in lines]
        if (verdicts := self.existence.search_each(self.process, lines, ascii_only)) is not None:
            return verdicts
        # Each timed search has a large fixed cost, so one runs on to the next match rather than to the line's end.
        text, verdicts = "\n".join(lines), [False] * len(lines)
        engine, at, index = self.existence.on(self.process, text), 0, 0
        while at <= len(text) and (found := engine.search(text, at)):
            self.process.tick()
            index += text.count("\n", at, found.start())
            verdicts[index] = True
            at, index = (text.find("\n", found.start()) + 1) or len(text) + 1, index + 1
        return verdicts

    def find(self, text: str, indexed: bool) -> Found:
        clues, haystack = self._rare_clues(text)
        if not clues:
            lines = text.split("\n")
            kept = self._verdicts(lines, text.isascii())
            return list(compress(lines, kept)), list(compress(count(), kept)) if indexed else []
        spans = _lines_holding(haystack, clues[0])
        for clue in clues[1:]:
            spans = sorted(dict(spans + _lines_holding(haystack, clue)).items())
        lines = [text[start:end] for start, end in spans]
        if lines and not self.clue_is_proof:
            kept = self._verdicts(lines, text.isascii())
            lines, spans = list(compress(lines, kept)), list(compress(spans, kept)) if indexed else []
        return lines, _indexes(text, spans) if indexed and spans else []

    def count(self, text: str) -> int:
        if self.literal and self.clue_is_proof and len(text) > _SAMPLE:
            return len(compile_regex(re.escape(self.literal) + ".*").findall(text))
        if self.clue_is_proof and len(text) > 16 * _SAMPLE and (found := self._rare_clues(text))[0]:
            clues, haystack = found
            return len(set().union(*(map(re.Match.end, _to_line_ends(haystack, clue)) for clue in clues)))
        return super().count(text)

    def pieces(self, lines: list[str]) -> list[str]:
        found: list[str] = []
        for text in _slices("\n".join(lines)):
            if not isinstance(engine := self.pattern.on(self.process, text), re.Pattern):
                found += super().pieces([text])
            else:
                found += filter(
                    None, map(re.Match.group, engine.finditer(text)) if engine.groups else engine.findall(text)
                )
        return found

    def stretches(self, text: str) -> list[str]:
        return [text] if self._is_common(text) else super().stretches(text)

    def find_others(self, text: str, indexed: bool) -> Found:
        if not self._is_common(text):
            return super().find_others(text, indexed)
        lines = text.split("\n")
        kept = list(map(not_, self._verdicts(lines, text.isascii())))
        return list(compress(lines, kept)), list(compress(count(), kept)) if indexed else []

    def _is_common(self, text: str) -> bool:
        """Whether so many of the first lines match that looking for clues would not pay."""
        sample = text[:_SAMPLE].split("\n")[:-1] if len(text) > 4 * _SAMPLE else []
        return bool(sample) and 4 * sum(map(bool, self._verdicts(sample, text.isascii()))) > len(sample)


def _slices(text: str) -> Iterator[str]:
    start = 0
    while (end := text.find("\n", start + _SLICE)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def _to_line_ends(text: str, clue: str) -> Iterator[re.Match[str]]:
    return compile_regex(re.escape(clue) + ".*").finditer(text)


def _lines_holding(text: str, clue: str) -> list[Span]:
    find, find_back, spans = text.find, text.rfind, []
    if len(text) > 16 * _SAMPLE and len(clue) < 32:  # Worth compiling for: one call then finds clue and line end.
        return [(find_back("\n", 0, found.start()) + 1, found.end()) for found in _to_line_ends(text, clue)]
    at = find(clue)
    while at >= 0:
        if (end := find("\n", at)) < 0:
            end = len(text)
        spans.append((find_back("\n", 0, at) + 1, end))
        at = find(clue, end + 1)
    return spans


def _indexes(text: str, spans: list[Span]) -> list[int]:
    indexes, index, counted = [], 0, 0
    for start, _ in spans:
        index += text.count("\n", counted, start)
        indexes.append(index)
        counted = start
    return indexes


class SpanningMatcher(Matcher):
    """For `rg -U`: every line that a match touches. The block must be the whole file."""

    def find(self, text: str, indexed: bool) -> Found:
        lines, touched, index, counted = split(self.process, text, "\n"), dict[int, str](), 0, 0
        for found in self.pattern.matches(self.process, text + "\n"):
            index += text.count("\n", counted, found.start())
            counted = found.start()
            self.process.afford(200 * len(touched))
            for each in paced(
                self.process, range(index, min(index + found[0].count("\n", 0, -1) + 1, len(lines))), 200
            ):
                touched[each] = lines[each]
        return list(touched.values()), list(touched)


def _rarest_tokens(process: Process, words: set[str]) -> list[str]:
    """For each word, the one of its last few tokens that the others have least. Empty if it has none, or is long."""

    def tokens_of(word: str) -> list[str]:
        process.tick()
        return _TOKEN.findall(word)[-4:] if len(word) < _SAMPLE else []

    process.afford(sum(map(len, words)) + 500 * len(words))
    counts = Counter(chain.from_iterable(map(tokens_of, words)))
    return [min(reversed(tokens_of(word)), key=counts.__getitem__, default="") for word in words]


class WordListMatcher(Matcher):
    """For thousands of fixed strings, which as one regular expression would be tried one by one."""

    def __init__(self, process: Process, words: list[str], ignore_case: bool, extent: str, separator: str) -> None:
        self.process, self.separator, self.ignore_case, self.extent = process, separator, ignore_case, extent
        self.words = set(paced(process, map(str.lower, words) if ignore_case else words))
        self.shortest = min(map(len, self.words))
        lengths: dict[str, set[int]] = {}
        for word in paced(process, self.words):
            lengths.setdefault(word[: self.shortest], set()).add(len(word))
        self.lengths = {start: sorted(sizes, reverse=True) for start, sizes in paced(process, lengths.items())}
        # A sieve: each match holds one of the `clues`, as a whole token or else as one of the line's equal pieces.
        self.clues: set[str] = set()
        tokens = _rarest_tokens(process, self.words) if extent == "word" else []
        self.by_tokens = bool(tokens) and all(tokens)
        self.sieve_is_proof = extent == "line" or (self.by_tokens and self.words.issuperset(tokens))
        self.piece = min((self.shortest + 1) // 2, _LONGEST_PIECE)
        if self.by_tokens:
            self.clues.update(tokens)
        elif extent != "line":
            process.reserve(100 * self.piece * len(self.words))
            for word in paced(process, self.words):
                self.clues.update(word[start : start + self.piece] for start in range(self.piece))

    def _likely(self, text: str) -> Iterable[bool]:
        """For each line, false if it cannot match."""
        text, separator = text.lower() if self.ignore_case else text, self.separator
        parts: Iterable[list[str]]
        if self.extent == "line":
            return map(self.words.__contains__, text.split(separator))
        if not self.piece:
            return [True] * (text.count(separator) + 1)
        if not self.by_tokens:
            parts = map(compile_regex(f"(?s).{{{self.piece}}}").findall, text.split(separator))
        elif text.isascii() and separator == "\n":
            parts = map(str.split, text.translate(_BLANKED).split(separator))
        else:
            parts = map(_TOKEN.findall, text.split(separator))
        return map(not_, map(self.clues.isdisjoint, parts))

    def find(self, text: str, indexed: bool) -> Found:
        lines = text.split(self.separator)
        kept: list[object] = [*self._likely(text)] if len(text) <= _LONGEST_SIEVED else [True] * len(lines)
        if not self.sieve_is_proof or len(text) > _LONGEST_SIEVED:
            for index in paced(self.process, list(compress(count(), kept))):
                kept[index] = next(self.spans(lines[index]), None)
        return list(compress(lines, kept)), list(compress(count(), kept))

    def spans(self, line: str) -> Iterator[Span]:
        line = line.lower() if self.ignore_case else line
        if self.extent == "line":
            yield from ([(0, len(line))] if line in self.words else [])
            return
        end, shortest, lengths, tick = 0, self.shortest, self.lengths, self.process.tick
        starts = (
            map(re.Match.start, _BOUNDARY.finditer(line))
            if self.extent and len(line) < _SLICE
            else range(len(line) - shortest + 1)
        )
        for turn, start in enumerate(starts):
            if not turn & 63:
                tick()
            for length in lengths.get(line[start : start + shortest], ()) if start >= end else ():
                if start + length <= len(line) and line[start : start + length] in self.words:
                    neighbours = line[max(start - 1, 0) : start] + line[start + length : start + length + 1]
                    if not self.extent or not any(char.isalnum() or char == "_" for char in neighbours):
                        end = start + length
                        yield start, end
                        break
