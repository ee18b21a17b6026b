"""What POSIX has for processes and WASI lacks: users, children, signals and alarms. Also memory and digests."""

import errno
import struct
from functools import lru_cache

from shoal_wasi.abi import error
from shoal_wasi.calls.table import put_u32, put_u64, shoal
from shoal_wasi.guest import Guest

_MOST_ARGUMENT_BYTES = 2 << 20  # Linux's usual ARG_MAX
_MOST_FD_BYTES = 8 * 1024
_MOST_ID_BYTES = 64 * 1024
_INHERIT = 1
_SIGNALS = range(1, 32)
_DIGEST_CHUNK = 1 << 22


def _strings(guest: Guest, address: int, size: int) -> list[str]:
    """Strings one after another, each with its NUL."""
    return str(guest.span(address, size), "utf-8", "surrogateescape").split("\0")[:-1]


@shoal("I")
def shoal_getpid(guest: Guest, of_parent: int) -> int:
    return guest.system.getpid(bool(of_parent))


@shoal("II")
def shoal_credentials(guest: Guest, out: int, room: int) -> int:
    """Writes as many of the numbers as fit, and returns how many there are."""
    ids = guest.system.credentials()
    guest.put(out, struct.pack(f"<{len(ids)}I", *ids)[:room])
    return len(ids)


@shoal("III")
def shoal_become(guest: Guest, ids: int, size: int, for_good: int) -> None:
    """The numbers are those that `credentials` gives. EPERM, EINVAL."""
    if size % 4 or not 8 <= size <= _MOST_ID_BYTES:
        raise error(errno.EINVAL)
    guest.system.become(struct.unpack(f"<{size // 4}I", guest.span(ids, size)), bool(for_good))


@shoal("IIIIIIIIIII")
def shoal_spawn(guest: Guest, *arguments: int) -> int:
    """The descriptors are pairs: the child's number, then ours. An empty working folder means our own."""
    path, path_size, argv, argv_size, env, env_size, cwd, cwd_size, fds, fds_size, options = arguments
    if argv_size + env_size > _MOST_ARGUMENT_BYTES:
        raise error(errno.E2BIG)
    if fds_size % 8 or fds_size > _MOST_FD_BYTES:
        raise error(errno.EINVAL)
    variables = (entry.partition("=") for entry in _strings(guest, env, env_size))
    return guest.system.spawn(
        guest.text(path, path_size),
        _strings(guest, argv, argv_size) or [""],
        {name: value for name, _, value in variables},
        guest.text(cwd, cwd_size) or None,
        dict(struct.iter_unpack("<ii", guest.span(fds, fds_size))),
        bool(options & _INHERIT),
    )


@shoal("iII")
def shoal_wait(guest: Guest, pid: int, block: int, status_out: int) -> int:
    """As waitpid: ECHILD, EINTR, or 0 if no child has ended."""
    ended = guest.system.wait(pid if pid > 0 else None, bool(block))
    if ended is None:
        return 0
    pid, status = ended
    put_u32(guest.memory, status_out, -status if status < 0 else status << 8)
    return pid


@shoal("i")
def shoal_watch(guest: Guest, pid: int) -> int:
    """As pidfd_open: a descriptor that is ready for reading once the process has ended. ESRCH."""
    return guest.system.watch(pid)


@shoal("iI")
def shoal_kill(guest: Guest, pid: int, signal: int) -> None:
    """There are no process groups, so a negative pid means that process and its descendants."""
    if signal and signal not in _SIGNALS:
        raise error(errno.EINVAL)
    guest.system.kill(abs(pid) or guest.system.getpid(False), signal, pid <= 0)
    guest.attend()


@shoal("II")
def shoal_signals(guest: Guest, ignored: int, caught: int) -> None:
    """Each is a set of signals, as bits."""
    guest.system.set_signals(_signals_in(ignored), _signals_in(caught))


@lru_cache(16)
def _signals_in(bits: int) -> tuple[int, ...]:
    return tuple(signal for signal in _SIGNALS if bits >> signal & 1)


@shoal("QQI")
def shoal_alarm(guest: Guest, after_ns: int, every_ns: int, left_out: int) -> None:
    put_u64(guest.memory, left_out, min(int(guest.system.alarm(after_ns / 1e9, every_ns / 1e9) * 1e9), 1 << 62))


@shoal("I")
def shoal_grow(guest: Guest, size: int) -> None:
    """malloc asks first, so that memory is charged before it is used, and running out is the guest's own error."""
    if guest.size + size - guest.reserved > guest.system.memory_left() or guest.size + size > 1 << 32:
        guest.system.refuse_memory()
        raise error(errno.ENOMEM)
    guest.reserve_up_to(guest.size + size)


@shoal("IIIIII")
def shoal_digest(guest: Guest, name: int, name_size: int, address: int, size: int, out: int, room: int) -> int:
    """A hash, which JavaScript on an interpreter would take a thousand times as long over. ENOTSUP if it is unknown."""
    import hashlib

    algorithm, data = guest.text(name, name_size), guest.span(address, size)
    if algorithm not in hashlib.algorithms_guaranteed or algorithm.startswith("shake"):
        raise error(errno.ENOTSUP)
    state = hashlib.new(algorithm, usedforsecurity=False)
    for start in range(0, size, _DIGEST_CHUNK):
        guest.attend()
        state.update(data[start : start + _DIGEST_CHUNK])
    digest = state.digest()[:room]
    guest.put(out, digest)
    return len(digest)
