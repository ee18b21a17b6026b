"""Dates as git reads and shows them."""

from __future__ import annotations

import re
import time
from datetime import UTC, datetime, timedelta, timezone

from shoal.commands.git.errors import Fatal
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import counted
from shoal.commands.kit.clock import DAYS, MONTHS, SECOND, strftime, zone_of

_LATEST = 253_402_000_000  # about the end of the year 9999
_RAW = re.compile(r"(?:@([0-9]{1,12})|([0-9]{9,12}))(?: ++([-+][0-9]{4}))?")
_ISO = re.compile(
    r"(\d{4})[-./](\d\d?)[-./](\d\d?)[ T]++(\d\d?):(\d\d)(?::(\d\d)(?:\.\d++)?)? *+(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?",
    re.ASCII,
)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split()
_STYLES = {"iso8601": "iso", "iso8601-strict": "iso-strict", "rfc2822": "rfc", "local": "default", "": "default"}


def offset_of(zone: str) -> int:
    """In seconds."""
    hours, minutes = divmod(abs(int(zone)), 100)
    return (-60 if zone[0] == "-" else 60) * min(hours * 60 + minutes, 1439)


def local_zone(git: Git, seconds: int) -> str:
    return f"{datetime.fromtimestamp(min(seconds, _LATEST), zone_of(git.process)):%z}"[:5]


def now(git: Git) -> tuple[int, str]:
    seconds = int(time.time())
    return seconds, local_zone(git, seconds)


def exact_date(git: Git, text: str) -> tuple[int, str] | None:
    """A date with a time of day, as seconds and a zone."""
    text = text.strip()[:200]
    if found := _RAW.fullmatch(text):
        seconds = int(found[1] or found[2])
        return seconds, found[3] or local_zone(git, seconds)
    if found := _ISO.fullmatch(text):
        zone = found[7] and ("+0000" if found[7].isalpha() else found[7].replace(":", "").ljust(5, "0"))
        where = timezone(timedelta(seconds=offset_of(zone))) if zone else zone_of(git.process)
        year, month, day, hour, minute, second = (int(field or 0) for field in found.groups()[:6])
        try:
            seconds = int(datetime(year, month, day, hour, minute, second, tzinfo=where).timestamp())
        except (ValueError, OverflowError):
            return None
        return (seconds, zone or local_zone(git, seconds)) if seconds >= 0 else None
    if not re.search(r"\d:\d\d", text) or not re.search(r"\d{4}", text):
        return None
    # git's own default form has the year between the time and the zone.
    text = re.sub(r"(\d\d?:\d\d(?::\d\d)?) (\d{4})\b", r"\2 \1", text)
    written = re.search(r"[-+]\d{4}$", text)
    if (moment := _free_form(git, re.sub(r"^([A-Za-z]{3},? )?([A-Za-z]{3,9} \d\d?) (\d{4})", r"\2, \3", text))) is None:
        return None
    return (moment, written[0] if written else local_zone(git, moment)) if moment >= 0 else None


def _free_form(git: Git, text: str) -> int | None:
    from shoal.commands.kit.dates import parse_date  # its patterns are slow to compile

    moment = parse_date(text, time.time_ns(), zone_of(git.process))
    return None if moment is None else moment // SECOND


def rough_date(git: Git, text: str) -> int | None:
    """Also such as "2.weeks" and "yesterday". A day with no time has the present time of day."""
    if exact := exact_date(git, text):
        return exact[0]
    text = re.sub(r"(?<=[a-z])[._]|[._](?=[a-z])", " ", text[:200].lower().strip())
    if text in ("never", "all"):
        return 0 if text == "never" else _LATEST
    text = re.sub("|".join(rf"\b{word}\b" for word in _NUMBER_WORDS), lambda n: str(_NUMBER_WORDS.index(n[0])), text)
    text = re.sub(r"(?<!\d)(\d++ ?(?:second|minute|hour|day|week|month|year)s?)\b(?: ago)?", r"\1 ago", text)
    text = text.replace("midnight", "00:00").replace("noon", "12:00")
    text = re.sub(r"^([a-z]{3,9} \d\d?) (\d{4})", r"\1, \2", text)
    if not re.search(r"\d:\d|\d ?[ap]m|ago|now", text):
        text += f" {datetime.now(zone_of(git.process)):%H:%M:%S}"
    return _free_form(git, text)


def relative_date(seconds: int) -> str:
    age = int(time.time()) - seconds
    if age < 0:
        return "in the future"
    for unit, limit, next_size in (("second", 90, 60), ("minute", 90, 60), ("hour", 36, 24)):
        if age < limit:
            return f"{counted(age, unit)} ago"
        age = (age + next_size // 2) // next_size
    for unit, limit, size in (("day", 14, 1), ("week", 70, 7), ("month", 365, 30)):
        if age < limit:
            return f"{counted((age + size // 2) // size, unit)} ago"
    if age >= 5 * 365:
        return f"{counted((age + 183) // 365, 'year')} ago"
    years, months = divmod(int(age * 12 / 365 + 0.5), 12)
    return counted(years, "year") + (f", {counted(months, 'month')} ago" if months else " ago")


def show_date(git: Git, seconds: int, zone: str, style: str = "default") -> str:
    name, colon, template = style.partition(":")
    is_local = name == "local" or name.endswith("-local")
    name = _STYLES.get(name := name.removesuffix("-local"), name)
    zone = local_zone(git, seconds) if is_local else zone
    if name in ("relative", "unix", "raw"):
        return relative_date(seconds) if name == "relative" else str(seconds) if name == "unix" else f"{seconds} {zone}"
    seconds = seconds if seconds < _LATEST else 0
    if name == "format" and colon:
        return strftime(template, seconds * SECOND, timezone(timedelta(seconds=offset_of(zone)), ""))
    at = datetime.fromtimestamp(seconds + offset_of(zone), UTC)
    day, month, clock = DAYS[at.weekday()][:3], MONTHS[at.month - 1][:3], f"{at.hour:02}:{at.minute:02}:{at.second:02}"
    match name:
        case "default":
            return f"{day} {month} {at.day} {clock} {at.year}" + ("" if is_local else f" {zone}")
        case "short":
            return f"{at.date()}"
        case "iso":
            return f"{at.date()} {clock} {zone}"
        case "iso-strict":
            return f"{at.date()}T{clock}{zone[:3]}:{zone[3:]}"
        case "rfc":
            return f"{day}, {at.day} {month} {at.year} {clock} {zone}"
        case "human":
            today = datetime.now(zone_of(git.process)).date()
            if today.year != at.year:
                return f"{month} {at.day} {at.year}"
            if today == at.date():
                return relative_date(seconds)
            recent = today.month == at.month and 0 < today.day - at.day < 5
            return f"{day} {clock[:5]}" if recent else f"{day} {month} {at.day} {clock[:5]}"
    raise Fatal(f"unknown date format {style}")
