"""Commands about the environment: env, printenv and envsubst."""

import re
from collections.abc import Sequence
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Source,
    UsageError,
    command,
    curly,
    decode,
    encode,
    quote,
    reason,
    write_pieces,
)
from shoal.commands.kit.children import cannot_run
from shoal.kernel import Process

_REFERENCE = r"\$(?:([A-Za-z_]\w*+)|\{([A-Za-z_]\w*+)\})"


def _split_string(words: list[str]) -> list[str]:
    """Expand -S, which lets a `#!` line hold several arguments."""
    first = words[0] if words else ""
    if not first.startswith(("-S", "--split-string")):
        return words
    from shlex import split

    attached = first[2:] if first[1] == "S" else first.partition("=")[2]
    text, rest = (attached, words[1:]) if attached else ("".join(words[1:2]), words[2:])
    try:
        return split(text, comments=True) + rest
    except ValueError:
        raise Failure("no terminating quote in -S string") from None


@command(
    "env",
    "Run a command in a changed environment, or print the environment.",
    "[OPTION]... [NAME=VALUE]... [COMMAND [ARG]...]",
    trouble=125,
    permute=False,
    rewrite=_split_string,
    effect="depends",
)
def env(
    process: Process,
    words: Operands,
    ignore_environment: Annotated[bool, Option("-i", "--ignore-environment")] = False,
    unset: Annotated[Sequence[str], Option("-u", "--unset")] = (),
    folder: Annotated[str | None, Option("-C", "--chdir")] = None,
    end: Annotated[str, Option("-0", "--null", const="\0", help="end each variable with NUL")] = "\n",
) -> int:
    """As the first option, -S STRING splits STRING into arguments."""
    if words[:1] == ["-"]:
        ignore_environment, words = True, words[1:]
    variables = {} if ignore_environment else dict(process.env)
    for name in unset:
        if "=" in name or not name:
            raise Failure(f"cannot unset {curly(name)}: Invalid argument")
        variables.pop(name, None)
    while words and "=" in words[0]:
        name, _, value = words.pop(0).partition("=")
        variables[name] = value
    if not words:
        if folder is not None:
            raise UsageError("must specify command with --chdir (-C)")
        write_pieces(process.stdout, (encode(f"{name}={value}{end}") for name, value in variables.items()))
        return 0
    try:
        if folder is not None:
            process.fs.chdir(folder)
    except OSError as error:
        raise Failure(f"cannot change directory to {quote(folder or '')}: {reason(error)}") from None
    try:
        return process.run(words, env=variables)
    except OSError as error:
        raise cannot_run(curly(words[0]), error) from None


@command("printenv", "Print environment variables.", "[OPTION]... [NAME]...", trouble=2, permute=False, effect="reads")
def printenv(
    process: Process,
    names: Operands,
    end: Annotated[str, Option("-0", "--null", const="\0", help="end each variable with NUL")] = "\n",
) -> int:
    env = process.env
    lines = [env[name] for name in names if name in env] if names else [f"{name}={env[name]}" for name in env]
    write_pieces(process.stdout, (encode(line + end) for line in lines))
    return int(len(lines) < len(names))


@command(
    "envsubst",
    "Replace $NAME and ${NAME} in standard input with the variables' values.",
    "[OPTION] [SHELL-FORMAT]",
    effect="reads",
)
def envsubst(
    process: Process,
    operands: Operands,
    list_variables: Annotated[bool, Option("-v", "--variables")] = False,
) -> int:
    if len(operands) > 1 or (list_variables and not operands):
        raise Failure("too many arguments" if operands else "missing arguments")
    reference = re.compile(_REFERENCE, re.ASCII)
    named = [found[1] or found[2] for found in reference.finditer(operands[0])] if operands else None
    if list_variables:
        write_pieces(process.stdout, (encode(name + "\n") for name in named or ()))
        return 0
    allowed, longest = set(named or ()), max(map(len, process.env.values()), default=0)

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return process.env.get(name, "") if named is None or name in allowed else found[0]

    for block in Source(process, "-").blocks(size=1 << 14):
        process.afford(block.count(b"$") * (longest + 64))
        process.stdout.write(encode(reference.sub(value, decode(block))))
    return 0
