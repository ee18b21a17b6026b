"""The times that `printf %(...)T` and prompts show."""

from shoal.commands.kit.clock import strftime, zone_named
from shoal.commands.kit.errors import Failure


def format_time(template: str, seconds: int, zone: str) -> str:
    """As in bash, a time that is out of range counts as 0, and a result too long for its buffer is empty."""
    try:
        text = strftime(template, seconds * 10**9, zone_named(zone[:100]))
    except Failure:
        return format_time(template, 0, zone) if seconds else ""
    return text if len(text) < 128 else ""
