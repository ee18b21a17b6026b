"""The builtins that steer execution."""

from __future__ import annotations

from shoal.shell.control import BuiltinError, BuiltinMisuse, ExitShell, LoopJump, Return
from shoal.shell.interpreter import Shell
from shoal.shell.traps import run_exit_trap


def true(shell: Shell, argv: list[str]) -> int:
    return 0


def false(shell: Shell, argv: list[str]) -> int:
    return 1


def numeric_argument(shell: Shell, argv: list[str], default: int) -> int | None:
    """The one optional number that a builtin takes, or None if it is not a number."""
    if len(argv) == 1:
        return default
    if len(argv) == 2 and len(argv[1]) < 9 and argv[1].isdigit() and argv[1].isascii():
        return int(argv[1])
    from shoal.commands.posix.conditions import parse_integer

    if argv[1] == "--help":
        raise BuiltinMisuse("--help")
    operands = argv[2:] if argv[1] == "--" else argv[1:]
    number = parse_integer(operands[0]) if operands else default
    if number is None:
        shell.complain(f"{argv[0]}: {operands[0]}: numeric argument required")
    elif len(operands) > 1:
        shell.complain(f"{argv[0]}: too many arguments")
        raise shell.discard_input()
    return number


def exit_(shell: Shell, argv: list[str]) -> int:
    is_exiting = bool(shell.running_traps) and shell.running_traps[-1][0] == "EXIT"
    status = numeric_argument(shell, argv, shell.running_traps[-1][1] if is_exiting else shell.status)
    status = 2 if status is None else status & 255
    if "EXIT" in shell.traps and not is_exiting:
        status = run_exit_trap(shell, status)  # Here, so that it sees the locals of the function that exits.
    raise ExitShell(status)


def logout(shell: Shell, argv: list[str]) -> int:
    if "login_shell" not in shell.options:
        raise BuiltinError("not login shell: use `exit'")
    return exit_(shell, argv)


def return_(shell: Shell, argv: list[str]) -> int:
    status = numeric_argument(shell, argv, shell.status)
    frame = shell.frame
    if frame is None or (frame.name == "main" and not frame.is_function):
        raise BuiltinError("can only `return' from a function or sourced script", 2)
    raise Return(2 if status is None else status & 255)


def _jump(shell: Shell, argv: list[str], resumes: bool) -> int:
    if not shell.loops:
        if "posix" not in shell.options:
            shell.complain(f"{argv[0]}: only meaningful in a `for', `while', or `until' loop")
        return 0
    levels = numeric_argument(shell, argv, 1)
    if levels is None:
        raise ExitShell(shell.status | 128)
    if levels < 1:
        shell.complain(f"{argv[0]}: {argv[-1]}: loop count out of range")
        raise LoopJump(shell.loops, False, 1)
    raise LoopJump(min(levels, shell.loops), resumes)


def break_(shell: Shell, argv: list[str]) -> int:
    return _jump(shell, argv, False)


def continue_(shell: Shell, argv: list[str]) -> int:
    return _jump(shell, argv, True)


def caller(shell: Shell, argv: list[str]) -> int:
    frames = shell.frames()
    if not frames:
        return 1
    if len(argv) == 1:
        shell.write(f"{frames[0].line} {frames[1].source if len(frames) > 1 else 'NULL'}\n")
        return 0
    if not argv[1].isdigit() or not argv[1].isascii():
        raise BuiltinMisuse(f"{argv[1]}: invalid {'option' if argv[1].startswith('-') else 'number'}")
    depth = int(argv[1][:18])
    if depth + 1 >= len(frames):
        return 1
    shell.write(f"{frames[depth].line} {frames[depth + 1].name} {frames[depth + 1].source}\n")
    return 0
