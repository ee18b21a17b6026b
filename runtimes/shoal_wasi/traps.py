"""Keeps wasmtime's signal handlers in place while guests run.

A guest's trap arrives as a signal, and wasmtime sets its handlers only once. Ray and `faulthandler` set their own
later, which would make any trap fatal to the host. So those stand aside while a guest runs, and are then put back.
"""

import ctypes
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGILL, signal.SIGSEGV, signal.SIGFPE, signal.SIGBUS)
# Room for a `struct sigaction`, whose first word is the handler on both Linux and macOS.
_Action = ctypes.c_size_t * 32
_sigaction = ctypes.PyDLL(None).sigaction

_lock = threading.Lock()
_wasmtimes: dict[int, ctypes.Array[ctypes.c_size_t]] = {}
_displaced: dict[int, ctypes.Array[ctypes.c_size_t]] = {}
_running = 0


def _current(number: int) -> ctypes.Array[ctypes.c_size_t]:
    action = _Action()
    _sigaction(number, None, action)
    return action


def remember_handlers() -> None:
    """Call right after making an engine. The first one in the process has just set the handlers."""
    for number in _SIGNALS:
        _wasmtimes.setdefault(int(number), _current(number))


@contextmanager
def handled() -> Iterator[None]:
    global _running
    with _lock:
        _running += 1
        for number, ours in _wasmtimes.items():
            if (theirs := _current(number))[0] != ours[0]:
                _displaced[number] = theirs
                _sigaction(number, ours, None)
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            while _displaced and not _running:
                number, theirs = _displaced.popitem()
                if _current(number)[0] == _wasmtimes[number][0]:
                    _sigaction(number, theirs, None)


def _forget_guests() -> None:
    global _lock, _running
    _lock, _running = threading.Lock(), 0


os.register_at_fork(after_in_child=_forget_guests)
