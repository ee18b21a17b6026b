"""What curl and wget both put into headers, and read from them."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from shoal.commands.kit import decode
from shoal.kernel.http import Headers, Message, Problem, Response


def merged(defaults: dict[str, str], given: Iterable[tuple[str, str | None]]) -> Headers:
    """A given header replaces the default of its name, and one with no value removes it."""
    pairs = list(given)
    named = {name.lower() for name, _ in pairs}
    kept = [(name, value) for name, value in defaults.items() if value and name.lower() not in named]
    return kept + [(name, value) for name, value in pairs if value is not None]


def with_cookies(message: Message, cookies: str) -> Message:
    own = [value for name, value in message.headers if name.lower() == "cookie"]
    others = [pair for pair in message.headers if pair[0].lower() != "cookie"]
    return message._replace(headers=[*others, ("Cookie", "; ".join([cookies, *own]))]) if cookies else message


def text_of(value: str) -> str:
    """A response's header holds one character for each byte."""
    return decode(value.encode("latin-1", "replace"))


def time_of(value: str | None) -> int | None:
    """In seconds since the epoch."""
    if not value:
        return None
    from calendar import timegm  # These are slow to import.
    from email.utils import parsedate_tz

    try:
        fields = parsedate_tz(value[:100])
        return timegm(fields[:6]) - (fields[9] or 0) if fields else None
    except (ValueError, OverflowError):
        return None


def date_of(seconds: int) -> str:
    from email.utils import formatdate  # slow to import

    return formatdate(min(max(seconds, 0), 1 << 37), usegmt=True)


def offered_name(response: Response, extended: bool) -> str:
    """From Content-Disposition, less any folder. Only wget reads the `extended` form."""
    value = text_of((response.header("content-disposition") or "")[:2000])
    if extended and (found := re.search(r"filename\*=[^';]*+'[^';]*+'([^;\s]++)", value, re.I)):
        name = unquote(found[1], errors="surrogateescape")
    elif found := re.search(r"""filename=(?:"([^"]*+)"|'([^']*+)'|([^;]*+))""", value, re.I):
        name = (found[1] or found[2] or found[3] or "").strip()
    else:
        return ""
    name = re.split(r"[/\\]", name)[-1]
    return "" if name in (".", "..") or "\0" in name else name


def range_start(response: Response) -> int:
    """Where in the whole file the body starts."""
    found = re.match(r"\D{0,9}([0-9]{1,18})-", response.header("content-range") or "")
    return int(found[1]) if found and response.status == 206 else 0


def explained(problem: Problem, unchecking: str) -> str:
    """`unchecking` is the option that was given against checking certificates, if any."""
    if problem.kind == "certificate" and unchecking:
        return f"{problem}; {unchecking} is refused, since the host always checks certificates"
    return str(problem)
