"""npm's settings: from the command line, `npm_config_*` variables, and the project's and the user's .npmrc."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from shoal.commands.kit import decode
from shoal.commands.packages.npm.errors import NpmError
from shoal.kernel import Process

_SWITCHES = frozenset(
    """all dry-run engine-strict force foreground-scripts git-tag-version global help if-present ignore-scripts
    include-workspace-root json legacy-peer-deps offline package-lock package-lock-only parseable production save
    save-dev save-exact save-optional save-peer save-prod strict-peer-deps version workspaces yes bin-links
    allow-same-version dev optional""".split()
)
_VALUES = frozenset(
    """call depth loglevel message only pack-destination prefix preid registry save-prefix scope script-shell tag
    userconfig location init-author-name init-license init-version init-type node-options""".split()
)
_LISTS = frozenset({"include", "omit", "package", "workspace"})
# There is no cache, terminal, audit or advertising, and the host makes the connections.
_INERT_SWITCHES = frozenset(
    """audit fund progress color unicode prefer-offline prefer-online update-notifier unsafe-perm strict-ssl
    timing""".split()
)
_INERT_VALUES = frozenset(
    "cache audit-level fetch-retries fetch-timeout fetch-retry-mintimeout fetch-retry-maxtimeout maxsockets".split()
)
_REFUSED = frozenset(
    """before install-links install-strategy global-style legacy-bundling save-bundle cpu os libc prefer-dedupe
    long""".split()
)
_SHORTHANDS = {
    "-a": "--all",
    "-c": "--call",
    "-C": "--prefix",
    "-D": "--save-dev",
    "-E": "--save-exact",
    "-f": "--force",
    "-g": "--global",
    "-h": "--help",
    "-l": "--long",
    "-m": "--message",
    "-O": "--save-optional",
    "-p": "--parseable",
    "-P": "--save-prod",
    "-S": "--save",
    "-v": "--version",
    "-w": "--workspace",
    "-y": "--yes",
    "-ws": "--workspaces",
    "--ws": "--workspaces",
    "--no": "--no-yes",
    "-n": "--no-yes",
    "--no-install": "--no-yes",
    **dict.fromkeys(("-s", "--silent"), "--loglevel=silent"),
    **dict.fromkeys(("-q", "--quiet"), "--loglevel=warn"),
    **dict.fromkeys(("-d", "--verbose"), "--loglevel=verbose"),
}
_VARIABLE = re.compile(r"\$\{([^${}]++)\}")
_LONGEST_FILE = 1 << 20


@dataclass(slots=True)
class Settings:
    """`given` is what the command line said. A value is text, as in an .npmrc: a switch is "true" or "false"."""

    given: dict[str, list[str]] = field(default_factory=dict)
    defaults: dict[str, list[str]] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)

    def values(self, key: str) -> list[str]:
        return self.given.get(key) or self.defaults.get(key, [])

    def value(self, key: str, default: str = "") -> str:
        return values[-1] if (values := self.values(key)) else default

    def on(self, key: str, default: bool = False) -> bool:
        return values[-1] not in ("false", "", "0") if (values := self.values(key)) else default

    def add_environment(self, process: Process) -> None:
        for name, value in process.env.items():
            if name.lower().startswith("npm_config_"):
                self.defaults[name[11:].lower().replace("_", "-")] = value.split("\n\n")

    def add_file(self, process: Process, path: str) -> None:
        """What is already set is kept."""
        for key, values in read_npmrc(process, path).items():
            self.defaults.setdefault(key, values)

    def variables(self) -> dict[str, str]:
        """What a script is told. Which packages this command works on is not passed down to another."""
        own = ("workspace", "workspaces", "prefix", "call", "package", "if-present", "include-workspace-root", "json")
        return {
            f"npm_config_{key.replace('-', '_')}": "" if values == ["false"] else "\n\n".join(values)
            for key, values in (self.defaults | self.given).items()
            if key not in own and key[:1].isalpha() and "=" not in key and "\0" not in key + "".join(values)
        }


def read_npmrc(process: Process, path: str) -> dict[str, list[str]]:
    if (inode := process.fs.probe(path)) is None or inode.is_dir:
        return {}
    content = process.fs.read_bytes(path)
    if len(content) > _LONGEST_FILE:
        raise NpmError("EFBIG", f"{path} is larger than {_LONGEST_FILE} bytes")
    found: dict[str, list[str]] = {}
    for line in decode(content).removeprefix("\ufeff").splitlines():
        process.tick()
        key, equals, value = (part.strip() for part in line.partition("="))
        if key and key[0] not in "#;[":
            process.afford(value.count("${") * max(map(len, process.env.values()), default=0))
            value = _VARIABLE.sub(lambda match: process.env.get(match[1], match[0]), value.strip("\"'"))
            if key.endswith("[]"):
                found.setdefault(key[:-2], []).append(value)
            else:
                found[key] = [value if equals else "true"]
    return found


def parse_arguments(process: Process, words: list[str], *, for_npx: bool = False) -> tuple[list[str], Settings]:
    """The operands and the settings. npx leaves all that follows the command to that command."""
    settings, operands = Settings(), list[str]()
    waiting = words[::-1]
    while waiting and (word := waiting.pop()) != "--":
        process.tick()
        if word.startswith("-") and word != "-":
            for option in _spelled_out(word, for_npx):
                _take_option(settings, option, waiting)
        else:
            operands.append(word)
            if for_npx:
                break
    return operands + waiting[::-1], settings


def _spelled_out(word: str, for_npx: bool) -> Iterator[str]:
    name, equals, value = word.partition("=")
    shorthands = _SHORTHANDS | ({"-p": "--package"} if for_npx else {})
    if name in shorthands:
        yield shorthands[name] + equals + value
    elif not word.startswith("--") and all(f"-{letter}" in shorthands for letter in word[1:]):
        yield from (shorthands[f"-{letter}"] for letter in word[1:])
    else:
        yield word


def _take_option(settings: Settings, option: str, waiting: list[str]) -> None:
    key, equals, value = option.lstrip("-").partition("=")
    if key.startswith("no-") and not equals:
        key, equals, value = key[3:], "=", "false"
    if key in _REFUSED and value != "false":
        raise NpmError("EUSAGE", f"--{key} is not supported by this npm")
    takes_value = key in _VALUES or key in _LISTS or key in _INERT_VALUES or key.endswith(":registry")
    if not (takes_value or key in _SWITCHES or key in _INERT_SWITCHES or key in _REFUSED):
        settings.unknown.append(key)
    if not equals and takes_value and not waiting:
        raise NpmError("EUSAGE", f"--{key} needs a value")
    if not equals:
        value = waiting.pop() if takes_value or waiting[-1:] in (["true"], ["false"]) else "true"
    if key in _LISTS:
        settings.given.setdefault(key, []).append(value)
    else:
        settings.given[key] = [value]
