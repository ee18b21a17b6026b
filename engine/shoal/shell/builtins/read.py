"""`read` and `mapfile`."""

from __future__ import annotations

import re
from time import monotonic

from shoal.commands.posix.conditions import parse_integer
from shoal.kernel import Stream
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinError
from shoal.shell.expansion.fields import Separators, separators_for
from shoal.shell.expansion.pieces import FIELD_COST
from shoal.shell.interpreter import Shell
from shoal.shell.variables import assigning, reading
from shoal.shell.variables.subscripts import Subscript, split_reference
from shoal.shell.variables.table import ASSOCIATIVE, is_name
from shoal.text.codec import decode, encode
from shoal.text.pacing import paced, split

_TIMED_OUT = 142
_UNLIMITED = 1 << 62
# While a line is split, an escaped separator is moved to a private plane of Unicode, where it separates nothing.
_ESCAPED = 0x100000


class _Timeout(Exception):
    pass


def _stream(shell: Shell, options: dict[str, str]) -> Stream:
    fd = parse_integer(options.get("u", "0"))
    if fd is None or fd < 0:
        raise BuiltinError(f"{options['u']}: invalid file descriptor specification")
    if fd not in shell.process.fds and "u" in options:
        raise BuiltinError(f"{fd}: invalid file descriptor: Bad file descriptor")
    return shell.process.stream(fd)


def delimiter_of(options: dict[str, str]) -> bytes:
    return encode(options.get("d", "\n"))[:1] or b"\0"


def _count(options: dict[str, str], letter: str, default: int, problem: str) -> int:
    count = parse_integer(options[letter]) if letter in options else default
    if count is None or count < 0:
        raise BuiltinError(f"{options[letter]}: {problem}")
    return count


class _Input:
    """Takes one record from a stream, and not a byte more."""

    def __init__(self, shell: Shell, stream: Stream, options: dict[str, str]) -> None:
        self.data = bytearray()
        self._shell = shell
        self._stream = stream
        self._raw = "r" in options
        self._delimiter = None if "N" in options else delimiter_of(options)
        self._wanted = _count(options, "N" if "N" in options else "n", _UNLIMITED, "invalid number")
        self.timeout = None
        text = options.get("t", reading.get(shell, "TMOUT") or None)
        if text is not None and re.fullmatch(r"\+?[0-9]{0,18}(\.[0-9]*)?", text):
            self.timeout = float("0" + text.lstrip("+")) if "t" in options else float("0" + text.lstrip("+")) or None
        elif "t" in options:
            raise BuiltinError(f"{text}: invalid timeout specification")
        self._deadline = None if self.timeout is None else monotonic() + self.timeout

    def _take(self, limit: int) -> bytes:
        process = self._shell.process
        process.tick()
        if taken := self._shell.unread:
            self._shell.unread = b""
            return taken
        if self._deadline is not None:
            if monotonic() > self._deadline or not self._stream.ready(self._deadline - monotonic()):
                raise _Timeout
        process.afford(3 * len(self.data))
        file, limit = self._stream.file, min(limit, 1 << 18)
        return file.read(process, limit) if self._delimiter is None else file.readline(process, self._delimiter, limit)

    def fill(self) -> bool:
        """Read into `data`, keeping backslashes but for those that continue a line. False at the end of the input."""
        return self._fill_line() if self._wanted == _UNLIMITED else self._fill_counted()

    def _fill_line(self) -> bool:
        data = self.data
        while piece := self._take(_UNLIMITED):
            ends = piece[-1:] == self._delimiter
            data += (piece[:-1] if ends else piece).replace(b"\0", b"")
            if ends:
                if self._raw or not data.endswith(b"\\") or (len(data) - len(data.rstrip(b"\\"))) % 2 == 0:
                    return True
                if self._delimiter in (b"\n", b"\0"):
                    del data[-1]
                else:
                    data += piece[-1:]
        return False

    def _fill_counted(self) -> bool:
        count = 0
        escaped = False
        bytewise = reading.is_bytewise(self._shell)
        while count < self._wanted:
            char = self._take(1)
            if not char:
                return False
            if char == self._delimiter and not escaped:
                return True
            if char == b"\n" and escaped:
                del self.data[-1]
                escaped = False
            elif char != b"\0":
                self.data += char
                escaped = char == b"\\" and not self._raw and not escaped
                count += not escaped
                for _ in range(0 if bytewise else (char >= b"\xc2") + (char >= b"\xe0") + (char >= b"\xf0")):
                    self.data += self._take(1)
        return True


def read(shell: Shell, argv: list[str]) -> int:
    options, names = parse_options(argv, "ersa:d:i:n:N:p:t:u:")
    stream = _stream(shell, options)
    source = _Input(shell, stream, options)
    if source.timeout == 0:
        return 0 if stream.ready() else 1
    for name in [options["a"]] if "a" in options else names[:1]:
        if not is_name(name) and ("a" in options or split_reference(shell, name) is None):
            raise BuiltinError(f"`{name}': not a valid identifier")
    try:
        status = 0 if source.fill() else 1
    except _Timeout:
        status = _TIMED_OUT
    except OSError as problem:
        raise BuiltinError(f"read error: {options.get('u', 0)}: {problem.strerror}") from None
    line = decode(source.data)
    characters = "" if "N" in options or not (names or "a" in options) else reading.field_separators(shell)
    separators = separators_for(characters, shell.process)
    restore: dict[int, int] = {}
    if "r" not in options and "\\" in line:
        line = _unescape(shell, line, characters, restore)
    if "a" in options:
        fields = separators.split(shell, line)[1]
        _check_indexed(shell, options["a"])
        shell.drop_scratch()
        assigning.assign_strings(
            shell,
            options["a"],
            [field.translate(restore) for field in paced(shell.process, fields)] if restore else fields,
        )
        return status
    for name, field in zip(names or ["REPLY"], split_line(separators, line, len(names) or 1), strict=True):
        shell.process.tick()
        if not assigning.assign_reference(shell, name, field.translate(restore) if restore else field):
            raise BuiltinError(f"`{name}': not a valid identifier")
    return status


def _unescape(shell: Shell, line: str, separators: str, restore: dict[int, int]) -> str:
    def replace(match: re.Match[str]) -> str:
        shell.process.tick()
        char = match[1].strip("\n")
        if not char or char not in separators or char > "\uffff":
            return char
        restore[_ESCAPED + ord(char)] = ord(char)
        return chr(_ESCAPED + ord(char))

    shell.process.afford(2 * FIELD_COST * line.count("\\"))
    return re.sub(r"(?s)\\(.?)", replace, line)


def split_line(separators: Separators, line: str, count: int) -> list[str]:
    """Exactly `count` values, of which the last takes the rest of the line."""
    line = line.strip(separators.blanks)
    if count == 1 and not separators.others:
        return [line]
    if (
        not separators.others and " " in separators.blanks and line.isprintable() and line.isascii()
    ):  # Python too then splits only at spaces.
        fields = line.split(None, count - 1)
        return fields if len(fields) == count else fields + [""] * (count - len(fields))
    if not separators.blanks and len(separators.others) == 1:
        fields = line.split(separators.others, count)
        if len(fields) == count:
            return fields
    fields = separators.pattern().split(line, count)
    # A separator that ends the last field is dropped, unless more follows it.
    if len(fields) > count:
        if fields.pop():
            fields = separators.pattern().split(line, count - 1) if count > 1 else [line]
    return fields + [""] * (count - len(fields))


def _check_indexed(shell: Shell, name: str) -> None:
    variable = reading.resolve(shell, name)[2]
    if variable is not None and variable.flags & ASSOCIATIVE:
        raise BuiltinError(f"{name}: not an indexed array")


def mapfile(shell: Shell, argv: list[str]) -> int:
    options, operands = parse_options(argv, "d:n:O:s:tu:C:c:")
    name = operands[0] if operands else "MAPFILE"
    stream, delimiter = _stream(shell, options), delimiter_of(options)
    wanted = _count(options, "n", 0, "invalid line count") or _UNLIMITED
    skipped = _count(options, "s", 0, "invalid line count")
    origin = _count(options, "O", 0, "invalid array origin")
    quantum = _count(options, "c", 5000, "invalid callback quantum")
    if not quantum:
        raise BuiltinError("0: invalid callback quantum")
    if not is_name(name):
        raise BuiltinError(f"`{name}': not a valid identifier")
    _check_indexed(shell, name)
    assigning.assign_array(shell, name, [], "O" in options)
    try:
        if options.keys().isdisjoint("nOC"):
            lines = _all_lines(shell, stream.read_all(), delimiter, "t" in options)
            assigning.assign_array(shell, name, lines[skipped:])
            return 0
        count = -skipped
        while count < wanted and (data := stream.readline(delimiter)):
            count += 1
            if count > 0:
                line = _all_lines(shell, data, delimiter, "t" in options)[0]
                if "C" in options and count % quantum == 0:
                    _call_back(shell, options["C"], origin + count - 1, line)
                assigning.assign_to(shell, name, Subscript(str(origin + count - 1)), line)
    except OSError:
        pass  # bash takes an unreadable input for an empty one.
    return 0


def _all_lines(shell: Shell, data: bytes, delimiter: bytes, trimmed: bool) -> list[str]:
    shell.process.afford(3 * len(data) + 2 * FIELD_COST * data.count(delimiter))
    separator = decode(delimiter)
    lines = split(shell.process, decode(data), separator)
    last = lines.pop()
    if not trimmed and separator != "\0":
        lines = [line + separator for line in (lines if len(lines) < 99 else paced(shell.process, lines))]
    if last:
        lines.append(last)
    return (
        [line.partition("\0")[0] for line in paced(shell.process, lines)]
        if separator != "\0" and b"\0" in data
        else lines
    )


def _call_back(shell: Shell, callback: str, index: int, line: str) -> None:
    from shoal.shell.builtins.sourcing import eval_
    from shoal.text.quoting import single_quote

    eval_(shell, ["eval", "--", callback, str(index), single_quote(line)])
