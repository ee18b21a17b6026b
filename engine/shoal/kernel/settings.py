"""`Limits`, `Policy`, `Network` and `Packages`, as users write them.

The kernel reads `Ceilings` and `Rules`, so that a run with the defaults need not import the slow `dataclasses`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from os import PathLike, fspath
from typing import Literal

from shoal.kernel.access import Rules, absolute
from shoal.kernel.limits import Ceilings, check_amount
from shoal.kernel.package_sources import Address
from shoal.kernel.urls import Prefix, credentials


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """What one call may use; memory, processes and disk are for the whole session. `None` lifts a limit."""

    timeout: float | None = Ceilings.timeout
    job_timeout: float | None = Ceilings.job_timeout
    commands: int | None = Ceilings.commands
    loop_iterations: int | None = Ceilings.loop_iterations
    substitution_depth: int | None = Ceilings.substitution_depth
    call_depth: int | None = Ceilings.call_depth
    processes: int | None = Ceilings.processes
    script_bytes: int | None = Ceilings.script_bytes
    argument_bytes: int | None = Ceilings.argument_bytes
    memory_bytes: int | None = Ceilings.memory_bytes
    file_bytes: int | None = Ceilings.file_bytes
    disk_bytes: int | None = Ceilings.disk_bytes
    files: int | None = Ceilings.files
    network_bytes: int | None = Ceilings.network_bytes
    stdout_bytes: int | None = Ceilings.stdout_bytes
    stderr_bytes: int | None = Ceilings.stderr_bytes

    def __post_init__(self) -> None:
        for each in fields(self):
            check_amount(f"Limits.{each.name}", getattr(self, each.name), whole="timeout" not in each.name)


@dataclass(frozen=True, slots=True)
class Network:
    """The URL prefixes and methods that scripts may use outside the sandbox.

    `headers` maps a URL prefix to the headers that are added to requests under it, unseen by the script.
    Where `allow` names just one origin, it may be the headers themselves.
    """

    allow: Collection[str] = ()
    methods: Collection[str] = ("GET", "HEAD")
    headers: Mapping[str, Mapping[str, str]] | Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "allow", _strings("Network.allow", self.allow))
        object.__setattr__(self, "methods", tuple(name.upper() for name in _strings("Network.methods", self.methods)))
        object.__setattr__(self, "headers", dict(self.headers))
        credentials([Prefix.parse(url) for url in self.allow], self.headers)


@dataclass(frozen=True, slots=True, repr=False)
class Packages:
    """Where `pip` and `npm` may fetch from. No other command can reach these, and no script sees their credentials.

    python:  the URLs of indexes, and host folders of wheels and sdists.
    npm:     the URLs of registries. `@scope=URL` serves that scope alone.
    allow:   the names that may be fetched, dependencies too, or `None` for all. `*` matches any text.

    Credentials go in the URL: `https://user:password@host/`, or `https://:token@host/` for a bearer token.
    """

    python: Collection[str] = ()
    npm: Collection[str] = ()
    allow: Collection[str] | None = None

    def __post_init__(self) -> None:
        for kind in ("python", "npm"):
            given = _strings(f"Packages.{kind}", getattr(self, kind))
            object.__setattr__(self, kind, tuple(Address.checked(kind, text) for text in given))
        if self.allow is not None:
            object.__setattr__(self, "allow", _strings("Packages.allow", self.allow))

    @classmethod
    def of_host(cls, *, allow: Collection[str] | None = None) -> Packages:
        """The indexes and registries that the host's own pip and npm are set to use, with their credentials."""
        from shoal.kernel.host_sources import of_host  # it loads `subprocess` and `configparser`

        return cls(*of_host(), allow=allow)

    def __repr__(self) -> str:
        python, npm = ([str(Address.parse(text)) for text in texts] for texts in (self.python, self.npm))
        return f"Packages(python={python}, npm={npm}, allow={self.allow})"


@dataclass(frozen=True, kw_only=True)
class Policy(Rules):
    """What scripts may do. The default allows everything inside the sandbox but destructive patterns."""

    destructive: Literal["block", "warn", "allow"] = Rules.destructive
    allow_commands: Collection[str] | None = Rules.allow_commands
    deny_commands: Collection[str] = Rules.deny_commands
    read_roots: Collection[str] | None = Rules.read_roots
    write_roots: Collection[str] | None = Rules.write_roots
    wasm: bool = Rules.wasm
    sudo: bool = Rules.sudo
    network: Network | None = Rules.network
    packages: Packages | None = Rules.packages

    def __post_init__(self) -> None:
        if self.destructive not in ("block", "warn", "allow"):
            raise ValueError(f"Policy.destructive must be 'block', 'warn' or 'allow', not {self.destructive!r}")
        if not isinstance(self.network, Network | None):
            raise TypeError(f"Policy.network must be a Network or None, not {self.network!r}")
        if not isinstance(self.packages, Packages | None):
            raise TypeError(f"Policy.packages must be a Packages or None, not {type(self.packages).__name__}")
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
