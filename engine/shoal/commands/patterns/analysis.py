"""Facts about a pattern's tree: how large it compiles, how long it can backtrack, and what every match contains."""

from __future__ import annotations

from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

from shoal.commands.patterns.syntax import Anchor, Chars, Group, Node, Repeat, Verbatim

# A set of characters is a bit mask. Bit 128 stands for all that lie beyond ASCII.
_BEYOND = 1 << 128
_ANY = (1 << 129) - 1
_UPPER = (1 << 91) - (1 << 65)
_MOST_UNROLLED = 6
_MOST_CLUES = 8
_MOST_VISITS = 5000


class Unbounded(Exception):
    """No useful bound on the work can be proved."""


class Rest(NamedTuple):
    """What is known of the pattern from some point to its end."""

    first: int  # the characters that it can start with
    certain: bool  # it cannot fail, so nothing before it is ever retried
    steps: tuple[int, ...]  # the most work for one attempt, as a polynomial in the text's length


def expanded_size(node: Node) -> int:
    """The number of items once counts are multiplied out, which is what compiling costs."""
    if isinstance(node, Repeat):
        return expanded_size(node.body) * max(node.most or node.least, 1)
    if isinstance(node, Group):
        return 1 + sum(expanded_size(item) for branch in node.branches for item in branch)
    return 1 + (len(node.ranges) + len(node.classes)) // 8 if isinstance(node, Chars) else 1


def captures(node: Node) -> int:
    """How many groups there are, in a pattern of POSIX's syntax."""
    if isinstance(node, Group):
        return (node.opener == "(") + sum(captures(item) for branch in node.branches for item in branch)
    return captures(node.body) if isinstance(node, Repeat) else 0


def can_be_empty(node: Node) -> bool:
    if isinstance(node, Repeat):
        return node.least == 0 or can_be_empty(node.body)
    if isinstance(node, Group):
        return not node.plain or any(all(map(can_be_empty, branch)) for branch in node.branches)
    return isinstance(node, Anchor | Verbatim)


def literal_of(items: list[Node]) -> str | None:
    letters = [item for item in items if isinstance(item, str)]
    return "".join(letters) if len(letters) == len(items) else None


def switches_case(node: Node) -> bool:
    """Whether an inline flag may change how the letters after it match."""
    if isinstance(node, Group):
        return any(switches_case(item) for branch in node.branches for item in branch)
    return isinstance(node, Verbatim) and node.source.startswith("(")


def clues(group: Group) -> list[tuple[str, ...]]:
    """Sets of texts, such that every match holds one text of each set. The longest come first."""
    if not group.plain:
        return []
    if len(group.branches) > 1:
        each = [clues(Group([branch])) for branch in group.branches[: _MOST_CLUES + 1]]
        union = tuple(text for sets in each for text in sets[0]) if all(each) else ()
        return [union] if 0 < len(union) <= _MOST_CLUES else []
    sets: list[tuple[str, ...]] = []
    for is_literal, items in groupby(group.branches[0], lambda item: isinstance(item, str)):
        if is_literal:
            sets.append((literal_of(list(items)) or "",))
        else:
            sets += [each for item in items if isinstance(item, Group) for each in clues(item)]
    return sorted(sets, key=lambda each: -min(map(len, each)))


def _mask(node: str | Chars) -> int:
    """Errs on the large side, and ignores case, so that disjoint masks prove disjoint sets."""
    chars = Chars([(node, node)]) if isinstance(node, str) else node
    mask = _BEYOND if chars.classes else 0
    for low, high in chars.ascii_ranges():
        mask |= (2 << min(ord(high), 128)) - (1 << min(ord(low), 128))
    if chars.negated:
        mask = (_ANY ^ mask) | _BEYOND
    return mask | (mask & _UPPER) << 32 | (mask >> 32) & _UPPER


def _first(items: list[Node], after: int) -> int:
    mask = 0
    for item in items:
        if isinstance(item, str | Chars):
            mask |= _mask(item)
        elif isinstance(item, Repeat):
            mask |= _first([item.body], 0)
        elif isinstance(item, Group):
            for branch in item.branches:
                mask |= _first(branch, 0)
        elif isinstance(item, Verbatim):
            return _ANY
        if not can_be_empty(item):
            return mask
    return mask | after


def first_is_longest(group: Group) -> bool:
    """Whether the match that backtracking finds first is surely also the longest, which POSIX asks for."""
    if len(group.branches) > 1 and not _exclusive(group.branches):
        return False
    for branch in group.branches:
        elastic = 0  # characters that the items so far could have left for the next one
        for index, item in enumerate(branch):
            body = item.body if isinstance(item, Repeat) else item
            if isinstance(body, Repeat) or (isinstance(body, Group) and not first_is_longest(body)):
                return False
            if isinstance(body, Group) and (body is not item or len(body.branches) > 1):
                rivals = elastic | (_first(branch[index + 1 :], 0) if body is not item else 0)
                if _first([body], 0) & rivals or (body is not item and can_be_empty(body)):
                    return False
            elastic = _tail(item) | (elastic if can_be_empty(item) else 0)
    return True


def _tail(node: Node) -> int:
    if isinstance(node, Repeat):
        return _tail(node.body) | (_first([node.body], 0) if node.least != node.most else 0)
    mask = 0
    if isinstance(node, Group):
        for branch in node.branches:
            for item in reversed(branch):
                mask |= _tail(item)
                if not can_be_empty(item):
                    break
    return mask


def _exclusive(branches: list[list[Node]]) -> bool:
    """At most one of the alternatives can match at any position."""
    words = sorted(word.lower() for word in map(literal_of, branches) if word)
    if len(words) == len(branches):
        return not any(after.startswith(before) for before, after in pairwise(words))
    seen = 0
    for branch in branches:
        first = _first(branch, _ANY)
        if seen & first:
            return False
        seen |= first
    return True


def _add(left: tuple[int, ...], right: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(a + b for a, b in zip_longest(left, right, fillvalue=0))


class WorkBound:
    """Bounds the steps that a backtracking matcher takes at one starting position."""

    def __init__(self) -> None:
        self.visits = 0

    def of(self, group: Group) -> tuple[int, ...] | None:
        try:
            return self._node(group, Rest(_ANY, True, (1,))).steps
        except Unbounded:
            return None

    def _node(self, node: Node, rest: Rest) -> Rest:
        self.visits += 1
        if self.visits > _MOST_VISITS or isinstance(node, Verbatim):
            raise Unbounded
        if isinstance(node, str | Chars):
            return Rest(_mask(node), False, _add(rest.steps, (1,)))
        if isinstance(node, Anchor):
            return Rest(_mask("\n") if node.kind in "$Z" else rest.first, False, _add(rest.steps, (1,)))
        if isinstance(node, Repeat):
            return self._repeat(node, rest)
        if not node.plain:
            if node.opener not in ("(?=", "(?!", "(?<=", "(?<!"):
                raise Unbounded
            inner = self._node(Group(node.branches), Rest(_ANY, True, (1,)))
            return Rest(_ANY, False, _add(rest.steps, inner.steps))
        return self._either([self._sequence(branch, rest) for branch in node.branches])

    def _sequence(self, items: list[Node], rest: Rest) -> Rest:
        for item in reversed(items):
            rest = self._node(item, rest)
        return rest

    def _either(self, ways: list[Rest]) -> Rest:
        total = ways[0]
        for way in ways[1:]:
            total = Rest(total.first | way.first, total.certain or way.certain, _add(total.steps, way.steps))
        return total

    def _repeat(self, node: Repeat, rest: Rest) -> Rest:
        if not isinstance(node.body, str | Chars):
            if node.most is None or node.most > _MOST_UNROLLED:
                raise Unbounded
            after = rest
            for _ in range(node.most - node.least):
                rest = self._either([self._node(node.body, rest), after])
            return self._sequence([node.body] * node.least, rest)
        mask = _mask(node.body)
        # If what follows cannot start with one of these characters, each retry fails at its first step.
        retried = not rest.certain and mask & rest.first
        if node.most is None:
            steps = _add((0, *rest.steps) if retried else (0, 2), rest.steps)
        else:
            tries = node.most - node.least + 1 if retried else 1
            steps = _add(tuple(term * tries for term in rest.steps), (2 * node.most,))
        if node.least:
            return Rest(mask, False, steps)
        return Rest(mask | rest.first, rest.certain, steps)
