"""The builtins' counterparts in /usr/bin, which `xargs`, `find -exec` and `env` run."""

from typing import Annotated

from shoal.commands.declaration import declare
from shoal.commands.kit.commands import Operands, command
from shoal.commands.kit.errors import Failure, UsageError, say, warn
from shoal.commands.kit.options import Option
from shoal.commands.posix import signals
from shoal.commands.posix.conditions import Expression, Malformed
from shoal.commands.posix.echo import echo_text
from shoal.commands.posix.printf import Printer
from shoal.kernel import Process
from shoal.text.codec import encode
from shoal.text.escapes import ARGUMENT


@declare("true", "neutral")
def true(process: Process) -> int:
    """Do nothing, and succeed."""
    return 0


@declare("false", "neutral")
def false(process: Process) -> int:
    """Do nothing, and fail."""
    return 1


@command("echo", "Print the arguments.", "[-neE] [STRING]...", raw=True, effect="neutral")
def echo(process: Process, words: Operands) -> int:
    process.afford(2 * sum(map(len, words)))
    process.write(1, encode(echo_text(words, False, process.tick, ARGUMENT)))
    return 0


@command(
    "printf", "Print the arguments under the control of a format.", "FORMAT [ARGUMENT]...", raw=True, effect="depends"
)
def printf(process: Process, words: Operands) -> int:
    if words[:1] == ["--"]:
        words = words[1:]
    if not words:
        raise UsageError("missing operand")

    def complain(message: str) -> None:
        warn(process, message)

    return Printer(process, lambda text: process.write(1, encode(text)), complain).run(words[0], words[1:])


@declare("test", "depends")
def test(process: Process) -> int:
    """Check files and compare values."""
    return _evaluate(process, list(process.argv[1:]))


@command("[", "Check files and compare values.", "EXPRESSION ]", raw=True, trouble=2, effect="depends")
def bracket(process: Process, words: Operands) -> int:
    if words[-1:] != ["]"]:
        raise Failure("missing ‘]’")
    return _evaluate(process, words[:-1])


def _evaluate(process: Process, words: list[str]) -> int:
    try:
        return 0 if Expression(process, words, None).evaluate() else 1
    except Malformed as problem:
        warn(process, str(problem))
        return 2


@command("pwd", "Print the working directory.", "[-L | -P]", effect="reads")
def pwd(
    process: Process,
    words: Operands,
    logical: Annotated[bool, Option("-L", "--logical"), Option("-P", "--physical", const=False)] = False,
) -> int:
    named = process.env.get("PWD", "")
    inode = process.fs.probe(named) if logical and named.startswith("/") else None
    say(process, named if inode is not None and inode.node is process.folder else process.cwd)
    return 0


@command(
    "kill",
    "Send a signal to processes.",
    "[-s SIGNAL | -SIGNAL] PID... | -l [SIGNAL]...",
    raw=True,
    effect="changes",
    destroys=True,
)
def kill(process: Process, words: Operands) -> int:
    def complain(message: str) -> None:
        warn(process, message)

    status = signals.kill(process, words, complain, lambda job: None)
    if status is None:
        raise UsageError("missing operand")
    return status
