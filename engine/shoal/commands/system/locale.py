"""locale. Only C and C.UTF-8 exist."""

from typing import Annotated

from shoal.commands.kit import Operands, Option, charset_of, command, say, warn
from shoal.kernel import Process

_CATEGORIES = [
    f"LC_{name}"
    for name in "CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT".split()
] + ["LC_IDENTIFICATION"]
_KEYWORDS: dict[str, dict[str, str | int]] = {
    "LC_NUMERIC": {"decimal_point": ".", "thousands_sep": "", "grouping": -1},
    "LC_TIME": {
        "abday": "Sun;Mon;Tue;Wed;Thu;Fri;Sat",
        "day": "Sunday;Monday;Tuesday;Wednesday;Thursday;Friday;Saturday",
        "abmon": "Jan;Feb;Mar;Apr;May;Jun;Jul;Aug;Sep;Oct;Nov;Dec",
        "mon": "January;February;March;April;May;June;July;August;September;October;November;December",
        "am_pm": "AM;PM",
        "d_t_fmt": "%a %b %e %H:%M:%S %Y",
        "d_fmt": "%m/%d/%y",
        "t_fmt": "%H:%M:%S",
        "t_fmt_ampm": "%I:%M:%S %p",
        "first_weekday": 1,
        "first_workday": 2,
        "date_fmt": "%a %b %e %H:%M:%S %Z %Y",
    },
    "LC_MONETARY": {
        **dict.fromkeys(("int_curr_symbol", "currency_symbol", "mon_decimal_point", "mon_thousands_sep"), ""),
        "mon_grouping": -1,
        **dict.fromkeys(("positive_sign", "negative_sign"), ""),
        **dict.fromkeys(("int_frac_digits", "frac_digits"), -1),
    },
    "LC_MESSAGES": {"yesexpr": "^[yY]", "noexpr": "^[nN]", "yesstr": "", "nostr": ""},
    "LC_PAPER": {"height": 297, "width": 210},
    "LC_MEASUREMENT": {"measurement": 1},
}


@command("locale", "Print the locale's settings.", "[OPTION]... [NAME]...", effect="reads", short="V")
def locale(
    process: Process,
    names: Operands,
    listing: Annotated[
        str,
        Option("-a", "--all-locales", const="C\nC.utf8\nPOSIX", help="list the locales"),
        Option("-m", "--charmaps", const="ANSI_X3.4-1968\nUTF-8", help="list the character sets"),
    ] = "",
    with_category: Annotated[bool, Option("-c", "--category-name")] = False,
    with_keyword: Annotated[bool, Option("-k", "--keyword-name")] = False,
) -> int:
    if listing or not names:
        say(process, listing or _settings(process))
        return 0
    utf8 = charset_of(process).utf8
    keywords = {"LC_CTYPE": {"ctype-mb-cur-max": 6 if utf8 else 1, "charmap": "UTF-8" if utf8 else "ANSI_X3.4-1968"}}
    known = {**keywords, **_KEYWORDS}
    status = 0
    for name in names:
        category = next((each for each, values in known.items() if name == each or name in values), None)
        if category is None:
            status = warn(process, f'unknown name "{name}"')
            continue
        if with_category:
            say(process, category)
        for keyword, value in known[category].items():
            if name in (category, keyword):
                quoted = f'"{value}"' if isinstance(value, str) else value
                say(process, f"{keyword}={quoted}" if with_keyword else str(value))
    return status


def _settings(process: Process) -> str:
    """A value that only follows from another is in quotes."""
    language, overall = process.env.get("LANG", ""), process.env.get("LC_ALL", "")
    lines = [f"LANG={language}", f"LANGUAGE={process.env.get('LANGUAGE', '')}"]
    for name in _CATEGORIES:
        own = None if overall else process.env.get(name)
        lines.append(f'{name}="{overall or language or "POSIX"}"' if own is None else f"{name}={own}")
    return "\n".join([*lines, f"LC_ALL={overall}"])
