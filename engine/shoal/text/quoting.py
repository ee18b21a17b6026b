"""The ways in which bash quotes a value so that it can be read back."""

import re

from shoal.text.budget import Budget
from shoal.text.escapes import c_escape
from shoal.text.pacing import mapped

_METACHARACTERS = (*" \t\n'\"\\|&;()<>!{}*[?]^$`", "=~", ":~")

# How many bytes of memory quoting one character can take at the worst.
GROWTH = 8


def _is_printable(text: str) -> bool:
    """Python counts wide spaces and joiners as unprintable; the C library does not."""
    return text.isprintable() or not re.search("[\0-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029]", text)


def backslashed(text: str, characters: str) -> str:
    """Put a backslash before each backslash and each of `characters`. On long text this far outruns `translate`."""
    for char in "\\" + characters:
        if char in text:
            text = text.replace(char, "\\" + char)
    return text


def single_quote(text: str) -> str:
    return "\\'" if text == "'" else "'" + text.replace("'", "'\\''") + "'"


def _has_metacharacter(text: str) -> bool:
    return not text.isalnum() and (text.startswith(("#", "~")) or any(map(text.__contains__, _METACHARACTERS)))


def _c_escaped(text: str) -> str:
    escapes = {ord(char): c_escape(char) for char in set(text) if not _is_printable(char)}
    escapes |= {0x1B: "\\E", ord("\\"): "\\\\", ord("'"): "\\'"}
    return text.translate(escapes)


def ansi_c_quote(text: str, budget: Budget | None = None) -> str:
    return f"$'{mapped(budget, text, _c_escaped)}'"


def backslash_quote(text: str, budget: Budget | None = None) -> str:
    """As `printf %q`."""
    if not text:
        return "''"
    if not _is_printable(text):
        return ansi_c_quote(text, budget)
    quoted = mapped(budget, text, lambda part: backslashed(part, " \t\n'\"|&;()<>!{}*[?]^$`,"))
    quoted = quoted.replace("=~", "=\\~").replace(":~", ":\\~")
    return "\\" + quoted if quoted[0] in "#~" else quoted


def reusable_quote(text: str, budget: Budget | None = None) -> str:
    """As `${name@Q}`."""
    return single_quote(text) if _is_printable(text) else ansi_c_quote(text, budget)


def printable(name: str) -> str:
    """A name as an error message shows it."""
    return name if len(name) > 4096 or _is_printable(name) else ansi_c_quote(name)


def double_quote(text: str, budget: Budget | None = None) -> str:
    """As `declare -p`."""
    return '"' + backslashed(text, '"$`') + '"' if _is_printable(text) else ansi_c_quote(text, budget)


def needs_quotes(text: str) -> bool:
    return _has_metacharacter(text) or not _is_printable(text)


def trace_quote(text: str, budget: Budget | None = None) -> str:
    """As `set -x`, which prefers single quotes even around a newline."""
    if not text or _has_metacharacter(text):
        return single_quote(text)
    return text if _is_printable(text) else ansi_c_quote(text, budget)
