"""The awk command line."""

from collections.abc import Sequence
from typing import Annotated

from shoal.commands.awk.compiler import compile_program
from shoal.commands.awk.machine import Machine, assignment_in
from shoal.commands.kit import Failure, Operands, Option, UsageError, charset_of, command, open_source
from shoal.commands.kit.locale import BYTES
from shoal.commands.kit.replacing import Replacement
from shoal.kernel import Process


class _InPlace:
    """gawk's `-i inplace`: while a file is the input, what is printed becomes its new content."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.replacement: Replacement | None = None

    def __call__(self, path: str | None) -> None:
        output, process = self.machine.output, self.machine.process
        output.flush()
        if self.replacement is not None:
            self.replacement.commit()
        self.replacement = None if path is None else Replacement(process, path)
        output.stream = process.stdout if self.replacement is None else self.replacement.stream


@command(
    "awk",
    "Scan and process text by patterns, as POSIX awk and gawk do.",
    "[OPTION]... PROGRAM [FILE]...",
    trouble=2,
    permute=False,
    inert="-r,--re-interval",
)
def awk(
    process: Process,
    operands: Operands,
    assignments: Annotated[
        Sequence[str],
        Option("-v", "--assign", help="set VAR=VALUE before the program starts"),
        Option("-F", "--field-separator", parse="FS=".__add__, help="set FS"),
    ] = (),
    sources: Annotated[
        Sequence[tuple[str, str]],
        Option("-f", "--file", parse=lambda name: (name, ""), help="read the program from a file"),
        Option("-e", "--source", parse=lambda text: ("", text), help="program text"),
        Option("-i", "--include", parse=lambda name: (name, ""), help="a library file, or `inplace`"),
    ] = (),
    csv: Annotated[bool, Option("-k", "--csv", help="the input is comma-separated values")] = False,
    characters_as_bytes: Annotated[bool, Option("-b", "--characters-as-bytes")] = False,
) -> int:
    charset = BYTES if characters_as_bytes else charset_of(process)
    in_place = ("inplace", "") in sources
    sources = [source for source in sources if source != ("inplace", "")]
    if not sources:
        if not operands:
            raise UsageError("no program given")
        sources = [("", operands.pop(0))]
    unopened = "fatal: cannot open source file `{2}' for reading"
    texts = [
        charset.decode(open_source(process, name, unopened, unopened).whole()) if name else charset.from_argument(text)
        for name, text in sources
    ]
    for word in assignments:
        if not assignment_in(word):
            raise Failure(f"`{word}' argument to `-v' not in `var=value' form")
    assigned = tuple(pair[0] for pair in map(assignment_in, [*assignments, *operands]) if pair)
    compiled = compile_program("\n".join(texts), sources[0][0] or "cmd. line", charset, assigned)
    machine = Machine(process, compiled, charset, operands, csv)
    machine.edit_in_place = _InPlace(machine) if in_place else None
    for word in assignments:
        name, _, value = word.partition("=")
        machine.assign_from_outside(name, charset.from_argument(value))
    status = machine.run()
    if machine.edit_in_place:
        machine.edit_in_place(None)
    return status


gawk = awk.variant("gawk", "The same as awk.")
