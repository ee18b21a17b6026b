"""One run of git: its output, its files and the programs that it starts."""

from __future__ import annotations

import errno
from codecs import getincrementaldecoder
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from shoal.commands.git.errors import Fatal
from shoal.kernel import Collector, OpenFile, Preloaded, Process
from shoal.text import pacing
from shoal.text.codec import decode, encode
from shoal.text.paths import inside, parent_of

_BUFFER = _LONGEST_REQUEST = 1 << 16
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR)
_LOCK_ADVICE = """

Another git process seems to be running in this repository, e.g.
an editor opened by 'git commit'. Please make sure all processes
are terminated then try again. If it still fails, a git process
may have crashed in this repository earlier:
remove the file manually to continue."""


class Ran(NamedTuple):
    status: int
    output: bytes


def busy(path: str, context: str = "") -> Fatal:
    return Fatal(f"{context}Unable to create '{path}.lock': File exists.{_LOCK_ADVICE}")


class Git:
    """Standard output is buffered and standard error is not, so that the two interleave as the real git's do."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.fs = process.fs
        self.tick = process.tick
        self.env = dict(process.env)
        self._pending: list[bytes] = []
        self._size = 0

    # Output

    def write(self, data: bytes) -> None:
        self._pending.append(data)
        self._size += len(data) + 1
        if self._size > _BUFFER:
            self.flush()

    def put(self, text: str) -> None:
        self.write(encode(text))

    def say(self, line: str = "") -> None:
        self.write(encode(line + "\n"))

    def flush(self) -> None:
        pending, self._pending, self._size = self._pending, [], 0
        if data := b"".join(pending):
            self.process.write(1, data)

    def tell(self, line: str) -> None:
        self.process.complain(line)

    def error(self, message: str) -> int:
        self.tell(f"error: {message}")
        return 1

    def warn(self, message: str) -> None:
        self.tell(f"warning: {message}")

    def hint(self, text: str) -> None:
        self.tell("\n".join(f"hint: {line}" for line in text.split("\n")))

    # Input and files

    def path(self, name: str) -> str:
        """The absolute form of a path that the user gave."""
        return name if name.startswith("/") else inside(self.process.cwd, name)

    def split(self, text: str, separator: str = "\n") -> list[str]:
        """The records of a text, whether or not the last one is terminated."""
        records = pacing.split(self.process, text, separator)
        return records if records[-1] else records[:-1]

    def stdin(self) -> bytes:
        data = self.process.stdin.read_all()
        self.process.reserve(len(data))
        return data

    def requests(self, separator: bytes = b"\n") -> Iterator[str]:
        """Lines of standard input. Each is answered before the next is read, so that a script can hold a dialogue."""
        while line := self.process.stdin.readline(separator, _LONGEST_REQUEST):
            if len(line) == _LONGEST_REQUEST:
                raise Fatal(f"a line of input is longer than {_LONGEST_REQUEST} bytes")
            yield decode(line.removesuffix(separator))
            self.flush()

    def read(self, path: str) -> bytes | None:
        try:
            return self.fs.read_bytes(path)
        except OSError as problem:
            if problem.errno in _ABSENT:
                return None
            raise

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        return self.decoded(self.read(path) or b"")

    def decoded(self, data: bytes) -> str:
        """For data of any length."""
        if len(data) <= pacing.SLICE or data.isascii():
            return decode(data)
        self.process.afford(8 * len(data))
        decoder = getincrementaldecoder("utf-8")("surrogateescape")
        return "".join([*map(decoder.decode, pacing.slices(self.process, data)), decoder.decode(b"", True)])

    def given_file(self, name: str, failure: str) -> bytes:
        """A file that the user named, or standard input for "-". `failure` has a {} for the name."""
        try:
            return self.stdin() if name == "-" else self.fs.read_bytes(name)
        except OSError as problem:
            raise Fatal(f"{failure.format(name)}: {problem.strerror}") from None

    def save(self, path: str, data: bytes | str, mode: int = 0o666) -> None:
        """Replace a file in one step, making its folders. A new file that there is no room for is not left empty."""
        content = encode(data) if isinstance(data, str) else data
        is_new = self.fs.probe(path) is None
        if is_new:
            self.fs.makedirs(parent_of(path))
        try:
            self.fs.write_bytes(path, content, mode)
        except OSError:
            if is_new:
                with suppress(OSError):
                    self.fs.unlink(path)
            raise

    def append(self, path: str, text: str) -> None:
        self.fs.makedirs(parent_of(path))
        with self.fs.open(path, "a") as stream:
            stream.write(encode(text))

    def delete(self, *paths: str) -> None:
        """Files or whole folders, if they are there."""
        todo, folders = list(paths), []
        while todo:
            inode = self.fs.probe(path := todo.pop(), False)
            if inode is not None and inode.is_dir:
                folders.append(path)
                todo += [f"{path}/{name}" for name in self.fs.listdir(path)]
            elif inode is not None:
                self.fs.unlink(path)
        for folder in reversed(folders):
            self.fs.rmdir(folder)

    def names_in(self, folder: str) -> list[str]:
        return self.fs.listdir(folder) if self.fs.is_dir(folder) else []

    def files_under(self, folder: str) -> list[str]:
        """Their paths from that folder."""
        found, todo = [], [""] if self.fs.is_dir(folder) else []
        while todo:
            above = todo.pop()
            for name, inode in self.fs.scandir(f"{folder}/{above}"):
                if inode.is_dir:
                    todo.append(f"{above}{name}/")
                else:
                    found.append(above + name)
        return found

    @contextmanager
    def locked(self, path: str, context: str = "") -> Iterator[None]:
        """Respects a lock file, but takes its own lock in memory, so that a call that is stopped leaves none behind."""
        held = self.process.kernel.shared.setdefault("git.locks", {})
        try:
            while held.setdefault(path, self) is not self:
                self.process.sleep(0.001)
            if self.fs.exists(f"{path}.lock"):
                raise busy(path, context)
            yield
        finally:
            if held.get(path) is self:
                del held[path]

    # Programs

    def run(
        self,
        argv: Sequence[str],
        cwd: str | None = None,
        *,
        env: Mapping[str, str] | None = None,
        stdin: bytes | None = None,
        output: str = "shown",
    ) -> Ran:
        """`output` is "shown", "stderr", "captured", or "both" to capture standard error too."""
        self.flush()
        process = self.process
        fds: dict[int, OpenFile | None] = {} if stdin is None else {0: Preloaded(stdin)}
        collector = Collector(process.call) if output in ("captured", "both") else None
        if collector is not None:
            fds.update(dict.fromkeys((1, 2) if output == "both" else (1,), collector))
        elif output == "stderr":
            fds[1] = process.fds.get(2)
        variables = {**self.env, **(env or {})}
        try:
            try:
                status = process.run(argv, env=variables, fds=fds, cwd=cwd)
            except OSError as problem:
                if problem.errno != errno.ENOEXEC:
                    raise
                status = process.run(["sh", *argv], env=variables, fds=fds, cwd=cwd)
        except OSError as problem:
            self.error(f"cannot run {argv[0]}: {problem.strerror}")
            return Ran(127, b"")
        return Ran(status, collector.collect(process) if collector else b"")


def in_shell(command: str, *arguments: str) -> list[str]:
    """The argv for a command from the configuration. The arguments are never read as shell text."""
    return ["sh", "-c", f'{command} "$@"' if arguments else command, command, *arguments]
