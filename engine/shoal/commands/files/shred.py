"""shred."""

import os
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    base_name,
    check_operands,
    command,
    open_source,
    quote_if_needed,
    reason,
    size,
    warn,
)
from shoal.kernel import BLOCK, Process, Stream

_DISK_BLOCK = 4096


class ShredOptions(Options):
    force: Annotated[bool, Option("-f", "--force", help="make a file writable if need be")] = False
    passes: Annotated[int, Option("-n", "--iterations", invalid="invalid number of passes")] = 3
    random_source: Annotated[str | None, Option("--random-source")] = None
    length: Annotated[int | None, Option("-s", "--size", parse=size, invalid="invalid file size")] = None
    remove: Annotated[
        str,
        Option("-u", const="wipesync", help="remove each file afterwards"),
        Option("--remove", implied="wipesync", choices=("unlink", "wipe", "wipesync")),
    ] = ""
    verbose: Annotated[bool, Option("-v", "--verbose")] = False
    exact: Annotated[bool, Option("-x", "--exact", help="do not round the size up to a whole block")] = False
    zero: Annotated[bool, Option("-z", "--zero", help="end with a pass of zeros")] = False


@command("shred", "Overwrite files, and perhaps remove them.", "[OPTION]... FILE...", effect="writes", destroys=True)
def shred(process: Process, names: Operands, options: ShredOptions) -> int:
    """Every pass is random. Snapshots and forks keep the old content, and so may the disk under a mount."""
    check_operands(names, 1, what="file operand")
    noise = None if options.random_source is None else open_source(process, options.random_source)
    status = 0
    for name in names:
        step = "failed to open for writing"
        try:
            if options.force and process.fs.exists(name) and not process.fs.access(name, os.W_OK):
                process.fs.chmod(name, 0o200)
            with process.stdout if name == "-" else process.fs.open(name, os.O_WRONLY) as stream:
                step = "error writing"
                if not stream.seekable():
                    status = warn(process, f"{quote_if_needed(name)}: invalid file type")
                    continue
                _overwrite(stream, name, noise, options)
                if options.remove and stream.stat().is_file:
                    stream.truncate(0)
            step = "failed to remove"
            if options.remove and name != "-":
                _remove(process, name, options)
        except OSError as error:
            status = warn(process, f"{quote_if_needed(name)}: {step}: {reason(error)}")
    return status


def _overwrite(stream: Stream, name: str, noise: Source | None, options: ShredOptions) -> None:
    length = options.length
    if length is None:
        length = stream.stat().size
        length += 0 if options.exact else -length % _DISK_BLOCK
    total = options.passes + options.zero
    for number in range(1, total + 1) if length else ():
        zeros = number > options.passes
        if options.verbose:
            pattern = "000000" if zeros else "random"
            warn(stream.process, f"{quote_if_needed(name)}: pass {number}/{total} ({pattern})...")
        stream.seek(0)
        for start in range(0, length, BLOCK):
            count = min(BLOCK, length - start)
            stream.write(bytes(count) if zeros else _random(noise, count))


def _random(noise: Source | None, count: int) -> bytes:
    if noise is None:
        return os.urandom(count)
    if len(data := noise.stream.read_exactly(count)) < count:
        raise Failure(f"‘{noise.name}’: end of file")
    return data


def _remove(process: Process, name: str, options: ShredOptions) -> None:
    """The name is wiped by renaming the file to ever shorter ones."""

    def note(path: str, message: str) -> None:
        if options.verbose:
            warn(process, f"{quote_if_needed(path)}: {message}")

    note(name, "removing")
    path, folder = name, name.removesuffix(base_name(name))
    for length in range(len(base_name(name)), 0, -1) if options.remove != "unlink" else ():
        choices = (f"{folder}{digit:0>{length}}" for digit in "0123456789")
        if shorter := next((each for each in choices if not process.fs.probe(each, follow=False)), None):
            process.fs.rename(path, shorter)
            note(path, f"renamed to {shorter}")
            path = shorter
    process.fs.unlink(path)
    note(name, "removed")
