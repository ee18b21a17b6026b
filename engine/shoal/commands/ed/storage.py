"""What ed reads and writes: files, and the commands that `!` puts in their place."""

from __future__ import annotations

import re
from collections.abc import Iterable

from shoal.commands.ed.buffer import Mistake
from shoal.commands.ed.syntax import Cursor
from shoal.commands.kit import charset_of, reason, say, tell
from shoal.kernel import Preloaded, Process
from shoal.kernel.pipes import Collector
from shoal.text.pacing import split


class Storage:
    """`name` is the default file."""

    def __init__(self, process: Process, *, quiet: bool, restricted: bool, strips_returns: bool) -> None:
        self._process, self._charset = process, charset_of(process)
        self._quiet, self._restricted, self._strips_returns = quiet, restricted, strips_returns
        self.name = ""
        self._last_command: str | None = None

    def report(self, message: object) -> None:
        if not self._quiet:
            say(self._process, str(message))

    def operand(self, cursor: Cursor) -> str:
        """A file's name, or `!` and a command. It is empty only if there is no default."""
        if cursor.peek() not in ("", " ", "\t"):
            raise Mistake("Unexpected command suffix")
        cursor.skip_blanks()
        if cursor.accept("!"):
            return "!" + self.command(cursor.rest())
        if not (name := self._charset.to_argument(cursor.rest()) or self.name):
            raise Mistake("No current filename")
        return self.allowed(name)

    def allowed(self, name: str) -> str:
        if self._restricted and (name.startswith("!") or "/" in name or name == ".."):
            raise Mistake("Shell access restricted" if name.startswith("!") else "Directory access restricted")
        return name

    def command(self, text: str) -> str:
        """With the default file for `%`, and the last command for a `!` at its start. Such a one is shown."""
        self.allowed("!")

        def expanded(found: re.Match[str]) -> str:
            self._process.afford(len(text) * len(self.name) // 2)
            if found[0] == "!" and self._last_command is None:
                raise Mistake("No previous command")
            if found[0] == "%" and not self.name:
                raise Mistake("No current filename")
            return {"!": self._last_command or "", "%": self.name, "\\%": "%"}[found[0]]

        text = self._charset.to_argument(text)
        self._last_command = command = re.sub(r"^!|\\?%", expanded, text)
        if command != text.replace("\\%", "%"):
            say(self._process, command)
        return command

    def run(self, command: str, fds: dict[int, Preloaded | Collector] | None = None) -> int:
        try:
            return self._process.run(["/bin/sh", "-c", command], fds=fds)
        except OSError:
            raise Mistake("Can't create shell process") from None

    def read(self, name: str) -> list[str]:
        process = self._process
        if name.startswith("!"):
            collector = Collector(process.call)
            status = self.run(name[1:], {1: collector})
            data = collector.collect(process)
            if status:
                raise self._failed(name, f"Exit status {status}", "Cannot close input file")
        else:
            try:
                data = process.fs.read_bytes(name)
            except OSError as error:
                raise self._failed(name, reason(error), "Cannot open input file") from None
        if self._strips_returns:
            data = data.replace(b"\r\n", b"\n")
        size = len(data)
        if data[-1:] not in (b"", b"\n") and b"\0" not in data:
            say(process, "Newline appended")
            size += 1
        self.report(size)
        process.afford(len(data) * (3 if data.isascii() else 10))
        return split(process, self._charset.decode(data.removesuffix(b"\n")), "\n") if data else []

    def write(self, name: str, texts: Iterable[str], append: bool) -> None:
        """All of it is made first, so that running out of memory leaves the file as it was."""
        process = self._process
        data = bytearray()
        for text in texts:
            data += self._charset.encode(text + "\n")
            process.afford(2 * len(data))
        try:
            if name.startswith("!"):
                if status := self.run(name[1:], {0: Preloaded(bytes(data), process.call)}):
                    raise self._failed(name, f"Exit status {status}", "Cannot close output file")
            elif append:
                with process.fs.open(name, "a") as stream:
                    stream.write(bytes(data))
            else:
                process.fs.write_bytes(name, bytes(data))
        except OSError as error:
            raise self._failed(name, reason(error), "Cannot open output file") from None
        self.report(len(data))

    def _failed(self, name: str, why: str, message: str) -> Mistake:
        tell(self._process, f"{name}: {why}\n")
        return Mistake(message)
