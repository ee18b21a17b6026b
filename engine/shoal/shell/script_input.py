"""Running a script from standard input, which its own commands read too."""

from __future__ import annotations

from shoal.kernel import BLOCK, Blocked, OpenFile, Process
from shoal.shell.compiler.body import Body
from shoal.shell.interpreter import Shell
from shoal.shell.loader import Findings
from shoal.shell.scripts import admit_statement, read_statement, report_syntax_error, run_statement
from shoal.text.codec import decode, encode
from shoal_grammar import ParseError


class _ScriptInput(OpenFile):
    """Stdin, with what the shell has read ahead put back in front, so that a command reads on from its own line."""

    readable = True

    def __init__(self, file: OpenFile) -> None:
        self.file = file.hold()
        self.ahead = b""
        self.offset = 0

    def closed(self) -> None:
        self.file.drop()

    def read(self, process: Process, count: int) -> bytes:
        data = self.ahead[self.offset : self.offset + count]
        self.offset += len(data)
        return data or self.file.read(process, count)

    def readline(self, process: Process, delimiter: bytes, limit: int) -> bytes:
        if self.offset >= len(self.ahead):
            return self.file.readline(process, delimiter, limit)
        end = self.ahead.find(delimiter, self.offset) + 1 or len(self.ahead)
        return self.read(process, min(end - self.offset, limit))

    def ready(self, writing: bool) -> bool:
        return self.offset < len(self.ahead) or self.file.ready(writing)

    def channel(self) -> set[Process]:
        return self.file.channel()

    def read_ahead(self, process: Process) -> bool:
        """Take in all that has arrived, waiting for at least something. False at the end of the input."""
        chunks = [self.ahead[self.offset :]]
        size = len(chunks[0])
        while len(chunks) == 1 or (chunks[-1] and self.file.ready(False)):
            process.tick()
            chunks.append(self.file.read(process, BLOCK))
            size += len(chunks[-1])
            process.afford(3 * size)
            if size > process.call.ceilings.script_bytes:
                raise process.call.exceeded("script_bytes")
        process.release(len(self.ahead))
        process.reserve(size)
        self.ahead, self.offset = b"".join(chunks).replace(b"\0", b""), 0
        return bool(chunks[-1])


def run_stdin(shell: Shell) -> int:
    process = shell.process
    if 0 not in process.fds or not process.fds[0].readable:
        return 0
    source = _ScriptInput(process.fds[0])
    process.install(0, source.hold())
    shell.settings = shell.settings._replace(stdin=source)
    line, more = 1, True
    try:
        while more:
            more = source.read_ahead(process)
            end = source.ahead.rfind(b"\n") + 1 if more else len(source.ahead)
            line = _run_available(shell, source, end, line, more)
    except ParseError as error:
        return report_syntax_error(shell, error, "")
    except Blocked as refusal:
        process.complain(str(refusal))
        return 126
    finally:
        source.drop()
    return shell.status


def _run_available(shell: Shell, source: _ScriptInput, end: int, line: int, more: bool) -> int:
    """Run the whole statements that have been read ahead, and give the line after them."""
    text = decode(source.ahead[:end])
    admitted: Findings = shell.loader.load(shell.process, text, line, "extglob" in shell.options).findings
    shell.loader.admit(shell.process, admitted)
    position = 0
    while True:
        try:
            statement = read_statement(shell, text, position, line)
        except ParseError as error:
            if more and error.incomplete:
                return line
            raise
        if statement is None:
            return line
        if more and statement.end == len(text) and (statement.warnings or text.endswith("\\\n")):
            return line
        admit_statement(shell, statement, admitted)
        source.offset = offset = source.offset + len(encode(text[position : statement.end]))
        shell.status = run_statement(shell, statement, Body(statement.command), text, position)
        position = statement.end + len(decode(source.ahead[offset : source.offset]))
        line = statement.next_line
