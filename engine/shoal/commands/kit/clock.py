"""Time zones and GNU's strftime, by the script's TZ and never the host's."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from shoal.commands.kit.errors import Failure
from shoal.kernel import Process
from shoal.text.caches import remembered

DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
MONTHS = "January February March April May June July August September October November December".split()
SECOND = 10**9
FULL_ISO = "%Y-%m-%d %H:%M:%S.%N %z"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DIRECTIVE = re.compile(r"%([-_0^#+]*)([0-9]*)[EO]?(:{0,3})(.)", re.DOTALL)
_COMPOSITES = {
    "c": "%a %b %e %T %Y",
    "D": "%m/%d/%y",
    "F": "%Y-%m-%d",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
    "T": "%H:%M:%S",
}
_COMPOSITES |= {"x": "%D", "X": "%T", "h": "%b", "n": "\n", "t": "\t"}


def zone_of(process: Process) -> tzinfo:
    return zone_named(process.env.get("TZ", "")[:100])


@remembered(32)
def zone_named(name: str) -> tzinfo:
    name = name.removeprefix(":")
    if name in ("", "UTC", "UTC0"):
        return UTC
    if re.fullmatch(r"[A-Za-z][\w+-]{0,30}(/[\w+-]{1,30}){0,2}", name, re.ASCII):
        from zoneinfo import ZoneInfo

        try:
            if name not in ("localtime", "posixrules"):  # Those would tell of the host.
                return ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            pass  # It may be a POSIX rule.
    if not (rule := re.match(r"([A-Za-z]{3,}|<[-+\w]+>)(?:([+-]?)(2[0-3]|[01]?[0-9])(?::([0-5][0-9]))?)?", name)):
        return UTC
    if "," in name and name.isascii() and name.isprintable() and (seasonal := _zone_by_rule(name)):
        return seasonal
    offset = timedelta(hours=int(rule[3] or 0), minutes=int(rule[4] or 0))
    return timezone(offset if rule[2] == "-" else -offset, rule[1].strip("<>"))


def _zone_by_rule(rule: str) -> tzinfo | None:
    """zoneinfo reads a POSIX rule only as the last line of a zone file, so this makes an otherwise empty one."""
    from io import BytesIO
    from struct import pack
    from zoneinfo import ZoneInfo

    table = pack(">5s15x6l6x4s", b"TZif2", 0, 0, 0, 0, 1, 4, b"UTC")
    try:
        zone = ZoneInfo.from_file(BytesIO(table * 2 + f"\n{rule}\n".encode()))
        for month in (1, 7):
            datetime(2000, month, 1, tzinfo=zone).utcoffset()  # An offset of a day or more only fails when it is used.
    except ValueError:
        return None
    return zone


def moment_at(nanoseconds: int, zone: tzinfo) -> datetime:
    try:
        return (_EPOCH + timedelta(seconds=nanoseconds // SECOND)).astimezone(zone)
    except (OverflowError, ValueError):
        raise Failure(f"time ‘{nanoseconds // SECOND}’ is out of range") from None


def nanoseconds_of(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(seconds=1) * SECOND


def _number(letter: str, moment: datetime) -> tuple[int, int] | None:
    """The value of a numeric directive, and its usual width."""
    if attribute := {"d": "day", "e": "day", "H": "hour", "k": "hour", "m": "month", "M": "minute", "S": "second"}.get(
        letter
    ):
        return getattr(moment, attribute), 2
    if letter not in "YyCIlsqjuwUWVGg":
        return None
    day, weekday = moment.timetuple().tm_yday, moment.weekday()
    week_year, week, _ = moment.isocalendar()
    return {
        "Y": (moment.year, 4),
        "y": (moment.year % 100, 2),
        "C": (moment.year // 100, 2),
        "I": ((moment.hour - 1) % 12 + 1, 2),
        "l": ((moment.hour - 1) % 12 + 1, 2),
        "s": (nanoseconds_of(moment) // SECOND, 1),
        "q": ((moment.month + 2) // 3, 1),
        "j": (day, 3),
        "u": (weekday + 1, 1),
        "w": ((weekday + 1) % 7, 1),
        "U": ((day + 6 - (weekday + 1) % 7) // 7, 2),
        "W": ((day + 6 - weekday) // 7, 2),
        "V": (week, 2),
        "G": (week_year, 4),
        "g": (week_year % 100, 2),
    }[letter]


def _offset(moment: datetime, colons: int) -> str:
    total = int((moment.utcoffset() or timedelta()).total_seconds())
    parts = [f"{part:02}" for part in (abs(total) // 3600, abs(total) // 60 % 60, abs(total) % 60)]
    kept = (2, 2, 3, 3 if total % 60 else 2 if total % 3600 else 1)[colons]
    return ("-" if total < 0 else "+") + (":" if colons else "").join(parts[:kept])


def _word(letter: str, moment: datetime) -> str | None:
    if letter in _COMPOSITES:
        return _expand(_COMPOSITES[letter], moment, 0)
    day, month, half = DAYS[moment.weekday()], MONTHS[moment.month - 1], "AM" if moment.hour < 12 else "PM"
    words = {"a": day[:3], "A": day, "b": month[:3], "B": month, "p": half, "P": half.lower(), "%": "%"}
    return moment.tzname() if letter == "Z" else words.get(letter)


def _expand(template: str, moment: datetime, nanoseconds: int) -> str:
    def directive(found: re.Match[str]) -> str:
        flags, width, colons, letter = found.groups()
        if len(width) > 3:
            raise Failure("a field of a time format can be at most 999 wide")
        padding = flags.replace("^", "").replace("#", "")[-1:]
        if letter == "z":
            return _offset(moment, len(colons))
        if letter == "N":
            return f"{nanoseconds:09}".ljust(int(width or 9), "0")[: int(width or 9)]
        if number := _number(letter, moment):
            text, size = str(number[0]), 0 if padding == "-" else int(width or number[1])
            return text.rjust(size) if padding == "_" or (letter in "ekl" and not padding) else text.zfill(size)
        if colons or (word := _word(letter, moment)) is None:
            return found[0]
        if "^" in flags or "#" in flags:
            word = word.lower() if "#" in flags and letter in "pZ" else word.upper()
        return word.rjust(int(width or 0) * (padding != "-"), "0" if padding == "0" else " ")

    return _DIRECTIVE.sub(directive, template)


def strftime(template: str, nanoseconds: int, zone: tzinfo) -> str:
    if len(template) > 1 << 14:
        raise Failure("time format is too long")
    return _expand(template, moment_at(nanoseconds, zone), nanoseconds % SECOND)
