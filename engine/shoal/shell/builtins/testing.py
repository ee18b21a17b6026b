"""`test`, `[` and `let`."""

from __future__ import annotations

from functools import partial

from shoal.commands.posix.conditions import INTEGER_TESTS, STRING_TESTS, Expression, Malformed, parse_integer
from shoal.shell.arithmetic.expression import evaluate_text
from shoal.shell.control import ArithmeticAbort, BuiltinError
from shoal.shell.interpreter import Shell


def _ask(shell: Shell, test: str, operand: str) -> bool:
    from shoal.shell.compiler.conditions import ask_shell

    return ask_shell(shell, test, operand)


def test(shell: Shell, argv: list[str]) -> int:
    if len(argv) == 4:  # A plain comparison, which is most of what loops ask.
        _, left, operator, right = argv
        if operator in STRING_TESTS:
            return 0 if STRING_TESTS[operator](left, right) else 1
        if operator in INTEGER_TESTS:
            first, second = parse_integer(left), parse_integer(right)
            if first is not None and second is not None:
                return 0 if INTEGER_TESTS[operator](first, second) else 1
    elif len(argv) == 3 and argv[1] in ("-n", "-z"):
        return 0 if (argv[1] == "-z") == (argv[2] == "") else 1
    try:
        return 0 if Expression(shell.process, argv[1:], partial(_ask, shell)).evaluate() else 1
    except Malformed as problem:
        raise BuiltinError(str(problem), 2) from None


def bracket(shell: Shell, argv: list[str]) -> int:
    if argv[-1] != "]":
        raise BuiltinError("missing `]'", 2)
    return test(shell, argv[:-1])


def let(shell: Shell, argv: list[str]) -> int:
    operands = argv[2:] if argv[1:2] == ["--"] else argv[1:]
    if not operands:
        raise BuiltinError("expression expected")
    shell.speaker = "let: "
    try:
        for operand in operands:
            shell.process.tick()
            value = evaluate_text(shell, operand)
    except ArithmeticAbort:
        return 1
    finally:
        shell.speaker = ""
    return 0 if value else 1
