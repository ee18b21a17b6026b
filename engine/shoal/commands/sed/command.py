"""The sed command line, and editing in place."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    UsageError,
    base_name,
    charset_of,
    command,
    inside,
    open_source,
    reason,
    warn,
)
from shoal.commands.kit.locale import BYTES
from shoal.commands.kit.replacing import Replacement
from shoal.commands.sed.compiler import MAX_SOURCE, compile_script
from shoal.commands.sed.editor import Editor
from shoal.commands.sed.parser import Dialect, SplitsCharacters
from shoal.kernel import Process


class SedOptions(Options):
    scripts: Annotated[
        Sequence[tuple[str, str]],
        Option("-e", "--expression", parse=lambda text: ("", text), help="add to the script"),
        Option("-f", "--file", parse=lambda name: (name, ""), help="add a file's text to the script"),
    ] = ()
    quiet: Annotated[bool, Option("-n", "--quiet", "--silent", help="print only when told to")] = False
    extended: Annotated[bool, Option("-E", "-r", "--regexp-extended", help="use extended regular expressions")] = False
    backup: Annotated[
        str | None, Option("-i", "--in-place", implied="", help="edit files; ARG is a backup's suffix")
    ] = None
    follow_symlinks: Annotated[bool, Option("--follow-symlinks")] = False
    separate: Annotated[bool, Option("-s", "--separate", help="treat each file as an input of its own")] = False
    separator: Annotated[str, Option("-z", "--null-data", "--zero-terminated", const="\0", help="lines end in NUL")] = (
        "\n"
    )
    line_length: Annotated[int, Option("-l", "--line-length", help="where `l` wraps")] = 70
    unbuffered: Annotated[bool, Option("-u", "--unbuffered")] = False
    posix: Annotated[bool, Option("--posix", help="turn GNU's additions off")] = False
    sandbox: Annotated[bool, Option("--sandbox", help="refuse the commands e, r and w")] = False


class _Files:
    def __init__(self, process: Process) -> None:
        self.process, self.status = process, 0

    def open(self, names: list[str]) -> Iterator[Source]:
        for name in names:
            try:
                source = Source(self.process, name)
            except IsADirectoryError:
                raise Failure(f"read error on {name}: Is a directory", 4) from None
            except OSError as error:
                self.fail(2, f"can't read {name}: {reason(error)}")
            else:
                yield source
                source.stream.close()

    def fail(self, status: int, message: str) -> None:
        warn(self.process, message)
        self.status = status


def _edit_in_place(editor: Editor, files: _Files, name: str, options: SedOptions) -> int | None:
    process = editor.process
    if process.fs.is_dir(name):
        raise Failure(f"couldn't edit {name}: not a regular file", 4)
    for source in files.open([name]):
        if not source.stream.stat().is_file:
            raise Failure(f"couldn't edit {name}: not a regular file", 4)
        path = process.fs.realpath(name) if options.follow_symlinks else name
        backup = path + options.backup if options.backup else None
        if options.backup and "*" in options.backup:
            backup = inside(path.removesuffix(base_name(path)), options.backup.replace("*", base_name(path)))
        replacement = Replacement(process, path)
        try:
            status = editor.run(iter([source]), replacement.stream)
            replacement.commit(backup)
        except OSError as error:
            raise Failure(f"couldn't write {name}: {reason(error)}", 4) from None
        if status is not None:
            return status
    return None


@command(
    "sed",
    "Edit a stream of lines with a script.",
    "[OPTION]... SCRIPT [FILE]...",
    inert="-b,--binary",
    effect="depends",
)
def sed(process: Process, operands: Operands, options: SedOptions) -> int:
    if not options.scripts and not operands:
        raise UsageError("no script specified")
    charset, unopened = charset_of(process), "couldn't open file {2}"
    try:
        pieces = tuple(
            (name, charset.decode(open_source(process, name, unopened, unopened).start(MAX_SOURCE)).removesuffix("\n"))
            if name
            else ("", charset.from_argument(text))
            for name, text in options.scripts or [("", operands.pop(0))]
        )
    except Failure as failure:
        raise Failure(str(failure), 4) from None
    dialect = Dialect(options.extended, options.posix, options.posix or "POSIXLY_CORRECT" in process.env)
    try:
        script = compile_script(process, pieces, dialect, options.quiet, options.separator, charset)
    except SplitsCharacters:
        charset, pieces = BYTES, tuple((name, BYTES.from_argument(text)) for name, text in pieces)
        script = compile_script(process, pieces, dialect, options.quiet, options.separator, charset)
    for each in script.commands if options.sandbox else ():
        if each.name in "erRwW" or (each.substitution and {"e", "w"} & set(each.substitution.flags)):
            raise Failure("e/r/w commands disabled in sandbox mode")
    if options.backup is not None and not operands:
        raise Failure("no input files", 4)
    editor = Editor(process, script, options.separator, charset, options.line_length, options.unbuffered)
    files, names = _Files(process), operands or ["-"]
    for group in [[name] for name in names] if options.separate or options.backup is not None else [names]:
        status = (
            editor.run(files.open(group))
            if options.backup is None
            else _edit_in_place(editor, files, group[0], options)
        )
        if status is not None:
            return files.status or status
    return files.status
