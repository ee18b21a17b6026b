"""Keeps wasmtime's signal handler in place while guests run.

A guest's trap arrives as a signal, and wasmtime sets its handler only once. Ray and `faulthandler` set their own
later, which would make any trap fatal to the host. So those stand aside while a guest runs, and are then put back.
"""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = (signal.SIGILL, signal.SIGSEGV, signal.SIGFPE, *(() if sys.platform == "linux" else (signal.SIGBUS,)))
# Room for a `struct sigaction`, whose first word is the handler on both Linux and macOS.
_Action = ctypes.c_size_t * 32
_libc = ctypes.PyDLL(None)
_sigaction = _libc.sigaction

_lock = threading.Lock()
_wasmtimes = _Action()
_displaced: dict[int, ctypes.Array[ctypes.c_size_t]] = {}
_running = 0


def _current(number: int) -> ctypes.Array[ctypes.c_size_t]:
    action = _Action()
    _sigaction(number, None, action)
    return action


def _library_at(address: Any) -> int | None:
    found = (ctypes.c_void_p * 4)()  # a Dl_info, whose second word is where the library starts
    return found[1] if _libc.dladdr(ctypes.cast(address, ctypes.c_void_p), found) else None


def remember_handler(function: Any) -> bool:
    """Whether the handler is now in the same library as this function of wasmtime's."""
    global _wasmtimes
    _wasmtimes = _current(signal.SIGSEGV)
    return _library_at(_wasmtimes[0]) == _library_at(function)


def restore_handler() -> None:
    """For each tick as well as each start, since the host may set its own while a guest runs."""
    with _lock:
        if not _running:
            return
        for number in _SIGNALS:
            if (theirs := _current(number))[0] != _wasmtimes[0]:
                _displaced[number] = theirs
                _sigaction(number, _wasmtimes, None)


@contextmanager
def handled() -> Iterator[None]:
    """For a thread of our own. It has inherited the host's mask, and a trap whose signal is blocked is fatal."""
    global _running
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
    with _lock:
        _running += 1
    try:
        restore_handler()
        yield
    finally:
        with _lock:
            _running -= 1
            while _displaced and not _running:
                number, theirs = _displaced.popitem()
                if _current(number)[0] == _wasmtimes[0]:
                    _sigaction(number, theirs, None)


def _forget_guests() -> None:
    global _lock, _running
    _lock, _running = threading.Lock(), 0


os.register_at_fork(after_in_child=_forget_guests)
