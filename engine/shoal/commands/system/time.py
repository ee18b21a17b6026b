"""time: the program, for `command time` and /usr/bin/time. The keyword of that name is the shell's."""

import re
from time import monotonic
from typing import Annotated

from shoal.commands.kit import Operands, Option, check_operands, command, encode, failing_as, warn
from shoal.commands.kit.children import cannot_run
from shoal.kernel import Process

_DEFAULT = (
    "%Uuser %Ssystem %Eelapsed %PCPU (%Xavgtext+%Davgdata %Mmaxresident)k\n"
    "%Iinputs+%Ooutputs (%Fmajor+%Rminor)pagefaults %Wswaps"
)
_PORTABLE = "real %e\nuser %U\nsys %S"
_VERBOSE = """\
\tCommand being timed: "%C"
\tUser time (seconds): %U
\tSystem time (seconds): %S
\tPercent of CPU this job got: %P
\tElapsed (wall clock) time (h:mm:ss or m:ss): %E
\tMaximum resident set size (kbytes): %M
\tExit status: %x"""


def _figures(words: list[str], seconds: float, status: int) -> dict[str, str]:
    minutes, hundredths = divmod(int(seconds * 100), 6000)
    clock = f"{minutes}:{hundredths / 100:05.2f}"
    return {
        **{"%" + letter: "0" for letter in "DFIKMORWXckprstw"},
        "%U": "0.00",
        "%S": "0.00",
        "%P": "0%",
        "%Z": "4096",
        "%%": "%",
        r"\n": "\n",
        r"\t": "\t",
        "\\\\": "\\",
        "%C": " ".join(words),
        "%e": f"{int(seconds * 100) / 100:.2f}",
        "%E": clock if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{hundredths // 100:02}",
        "%x": str(status),
    }


@command(
    "time",
    "Run a command, and say how long it took.",
    "[OPTION]... COMMAND [ARG]...",
    trouble=125,
    permute=False,
    effect="depends",
)
def time(
    process: Process,
    operands: Operands,
    template: Annotated[
        str | None,
        Option("-f", "--format", help="use this format, such as '%e %x %C'"),
        Option("-p", "--portability", const=_PORTABLE, help="use POSIX's format"),
        Option("-v", "--verbose", const=_VERBOSE, help="put each figure on a line, with its name"),
    ] = None,
    output: Annotated[str | None, Option("-o", "--output", help="report to this file")] = None,
    append: Annotated[bool, Option("-a", "--append")] = False,
    quiet: Annotated[bool, Option("-q", "--quiet", help="do not mention a failure")] = False,
) -> int:
    """Only the elapsed time is measured. Processor time, memory and the other counts read as zero."""
    check_operands(operands, 1)
    template = process.env.get("TIME", _DEFAULT) if template is None else template
    with failing_as("{}", output or ""):
        stream = process.stderr if output is None else process.fs.open(output, "a" if append else "w")
    started = monotonic()
    try:
        status = process.run(operands)
    except OSError as error:
        failure = cannot_run(f"cannot run {operands[0]}", error)
        status = failure.status or 126
        warn(process, str(failure))
    figures = _figures(operands, monotonic() - started, status)
    process.afford(len(template) * (len(figures["%C"]) + 8))
    report = re.sub(r"(?s)[%\\].", lambda found: figures.get(found[0], "?" + found[0].removeprefix("%")), template)
    if status and not quiet and template != _PORTABLE:
        report = f"Command exited with non-zero status {status}\n{report}"
    stream.write(encode(report + "\n"))
    return status
