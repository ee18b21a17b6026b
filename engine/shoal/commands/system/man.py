"""man, whose pages are the commands' own help."""

from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, Utility, command, decode, say, tell
from shoal.commands.patterns import PatternError, compile_pattern
from shoal.commands.registry import DECLARATIONS, describe
from shoal.kernel import Process
from shoal.kernel.pipes import Collector

_NOT_FOUND = 16


@command(
    "man",
    "Print a command's help as its manual page.",
    "[OPTION]... [SECTION] NAME...",
    effect="reads",
    inert="-a,--all --no-hyphenation,--nh --no-justification,--nj -P,--pager= -L,--locale=",
    short="hV",
)
def man(
    process: Process,
    names: Operands,
    search: Annotated[
        str,
        Option("-k", "--apropos", const="summaries", help="list the commands whose name or summary matches"),
        Option("-f", "--whatis", const="names", help="print the summaries of these commands"),
    ] = "",
) -> int:
    section = names.pop(0) if len(names) > 1 and names[0][:1].isdigit() and not search else ""
    if not names:
        tell(process, "What manual page do you want?\nFor example, try 'man man'.\n")
        return 1
    if search:
        return 0 if sum(_list(process, name, search) for name in names) else _NOT_FOUND
    if len(names) == 2 and names[0] == "git":
        names = ["-".join(names)]
    status = 0
    for name in names:
        process.tick()
        if section in ("", "1", "8") and (page := _page(process, name)):
            say(process, page.rstrip("\n"))
        else:
            tell(process, f"No manual entry for {name}{section and ' in section '}{section}\n")
            status = _NOT_FOUND
    return status


man.variant("apropos", "The same as man -k.", "-k", effect="reads")
man.variant("whatis", "The same as man -f.", "-f", effect="reads")


def _list(process: Process, wanted: str, search: str) -> bool:
    programs = process.kernel.programs
    names = [wanted] if wanted in programs else []
    if search == "summaries":
        try:
            pattern = compile_pattern(wanted, ignore_case=True, longest=False, budget=process)
        except PatternError as problem:
            raise Failure(f"fatal: regex `{wanted}': {problem}", 2) from None
        names = [
            name
            for name in sorted(programs)
            if pattern.search(process, name) or pattern.search(process, describe(programs[name]))
        ]
    for name in names:
        say(process, f"{name + ' (1)':<20} - {describe(programs[name])}")
    if not names:
        tell(process, f"{wanted}: nothing appropriate.\n")
    return bool(names)


def _page(process: Process, name: str) -> str:
    program = process.kernel.programs.get(name)
    if name in ("bash", "sh", "builtins"):
        return _output(process, "bash", "-c", "help")
    if name.startswith("git-") and (usage := _output(process, "git", "help", name.removeprefix("git-"))):
        return _laid_out(name, "", usage)
    if isinstance(program, Utility):
        usage, _, *rest = program.help(name).split("\n")
        return _laid_out(name, describe(program), "\n".join([usage, *rest]))
    if program is not None:
        # A host command may not know --help, and could take it for work to do.
        return _laid_out(name, describe(program), _output(process, name, "--help") if name in DECLARATIONS else "")
    page = _output(process, "bash", "-c", 'type -t -- "$1" > /dev/null && help -m -- "$1"', "man", name)
    return page if page.startswith(f"NAME\n    {name} - ") else ""


def _output(process: Process, *argv: str) -> str:
    collector = Collector(process.call)
    status = process.run(argv, fds={1: collector, 2: None}, path=f"/usr/bin/{argv[0]}")
    output = decode(collector.collect(process))
    return "" if status else output


def _laid_out(name: str, summary: str, help_text: str) -> str:
    usage, _, description = help_text.strip("\n").partition("\n")
    title = f"{name.upper()}(1)"
    page = title + "User Commands".center(78 - 2 * len(title)) + title + "\n"
    for heading, text in (
        ("NAME", name + (summary and f" - {summary}")),
        ("SYNOPSIS", usage.removeprefix("Usage: ").removeprefix("usage: ")),
        ("DESCRIPTION", description.strip("\n")),
    ):
        if text:
            lines = (f"       {line.removeprefix('  ')}".rstrip() for line in text.split("\n"))
            page += "\n".join(["", heading, *lines, ""])
    return page
