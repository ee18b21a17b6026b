"""`getopts`."""

from __future__ import annotations

from shoal.commands.posix.conditions import parse_integer
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinError, BuiltinMisuse
from shoal.shell.interpreter import Shell
from shoal.shell.variables import assigning
from shoal.shell.variables.reading import get
from shoal.shell.variables.table import READONLY, is_name


def getopts(shell: Shell, argv: list[str]) -> int:
    operands = parse_options(argv, "")[1]
    if len(operands) < 2:
        raise BuiltinMisuse
    accepted, name, *given = operands
    words = given or shell.arguments
    index = min(max(parse_integer(get(shell, "OPTIND") or "") or 1, 1), len(words) + 1)
    word = words[index - 1] if index <= len(words) else ""
    offset = shell.option_offset if shell.option_offset < len(word) else 0
    if not offset and (len(word) < 2 or word[0] != "-" or word == "--"):
        _publish(shell, name, "?", None, index + (word == "--"), 0)
        return 1
    letter, rest = word[offset or 1], word[(offset or 1) + 1 :]
    result, argument, problem = letter, None, ""
    if letter == ":" or letter not in accepted:
        result, problem = "?", "illegal option"
    elif letter + ":" in accepted:
        if rest:
            argument, rest = rest, ""
        elif index < len(words):
            argument = words[index]
            index += 1
        else:
            result, problem = ":" if accepted[0] == ":" else "?", "option requires an argument"
    if problem and accepted.startswith(":"):
        argument = letter
    elif problem and get(shell, "OPTERR") != "0":
        shell.process.complain(f"{shell.settings.name}: {problem} -- {letter}")
    _publish(shell, name, result, argument, index + (not rest), len(word) - len(rest) if rest else 0)
    return 0


def _publish(shell: Shell, name: str, result: str, argument: str | None, index: int, offset: int) -> None:
    assigning.assign(shell, "OPTIND", str(index))
    shell.option_offset = offset
    if argument is not None:
        assigning.assign(shell, "OPTARG", argument)
    elif (variable := shell.variables.table.get("OPTARG")) is not None and not variable.flags & READONLY:
        assigning.unset(shell, "OPTARG", variable)
    if not is_name(name):
        raise BuiltinError(f"`{name}': not a valid identifier")
    assigning.assign(shell, name, result)
