"""`printf`."""

from __future__ import annotations

from shoal.commands.posix.printf import Printer
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinError, BuiltinMisuse
from shoal.shell.interpreter import Shell
from shoal.shell.variables.assigning import assign_reference, assign_to
from shoal.shell.variables.reading import from_characters, get
from shoal.shell.variables.subscripts import split_reference


def printf(shell: Shell, argv: list[str]) -> int:
    target, operands = None, argv[1:]
    if operands and operands[0].startswith("-"):
        options, operands = parse_options(argv, "v:")
        if "v" in options and (target := split_reference(shell, options["v"])) is None:
            raise BuiltinError(f"`{options['v']}': not a valid identifier", 2)
    if not operands:
        raise BuiltinMisuse
    pieces: list[str] = []

    def collect(text: str) -> None:
        shell.spend(len(text))
        pieces.append(text)

    printer = Printer(
        shell.process, shell.write if target is None else collect, lambda text: shell.complain(f"printf: {text}")
    )
    printer.variable = lambda name: shell.variables.environment().get(name) if name == "TZ" else get(shell, name)
    printer.count_into = lambda name, count: assign_reference(shell, name, str(count))
    status = printer.run(operands[0], operands[1:])
    if target is not None:
        value = from_characters(shell.join(pieces).partition("\0")[0])
        pieces.clear()
        shell.drop_scratch()
        assign_to(shell, *target, value)
    return status
