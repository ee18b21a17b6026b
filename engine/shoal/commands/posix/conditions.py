"""The expressions of `test` and `[`, and the file tests that `[[ ]]` shares with them."""

from __future__ import annotations

import operator
import stat
from collections.abc import Callable, Sequence

from shoal.kernel import Inode, Process

INTEGER_TESTS: dict[str, Callable[[int, int], bool]] = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}
STRING_TESTS: dict[str, Callable[[str, str], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
FILE_COMPARISONS = ("-nt", "-ot", "-ef")
SHELL_TESTS = ("-o", "-v", "-R")
_ACCESS = {"-r": 4, "-w": 2, "-x": 1}
_INODE_TESTS: dict[str, Callable[[Inode], object]] = {
    "-a": lambda inode: True,
    "-b": lambda inode: stat.S_ISBLK(inode.mode),
    "-c": lambda inode: stat.S_ISCHR(inode.mode),
    "-d": lambda inode: inode.is_dir,
    "-e": lambda inode: True,
    "-f": lambda inode: inode.is_file,
    "-g": lambda inode: inode.mode & stat.S_ISGID,
    "-h": lambda inode: inode.is_symlink,
    "-k": lambda inode: inode.mode & stat.S_ISVTX,
    "-L": lambda inode: inode.is_symlink,
    "-N": lambda inode: inode.mtime_ns > inode.atime_ns,
    "-p": lambda inode: stat.S_ISFIFO(inode.mode),
    "-S": lambda inode: stat.S_ISSOCK(inode.mode),
    "-u": lambda inode: inode.mode & stat.S_ISUID,
}
_UNARY = frozenset([*_INODE_TESTS, *_ACCESS, *SHELL_TESTS, "-G", "-O", "-s", "-t", "-n", "-z"])
_BINARY = frozenset([*INTEGER_TESTS, *STRING_TESTS, *FILE_COMPARISONS])
_MAX_NESTING = 100


class Malformed(Exception):
    """The arguments are no expression, which is status 2."""


def parse_integer(text: str) -> int | None:
    """A 64-bit decimal number, with blanks around it allowed, as bash's builtins read one."""
    if len(text) < 19 and text.isdigit() and text.isascii():
        return int(text)
    text = text.lstrip(" \t\n\r\v\f").rstrip(" \t")
    digits = text[1:] if text.startswith(("+", "-")) else text
    if not digits.isdigit() or not digits.isascii():
        return None
    value = int(digits.lstrip("0")[:20] or "0") * (-1 if text[0] == "-" else 1)
    return value if -(1 << 63) <= value < 1 << 63 else None


def check_file(process: Process, test: str, path: str) -> bool:
    if test == "-t":
        return False  # No descriptor is a terminal.
    if test in _ACCESS:
        return process.fs.access(path, _ACCESS[test])
    if test == "-s":
        try:
            return process.fs.stat(path).size > 0
        except OSError:
            return False
    inode = process.fs.probe(path, test not in ("-h", "-L"))
    if inode is not None and test in ("-G", "-O"):
        return inode.gid == process.user.gid if test == "-G" else inode.uid == process.user.uid
    return inode is not None and bool(_INODE_TESTS[test](inode))


def compare_files(process: Process, test: str, left: str, right: str) -> bool:
    if test == "-ot":
        left, right = right, left
    first, second = process.fs.probe(left), process.fs.probe(right)
    if first is None or second is None:
        return test != "-ef" and first is not None
    return first.node is second.node if test == "-ef" else first.mtime_ns > second.mtime_ns


def _integer(text: str) -> int:
    value = parse_integer(text)
    if value is None:
        raise Malformed(f"{text}: integer expression expected")
    return value


class Expression:
    """The arguments of one `test`. `ask_shell(test, operand)` answers the tests that only a shell can."""

    __slots__ = ("_ask_shell", "_depth", "_position", "_process", "_words")

    def __init__(self, process: Process, words: Sequence[str], ask_shell: Callable[[str, str], bool] | None) -> None:
        self._process = process
        self._words = words
        self._ask_shell = ask_shell
        self._position = self._depth = 0

    def evaluate(self) -> bool:
        result = self._by_count(self._words)
        if result is not None:
            return result
        result = self._either()
        if self._position < len(self._words):
            extra = self._words[self._position]
            raise Malformed(f"syntax error: `{extra}' unexpected" if extra.startswith("-") else "too many arguments")
        return result

    def _by_count(self, words: Sequence[str]) -> bool | None:
        """POSIX settles up to four arguments by their number, so that an operand may look like an operator."""
        count = len(words)
        if count < 2:
            return any(words)
        if count == 3 and words[1] in _BINARY:
            return self._binary(*words)
        if count == 3 and words[1] in ("-a", "-o"):
            return (all if words[1] == "-a" else any)((words[0], words[2]))
        if count > 4:
            return None
        if words[0] == "!":
            return not self._by_count(words[1:])
        if count == 2:
            if words[0] not in _UNARY:
                raise Malformed(f"{words[0]}: unary operator expected")
            return self._unary(*words)
        if words[0] == "(" and words[-1] == ")":
            return self._by_count(words[1:-1])
        if count == 3:
            raise Malformed(f"{words[1]}: binary operator expected")
        return None

    def _either(self) -> bool:
        """Terms joined by `-o` and `-a`, which binds tighter. Every term is evaluated."""
        words, either, both = self._words, False, self._term()
        while self._position < len(words) and (joint := words[self._position]) in ("-a", "-o"):
            self._position += 1
            if joint == "-o":
                either, both = either or both, True
            both &= self._term()
        return either or both

    def _term(self) -> bool:
        self._process.tick()
        negated = False
        while (words := self._words[self._position : self._position + 3]) and words[0] == "!":
            self._position += 1
            negated = not negated
        if not words:
            raise Malformed("argument expected")
        if words[0] == "(":
            self._position += 1
            return self._parenthesized() != negated
        if len(words) == 3 and words[1] in _BINARY:
            self._position += 3
            return self._binary(*words) != negated
        if len(words) > 1 and words[0] in _UNARY:
            self._position += 2
            return self._unary(words[0], words[1]) != negated
        self._position += 1
        return bool(words[0]) != negated

    def _parenthesized(self) -> bool:
        self._depth += 1
        if self._depth > _MAX_NESTING:
            raise Malformed(f"parentheses are nested more than {_MAX_NESTING} deep")
        result = self._either()
        self._depth -= 1
        found = self._words[self._position : self._position + 1]
        if not found or found[0] != ")":
            raise Malformed(f"`)' expected, found {found[0]}" if found else "`)' expected")
        self._position += 1
        return result

    def _unary(self, test: str, operand: str) -> bool:
        if test in ("-n", "-z"):
            return bool(operand) == (test == "-n")
        if test not in SHELL_TESTS:
            return check_file(self._process, test, operand)
        if self._ask_shell is None:
            raise Malformed(f"{test}: unary operator expected")
        return self._ask_shell(test, operand)

    def _binary(self, left: str, test: str, right: str) -> bool:
        if test in STRING_TESTS:
            return STRING_TESTS[test](left, right)
        if test in INTEGER_TESTS:
            return INTEGER_TESTS[test](_integer(left), _integer(right))
        return compare_files(self._process, test, left, right)
