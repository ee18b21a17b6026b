"""The parts of a path: basename and dirname."""

from typing import Annotated

from shoal.commands.kit import Operands, Option, base_name, check_operands, command, encode, parent_of
from shoal.kernel import Process

Ending = Annotated[str, Option("-z", "--zero", const="\0", help="end each name with NUL")]


@command(
    "basename",
    "Print a path without its folders, and without a suffix.",
    "NAME [SUFFIX]",
    permute=False,
    effect="reads",
)
def basename(
    process: Process,
    names: Operands,
    multiple: Annotated[bool, Option("-a", "--multiple")] = False,
    suffix: Annotated[str | None, Option("-s", "--suffix")] = None,
    end: Ending = "\n",
) -> int:
    single = not multiple and suffix is None
    check_operands(names, 1, 2 if single else None)
    if single and len(names) == 2:
        suffix = names.pop()
    process.write(1, encode("".join((name.removesuffix(suffix or "") or name) + end for name in map(base_name, names))))
    return 0


@command("dirname", "Print a path without its last part.", "[OPTION] NAME...", effect="reads")
def dirname(process: Process, names: Operands, end: Ending = "\n") -> int:
    check_operands(names, 1)
    process.write(1, encode("".join(parent_of(name) + end for name in names)))
    return 0
