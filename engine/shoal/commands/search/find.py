"""find: the walk, its options, and the actions."""

import errno
from collections.abc import Callable

from shoal.commands.kit import (
    Failure,
    Operands,
    Visit,
    command,
    curly,
    encode,
    parent_of,
    read_names,
    reason,
    tell,
    walk,
    warn,
)
from shoal.commands.search.find_expression import ExpressionParser, Predicate
from shoal.commands.search.find_tests import Tests
from shoal.kernel import Process
from shoal.kernel.programs import argument_room, argument_size

_DIALECTS = {
    **dict.fromkeys(("emacs", "findutils-default"), "emacs"),
    **dict.fromkeys(("posix-basic", "posix-minimal-basic", "grep", "sed", "ed"), "basic"),
    **dict.fromkeys(("posix-extended", "posix-egrep", "egrep"), "extended"),
    **dict.fromkeys(("awk", "posix-awk", "gnu-awk"), "awk"),
}
_INERT = ("-noleaf", "-nowarn", "-warn", "-ignore_readdir_race", "-noignore_readdir_race")
_MOST_ARGUMENT_BYTES = 256 * 1024


class _Quit(Exception):
    pass


def _prune(entry: Visit) -> bool:
    entry.pruned = True
    return True


class Finder:
    def __init__(self, process: Process, tops: list[str], follow: str) -> None:
        self.process, self.tops, self.follow, self.tests = process, tops, follow, Tests(process)
        self.min_depth, self.max_depth = 0, 1 << 30
        self.contents_first = self.acts = self.one_file_system = self.prunes = self.deletes = False
        self.status = 0
        self.printed: list[str] = []
        self.finishers: list[Callable[[], None]] = []
        self.writers: dict[str, Callable[[str], None]] = {"/dev/stdout": self.printed.append}

    def flush(self) -> None:
        text = "".join(self.printed)
        self.printed.clear()
        self.process.write(1, encode(text))

    def fail(self, message: str) -> None:
        self.flush()
        self.status = warn(self.process, message)

    def _unreadable(self, path: str, error: OSError) -> None:
        loop = error.errno == errno.ELOOP and self.process.fs.is_dir(path)
        self.fail(f"File system loop detected; {curly(path)}" if loop else f"{curly(path)}: {reason(error)}")

    def primary(self, name: str, parser: ExpressionParser) -> Predicate:
        if self._option(name, parser):
            return lambda entry: True
        if name == "-prune":
            self.prunes = True
            return _prune
        if name == "-quit":
            return self._quit
        if action := self._action(name, parser):
            self.acts = True
            return action
        if test := self.tests.make(name, parser.argument):
            return test
        raise Failure(f"unknown predicate `{name}'")

    def _option(self, name: str, parser: ExpressionParser) -> bool:
        if name in ("-maxdepth", "-mindepth"):
            if not ((text := parser.argument(name)).isascii() and text.isdigit()):
                raise Failure(f"Expected a positive decimal integer argument to {name}, but got {curly(text)}")
            setattr(self, name[1:4] + "_depth", int(text[:18]))
        elif name in ("-depth", "-d"):
            self.contents_first = True
        elif name in ("-xdev", "-mount"):
            self.one_file_system = True
        elif name == "-follow":
            self.follow = "always"
        elif name == "-daystart":
            from shoal.commands.kit.clock import zone_of
            from shoal.commands.kit.dates import parse_date

            self.tests.now = parse_date("tomorrow 00:00", self.tests.now, zone_of(self.process)) or 0
        elif name == "-regextype":
            if (kind := parser.argument(name)) not in _DIALECTS:
                raise Failure(f"Unknown regular expression type {curly(kind)}; valid types are {', '.join(_DIALECTS)}")
            self.tests.dialect = _DIALECTS[kind]
        elif name == "-files0-from":
            self.tops = read_names(self.process, parser.argument(name))
        else:
            return name in _INERT
        return True

    def _quit(self, _: Visit) -> None:
        raise _Quit

    def _writer(self, path: str) -> Callable[[str], None]:
        if path not in self.writers:
            stream = self.process.stderr if path == "/dev/stderr" else self.process.fs.open(path, "w")
            self.writers[path] = lambda text: stream.write(encode(text))
        return self.writers[path]

    def _action(self, name: str, parser: ExpressionParser) -> Predicate | None:
        if name == "-delete":
            self.deletes = True
            return self._delete
        if name in ("-exec", "-execdir", "-ok", "-okdir"):
            return self._execution(name, parser)
        kind = name[2:] if name[:2] == "-f" else name[1:]
        if kind not in ("print", "print0", "printf", "ls"):
            return None
        write = self._writer(parser.argument(name) if name[:2] == "-f" else "/dev/stdout")
        if kind in ("print", "print0"):
            end = "\n" if kind == "print" else "\0"
            return lambda entry: write(entry.path + end) is None
        from shoal.commands.search.find_format import LISTING, formatter

        expand = formatter(self.process, LISTING if kind == "ls" else parser.argument(name))

        def print_formatted(entry: Visit) -> bool:
            write(
                expand(entry)
                + ((f" -> {entry.inode.target}" if entry.inode.is_symlink else "") + "\n") * (kind == "ls")
            )
            self.flush()
            return True

        return print_formatted

    def _delete(self, entry: Visit) -> bool:
        try:
            if entry.path != ".":
                (self.process.fs.rmdir if entry.inode.is_dir else self.process.fs.unlink)(entry.path)
        except OSError as error:
            self.fail(f"cannot delete {curly(entry.path)}: {reason(error)}")
            return False
        return True

    def _run(self, argv: list[str], folder: str | None) -> bool:
        self.flush()
        try:
            return self.process.run(argv, cwd=folder) == 0
        except OSError as error:
            warn(self.process, f"{curly(argv[0])}: {reason(error)}")
            return False

    def _execution(self, name: str, parser: ExpressionParser) -> Predicate:
        words: list[str] = []
        while (word := parser.argument(name)) != ";" and not (word == "+" and words and "{}" in words[-1]):
            words.append(word)
        if not words:
            raise Failure(f"invalid argument `;' to `{name}'")

        def locate(entry: Visit) -> tuple[str | None, str]:
            return (parent_of(entry.path), "./" + entry.name) if name.endswith("dir") else (None, entry.path)

        def run_one(entry: Visit) -> bool:
            folder, path = locate(entry)
            if name.startswith("-ok"):
                tell(self.process, f"< {words[0]} ... {entry.path} > ? ")
                if self.process.stdin.readline()[:1] not in (b"y", b"Y"):
                    return False
            self.process.afford(len(path) * sum(map(len, words)))
            return self._run([word.replace("{}", path) for word in words], folder)

        return run_one if word == ";" else self._batched(name, words, locate)

    def _batched(self, name: str, words: list[str], locate: Callable[[Visit], tuple[str | None, str]]) -> Predicate:
        if words[-1] != "{}":
            raise Failure(
                f"In ‘{name} ... {{}} +’ the ‘{{}}’ must appear by itself, but you specified {curly(words[-1])}"
            )
        if any("{}" in word for word in words[:-1]):
            raise Failure(f"Only one instance of {{}} is supported with {name} ... +")
        paths: list[str] = []
        where, length = None, 0
        room = min(argument_room(self.process, words[:-1], self.process.env), _MOST_ARGUMENT_BYTES)

        def finish() -> None:
            nonlocal length
            if paths and not self._run(words[:-1] + paths, where):
                self.status = 1
            paths.clear()
            length = 0

        def add(entry: Visit) -> bool:
            nonlocal where, length
            folder, path = locate(entry)
            size = argument_size(path)
            if folder != where or length + size > room:
                finish()
            paths.append(path)
            where, length = folder, length + size
            return True

        self.finishers.append(finish)
        return add

    def search(self, predicate: Predicate) -> int:
        if self.prunes and self.deletes and not self.contents_first:
            raise Failure(
                "-delete turns on -depth, and under -depth, -prune keeps nothing. To go on even so, give -depth itself."
            )
        lowest, deepest, late, printed = (
            self.min_depth,
            self.max_depth,
            self.contents_first or self.deletes,
            self.printed,
        )
        tick, prints = self.process.tick, not self.acts
        try:
            for top in self.tops:
                for entry in walk(
                    self.process.fs,
                    top,
                    self._unreadable,
                    follow=self.follow,
                    leave=late,
                    one_file_system=self.one_file_system,
                ):
                    tick()
                    entry.pruned = entry.depth >= deepest
                    if late and entry.inode.is_dir and not (entry.leaving or entry.pruned):
                        continue
                    if entry.depth >= lowest and predicate(entry) and prints:
                        printed.append(entry.path + "\n")
                    if len(printed) > 512:
                        self.flush()
        except _Quit:
            pass
        for finish in self.finishers:
            finish()
        self.flush()
        return self.status


@command(
    "find",
    "Walk folders, testing and acting on each file.",
    "[-H|-L|-P] [PATH]... [EXPRESSION]",
    raw=True,
    effect="depends",
)
def find(process: Process, words: Operands) -> int:
    """Operators: ( ) ! -not -a -and -o -or ,
    Options: -maxdepth -mindepth -depth -xdev -mount -follow -daystart -regextype -files0-from
    Tests: -name -iname -path -ipath -wholename -lname -regex -iregex -type -xtype -size -empty -perm -readable
    -writable -executable -mtime -mmin -atime -amin -ctime -cmin -newer -newerXY -user -group -uid -gid -links -inum
    -samefile -true -false
    Actions: -print -print0 -printf -fprint -fprint0 -fprintf -ls -fls -exec -execdir -ok -okdir -delete -prune -quit
    """
    follow = "never"
    while words and words[0] in ("-H", "-L", "-P", "--"):
        follow = {"-H": "top", "-L": "always", "-P": "never"}.get(words.pop(0), follow)
    count = next(
        (at for at, word in enumerate(words) if word in ("(", "!") or (word[:1] == "-" and word != "-")), len(words)
    )
    finder = Finder(process, words[:count] or ["."], follow)
    return finder.search(ExpressionParser(words[count:] or ["-true"], finder.primary).parse())
