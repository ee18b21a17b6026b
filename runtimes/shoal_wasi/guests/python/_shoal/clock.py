"""The time zone and the alarm clock, which a WASI build leaves out of `time` and `signal`."""

import _signal  # type: ignore[import-not-found]
import os
import time

from .host import calls, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_YEAR = (365 * 24 + 6) * 3600
_SIGNALS = 32
ITIMER_REAL = 0
_interval = 0.0
_clock_info: "Any" = time.get_clock_info


def tzset() -> None:
    calls.set_zone(encode(os.environ.get("TZ", "UTC")))
    new_year = time.time() // _YEAR * _YEAR
    standard, summer = sorted(map(time.localtime, (new_year, new_year + _YEAR / 2)), key=lambda local: local.tm_gmtoff)
    vars(time).update(
        timezone=-standard.tm_gmtoff,
        altzone=-summer.tm_gmtoff,
        daylight=int(standard.tm_gmtoff != summer.tm_gmtoff),
        tzname=(standard.tm_zone, summer.tm_zone),
    )


def setitimer(which: int, seconds: float, interval: float = 0.0) -> tuple[float, float]:
    global _interval
    if which != ITIMER_REAL or seconds < 0 or interval < 0:
        raise OSError(22, "Invalid argument")
    left = bytearray(8)
    calls.alarm(int(seconds * 1e9), int(interval * 1e9), left)
    previous, _interval = _interval, interval
    return int.from_bytes(left, "little") / 1e9, previous


def alarm(seconds: int) -> int:
    left = setitimer(ITIMER_REAL, seconds)[0]
    return max(round(left), 1) if left else 0


def get_clock_info(name: str) -> object:
    if name != "thread_time":
        return _clock_info(name)
    info = _clock_info("process_time")
    vars(info)["implementation"] = "clock_gettime(CLOCK_THREAD_CPUTIME_ID)"
    return info


def install() -> None:
    vars(time)["get_clock_info"] = get_clock_info
    vars(time).update(tzset=tzset, thread_time=lambda: calls.thread_time() / 1e9, thread_time_ns=calls.thread_time)
    # Python retries an interrupted call whatever `siginterrupt` says. asyncio's signal handlers need both of these.
    vars(_signal).update(valid_signals=lambda: set(range(1, _SIGNALS)), siginterrupt=lambda signal, flag: None)
    vars(_signal).update(alarm=alarm, setitimer=setitimer, ITIMER_REAL=ITIMER_REAL, pause=lambda: calls.pause())
