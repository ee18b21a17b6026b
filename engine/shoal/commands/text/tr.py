"""tr: translate, squeeze or delete bytes."""

import re
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, UsageError, command, curly, decode, encode
from shoal.commands.kit.locale import CLASSES
from shoal.kernel import Process
from shoal.text.caches import remembered
from shoal.text.escapes import controls

_ESCAPES = {ord(letter): ord(char) for letter, char in controls("abfnrtv").items()}
_CHARACTER = rb"\\(?:[0-3][0-7]{2}|[0-7]{1,2}|.)|."
_ITEM = rb"\[:([^\]]{0,40}?):\]|\[=(%b)=\]|\[(%b)\*([0-9]*+)\]|(%b)(?:-(%b))?" % ((_CHARACTER,) * 4)


def _byte(text: bytes) -> int:
    if len(text) == 1:
        return text[0]
    return int(text[1:], 8) if text[1] in b"01234567" else _ESCAPES.get(text[1], text[1])


def _expand(spec: str, fill_to: int | None = None) -> bytes:
    """The bytes that a set stands for. `fill_to` is the length that a [c*] brings it up to."""
    members, filler = bytearray(), None
    for found in re.finditer(_ITEM, encode(spec), re.DOTALL):
        name, equivalent, repeated, times, low, high = found.groups()
        if name is not None:
            if (pairs := CLASSES.get(decode(name))) is None:
                raise Failure(f"invalid character class {curly(decode(name))}")
            if fill_to is not None and name not in (b"upper", b"lower"):
                raise Failure(
                    "when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'"
                )
            for first, last in zip(pairs[::2], pairs[1::2], strict=True):
                members += bytes(range(ord(first), ord(last) + 1))
        elif repeated is None:
            start, stop = _byte(equivalent or low), _byte(equivalent or high or low)
            if stop < start:
                raise Failure(f"range-endpoints of '{decode(found[0])}' are in reverse collating sequence order")
            members += bytes(range(start, stop + 1))
        elif times.strip(b"0"):
            octal = times[:1] == b"0" and not times.strip(b"01234567")
            members += bytes([_byte(repeated)]) * min(int(times[:9], 8 if octal else 10), 1024)
        elif fill_to is None:
            raise Failure("the [c*] repeat construct may not appear in string1")
        else:
            filler = len(members), _byte(repeated)
        if len(members) > 1 << 20:
            raise Failure("too many characters in set")
    if filler and fill_to:
        members[filler[0] : filler[0]] = bytes([filler[1]]) * (fill_to - len(members))
    return bytes(members)


def _check_count(sets: tuple[str, ...], delete: bool, squeeze: bool) -> None:
    least, most = 1 + (delete == squeeze), 1 + (squeeze or not delete)
    if not sets:
        raise UsageError("missing operand")
    if len(sets) < least:
        doing = "both deleting and squeezing repeats" if delete else "translating"
        raise UsageError(f"missing operand after {curly(sets[0])}\nTwo strings must be given when {doing}.")
    if len(sets) > most:
        note = "\nOnly one string may be given when deleting without squeezing repeats." if len(sets) == 2 else ""
        raise UsageError(f"extra operand {curly(sets[most])}{note}")


@remembered(64)
def _plan(
    sets: tuple[str, ...], complement: bool, delete: bool, squeeze: bool, truncate: bool
) -> tuple[bytes | None, bytes, bytes]:
    """The translation table, the bytes to delete, and those to squeeze."""
    _check_count(sets, delete, squeeze)
    first = _expand(sets[0])
    if complement:
        first = bytes(range(256)).translate(None, first)
    if delete or len(sets) == 1:
        return None, first * delete, bytes(set(_expand(sets[1]) if len(sets) > 1 else first * squeeze))
    second = _expand(sets[1], len(first))
    if truncate:
        first = first[: len(second)]
    elif first and not second:
        raise Failure("when not truncating set1, string2 must be non-empty")
    table = bytes.maketrans(first, second.ljust(len(first), second[-1:] or b" ")[: len(first)])
    return table, b"", bytes(set(second)) * squeeze


@command("tr", "Translate, squeeze or delete characters.", "[OPTION]... SET1 [SET2]", permute=False, effect="reads")
def tr(
    process: Process,
    sets: Operands,
    complement: Annotated[bool, Option("-c", "-C", "--complement")] = False,
    delete: Annotated[bool, Option("-d", "--delete")] = False,
    squeeze_repeats: Annotated[bool, Option("-s", "--squeeze-repeats")] = False,
    truncate_set1: Annotated[bool, Option("-t", "--truncate-set1")] = False,
) -> int:
    plan = _plan if sum(map(len, sets)) < 1000 else _plan.__wrapped__
    table, deleted, squeezed = plan(tuple(sets), complement, delete, squeeze_repeats, truncate_set1)
    previous = b""
    while data := process.read(0, 1 << 18):
        data = data.translate(table, deleted)
        if squeezed and data:
            data = data.lstrip(previous) if previous in squeezed else data
            for byte in squeezed:
                while (pair := bytes((byte, byte))) in data:
                    data = data.replace(pair, pair[:1])
            previous = data[-1:] or previous
        process.write(1, data)
    return 0
