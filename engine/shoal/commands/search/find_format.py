"""The formats of find's -printf and -ls."""

import stat
from collections.abc import Callable

from shoal.commands.files.metadata import disk_bytes, owner_names, type_letter
from shoal.commands.kit import Visit, sized
from shoal.commands.kit.clock import SECOND, strftime, zone_of
from shoal.kernel import Process
from shoal.text.directives import Directive, amount, scan
from shoal.text.escapes import FORMAT, decode_escapes

LISTING = "%9i %6k %M %3n %-8u %-8g %8s %Tb %Te %TH:%TM %p"
_FRACTIONAL = {"S": "%S.%N0", "T": "%T.%N0", "X": "%T.%N0", "+": "%F+%T.%N0", "": "%a %b %e %T.%N0 %Y"}


def _value(process: Process, directive: str, entry: Visit) -> object:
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
    if directive in ("u", "g"):
        return owner_names(process, inode)[directive == "g"]
    return {
        "p": path,
        "f": entry.name + ("/" if path[-1] == "/" != entry.name else ""),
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
        "U": inode.uid,
        "G": inode.gid,
        "D": 1,
        "F": "shoalfs",
        "%": "%",
    }.get(directive, "%" + directive)


def formatter(process: Process, template: str) -> Callable[[Visit], str]:
    pieces = [
        decode_escapes(each, FORMAT, process.tick)[0] if isinstance(each, str) else each
        for each in scan(template.partition("\\c")[0], "[ACT].|.", process.tick)
    ]
    process.afford(sum(2 * amount(each.width) + 4096 for each in pieces if isinstance(each, Directive)))

    def shown(directive: Directive, entry: Visit) -> str:
        process.tick()
        _, flags, _, precision, letter = directive
        value = ("0" if "#" in flags and letter == "m" else "") + str(_value(process, letter, entry))
        fill = "0" if "0" in flags and letter in "md" else " "
        return directive.padded(value[: amount(precision)] if precision else value, fill)

    return lambda entry: "".join([each if isinstance(each, str) else shown(each, entry) for each in pieces])
