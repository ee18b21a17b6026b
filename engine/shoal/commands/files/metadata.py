"""A file's mode, owner, kind and blocks, as commands read and print them."""

import re
import stat

from shoal.commands.kit import Failure, curly
from shoal.kernel import Inode, Process

TYPE_LETTERS = {
    stat.S_IFREG: "f",
    stat.S_IFDIR: "d",
    stat.S_IFLNK: "l",
    stat.S_IFIFO: "p",
    stat.S_IFCHR: "c",
    stat.S_IFSOCK: "s",
}
_WHO = {"u": 0o4700, "g": 0o2070, "o": 0o1007, "a": 0o7777}
_BITS = {"r": 0o444, "w": 0o222, "x": 0o111, "s": 0o6000, "t": 0o1000}
_ACTION = r"[-+=](?:[0-7]{1,4}|[ugo]|[rwxXst]*)"


def type_letter(inode: Inode) -> str:
    return TYPE_LETTERS[stat.S_IFMT(inode.mode)]


def owner_names(process: Process, inode: Inode) -> tuple[str, str]:
    """Of its user and its group, or their numbers where they have no names."""
    accounts = process.kernel.accounts
    return accounts.user_name(inode.uid), accounts.group_name(inode.gid)


def disk_bytes(inode: Inode) -> int:
    """What the file would take on a disk with blocks of 4 KiB."""
    return -(-inode.size // 4096) * 4096 if inode.is_file or inode.is_dir else 0


def apply_mode(text: str, mode: int, umask: int) -> int:
    """The permissions after an octal or symbolic change such as 644 or u+x,go-w. `mode` includes the file's type."""
    folder, mode = stat.S_ISDIR(mode), stat.S_IMODE(mode)
    if re.fullmatch("0*[0-7]{1,4}", text):
        return int(text, 8) | (mode & 0o6000 if folder and len(text) < 5 else 0)
    for clause in text.split(","):
        if not (found := re.fullmatch(f"([ugoa]*)(?:{_ACTION})++", clause)):
            raise Failure(f"invalid mode: {curly(text)}")
        who = 0
        for letter in found[1]:
            who |= _WHO[letter]
        for action in re.findall(_ACTION, clause):
            operator, letters = action[0], action[1:]
            if letters.isdigit():
                bits = int(letters, 8)
            elif letters in _WHO:
                bits = (mode >> {"u": 6, "g": 3, "o": 0}[letters] & 7) * 0o111
            else:
                bits = sum(_BITS.get(letter, 0) for letter in set(letters))
                bits |= 0o111 * ("X" in letters and bool(folder or mode & 0o111))
            bits &= who or (0o7777 if letters.isdigit() else ~umask)
            if operator == "=":
                mode &= ~(who or 0o7777) | (0o6000 if folder else 0)
            mode = mode & ~bits if operator == "-" else mode | bits
    return mode
