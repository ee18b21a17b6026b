"""stat: print what is known of files."""

import stat
from typing import Annotated

from shoal.commands.files.metadata import disk_bytes, type_letter
from shoal.commands.kit import Operands, Option, check_operands, command, encode, quote, reason, warn
from shoal.commands.kit.clock import FULL_ISO, SECOND, strftime, zone_of
from shoal.kernel import Inode, Process
from shoal.text.directives import Directive, amount, scan
from shoal.text.escapes import FORMAT, decode_escapes

_KINDS = {
    "f": "regular file",
    "d": "directory",
    "l": "symbolic link",
    "p": "fifo",
    "c": "character special file",
    "s": "socket",
}
_TIMES = {"x": "atime_ns", "y": "mtime_ns", "z": "ctime_ns"}
_TERSE = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n"
_DEFAULT = """\
  File: %L
  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F
Device: 0,1\tInode: %-11i Links: %h
Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)
Access: %x
Modify: %y
Change: %z
 Birth: %w
"""

_FILE_SYSTEM = {
    _TERSE: "%n %i %l %t %s %S %b %f %a %c %d\n",
    _DEFAULT: """\
  File: "%n"
    ID: %-8i Namelen: %-7l Type: %T
Block size: %-10s Fundamental block size: %S
Blocks: Total: %-10b Free: %-10f Available: %a
Inodes: Total: %-10c Free: %d
""",
}


def _value(process: Process, letter: str, name: str, inode: Inode, precision: str | None) -> str | int:
    if attribute := _TIMES.get(letter.lower()):
        moment = getattr(inode, attribute)
        if letter.islower():
            return strftime(FULL_ISO, moment, zone_of(process))
        places = 0 if precision is None else amount(precision or "9")
        return (
            f"{moment // SECOND}." + f"{moment % SECOND:09}".ljust(places, "0")[:places] if places else moment // SECOND
        )
    if letter in ("U", "G"):
        accounts = process.kernel.accounts
        account = accounts.user(inode.uid) if letter == "U" else accounts.group(inode.gid)
        return account.name if account else "UNKNOWN"
    values: dict[str, str | int] = {
        "a": int(f"{stat.S_IMODE(inode.mode):o}"),
        "A": stat.filemode(inode.mode),
        "b": disk_bytes(inode) // 512,
        "f": f"{inode.mode:x}",
        "F": "regular empty file" if inode.is_file and not inode.size else _KINDS[type_letter(inode)],
        "h": inode.nlink,
        "i": inode.ino,
        "L": name + (f" -> {inode.target}" if inode.is_symlink else ""),
        "n": name,
        "N": quote(name) + (f" -> {quote(inode.target)}" if inode.is_symlink else ""),
        "s": inode.size,
        "u": inode.uid,
        "g": inode.gid,
        "B": 512,
        "d": 1,
        "D": 1,
        "m": "/",
        "o": 4096,
        "t": 0,
        "T": 0,
        "w": "-",
        "W": 0,
        "%": "%",
    }
    return values.get(letter, "?")


def _of_file_system(process: Process, letter: str, name: str, inode: Inode, precision: str | None) -> str | int:
    """The session's limits stand for the disk, as they do in `df`."""
    filesystem, ceilings = process.kernel.filesystem, process.call.ceilings
    size, names = min(ceilings.disk_bytes, 1 << 50), min(ceilings.files, 1 << 50)
    free = max(size - filesystem.occupied(), 0) // 4096
    values: dict[str, str | int] = {"a": free, "f": free, "b": size // 4096, "s": 4096, "S": 4096, "l": 255, "n": name}
    values |= {"c": names, "d": max(names - filesystem.names, 0), "i": "0", "t": "0", "T": "shoalfs", "%": "%"}
    return values.get(letter, "?")


def _expand(process: Process, template: str, name: str, inode: Inode, of_file_system: bool) -> str:
    def shown(directive: Directive) -> str:
        _, flags, width, precision, letter = directive
        process.afford((amount(width) + amount(precision)) * len(template))
        value = (_of_file_system if of_file_system else _value)(process, letter, name, inode, precision)
        if isinstance(value, int):
            return (
                f"%{flags.replace(chr(39), '')}{width}d" % value if letter != "a" or "#" not in flags else f"0{value}"
            )
        return directive.padded(value[: amount(precision)] if precision is not None and letter not in "XYZ" else value)

    return "".join(each if isinstance(each, str) else shown(each) for each in scan(template, ".", process.tick))


def _as_printf(template: str) -> str:
    return template.replace("\\", "\\\\") + "\n"


@command(
    "stat", "Print the size, permissions and times of files.", "[OPTION]... FILE...", inert="--cached=", effect="reads"
)
def stat_(
    process: Process,
    names: Operands,
    dereference: Annotated[bool, Option("-L", "--dereference")] = False,
    printf: Annotated[
        str | None,
        Option("-c", "--format", parse=_as_printf, help="use this format, such as '%n %s %a %y'"),
        Option("--printf", help="as --format, but with escapes and no newline"),
    ] = None,
    terse: Annotated[bool, Option("-t", "--terse", help="print everything on one line")] = False,
    file_system: Annotated[bool, Option("-f", "--file-system", help="describe the disk that the file is on")] = False,
) -> int:
    check_operands(names, 1)
    template = _TERSE if terse else _DEFAULT
    if printf is not None:
        template = decode_escapes(printf, FORMAT, process.tick)[0]
    template = _FILE_SYSTEM.get(template, template) if file_system else template
    status, files = 0, process.fs
    for name in names:
        try:
            inode = (
                process.stdin.stat()
                if name == "-"
                else files.stat(name)
                if dereference or file_system
                else files.lstat(name)
            )
        except OSError as error:
            status = warn(process, f"cannot statx {quote(name)}: {reason(error)}")
        else:
            process.write(1, encode(_expand(process, template, name, inode, file_system)))
    return status
