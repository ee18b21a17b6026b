"""Sizes and durations as people type them: 10K, 1.5m."""

from shoal.commands.kit.errors import UsageError, curly
from shoal.commands.kit.options import natural
from shoal.text.sizes import multiplier

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def size(text: str) -> int:
    """A count with an optional multiplier: b (512), K or KiB (1024), KB (1000), M, G and so on."""
    suffix = text.lstrip("+0123456789")
    number = natural(text.removesuffix(suffix) or ("1" if suffix else ""))
    return min(number * ({"b": 512, "c": 1, "w": 2}.get(suffix) or multiplier(suffix)), 2**63 - 1)


def duration(text: str) -> float:
    try:
        seconds = float(text[:-1]) * _SECONDS[text[-1]] if text[-1:] in _SECONDS else float(text)
    except ValueError:
        seconds = -1
    if not seconds >= 0 or "_" in text:
        raise UsageError(f"invalid time interval {curly(text)}")
    return seconds
