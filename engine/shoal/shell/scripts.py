"""Runs script text statement by statement, for the top level, `eval`, `source` and traps alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shoal.kernel import Blocked
from shoal.shell.compiler.body import Body
from shoal.shell.control import Abort, ExitShell
from shoal_grammar import ParseError, TooComplex, statements
from shoal_grammar.nodes import Script, Statement

if TYPE_CHECKING:
    from shoal.shell.interpreter import Shell
    from shoal.shell.loader import Findings

_NEGLIGIBLE_WEIGHT = 1 << 16


def run_text(shell: Shell, text: str, line: int = 1, origin: str = "", is_all: bool = False) -> int:
    """`origin` is how a syntax error names the text: "-c", "eval" and so on. If it `is_all`, the shell ends with it."""
    if "\0" in text:
        text = text.replace("\0", "")
    status = reserved = 0
    process = shell.process
    try:
        extglob = "extglob" in shell.options
        loaded = shell.loader.load(process, text, line, extglob)
        if loaded.findings:
            shell.loader.admit(process, loaded.findings)
        if loaded.weight > _NEGLIGIBLE_WEIGHT:
            process.reserve(loaded.weight)
            reserved = loaded.weight
        position = 0
        for statement, body in loaded.steps:
            options = shell.options
            if (shell.aliases and "expand_aliases" in options) or (("extglob" in options) != extglob and "!(" in text):
                break
            if is_all and statement.end == len(text):
                shell.final = body.final
            status = run_statement(shell, statement, body, text, position)
            position, line = statement.end, statement.next_line
        else:
            if loaded.complete:
                return status
        return _run_singly(shell, text, position, line, origin, loaded.findings, status)
    except ParseError as error:
        return report_syntax_error(shell, error, origin)
    except Blocked as refusal:
        process.complain(str(refusal))
        return 126
    finally:
        if reserved:
            process.release(reserved)


def _run_singly(shell: Shell, text: str, position: int, line: int, origin: str, admitted: Findings, status: int) -> int:
    """Read each statement only once those before it have run, since they may change how it is read."""
    while True:
        try:
            statement = read_statement(shell, text, position, line)
        except ParseError as error:
            if error.resume is None or error.resume <= position or shell.subshells:
                raise
            report_syntax_error(shell, error, origin)
            status = shell.status = 1
            position, line = error.resume, error.line + 1
            continue
        if statement is None:
            return status
        admit_statement(shell, statement, admitted)
        status = run_statement(shell, statement, Body(statement.command), text, position)
        position, line = statement.end, statement.next_line


def read_statement(shell: Shell, text: str, start: int, line: int) -> Statement | None:
    reader = statements(
        text,
        start=start,
        line=line,
        extglob="extglob" in shell.options,
        aliases=shell.aliases if "expand_aliases" in shell.options else None,
        progress=shell.parse_progress,
    )
    shell.process.tick()
    return shell.deeper(lambda shell: next(reader, None))


def admit_statement(shell: Shell, statement: Statement, admitted: Findings) -> None:
    findings = shell.loader.screen(Script((statement,)), shell.process.tick)
    shell.loader.admit(shell.process, tuple(finding for finding in findings if finding not in admitted))


def run_statement(shell: Shell, statement: Statement, body: Body, text: str, start: int) -> int:
    for line, warning in statement.warnings:
        shell.process.complain(f"{shell.source_name()}: line {line}: {warning}")
    if shell.watched and "verbose" in shell.options:
        shell.process.complain(text[start : statement.end].removesuffix("\n"))
    if shell.watched and "noexec" in shell.options:
        return 0
    try:
        status = body.run(shell)
    except Abort as abort:
        if shell.subshells:
            raise
        status = shell.status = shell.statuses = abort.status
    if shell.watched and "onecmd" in shell.options and not shell.calls and shell.settings.invocation != "c":
        raise ExitShell(status)
    return status


def report_syntax_error(shell: Shell, error: ParseError, origin: str) -> int:
    place = f"{shell.source_name()}: {origin + ': ' if origin else ''}line {error.line}: "
    shell.process.complain(place + error.message)
    if error.excerpt is not None and not isinstance(error, TooComplex):
        shell.process.complain(f"{place}`{error.excerpt[:4096]}'")
    if origin == "eval" and "posix" in shell.options:
        raise ExitShell(2)
    return 2
