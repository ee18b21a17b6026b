"""`help`, and the usage lines of the builtins."""

from __future__ import annotations

from shoal.kernel.system import PATH
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.builtins.topics import TOPICS, help_text, synopsis
from shoal.shell.control import BuiltinError
from shoal.shell.dispatch import run_program
from shoal.shell.interpreter import Shell
from shoal.shell.variables.specials import MACHINE, VERSION
from shoal.text.globs import compile_glob


def help_(shell: Shell, argv: list[str]) -> int:
    options, patterns = parse_options(argv, "dms")
    if not patterns:
        shell.write(f"GNU bash, version {VERSION} ({MACHINE})\nThe builtins are below; `help name' describes one.\n\n")
        shell.write("".join(f" {synopsis(name)}\n" for name in TOPICS) + "\n")
        return run_program(shell, ["help"], PATH)
    names = []
    for pattern in patterns:
        glob = compile_glob(pattern + "*", budget=shell.process)
        names += [pattern] if pattern in TOPICS else [name for name in TOPICS if glob.matches(name, shell.process)]
    if not names and patterns[-1] in shell.process.kernel.programs:
        return run_program(shell, ["help", *patterns], PATH)
    if not names:
        raise BuiltinError(f"no help topics match `{patterns[-1]}'.")
    for name in names:
        summary = f"{name} - {TOPICS[name][1]}\n"
        if "m" in options:
            shell.write(f"NAME\n    {summary}\nSYNOPSIS\n    {synopsis(name)}\n")
        else:
            shell.write(
                summary if "d" in options else f"{name}: {synopsis(name)}\n" if "s" in options else help_text(name)
            )
    return 0
