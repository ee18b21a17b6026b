"""Commands that copy their input: cat, tac, tee and rev."""

from itertools import pairwise
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Inputs,
    Operands,
    Option,
    Options,
    charset_of,
    command,
    quote_if_needed,
    reason,
    warn,
    write_pieces,
)
from shoal.kernel import Process, Stream
from shoal.text.pacing import split


def visible(byte: int) -> str:
    """A byte in the ^X and M-X notation."""
    low = byte & 127
    return ("M-" if byte > 127 else "") + ("^" + chr(low ^ 64) if low < 32 or low == 127 else chr(low))


class CatOptions(Options):
    number: Annotated[bool, Option("-n", "--number")] = False
    number_nonblank: Annotated[bool, Option("-b", "--number-nonblank")] = False
    squeeze_blank: Annotated[bool, Option("-s", "--squeeze-blank")] = False
    show_ends: Annotated[bool, Option("-E", "--show-ends"), Option("-A", "--show-all"), Option("-e")] = False
    show_tabs: Annotated[bool, Option("-T", "--show-tabs"), Option("-A", "--show-all"), Option("-t")] = False
    show_nonprinting: Annotated[
        bool, Option("-v", "--show-nonprinting"), Option("-A", "--show-all"), Option("-e"), Option("-t")
    ] = False


class _Decorator:
    """Applies cat's options to a stream that may be cut anywhere."""

    def __init__(self, options: CatOptions) -> None:
        self.options, self.count = options, 0
        self.at_start, self.after_blank = True, False
        self.table = (
            {byte: visible(byte) for byte in range(256) if byte not in b"\t\n"} if options.show_nonprinting else {}
        )

    def __call__(self, data: bytes) -> bytes:
        options = self.options
        if self.table:
            data = data.decode("latin-1").translate(self.table).encode()
        if options.show_tabs:
            data = data.replace(b"\t", b"^I")
        if options.number or options.number_nonblank or options.squeeze_blank:
            data = self._by_line(data)
        return data.replace(b"\r\n", b"^M\n").replace(b"\n", b"$\n") if options.show_ends else data

    def _by_line(self, data: bytes) -> bytes:
        options, kept = self.options, []
        lines = data.split(b"\n")
        if ended := not lines[-1]:
            lines.pop()
        for line in lines:
            if self.at_start:
                if not line and self.after_blank and options.squeeze_blank:
                    continue
                self.after_blank = not line
                if line if options.number_nonblank else options.number:
                    self.count += 1
                    line = b"%6d\t%b" % (self.count, line)
            self.at_start = True
            kept.append(line)
        self.at_start = ended
        return b"\n".join(kept) + b"\n" * (ended and bool(kept))


@command("cat", "Concatenate files to standard output.", inert="-u", effect="reads")
def cat(process: Process, files: Operands, options: CatOptions) -> int:
    inputs, output = Inputs(process, files), process.stdout
    decorate = _Decorator(options) if vars(options) else None
    for source in inputs:
        stream = source.stream
        if output.file.node is not None and stream.file.node is output.file.node and stream.tell() < stream.stat().size:
            inputs.status = warn(process, f"{quote_if_needed(source.name)}: input file is output file")
            continue
        for data in source.chunks():
            output.write(decorate(data) if decorate else data)
    return inputs.status


@command("tac", "Print lines in reverse order.", effect="reads")
def tac(
    process: Process,
    files: Operands,
    separator: Annotated[str, Option("-s", "--separator")] = "\n",
    before: Annotated[bool, Option("-b", "--before", help="the separator starts a line")] = False,
    regex: Annotated[bool, Option("-r", "--regex", help="the separator is a regular expression")] = False,
) -> int:
    if not separator and regex:
        raise Failure("separator cannot be empty")
    charset = charset_of(process)
    separator = charset.from_argument(separator) or "\0"
    inputs = Inputs(process, files, "failed to open {1} for reading", "{0}: read error")
    for source in inputs:
        text = charset.decode(source.whole())
        process.afford(4 * text.__sizeof__() + 100 * (len(text) if regex else text.count(separator)))
        if regex:
            from shoal.commands.patterns import compile_pattern

            pattern = compile_pattern(separator, "emacs", mode="multiline", utf8=charset.utf8, budget=process)
            cuts = [
                0,
                *(found.start() if before else found.end() for found in pattern.matches(process, text)),
                len(text),
            ]
            write_pieces(process.stdout, (charset.encode(text[start:end]) for end, start in pairwise(reversed(cuts))))
            continue
        records = split(process, text, separator)
        odd = records.pop(0 if before else -1)
        body = separator.join(reversed(records))
        ordered = (separator * bool(records), body, odd) if before else (odd, body, separator * bool(records))
        process.stdout.write(charset.encode("".join(ordered)))
    return inputs.status


@command("tee", "Copy standard input to files and to standard output.", effect="writes")
def tee(
    process: Process,
    files: Operands,
    append: Annotated[bool, Option("-a", "--append")] = False,
    ignore_interrupts: Annotated[bool, Option("-i", "--ignore-interrupts")] = False,
    survive_closed_pipes: Annotated[bool, Option("-p")] = False,
) -> int:
    if ignore_interrupts:
        process.set_signal(2, "ignore")
    if survive_closed_pipes:
        process.set_signal(13, "ignore")
    outputs: dict[Stream, str] = {process.stdout: "standard output"}
    status = 0
    for name in files:
        try:
            outputs[process.fs.open(name, "a" if append else "w")] = name
        except OSError as error:
            status = warn(process, f"{quote_if_needed(name)}: {reason(error)}")
    while outputs and (data := process.stdin.read()):
        for output, name in list(outputs.items()):
            try:
                output.write(data)
            except OSError as error:
                del outputs[output]
                if not (survive_closed_pipes and isinstance(error, BrokenPipeError)):
                    status = warn(process, f"{quote_if_needed(name)}: {reason(error)}")
    return status


@command("rev", "Reverse the characters of each line.", effect="reads")
def rev(process: Process, files: Operands) -> int:
    inputs, charset = Inputs(process, files, "cannot open {2}"), charset_of(process)
    for block in inputs.blocks():
        process.stdout.write(charset.encode("\n".join(reversed(charset.decode(block)[::-1].split("\n")))))
    return inputs.status
