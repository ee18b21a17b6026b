"""sort's keys: where in a line each one lies, and how it is ordered."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from shoal.commands.kit import Failure, curly
from shoal.text.budget import Budget
from shoal.text.pacing import SLICE, paced

_DEFINITION = r"(\d+)(?:\.(\d+))?([a-zA-Z]*)(?:,(\d+)(?:\.(\d+))?([a-zA-Z]*))?"
_NUMBER = re.compile(rb"[ \t]*+(-?(?:\d++\.?\d*+|\.\d++))?(.?)", re.DOTALL)
_FLOAT = rb"(?i)\s*+([-+]?(?:0x[0-9a-f]{1,200}|(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf|nan))"
_MONTHS = {month: index for index, month in enumerate(b"JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(), 1)}
_UNITS = {bytes([unit]): index for index, unit in enumerate(b"KMGTPEZY", 1)} | {b"k": 1}
_RUNS = re.compile(rb"(\D*+)(\d*+)")
_EXTENSION = re.compile(rb"\.[A-Za-z~][A-Za-z0-9~]*+")
# In a version `~` comes first, then the end of a run (for which "0" stands), then letters, then the rest.
_BY_RANK = sorted(range(256), key=lambda byte: (byte != 126, byte != 48, not bytes([byte]).isalpha(), byte))
_RANKS, _RUN_END = bytes.maketrans(bytes(_BY_RANK), bytes(range(256))), b"\1"
_UNPRINTABLE = bytes([*range(32), *range(127, 256)])
_NOT_IN_DICTIONARY = bytes(byte for byte in range(256) if not bytes([byte]).isalnum() and byte not in b" \t")


class Key(NamedTuple):
    """Fields and characters count from 0. `last_field` is None for the end of the line."""

    first_field: int = 0
    first_char: int = 0
    last_field: int | None = None
    last_chars: int = 0  # 0 for all of that field
    flags: str = ""  # "b" is for the start of the key, and "B" for its end


def parse_key(text: str) -> Key:
    found = re.match(_DEFINITION, text, re.ASCII)
    if not found:
        raise Failure(f"invalid number at field start: invalid count at start of {curly(text)}")
    if text[found.end() :].startswith(",") and not found[4]:
        raise Failure(f"invalid number after ',': invalid count at start of {curly(text[found.end() + 1 :])}")
    first, char, last, chars = (min(int(found[at][:18]), 1 << 30) if found[at] else None for at in (1, 2, 4, 5))
    problem = "field number is zero" if 0 in (first, last) else "character offset is zero" if char == 0 else ""
    if found.end() < len(text) or (found[3] + (found[6] or "")).strip("bdfgiMhnRrV"):
        problem = "stray character in field spec"
    if problem:
        raise Failure(f"{problem}: invalid field specification {curly(text)}")
    flags = found[3] + (found[6] or "").replace("b", "B")
    return Key((first or 1) - 1, (char or 1) - 1, last and last - 1, chars or 0, flags)


def _extract(key: Key, lines: list[bytes], separator: bytes | None) -> list[bytes]:
    first, last = key.first_field, key.last_field
    if separator is None and not (key.first_char or key.last_chars) and (first or last is not None):
        if (spaced := _single_spaced(key, lines)) is not None:
            return spaced
    if key.first_char or key.last_chars or "b" in key.flags or (separator is None and (first or last is not None)):
        return extract_generally(key, lines, separator)
    if last is None:
        return [b"".join(line.split(separator, first)[first:]) for line in lines] if first else lines
    assert separator is not None
    return [separator.join(line.split(separator, last + 1)[first : last + 1]) for line in lines]


def _single_spaced(key: Key, lines: list[bytes]) -> list[bytes] | None:
    """Where fields are parted by exactly one space, `split` finds them."""
    text = b"\n".join(lines)
    if b"\t" in text or text[:1] == b" " or text[-1:] == b" " or b"  " in text.replace(b"\n", b" "):
        return None
    first, last = key.first_field, key.last_field
    lead = b" " if first and "b" not in key.flags else b""
    try:
        if last is None:
            return [lead + line.split(b" ", first)[first] for line in lines]
        return [lead + line.split(b" ", first + 1)[first] for line in lines] if first == last else None
    except IndexError:
        return None


def extract_generally(key: Key, lines: list[bytes], separator: bytes | None) -> list[bytes]:
    mark = b"" if separator is None else re.escape(separator)
    field = rb"[^%b]*+" % mark if mark else rb"[ \t\n]*+[^ \t\n]*+"

    def position(fields: int, blanks: bool, chars: int | None) -> Any:
        skipped = rb"(?:%b%b){0,%d}+" % (field, mark + b"?" if mark else b"", fields)
        return re.compile(
            skipped + (field if chars is None else rb"[ \t\n]*+" * blanks + b".{0,%d}" % chars), re.S
        ).match

    start = position(key.first_field, "b" in key.flags, key.first_char)
    if key.last_field is None:
        return [line[start(line).end() :] for line in lines]
    end = position(key.last_field, "B" in key.flags, key.last_chars or None)
    return [line[start(line).end() : end(line).end()] for line in lines]


def _numeric(text: bytes) -> Any:
    found = _NUMBER.match(text)
    if not found or not (digits := found[1]):
        return 0
    if len(digits) < 16:
        return float(digits)
    from decimal import Decimal

    # Short numbers order correctly as floats, and so must be compared with these as the floats that they became.
    exact = Decimal(digits.decode())
    return float(exact) if Decimal(repr(float(exact))) == exact else exact


def _human(text: bytes) -> tuple[int, Any]:
    found, number = _NUMBER.match(text), _numeric(text)
    unit = _UNITS.get(found[2], 0) if found and number else 0
    return -unit if number < 0 else unit, number


def _general(text: bytes) -> tuple[int, float]:
    if not (found := re.match(_FLOAT, text)):
        return 0, 0
    number = float(int(found[1], 16) if b"x" in found[1].lower() else found[1])
    return (2, number) if number == number else (1, 0)


def _version_parts(budget: Budget | None, text: bytes) -> bytes:
    """Bytes that compare as the version does: each run of other characters by rank, then each number by length."""
    if budget and len(text) > SLICE:
        budget.afford(64 * len(text))
    runs: Iterable[Any] = (
        _RUNS.findall(text) if len(text) < 4096 else paced(budget, map(re.Match.groups, _RUNS.finditer(text)))
    )
    parts: list[bytes] = []
    for letters, digits in runs:
        number = digits.lstrip(b"0")
        parts += letters.translate(_RANKS), _RUN_END, len(number).to_bytes(4), number
    return b"".join(parts)


def version_key(text: bytes, budget: Budget | None = None) -> tuple[int, bytes, bytes]:
    """GNU's version order, in which numbers compare by value and extensions only break ties."""
    rank = {b"": 0, b".": 1, b"..": 2}.get(text, 3 if text[:1] == b"." else 4)
    end = len(text)
    while (dot := text.rfind(b".", 0, end)) >= 0 and _EXTENSION.fullmatch(text, dot, end):
        if budget:
            budget.tick()
        end = dot
    whole = _version_parts(budget, text)
    return rank, whole if end == len(text) else _version_parts(budget, text[:end]), whole


def _random(salt: bytes) -> Callable[[bytes], bytes]:
    from hashlib import blake2b

    return lambda text: blake2b(text, digest_size=16, key=salt).digest()


def sort_values(
    key: Key, lines: list[bytes], separator: bytes | None, salt: bytes, budget: Budget | None = None
) -> list[Any]:
    """For each line, a value that Python orders as this key asks, but for reversal."""
    flags = key.flags
    texts = _extract(key, lines, separator)
    if "d" in flags or "i" in flags:
        texts = [text.translate(None, _NOT_IN_DICTIONARY if "d" in flags else _UNPRINTABLE) for text in texts]
    if "f" in flags:
        texts = list(map(bytes.upper, texts))
    if "n" in flags:
        if max(map(len, texts), default=0) < 16 and not b"".join(texts).translate(None, b"0123456789.- "):
            try:
                return list(map(float, texts))
            except ValueError:
                pass
        return list(map(_numeric, texts))
    if "M" in flags:
        return [_MONTHS.get(text.lstrip()[:3].upper(), 0) for text in texts]
    if "R" in flags:
        return list(map(_random(salt), texts))
    if "V" in flags:
        return [version_key(text, budget) for text in texts]
    for flag, convert in (("g", _general), ("h", _human)):
        if flag in flags:
            return list(map(convert, texts))
    return texts
