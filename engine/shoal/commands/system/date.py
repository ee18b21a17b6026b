"""date: print a time in any format and zone."""

from collections.abc import Sequence
from datetime import UTC
from time import time_ns
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    UsageError,
    check_operands,
    command,
    curly,
    decode,
    open_source,
    say,
    warn,
)
from shoal.commands.kit.clock import strftime, zone_of
from shoal.kernel import Process

_ISO = {"date": "%F", "hours": "%FT%H%:z", "minutes": "%FT%R%:z", "seconds": "%FT%T%:z", "ns": "%FT%T,%N%:z"}
_RFC_3339 = {"date": "%F", "seconds": "%F %T%:z", "ns": "%F %T.%N%:z"}


@command("date", "Print the date and time.", "[OPTION]... [+FORMAT]", effect="depends")
def date(
    process: Process,
    operands: Operands,
    text: Annotated[
        str | None, Option("-d", "--date", help="this time, not now: '2024-03-09 + 2 days', @EPOCH")
    ] = None,
    file: Annotated[str | None, Option("-f", "--file", help="the time on each line of this file")] = None,
    reference: Annotated[str | None, Option("-r", "--reference", help="the time that this file was modified")] = None,
    formats: Annotated[
        Sequence[str],
        Option("-I", "--iso-8601", implied="date", choices=tuple(_ISO), parse=_ISO.__getitem__),
        Option("--rfc-3339", choices=tuple(_RFC_3339), parse=_RFC_3339.__getitem__),
        Option("-R", "--rfc-email", "--rfc-2822", const="%a, %d %b %Y %T %z"),
    ] = (),
    utc: Annotated[bool, Option("-u", "--utc", "--universal")] = False,
    set_to: Annotated[str | None, Option("-s", "--set", help="not permitted in a sandbox")] = None,
) -> int:
    check_operands(operands, 0, 1)
    if set_to is not None:
        raise Failure("cannot set date: Operation not permitted")
    if sum(given is not None for given in (text, file, reference)) > 1:
        raise UsageError("the options to specify dates for printing are mutually exclusive")
    if operands and not operands[0].startswith("+"):
        if text is None:
            raise Failure(f"invalid date {curly(operands[0])}")
        raise UsageError(
            f"the argument {curly(operands[0])} lacks a leading '+';\nwhen using an option to specify date(s), "
            "any non-option\nargument must be a format string beginning with '+'"
        )
    if len(formats) + len(operands) > 1:
        raise Failure("multiple output formats specified")
    template = operands[0][1:] if operands else formats[0] if formats else "%a %b %e %T %Z %Y"
    zone = UTC if utc else zone_of(process)
    now = time_ns() if reference is None else process.fs.stat(reference).mtime_ns
    if text is None and file is None:
        say(process, strftime(template, now, zone))
        return 0
    from shoal.commands.kit.dates import parse_date

    status = 0
    for line in [text or ""] if file is None else map(decode, open_source(process, file).lines()):
        if (moment := parse_date(line, now, zone)) is None:
            status = warn(process, f"invalid date {curly(line)}")
        else:
            say(process, strftime(template, moment, zone))
    return status
