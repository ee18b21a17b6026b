"""The formats of find's -printf and -ls."""

import re
import stat
from collections.abc import Callable

from shoal.commands.files.metadata import OWNERS, disk_bytes, type_letter
from shoal.commands.kit import Entry, sized
from shoal.commands.kit.clock import SECOND, strftime, zone_of
from shoal.commands.posix.echo import FORMAT, decode_escapes
from shoal.kernel import Process

LISTING = "%9i %6k %M %3n %-8u %-8g %8s %Tb %Te %TH:%TM %p"
_DIRECTIVE = r"(?s)%([-+ #0]*)([0-9]{0,9})(?:\.([0-9]{1,9}))?([ACT].|.)"
_FRACTIONAL = {"S": "%S.%N0", "T": "%T.%N0", "X": "%T.%N0", "+": "%F+%T.%N0", "": "%a %b %e %T.%N0 %Y"}


def _value(process: Process, directive: str, entry: Entry) -> object:
    path = entry.path
    if directive[0] in "ACTact":
        moment = getattr(entry.inode, {"a": "atime_ns", "c": "ctime_ns", "t": "mtime_ns"}[directive[0].lower()])
        if directive[1:] == "@":
            return f"{moment // SECOND}.{moment % SECOND:09}0"
        return strftime(_FRACTIONAL.get(directive[1:], "%" + directive[1:]), moment, zone_of(process))
    if directive in "HP":
        top = path.rsplit("/", entry.depth)[0] if entry.depth else path
        return top if directive == "H" else path[len(top) + 1 :]
    if directive == "Y":
        return type_letter(target) if (target := process.fs.probe(path)) else "N"
    inode = sized(process, entry.inode) if directive in "skb" else entry.inode
    return {
        "p": path,
        "f": entry.name + "/" * (path[-1] == "/" != entry.name),
        "h": path.rstrip("/").rpartition("/")[0] if "/" in path.rstrip("/") else ".",
        "s": inode.size,
        "k": disk_bytes(inode) // 1024,
        "b": disk_bytes(inode) // 512,
        "m": f"{stat.S_IMODE(inode.mode):o}",
        "M": stat.filemode(inode.mode),
        "d": entry.depth,
        "y": type_letter(inode),
        "l": inode.target * inode.is_symlink,
        "i": inode.ino,
        "n": inode.nlink,
        **dict.fromkeys("ug", OWNERS[inode.uid]),
        **dict.fromkeys("UG", inode.uid),
        "D": 1,
        "F": "shoalfs",
        "%": "%",
    }.get(directive, "%" + directive)


def formatter(process: Process, template: str) -> Callable[[Entry], str]:
    pieces = re.split(_DIRECTIVE, template.partition("\\c")[0])
    literals = [decode_escapes(text, FORMAT, process.tick)[0] for text in pieces[::5]]
    directives = list(zip(*(pieces[at::5] for at in range(1, 5)), literals[1:], strict=True))
    process.afford(sum(2 * int(width or 0) + 4096 for _, width, *_ in directives))

    def expand(entry: Entry) -> str:
        text = [literals[0]]
        for flags, width, precision, directive, literal in directives:
            value = "0" * ("#" in flags and directive == "m") + str(_value(process, directive, entry))
            value = value[: int(precision)] if precision else value
            fill = "0" if "0" in flags and directive in "md" else " "
            text += value.ljust(int(width or 0)) if "-" in flags else value.rjust(int(width or 0), fill), literal
        return "".join(text)

    return expand
