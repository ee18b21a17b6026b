"""What a dependency or an argument asks for: a version, a range, a tag, an alias, a folder, a tarball or a URL."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.versions import is_range
from shoal.text.paths import normal

_NAME = re.compile(r"(?:@[\w~!*'()-][\w.~!*'()-]*+/)?[\w~!*'()-][\w.~!*'()-]*+", re.ASCII)
_LONGEST_NAME = 214
_PATH = re.compile(r"\.\.?(?:/|$)|/|~/|file:")
_GIT = re.compile(r"(?:git(?:\+\w++)?|github|gitlab|bitbucket|gist):|git@|[\w.-]++/[\w.-]++(?:#|$)")
_TARBALLS = (".tgz", ".tar.gz", ".tar")


class Spec(NamedTuple):
    """`name` is the package's own, which under an alias is not its folder's. A path in `value` is absolute."""

    kind: Literal["range", "tag", "folder", "tarball", "url", "git", "unknown"]
    name: str
    value: str

    @property
    def is_of_registry(self) -> bool:
        return self.kind in ("range", "tag")


def is_name(text: object) -> bool:
    """No name can lead out of a node_modules folder."""
    if not isinstance(text, str) or len(text) > _LONGEST_NAME:
        return False
    return text != "node_modules" and _NAME.fullmatch(text) is not None


def checked_name(text: str) -> str:
    if not is_name(text):
        raise NpmError("EINVALIDPACKAGENAME", f'Invalid package name "{text[:_LONGEST_NAME]}"')
    return text


def _split(text: str) -> tuple[str, str]:
    at = text.find("@", 1)
    return (text, "") if at < 0 else (text[:at], text[at + 1 :])


def split_argument(text: str) -> tuple[str, str]:
    """The name and what is wanted of it. The name is empty where only the package itself can tell it."""
    name, wanted = _split(text)
    if _PATH.match(text) or not is_name(name) or (not wanted and text.endswith(_TARBALLS)):
        is_place = _PATH.match(text) or text.endswith(_TARBALLS) or ":" in text or "/" in text.lstrip("@")
        return ("", text) if is_place and not text.startswith("@") else (checked_name(name), wanted)
    return name, wanted


def parse_spec(name: str, wanted: str, folder: str, home: str = "/") -> Spec:
    """`folder` is that of the package which asks."""
    wanted = wanted.strip()
    if wanted.startswith("npm:"):
        real, wanted = _split(wanted[4:])
        name = checked_name(real)
    elif wanted.startswith(("http://", "https://")):
        return Spec("git" if wanted.partition("#")[0].endswith(".git") else "url", name, wanted)
    elif _PATH.match(wanted) or wanted.endswith(_TARBALLS):
        path = wanted.removeprefix("file:")
        path = normal(home, path[2:]) if path.startswith("~/") else normal(folder, path)
        return Spec("tarball" if path.endswith(_TARBALLS) else "folder", name, path)
    elif _GIT.match(wanted):
        return Spec("git", name, wanted)
    if is_range(wanted):
        return Spec("range", name, wanted or "*")
    return Spec("tag" if _NAME.fullmatch(wanted) else "unknown", name, wanted)
