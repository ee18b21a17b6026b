"""The builtins' counterparts in /usr/bin, which `xargs`, `find -exec` and `env` run."""

from shoal.commands.kit.commands import Operands, command
from shoal.commands.kit.errors import Failure, UsageError, encode, say, warn
from shoal.commands.posix import signals
from shoal.commands.posix.conditions import Expression, Malformed
from shoal.commands.posix.echo import ARGUMENT, echo_text
from shoal.commands.posix.printf import Printer
from shoal.kernel import Process


def true(process: Process) -> int:
    """Do nothing, and succeed."""
    return 0


def false(process: Process) -> int:
    """Do nothing, and fail."""
    return 1


@command("echo", "Print the arguments.", "[-neE] [STRING]...", raw=True)
def echo(process: Process, words: Operands) -> int:
    process.afford(2 * sum(map(len, words)))
    process.write(1, encode(echo_text(words, False, process.tick, ARGUMENT)))
    return 0


@command("printf", "Print the arguments under the control of a format.", "FORMAT [ARGUMENT]...", raw=True)
def printf(process: Process, words: Operands) -> int:
    if words[:1] == ["--"]:
        words = words[1:]
    if not words:
        raise UsageError("missing operand")

    def complain(message: str) -> None:
        warn(process, message)

    return Printer(process, lambda text: process.write(1, encode(text)), complain).run(words[0], words[1:])


def test(process: Process) -> int:
    """Check files and compare values."""
    return _evaluate(process, list(process.argv[1:]))


@command("[", "Check files and compare values.", "EXPRESSION ]", raw=True, trouble=2)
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


@command("pwd", "Print the working directory.", "[-L | -P]", raw=True)
def pwd(process: Process, words: Operands) -> int:
    logical = False
    for word in words:
        if word in ("-L", "--logical", "-P", "--physical"):
            logical = word in ("-L", "--logical")
        elif word.startswith("-") and word != "--":
            raise UsageError(
                f"unrecognized option '{word}'" if word[1:2] == "-" else f"invalid option -- '{word[1:2]}'"
            )
    named = process.env.get("PWD", "")
    inode = process.fs.probe(named) if logical and named.startswith("/") else None
    say(process, named if inode is not None and inode.node is process.folder else process.cwd)
    return 0


@command("kill", "Send a signal to processes.", "[-s SIGNAL | -SIGNAL] PID... | -l [SIGNAL]...", raw=True)
def kill(process: Process, words: Operands) -> int:
    def complain(message: str) -> None:
        warn(process, message)

    status = signals.kill(process, words, complain, lambda job: None)
    if status is None:
        raise UsageError("missing operand")
    return status
