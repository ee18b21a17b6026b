"""Listing zip archives, for zipinfo and unzip, and finding the archives and members that their operands name."""

import re
import stat
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple
from zipfile import ZipFile, ZipInfo

from shoal.commands.archives.zip_cipher import HEADER
from shoal.commands.archives.zip_format import DESCRIPTOR, ENCRYPTED, FAT, BadZip, local_time, name_of, open_zip, shown
from shoal.commands.kit import Failure, Operands, Option, Options, check_operands, command, decode, say, tell
from shoal.commands.kit.clock import MONTHS, zone_of
from shoal.kernel import Process
from shoal.text.globs import compile_glob

_SYSTEMS = "fat ami vms unx cms atr hpf mac zzz cpm t20 ntf qds aco vft mvs be_ nsk ths osx".split()
_METHODS = {0: ("stor", "Stored"), 9: ("d64N", "Def64N"), 12: ("bzp2", "BZip2"), 14: ("lzma", "LZMA")}


class Member(NamedTuple):
    name: str
    info: ZipInfo


class Chosen(NamedTuple):
    members: list[Member]
    unmatched: list[str]
    idle_exclusions: list[str]


def options_first(words: list[str]) -> list[str]:
    """After the archive's name, only -d and -x are options, and `-x a b` means `-x a -x b`."""
    options, operands, rest, excluding = list[str](), list[str](), iter(words), False
    for word in rest:
        if word == "-x":
            excluding = bool(operands)
        elif word[:1] == "-" and word not in ("-", "--") and (not operands or word[:2] == "-d"):
            options.append(word)
            excluding = False
            if re.fullmatch("-[^-dPOI]*+[dPOI]", word) and (argument := next(rest, None)) is not None:
                options.append(argument)
        elif excluding:
            options += ["-x", word]
        elif word != "--" or operands:
            operands.append(word)
    return [*options, "--", *operands]


def choose_members(
    process: Process, members: list[Member], patterns: Sequence[str], exclusions: Sequence[str], ignore_case: bool
) -> Chosen:
    def matching(pattern: str) -> set[int]:
        glob = compile_glob(pattern, ignore_case=ignore_case, budget=process)
        process.tick()
        return {at for at, member in enumerate(members) if glob.matches(member.name, process)}

    wanted, chosen = set() if patterns else set(range(len(members))), Chosen([], [], [])
    for pattern in patterns:
        wanted |= (found := matching(pattern))
        chosen.unmatched.extend([] if found else [pattern])
    for pattern in exclusions:
        chosen.idle_exclusions.extend([] if wanted & (found := matching(pattern)) else [pattern])
        wanted -= found
    chosen.members.extend(members[at] for at in sorted(wanted))
    return chosen


def each_archive(process: Process, name: str, work: Callable[[str], int], parted: bool) -> int:
    """The name may be a pattern, or lack its suffix. With `parted`, a blank line comes between two archives."""
    files, (folder, slash, last) = process.fs, name.rpartition("/")
    paths = [each for each in (name, name + ".zip", name + ".ZIP") if files.exists(each) and not files.is_dir(each)][:1]
    if not paths and re.search(r"[*?[]", last) and files.is_dir(folder + slash or "."):
        glob = compile_glob(last, budget=process)
        listed = (each for each in files.listdir(folder + slash or ".") if each[0] != "." or last[0] == ".")
        paths = [folder + slash + each for each in listed if glob.matches(each, process)]
    if not paths:
        raise Failure(f" cannot find or open {name}, {name}.zip or {name}.ZIP.", 9)
    statuses: list[int] = []
    for path in paths:
        if statuses and parted:
            say(process, "")
        try:
            statuses.append(work(path))
        except BadZip as damage:
            tell(process, f"unzip:  {path}: {damage}\n")
            statuses.append(9)
    if len(paths) > 1 and parted:
        tell(process, f"\n{statuses.count(0)} archives were successfully processed.\n")
    return max(statuses)


def show_comment(process: Process, comment: bytes) -> None:
    if text := decode(comment.partition(b"\0")[0].replace(b"\r", b"")).replace("\x1b", "^["):
        say(process, text.removesuffix("\n"))


def _packed(info: ZipInfo) -> int:
    return info.compress_size - (HEADER if info.flag_bits & ENCRYPTED else 0)


def _thousandths(size: int, packed: int) -> int:
    saved = (1000 * abs(size - packed) + size // 2) // size if size else 0
    return saved if size >= packed else -saved


def _percent(size: int, packed: int) -> str:
    saved = _thousandths(size, packed)
    return f"{'-' if saved < 0 else ''}{(abs(saved) + 5) // 10}%"


def _method(info: ZipInfo) -> tuple[str, str]:
    if info.compress_type == 8:
        return "def" + (effort := "NXFS"[info.flag_bits >> 1 & 3]), "Defl:" + effort
    return _METHODS.get(info.compress_type, (f"u{info.compress_type:03}", f"Unk:{info.compress_type:03}"))


def _count(members: list[Member]) -> str:
    return f"{len(members)} file{'' if len(members) == 1 else 's'}"


def show_table(process: Process, members: list[Member], full: bool, quiet: int) -> None:
    """As `unzip -l` does, or `unzip -v`."""
    zone = zone_of(process)
    if quiet < 2 and full:
        say(process, " Length   Method    Size  Cmpr    Date    Time   CRC-32   Name")
        say(process, "--------  ------  ------- ---- ---------- ----- --------  ----")
    elif quiet < 2:
        say(process, "  Length      Date    Time    Name\n---------  ---------- -----   ----")
    for name, info in members:
        when, size = "{:04}-{:02}-{:02} {:02}:{:02}".format(*local_time(info, zone)), info.file_size
        if full:
            packing = f"{_method(info)[1]:7}{_packed(info):8} {_percent(size, _packed(info)):>4}"
            say(process, f"{size:8}  {packing} {when} {info.CRC:08x}  {shown(name)}")
        else:
            say(process, f"{size:9}  {when}   {shown(name)}")
        show_comment(process, b"" if quiet else info.comment)
    size, packed = sum(each.info.file_size for each in members), sum(_packed(each.info) for each in members)
    if quiet < 2 and full:
        say(process, f"--------          -------  ---{'-------':>35}")
        say(process, f"{size:8}{packed:17} {_percent(size, packed):>4}{'':28}{_count(members)}")
    elif quiet < 2:
        say(process, f"---------{'-------':>28}\n{size:9}{'':21}{_count(members)}")


class ZipinfoOptions(Options):
    form: Annotated[
        str,
        Option("-1", const="only names"),
        Option("-2", const="names"),
        Option("-s", const="short"),
        Option("-m", const="medium"),
        Option("-l", const="long"),
    ] = ""
    header: Annotated[bool, Option("-h")] = False
    totals: Annotated[bool, Option("-t")] = False
    comment: Annotated[bool, Option("-z")] = False
    sortable_times: Annotated[bool, Option("-T")] = False
    ignore_case: Annotated[bool, Option("-C")] = False
    exclude: Annotated[Sequence[str], Option("-x", help="patterns, after the archive")] = ()


def _attributes(name: str, info: ZipInfo) -> str:
    bits, mode = info.external_attr, info.external_attr >> 16
    usual = 0o400 | (0 if bits & 1 else 0o200) | (0o100 if bits & 0x10 else 0)
    if info.create_system not in (FAT, 6, 11, 14) or (info.create_system == FAT and mode & 0o700 == usual):
        return stat.filemode(mode)
    runs = bits & 0x10 or name.lower().endswith((".com", ".exe", ".btm", ".cmd", ".bat"))
    flags = bits & 0x10, True, not bits & 1, runs, bits & 0x20, bits & 2, bits & 4
    return "".join(letter if flag else "-" for letter, flag in zip("drwxahs", flags, strict=True))


def _row(process: Process, member: Member, options: ZipinfoOptions) -> str:
    name, info = member
    if options.form.endswith("names"):
        return shown(name)
    year, month, day, hour, minute, second = local_time(info, zone_of(process))
    when = (
        f"{year % 100:02}-{MONTHS[month - 1][:3] if 0 < month < 13 else f'{month:03}'}-{day:02} {hour:02}:{minute:02}"
    )
    if options.sortable_times:
        when = f"{year:04}{month:02}{day:02}.{hour:02}{minute:02}{second:02}"
    system = _SYSTEMS[info.create_system] if info.create_system < len(_SYSTEMS) else "???"
    kind = "btBT"[(info.internal_attr & 1) + 2 * (info.flag_bits & ENCRYPTED)]
    kind += "-lxX"[bool(info.flag_bits & DESCRIPTOR) + 2 * bool(info.extra)]
    saved = int((_thousandths(info.file_size, _packed(info)) + 5) / 10)
    packing = {"medium": f"{saved:3}%", "long": f" {info.compress_size:8}"}.get(options.form, "")
    maker = f"{_attributes(name, info):10} {info.create_version / 10:4.1f} {system}"
    return f"{maker} {info.file_size:8} {kind}{packing} {_method(info)[0]} {when} {shown(name)}"


def _describe(process: Process, path: str, archive: ZipFile, patterns: list[str], options: ZipinfoOptions) -> int:
    everything = [Member(name_of(info), info) for info in archive.infolist()]
    members, unmatched, _ = choose_members(process, everything, patterns, options.exclude, options.ignore_case)
    narrowed, bare = bool(patterns or options.exclude), options.form == "only names"
    rows = bool(options.form) or narrowed or not (options.header or options.totals)
    whole = rows and not narrowed and options.form != "names"
    if (options.header or whole) and not bare:
        say(process, f"Archive:  {path}")
    show_comment(process, archive.comment if options.comment else b"")
    if (options.header or whole) and not bare:
        say(process, f"Zip file size: {process.fs.stat(path).size} bytes, number of entries: {len(everything)}")
    if not everything:
        say(process, "Empty zipfile.")
        return 1
    for member in members if rows else ():
        say(process, _row(process, member, options))
    if (options.totals or whole) and not bare:
        size, packed = sum(each.info.file_size for each in members), sum(_packed(each.info) for each in members)
        saved = _thousandths(size, packed) / 10
        say(process, f"{_count(members)}, {size} bytes uncompressed, {packed} bytes compressed:  {saved:.1f}%")
    for pattern in unmatched:
        tell(process, f"caution: filename not matched:  {pattern}\n")
    return 0 if members else 11


@command(
    "zipinfo",
    "List a zip archive in detail, as unzip -Z does.",
    "[OPTION]... ARCHIVE [PATTERN]...",
    trouble=10,
    rewrite=options_first,
    effect="reads",
)
def zipinfo(process: Process, operands: Operands, options: ZipinfoOptions) -> int:
    check_operands(operands, 1)
    return each_archive(
        process,
        operands[0],
        lambda path: _describe(process, path, open_zip(process, path), operands[1:], options),
        True,
    )
