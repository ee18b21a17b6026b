"""Sizes and durations as people type them (10K, 1.5m) and read them (4.0K)."""

from shoal.commands.kit.errors import UsageError, curly
from shoal.commands.kit.options import natural

UNITS = "KMGTPEZY"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def size(text: str) -> int:
    """A count with an optional multiplier: b (512), K or KiB (1024), KB (1000), M, G and so on."""
    suffix = text.lstrip("+0123456789")
    if not suffix:
        return natural(text)
    number = natural(text[: -len(suffix)] or "1")
    if suffix in ("b", "c", "w"):
        return number * {"b": 512, "c": 1, "w": 2}[suffix]
    base = {"": 1024, "iB": 1024, "B": 1000}.get(suffix[1:])
    if base is None:
        raise ValueError(text)
    return min(number * int(base ** (UNITS.index(suffix[0].upper()) + 1)), 2**63 - 1)


def duration(text: str) -> float:
    try:
        seconds = float(text[:-1]) * _SECONDS[text[-1]] if text[-1:] in _SECONDS else float(text)
    except ValueError:
        seconds = -1
    if not seconds >= 0 or "_" in text:
        raise UsageError(f"invalid time interval {curly(text)}")
    return seconds


def human(amount: int, base: int = 1024) -> str:
    """Rounded up, as `ls -h` does: 1023, 1.0K, 9.9K, 10K."""
    if amount < base:
        return str(amount)
    scale = 1
    for unit in UNITS if base == 1024 else UNITS.replace("K", "k"):
        scale *= base
        if (tenths := -(-amount * 10 // scale)) < 100:
            return f"{tenths // 10}.{tenths % 10}{unit}"
        if (whole := -(-amount // scale)) < base:
            break
    return f"{whole}{unit}"
