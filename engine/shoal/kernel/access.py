"""The policy: which commands, paths and URLs a script may use."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Literal

# Programs, their libraries and the devices hold nothing of the user's, and nothing runs without them.
_SYSTEM = ("/usr", "/bin", "/dev", "/etc")
_SYNONYMS = (("python", "python3"), ("pip", "pip3"), ("js", "node"), ("bash", "sh"), ("awk", "gawk"), ("test", "["), ("source", "."))


@dataclass(frozen=True, slots=True)
class Network:
    """The URL prefixes and methods that `curl` and `wget` may use.

    `headers` maps a URL prefix to the headers that are added to requests under it, unseen by the script.
    Where `allow` names just one origin, it may be the headers themselves.
    """

    allow: Collection[str] = ()
    methods: Collection[str] = ("GET", "HEAD")
    headers: Mapping[str, Mapping[str, str]] | Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)

    def __post_init__(self) -> None:
        from shoal.kernel.urls import Prefix, credentials

        object.__setattr__(self, "allow", _strings("Network.allow", self.allow))
        object.__setattr__(self, "methods", tuple(name.upper() for name in _strings("Network.methods", self.methods)))
        object.__setattr__(self, "headers", dict(self.headers))
        credentials([Prefix.parse(url) for url in self.allow], self.headers)


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    """What scripts may do. The default allows everything inside the sandbox but destructive patterns."""

    destructive: Literal["block", "warn", "allow"] = "block"
    allow_commands: Collection[str] | None = None
    deny_commands: Collection[str] = ()
    read_roots: Collection[str] | None = None
    write_roots: Collection[str] | None = None
    wasm: bool = False
    network: Network | None = None

    def __post_init__(self) -> None:
        if self.destructive not in ("block", "warn", "allow"):
            raise ValueError(f"Policy.destructive must be 'block', 'warn' or 'allow', not {self.destructive!r}")
        if not isinstance(self.network, Network | None):
            raise TypeError(f"Policy.network must be a Network or None, not {self.network!r}")
        object.__setattr__(self, "deny_commands", _strings("Policy.deny_commands", self.deny_commands))
        if self.allow_commands is not None:
            object.__setattr__(self, "allow_commands", _strings("Policy.allow_commands", self.allow_commands))
        for name in ("read_roots", "write_roots"):
            if (roots := getattr(self, name)) is not None:
                label = f"Policy.{name}"
                object.__setattr__(self, name, tuple(absolute(label, root) for root in _strings(label, roots)))


def _strings(name: str, values: Iterable[str]) -> tuple[str, ...]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list of strings, not {values!r}")
    items = tuple(fspath(value) if isinstance(value, PathLike) else value for value in values)
    if not all(isinstance(item, str) for item in items):
        raise TypeError(f"{name} must be a list of strings, not {values!r}")
    return items


def absolute(name: str, path: str) -> str:
    """A sandbox path given by the host, normalised."""
    if not path.startswith("/") or "\0" in path:
        raise ValueError(f"{name} needs an absolute path, not {path!r}")
    return posixpath.normpath("/" + path.lstrip("/"))


def within(path: str, root: str) -> bool:
    return path == root or root == "/" or path.startswith(root + "/")


def names_of(command: str) -> tuple[str, ...]:
    """One program may have two names, and a policy that gives either means the program."""
    return next((names for names in _SYNONYMS if command in names), (command,))


def denies_command(policy: Policy, name: str) -> bool:
    return any(each in policy.deny_commands for each in names_of(name))


def allows_command(policy: Policy, name: str) -> bool:
    allowed = policy.allow_commands
    return not denies_command(policy, name) and (allowed is None or any(each in allowed for each in names_of(name)))


def allows_path(policy: Policy, path: str, intent: str) -> bool:
    """Whether a path with no symlink in it may be used to "read", "write" or "stat"."""
    if intent == "write":
        return policy.write_roots is None or any(within(path, root) for root in (*policy.write_roots, "/dev"))
    if policy.read_roots is None or any(within(path, root) for root in (*policy.read_roots, *_SYSTEM)):
        return True
    # The folders on the way to a root must be seen to exist, or nothing under them could be reached.
    roots = (*policy.read_roots, *(policy.write_roots or ()))
    return intent == "stat" and any(within(root, path) or within(path, root) for root in roots)
