"""Chunked content behaves as one string of bytes."""

from hypothesis import given, settings
from hypothesis import strategies as st

from shoal.kernel import content
from shoal.kernel.content import CHUNK

places = st.builds(lambda chunks, near: max(chunks * CHUNK + near, 0), st.integers(0, 4), st.integers(-3, 3))


@settings(max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.booleans(), places, places), max_size=8))
def test_writes_and_truncation_match_a_bytearray(steps):
    model, current, history = bytearray(), content.EMPTY, []
    for number, (writing, offset, size) in enumerate(steps, 1):
        if writing and size:
            data = bytes([number]) * size
            model[len(model) :] = bytes(max(offset - len(model), 0))
            model[offset : offset + size] = data
            current = current.written(offset, data)
        else:
            model = model[:offset].ljust(offset, b"\0")
            current = current.resized(offset)
        history.append((current, bytes(model)))
        assert current.read(size, offset) == model[size : size + offset]
    for version, expected in history:
        assert version.read(0, 1 << 40) == expected
        assert version.equals(content.of(expected))


def test_a_small_write_to_a_large_file_copies_one_chunk():
    large = content.of(bytes(100 * CHUNK))
    changed = large.written(50 * CHUNK + 7, b"x")
    assert changed.base is large.base
    assert changed.footprint - large.footprint == CHUNK
    assert not changed.equals(large)
