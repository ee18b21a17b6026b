"""Rearranges a pattern so that it starts with something that the standard matcher can skip ahead to."""

from itertools import groupby, takewhile

from shoal.commands.patterns.syntax import Anchor, Chars, Group, Node, Repeat


def peeled(tree: Group) -> Group:
    """The same matches, with a leading `x+` spelled `xx*`."""
    match tree.branches:
        case [[Repeat(body=str() | Chars()) as first, *rest]] if first.least:
            others = Repeat(first.body, first.least - 1, first.most and first.most - 1, first.manner)
            return Group([[first.body, others, *rest]])
    return tree


def _has_fixed_width(node: Node) -> bool:
    if isinstance(node, Repeat):
        return node.least == node.most and isinstance(node.body, str | Chars)
    if isinstance(node, Group):
        return node.opener == "(?<!" and all(_has_fixed_width(item) for branch in node.branches for item in branch)
    return isinstance(node, str | Chars | Anchor)


def literal_first(tree: Group) -> Group | None:
    """Matches the same texts, at other spans: it finds a literal, then looks behind for what leads to it."""
    if len(tree.branches) != 1 or not tree.branches[0] or isinstance(tree.branches[0][0], str):
        return None
    items = list(tree.branches[0])
    if isinstance(first := items[0], Repeat) and isinstance(first.body, str | Chars) and first.manner != "+":
        items[0] = Repeat(first.body, first.least, first.least)  # Any more of them could be left out of the match.
    literal: list[Node] = []
    end = seen = 0
    for is_literal, group in groupby(takewhile(_has_fixed_width, items), lambda item: isinstance(item, str)):
        seen += len(run := list(group))
        if is_literal and len(run) > len(literal):
            literal, end = run, seen
    return Group([[*literal, Group([items[:end]], "(?<="), *items[end:]]]) if literal else None
