"""Reads dates as GNU's `date -d` does: calendar dates, times, zones, weekdays and relative items, in any order."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from shoal.commands.kit.clock import DAYS, MONTHS, SECOND, moment_at, nanoseconds_of, zone_named
from shoal.commands.kit.errors import Failure

_ZONES = {"utc": 0, "ut": 0, "gmt": 0, "z": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "met": 1, "eet": 2}
_ZONES |= {"eest": 3, "msk": 3, "sgt": 8, "kst": 9, "jst": 9, "nzst": 12, "nzdt": 13, "ast": -4, "adt": -3, "est": -5}
_ZONES |= {"edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "akst": -9, "hst": -10}
_MINUTES_EAST = {name: hours * 60 for name, hours in _ZONES.items()} | {"ist": 330}
_UNITS = {
    "year": ("months", 12),
    "month": ("months", 1),
    "fortnight": ("days", 14),
    "week": ("days", 7),
    "day": ("days", 1),
}
_UNITS |= {"hour": ("seconds", 3600), "minute": ("seconds", 60), "min": ("seconds", 60)}
_UNITS |= {"second": ("seconds", 1), "sec": ("seconds", 1)}
_ORDINALS = {"last": -1, "this": 0, "next": 1, "first": 1} | {
    word: number
    for number, word in enumerate("third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split(), 3)
}
_DAY_WORDS = {"yesterday": -1, "today": 0, "now": 0, "tomorrow": 1}
_UNIT = f"(?:{'|'.join(_UNITS)})s?\\b"
_ORDINAL = "|".join(_ORDINALS)
_MONTH = "(" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS).lower() + r"|sept)(?![a-z])\.?"
_WEEKDAY = "(" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in DAYS).lower() + r"|tues|thurs?)\b\.?"
_OFFSET = r"([-+]) ?(\d{1,2})(?::?(\d\d))?(?!\d|[.,]\d)"
_YEAR = rf"(\d+)(?![:\d]| ?(?:[ap]m|{_UNIT}))"


class _Reading:
    """What the items so far have said. Each method takes the groups of its pattern in `_ITEMS`."""

    def __init__(self) -> None:
        self.fields: dict[str, int] = {}
        self.shift = {"months": 0, "days": 0, "seconds": 0, "nanoseconds": 0}
        self.shifted = False

    def _set(self, **values: int) -> None:
        if self.fields.keys() & values.keys():
            raise ValueError("said twice")
        self.fields.update(values)

    def date(self, year: str, month: str, day: str) -> None:
        number = int(month) if month.isdigit() else [name[:3].lower() for name in MONTHS].index(month[:3]) + 1
        self._set(month=number, day=int(day))
        if year:
            self._set(year=int(year) + (0 if len(year) != 2 else 2000 if int(year) < 69 else 1900))

    def time(self, hour: str, minute: str, second: str, fraction: str, half: str, *offset: str) -> None:
        if half and not 1 <= int(hour) <= 12:
            raise ValueError(hour)
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        self._set(
            hour=hours, minute=int(minute or 0), second=int(second or 0), nanosecond=int(fraction[:9].ljust(9, "0"))
        )
        if any(offset):
            self.zone("utc", *offset)

    def zone(self, name: str, sign: str, hours: str, minutes: str) -> None:
        self._set(offset=_MINUTES_EAST[name] + int(sign + "1") * (int(hours or 0) * 60 + int(minutes or 0)))

    def weekday(self, ordinal: str, name: str) -> None:
        self._set(weekday=[day[:3].lower() for day in DAYS].index(name[:3]), ordinal=_ORDINALS.get(ordinal, 0))

    def relative(self, amount: str, unit: str, ago: str) -> None:
        field, size = _UNITS[unit.removesuffix("s")]
        count = _ORDINALS[amount] if amount in _ORDINALS else int(amount.replace(" ", "") or 1)
        self.shift[field] += count * size * (-1 if ago == "ago" else 1)
        self.shifted = True

    def fraction(self, sign: str, whole: str, digits: str, ago: str) -> None:
        amount = int(whole + digits[:9].ljust(9, "0"))
        self.shift["nanoseconds"] += -amount if (sign == "-") != (ago == "ago") else amount
        self.shifted = True

    def number(self, digits: str) -> None:
        if "day" in self.fields and "year" not in self.fields and ("hour" in self.fields or len(digits) > 2):
            self._set(year=int(digits))
        elif len(digits) > 4:
            self.date(digits[:-4], digits[-4:-2], digits[-2:])
        else:
            self.time(*((digits, "") if len(digits) < 3 else (digits[:-2], digits[-2:])), "", "", "")

    def resolve(self, now: int, zone: tzinfo) -> int:
        fields, shift = self.fields, self.shift
        if "offset" in fields:
            zone = timezone(timedelta(minutes=fields["offset"]))
        moment = moment_at(now, zone)
        if "hour" in fields or "day" in fields or "weekday" in fields or not self.shifted:
            fields = {"hour": 0, "minute": 0, "second": 0, "nanosecond": 0, **fields}
        year, month, day, hour, minute, second = (
            fields.get(name, getattr(moment, name)) for name in ("year", "month", "day", "hour", "minute", "second")
        )
        moment = datetime(year, month, day, hour, minute, second, tzinfo=zone)
        if moment.astimezone(UTC).astimezone(zone).time() != moment.time():
            raise ValueError("the clocks skip that time")
        if "weekday" in fields and "day" not in fields:
            ahead, ordinal = (fields["weekday"] - moment.weekday()) % 7, fields["ordinal"]
            moment += timedelta(days=ahead + 7 * (ordinal - (ordinal > 0 and ahead != 0)))
        if shift["months"] or shift["days"]:
            # Days that overflow the month carry into the next, as in mktime.
            year, month = divmod(moment.year * 12 + moment.month - 1 + shift["months"], 12)
            moment = moment.replace(year, month + 1, 1) + timedelta(days=moment.day - 1 + shift["days"])
        return (
            nanoseconds_of(moment)
            + shift["seconds"] * SECOND
            + shift["nanoseconds"]
            + fields.get("nanosecond", now % SECOND)
        )


def _military(letter: str) -> tuple[str, str, str]:
    east = "abcdefghiklm".find(letter) + 1
    return "+" if east else "-", str(east or ord(letter) - ord("m")), ""


_ITEMS: list[tuple[str, Callable[..., None]]] = [
    (r"(\d+)-(\d\d?)-(\d\d?)(?:t(?=\d)|(?!\d))", _Reading.date),
    (r"(\d{4})(\d\d)(\d\d)t(?=\d)", _Reading.date),
    (r"(\d{4})/(\d\d?)/(\d\d?)", _Reading.date),
    (r"(\d\d?)/(\d\d?)(?:/(\d+))?", lambda reading, month, day, year: reading.date(year, month, day)),
    (rf"(\d\d?):(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)? ?(?:([ap])\.?m\b\.?|{_OFFSET})?", _Reading.time),
    (r"(\d\d?)()()() ?([ap])\.?m\b\.?", _Reading.time),
    (rf"(\d\d?)[ -]?{_MONTH}(?:[ -]?{_YEAR})?", lambda reading, day, month, year: reading.date(year, month, day)),
    (
        rf"{_MONTH}[ -]?(\d\d?)(?!\d)(?:(?:, ?|-){_YEAR})?",
        lambda reading, month, day, year: reading.date(year, month, day),
    ),
    (r"(?:([-+]) ?)?(\d+)[.,](\d+) ?sec(?:ond)?s?\b(?: (ago|hence)\b)?", _Reading.fraction),
    (rf"((?:[-+] ?)?\d+|{_ORDINAL})? ?({_UNIT})(?: (ago|hence)\b)?", _Reading.relative),
    (rf"({'|'.join(_DAY_WORDS)})\b", lambda reading, word: reading.relative(str(_DAY_WORDS[word]), "day", "")),
    (rf"(?:({_ORDINAL}) )?{_WEEKDAY},?", _Reading.weekday),
    (rf"({'|'.join(_MINUTES_EAST)})\b(?: ?{_OFFSET}(?! ?{_UNIT}))?", _Reading.zone),
    (r"(\d+)", _Reading.number),
    (r"([a-ik-y])\b\.?", lambda reading, letter: reading.zone("utc", *_military(letter))),
    (r"\([^()]*\)|[-+](?! ?\d)|j\b", lambda reading: None),
]


def parse_date(text: str, now: int, zone: tzinfo) -> int | None:
    """Nanoseconds since the epoch, or None if the text is no date."""
    if len(text) > 500:
        return None
    if named := re.match(r'\s*TZ="([^"]*)"', text):
        zone, text = zone_named(named[1]), text[named.end() :]
    text = " ".join(text.lower().split())
    if epoch := re.fullmatch(r"@ ?([-+]?\d+)(?:[.,](\d+))?", text, re.ASCII):
        return int(epoch[1] + (epoch[2] or "")[:9].ljust(9, "0"))
    reading = _Reading()
    try:
        while text:
            for pattern, take in _ITEMS:
                if found := re.match(pattern, text, re.ASCII):
                    take(reading, *found.groups(""))
                    text = text[found.end() :].lstrip()
                    break
            else:
                return None
        return reading.resolve(now, zone)
    except (ValueError, OverflowError, Failure):
        return None


def parse_stamp(text: str, now: int, zone: tzinfo) -> int | None:
    """[[CC]YY]MMDDhhmm[.ss], as `touch -t` takes it."""
    if not (found := re.fullmatch(r"(\d{4}|\d\d)??(\d\d)(\d\d)(\d\d)(\d\d)(?:\.(\d\d))?", text, re.ASCII)):
        return None
    year, month, day, hour, minute, second = found.groups("")
    return parse_date(f"{month}/{day}{year and '/'}{year} {hour}:{minute}:{second or 0}", now, zone)
