"""nl: number lines."""

from collections.abc import Callable, Iterator
from typing import Annotated

from shoal.commands.kit import (
    Inputs,
    Operands,
    Option,
    Options,
    UsageError,
    command,
    curly,
    decode,
    positive,
    write_pieces,
)
from shoal.kernel import Process

_STYLES = "a (all), t (not empty), n (none) or pREGEX"


class NumberOptions(Options):
    body: Annotated[str, Option("-b", "--body-numbering", help=f"which lines to number: {_STYLES}")] = "t"
    header: Annotated[str, Option("-h", "--header-numbering")] = "n"
    footer: Annotated[str, Option("-f", "--footer-numbering")] = "n"
    section_delimiter: Annotated[bytes, Option("-d", "--section-delimiter")] = b"\\:"
    increment: Annotated[int, Option("-i", "--line-increment", parse=int, invalid="invalid line number increment")] = 1
    join_blank_lines: Annotated[int, Option("-l", "--join-blank-lines", parse=positive)] = 1
    number_format: Annotated[str, Option("-n", "--number-format", choices=("ln", "rn", "rz"))] = "rn"
    no_renumber: Annotated[bool, Option("-p", "--no-renumber")] = False
    separator: Annotated[bytes, Option("-s", "--number-separator")] = b"\t"
    start: Annotated[int, Option("-v", "--starting-line-number", parse=int, invalid="invalid starting line number")] = 1
    width: Annotated[int, Option("-w", "--number-width", parse=positive, invalid="invalid line number field width")] = 6


def _selector(process: Process, style: str, section: str) -> Callable[[bytes], object]:
    if style[:1] == "p":
        from shoal.commands.patterns import compile_pattern

        pattern = compile_pattern(style[1:], "basic", longest=False, budget=process)
        return lambda line: pattern.search(process, decode(line))
    if style not in ("a", "t", "n"):
        raise UsageError(f"invalid {section} numbering style: {curly(style)}")
    return bool if style == "t" else lambda line: style == "a"


@command("nl", "Number lines.", effect="reads")
def nl(process: Process, files: Operands, options: NumberOptions) -> int:
    process.afford(3 * options.width)
    delimiter = options.section_delimiter + (b":" if len(options.section_delimiter) == 1 else b"")
    selectors = [_selector(process, getattr(options, section), section) for section in ("footer", "body", "header")]
    sections = {delimiter * count: selector for count, selector in enumerate(selectors, 1) if delimiter}
    form = b"%%%b%dd%%b%%b\n" % ({"ln": b"-", "rn": b"", "rz": b"0"}[options.number_format], options.width)
    inputs, indent = Inputs(process, files), b" " * (options.width + len(options.separator))

    def numbered() -> Iterator[bytes]:
        number, selected, blanks = options.start, selectors[1], 0
        for lines in inputs.line_lists():
            for line in lines:
                blanks = 0 if line else blanks + 1
                if line in sections:
                    selected, number = sections[line], number if options.no_renumber else options.start
                    yield b"\n"
                elif selected(line) and not blanks % options.join_blank_lines:
                    yield form % (number, options.separator, line)
                    number += options.increment
                else:
                    yield indent + line + b"\n"

    write_pieces(process.stdout, numbered())
    return inputs.status
