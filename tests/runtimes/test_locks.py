"""The table of file locks, against a model that tracks each byte."""

from hypothesis import given
from hypothesis import strategies as st

from shoal.kernel.locks import LockTable

requests = st.tuples(
    st.sampled_from("abc"), st.sampled_from(["read", "write", None]), st.integers(0, 7), st.integers(1, 4)
)


@given(st.lists(requests))
def test_locks_behave_byte_by_byte(steps):
    table, held = LockTable(), {}
    for owner, kind, start, length in steps:
        span = range(start, start + length)
        others = {theirs for (holder, byte), theirs in held.items() if holder != owner and byte in span and theirs}
        allowed = kind is None or not others or others | {kind} == {"read"}
        assert table.set(1, owner, kind, span) == allowed
        if allowed:
            held.update({(owner, byte): kind for byte in span})
    for owner in "abc":
        table.release(1, owner)
    assert table.set(1, "d", "write", range(20))
