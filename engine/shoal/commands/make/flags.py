"""make's options, and MAKEFLAGS, which carries them to a make that it starts."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated

from shoal.commands.kit import Option, Options, UsageError, positive

UNBOUNDED = 1 << 30
_PASSED_LETTERS = {
    "B": "always",
    "d": "debug",
    "e": "environment_wins",
    "i": "ignore_errors",
    "k": "keep_going",
    "L": "symlink_times",
    "n": "dry_run",
    "p": "print_database",
    "q": "question",
    "r": "no_builtin_rules",
    "R": "no_builtin_variables",
    "s": "silent",
    "t": "touch",
    "w": "print_directory",
}
_PASSED_WORDS = {
    "--trace": "trace",
    "--no-print-directory": "no_print_directory",
    "--warn-undefined-variables": "warn_undefined",
}


def _job_count(text: str) -> int:
    try:
        return positive(text) if text else UNBOUNDED
    except ValueError:
        raise UsageError("the '-j' option requires a positive integer argument") from None


class Flags(Options):
    always: Annotated[bool, Option("-B", "--always-make", help="take every target to be out of date")] = False
    directories: Annotated[Sequence[str], Option("-C", "--directory", help="work in this folder")] = ()
    debug: Annotated[
        bool, Option("-d", help="say why each target is remade"), Option("--debug", implied="b", parse="n".__ne__)
    ] = False
    environment_wins: Annotated[bool, Option("-e", "--environment-overrides")] = False
    statements: Annotated[Sequence[str], Option("-E", "--eval", help="read this text before the makefiles")] = ()
    makefiles: Annotated[Sequence[str], Option("-f", "--file", "--makefile")] = ()
    ignore_errors: Annotated[bool, Option("-i", "--ignore-errors")] = False
    include_folders: Annotated[Sequence[str], Option("-I", "--include-dir")] = ()
    jobs: Annotated[int, Option("-j", "--jobs", implied="", parse=_job_count, help="recipes to run at once")] = 0
    jobserver: Annotated[str, Option("--jobserver-auth", help="share the job slots of the make above")] = ""
    keep_going: Annotated[
        bool, Option("-k", "--keep-going"), Option("-S", "--no-keep-going", "--stop", const=False)
    ] = False
    load: Annotated[
        str, Option("-l", "--load-average", "--max-load", implied="", help="never reached, as the load reads 0")
    ] = ""
    symlink_times: Annotated[bool, Option("-L", "--check-symlink-times")] = False
    dry_run: Annotated[bool, Option("-n", "--just-print", "--dry-run", "--recon")] = False
    old_files: Annotated[Sequence[str], Option("-o", "--old-file", "--assume-old")] = ()
    output_sync: Annotated[
        str, Option("-O", "--output-sync", implied="target", choices=("none", "line", "target", "recurse"))
    ] = "none"
    print_database: Annotated[bool, Option("-p", "--print-data-base")] = False
    question: Annotated[bool, Option("-q", "--question", help="run nothing; status 1 if there is work to do")] = False
    no_builtin_rules: Annotated[bool, Option("-r", "--no-builtin-rules")] = False
    no_builtin_variables: Annotated[bool, Option("-R", "--no-builtin-variables")] = False
    silent: Annotated[bool, Option("-s", "--silent", "--quiet"), Option("--no-silent", const=False)] = False
    touch: Annotated[bool, Option("-t", "--touch", help="touch targets instead of remaking them")] = False
    trace: Annotated[bool, Option("--trace", help="show each recipe, and why it is run")] = False
    version: Annotated[bool, Option("-v", help="show the version")] = False
    print_directory: Annotated[bool, Option("-w", "--print-directory")] = False
    no_print_directory: Annotated[bool, Option("--no-print-directory")] = False
    new_files: Annotated[Sequence[str], Option("-W", "--what-if", "--new-file", "--assume-new")] = ()
    warn_undefined: Annotated[bool, Option("--warn-undefined-variables")] = False


def attach_numbers(words: list[str]) -> list[str]:
    """`-j` and `-l` take the next word only if it is a number."""
    joined: list[str] = []
    for word in words:
        last = joined[-1] if joined and word[:1].isdigit() and word.replace(".", "", 1).isdigit() else ""
        if last in ("--jobs", "--load-average", "--max-load"):
            joined[-1] += "=" + word
        elif re.fullmatch("-[BdeikLnpqrRsStw]*[jl]", last):
            joined[-1] += word
        else:
            joined.append("-v" if word == "--version" else word)
    return joined


def escaped(word: str) -> str:
    return word.replace("\\", "\\\\").replace(" ", "\\ ").replace("\t", "\\\t").replace("$", "$$")


def split_flags(text: str) -> list[str]:
    """The words of an expanded MAKEFLAGS. Its first may be letters with no dash."""
    words = [re.sub(r"(?s)\\(.)", r"\1", word) for word in re.findall(r"(?s)(?:\\.|[^ \t])+", text)]
    if words and not words[0].startswith("-") and "=" not in words[0]:
        words[0] = "-" + words[0]
    return attach_numbers(words)


def spelled(flags: Flags, *, whole: bool) -> str:
    """The options as MAKEFLAGS has them. Those with an argument are added only when the makefiles have been read."""
    letters = "".join(letter for letter, name in _PASSED_LETTERS.items() if getattr(flags, name))
    words = [word for word, name in _PASSED_WORDS.items() if getattr(flags, name)]
    if whole:
        words = [*_with_arguments(flags), *words, *(f"--eval={escaped(text)}" for text in flags.statements)]
    return " ".join([letters, *words])


def _with_arguments(flags: Flags) -> Iterator[str]:
    for folder in flags.include_folders:
        yield "-I" + escaped(folder)
    if flags.jobs:
        yield "-j" if flags.jobs == UNBOUNDED else f"-j{flags.jobs}"
    if flags.load:
        yield "-l" + escaped(flags.load)
    if flags.output_sync != "none":
        yield "-O" + flags.output_sync
    if 1 < flags.jobs < UNBOUNDED:
        yield "--jobserver-auth=3,4"
