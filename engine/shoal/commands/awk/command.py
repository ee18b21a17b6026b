"""The awk command line."""

import re
from collections.abc import Sequence
from typing import Annotated

from shoal.commands.awk.compiler import MAX_SOURCE, compile_program
from shoal.commands.awk.machine import Machine, assignment_in
from shoal.commands.kit import Charset, Failure, Operands, Option, UsageError, charset_of, command, open_source
from shoal.commands.kit.locale import BYTES
from shoal.commands.kit.replacing import Replacement
from shoal.kernel import Process
from shoal.text.pacing import paced


class _InPlace:
    """gawk's `-i inplace`: while a file is the input, what is printed becomes its new content."""

    def __init__(self, machine: Machine, suffix: str) -> None:
        self.machine, self.suffix = machine, suffix
        self.replacement: Replacement | None = None

    def __call__(self, path: str | None) -> None:
        output, process = self.machine.output, self.machine.process
        output.flush()
        if self.replacement is not None:
            self.replacement.commit(self.replacement.path + self.suffix if self.suffix else None)
        self.replacement = None if path is None else Replacement(process, path)
        output.stream = process.stdout if self.replacement is None else self.replacement.stream


class _Program:
    """Gathers the program's text, with each library in it once."""

    def __init__(self, process: Process, charset: Charset) -> None:
        self.process, self.charset = process, charset
        self.included: set[str] = set()

    def read(self, name: str) -> str:
        if not self.process.fs.exists(name) and self.process.fs.exists(name + ".awk"):
            name += ".awk"
        unopened = "fatal: cannot open source file `{2}' for reading"
        return self.expand(self.charset.decode(open_source(self.process, name, unopened, unopened).start(MAX_SOURCE)))

    def include(self, name: str) -> str:
        if (library := name.removesuffix(".awk")) in self.included:
            return ""
        self.included.add(library)
        return "" if library == "inplace" else self.read(name)

    def expand(self, text: str) -> str:
        if "@include" not in text or len(text) > MAX_SOURCE:
            return text
        return re.sub(r'(?m)^[ \t]*+@include[ \t]*+"([^"\n]*+)"', lambda found: self.include(found[1]) + "\n", text)


@command(
    "awk gawk",
    "Scan and process text by patterns, as POSIX awk and gawk do.",
    "[OPTION]... PROGRAM [FILE]...",
    trouble=2,
    permute=False,
    inert="-r,--re-interval -O,--optimize -s,--no-optimize -N,--use-lc-numeric",
    effect="depends",
    short="hV",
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
    ] = (),
    libraries: Annotated[Sequence[str], Option("-i", "--include", help="a library file, or `inplace`")] = (),
    csv: Annotated[bool, Option("-k", "--csv", help="the input is comma-separated values")] = False,
    characters_as_bytes: Annotated[bool, Option("-b", "--characters-as-bytes")] = False,
    strict: Annotated[
        str,
        Option("-c", "--traditional", const="traditional", help="turn gawk's own functions and statements off"),
        Option("-P", "--posix", const="posix", help="and `**` and `func` too"),
    ] = "",
) -> int:
    charset = BYTES if characters_as_bytes else charset_of(process)
    if not sources:
        if not operands:
            raise UsageError("no program given")
        sources = [("", operands.pop(0))]
    program = _Program(process, charset)
    texts = [program.include(name) for name in libraries]
    texts += [program.read(name) if name else program.expand(charset.from_argument(text)) for name, text in sources]
    assignments = [re.sub("^inplace::suffix=", "INPLACE_SUFFIX=", word) for word in assignments]
    for word in assignments:
        if not assignment_in(word):
            raise Failure(f"`{word}' argument to `-v' not in `var=value' form")
    words = paced(process, [*assignments, *operands], 300)
    assigned = tuple(pair[0] for pair in map(assignment_in, words) if pair)
    compiled = compile_program(process, "\n".join(texts), sources[0][0] or "cmd. line", charset, assigned, strict)
    machine = Machine(process, compiled, charset, operands, csv)
    if "inplace" in program.included:
        machine.edit_in_place = _InPlace(
            machine, dict(filter(None, map(assignment_in, assignments))).get("INPLACE_SUFFIX", "")
        )
    for word in assignments:
        name, _, value = word.partition("=")
        machine.assign_from_outside(name, charset.from_argument(value))
    status = machine.run()
    if machine.edit_in_place:
        machine.edit_in_place(None)
    return status
