"""`alias` and `unalias`."""

from __future__ import annotations

from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinMisuse
from shoal.shell.interpreter import Shell
from shoal.text.quoting import single_quote


def alias_text(shell: Shell, name: str, reusable: bool = False) -> str:
    command = "" if "posix" in shell.options and not reusable else "alias -- " if name.startswith("-") else "alias "
    return f"{command}{name}={single_quote(shell.aliases[name])}\n"


def alias(shell: Shell, argv: list[str]) -> int:
    options, operands = parse_options(argv, "p")
    status = 0
    for name in sorted(shell.aliases) if options or not operands else ():
        shell.write(alias_text(shell, name, bool(options)))
    for operand in operands:
        shell.process.tick()
        name, equals, value = operand.partition("=")
        if equals and name:
            if any(char in name for char in " \t\n/$`'\"\\;&|()<>"):
                shell.complain(f"alias: `{name}': invalid alias name")
                status = 1
            else:
                shell.set_alias(name, value)
        elif operand in shell.aliases:
            shell.write(alias_text(shell, operand))
        else:
            shell.complain(f"alias: {operand}: not found")
            status = 1
    return status


def unalias(shell: Shell, argv: list[str]) -> int:
    options, names = parse_options(argv, "a")
    if not options and not names:
        raise BuiltinMisuse
    status = 0
    for name in list(shell.aliases) if options else names:
        shell.process.tick()
        if name not in shell.aliases:
            shell.complain(f"unalias: {name}: not found")
            status = 1
        shell.set_alias(name, None)
    return status
