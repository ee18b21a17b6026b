"""zip's command line."""

import re
from collections.abc import Sequence
from typing import Annotated

from shoal.commands.kit import Option, Options, UsageError

_PAIRS = {
    "sf": "--show-files",
    "FS": "--filesync",
    "ll": "--from-crlf",
    "tt": "--before-date",
    "MM": "--must-match",
    "nw": "--no-wild",
    "ws": "--wild-stop-dirs",
}
# Each of these would otherwise be read as two options of one letter.
_REFUSED = frozenset("db dc dd dg ds du dv DF FF FI fd fz la lf li mm RE sb sc sd so sp su sU sv TT UN".split())
_WITH_ARGUMENT = frozenset("-b -n -t -O -P -Z --before-date --password".split())
_LONGEST_CLUSTER = 100
_LISTS = ("-x", "-i", "--exclude", "--include")


def _date(text: str) -> tuple[int, int, int]:
    if found := re.fullmatch(r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})", text):
        return int(found[1]), int(found[2]), int(found[3])
    if found := re.fullmatch(r"([0-9]{2})([0-9]{2})([0-9]{4})", text):
        return int(found[3]), int(found[1]), int(found[2])
    raise ValueError(text)


class ZipOptions(Options):
    recursive: Annotated[bool, Option("-r", "--recurse-paths")] = False
    by_patterns: Annotated[bool, Option("-R", "--recurse-patterns", help="find the names below this folder")] = False
    junk_paths: Annotated[bool, Option("-j", "--junk-paths")] = False
    quiet: Annotated[bool, Option("-q", "--quiet")] = False
    verbose: Annotated[bool, Option("-v", "--verbose")] = False
    action: Annotated[
        str,
        Option("-d", "--delete", const="delete"),
        Option("-u", "--update", const="update"),
        Option("-f", "--freshen", const="freshen"),
        Option("-U", "--copy-entries", const="copy"),
        Option("--filesync", const="sync", help="make the archive match the files; also -FS"),
    ] = "add"
    output: Annotated[str, Option("-O", "--output-file", help="leave the archive as it is, and write this")] = ""
    move: Annotated[bool, Option("-m", "--move", help="remove the files afterwards")] = False
    level: Annotated[int, Option("-NUM")] = 6
    method: Annotated[str, Option("-Z", "--compression-method", choices=("store", "deflate", "bzip2"))] = "deflate"
    stored_suffixes: Annotated[str, Option("-n", "--suffixes", help="do not compress these")] = (
        ".Z:.zip:.zoo:.arc:.lzh:.arj"
    )
    password: Annotated[bytes | None, Option("-P", "--password")] = None
    encrypt: Annotated[bool, Option("-e", "--encrypt", help="needs -P, as there is no terminal to ask at")] = False
    exclude: Annotated[Sequence[str], Option("-x", "--exclude", help="patterns or @FILE, up to the next option")] = ()
    include: Annotated[Sequence[str], Option("-i", "--include", help="patterns or @FILE, up to the next option")] = ()
    wildcards: Annotated[
        str,
        Option("--no-wild", const="none", help="no name is a pattern; also -nw"),
        Option("--wild-stop-dirs", const="in one folder", help="only ** matches a slash; also -ws"),
    ] = "all"
    must_match: Annotated[bool, Option("--must-match", help="a missing file is an error; also -MM")] = False
    since: Annotated[tuple[int, int, int] | None, Option("-t", "--from-date", parse=_date)] = None
    before: Annotated[tuple[int, int, int] | None, Option("--before-date", parse=_date, help="also -tt")] = None
    line_ends: Annotated[
        bytes,
        Option("-l", "--to-crlf", const=b"\r\n", help="in text files"),
        Option("--from-crlf", const=b"\n", help="also -ll"),
    ] = b""
    no_folder_entries: Annotated[bool, Option("-D", "--no-dir-entries")] = False
    no_extra: Annotated[bool, Option("-X", "--no-extra", "--strip-extra", help="keep no exact times or owners")] = False
    store_symlinks: Annotated[bool, Option("-y", "--symlinks")] = False
    names_from_stdin: Annotated[bool, Option("-@", "--names-stdin")] = False
    comment: Annotated[bool, Option("-z", "--archive-comment", help="from standard input")] = False
    member_comments: Annotated[bool, Option("-c", "--entry-comments", help="a line of standard input each")] = False
    latest_time: Annotated[bool, Option("-o", "--latest-time", help="date the archive as its newest member")] = False
    show_files: Annotated[bool, Option("--show-files", help="list the archive, or what would go in it; also -sf")] = (
        False
    )
    test: Annotated[bool, Option("-T", "--test")] = False


def _split(word: str) -> list[str]:
    """A cluster's options one by one, and then any argument that is attached."""
    if word[:2] == "--":
        name, equals, attached = word.partition("=")
        return [name, attached] if equals and name in _LISTS else [word]
    words, at = [], 1
    while at < len(word):
        if at > _LONGEST_CLUSTER:
            raise UsageError(f"more than {_LONGEST_CLUSTER} options in one word")
        if (pair := word[at : at + 2]) in _REFUSED:
            raise UsageError(f"option -{pair} is not supported")
        words.append(_PAIRS.get(pair, "-" + word[at]))
        at += 2 if pair in _PAIRS else 1
        if (words[-1] in _WITH_ARGUMENT or words[-1] in _LISTS) and word[at:]:
            return [*words, word[at:].removeprefix("=")]
    return words


def plain_syntax(words: list[str]) -> list[str]:
    """Spell out the options of two letters. `-x a b` means `-x a -x b`."""
    plain, rest, listing = list[str](), iter(words), ""
    for word in rest:
        if word == "--":
            return [*plain, word, *rest]
        if word[:1] == "-" and word != "-":
            plain += (parts := _split(word))
            listing = plain.pop() if parts[-1] in _LISTS else ""
            if parts[-1] in _WITH_ARGUMENT and (argument := next(rest, None)) is not None:
                plain.append(argument)
        elif listing and word == "@":
            listing = ""
        else:
            plain += [listing, word] if listing else [word]
    return plain
