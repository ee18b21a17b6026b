"""The bc command line, and reading a program a line at a time."""

from decimal import Decimal
from functools import cache
from typing import Annotated

from shoal.commands.bc import library
from shoal.commands.bc.interpreter import Interpreter
from shoal.commands.bc.numbers import RunError
from shoal.commands.bc.parser import Incomplete, Node, ParseError, Parser, Quit
from shoal.commands.kit import Operands, Option, Source, command, decode, lines_of, open_source, tell
from shoal.kernel import Process


@cache
def _library() -> dict[str, Node]:
    return {definition[1]: definition for definition in Parser(library.SOURCE).statements()}


def _run(interpreter: Interpreter, source: Source) -> None:
    """An error ends only the line that it is on, and does not change the status."""
    process, label = interpreter.process, "(standard_in)" if source.name == "-" else source.name
    text, number = "", 0
    for number, line in enumerate((line for block in source.blocks() for line in lines_of(process, block, 64)), 1):
        process.tick()
        text += decode(line)
        process.afford(100 * len(text))
        if not text.endswith("\n"):  # As in GNU's, only a newline ends a statement.
            tell(process, f"{label} {number}: syntax error\n")
            return
        try:
            for statement in Parser(text, process.tick).statements():
                interpreter.execute(statement)
        except Incomplete:
            continue
        except ParseError as error:
            tell(process, f"{label} {number}: {error}\n")
        except RunError as error:
            tell(process, f"Runtime error: {error}\n")
        text = ""
    if text:
        tell(process, f"{label} {number + 1}: syntax error\n")


@command("bc", "Calculate with numbers of any precision.", inert="-q,--quiet", effect="reads", short="h")
def bc(
    process: Process,
    files: Operands,
    math_library: Annotated[
        bool, Option("-l", "--mathlib", help="define s, c, a, l, e and j, and set scale to 20")
    ] = False,
) -> int:
    length = process.env.get("BC_LINE_LENGTH", "")
    interpreter = Interpreter(process, int(length[:9]) if length.isdecimal() else 70)
    if math_library:
        interpreter.functions, interpreter.library = dict(_library()), set(_library())
        interpreter.values["scale"] = Decimal(20)
    try:
        for name in (*files, "-"):
            _run(interpreter, open_source(process, name, "File {2} is unavailable"))
    except Quit:
        pass
    return 0
