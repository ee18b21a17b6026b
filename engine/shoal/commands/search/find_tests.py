"""find's tests: the primaries that only look at a file."""

import operator
import re
import stat
from collections.abc import Callable
from time import time_ns

from shoal.commands.files.metadata import TYPE_LETTERS, apply_mode, type_letter
from shoal.commands.kit import Failure, Visit, charset_of, curly, reason, sized
from shoal.commands.search.find_expression import Predicate
from shoal.kernel import Inode, Process
from shoal.text.globs import compile_glob

_SECOND = 10**9
_DAY = 86400 * _SECOND
_SIZE_UNITS = {"c": 1, "w": 2, "b": 512, "": 512, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_ACCESS = {"-readable": 4, "-writable": 2, "-executable": 1}
_NEWER = {"-newer": "-newermm", "-anewer": "-neweram", "-cnewer": "-newercm"}


def _comparison(name: str, text: str, suffixes: str = "") -> tuple[Callable[[float, float], bool], float, str]:
    found = re.fullmatch(r"([-+]?)([0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)(.?)", text)
    if not found or found[3] not in suffixes:
        raise Failure(f"invalid argument `{text}' to `{name}'")
    return {"+": operator.gt, "-": operator.lt, "": operator.eq}[found[1]], float(found[2]), found[3]


class Tests:
    def __init__(self, process: Process) -> None:
        self.process, self.files = process, process.fs
        self.now = time_ns()
        self.dialect = "emacs"

    def make(self, name: str, argument: Callable[[str], str]) -> Predicate | None:
        """None if `name` is not a test."""
        if name in ("-nouser", "-nogroup"):
            accounts = self.process.kernel.accounts
            return lambda entry: (
                not (accounts.user(entry.inode.uid) if name == "-nouser" else accounts.group(entry.inode.gid))
            )
        if name in ("-true", "-false"):
            return lambda entry: name == "-true"
        if name == "-empty":
            return self._is_empty
        if name in _ACCESS:
            return lambda entry: self.files.access(entry.path, _ACCESS[name])
        for pattern, maker in (
            ("-i?(name|path|wholename|lname)", self._glob),
            ("-x?type", self._type),
            ("-i?regex", self._regex),
            ("-[acm](time|min)", self._age),
            ("-[ac]?newer|-newer[acm][acmt]", self._newer),
            ("-(size|links|inum|uid|gid)", self._number),
            ("-(user|group)", self._owner),
            ("-perm", self._permissions),
            ("-samefile", self._same_file),
        ):
            if re.fullmatch(pattern, name):
                return maker(name, argument(name))
        return None

    def _is_empty(self, entry: Visit) -> bool:
        if entry.inode.is_dir:
            return self.files.access(entry.path, 4) and not self.files.listdir(entry.path)
        return entry.inode.is_file and not sized(self.process, entry.inode).size

    def _glob(self, name: str, pattern: str) -> Predicate:
        process = self.process
        glob = compile_glob(pattern, ignore_case=name[1] == "i", budget=process)
        matches = glob.quick or (lambda text: glob.matches(text, process))
        if name.endswith("lname"):
            return lambda entry: entry.inode.is_symlink and matches(entry.inode.target)
        return (lambda entry: matches(entry.name)) if name in ("-name", "-iname") else lambda entry: matches(entry.path)

    def _type(self, name: str, listing: str) -> Predicate:
        letters = listing.split(",")
        if unknown := [letter for letter in letters if letter not in tuple("bcdpfls")]:
            raise Failure(f"Unknown argument to {name}: {unknown[0]}")
        kinds = {kind for kind, letter in TYPE_LETTERS.items() if letter in letters}
        if name == "-xtype":
            return lambda entry: type_letter(self.files.probe(entry.path) or entry.inode) in letters
        return lambda entry: entry.inode.mode & 0o170000 in kinds

    def _regex(self, name: str, source: str) -> Predicate:
        from shoal.commands.patterns import compile_pattern

        charset = charset_of(self.process)
        pattern = compile_pattern(
            charset.from_argument(source),
            self.dialect,
            ignore_case=name[1] == "i",
            utf8=charset.utf8,
            longest=False,
            budget=self.process,
        )
        return lambda entry: pattern.fullmatch(self.process, charset.from_argument(entry.path))

    def _age(self, name: str, text: str) -> Predicate:
        compare, amount, _ = _comparison(name, text)
        unit, now, attribute = _DAY if name.endswith("time") else 60 * _SECOND, self.now, name[1] + "time_ns"
        # Days are rounded down and minutes up, so "exactly N" lies after N days but before N minutes.
        start = (amount - (unit != _DAY)) * unit

        def test(entry: Visit) -> bool:
            age = now - getattr(entry.inode, attribute)
            if compare is operator.eq:
                return bool(start <= age < start + unit)
            return bool(age >= start + unit if compare is operator.gt else age < amount * unit)

        return test

    def _reference(self, path: str) -> Inode:
        try:
            return self.files.lstat(path)
        except OSError as error:
            raise Failure(f"{curly(path)}: {reason(error)}") from None

    def _newer(self, name: str, text: str) -> Predicate:
        own, other = list(_NEWER.get(name, name))[-2:]
        if other == "t":
            from shoal.commands.kit.clock import zone_of
            from shoal.commands.kit.dates import parse_date

            if (moment := parse_date(text, self.now, zone_of(self.process))) is None:
                raise Failure(f"I cannot figure out how to interpret {curly(text)} as a date or time")
        else:
            moment = getattr(self._reference(text), other + "time_ns")
        return lambda entry: getattr(entry.inode, own + "time_ns") > moment

    def _number(self, name: str, text: str) -> Predicate:
        compare, amount, suffix = _comparison(name, text, ("cwbkMG" if name == "-size" else ""))
        if name == "-size":
            return lambda entry: compare(-(-sized(self.process, entry.inode).size // _SIZE_UNITS[suffix]), amount)
        attribute = {"-links": "nlink", "-inum": "ino"}.get(name, name[1:])
        return lambda entry: compare(getattr(entry.inode, attribute), amount)

    def _owner(self, name: str, who: str) -> Predicate:
        accounts = self.process.kernel.accounts
        if (number := accounts.uid_of(who) if name == "-user" else accounts.gid_of(who)) is None:
            raise Failure(
                f"{curly(who)} is not the name of {'a known user' if name == '-user' else 'an existing group'}"
            )
        return lambda entry: entry.inode.owner[name == "-group"] == number

    def _permissions(self, _: str, text: str) -> Predicate:
        if text[:1] == "+" and text[1:].isdigit():
            raise Failure(f"invalid mode {curly(text)}")
        how = text[:1] if text[:1] in ("-", "/") else ""
        bits = apply_mode(text[len(how) :], 0, 0)
        if how == "/":
            return lambda entry: entry.inode.mode & bits or not bits
        return lambda entry: (entry.inode.mode & bits if how else stat.S_IMODE(entry.inode.mode)) == bits

    def _same_file(self, _: str, path: str) -> Predicate:
        node = self._reference(path).node
        return lambda entry: entry.inode.node is node
