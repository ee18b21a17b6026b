"""less and more. Without a terminal, the real ones copy their input too, and their options change nothing."""

from shoal.commands.kit import Operands, Source, command, reason, say, tell, warn
from shoal.kernel import Process

_LESS_OPTIONS = (
    "-a,-A,-B,-c,-C,-d,-e,-E,-f,-F,-g,-G,-i,-I,-J,-K,-L,-m,-M,-n,-N,-q,-Q,-r,-R,-s,-S,-u,-U,-w,-W,-X,-~,-NUM "
    "--chop-long-lines,--force,--ignore-case,--IGNORE-CASE,--line-numbers,--LINE-NUMBERS,--mouse,--no-init "
    "--quiet,--quit-at-eof,--quit-if-one-screen,--raw-control-chars,--RAW-CONTROL-CHARS,--squeeze-blank-lines "
    "-b,-h,-j,-p,-P,-x,-y,-z,--pattern,--prompt,--tabs,--window="
)


def _without_commands(words: list[str]) -> list[str]:
    """`+G` and the like say where on the screen to start."""
    end = words.index("--") if "--" in words else len(words)
    return [word for word in words[:end] if not word.startswith("+")] + words[end:]


@command(
    "less pager",
    "Print files. There is no terminal to page them on.",
    effect="reads",
    inert=_LESS_OPTIONS,
    rewrite=_without_commands,
    short="V",
)
def less(process: Process, files: Operands) -> int:
    for name in files or ["-"]:
        try:
            source = Source(process, name)
        except IsADirectoryError:
            tell(process, f"{name} is a directory\n")
        except OSError as error:
            tell(process, f"{name}: {reason(error)}\n")
        else:
            _copy(source)
            source.stream.close()
    return 0


def _copy(source: Source) -> None:
    for data in source.chunks():
        source.process.stdout.write(data)


@command(
    "more",
    "Print standard input, and then each file under its name. There is no terminal to page them on.",
    effect="reads",
    inert="-c,-d,-e,-f,-l,-p,-s,-u,-NUM,--exit-on-eof,--no-pause,--plain,--silent,--squeeze -n,--lines=",
    rewrite=_without_commands,
    short="hV",
)
def more(process: Process, files: Operands) -> int:
    _copy(Source(process, "-"))
    for name in files:
        try:
            source = Source(process, "./-" if name == "-" else name)
        except IsADirectoryError:
            say(process, f"\n*** {name}: directory ***\n")
        except OSError as error:
            warn(process, f"cannot open {name}: {reason(error)}")
        else:
            say(process, f"{':' * 14}\n{name}\n{':' * 14}")
            _copy(source)
            source.stream.close()
    return 0
