"""Commands that make files and folders: mkdir, mkfifo, mktemp, touch and truncate; and sync."""

import os
from random import SystemRandom
from stat import S_IFDIR
from string import ascii_letters, digits
from time import time_ns
from typing import Annotated

from shoal.commands.files.metadata import apply_mode
from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    UsageError,
    check_operands,
    command,
    curly,
    inside,
    quote,
    reason,
    say,
    size,
    warn,
)
from shoal.kernel import Inode, Process


@command("mkdir", "Make folders.", "[OPTION]... DIRECTORY...", effect="writes")
def mkdir(
    process: Process,
    names: Operands,
    mode: Annotated[str | None, Option("-m", "--mode")] = None,
    parents: Annotated[bool, Option("-p", "--parents")] = False,
    verbose: Annotated[bool, Option("-v", "--verbose")] = False,
) -> int:
    check_operands(names, 1)
    status, bits = 0, None if mode is None else apply_mode(mode, S_IFDIR | 0o777, process.umask)
    for name in names:
        try:
            made = process.fs.makedirs(name) if parents else [name]
            if not parents:
                process.fs.mkdir(name)
            if made and bits is not None:
                process.fs.chmod(name, bits)
        except OSError as error:
            status = warn(
                process, f"cannot create directory {curly(error.filename if parents else name)}: {reason(error)}"
            )
            continue
        for path in made if verbose else ():
            say(process, f"mkdir: created directory {quote(path)}")
    return status


@command("mkfifo", "Make named pipes.", "[OPTION]... NAME...", effect="writes")
def mkfifo(process: Process, names: Operands, mode: Annotated[str | None, Option("-m", "--mode")] = None) -> int:
    check_operands(names, 1)
    status, bits = 0, 0o666 & ~process.umask if mode is None else apply_mode(mode, 0o666, process.umask)
    for name in names:
        try:
            process.fs.mkfifo(name)
            process.fs.chmod(name, bits)
        except OSError as error:
            status = warn(process, f"cannot create fifo {quote(name)}: {reason(error)}")
    return status


@command("mktemp", "Make a temporary file or folder, and print its name.", "[OPTION]... [TEMPLATE]", effect="changes")
def mktemp(
    process: Process,
    operands: Operands,
    directory: Annotated[bool, Option("-d", "--directory")] = False,
    dry_run: Annotated[bool, Option("-u", "--dry-run")] = False,
    quiet: Annotated[bool, Option("-q", "--quiet")] = False,
    suffix: Annotated[str, Option("--suffix")] = "",
    folder: Annotated[str | None, Option("-p"), Option("--tmpdir", implied=""), Option("-t", const="")] = None,
) -> int:
    if len(operands) > 1:
        raise UsageError("too many templates")
    template = operands[0] if operands else "tmp.XXXXXXXXXX"
    head, last, tail = template.rpartition("X")
    stem = head.rstrip("X")
    if "/" in tail + suffix and last:
        raise Failure(f"invalid suffix {curly(tail + suffix)}, contains directory separator")
    if len(head) - len(stem) < 2:
        raise Failure(f"too few X's in template {curly(template)}")
    base = (folder or process.env.get("TMPDIR") or "/tmp") if folder is not None or not operands else ""
    if base and template.startswith("/"):
        raise Failure(f"invalid template, {curly(template)}; with --tmpdir, it may not be absolute")
    while True:
        letters = "".join(SystemRandom().choices(ascii_letters + digits, k=len(head) - len(stem) + 1))
        path = inside(base, stem + letters + tail + suffix)
        try:
            if directory and not dry_run:
                process.fs.mkdir(path, 0o700)
            elif not dry_run:
                process.fs.open(path, "x", 0o600).close()
        except FileExistsError:
            continue
        except OSError as error:
            what = f"{'directory' if directory else 'file'} via template {curly(inside(base, template + suffix))}"
            raise Failure("" if quiet else f"failed to create {what}: {reason(error)}") from None
        say(process, path)
        return 0


def _reference(process: Process, name: str, verb: str) -> Inode:
    try:
        return process.fs.stat(name)
    except OSError as error:
        raise Failure(f"{verb} {quote(name)}: {reason(error)}") from None


def _read_time(process: Process, date: str | None, stamp: str | None, base: int) -> int:
    from shoal.commands.kit.clock import zone_of
    from shoal.commands.kit.dates import parse_date, parse_stamp

    zone = zone_of(process)
    if (moment := parse_stamp(stamp or "", base, zone) if date is None else parse_date(date, base, zone)) is None:
        raise Failure(f"invalid date format {curly(date or stamp or '')}")
    return moment


@command("touch", "Make files, or set their times.", "[OPTION]... FILE...", inert="-f", effect="writes")
def touch(
    process: Process,
    names: Operands,
    access_time: Annotated[bool, Option("-a")] = False,
    modification_time: Annotated[bool, Option("-m")] = False,
    which: Annotated[str, Option("--time", choices=("atime", "access", "use", "mtime", "modify"))] = "",
    no_create: Annotated[bool, Option("-c", "--no-create")] = False,
    no_dereference: Annotated[bool, Option("-h", "--no-dereference")] = False,
    date: Annotated[str | None, Option("-d", "--date")] = None,
    stamp: Annotated[str | None, Option("-t", help="the time, as [[CC]YY]MMDDhhmm[.ss]")] = None,
    reference: Annotated[str | None, Option("-r", "--reference")] = None,
) -> int:
    times = [time_ns()] * 2
    if reference is not None:
        model = _reference(process, reference, "failed to get attributes of")
        times = [model.atime_ns, model.mtime_ns]
    if date is not None or stamp is not None:
        times = [_read_time(process, date, stamp, base) for base in times]
    check_operands(names, 1, what="file operand")
    access, modification = access_time or which[:1] in ("a", "u"), modification_time or which[:1] == "m"
    status, files, is_now = 0, process.fs, (date, stamp, reference) == (None, None, None)
    for name in names:
        try:
            if name != "-" and files.probe(name, not no_dereference) is None:
                if no_create:
                    continue
                files.open(name, "r" if no_dereference else "a").close()
            wanted = (times[0] if access >= modification else None, times[1] if modification >= access else None)
            if name != "-":
                files.utime(name, *wanted, follow=not no_dereference, now=is_now and None not in wanted)
        except OSError as error:
            status = warn(process, f"cannot touch {quote(name)}: {reason(error)}")
    return status


def _resizing(text: str) -> tuple[str, int]:
    operator = text[:1] if text[:1] in "+-<>/%" else ""
    amount = size(text[len(operator) :])
    if not amount and operator in ("/", "%"):
        raise Failure("division by zero")
    return operator, amount


@command("truncate", "Shrink or extend files to a size.", "OPTION... FILE...", effect="writes", destroys=True)
def truncate(
    process: Process,
    names: Operands,
    change: Annotated[
        tuple[str, int] | None,
        Option(
            "-s", "--size", parse=_resizing, invalid="Invalid number", help="a size, perhaps after one of + - < > / %"
        ),
    ] = None,
    no_create: Annotated[bool, Option("-c", "--no-create")] = False,
    io_blocks: Annotated[bool, Option("-o", "--io-blocks")] = False,
    reference: Annotated[str | None, Option("-r", "--reference")] = None,
) -> int:
    if change is None and reference is None:
        raise UsageError("you must specify either ‘--size’ or ‘--reference’")
    if change and not change[0] and reference is not None:
        raise UsageError("you must specify a relative ‘--size’ with ‘--reference’")
    check_operands(names, 1, what="file operand")
    model = None if reference is None else _reference(process, reference, "cannot stat")
    operator, amount = change or ("+", 0)
    amount, status = amount * (4096 if io_blocks else 1), 0
    for name in names:
        if no_create and not process.fs.exists(name):
            continue
        doing = "cannot open {} for writing"
        try:
            with process.fs.open(name, os.O_WRONLY | os.O_CREAT) as stream:
                old, unit, doing = (model or stream.stat()).size, amount or 1, "failed to truncate {}"
                sizes = {"": amount, "+": old + amount, "-": max(old - amount, 0), "<": min(old, amount)}
                sizes |= {">": max(old, amount), "/": old - old % unit, "%": old + -old % unit}
                stream.truncate(sizes[operator])
        except OSError as error:
            status = warn(process, f"{doing.format(quote(name))}: {reason(error)}")
    return status


@command(
    "sync",
    "Check that files exist. Every write is already complete.",
    inert="-d,--data -f,--file-system",
    effect="depends",
)
def sync(process: Process, names: Operands) -> int:
    for name in names:
        _reference(process, name, "error opening")
    return 0
