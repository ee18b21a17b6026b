"""git's configuration files, as git-config(1) describes their syntax, and which settings cannot run a program."""

from __future__ import annotations

import re
from typing import NamedTuple

_SECTION = re.compile(r'\[([A-Za-z0-9.-]++)(?:[ \t]++"((?:[^"\\\n]|\\[^\n])*+)")?\]')
_NAME = re.compile(r"([A-Za-z][A-Za-z0-9-]*+)[ \t]*+(=[ \t]*+|(?=\n))")
_VALUE = re.compile(r'(?:[^"\\\n#;]|\\[\\"nbt\n]|"(?:[^"\\\n]|\\[\\"nbt\n])*+")*+(?=[\n#;])')
_BLANK = re.compile(r"(?:[ \t\n]++|[#;][^\n]*+)*+")
_ESCAPES = {'"': "", "\\\n": "", "\\n": "\n", "\\b": "\b", "\\t": "\t", '\\"': '"', "\\\\": "\\"}

_ANY = r"[^\n]*"
_WORD = r"(?!-)[\w./+-]*"
_BOOLEAN = r"(?i:true|false|yes|no|on|off|[01]|)"
# `name::address` and an unknown scheme both start a helper program, and a leading dash would be an option of ssh's.
_ADDRESS = r"(?!.*::)(?:(?:https?|ssh|git|file)://|(?!.*://))(?!-|.*@-)[\w./~][^\s'\"`$\\]*|file:///[\w./~-]*"
_HARMLESS = {
    "core": "repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf "
    "eol safecrlf quotepath abbrev",
    "init": "defaultbranch",
    "pull": "ff",
    "push": "default autosetupremote",
    "fetch": "prune",
    "merge": "ff conflictstyle",
    "color": "ui",
}
_VALUES = {
    **{f"{section}.{name}": _WORD for section, names in _HARMLESS.items() for name in names.split()},
    **dict.fromkeys(("user.name", "user.email", "branch.*.description"), _ANY),
    **dict.fromkeys(("pull.rebase", "branch.*.rebase"), _BOOLEAN),
    **dict.fromkeys(("remote.*.url", "remote.*.pushurl", "branch.*.remote", "branch.*.pushremote"), _ADDRESS),
    "remote.*.fetch": r"[+^]?refs/[\w./*-]+(?::refs/[\w./*-]+)?",
    "branch.*.merge": r"refs/[^\s]+",
}


class Setting(NamedTuple):
    section: str
    subsection: str | None
    name: str
    value: str

    @property
    def key(self) -> str:
        return ".".join(part for part in self[:3] if part is not None)

    @property
    def is_harmless(self) -> bool:
        values = _VALUES.get(
            f"{self.section}.{self.name}" if self.subsection is None else f"{self.section}.*.{self.name}"
        )
        if values is None or len(self.value) > 4096 or (self.subsection or "").startswith("-"):
            return False
        return re.fullmatch(values, self.value) is not None


def parse(data: bytes) -> list[Setting]:
    """Raises `ValueError` for whatever git might read in another way than this does."""
    text = data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n") + "\n"
    if re.search(r"[\0\r\f\v]", text):
        raise ValueError("it holds a control character")
    settings: list[Setting] = []
    at, section = 0, None
    while (at := _BLANK.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        if header := _SECTION.match(text, at):
            section, at = header, header.end()
        elif section and (name := _NAME.match(text, at)) and (value := _VALUE.match(text, name.end())):
            plain = re.sub(r'(?s)"|\\.', lambda found: _ESCAPES[found[0]], value[0].rstrip(" \t"))
            settings.append(Setting(section[1].lower(), section[2], name[1].lower(), plain))
            at = value.end()
        else:
            raise ValueError(f"line {text.count(chr(10), 0, at) + 1} is not a section or a setting")
    return settings


def objection(old: bytes, new: bytes) -> str | None:
    """Why one file may not be replaced by the other. Order counts, since a later setting overrides an earlier one."""
    try:
        before, after = ([each for each in parse(data) if not each.is_harmless] for data in (old, new))
    except ValueError as problem:
        return str(problem)
    if before == after:
        return None
    keys = sorted({each.key for each in set(before) ^ set(after) or after})
    return f"{', '.join(keys[:5])} could make git run a program"
