"""Work that is done in steps gives what one call would, and can be stopped."""

import re
import sys
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal.text import pacing


class Spent(BaseException):
    pass


class Budget:
    def __init__(self, ticks=1 << 30, memory=1 << 30):
        self.ticks, self.memory = ticks, memory

    def tick(self):
        self.ticks -= 1
        if self.ticks < 0:
            raise Spent

    def afford(self, size):
        if size > self.memory:
            raise Spent


@pytest.fixture(scope="module", autouse=True)
def tiny_steps():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pacing, "SLICE", 3)
        patch.setattr(pacing, "_BATCH", 2)
        patch.setattr(pacing, "_SORTED_AT_ONCE", 64)
        yield


@given(st.text("ab ", max_size=40), st.sampled_from([" ", "a", "aa", "aba"]), st.integers(0, 3))
def test_text_is_cut_as_python_cuts_it(text, separator, most):
    pattern = re.compile(f"(?:{separator})+")
    assert pacing.split(Budget(), text, separator) == text.split(separator)
    assert pacing.split_by(Budget(), pattern, text, most) == pattern.split(text, most)
    assert pacing.find_all(Budget(), pattern, text) == pattern.findall(text)
    assert pacing.mapped(Budget(), text, str.upper) == text.upper()


@given(st.randoms(use_true_random=True), st.integers(0, 900), st.sampled_from([1, 5, 5000]), st.booleans())
def test_sorting_is_stable(random, count, kinds, reverse):
    items = [(random.randrange(kinds), at) for at in range(count)]
    for key in (None, lambda item: item[0]):
        assert pacing.ordered(Budget(), items, key, reverse) == sorted(items, key=key, reverse=reverse)


@pytest.mark.parametrize("budget", [{"ticks": 5}, {"memory": 1000}])
def test_splitting_stops(budget):
    with pytest.raises(Spent):
        pacing.split(Budget(**budget), "a " * 100, " ")
    with pytest.raises(Spent):
        pacing.split_by(Budget(**budget), re.compile(" "), "a " * 100)


def test_a_library_that_never_ticks_is_stopped():
    with pytest.raises(Spent):
        pacing.interruptibly(Budget(ticks=1), partial(re.compile, "(a|b)" * 5000))
    assert sys.getprofile() is None
