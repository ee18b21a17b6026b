"""Which commands and paths a policy lets a script use."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Literal

from shoal.text.codec import encode
from shoal.text.paths import normal, within

if TYPE_CHECKING:
    from shoal.kernel.settings import Network, Packages

# Programs, their libraries and the devices hold nothing of the user's, and nothing runs without them.
_SYSTEM = ("/usr", "/bin", "/sbin", "/dev", "/etc", "/proc")


class Rules:
    """The fields of `Policy`, with their defaults."""

    destructive: Literal["block", "warn", "allow"] = "block"
    allow_commands: Collection[str] | None = None
    deny_commands: Collection[str] = ()
    read_roots: Collection[str] | None = None
    write_roots: Collection[str] | None = None
    wasm: bool = False
    sudo: bool = False
    network: Network | None = None
    packages: Packages | None = None


def absolute(name: str, path: str) -> str:
    """A sandbox path given by the host, normalised."""
    if not path.startswith("/") or "\0" in path:
        raise ValueError(f"{name} needs an absolute path, not {path!r}")
    return normal("/", path)


def check_text(what: str, text: str) -> str:
    """Text from the host must stand for some bytes, which half of a surrogate pair does not."""
    try:
        encode(text)
    except UnicodeEncodeError:
        raise ValueError(f"{what}: {text!r:.60} holds a lone surrogate") from None
    return text


def allows_path(policy: Rules, path: str, intent: str) -> bool:
    """Whether a path with no symlink in it may be used to "read", "write" or "stat"."""
    if intent == "write":
        return policy.write_roots is None or any(within(path, root) for root in (*policy.write_roots, "/dev"))
    if policy.read_roots is None or any(within(path, root) for root in (*policy.read_roots, *_SYSTEM)):
        return True
    # The folders on the way to a root must be seen to exist, or nothing under them could be reached.
    roots = (*policy.read_roots, *(policy.write_roots or ()))
    return intent == "stat" and any(within(root, path) or within(path, root) for root in roots)
