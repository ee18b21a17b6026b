"""Command and process substitution."""

from __future__ import annotations

from collections.abc import Callable

from shoal.kernel import Collector, Stream, pipe
from shoal.shell import subshells
from shoal.shell.compiler.body import Body
from shoal.shell.compiler.pacing import paced
from shoal.shell.control import Abort, RedirectError
from shoal.shell.expansion.pieces import Text
from shoal.shell.interpreter import Shell
from shoal.shell.scripts import run_text
from shoal.text.codec import decode
from shoal_grammar import nodes


def _enter(shell: Shell, child: Shell) -> None:
    child.substitutions += 1
    if "errexit" in shell.options and "inherit_errexit" not in shell.options:
        child.options = shell.options - {"errexit"}


def _check_depth(shell: Shell) -> None:
    if shell.substitutions >= shell.call.ceilings.substitution_depth:
        raise shell.call.exceeded("substitution_depth")


def _reread(child: Shell, text: str) -> int:
    """Read a substitution afresh, to apply aliases or to report its syntax error."""
    return run_text(child, text, child.current.line, "command substitution")


def _lone_input(command: nodes.Command | None) -> nodes.Redirect | None:
    """The redirection of a command that is only `<file`, which in a substitution stands for the file's contents."""
    if isinstance(command, nodes.SimpleCommand) and not command.words and not command.assignments:
        if len(command.redirects) == 1 and command.redirects[0][:2] in (("<", None), ("<", 0)):
            return command.redirects[0]
    return None


def compile_command_substitution(node: nodes.CommandSubstitution) -> Callable[[Shell], str]:
    command = node.body
    if not node.text.strip(" \t\n"):
        return lambda shell: ""  # bash runs nothing, and so the status stays.
    if (redirect := _lone_input(command)) is not None:
        return _file_contents(redirect)
    compiled = None if command is None else Body(command)

    def substitute(shell: Shell) -> str:
        _check_depth(shell)
        process = shell.process
        collector = Collector(shell.call)
        child = shell.fork(process.fork({1: collector}))
        _enter(shell, child)
        if compiled is None or (shell.aliases and "expand_aliases" in shell.options):
            status = subshells.perform(child, lambda child: _reread(child, node.text))
        else:
            child.final = compiled.final
            status = subshells.perform(child, compiled.run)
        shell.status = shell.substituted = status
        return _as_value(shell, collector.collect(process))

    return substitute


def _file_contents(redirect: nodes.Redirect) -> Callable[[Shell], str]:
    """`$(<file)`."""
    use_file = _file_user(redirect)

    def read(shell: Shell) -> str:
        data: list[bytes] = []
        shell.status = shell.substituted = use_file(shell, lambda stream: data.append(stream.read_all()))
        return _as_value(shell, data.pop()) if data else ""

    return read


def _file_copy(redirect: nodes.Redirect) -> Callable[[Shell], int]:
    """`<(<file)`. The shell reads the file itself, so no policy on `cat` applies."""
    use_file = _file_user(redirect)

    def copy(stream: Stream, output: Stream) -> None:
        for chunk in stream.chunks():
            output.write(chunk)

    return lambda shell: use_file(shell, lambda stream: copy(stream, shell.process.stdout))


def _file_user(redirect: nodes.Redirect) -> Callable[[Shell, Callable[[Stream], None]], int]:
    """What opens the file, hands it over unless it is a folder, and gives the status."""
    target: Text | None = None

    def use_file(shell: Shell, use: Callable[[Stream], None]) -> int:
        nonlocal target
        target = target or paced(shell, lambda: shell.language.compile_target(redirect.target))
        try:
            with shell.process.fs.open(target(shell)) as stream:
                if not stream.stat().is_dir:
                    use(stream)
        except RedirectError as error:
            shell.complain(error.message)
        except OSError as error:
            shell.complain(f"{error.filename}: {error.strerror}")
        except Abort:
            pass
        else:
            return 0
        return 1

    return use_file


def _as_value(shell: Shell, data: bytes) -> str:
    if len(data) > 1024:
        shell.spend(len(data) * (1 if data.isascii() else 4))
        shell.process.afford(len(data))
    if b"\0" in data:
        shell.complain("warning: command substitution: ignored null byte in input")
        data = data.replace(b"\0", b"")
    return decode(data.rstrip(b"\n"))


def compile_process_substitution(node: nodes.ProcessSubstitution) -> Callable[[Shell], str]:
    body, redirect = Body(node.body), _lone_input(node.body)
    copy = None if redirect is None else _file_copy(redirect)

    def substitute(shell: Shell) -> str:
        from shoal.shell.jobs import jobs_of

        _check_depth(shell)
        process = shell.process
        fd = next((fd for fd in range(63, 9, -1) if fd not in process.fds), None) or process.free_fd(64)
        reader, writer = pipe(shell.call)
        ours, theirs = (reader, {1: writer}) if node.direction == "<" else (writer, {0: reader})
        child = shell.fork(process.fork({**dict.fromkeys(shell.passing), **theirs}))
        process.install(fd, ours)
        shell.passing += (fd,)
        child.substitutions += 1
        child.final = body.final
        has_aliases = shell.aliases and "expand_aliases" in shell.options
        subshells.start(shell, child, copy or ((lambda child: _reread(child, node.text)) if has_aliases else body.run))
        jobs_of(shell).remember(child.process)
        return f"/dev/fd/{fd}"

    return substitute
