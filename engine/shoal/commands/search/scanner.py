"""Goes through one file for grep or rg: the selected lines, their context, and where they are."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from stat import S_IFREG
from typing import NamedTuple

from shoal.commands.kit import Charset, Source, Visit
from shoal.commands.patterns import compile_pattern
from shoal.commands.search.matchers import BlockMatcher, Matcher, WordListMatcher
from shoal.kernel import BLOCK, Process
from shoal.kernel.host_reading import HeldFolder
from shoal.kernel.inodes import TYPE_MASK

_MANY_WORDS, _MOST_CLUES = 64, 16
_SPECIAL = frozenset("\\.[]*^$+?(){}|")


class Batch(NamedTuple):
    """Lines to print. The other fields run parallel to them, and are empty when they were not asked for."""

    lines: list[str]
    numbers: Sequence[int] = ()
    offsets: Sequence[int] = ()
    selected: Sequence[bool] = ()  # false for context


def matcher_for(
    process: Process,
    sources: list[str],
    dialect: str,
    ignore_case: bool,
    extent: str,
    separator: str,
    charset: Charset,
    any_kind: bool = True,
) -> Matcher:
    """Without `any_kind`, the matcher is sure to have a `pattern`."""
    if (
        any_kind
        and len(sources) > _MANY_WORDS
        and (dialect == "fixed" or not any(map("".join(sources).__contains__, _SPECIAL)))
    ):
        process.reserve(500 * len(sources))
        return WordListMatcher(process, sources, ignore_case, extent, separator)
    mode = "lines" if separator == "\n" else "text"
    longest, any_match = (
        compile_pattern(
            tuple(sources),
            dialect,
            ignore_case=ignore_case,
            mode=mode,
            utf8=charset.utf8,
            extent=extent,
            longest=each,
            budget=process,
        )
        for each in (True, False)
    )
    return BlockMatcher(process, longest, any_match) if separator == "\n" else Matcher(process, longest, separator)


def is_undecodable(text: str) -> bool:
    try:
        return not text.isascii() and not text.encode()
    except UnicodeEncodeError:
        return True


def is_small(file: Visit) -> bool:
    """Whether to read it whole."""
    return file.inode.mode & TYPE_MASK == S_IFREG and 0 < file.inode.content.size <= BLOCK


def blocks_of(process: Process, file: Visit | str, separator: bytes, held: HeldFolder | None = None) -> Iterable[bytes]:
    """Raises OSError at once if the file cannot be opened."""
    if not isinstance(file, str) and is_small(file):
        return (process.fs.read_bytes(file.path, held),)
    return _streamed(
        Source(process, file if isinstance(file, str) else ("./" if file.path == "-" else "") + file.path), separator
    )


def _streamed(source: Source, separator: bytes) -> Iterator[bytes]:
    with source.stream:
        yield from source.blocks(separator)


class Scanner:
    """After `scan`, `count` is the number of lines selected, and `first_nul` is where the file proved binary, or -1."""

    def __init__(self, matcher: Matcher, charset: Charset) -> None:
        self.matcher, self.charset = matcher, charset
        self.invert = self.numbered = self.with_offsets = self.detects_binary = self.only_counts = False
        self.only_pieces = False  # whether the matches are all that is wanted, so that lines need not be counted
        self.before = self.after = 0
        self.first = 0  # lines at the start that are context whether or not a match follows
        self.most: int | None = None
        self.count, self.first_nul = 0, -1

    @cached_property
    def _clues(self) -> tuple[list[bytes], bool]:
        """Every line that is selected holds one of these, if there are any; and whether that is in lower case."""
        matcher = self.matcher
        if self.invert or not isinstance(matcher, BlockMatcher) or not (sets := matcher.existence.clues):
            return [], False
        folds = matcher.existence.ignore_case
        if len(sets[0]) > _MOST_CLUES or (folds and not all(map(str.isascii, sets[0]))):
            return [], False
        try:
            return list(map(self.charset.encode, sets[0])), folds
        except UnicodeEncodeError:
            return [], False

    def rules_out(self, data: bytes) -> bool:
        """Whether a glance at a file's bytes shows that no line would be selected."""
        clues, folds = self._clues
        if folds:
            if not data.isascii():
                return False
            data = data.lower()
        for clue in clues:
            if data.find(clue) >= 0:
                return False
        return bool(clues)

    def scan(self, blocks: Iterable[bytes]) -> Iterator[Batch]:
        matcher, separator, most = self.matcher, self.matcher.separator, self.most
        self.count, self.first_nul = 0, -1
        context = _Context(self) if self.before or self.after or self.with_offsets else None
        indexed, number, offset, previous = self.numbered or context is not None, 1, 0, None
        for block in blocks if most != 0 else ():
            if self.detects_binary and 0 in block:
                self.first_nul = offset + block.index(0) if self.first_nul < 0 else self.first_nul
                block = block.replace(b"\0", b"\n")
            if indexed and previous is not None:
                number += previous.count(separator) + 1
            previous = text = self.charset.decode(block).removesuffix(separator)
            if len(text) > 4 * BLOCK:
                matcher.process.afford(3 * len(text) + 100 * text.count(separator))
            if self.only_counts and most is None:
                found = matcher.count(text)
                self.count += text.count(separator) + 1 - found if self.invert else found
                continue
            if self.invert:
                lines, indexes = matcher.find_others(text, indexed)
            elif self.only_pieces and not indexed and most is None:
                lines, indexes = matcher.stretches(text), []
            else:
                lines, indexes = matcher.find(text, indexed)
            if most is not None:
                lines, indexes = lines[: most - self.count], indexes[: most - self.count]
            self.count += len(lines)
            if context is not None:
                if (batch := context.around(text, indexes, number, offset)).lines:
                    yield batch
            elif lines:
                yield Batch(lines, [number + index for index in indexes] if indexed else ())
            if self.count == most and not (context and context.owed):
                return
            offset += len(block)


class _Context:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.owed = scanner.first  # lines of trailing context still to come
        self.behind: deque[tuple[str, int, int, bool]] = deque(maxlen=min(scanner.before, 1 << 30))

    def around(self, text: str, indexes: list[int], number: int, offset: int) -> Batch:
        scanner = self.scanner
        lines = text.split(scanner.matcher.separator)
        offsets = [0] * len(lines)
        if scanner.with_offsets:
            offsets = list(accumulate((len(scanner.charset.encode(line)) + 1 for line in lines), initial=offset))

        def unselected(start: int, end: int) -> list[tuple[str, int, int, bool]]:
            return [(lines[at], number + at, offsets[at], False) for at in range(start, end)]

        shown, done = [], 0
        for index in (*indexes, len(lines)):
            trailing = min(self.owed, index - done)
            shown += unselected(done, done + trailing)
            self.owed -= trailing
            self.behind += unselected(max(done + trailing, index - scanner.before), index)
            if index < len(lines):
                shown += [*self.behind, (lines[index], number + index, offsets[index], True)]
                self.behind.clear()
                self.owed, done = scanner.after, index + 1
        if len(self.behind) > 64:
            scanner.matcher.process.afford(sum(len(held[0]) + 200 for held in self.behind))
        return Batch(*map(list, zip(*shown, strict=True))) if shown else Batch([])
