"""tar's command line."""

import re
from collections.abc import Sequence
from typing import Annotated

from shoal.commands.kit import Failure, Option, Options, UsageError, natural, size

_PROGRAMS = {
    **dict.fromkeys(("gzip", "gunzip", "pigz"), "gzip"),
    **dict.fromkeys(("bzip2", "bunzip2", "pbzip2", "lbzip2"), "bzip2"),
    **dict.fromkeys(("xz", "unxz", "pixz"), "xz"),
    **dict.fromkeys(("zstd", "unzstd", "zstdmt", "pzstd"), "zstd"),
}
_PROGRAM_OPTION = re.compile(
    r"-[0-9]{1,2}e?|-[cdenq]|--(?:best|fast|no-name|rsyncable|ultra)|(?:-[Tp]|--threads=)[0-9]+"
)
Step = tuple[str, str]
"""An option that holds for the names after it: its long name, and its argument."""


def _format_of(program: str) -> str:
    name, *words = program.split() or [""]
    if (form := _PROGRAMS.get(name.rpartition("/")[2])) is None:
        raise Failure(f"{name}: the compression program must be gzip, bzip2, xz or zstd")
    if unknown := next((word for word in words if not _PROGRAM_OPTION.fullmatch(word)), None):
        raise Failure(f"{name}: option {unknown} is not supported here; use a pipe")
    return form


def _level_of(program: str) -> int | None:
    levels = re.findall(r" -([0-9]{1,2})", program.replace("--best", "-9").replace("--fast", "-1"))
    return min(int(levels[-1]), 19 if _format_of(program) == "zstd" else 9) if levels else None


def _step(*names: str, help: str) -> Option:
    return Option(*names, parse=lambda text: (names[-1], text), placed=True, help=help)


def _switch(name: str, help: str) -> Option:
    return Option(name, const=(name, ""), placed=True, help=help)


def _record_size(text: str, unit: int = 1) -> int:
    if not 0 < (count := size(text) * unit) <= 1 << 24 or count % 512:
        raise ValueError(text)
    return count


def _pax_keywords(text: str) -> list[str]:
    for word in (words := text.split(",")):
        if word not in ("delete=atime", "delete=ctime", "delete=mtime") and not word.startswith("exthdr.name="):
            raise Failure(f"--pax-option: {word} is not supported")
    return words


def _checkpoint(text: str) -> tuple[int, bool]:
    return natural(text.removeprefix(".") or "10"), text.startswith(".")


def _checkpoint_action(text: str) -> str:
    if text not in (".", "dot", "echo"):
        raise UsageError(f"{text}: the checkpoint action must be dot or echo", 2)
    return text


class TarOptions(Options):
    operations: Annotated[
        Sequence[str],
        Option("-c", "--create", const="create"),
        Option("-x", "--extract", "--get", const="extract"),
        Option("-t", "--list", const="list"),
        Option("-r", "--append", const="append"),
        Option("-u", "--update", const="update"),
        Option("-d", "--diff", "--compare", const="compare"),
        Option("-A", "--catenate", "--concatenate", const="concatenate"),
        Option("--delete", const="delete"),
        Option("--test-label", const="test the label"),
    ] = ()
    archive: Annotated[str, Option("-f", "--file")] = "-"
    steps: Annotated[
        Sequence[tuple[int, Step]],
        _step("-C", "--directory", help="change folder; like the options below, for the names that follow"),
        _step("-T", "--files-from", help="take names from a file"),
        _step("--add-file", help="a name that may start with a dash"),
        _switch("--null", "the names of -T end in NUL"),
        _switch("--no-null", "they end in a newline"),
        _switch("--verbatim-files-from", "no line of -T is an option"),
        _switch("--no-verbatim-files-from", "a line of -T that starts with a dash is an option"),
        _switch("--unquote", "read backslash escapes in names"),
        _switch("--no-unquote", "take names as they are"),
        _step("--exclude", help="leave out what matches a pattern"),
        _step("-X", "--exclude-from", help="take such patterns from a file"),
        _switch("--exclude-vcs", "leave out the files of version control"),
        _switch("--exclude-vcs-ignores", "take patterns from each .gitignore, .bzrignore and .cvsignore"),
        _step("--exclude-ignore", help="take patterns for all below a folder from its file of this name"),
        _step("--exclude-ignore-recursive", help="the same"),
        _switch("--exclude-backups", "leave out backup and lock files"),
        _step("--exclude-tag", help="of a folder that has this file, keep only that"),
        _step("--exclude-tag-under", help="keep only the folder"),
        _step("--exclude-tag-all", help="leave the folder out"),
        _switch("--exclude-caches", "as --exclude-tag, for CACHEDIR.TAG"),
        _switch("--exclude-caches-under", "as --exclude-tag-under"),
        _switch("--exclude-caches-all", "as --exclude-tag-all"),
        _switch("--wildcards", "names are patterns; the default for exclusions"),
        _switch("--no-wildcards", "they are not"),
        _switch("--wildcards-match-slash", "the default"),
        _switch("--no-wildcards-match-slash", "a wildcard stays within one component"),
        _switch("--anchored", "patterns match from the start; the default for names"),
        _switch("--no-anchored", "or after any slash"),
        _switch("--ignore-case", "in patterns"),
        _switch("--no-ignore-case", "the default"),
        _switch("--recursion", "the default"),
        _switch("--no-recursion", "a folder does not stand for what it holds"),
    ] = ()
    compression: Annotated[
        str,
        Option("-z", "--gzip", "--gunzip", "--ungzip", const="gzip"),
        Option("-j", "--bzip2", const="bzip2"),
        Option("-J", "--xz", const="xz"),
        Option("--lzma", const="lzma"),
        Option("--zstd", const="zstd"),
        Option("-I", "--use-compress-program", parse=_format_of, help="gzip, bzip2, xz or zstd"),
    ] = ""
    level: Annotated[
        int | None, Option("-I", "--use-compress-program", parse=_level_of, help="perhaps with a level")
    ] = None
    by_suffix: Annotated[
        bool, Option("-a", "--auto-compress", help="compress by suffix"), Option("--no-auto-compress", const=False)
    ] = False
    verbose: Annotated[int, Option("-v", "--verbose", counted=True)] = 0
    index_file: Annotated[str, Option("--index-file", help="where -v writes")] = ""
    block_numbers: Annotated[bool, Option("-R", "--block-number")] = False
    quoting: Annotated[str, Option("--quoting-style", choices=("literal", "escape", "c", "shell", "shell-always"))] = (
        "escape"
    )
    checkpoint: Annotated[
        tuple[int, bool] | None,
        Option("--checkpoint", implied="10", parse=_checkpoint, help="report after so many records"),
    ] = None
    checkpoint_action: Annotated[str, Option("--checkpoint-action", parse=_checkpoint_action, help="dot or echo")] = ""
    hard_dereference: Annotated[bool, Option("--hard-dereference", help="store hard links as separate files")] = False
    check_links: Annotated[bool, Option("-l", "--check-links", help="say if a hard link was left out")] = False
    sparse: Annotated[bool, Option("-S", "--sparse", help="leave out pages of zeros")] = False
    show_transformed: Annotated[bool, Option("--show-transformed-names", "--show-stored-names")] = False
    totals: Annotated[bool, Option("--totals", help="say how many bytes were written or read")] = False
    dereference: Annotated[bool, Option("-h", "--dereference")] = False
    one_file_system: Annotated[bool, Option("--one-file-system", help="store a mount as an empty folder")] = False
    absolute_names: Annotated[bool, Option("-P", "--absolute-names")] = False
    strip_components: Annotated[int, Option("--strip-components")] = 0
    transforms: Annotated[Sequence[str], Option("--transform", "--xform", help="rename by a sed `s` command")] = ()
    occurrence: Annotated[int, Option("--occurrence", implied="1", help="take only this one of each name")] = 0
    starting_file: Annotated[str, Option("-K", "--starting-file")] = ""
    ignore_zeros: Annotated[bool, Option("-i", "--ignore-zeros", help="read on after an archive's end")] = False
    to_stdout: Annotated[bool, Option("-O", "--to-stdout")] = False
    to_command: Annotated[str, Option("--to-command", help="pipe each file to this")] = ""
    ignore_command_error: Annotated[
        bool, Option("--ignore-command-error"), Option("--no-ignore-command-error", const=False)
    ] = False
    same_permissions: Annotated[
        bool | None,
        Option("-p", "--preserve-permissions", "--same-permissions", help="the default for root"),
        Option("--no-same-permissions", const=False),
    ] = None
    same_owner: Annotated[
        bool | None, Option("--same-owner", help="the default for root"), Option("-o", "--no-same-owner", const=False)
    ] = None
    touch: Annotated[bool, Option("-m", "--touch", help="do not restore times")] = False
    old_files: Annotated[
        str,
        Option("-k", "--keep-old-files", const="keep"),
        Option("--skip-old-files", const="skip"),
        Option("--keep-newer-files", const="keep if newer"),
        Option("--overwrite", const="write in place"),
        Option("--no-overwrite-dir", const="keep folders"),
        Option("--overwrite-dir", const="replace"),
        Option("-U", "--unlink-first", const="unlink first"),
    ] = "replace"
    recursive_unlink: Annotated[bool, Option("--recursive-unlink", help="empty a folder that is in the way")] = False
    keep_folder_links: Annotated[bool, Option("--keep-directory-symlink")] = False
    backup: Annotated[str | None, Option("--backup", implied="", help="keep each file that is replaced")] = None
    suffix: Annotated[str | None, Option("--suffix", help="of backups")] = None
    one_top_level: Annotated[str | None, Option("--one-top-level", implied="")] = None
    remove_files: Annotated[bool, Option("--remove-files")] = False
    verify: Annotated[bool, Option("-W", "--verify")] = False
    ignore_failed_read: Annotated[bool, Option("--ignore-failed-read")] = False
    owner: Annotated[str, Option("--owner")] = ""
    group: Annotated[str, Option("--group")] = ""
    numeric_owner: Annotated[bool, Option("--numeric-owner")] = False
    mode: Annotated[str, Option("--mode")] = ""
    mtime: Annotated[str, Option("--mtime")] = ""
    clamp_mtime: Annotated[bool, Option("--clamp-mtime", help="use --mtime only for newer files")] = False
    changed_after: Annotated[str, Option("-N", "--newer", "--after-date")] = ""
    modified_after: Annotated[str, Option("--newer-mtime")] = ""
    full_time: Annotated[bool, Option("--full-time")] = False
    utc: Annotated[bool, Option("--utc")] = False
    sort: Annotated[str, Option("--sort", choices=("name", "none"), help="members are always in order of name")] = (
        "name"
    )
    format: Annotated[
        str,
        Option("-H", "--format", choices=("gnu", "oldgnu", "ustar", "pax", "posix")),
        Option("--posix", const="pax"),
        Option("--xattrs", "--acls", "--selinux", const="pax", help="format: pax; no file here has such attributes"),
    ] = "gnu"
    pax_keywords: Annotated[
        Sequence[list[str]], Option("--pax-option", parse=_pax_keywords, help="delete=atime, ctime or mtime")
    ] = ()
    snapshot: Annotated[
        str | None,
        Option("-g", "--listed-incremental", help="store what changed since this file was written; unpack as -G"),
        Option("-G", "--incremental", const="", help="store each folder's listing; remove what that does not name"),
    ] = None
    dump_level: Annotated[int, Option("--level", help="0 starts the file of -g afresh")] = 1
    label: Annotated[str, Option("-V", "--label")] = ""
    record_size: Annotated[
        int,
        Option("-b", "--blocking-factor", parse=lambda text: _record_size(text, 512), help="blocks in a record"),
        Option("--record-size", parse=_record_size),
    ] = 10240


def modern_syntax(words: list[str]) -> list[str]:
    """Spell out `tar czf FILE`."""
    if not words or words[0][:1] == "-":
        return words
    rest, spelled = iter(words[1:]), []
    for letter in words[0]:
        spelled.append("-" + letter)
        if letter in "bfgCFHIKLNTVX":
            if (argument := next(rest, None)) is None:
                raise UsageError(f"Old option '{letter}' requires an argument.", 2)
            spelled.append(argument)
    return [*spelled, *rest]
