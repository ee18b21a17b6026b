"""The table of programs. Knowing their names imports none of them."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from shoal.commands import guests, network, posix

if TYPE_CHECKING:
    from shoal.kernel import Program

# Each command is the attribute of its module with the same name, or with `_` after it if Python has that name.
_MODULES = {
    "archives.compress": "gzip gunzip zcat bzip2 bunzip2 bzcat xz unxz xzcat",
    "archives.tar": "tar",
    "archives.unzip": "unzip zipinfo",
    "archives.zip": "zip",
    "awk.command": "awk gawk",
    "bc.command": "bc",
    "compare.cmp": "cmp",
    "compare.diff": "diff",
    "compare.patch": "patch",
    "files.copy": "cp mv install",
    "files.create": "mkdir mkfifo mktemp touch truncate sync",
    "files.dd": "dd",
    "files.file": "file",
    "files.links": "ln link readlink realpath",
    "files.ls": "ls",
    "files.names": "basename dirname",
    "files.permissions": "chmod chown chgrp",
    "files.remove": "rm rmdir unlink",
    "files.stat": "stat",
    "files.tree": "tree",
    "files.usage": "du df",
    "search.find": "find",
    "search.grep": "grep egrep fgrep zgrep",
    "search.rg": "rg",
    "sed.command": "sed",
    "system.date": "date",
    "system.environment": "env printenv envsubst",
    "system.expr": "expr",
    "system.getopt": "getopt",
    "system.help": "help which",
    "system.identity": "id whoami groups hostname uname arch nproc uuidgen tty clear",
    "system.ps": "ps pgrep pkill",
    "system.time": "time",
    "system.timing": "sleep timeout nohup nice stdbuf",
    "system.xargs": "xargs",
    "text.base": "base32 base64",
    "text.cat": "cat tac tee rev",
    "text.column": "column",
    "text.cut": "cut paste",
    "text.encodings": "iconv dos2unix unix2dos",
    "text.ends": "head tail",
    "text.generate": "seq yes shuf",
    "text.hexdump": "hexdump",
    "text.join": "join comm",
    "text.nl": "nl",
    "text.numfmt": "numfmt",
    "text.od": "od",
    "text.sort": "sort",
    "text.split": "split csplit",
    "text.strings": "strings",
    "text.sums": "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum",
    "text.tabs": "expand unexpand",
    "text.tr": "tr",
    "text.tsort": "tsort",
    "text.uniq": "uniq",
    "text.wc": "wc",
    "text.wrap": "fold fmt",
    "text.xxd": "xxd",
}
LOCATIONS: dict[str, str] = {
    **{name: f"shoal.commands.{module}:{name}" for module, names in _MODULES.items() for name in names.split()},
    **posix.PROGRAMS,
    **guests.PROGRAMS,
    **network.PROGRAMS,
}
NAMES = frozenset(LOCATIONS)


def load(name: str) -> Program:
    path, _, attribute = LOCATIONS[name].partition(":")
    module = import_module(path)
    program: Program = getattr(module, attribute + "_", None) or getattr(module, attribute)
    return program


def summary(name: str) -> str:
    return describe(load(name))


def describe(program: object) -> str:
    """One line on what a program does."""
    return getattr(program, "summary", None) or (program.__doc__ or "").strip().partition("\n")[0]
