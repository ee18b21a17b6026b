"""Sizes with units, such as 4.0K."""

from math import ceil

UNITS = "KMGTPEZY"


def multiplier(suffix: str) -> int:
    """K and KiB are 1024, and KB is 1000. Raises `ValueError` for what is no unit."""
    if (base := {"": 1024, "iB": 1024, "B": 1000}.get(suffix[1:])) is None:
        raise ValueError(suffix)
    return int(base ** (UNITS.index(suffix[0].upper()) + 1)) if suffix else 1


def human(amount: float, base: int = 1024, *, nearest: bool = False) -> str:
    """1023, 1.0K, 9.9K, 10K. It is rounded up, as by `ls -h`, unless to the `nearest`."""
    if amount < base:
        return f"{amount:.0f}"
    rounded = round if nearest else ceil
    for power, unit in enumerate(UNITS if base == 1024 else UNITS.replace("K", "k"), 1):
        if (tenths := rounded(amount * 10 / base**power)) < 100:
            return f"{tenths / 10}{unit}"
        if (whole := rounded(amount / base**power)) < base:
            break
    return f"{whole}{unit}"
