"""Expands a prompt string, for `PS4` and `${x@P}`."""

from __future__ import annotations

import re
from time import time

from shoal.kernel.system import HOST_NAME
from shoal.shell.expansion.dynamic import expand_as_template
from shoal.shell.interpreter import Shell
from shoal.shell.variables.reading import get
from shoal.text.codec import decode

_FIXED = {"a": "\a", "e": "\x1b", "n": "\n", "r": "\r", "v": "5.2", "V": "5.2.15", "l": "tty"}
_FIXED |= {"[": "", "]": "", "!": "1", "#": "1", "h": HOST_NAME, "H": HOST_NAME}
_TIMES = {"d": "%a %b %d", "t": "%H:%M:%S", "T": "%I:%M:%S", "@": "%I:%M %p", "A": "%H:%M"}


def expand_prompt(shell: Shell, text: str) -> str:
    expands = "promptvars" in shell.options

    def decode(match: re.Match[str]) -> str:
        shell.process.tick()
        value = _escape(shell, match[1])
        if value is None:
            return "\\" if match[1] == "\\" else match[0]
        shell.spend(64 * len(value))
        return re.sub(r"([$`\\])", r"\\\1", value) if expands else value

    shell.process.afford(64 * text.count("\\"))
    decoded = re.sub(r"(?s)\\([0-7]{3}|D\{[^}]{0,200}\}|.)", decode, text)
    return expand_as_template(shell, decoded) if expands else decoded


def _escape(shell: Shell, code: str) -> str | None:
    if code in _FIXED:
        return _FIXED[code]
    if len(code) == 3 and code.isdigit():
        return decode(bytes([int(code, 8) & 0xFF])).strip("\0")
    if code in _TIMES or code.startswith("D{"):
        from shoal.commands.posix.clock import format_time

        return format_time(_TIMES.get(code) or code[2:-1] or "%X", int(time()), get(shell, "TZ") or "")
    if code == "u":
        return shell.process.kernel.accounts.user_name(shell.process.user.uid)
    if code == "$":
        return "$" if shell.process.user.uid else "#"
    if code == "s":
        return shell.settings.name.rpartition("/")[2]
    if code == "j":
        return str(len(shell.jobs.table) if shell.jobs else 0)
    if code in "wW":
        folder = abbreviate_home(shell, get(shell, "PWD") or shell.cwd)
        return folder if code == "w" else folder.rpartition("/")[2] or "/"
    return None


def abbreviate_home(shell: Shell, path: str) -> str:
    home = get(shell, "HOME") or ""
    return "~" + path[len(home) :] if len(home) > 1 and (path + "/").startswith(home + "/") else path
