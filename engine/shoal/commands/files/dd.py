"""dd: copy blocks of bytes."""

import math
import os
from collections.abc import Iterator
from itertools import chain
from time import monotonic

from shoal.commands.kit import (
    Failure,
    Operands,
    UsageError,
    command,
    curly,
    failing_as,
    quote,
    reason,
    regrouped,
    size,
    tell,
    warn,
)
from shoal.kernel import Process, Stream
from shoal.text.pacing import split
from shoal.text.sizes import human

_NUMBERS = ("bs", "cbs", "ibs", "obs", "count", "skip", "seek", "iseek", "oseek")
_EITHER_WAY = ("direct", "dsync", "sync", "nocache", "noatime", "noctty", "binary", "text")  # none matters in memory
_WORDS = {
    "conv": {"notrunc", "ucase", "lcase", "swab", "sync", "excl", "nocreat", "fsync", "fdatasync", "noerror"}
    | {"block", "unblock", "sparse"},
    "iflag": {"fullblock", "skip_bytes", "count_bytes", *_EITHER_WAY},
    "oflag": {"append", "seek_bytes", *_EITHER_WAY},
    "status": {"none", "noxfer", "progress"},
}


class _Copy:
    def __init__(self, process: Process, operands: list[str]) -> None:
        self.process, self.paths = process, dict[str, str]()
        self.numbers: dict[str, int] = {}
        self.flags: set[str] = set()
        for operand in operands:
            self._take(operand)
        for pair in (("block", "unblock"), ("lcase", "ucase"), ("excl", "nocreat")):
            if self.flags.issuperset(pair):
                raise Failure("cannot combine {} and {}".format(*pair))
        if not self.numbers.get("cbs"):
            self.flags -= {"block", "unblock"}
        self.truncated = 0
        self.input_size, self.output_size = (
            self.numbers.get("bs") or self.numbers.get(name) or 512 for name in ("ibs", "obs")
        )
        self.records, self.copied = [0, 0], 0  # whole and partial

    def _take(self, operand: str) -> None:
        name, equals, value = operand.partition("=")
        if not equals or name not in ("if", "of", *_NUMBERS, *_WORDS):
            raise UsageError(f"unrecognized operand {curly(operand)}")
        if name in _WORDS:
            if unknown := set(value.split(",")) - _WORDS[name]:
                raise UsageError(f"invalid {'conversion' if name == 'conv' else name}: {curly(min(unknown))}")
            self.flags |= {word for word in value.split(",") if name == "conv" or word != "sync"}
        elif name in _NUMBERS:
            name = {"iseek": "skip", "oseek": "seek"}.get(name, name)
            try:
                self.numbers[name] = math.prod(
                    size(part.removesuffix("B") if part[:-1].isdigit() else part) for part in value.split("x")[:4]
                )
            except ValueError:
                raise Failure(f"invalid number: {curly(value)}") from None
            self.flags |= {name + "_bytes"} if value.endswith("B") else set()
        else:
            self.paths[name] = value

    def _bytes(self, name: str, block: int) -> int:
        return min(self.numbers.get(name, 0) * (1 if name + "_bytes" in self.flags else block), 1 << 62)

    def _open(self) -> tuple[Stream, Stream]:
        process, flags = self.process, self.flags
        with failing_as("failed to open {}", self.paths.get("if", "")):
            reader = process.fs.open(self.paths["if"]) if "if" in self.paths else process.stdin
        skip, seek = self._bytes("skip", self.input_size), self._bytes("seek", self.output_size)
        if reader.seekable():
            reader.seek(skip, os.SEEK_CUR)
        while not reader.seekable() and skip and (data := reader.read(min(skip, 1 << 18))):
            skip -= len(data)
        how = (
            os.O_WRONLY
            | os.O_CREAT * ("nocreat" not in flags)
            | os.O_EXCL * ("excl" in flags)
            | os.O_APPEND * ("append" in flags)
        )
        with failing_as("failed to open {}", self.paths.get("of", "")):
            writer = process.fs.open(self.paths["of"], how) if "of" in self.paths else process.stdout
            if "of" in self.paths and "notrunc" not in flags and writer.stat().is_file:
                writer.truncate(seek)
        if seek:
            writer.seek(seek, os.SEEK_CUR)
        return reader, writer

    def _blocks(self, reader: Stream) -> Iterator[bytes]:
        block, flags = self.input_size, self.flags
        self.process.afford(2 * block)
        left = self._bytes("count", block) if "count" in self.numbers else 1 << 62
        # A file gives whole blocks, so many can be read at once.
        step = block * max((1 << 18) // block, 1) if reader.seekable() else block
        while left and (
            data := (reader.read_exactly if "fullblock" in flags or reader.seekable() else reader.read)(min(step, left))
        ):
            whole, partial = divmod(len(data), block)
            self.records = [self.records[0] + whole, self.records[1] + bool(partial)]
            left = max(left - (len(data) if "count_bytes" in flags else (whole + bool(partial)) * block), 0)
            data += (b" " if flags & {"block", "unblock"} else b"\0") * (-len(data) % block * ("sync" in flags))
            data = data.upper() if "ucase" in flags else data.lower() if "lcase" in flags else data
            if "swab" in flags:
                swapped, even = bytearray(data), len(data) & ~1
                swapped[0:even:2], swapped[1:even:2] = data[1:even:2], data[0:even:2]
                data = bytes(swapped)
            yield data

    def _as_records(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Lines become records of one width, or those become lines."""
        width, rest, process = self.numbers["cbs"], b"", self.process
        process.afford(4 * width)
        if "unblock" in self.flags:
            for data in regrouped(blocks, width):
                yield from (data[at : at + width].rstrip(b" ") + b"\n" for at in range(0, len(data), width))
            return
        for block in chain(blocks, [None]):
            *lines, rest = split(process, rest + (b"\n" * bool(rest) if block is None else block), b"\n")
            rest = rest[: width + 1]
            self.truncated += sum(len(line) > width for line in lines)
            yield from (line[:width].ljust(width) for line in lines)

    def _write_sparsely(self, writer: Stream, data: bytes) -> None:
        for at in range(0, len(data), self.output_size):
            self.process.tick()
            if (piece := data[at : at + self.output_size]).strip(b"\0"):
                writer.write(piece)
            else:
                writer.seek(len(piece), os.SEEK_CUR)

    def run(self) -> int:
        (reader, writer), started, status = self._open(), monotonic(), 0
        try:
            blocks, sparse = self._blocks(reader), "sparse" in self.flags and writer.seekable()
            for data in self._as_records(blocks) if self.flags & {"block", "unblock"} else blocks:
                (self._write_sparsely if sparse else Stream.write)(writer, data)
                self.copied += len(data)
            if sparse and writer.stat().is_file and (end := writer.seek(0, os.SEEK_CUR)) > writer.stat().size:
                writer.truncate(end)
        except OSError as error:
            name, verb = ("if", "reading") if isinstance(error, IsADirectoryError) else ("of", "writing")
            status = warn(
                self.process, f"error {verb} {quote(self.paths.get(name, 'standard output'))}: {reason(error)}"
            )
        if "none" not in self.flags:
            self._report(monotonic() - started)
        return status

    def _report(self, seconds: float) -> None:
        whole, partial = divmod(self.copied, self.output_size)
        written = self.records if "bs" in self.numbers and "sync" not in self.flags else (whole, int(partial > 0))
        tell(self.process, "{}+{} records in\n{}+{} records out\n".format(*self.records, *written))
        if self.truncated:
            tell(self.process, f"{self.truncated} truncated record{'s' * (self.truncated > 1)}\n")
        if "noxfer" not in self.flags:
            sizes = ", ".join(_rounded(self.copied, base) for base in (1000, 1024) if self.copied >= base)
            rate = _rounded(self.copied / max(seconds, 1e-9), 1000)
            amount = f"{self.copied} byte{'s' * (self.copied != 1)}" + (f" ({sizes})" if sizes else "")
            tell(self.process, f"{amount} copied, {seconds:g} s, {rate}/s\n")


def _rounded(amount: float, base: int) -> str:
    text = human(amount, base, nearest=True) if amount >= base else f"{amount / base:.1f}k"
    return f"{text[:-1]} {text[-1]}{'iB' if base == 1024 else 'B'}"


@command("dd", "Copy a file in blocks, converting it.", "[OPERAND]...", effect="depends", destroys=True)
def dd(process: Process, operands: Operands) -> int:
    """Operands: if=FILE of=FILE bs=N ibs=N obs=N cbs=N count=N skip=N seek=N status=none|noxfer|progress
    conv=notrunc,ucase,lcase,swab,sync,excl,nocreat,block,unblock,sparse
    iflag=fullblock,skip_bytes,count_bytes oflag=append,seek_bytes
    """
    return _Copy(process, operands).run()
