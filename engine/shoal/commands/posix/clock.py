"""Formats a time as C's strftime does, in a script's time zone and never the host's."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTHS = "January February March April May June July August September October November December".split()
_COMPOSITES = {
    "c": "%a %b %e %H:%M:%S %Y",
    "D": "%m/%d/%y",
    "F": "%Y-%m-%d",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
    "T": "%H:%M:%S",
    "x": "%m/%d/%y",
    "X": "%H:%M:%S",
}


def format_time(template: str, seconds: int, zone: str) -> str:
    try:
        moment = datetime.fromtimestamp(seconds, _zone(zone.removeprefix(":")))
    except (OverflowError, ValueError, OSError):
        moment = datetime.fromtimestamp(0, UTC)
    return _expand(template, moment)


def _zone(name: str) -> tzinfo:
    if name in ("", "UTC"):
        return UTC
    if re.fullmatch(r"[A-Za-z][\w+-]{0,30}(/[\w+-]{1,30}){0,2}", name, re.A):
        from zoneinfo import ZoneInfo

        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            pass  # It may be a POSIX rule.
    rule = re.match(r"([A-Za-z]{3,9})([+-]?)([01]?[0-9]|2[0-3])(?::([0-5][0-9]))?(?![0-9])", name)
    if rule is None:
        return UTC
    offset = timedelta(hours=int(rule[3]), minutes=int(rule[4] or 0))
    return timezone(offset if rule[2] == "-" else -offset, rule[1])


def _expand(template: str, moment: datetime) -> str:
    return re.sub(r"%([-_0^]?)[EO]?(.)", lambda match: _field(match, moment), template)


def _field(match: re.Match[str], moment: datetime) -> str:
    flag, letter = match.groups()
    hour, day, weekday = (moment.hour - 1) % 12 + 1, moment.timetuple().tm_yday, moment.weekday()
    week_year, week, _ = moment.isocalendar()
    numbers = {
        "C": (moment.year // 100, 2),
        "d": (moment.day, 2),
        "e": (moment.day, 2),
        "g": (week_year % 100, 2),
        "G": (week_year, 1),
        "H": (moment.hour, 2),
        "I": (hour, 2),
        "j": (day, 3),
        "k": (moment.hour, 2),
        "l": (hour, 2),
        "m": (moment.month, 2),
        "M": (moment.minute, 2),
        "s": (int(moment.timestamp()), 1),
        "S": (moment.second, 2),
        "u": (weekday + 1, 1),
        "U": ((day + 6 - (weekday + 1) % 7) // 7, 2),
        "V": (week, 2),
        "w": ((weekday + 1) % 7, 1),
        "W": ((day + 6 - weekday) // 7, 2),
        "y": (moment.year % 100, 2),
        "Y": (moment.year, 1),
    }
    if letter in numbers:
        number, width = numbers[letter]
        blank = flag == "_" or (letter in "ekl" and flag != "0")
        return str(number).rjust(0 if flag == "-" else width, " " if blank else "0")
    month, half = _MONTHS[moment.month - 1], "AM" if moment.hour < 12 else "PM"
    words = {"a": _DAYS[weekday][:3], "A": _DAYS[weekday], "b": month[:3], "B": month, "h": month[:3], "p": half}
    words |= {
        "P": half.lower(),
        "z": moment.strftime("%z")[:5],
        "Z": moment.tzname() or "",
        "n": "\n",
        "t": "\t",
        "%": "%",
    }
    text = _expand(_COMPOSITES[letter], moment) if letter in _COMPOSITES else words.get(letter, match[0])
    return text.upper() if flag == "^" else text
