"""Checksums: md5sum and its family, and cksum."""

import hashlib
import re
import zlib
from itertools import compress
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Inputs,
    Operands,
    Option,
    Options,
    Source,
    UsageError,
    Utility,
    command,
    decode,
    encode,
    quote_if_needed,
    say,
    warn,
)
from shoal.kernel import Process

_ALGORITHMS = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "blake2b")
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class SumOptions(Options):
    binary: Annotated[bool, Option("-b", "--binary", help="mark names with *"), Option("-t", "--text", const=False)] = (
        False
    )
    check: Annotated[bool, Option("-c", "--check", help="read sums from the files, and check them")] = False
    tag: Annotated[bool, Option("--tag", help="print in BSD's style")] = False
    end: Annotated[str, Option("-z", "--zero", const="\0", help="end each line with NUL")] = "\n"
    ignore_missing: Annotated[bool, Option("--ignore-missing")] = False
    quiet: Annotated[bool, Option("--quiet")] = False
    status_only: Annotated[bool, Option("--status")] = False
    strict: Annotated[bool, Option("--strict")] = False
    warn: Annotated[bool, Option("-w", "--warn")] = False


class BlakeOptions(SumOptions):
    bits: Annotated[int, Option("-l", "--length")] = 0


class ShasumOptions(SumOptions):
    quiet: Annotated[bool, Option("-q", "--quiet")] = False
    status_only: Annotated[bool, Option("-s", "--status")] = False
    algorithm: Annotated[str, Option("-a", "--algorithm", choices=("1", "224", "256", "384", "512"))] = ""


class CksumOptions(BlakeOptions):
    algorithm: Annotated[str, Option("-a", "--algorithm", choices=("bsd", "sysv", "crc", *_ALGORITHMS))] = "crc"
    tag: Annotated[bool, Option("--tag"), Option("--untagged", const=False)] = True


def _digest(source: Source, algorithm: str, bits: int) -> str:
    hasher = (
        hashlib.blake2b(digest_size=bits // 8 or 64)
        if algorithm == "blake2b"
        else hashlib.new(algorithm, usedforsecurity=False)
    )
    for data in source.chunks():
        hasher.update(data)
    return hasher.hexdigest()


def _print_sums(process: Process, files: list[str], algorithm: str, bits: int, options: SumOptions) -> int:
    inputs = Inputs(process, files)
    label = "BLAKE2b" + (f"-{bits}" if 0 < bits < 512 else "") if algorithm == "blake2b" else algorithm.upper()
    for source in inputs:
        digest, name = _digest(source, algorithm, bits), source.name
        if options.end == "\n":
            name = name.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
        line = f"{label} ({name}) = {digest}" if options.tag else f"{digest} {'*' if options.binary else ' '}{name}"
        process.stdout.write(encode(("\\" if name != source.name else "") + line + options.end))
    return inputs.status


def _entry(line: str, algorithms: tuple[str, ...]) -> tuple[str, str, str] | None:
    """The algorithm, digest and name on a line of sums."""
    if found := re.fullmatch(r"\s*+(\\?)[A-Za-z0-9-]++ ?\((.*)\) ?= ?([0-9a-fA-F]++)", line[:8192]):
        escaped, name, digest = found.groups()
    elif found := re.fullmatch(r"\s*+(\\?)([0-9a-fA-F]++)[ \t][ *]?(.+)", line):
        escaped, digest, name = found.groups()
    else:
        return None
    if escaped:
        name = "\\".join(part.replace("\\n", "\n").replace("\\r", "\r") for part in name.split("\\\\"))
    for algorithm in algorithms:
        size = 2 * hashlib.new(algorithm, usedforsecurity=False).digest_size
        if len(digest) == size or (algorithm == "blake2b" and len(digest) < size and not len(digest) % 2):
            return algorithm, digest.lower(), name
    return None


def _check(listing: Source, algorithms: tuple[str, ...], options: SumOptions) -> int:
    process, shown = listing.process, "'standard input'" if listing.name == "-" else quote_if_needed(listing.name)
    malformed = unreadable = wrong = right = entries = 0
    for number, line in enumerate(listing.lines(), 1):
        process.tick()
        if line[:1] in (b"#", b""):
            continue
        if (entry := _entry(decode(line).removesuffix("\r"), algorithms)) is None:
            malformed += 1
            if options.warn:
                warn(process, f"{shown}: {number}: improperly formatted {algorithms[0].upper()} checksum line")
            continue
        (algorithm, digest, name), entries = entry, entries + 1
        if options.ignore_missing and not process.fs.exists(name):
            continue
        actual = [_digest(source, algorithm, len(digest) * 4) for source in Inputs(process, [name])]
        verdict = "FAILED open or read" if not actual else "OK" if actual == [digest] else "FAILED"
        unreadable, wrong, right = unreadable + (not actual), wrong + (verdict == "FAILED"), right + (verdict == "OK")
        if not options.status_only and not (options.quiet and verdict == "OK"):
            say(process, f"{name}: {verdict}")
    if not entries:
        return warn(process, f"{shown}: no properly formatted checksum lines found")
    for count, one, many in (
        (malformed, "line is improperly formatted", "lines are improperly formatted"),
        (unreadable, "listed file could not be read", "listed files could not be read"),
        (wrong, "computed checksum did NOT match", "computed checksums did NOT match"),
    ):
        if count and not options.status_only:
            warn(process, f"WARNING: {count} {one if count == 1 else many}")
    if options.ignore_missing and not right and not wrong:
        return warn(process, f"{shown}: no file was verified")
    return int(bool(unreadable or wrong or (options.strict and malformed)))


def _refuse_what_has_no_meaning(options: SumOptions) -> None:
    if options.check and options.end != "\n":
        raise UsageError("the --zero option is not supported when verifying checksums")
    if options.check and options.tag and not isinstance(options, CksumOptions):
        raise UsageError("the --tag option is meaningless when verifying checksums")
    given = (options.ignore_missing, options.status_only, options.warn, options.quiet, options.strict)
    for name in compress(("ignore-missing", "status", "warn", "quiet", "strict"), () if options.check else given):
        raise UsageError(f"the --{name} option is meaningful only when verifying checksums")


def _run(process: Process, files: list[str], algorithms: tuple[str, ...], options: SumOptions, bits: int = 0) -> int:
    if bits % 8 or bits > 512:
        raise Failure(f"invalid length: ‘{bits}’")
    _refuse_what_has_no_meaning(options)
    if not options.check:
        return _print_sums(process, files, algorithms[0], bits, options)
    inputs = Inputs(process, files)
    return max([_check(listing, algorithms, options) for listing in inputs], default=0) | inputs.status


def _summer(algorithm: str) -> Utility:
    @command(f"{algorithm}sum", f"Print or check {algorithm.upper()} checksums.", effect="reads")
    def run(process: Process, files: Operands, options: SumOptions) -> int:
        return _run(process, files, (algorithm,), options)

    return run


md5sum, sha1sum, sha224sum, sha256sum, sha384sum, sha512sum = map(_summer, _ALGORITHMS[:-1])


@command("b2sum", "Print or check BLAKE2b checksums.", effect="reads")
def b2sum(process: Process, files: Operands, options: BlakeOptions) -> int:
    return _run(process, files, ("blake2b",), options, options.bits)


@command("shasum", "Print or check SHA checksums.", effect="depends")
def shasum(process: Process, files: Operands, options: ShasumOptions) -> int:
    return _run(process, files, ("sha" + options.algorithm,) if options.algorithm else _ALGORITHMS[1:-1], options)


@command("sum", "Print the 16-bit checksum and the size in blocks of files.", effect="reads")
def sum_(
    process: Process,
    files: Operands,
    system_v: Annotated[
        bool, Option("-s", "--sysv"), Option("-r", const=False, help="BSD's sum, as by default")
    ] = False,
) -> int:
    inputs = Inputs(process, files)
    for source in inputs:
        total = size = 0
        for data in source.chunks(size=1 << 16):
            size += len(data)
            if system_v:
                total = (total + sum(data)) & 0xFFFFFFFF
                continue
            for byte in data:
                total = ((total >> 1 | total << 15) + byte) & 0xFFFF
        while total > 0xFFFF:
            total = (total & 0xFFFF) + (total >> 16)
        line = f"{total} {-(-size // 512)}" if system_v else f"{total:05} {-(-size // 1024):5}"
        say(process, line + (f" {source.name}" if files else ""))
    return inputs.status


@command("cksum", "Print the POSIX CRC and size of files, or another checksum.", effect="reads")
def cksum(process: Process, files: Operands, options: CksumOptions) -> int:
    if options.bits and options.algorithm != "blake2b":
        raise Failure("--length is only supported with --algorithm=blake2b")
    if options.algorithm in ("bsd", "sysv"):
        if options.check:
            raise Failure("--check is not supported with --algorithm={bsd,sysv,crc}")
        return sum_.function(process, files, options.algorithm == "sysv")
    if options.algorithm != "crc" or options.check:
        return _run(
            process, files, _ALGORITHMS if options.algorithm == "crc" else (options.algorithm,), options, options.bits
        )
    _refuse_what_has_no_meaning(options)
    inputs = Inputs(process, files)
    for source in inputs:
        # POSIX's CRC is zlib's with the order of the bits reversed, a start of zero, and the length at the end.
        crc, size = 0xFFFFFFFF, 0
        for data in source.chunks():
            crc, size = zlib.crc32(data.translate(_MIRRORED), crc), size + len(data)
        crc = zlib.crc32(size.to_bytes(8, "little").rstrip(b"\0").translate(_MIRRORED), crc)
        name = f" {source.name}" if files else ""
        process.stdout.write(encode(f"{int(f'{crc:032b}'[::-1], 2)} {size}{name}{options.end}"))
    return inputs.status
