"""A compiled pattern, which picks for each text the fastest matcher that is safe on it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, cast

from shoal.commands.patterns import analysis, rewrite
from shoal.commands.patterns.emit import Emitter
from shoal.commands.patterns.posix import PosixParser
from shoal.commands.patterns.syntax import Anchor, Chars, Group, Node, PatternError
from shoal.commands.patterns.timed import Timed, compile_timed
from shoal.kernel import Process
from shoal.text.budget import Budget
from shoal.text.caches import compile_regex, remembered
from shoal.text.pacing import interruptibly

MAX_EXPANDED_SIZE = 50_000
LONGEST_SOURCE = 4 * MAX_EXPANDED_SIZE
_MOST_STEPS = 4e7  # about a tenth of a second of the standard matcher, at its very worst
_FEW_STEPS = 3e5  # so few that hundreds of such matches may run between two ticks
_STEPS_TO_PASS = 4  # what it costs to pass a character, even where no match can start
_SHORT_LINE = 128
_STRIDE = 200
_LARGEST_CACHED = 2000
_BYTES_PER_ITEM = 200  # of a pattern that `regex` has compiled


class Pattern:
    """Holds no process, so sessions share it.

    The standard `re` is several times faster than `regex`, but cannot be stopped. It is used when the pattern's
    worst case on this text is proved small, and its first match is the one that POSIX asks for.
    """

    def __init__(self, tree: Group, ignore_case: bool, mode: str, utf8: bool, posix: bool, unicode: bool) -> None:
        self._size = analysis.expanded_size(tree)
        if self._size > MAX_EXPANDED_SIZE:
            raise PatternError("Regular expression too big")
        self.tree, self.ignore_case, self.mode, self.utf8 = tree, ignore_case, mode, utf8
        self._posix, self._unicode = posix, unicode
        self._compiled: dict[tuple[bool, bool], Any] = {}
        single = len(tree.branches) == 1
        self.literal = analysis.literal_of(tree.branches[0]) if single and not ignore_case else None
        """The one text that this matches, if that is all there is to it."""

    @cached_property
    def required(self) -> str:
        """Text that every match contains, in lower case if case is ignored. May be empty."""
        return next((each[0] for each in self.clues if len(each) == 1), "")

    @cached_property
    def clues(self) -> list[tuple[str, ...]]:
        """Sets of texts, in lower case if case is ignored. Every match contains one text of each set."""
        sets = [] if analysis.switches_case(self.tree) else analysis.clues(self.tree)
        return [tuple({clue.lower() if self.ignore_case else clue for clue in each}) for each in sets[:8]]

    @property
    def is_one_character(self) -> bool:
        """If so, a text may be cut anywhere without changing the matches."""
        return [len(branch) for branch in self.tree.branches] == [1] and isinstance(self.tree.branches[0][0], Chars)

    @cached_property
    def can_be_empty(self) -> bool:
        return analysis.can_be_empty(self.tree)

    @cached_property
    def groups(self) -> int:
        if self._posix:
            return analysis.captures(self.tree)
        return int((self._build(False, False) or self._build(False, True)).groups)

    @property
    def group_names(self) -> dict[str, int]:
        return dict((self._build(False, False) or self._build(False, True)).groupindex)

    @cached_property
    def _needs_longest(self) -> bool:
        return self._posix and not analysis.first_is_longest(self.tree)

    @cached_property
    def _steps(self) -> tuple[int, ...] | None:
        return None if self._needs_longest else analysis.WorkBound().of(self.tree)

    @cached_property
    def _anchored(self) -> bool:
        starts = [branch[0] if branch else None for branch in self.tree.branches]
        return self.mode in ("text", "lines") and all(isinstance(at, Anchor) and at.kind in "^A" for at in starts)

    def _work(self, length: int, longest: int) -> float:
        if self._steps is None or len(self._steps) > 8:
            return float("inf")
        attempts = (length + 1) / (longest + 1) if self._anchored else length + 1
        steps = sum(min(term, 1e30) * float(longest) ** power for power, term in enumerate(self._steps))
        return attempts * steps + _STEPS_TO_PASS * length

    def _longest_within(self, steps: float) -> int:
        length = 1 << 26
        while length > 1 and self._work(length, length) > steps:
            length = length * 3 // 4
        return length if length > 1 else -1

    @cached_property
    def _safe_length(self) -> int:
        return self._longest_within(_MOST_STEPS)

    @cached_property
    def _short_lines_at_once(self) -> int:
        return int(_MOST_STEPS / self._work(_SHORT_LINE, _SHORT_LINE))

    def _build(self, wide: bool, timed: bool) -> Any:
        """The compiled form, or None if it takes `regex` and `timed` is false."""
        if (wide, timed) not in self._compiled:
            source = Emitter(self.mode, wide, self._unicode).alternatives(rewrite.peeled(self.tree))
            # Perl's classes are ASCII, but its letters have their case and their properties in any script.
            by_script = self.ignore_case or any(escape in source for escape in ("\\p", "\\P", "\\X"))
            narrow = not self.utf8 or not (self._unicode or (wide and by_script))
            flags = f"(?ms{'i' * self.ignore_case}{'a' * narrow}"
            compiled: Any = None
            if timed:
                compiled = compile_timed(flags + "p" * self._needs_longest + ")" + source)
            elif self._steps is not None and "\\p{" not in source and len(source) < 10 * _LARGEST_CACHED:
                try:
                    compiled = compile_regex(flags + ")" + source)
                except re.error:
                    pass  # Such as a look-behind of varying width, which `regex` can do.
            self._compiled[wide, timed] = compiled
        return self._compiled[wide, timed]

    def on(self, process: Process, text: str) -> re.Pattern[str]:
        """A matcher that may be run once over `text`, or over parts of it."""
        process.tick()
        wide = self.utf8 and not text.isascii()
        safe = len(text) <= self._safe_length
        if not safe and self.mode == "lines" and self._work(len(text), 2 * _STRIDE) <= _MOST_STEPS:
            find = text.find
            safe = all(find("\n", at, at + _STRIDE) >= 0 for at in range(0, len(text) - _STRIDE, _STRIDE))
        if safe and (standard := self._build(wide, False)):
            return cast("re.Pattern[str]", standard)
        if self._size > _LARGEST_CACHED and (wide, True) not in self._compiled:
            process.reserve(_BYTES_PER_ITEM * self._size)
            interruptibly(process, lambda: self._build(wide, True))
        return cast("re.Pattern[str]", Timed(self._build(wide, True), process))

    def search_each(self, process: Process, lines: list[str], ascii_only: bool) -> list[object] | None:
        """Something true for each line that has a match, or None if the standard matcher is not safe on them."""
        if self._literal_first and (quicker := self._literal_first.search_each(process, lines, ascii_only)):
            return quicker
        longest = max(map(len, lines))
        step = self._short_lines_at_once if longest <= _SHORT_LINE else 0
        step = step if step >= 64 else int(_MOST_STEPS / self._work(longest, longest))
        if not step or not (compiled := self._build(self.utf8 and not ascii_only, False)):
            return None
        outcomes: list[object] = []
        for start in range(0, len(lines), step):
            process.tick()
            outcomes += map(compiled.search, lines[start : start + step])
        return outcomes

    @cached_property
    def _literal_first(self) -> Pattern | None:
        tree = None if self._steps is None or self._size > _LARGEST_CACHED else rewrite.literal_first(self.tree)
        return None if tree is None else Pattern(tree, self.ignore_case, self.mode, self.utf8, False, self._unicode)

    def search(self, process: Process, text: str, start: int = 0) -> re.Match[str] | None:
        return self.on(process, text).search(text, start)

    def fullmatch(self, process: Process, text: str) -> re.Match[str] | None:
        return self.on(process, text).fullmatch(text)

    def matches(self, process: Process, text: str) -> Iterator[re.Match[str]]:
        """Every match, but for an empty one that touches the one before, as in POSIX."""
        end = -1
        for count, found in enumerate(self.on(process, text).finditer(text), 1):
            if not count & 1023:
                process.tick()
            if found.end() != end:
                yield found
            end = found.end()

    @cached_property
    def quick(self) -> tuple[Any, int]:
        """A standard pattern, and the length of ASCII text up to which it needs neither timeout nor tick."""
        compiled = self._build(False, False)
        return compiled, self._longest_within(_FEW_STEPS) if compiled else -1

    def searcher(self, process: Process) -> Callable[[str], re.Match[str] | None]:
        """`search`, for inner loops. The caller ticks every few hundred calls."""
        process.tick()
        compiled, limit = self.quick
        quick, on = compiled and compiled.search, self.on

        def search(text: str) -> Any:
            return quick(text) if len(text) <= limit and text.isascii() else on(process, text).search(text)

        return search


def is_small(text: str) -> bool:
    """Whether any patterns in this text surely compile small enough to be cached, which no budget pays for."""
    if len(text) > _LARGEST_CACHED or "{" not in text:
        return len(text) <= _LARGEST_CACHED
    counts = re.findall(r"\{(?:[0-9]*+,)?([0-9]{1,9})[0-9]*+,?\\?\}", text)
    return math.prod(max(int(count), 1) for count in counts) * len(text) <= 5 * _LARGEST_CACHED


def compile_pattern(
    source: str | tuple[str, ...],
    dialect: str = "extended",
    *,
    ignore_case: bool = False,
    mode: str = "text",
    utf8: bool = True,
    extent: str = "",
    longest: bool = True,
    budget: Budget | None = None,
) -> Pattern:
    """Parse one pattern, or several as alternatives. Raises PatternError.

    dialect:  basic, extended, egrep, awk, emacs, fixed, perl (classes are ASCII, as in grep -P) or rust (they are not).
    mode:     "text": newline is an ordinary character. "anchors": ^ and $ also match at newlines.
              "multiline": and `.` and `[^x]` skip them. "lines": and nothing at all matches one.
    extent:   "word" or "line" to match only whole ones.
    longest:  false if it only matters whether there is a match, which can be quicker to find.
    budget:   lets a long pattern be interrupted.
    """
    sources = (source,) if isinstance(source, str) else source
    if sum(map(len, sources)) + len(sources) > LONGEST_SOURCE:
        raise PatternError("Regular expression too big")
    if is_small("".join(sources)):
        return _compile(sources, dialect, ignore_case, mode, utf8, extent, longest)
    build = partial(_compile.__wrapped__, sources, dialect, ignore_case, mode, utf8, extent, longest)
    return interruptibly(budget, build)


@remembered(256)
def _compile(
    sources: tuple[str, ...], dialect: str, ignore_case: bool, mode: str, utf8: bool, extent: str, longest: bool
) -> Pattern:
    branches: list[list[Node]] = []
    perl, groups = dialect in ("perl", "rust"), 0
    unicode = dialect != "perl"
    if dialect == "perl" and (verbs := re.match(r"(?:\(\*(?:UCP|UTF8?)\))++", sources[0] if sources else "")):
        sources, unicode = (sources[0][verbs.end() :], *sources[1:]), "UCP" in verbs[0]
    if perl and len(sources) == 1 and sources[0].startswith("(?i)"):
        sources, ignore_case = (sources[0][4:],), True
    for source in sources:
        if dialect == "fixed":
            branches.append(list(source))
        elif perl:
            from shoal.commands.patterns.perl import PerlParser

            branches += PerlParser(source, dialect == "rust", unicode).parse().branches
        else:
            parser = PosixParser(source, dialect, groups)
            branches += parser.parse().branches
            groups = parser.groups
    tree = Group(branches or [[Chars([])]])
    inner = tree.branches[0] if len(tree.branches) == 1 else [tree]
    if extent == "line":
        tree = Group([[Anchor("^"), *inner, Anchor("$")]])
    elif extent == "word":
        word: list[list[Node]] = [[Chars([], ("word",))]]
        tree = Group([[Group(word, "(?<!"), *inner, Group(word, "(?!")]])
    pattern = Pattern(tree, ignore_case, mode, utf8, longest and not perl, unicode)
    if sum(map(len, sources)) > _LARGEST_CACHED:
        _ = pattern.quick, pattern.clues, pattern.can_be_empty  # now, while it can be interrupted
    if perl:
        _ = pattern.groups  # Some mistakes in Perl's syntax only show when it is compiled.
    return pattern
