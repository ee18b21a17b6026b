"""The one diff: it is right, it is short, and its work is bounded."""

import random

import pytest

from shoal.text import diff_search
from shoal.text.diff import Change, Effort, find_changes


def lines(items):
    return [f"{item}\n".encode() for item in items]


def changed_lines(old, new, changes):
    """How many there are, having checked that the changes turn `old` into `new`."""
    result, at = [], 0
    for change in changes:
        assert change.old > at or change is changes[0]
        result += old[at : change.old]
        assert len(result) == change.new
        result += new[change.new : change.new_end]
        at = change.old_end
    assert result + old[at:] == new
    return sum(change.old_end - change.old + change.new_end - change.new for change in changes)


def fewest(old, new):
    row = [0] * (len(new) + 1)
    for line in old:
        above, row = row, [0]
        for at, other in enumerate(new):
            row.append(above[at] + 1 if line == other else max(row[-1], above[at + 1]))
    return len(old) + len(new) - 2 * row[-1]


def random_pairs(seed):
    rng = random.Random(seed)
    for _ in range(300):
        kinds = range(rng.choice([2, 3, 8, 60]))
        yield [lines(rng.choices(kinds, k=rng.randint(0, rng.choice([4, 50])))) for _ in range(2)]


@pytest.mark.parametrize("seed", range(3))
def test_minimal_changes_are_the_fewest(seed):
    for old, new in random_pairs(seed):
        assert changed_lines(old, new, find_changes(old, new, minimal=True)) == fewest(old, new)


@pytest.mark.parametrize("steps", [0, 30, 300])
def test_changes_are_right_wherever_the_effort_runs_out(steps):
    for old, new in random_pairs(steps):
        changed_lines(old, new, find_changes(old, new, horizon=3, effort=Effort(steps)))


@pytest.mark.parametrize("steps", [16, 40, 200])
def test_changes_are_right_when_the_search_is_rough(monkeypatch, steps):
    monkeypatch.setattr(diff_search, "_EXACT_STEPS", steps)
    monkeypatch.setattr(diff_search, "_FEWEST_STEPS", steps // 2)
    for old, new in random_pairs(steps):
        changed_lines(old, new, find_changes(old, new))


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("ab", "abab", [(2, 2, 2, 4)]),  # as late as can be
        ("xaay", "xbay", [(1, 2, 1, 2)]),  # unless it can face the other side's change
        ("xaby", "xBaaby", [(1, 1, 1, 3)]),  # or join its neighbour
        ("abc.def" + "=." * 6, "ghi.jkl" + "=." * 6 + "!", [(0, 7, 0, 7), (19, 19, 19, 20)]),
    ],
)
def test_placement(old, new, changes):
    assert find_changes(lines(old), lines(new), horizon=3) == [Change(*change) for change in changes]


def test_a_long_move_is_found_by_its_unique_lines():
    old = lines(range(20_000))
    new = old[3000:] + old[:3000]
    assert changed_lines(old, new, find_changes(old, new)) == 6000


def test_the_steps_on_a_hard_input_are_bounded():
    rng, effort = random.Random(0), Effort(20_000_000)
    old, new = (lines(rng.choices(range(50), k=20_000)) for _ in range(2))
    assert changed_lines(old, new, find_changes(old, new, effort=effort)) < 34_000
    assert effort.steps > 10_000_000


def test_a_tick_stops_the_search():
    rng, ticks = random.Random(0), iter(range(100))
    old, new = (lines(rng.choices(range(50), k=20_000)) for _ in range(2))

    def tick():
        if next(ticks, None) is None:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        find_changes(old, new, tick, minimal=True)
