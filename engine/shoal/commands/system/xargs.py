"""xargs: build command lines from standard input, and run them."""

import re
from collections.abc import Iterator
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    command,
    decode,
    encode,
    open_source,
    positive,
    quote_if_needed,
    tell,
)
from shoal.commands.kit.children import cannot_run
from shoal.kernel import Preloaded, Process
from shoal.kernel.programs import argument_room, argument_size
from shoal.text.escapes import FORMAT, decode_escapes
from shoal.text.pacing import PIECE_COST, SLICE, paced

_PIECE = r"""(?s)([ \t]+)|"([^"\n]*)"|'([^'\n]*)'|\\(.?)|([^ \t"'\\]+)|(.)"""


def _delimiter(text: str) -> bytes:
    if len(delimiter := encode(decode_escapes(text, FORMAT, lambda: None)[0] if len(text) > 1 else text)) != 1:
        raise Failure(f"Invalid input delimiter specification {text}: it must be a single character or an escape")
    return delimiter


class XargsOptions(Options):
    delimiter: Annotated[
        bytes | None,
        Option("-d", "--delimiter", parse=_delimiter),
        Option("-0", "--null", const=b"\0", help="items end in NUL"),
    ] = None
    arg_file: Annotated[str, Option("-a", "--arg-file")] = "-"
    end_marker: Annotated[str, Option("-E"), Option("-e", "--eof", implied="")] = ""
    placeholder: Annotated[str, Option("-I"), Option("-i", "--replace", implied="{}")] = ""
    max_lines: Annotated[
        int, Option("-L", parse=positive), Option("-l", "--max-lines", implied="1", parse=positive)
    ] = 0
    max_args: Annotated[int, Option("-n", "--max-args", parse=positive, invalid="invalid number for -n option")] = 0
    max_chars: Annotated[int, Option("-s", "--max-chars", parse=positive)] = 131072
    max_procs: Annotated[int, Option("-P", "--max-procs", invalid="invalid number for -P option")] = 1
    no_run_if_empty: Annotated[bool, Option("-r", "--no-run-if-empty")] = False
    verbose: Annotated[bool, Option("-t", "--verbose")] = False
    exit_if_too_long: Annotated[bool, Option("-x", "--exit")] = False
    slot_variable: Annotated[str, Option("--process-slot-var")] = ""


def _words(process: Process, line: str, whole_line: bool) -> Iterator[str]:
    line = line.lstrip(" \t\r\v\f")
    if not ('"' in line or "'" in line or "\\" in line) and (whole_line or len(line) <= SLICE):
        yield from filter(None, [line] if whole_line else line.replace("\t", " ").split(" "))
        return
    pieces: list[str] = []
    for found in re.finditer(_PIECE, line):
        process.tick()
        if found[6]:
            kind = "double" if found[6] == '"' else "single"
            raise Failure(
                f"unmatched {kind} quote; by default quotes are special to xargs unless you use the -0 option"
            )
        if not found[1] or whole_line:
            pieces.append(found[found.lastindex or 0])
            process.afford(PIECE_COST * len(pieces))
        elif pieces:
            yield "".join(pieces)
            pieces = []
    if pieces:
        yield "".join(pieces)


def _items(source: Source, options: XargsOptions) -> Iterator[tuple[str, bool]]:
    """Each argument, and whether it ends a line."""
    for raw in source.lines(options.delimiter or b"\n"):
        line = decode(raw.partition(b"\0")[0])
        if options.delimiter:
            yield line, True
            continue
        if len(line) > SLICE:
            source.process.afford(4 * line.__sizeof__())
        held = None  # the latest word, until it is known whether it is the line's last
        try:
            for word in _words(source.process, line, bool(options.placeholder)):
                if held is not None:
                    yield held, False
                if word and word == options.end_marker:
                    return
                held = word
        except Failure:
            yield from [] if held is None else [(held, False)]
            raise
        if held is not None:
            yield held, line[-1] not in " \t"


def _command_lines(base: list[str], source: Source, options: XargsOptions) -> Iterator[list[str]]:
    room = min(options.max_chars, 1 << 21) - sum(len(word) + 1 for word in base)
    env = {**source.process.env, options.slot_variable: "99"}
    # The kernel counts in its own way, and the environment too.
    allowed = argument_room(source.process, base, env)
    batch: list[str] = []
    used = counted = lines = 0
    any_input = False
    try:
        for item, ends_line in _items(source, options):
            any_input = True
            if len(item) >= room:
                raise Failure("argument line too long")
            if options.placeholder:
                source.process.afford(len(item) * sum(word.count(options.placeholder) for word in base))
                yield [base[0], *(word.replace(options.placeholder, item) for word in base[1:])]
                continue
            size = argument_size(item)
            if used + len(item) >= room or (batch and counted + size > allowed):
                if options.exit_if_too_long and (options.max_args or options.max_lines):
                    batch = []
                    raise Failure("argument list too long")
                yield base + batch
                batch, used, counted, lines = [], 0, 0, 0
            batch.append(item)
            used, counted, lines = used + len(item) + 1, counted + size, lines + ends_line
            if len(batch) == options.max_args or (ends_line and lines == options.max_lines):
                yield base + batch
                batch, used, counted, lines = [], 0, 0, 0
    except Failure:
        yield from ([base + batch] if batch else [])
        raise
    if batch or not (any_input or options.no_run_if_empty or options.placeholder):
        yield base + batch


class _Runner:
    def __init__(self, process: Process, options: XargsOptions) -> None:
        self.process, self.options, self.status = process, options, 0
        self.running: dict[int, Process] = {}
        # Children start children of their own, so leave them some of the limit.
        self.slots = min(options.max_procs or 1 << 30, max(process.call.ceilings.processes // 4, 1), 64)

    def run(self, argv: list[str]) -> None:
        process, options = self.process, self.options
        self.wait_for(self.slots - 1)
        if options.verbose:
            tell(process, " ".join(map(quote_if_needed, paced(process, argv))) + "\n")
        slot = next(slot for slot in range(self.slots) if slot not in self.running)
        env = {**process.env, options.slot_variable: str(slot)} if options.slot_variable else None
        fds = {0: Preloaded(b"")} if options.arg_file == "-" else None
        try:
            if self.slots > 1:
                self.running[slot] = process.spawn(argv, env=env, fds=fds)
                return
            child = process.run_child(argv, env, fds)
        except OSError as error:
            raise cannot_run(argv[0], error) from None
        self._ended(argv[0], child.status or 0, child.signal)

    def _ended(self, name: str, status: int, signal: int) -> None:
        if signal:
            raise Failure(f"{name}: terminated by signal {signal}", 125)
        if status == 255:
            raise Failure(f"{name}: exited with status 255; aborting", 124)
        self.status = 123 if status else self.status

    def wait_for(self, most: int) -> None:
        while len(self.running) > most:
            children = list(self.running.values())
            channels = [child.exit_channel() for child in children]
            self.process.wait_until(lambda: any(child.status is not None for child in self.running.values()), *channels)
            for slot, child in list(self.running.items()):
                if child.status is not None:
                    del self.running[slot]
                    self._ended(child.argv[0], child.status, child.signal)


@command(
    "xargs",
    "Run a command with arguments that are read from standard input.",
    "[OPTION]... [COMMAND [ARG]...]",
    permute=False,
    effect="depends",
)
def xargs(process: Process, words: Operands, options: XargsOptions) -> int:
    runner = _Runner(process, options)
    for argv in _command_lines(
        words or ["echo"], open_source(process, options.arg_file, "Cannot open input file {1}"), options
    ):
        runner.run(argv)
    runner.wait_for(0)
    return runner.status
