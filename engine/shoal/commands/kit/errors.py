"""How commands fail, and how they quote names in messages, both in GNU's words."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from shoal.kernel import Process
from shoal.text.codec import encode
from shoal.text.escapes import c_escape

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:@]_{}~#")
_LONGEST_SHOWN = 1 << 14  # four times the longest path


class Failure(Exception):
    """Ends the command with a message. Without a status, it takes the command's usual one for trouble."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class UsageError(Failure):
    """A failure that is followed by the advice to try --help."""


def say(process: Process, line: str) -> None:
    """Print one line on standard output."""
    process.stdout.write(encode(line + "\n"))


def tell(process: Process, text: str) -> None:
    """Write to standard error. Having nowhere to complain is not a further error."""
    try:
        process.stderr.write(encode(text))
    except OSError:
        pass


def warn(process: Process, message: str) -> int:
    """Print `name: message` on standard error. Returns 1, the status that usually goes with it."""
    tell(process, f"{process.argv[0].rpartition('/')[2]}: {message}\n")
    return 1


def reason(error: OSError) -> str:
    return error.strerror or os.strerror(error.errno or 0)


def _shown(text: str) -> str:
    """Quoting goes a character at a time, and a name that was read from a file can be of any length."""
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "..."


def quote(name: str) -> str:
    """A file name as the shell would read it back, always in quotes."""
    name = _shown(name)
    if name.isprintable():
        if "'" in name and not any(char in name for char in '"$`\\!'):
            return f'"{name}"'
        return "'" + name.replace("'", "'\\''") + "'"
    parts, escaping = ["'"], False
    for char in name:
        if char.isprintable() == escaping:
            parts.append("''" if escaping else "'$'")
            escaping = not escaping
        parts.append(c_escape(char) if escaping else "'\\''" if char == "'" else char)
    return "".join(parts) + "'"


def quote_if_needed(name: str) -> str:
    name = _shown(name)
    plain = all(char in _PLAIN or (char > "\x7f" and char.isprintable()) for char in name)
    return name if name and plain and name[0] not in "~#" else quote(name)


def curly(text: str) -> str:
    """A value, rather than a file name, as GNU's tools quote it in a UTF-8 locale."""
    return "‘" + "".join(char if char.isprintable() else c_escape(char) for char in _shown(text)) + "’"


def check_operands(operands: list[str], least: int, most: int | None = None, what: str = "operand") -> None:
    if len(operands) < least:
        raise UsageError(f"missing {what} after {curly(operands[-1])}" if operands else f"missing {what}")
    if most is not None and len(operands) > most:
        raise UsageError(f"extra operand {curly(operands[most])}")


@contextmanager
def failing_as(what: str, *names: str) -> Iterator[None]:
    """Words any OSError inside the block as `what: reason`, with the quoted names in place of each {}."""
    try:
        yield
    except OSError as error:
        raise Failure(f"{what.format(*map(quote, names))}: {reason(error)}") from None
