"""Threads that take turns, forks, and what processes share: semaphores and mapped files."""

import errno
import struct
import time

from shoal_wasi.abi import error
from shoal_wasi.calls.table import shoal
from shoal_wasi.guest import Guest, ThreadExit

_MOST_WORDS = 16


@shoal("IIII")
def shoal_thread_start(guest: Guest, argument: int, stack_top: int, words: int, count: int) -> None:
    """`words` lists the addresses of the words that each thread has a value of its own for. EAGAIN at a limit."""
    if guest.compiled is not None:
        return guest.compiled.start_thread(guest, argument, stack_top)
    if guest.origin is None or not guest.store.is_shared or count > _MOST_WORDS:
        raise error(errno.ENOTSUP)
    addresses = struct.unpack(f"<{count}I", guest.span(words, 4 * count))
    for address in addresses:
        guest.span(address, 4)
    guest.origin.start_thread(guest, argument, stack_top, addresses)


@shoal("")
def shoal_thread_exit(guest: Guest) -> None:
    """End this thread of a compiled program. The first lasts as long as its process, so it only stops running."""
    if guest.compiled is not None and guest.main_store not in (None, guest.store):
        raise ThreadExit
    guest.system.threads.wait(-1, None)


@shoal("Iq")
def shoal_thread_wait(guest: Guest, key: int, timeout_ns: int) -> int:
    """Wait for `thread_wake` with the same key. Returns 1 if the time ran out. EINTR."""
    return int(not guest.system.threads.wait(key, None if timeout_ns < 0 else timeout_ns / 1e9))


@shoal("II")
def shoal_thread_wake(guest: Guest, key: int, how_many: int) -> None:
    guest.system.threads.wake(key, how_many)


@shoal("")
def shoal_thread_yield(guest: Guest) -> None:
    guest.system.threads.give_way()


@shoal("")
def shoal_threads_end(guest: Guest) -> None:
    """End all the threads but the main one, which is the one that calls this."""
    if guest.main_store is guest.store:
        guest.system.threads.end_others()


@shoal("I")
def shoal_fork(guest: Guest, stack_top: int) -> int:
    """Copy the process and its memory. The child starts at the export `shoal_forked`."""
    if guest.origin is None or not guest.store.is_shared:
        raise error(errno.ENOTSUP)
    if guest.size > guest.system.memory_left():
        guest.system.refuse_memory()
        raise error(errno.ENOMEM)
    return guest.origin.fork(guest, stack_top)


@shoal("IIq")
def shoal_semaphore(guest: Guest, name: int, size: int, value: int) -> int:
    """A descriptor for a new semaphore, or with a negative value for the one that has the name. EEXIST, ENOENT."""
    return guest.files.semaphore(guest.text(name, size), None if value < 0 else value)


@shoal("iq")
def shoal_semaphore_take(guest: Guest, fd: int, deadline_ns: int) -> int:
    """Returns 0 if the monotonic deadline passed first. A negative one never does. EINTR."""
    return int(guest.files.take(fd, None if deadline_ns < 0 else (deadline_ns - time.monotonic_ns()) / 1e9))


@shoal("iI")
def shoal_semaphore_add(guest: Guest, fd: int, amount: int) -> int:
    """Returns the new value. EOVERFLOW."""
    return guest.files.post(fd, amount)


@shoal("iIIqI")
def shoal_map(guest: Guest, fd: int, address: int, size: int, offset: int, writable: int) -> None:
    """Fill this memory from a file, and keep the two in step. EACCES, ENODEV."""
    if not guest.store.is_shared or offset < 0:
        raise error(errno.EINVAL)
    guest.span(address, size)
    guest.system.mappings.add(fd, guest.memory, address, size, offset, bool(writable))
    guest.has_mappings = True


@shoal("I")
def shoal_unmap(guest: Guest, address: int) -> None:
    guest.has_mappings = guest.system.mappings.remove(address)


@shoal("")
def shoal_exchange(guest: Guest) -> None:
    """For msync. Each call by which processes communicate does this first, and this is one."""
