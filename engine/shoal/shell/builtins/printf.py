"""`printf`."""

from __future__ import annotations

from shoal.commands.posix.printf import Printer, format_plainly
from shoal.shell import fast_paths
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinError, BuiltinMisuse
from shoal.shell.interpreter import Shell
from shoal.shell.variables.assigning import assign, assign_reference, assign_to
from shoal.shell.variables.reading import from_characters, get
from shoal.shell.variables.subscripts import split_reference
from shoal.shell.variables.table import is_name
from shoal.text.codec import encode


def printf(shell: Shell, argv: list[str]) -> int:
    if fast_paths.enabled and _print_plainly(shell, argv):
        return 0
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


def _print_plainly(shell: Shell, argv: list[str]) -> bool:
    """A fast path. If false, it has done nothing."""
    start = 3 if len(argv) > 3 and argv[1] == "-v" and is_name(argv[2]) else 1
    if (
        len(argv) == 1
        or argv[start].startswith("-")
        or (text := format_plainly(argv[start], argv[start + 1 :])) is None
    ):
        return False
    if start == 1:
        shell.process.write(1, encode(text))
    elif shell.scratch or "\0" in text:
        return False
    else:
        assign(shell, argv[2], from_characters(text))
    return True
