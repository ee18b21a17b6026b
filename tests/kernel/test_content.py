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


@settings(max_examples=200, deadline=None)
@given(places, st.lists(st.integers(1, 1500), max_size=12), places)
def test_a_tail_changes_neither_the_bytes_nor_the_footprint(start, sizes, cut):
    quick = plain = content.of(b"s" * max(start - 3000, 0))
    for number, size in enumerate(sizes):
        data, before = bytes([number]) * size, quick
        quick, plain = quick.written(quick.size, data), plain.overlaid(plain.size, data)
        assert (quick.size, quick.footprint, quick.digest()) == (plain.size, plain.footprint, plain.digest())
        assert quick.read(before.size // 2, before.size) == plain.read(before.size // 2, before.size)
        assert quick.read(before.size + 1, 9) == data[1:10]
        assert quick.equals(plain)
        assert not quick.equals(before.written(before.size, b"x" * size))
    assert quick.resized(cut).equals(plain.resized(cut))
    assert quick.written(cut, b"x").equals(plain.written(cut, b"x"))
