"""The three-way merge."""

import random

import pytest

from shoal.text import merge
from shoal.text.diff import find_changes


def merged(base, ours, theirs):
    """Each letter is a line, and a conflict is shown as (ours|theirs)."""
    lines = ([letter.encode() for letter in text] for text in (base, ours, theirs))
    regions = merge.narrowed(merge.regions(*lines, find_changes), find_changes)
    return b"".join(
        b"".join(each.merged if each.taken else [b"(", *each.ours, b"|", *each.theirs, b")"]) for each in regions
    ).decode()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        ("abc", "Xbc", "abY", "XbY"),
        ("abc", "aXc", "aXc", "aXc"),
        ("abc", "aXc", "aYc", "a(X|Y)c"),
        ("abcd", "aXcd", "abYd", "a(Xc|bY)d"),
        ("abc", "ac", "aYc", "a(|Y)c"),
        ("abc", "aPXQc", "aPYQc", "aP(X|Y)Qc"),
        ("abcde", "XbcdX", "YbcdY", "(XbcdX|YbcdY)"),
        ("abcdef", "XbcdeX", "YbcdeY", "(X|Y)bcde(X|Y)"),
    ],
)
def test_merge(base, ours, theirs, result):
    assert merged(base, ours, theirs) == result


def test_a_change_on_one_side_is_taken():
    rng = random.Random(0)
    for _ in range(300):
        base, other = ("".join(rng.choices("abc", k=rng.randint(0, 12))) for _ in range(2))
        assert merged(base, base, other) == merged(base, other, base) == merged(base, other, other) == other
