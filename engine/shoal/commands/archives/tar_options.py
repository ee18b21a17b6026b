"""tar's command line."""

import re
from collections.abc import Sequence
from typing import Annotated

from shoal.commands.kit import Failure, Option, Options

_FLAGS = "-cxtrudzjJavhPOpmk"
_PROGRAMS = {
    **dict.fromkeys(("gzip", "gunzip", "pigz"), "gzip"),
    **dict.fromkeys(("bzip2", "bunzip2", "pbzip2", "lbzip2"), "bzip2"),
    **dict.fromkeys(("xz", "unxz"), "xz"),
    **dict.fromkeys(("zstd", "unzstd", "zstdmt", "pzstd"), "zstd"),
}
_PROGRAM_OPTION = re.compile(r"-[0-9]{1,2}|-[cdnq]|(?:-T|--threads=)[0-9]+")
CHANGE_FOLDER = "\0"  # starts an operand that stands for -C, whose place among the names matters


def _format_of(program: str) -> str:
    name, *words = program.split() or [""]
    if (form := _PROGRAMS.get(name.rpartition("/")[2])) is None:
        raise Failure(f"{name}: the compression program must be gzip, bzip2, xz or zstd")
    if unknown := next((word for word in words if not _PROGRAM_OPTION.fullmatch(word)), None):
        raise Failure(f"{name}: option {unknown} is not supported here; use a pipe")
    return form


def _level_of(program: str) -> int | None:
    levels = re.findall(r" -([0-9]{1,2})\b", program)
    return min(int(levels[-1]), 19 if _format_of(program) == "zstd" else 9) if levels else None


class TarOptions(Options):
    operations: Annotated[
        Sequence[str],
        Option("-c", "--create", const="create"),
        Option("-x", "--extract", "--get", const="extract"),
        Option("-t", "--list", const="list"),
        Option("-r", "--append", const="append"),
        Option("-u", "--update", const="update"),
        Option("-d", "--diff", "--compare", const="compare"),
        Option("--delete", const="delete"),
    ] = ()
    archive: Annotated[str, Option("-f", "--file")] = "-"
    folders: Annotated[Sequence[str], Option("-C", "--directory", help="change folder, for the names that follow")] = ()
    compression: Annotated[
        str,
        Option("-z", "--gzip", "--gunzip", const="gzip"),
        Option("-j", "--bzip2", const="bzip2"),
        Option("-J", "--xz", const="xz"),
        Option("--zstd", const="zstd"),
        Option("-a", "--auto-compress", const="by suffix"),
        Option("-I", "--use-compress-program", parse=_format_of, help="gzip, bzip2, xz or zstd"),
    ] = ""
    level: Annotated[
        int | None, Option("-I", "--use-compress-program", parse=_level_of, help="perhaps with a level")
    ] = None
    verbose: Annotated[int, Option("-v", "--verbose", counted=True)] = 0
    files_from: Annotated[Sequence[str], Option("-T", "--files-from")] = ()
    null: Annotated[bool, Option("--null", help="the names of -T end in NUL")] = False
    exclude: Annotated[Sequence[str], Option("--exclude")] = ()
    exclude_from: Annotated[Sequence[str], Option("-X", "--exclude-from")] = ()
    exclude_vcs: Annotated[bool, Option("--exclude-vcs")] = False
    exclude_backups: Annotated[bool, Option("--exclude-backups")] = False
    ignore_case: Annotated[bool, Option("--ignore-case"), Option("--no-ignore-case", const=False)] = False
    hard_dereference: Annotated[bool, Option("--hard-dereference", help="store hard links as separate files")] = False
    show_transformed: Annotated[bool, Option("--show-transformed-names", "--show-stored-names")] = False
    totals: Annotated[bool, Option("--totals", help="say how many bytes were written")] = False
    wildcards: Annotated[bool, Option("--wildcards"), Option("--no-wildcards", const=False)] = False
    anchored: Annotated[bool | None, Option("--anchored"), Option("--no-anchored", const=False)] = None
    recursion: Annotated[bool, Option("--recursion"), Option("--no-recursion", const=False)] = True
    dereference: Annotated[bool, Option("-h", "--dereference")] = False
    one_file_system: Annotated[bool, Option("--one-file-system", help="store a mount as an empty folder")] = False
    absolute_names: Annotated[bool, Option("-P", "--absolute-names")] = False
    strip_components: Annotated[int, Option("--strip-components")] = 0
    transforms: Annotated[Sequence[str], Option("--transform", "--xform", help="rename by a sed `s` command")] = ()
    to_stdout: Annotated[bool, Option("-O", "--to-stdout")] = False
    same_permissions: Annotated[
        bool | None,
        Option("-p", "--preserve-permissions", "--same-permissions", help="the default for root"),
        Option("--no-same-permissions", const=False),
    ] = None
    same_owner: Annotated[
        bool | None, Option("--same-owner", help="the default for root"), Option("--no-same-owner", const=False)
    ] = None
    touch: Annotated[bool, Option("-m", "--touch", help="do not restore times")] = False
    old_files: Annotated[
        str,
        Option("-k", "--keep-old-files", const="keep"),
        Option("--skip-old-files", const="skip"),
        Option("--keep-newer-files", const="keep if newer"),
        Option("--overwrite", const="replace"),
    ] = "replace"
    one_top_level: Annotated[str | None, Option("--one-top-level", implied="")] = None
    remove_files: Annotated[bool, Option("--remove-files")] = False
    ignore_failed_read: Annotated[bool, Option("--ignore-failed-read")] = False
    owner: Annotated[str, Option("--owner")] = ""
    group: Annotated[str, Option("--group")] = ""
    numeric_owner: Annotated[bool, Option("--numeric-owner")] = False
    mode: Annotated[str, Option("--mode")] = ""
    mtime: Annotated[str, Option("--mtime")] = ""
    newer_than: Annotated[str, Option("-N", "--newer", "--newer-mtime", "--after-date")] = ""
    full_time: Annotated[bool, Option("--full-time")] = False
    utc: Annotated[bool, Option("--utc")] = False
    sort: Annotated[str, Option("--sort", choices=("name", "none"), help="members are always in order of name")] = (
        "name"
    )
    format: Annotated[
        str, Option("-H", "--format", choices=("gnu", "ustar", "pax", "posix")), Option("--posix", const="pax")
    ] = "gnu"
    clamp_mtime: Annotated[bool, Option("--clamp-mtime", help="use --mtime only for newer files")] = False


def modern_syntax(words: list[str]) -> list[str]:
    """Spell out `tar czf FILE`, and leave a mark among the operands for each -C."""
    if words and words[0][:1] != "-":
        rest = iter(words[1:])
        spelled = [
            word for letter in words[0] for word in ("-" + letter, *([next(rest, "")] if letter in "fCTXIHN" else ()))
        ]
        words = [*spelled, *rest]
    marked: list[str] = []
    for at, word in enumerate(words):
        previous, short = "".join(words[at - 1 : at]), word[:1] == "-" and word[:2] != "--"
        marked.append(word)
        if word == "--":
            return marked + words[at + 1 :]
        after_option = previous == "--directory" or (
            previous[:1] == "-" and previous[:2] != "--" and previous.find("C") == len(previous) - 1
        )
        if (
            after_option
            or word.startswith("--directory=")
            or (short and word.lstrip(_FLAGS)[:1] == "C" and word[-1] != "C")
        ):
            marked.append(CHANGE_FOLDER)
    return marked
