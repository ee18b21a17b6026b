"""sdiff, which is diff side by side under other option letters."""

from collections.abc import Sequence
from typing import Annotated

from shoal.commands.compare.diff import DiffOptions, diff
from shoal.commands.kit import Operands, Option, Options, command, positive
from shoal.kernel import Process


class SdiffOptions(Options):
    width: Annotated[int, Option("-w", "--width", parse=positive, invalid="invalid width")]
    common_lines: Annotated[
        str, Option("-l", "--left-column", const="left"), Option("-s", "--suppress-common-lines", const="hidden")
    ]
    expand_tabs: Annotated[bool, Option("-t", "--expand-tabs")]
    ignore_case: Annotated[bool, Option("-i", "--ignore-case")]
    ignore_tab_expansion: Annotated[bool, Option("-E", "--ignore-tab-expansion")]
    ignore_trailing_space: Annotated[bool, Option("-Z", "--ignore-trailing-space")]
    ignore_space_change: Annotated[bool, Option("-b", "--ignore-space-change")]
    ignore_all_space: Annotated[bool, Option("-W", "--ignore-all-space")]
    ignore_blank_lines: Annotated[bool, Option("-B", "--ignore-blank-lines")]
    ignore_matching: Annotated[Sequence[str], Option("-I", "--ignore-matching-lines")]
    text: Annotated[bool, Option("-a", "--text", help="compare even binary files by line")]
    strip_trailing_cr: Annotated[bool, Option("--strip-trailing-cr")]
    minimal: Annotated[bool, Option("-d", "--minimal")]


@command(
    "sdiff",
    "Show two files side by side.",
    "[OPTION]... FILE1 FILE2",
    trouble=2,
    inert="-H,--speed-large-files",
    effect="reads",
    advice="sdiff: ",
)
def sdiff(process: Process, operands: Operands, options: SdiffOptions) -> int:
    """There is no interactive merge (-o); use diff3 -m or git merge-file."""
    translated = DiffOptions()
    vars(translated).update(vars(options), style="side by side")
    return diff.function(process, operands, translated)
