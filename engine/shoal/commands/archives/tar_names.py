"""Which files and members tar is to work on: its names, lists and exclusions, in the order given."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from shoal.commands.archives.tar_format import FATAL
from shoal.commands.archives.tar_options import Step
from shoal.commands.kit import Failure, Source, UsageError, curly, decode, read_patterns, reason
from shoal.kernel import Process
from shoal.text.globs import compile_glob

_VCS = """CVS .cvsignore RCS SCCS .svn .git .gitignore .gitattributes .gitmodules .arch-ids {arch} =RELEASE-ID
    =meta-update =update .bzr .bzrignore .bzrtags .hg .hgignore .hgtags _darcs""".split()
_PATTERNS = {"--exclude-vcs": _VCS, "--exclude-backups": [".#*", "*~", "#*#"]}
_VCS_IGNORES = {".cvsignore", ".gitignore", ".bzrignore", ".hgignore"}
_SWITCHES = {
    "null": "null",
    "verbatim-files-from": "verbatim",
    "unquote": "unquote",
    "wildcards": "wildcards",
    "wildcards-match-slash": "match_slash",
    "anchored": "anchored",
    "ignore-case": "ignore_case",
    "recursion": "recursion",
}
_ESCAPES = dict(zip("\\abfnrtv?", "\\\a\b\f\n\r\t\v\x7f", strict=True))
_LONGEST = 4096
_NAME_BYTES = 400
CACHE_TAG = "CACHEDIR.TAG"
Reparse = Callable[[list[str]], tuple[dict[str, Any], list[str]]]


@dataclass(frozen=True, slots=True)
class Setting:
    """What the options before a name have set. `exclusions` is how many had been given."""

    folder: str = ""
    null: bool = False
    verbatim: bool = False
    unquote: bool = True
    wildcards: bool | None = None
    match_slash: bool = True
    anchored: bool | None = None
    ignore_case: bool = False
    recursion: bool = True
    exclusions: int = 0


class Pattern:
    """A name or an exclusion, which differ in their defaults."""

    def __init__(self, process: Process, text: str, setting: Setting, excluding: bool) -> None:
        self.text, self.setting, self._process = text, setting, process
        self._anchored = not excluding if setting.anchored is None else setting.anchored
        self._wanted = self._folded(text if excluding else text.rstrip("/") or text)
        wild = (excluding if setting.wildcards is None else setting.wildcards) and re.search(r"[*?[\\]", text)
        self._glob = compile_glob(self._wanted, budget=process) if wild else None
        self._clue = _longest_literal(self._wanted) if wild else self._wanted.strip("/\0")  # any match holds this
        self.is_plain = self._anchored and not (wild or setting.ignore_case)

    def _folded(self, text: str) -> str:
        return text.lower() if self.setting.ignore_case else text

    def matches(self, name: str) -> bool:
        name, process = self._folded(name), self._process
        process.tick()
        if self._clue not in name:
            return False
        if self._glob is None:
            start, end = "" if self._anchored else "/", "/" if self.setting.recursion else "/\0"
            found = f"{start}{name}/\0".find(start + self._wanted + end)
            return found == 0 if self._anchored else found >= 0
        parts = name[:_LONGEST].split("/")
        for first in range(1 if self._anchored else len(parts)):
            for last in range(first + 1 if self.setting.recursion else len(parts), len(parts) + 1):
                process.tick()
                fits = self.setting.match_slash or last - first == self._wanted.count("/") + 1
                if fits and self._glob.matches("/".join(parts[first:last]), process):
                    return True
        return False


def _longest_literal(glob: str) -> str:
    """Of those before the first bracket or backslash."""
    return max(re.split("[*?]", glob.partition("[")[0].partition("\\")[0]), key=len)


def _unquoted(name: str) -> str:
    def meaning(found: re.Match[str]) -> str:
        return _ESCAPES.get(found[1]) or decode(bytes([int(found[1], 8) % 256]))

    text = re.sub(r"\\([\\abfnrtv?]|[0-7]{1,3})", meaning, name)
    return decode(text.encode("utf-8", "surrogateescape")).partition("\0")[0]


def lines_in(process: Process, path: str, separator: bytes = b"\n") -> Iterator[str]:
    source = Source(process, path)
    for line in source.lines(separator):
        process.reserve(_NAME_BYTES + len(line))
        yield decode(line[: 8 * _LONGEST])


class Names:
    """`idle` has the options after the last name, which can have no effect on an archive that is being made."""

    def __init__(
        self, process: Process, operands: list[str], steps: Sequence[tuple[int, Step]], reparse: Reparse
    ) -> None:
        self._process, self._reparse, self._lists = process, reparse, list[str]()
        self.setting, self.has_list = Setting(), False
        self.names: list[tuple[str, Setting]] = []
        self.exclusions: list[Pattern] = []
        self.tags: list[tuple[str, str, bool]] = []  # a file's name, what is kept, and whether it must be signed
        self.ignore_files: set[str] = set()
        self.idle: list[str] = []
        self._take(operands, steps)

    def _take(self, operands: list[str], steps: Iterable[tuple[int, Step]]) -> None:
        done = 0
        for place, step in steps:
            for name in operands[done:place]:
                self._add(name)
            done = place
            self._apply(*step)
        for name in operands[done:]:
            self._add(name)

    def _add(self, name: str, verbatim: bool = False) -> None:
        self._process.tick()
        self.idle.clear()
        self.names.append(
            (_unquoted(name) if "\\" in name and self.setting.unquote and not verbatim else name, self.setting)
        )

    def _exclude(self, patterns: Iterable[str]) -> None:
        for text in patterns:
            self._process.tick()
            self._process.reserve(_NAME_BYTES)
            self.exclusions.append(Pattern(self._process, text, self.setting, True))
        self.setting = replace(self.setting, exclusions=len(self.exclusions))

    def _apply(self, option: str, text: str) -> None:
        self._process.tick()
        if self.names and option not in ("--files-from", "--add-file"):
            self.idle.append(f"{option} {curly(text)}" if text else option)
        if field := _SWITCHES.get(option.removeprefix("--").removeprefix("no-")):
            changes: dict[str, Any] = {field: not option.startswith("--no-")}
            self.setting = replace(self.setting, **changes, **({"verbatim": changes[field]} if field == "null" else {}))
        elif option == "--directory":
            self.setting = replace(self.setting, folder=posixpath.join(self.setting.folder, text)[: 2 * _LONGEST])
        elif option == "--add-file":
            self._add(text)
        elif option == "--files-from":
            self._read_list(text)
        elif option == "--exclude-from":
            self._exclude(read_patterns(self._process, text))
        elif option == "--exclude" or option in _PATTERNS:
            self._exclude(_PATTERNS.get(option, [text]))
        elif option == "--exclude-vcs-ignores":
            self.ignore_files |= _VCS_IGNORES
        elif option.startswith("--exclude-ignore"):
            self.ignore_files.add(text)
        else:
            self.tags.append((text or CACHE_TAG, option.rpartition("-")[2], not text))

    def _read_list(self, path: str) -> None:
        if path in self._lists or len(self._lists) > 16:
            raise Failure(f"{path}: file list already read{FATAL}")
        self.has_list = True
        self._lists.append(path)
        try:
            for line in lines_in(self._process, path, b"\0" if self.setting.null else b"\n"):
                if not self.setting.verbatim and line.lstrip()[:1] == "-":
                    values, operands = self._reparse(shlex.split(line))
                    if set(values) - {"steps"}:
                        raise ValueError(line)
                    self._take(operands, values.get("steps", ()))
                    continue
                for name in filter(None, line.split("\0")):
                    self._add(name, self.setting.verbatim or "\0" in line)
        except OSError as error:
            raise Failure(f"{path}: Cannot stat: {reason(error)}{FATAL}") from None
        except (ValueError, UsageError):
            raise Failure(f"{path}: unrecognized option; if it is a name, use --verbatim-files-from", 2) from None
        self._lists.pop()

    def excludes(self, name: str, setting: Setting) -> bool:
        return any(pattern.matches(name) for pattern in self.exclusions[: setting.exclusions])
