"""The `ed` command: its options, and what it does about mistakes."""

from collections.abc import Iterator
from typing import Annotated

from shoal.commands.ed.buffer import Mistake
from shoal.commands.ed.editor import UNSAVED, Editor, Quit
from shoal.commands.ed.storage import Storage
from shoal.commands.kit import Failure, Operands, Option, Options, charset_of, command, encode, say
from shoal.kernel import Process

_LONGEST_LINE = 1 << 22


class EdOptions(Options):
    dialect: Annotated[str, Option("-E", "--extended-regexp", const="extended")] = "basic"
    lenient: Annotated[bool, Option("-l", "--loose-exit-status", help="exit with 0 even after a mistake")] = False
    prompt: Annotated[str | None, Option("-p", "--prompt")] = None
    restricted: Annotated[bool, Option("-r", "--restricted", help="no commands, and no other folders")] = False
    quiet: Annotated[bool, Option("-s", "--quiet", "--silent", "--script", help="print no byte counts")] = False
    verbose: Annotated[bool, Option("-v", "--verbose", help="explain each mistake")] = False
    strip_trailing_cr: Annotated[bool, Option("--strip-trailing-cr")] = False


class _Input(Iterator[str]):
    """Lines are read one at a time, as a command that `!` runs may read the next."""

    def __init__(self, process: Process) -> None:
        self._process, self._charset = process, charset_of(process)
        self.count = 0

    def __next__(self) -> str:
        line = self._process.stdin.readline(limit=_LONGEST_LINE)
        if len(line) == _LONGEST_LINE:
            raise Failure(f"a line of the script may have at most {_LONGEST_LINE} bytes")
        if not line.endswith(b"\n"):
            raise StopIteration
        self._process.afford(16 * len(line))
        self.count += 1
        return self._charset.decode(line[:-1])


@command("ed", "Edit a file by the commands on standard input.", "[OPTION]... [FILE]", effect="interprets", short="hV")
def ed(process: Process, operands: Operands, options: EdOptions) -> int:
    """A mistake ends a script that is in a regular file. With any other input, ed goes on."""
    quiet = options.quiet or operands[:1] == ["-"]
    storage = Storage(process, quiet=quiet, restricted=options.restricted, strips_returns=options.strip_trailing_cr)
    lines = _Input(process)
    editor = Editor(process, storage, lines, options.dialect)
    editor.explains, editor.prompts = options.verbose, options.prompt is not None
    is_script = process.stdin.stat().is_file
    status = 0
    for name in [name for name in operands if name != "-"][:1]:
        try:
            editor.load(storage.allowed(name))
        except Mistake as mistake:
            if is_script:
                return 2
            editor.last_mistake = str(mistake)
    while True:
        if editor.prompts:
            process.stdout.write(encode("*" if options.prompt is None else options.prompt))
        line = next(lines, None)
        try:
            editor.perform("q" if line is None else line)
            editor.just_warned = False
        except Quit:
            return status
        except Mistake as mistake:
            editor.last_mistake, editor.just_warned = str(mistake), str(mistake) == UNSAVED
            where = f"script, line {lines.count}: " if is_script else ""
            say(process, f"?\n{where}{mistake}" if editor.explains else "?")
            status = 0 if options.lenient else 2 if line is None else 1
            if is_script:
                return status
