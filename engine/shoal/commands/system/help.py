"""Finding out what commands there are: help and which."""

from typing import Annotated

from shoal.commands.kit import Operands, Option, Utility, command, inside, say, warn
from shoal.commands.registry import describe
from shoal.kernel import Process


@command("help", "List the commands that exist, or explain some of them.", "[COMMAND]...", effect="reads")
def help_(process: Process, names: Operands) -> int:
    programs, status = process.kernel.programs, 0
    if not names:
        rows = "".join(f"\n  {name:<11} {describe(programs[name])}".rstrip() for name in sorted(programs))
        say(process, f"These commands exist, beside bash's builtins. `NAME --help` gives a command's options.\n{rows}")
    for name in names:
        if name not in programs:
            status = warn(process, f"no help topics match `{name}'.  Try `help'.")
        else:
            program = programs[name]
            say(process, program.help() if isinstance(program, Utility) else f"{name}: {describe(program)}")
    return status


@command(
    "which",
    "Print the file that a command's name would run.",
    "[OPTION]... NAME...",
    trouble=2,
    permute=False,
    effect="reads",
)
def which(
    process: Process,
    names: Operands,
    all_matches: Annotated[bool, Option("-a")] = False,
    silent: Annotated[bool, Option("-s")] = False,
) -> int:
    status = int(not names)
    for name in names:
        process.tick()
        folders = process.env.get("PATH", "").split(":") if all_matches and "/" not in name else [None]
        paths = [
            path
            for folder in folders
            if (path := process.which(name if folder is None else inside(folder or ".", name)))
        ]
        status |= not paths
        if paths and not silent:
            say(process, "\n".join(paths))
    return status
