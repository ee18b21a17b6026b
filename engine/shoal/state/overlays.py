"""A session's mounts, and which of its changes have reached the host."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from shoal.commands.guests import cache_folder
from shoal.kernel.filesystem import FileSystem, State
from shoal.kernel.mounts import HostFolder, Mount
from shoal.state import writeback
from shoal.state.differences import differences, visible
from shoal.state.entries import Entry, entries_of, lay
from shoal.state.writeback import Plan, carry_out, fingerprint, mount_of


class Overlays(NamedTuple):
    """`base` is the blank system with the mounts on it. Under each, `applied` is what the host is known to hold."""

    hosts: tuple[HostFolder, ...]
    base: State
    applied: State
    recalled: Mapping[str, str]  # from a saved snapshot: what the host held at each path that it changes

    @classmethod
    def attach(cls, filesystem: FileSystem, mounts: Iterable[Mount]) -> Overlays:
        listed = list(mounts)
        if not all(isinstance(mount, Mount) for mount in listed):
            raise TypeError("mounts must be a list of Mount")
        if len({mount.target for mount in listed}) < len(listed):
            raise ValueError("two mounts have the same target")
        hosts = tuple(HostFolder(mount) for mount in sorted(listed, key=lambda mount: mount.target))
        for host in hosts:
            host.attach(filesystem)
        return cls(hosts, filesystem.state(), filesystem.state(), {})

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(host.target for host in self.hosts)

    def on_host(self, like: FileSystem) -> FileSystem:
        """A blank session with the mounts as the host has them now, which is what a snapshot's entries go onto."""
        base, applied = (FileSystem(state, like.ceilings, like.pins) for state in (self.base, self.applied))
        lay(base, entries_of([each for each in differences(base, applied) if mount_of(self.hosts, each.path)]))
        return base

    def entries(self, current: FileSystem) -> list[Entry]:
        """What a snapshot stores: every file outside the mounts, and under them what the host does not have yet."""
        base, applied = (FileSystem(state, current.ceilings, current.pins) for state in (self.base, self.applied))
        entries = {host.target: Entry(host.target, current.lookup(host.target)) for host in self.hosts}
        for path, _, after in differences(base, current):
            if mount_of(self.hosts, path) is None:
                entries[path] = Entry(path, after)
        for path, before, after in differences(applied, current):
            if mount_of(self.hosts, path) is not None:
                try:
                    was = self.recalled.get(path) or fingerprint(current, before)
                except OSError:
                    was = "unreadable"
                entries[path] = Entry(path, after, False, was)
        return [entries[path] for path in sorted(entries)]

    def plan(self, current: FileSystem, modes: Sequence[str]) -> Plan:
        found = visible(FileSystem(self.applied, current.ceilings, current.pins), current)
        protected = (
            [os.path.realpath(path) for path in (*writeback.installation(), str(cache_folder()))] if found else []
        )
        return writeback.plan(current, found, self.hosts, modes, self.recalled, protected)

    def written(self, current: FileSystem, plan: Plan, modes: Sequence[str]) -> Overlays:
        """Carry a plan out. What it held back is not offered to the host again until it changes."""
        carry_out(current, plan.writes)
        waiting = [host for host in self.hosts if host.mode == "overlay" and host.mode not in modes]
        if not waiting:
            return self._replace(applied=current.state(), recalled={})
        applied = FileSystem(self.applied, current.ceilings, current.pins)
        found = differences(applied, current)
        lay(applied, entries_of(each for each in found if mount_of(self.hosts, each.path) not in (None, *waiting)))
        recalled = {path: was for path, was in self.recalled.items() if mount_of(self.hosts, path) in waiting}
        return self._replace(applied=applied.state(), recalled=recalled)
