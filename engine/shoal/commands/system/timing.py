"""Commands about how long things run: sleep and timeout, and the wrappers nohup, nice and stdbuf."""

import math
from time import monotonic
from typing import Annotated

from shoal.commands.kit import Operands, Option, UsageError, check_operands, command, curly, duration, warn
from shoal.commands.kit.children import cannot_run
from shoal.commands.posix.signals import NAMES, signal_number
from shoal.kernel import Process
from shoal.kernel.interrupts import SIGCONT, SIGHUP, SIGKILL, SIGTERM


def _signal(text: str) -> int:
    if (number := signal_number(text)) is None:
        raise UsageError(f"{curly(text)}: invalid signal")
    return number


def _wait(process: Process, child: Process, seconds: float) -> int | None:
    """As `process.wait`, but by the script's own clock, which stands still while a guest is compiled."""
    call = process.call
    end = monotonic() + seconds - (call.deadline - call.timeout) if seconds else math.inf
    while (left := end + call.deadline - call.timeout - monotonic()) > 0 or call.clock_is_stopped:
        if (status := process.wait(child, max(left, 0.01 * bool(call.clock_is_stopped)))) is not None:
            return status
    return child.status


@command("sleep", "Pause for a time, in seconds or with a suffix of m, h or d.", "NUMBER[SUFFIX]...", effect="neutral")
def sleep(process: Process, operands: Operands) -> int:
    check_operands(operands, 1)
    process.sleep(sum(map(duration, operands)))
    return 0


@command(
    "timeout",
    "Run a command with a time limit.",
    "[OPTION]... DURATION COMMAND [ARG]...",
    trouble=125,
    permute=False,
    effect="depends",
)
def timeout(
    process: Process,
    operands: Operands,
    signal: Annotated[int, Option("-s", "--signal", parse=_signal)] = SIGTERM,
    kill_after: Annotated[float, Option("-k", "--kill-after", parse=duration)] = 0,
    preserve_status: Annotated[bool, Option("--preserve-status")] = False,
    foreground: Annotated[bool, Option("--foreground", help="do not signal the command's children")] = False,
    verbose: Annotated[bool, Option("-v", "--verbose")] = False,
) -> int:
    check_operands(operands, 2)
    seconds = duration(operands[0])
    try:
        child = process.spawn(operands[1:])
    except OSError as error:
        raise cannot_run(f"failed to run command {curly(operands[1])}", error) from None
    try:
        if (status := _wait(process, child, seconds)) is not None:
            return status
        for sent, patience in ((signal, kill_after or None), (SIGKILL, None)):
            if verbose:
                warn(process, f"sending signal {NAMES[sent]} to command {curly(operands[1])}")
            child.kill(sent, tree=not foreground)
            child.kill(SIGCONT, tree=not foreground)
            if (status := process.wait(child, patience)) is not None:
                break
        return (status or 0) if preserve_status or sent == SIGKILL else 124
    finally:
        if child.status is None:  # This process is being killed, which GNU's passes on.
            child.kill(SIGTERM, tree=not foreground)


@command(
    "nohup", "Run a command that ignores hangups.", "COMMAND [ARG]...", trouble=125, permute=False, effect="depends"
)
def nohup(process: Process, operands: Operands) -> int:
    process.set_signal(SIGHUP, "ignore")
    return _run(process, operands)


@command(
    "nice",
    "Run a command. A sandbox has no priorities.",
    "[OPTION] COMMAND [ARG]...",
    trouble=125,
    permute=False,
    inert="-n,-NUM,--adjustment=",
    effect="depends",
)
def nice(process: Process, operands: Operands) -> int:
    return _run(process, operands)


@command(
    "stdbuf",
    "Run a command. Buffering cannot be changed; grep, sed, awk, cut and tr never hold output back.",
    "OPTION... COMMAND [ARG]...",
    trouble=125,
    permute=False,
    inert="-i,--input= -o,--output= -e,--error=",
    effect="depends",
)
def stdbuf(process: Process, operands: Operands) -> int:
    return _run(process, operands)


def _run(process: Process, operands: list[str]) -> int:
    check_operands(operands, 1)
    try:
        return process.run(operands)
    except OSError as error:
        raise cannot_run(f"failed to run command {curly(operands[0])}", error) from None
