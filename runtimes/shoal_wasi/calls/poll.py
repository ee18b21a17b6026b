"""Waiting for clocks and descriptors."""

import errno
import os
import struct
import time
from typing import NamedTuple

from shoal_wasi import abi
from shoal_wasi.abi import Right, error
from shoal_wasi.calls.clocks import now
from shoal_wasi.calls.table import put_u32, wasi
from shoal_wasi.guest import Guest

_CLOCK, _READ, _WRITE = range(3)
_ABSOLUTE = _HUNG_UP = 1
_MOST_SUBSCRIPTIONS = 4096
_SUBSCRIPTION = struct.Struct("<QB7xi4xQ8xH6x")
_EVENT = struct.Struct("<QHB5xQH6x")


class _Event(NamedTuple):
    user_data: int
    errno: int
    kind: int
    size: int = 0
    flags: int = 0


def _ready_event(guest: Guest, user_data: int, fd: int, writing: bool) -> _Event:
    files, size = guest.files, 0
    if not writing and abi.file_type((status := files.stat(fd)).mode) == abi.REGULAR_FILE:
        size = max(status.size - files.seek(fd, 0, os.SEEK_CUR), 0)
    return _Event(
        user_data, 0, _WRITE if writing else _READ, size, _HUNG_UP if not writing and files.hung_up(fd) else 0
    )


@wasi("IIII")
def poll_oneoff(guest: Guest, subscriptions: int, events_out: int, count: int, count_out: int) -> None:
    """EINTR; EINVAL for no subscriptions, or one of an unknown kind. A bad descriptor or clock is an event's error."""
    data = guest.span(subscriptions, count * _SUBSCRIPTION.size)
    if not 0 < count <= _MOST_SUBSCRIPTIONS:
        raise error(errno.EINVAL)
    events: list[_Event] = []
    deadlines: list[tuple[int, int]] = []
    watched: list[tuple[int, tuple[int, bool]]] = []
    for user_data, kind, subject, timeout, flags in _SUBSCRIPTION.iter_unpack(data):
        if kind > _WRITE:
            raise error(errno.EINVAL)
        try:
            if kind == _CLOCK:
                present = now(guest, subject)
                deadlines.append((time.monotonic_ns() + timeout - (present if flags & _ABSOLUTE else 0), user_data))
            else:
                guest.files.access(subject)
                guest.require(subject, Right.FD_WRITE if kind == _WRITE else Right.FD_READ)
                watched.append((user_data, (subject, kind == _WRITE)))
        except OSError as problem:
            events.append(_Event(user_data, abi.wasi_errno(problem), kind))

    while True:
        left = max(min(deadlines)[0] - time.monotonic_ns(), 0) / 1e9 if deadlines else None
        ready = guest.files.poll([wanted for _, wanted in watched], 0 if events else left)
        events += [_ready_event(guest, user_data, *wanted) for user_data, wanted in watched if wanted in ready]
        events += [_Event(user_data, 0, _CLOCK) for deadline, user_data in deadlines if deadline <= time.monotonic_ns()]
        if events:
            break
    guest.put(events_out, b"".join(_EVENT.pack(*event) for event in events))
    put_u32(guest.memory, count_out, len(events))
