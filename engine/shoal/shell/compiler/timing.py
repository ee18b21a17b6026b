"""The reserved word `time`."""

from __future__ import annotations

import re
from time import monotonic, thread_time

from shoal.shell.interpreter import Action, Shell
from shoal.shell.variables.reading import get

_DEFAULT = "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS"
_PORTABLE = "real %2R\nuser %2U\nsys %2S"


def timed(action: Action, portable: bool) -> Action:
    def run(shell: Shell) -> int:
        began, used = monotonic(), thread_time()
        try:
            return action(shell)
        finally:
            template = _PORTABLE if portable else get(shell, "TIMEFORMAT")
            if template != "" and shell.call.stopped is None:
                times = {"R": monotonic() - began, "U": thread_time() - used, "S": 0.0}
                shell.process.complain(format_times((template or _DEFAULT)[:4096], times))

    return run


def format_times(template: str, times: dict[str, float]) -> str:
    def field(match: re.Match[str]) -> str:
        if match[0] in ("%%", "%P"):
            return "%" if match[0] == "%%" else f"{100 * times['U'] / (times['R'] or 1):.2f}"
        places = min(int(match[1] or 3), 3)
        seconds = int(times[match[3]] * 10**places) / 10**places
        return f"{int(seconds // 60)}m{seconds % 60:.{places}f}s" if match[2] else f"{seconds:.{places}f}"

    return re.sub(r"%%|%P|%([0-9])?(l)?([RUS])", field, template)
