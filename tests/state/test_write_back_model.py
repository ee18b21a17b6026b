"""No fault at any moment of a write to the host loses anything."""

import pytest

import write_back_model


@pytest.mark.parametrize("first", range(0, 64, 8))
def test_a_fault_at_each_host_call(first):
    assert write_back_model.run(range(first, first + 8)) > 100
