"""zlib streams and deltas, as gitformat-pack(5) describes them. All that they expand to is charged first."""

import zlib
from collections.abc import Callable

from shoal.commands.git.errors import Fatal
from shoal.text.budget import Budget

_STEP = 1 << 20
_SHORTEST_COPY = 12


class Damaged(Fatal):
    """Stored or received data is not what its format says."""


def inflate(budget: Budget, read: Callable[[int, int], bytes], start: int, size: int) -> tuple[bytes, int]:
    """The `size` bytes of the stream at `start`, and where it ends. `read` takes an offset and a count."""
    budget.afford(2 * size)
    stream, pieces, left, at = zlib.decompressobj(), [], size, start
    try:
        while not stream.eof and left >= 0:
            budget.tick()
            if not (data := stream.unconsumed_tail):
                data = read(at, min(left + 64, _STEP))
                at += len(data)
            pieces.append(piece := stream.decompress(data, min(left + 1, 4 * _STEP)))
            left -= len(piece)
            if not data and not piece:
                break
    except zlib.error as problem:
        raise Damaged(f"inflate: data stream error ({problem})") from None
    if left or not stream.eof:
        raise Damaged("inflate: an object is not of the size that it claims")
    return b"".join(pieces), at - len(stream.unused_data)


def deflate(budget: Budget, *parts: bytes, level: int = 1) -> bytes:
    stream, pieces = zlib.compressobj(level), []
    for part in parts:
        budget.afford(2 * len(part))
        for at in range(0, len(part), _STEP):
            budget.tick()
            pieces.append(stream.compress(part[at : at + _STEP]))
    return b"".join([*pieces, stream.flush()])


def read_size(data: bytes, at: int) -> tuple[int, int]:
    """A number in groups of seven bits, the lowest first, and where it ends."""
    size = 0
    for count, byte in enumerate(data[at : at + 9]):
        size |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return size, at + count + 1
    raise Damaged("bad size in an object's header")


def size_bytes(size: int) -> bytes:
    encoded = bytearray()
    while size >= 0x80:
        encoded.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*encoded, size])


def read_distance(data: bytes, at: int) -> tuple[int, int]:
    """The format's "offset encoding", and where it ends."""
    distance = -1
    for count, byte in enumerate(data[at : at + 9], 1):
        distance = (distance + 1) << 7 | byte & 0x7F
        if byte < 0x80:
            return distance, at + count
    raise Damaged("bad offset encoding")


def distance_bytes(distance: int) -> bytes:
    encoded = [distance & 0x7F]
    while distance := distance >> 7:
        distance -= 1
        encoded.append(distance & 0x7F | 0x80)
    return bytes(reversed(encoded))


# For each copy instruction, how far to shift each byte after it. The offset is the low 32 bits and the length the rest.
_SHIFTS = [[8 * bit for bit in range(7) if code >> bit & 1] for code in range(128)]


def apply_delta(budget: Budget, base: bytes, delta: bytes) -> bytes:
    base_size, at = read_size(delta, 0)
    size, at = read_size(delta, at)
    if base_size != len(base):
        raise Damaged("a delta does not fit its base")
    budget.afford(len(base) + 2 * size)
    result, view, end, look_up = bytearray(), memoryview(base), len(delta), 0
    try:
        while at < end and len(result) <= size:
            code = delta[at]
            at += 1
            if code >= 0x80:
                packed = 0
                for shift in _SHIFTS[code - 0x80]:
                    packed |= delta[at] << shift
                    at += 1
                start, length = packed & 0xFFFFFFFF, packed >> 32 or 0x10000
                if start + length > base_size:
                    raise Damaged("a delta copies from beyond its base")
                result += view[start : start + length]
            elif code:
                result += delta[at : at + code]
                at += code
            else:
                raise Damaged("unexpected delta opcode 0")
            if len(result) >= look_up:
                budget.tick()
                look_up = len(result) + 4096
    except IndexError:
        raise Damaged("a delta is cut short") from None
    if len(result) != size or at != end:
        raise Damaged("a delta is not of the size that it claims")
    return bytes(result)


def make_delta(budget: Budget, base: bytes, target: bytes) -> bytes:
    """It copies runs of whole lines, which finds most of what two versions of a text share. For under 16 MiB."""
    places: dict[bytes, int] = {}
    at = 0
    for line in base.splitlines(True):
        places.setdefault(line, at)
        at += len(line)
    runs: list[list[int]] = []  # each is a start in the base, or -1 for new bytes, and a length
    for line in target.splitlines(True):
        budget.tick()
        if runs and runs[-1][0] >= 0 and base.startswith(line, sum(runs[-1])):
            runs[-1][1] += len(line)
        elif (start := places.get(line, -1) if len(line) >= _SHORTEST_COPY else -1) < 0 and runs and runs[-1][0] < 0:
            runs[-1][1] += len(line)
        else:
            runs.append([start, len(line)])
    pieces, at = [size_bytes(len(base)), size_bytes(len(target))], 0
    for start, length in runs:
        if start >= 0:
            pieces.append(b"\xff" + (start | length << 32).to_bytes(7, "little"))
        else:
            fresh = (target[each : min(each + 127, at + length)] for each in range(at, at + length, 127))
            pieces += [bytes([len(piece)]) + piece for piece in fresh]
        at += length
    return b"".join(pieces)
