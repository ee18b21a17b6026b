"""tput."""

from collections import deque
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, Source, UsageError, command, decode, encode, natural, say
from shoal.commands.system.terminals import EVERY_CAPABILITY, TERMINALS, Terminal
from shoal.kernel import Process

_SIZES = {"cols": ("COLUMNS", 80), "lines": ("LINES", 24)}
_LONGEST_LINE = 4096


@command(
    "tput",
    "Print what a terminal needs in order to do something.",
    "[OPTION]... CAPABILITY [PARAMETER]...",
    effect="reads",
    trouble=2,
    short="V",
)
def tput(
    process: Process,
    operands: Operands,
    kind: Annotated[str, Option("-T", help="the terminal, instead of $TERM")] = "",
    piped: Annotated[bool, Option("-S", help="read the capabilities from standard input")] = False,
    keep_scrollback: Annotated[bool, Option("-x")] = False,
) -> int:
    """It knows ansi, dumb, linux, vt100, and xterm, screen and tmux with or without -256color."""
    name = kind or process.env.get("TERM")
    if not name:
        raise Failure("No value for $TERM and no -T specified")
    if name not in TERMINALS:
        raise Failure(f'unknown terminal "{name}"', 3)
    long_name, described = TERMINALS[name]
    terminal = {**described, "longname": long_name}
    for capability, (variable, usual) in _SIZES.items():
        given = "" if kind else process.env.get(variable, "")
        terminal[capability] = (given.isascii() and given.isdigit() and natural(given)) or usual
    if "E3" in terminal and not keep_scrollback:
        terminal["clear"] = f"{terminal['clear']}{terminal['E3']}"
    if piped:
        lines = (decode(line[:_LONGEST_LINE]).split() for line in Source(process, "-").lines())
        failures = sum(_perform(process, terminal, deque(words)) for words in lines)
        return failures and min(4 + failures, 255)
    if not operands:
        raise UsageError("missing capability")
    return _perform(process, terminal, deque(operands))


def _perform(process: Process, terminal: Terminal, words: deque[str]) -> int:
    """Returns 1 at the first capability that the terminal lacks."""
    process.tick()
    while words:
        name = words.popleft()
        if name in ("init", "reset"):
            raise Failure("terminal attributes: No such device or address", 10)
        if name not in EVERY_CAPABILITY and name not in terminal:
            raise Failure(f"unknown terminfo capability '{name}'", 4)
        value = terminal.get(name, -1 if type(EVERY_CAPABILITY.get(name)) is int else False)
        if isinstance(value, bool):
            if not value:
                return 2 if name == "clear" else 1
        elif isinstance(value, int):
            say(process, str(value))
        else:
            count = value.count("{") if isinstance(value, str) else 1
            numbers = [natural(words.popleft()) for _ in range(count) if words and _is_number(words[0])]
            if count and not numbers:
                raise Failure(f"{name} needs a number")
            first, second = (*numbers, 0, 0)[:2]
            text = value.format(first, row=first + 1, column=second + 1) if isinstance(value, str) else value(first)
            process.stdout.write(encode(text))
    return 0


def _is_number(word: str) -> bool:
    return word.isascii() and word.isdigit()
