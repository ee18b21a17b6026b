"""Carries a guest's calls into Python. No exception may leave a callback, so one is kept and raised after a trap."""

import errno
import struct
import threading
from collections.abc import Callable
from typing import Any

from shoal_wasi import abi, native
from shoal_wasi.calls.table import CALLS, WASI, HostCall
from shoal_wasi.guest import Fault, Guest

_put_result = struct.Struct("<i").pack_into
# Through these a process can learn, or let another know, that a shared mapping was written.
_COMMUNICATING = frozenset(
    """fd_read fd_pread fd_write fd_pwrite poll_oneoff send receive accept connect spawn fork wait kill lock flock
    semaphore_take semaphore_add exchange""".split()
)
_arguments_at = native.Arguments.from_address


class _Running(threading.local):
    """Each guest has a thread to itself."""

    guest: Guest


running = _Running()


def _with_mappings(guest: Guest, function: Callable[..., int | None], arguments: tuple[int, ...]) -> int:
    guest.system.mappings.exchange()
    result = function(guest, *arguments) or 0
    guest.system.mappings.catch_up()
    return result


def _callback(call: HostCall) -> Any:
    function = call.function
    unpack = struct.Struct(
        "<" + "".join(f"{code}{16 - struct.calcsize(code)}x" for code in call.parameters)
    ).unpack_from
    communicates = call.name in _COMMUNICATING
    error_sign = 1 if call.module == WASI else -1

    def carry(environment: int, caller: int, address: int, count: int) -> int:
        guest = running.guest
        try:
            if not guest.size:
                guest.store.find_memory(caller)
            if guest.store.memory_size() != guest.size:
                guest.notice_growth()
            values = _arguments_at(address)
            try:
                if guest.has_mappings and communicates:
                    result = _with_mappings(guest, function, unpack(values))
                else:
                    result = function(guest, *unpack(values)) or 0
            except OSError as problem:
                result = error_sign * abi.wasi_errno(problem)
                if problem.errno == errno.EINTR:
                    guest.attend()
            _put_result(values, 0, result)
            return 0
        except (Fault, struct.error):
            guest.problem = Fault(f"it gave {call.name} an address outside its memory")
        except BaseException as problem:
            guest.problem = problem
        return native.new_trap()

    return native.HostFunction(carry)


def _on_epoch(context: int, environment: int, next_deadline: Any, kind: int) -> int:
    guest = running.guest
    try:
        if guest.store.memory_size() != guest.size:
            guest.notice_growth()
        guest.attend()
    except BaseException as problem:
        guest.problem = guest.problem or problem
        return native.new_error()
    next_deadline[0] = 1
    return 0


ON_EPOCH = native.EpochFunction(_on_epoch)
_CALLBACKS = [(call, _callback(call)) for call in CALLS]


def new_linker(
    engine: native.Engine, modules: tuple[str, ...], wanted: Callable[[HostCall], bool] = bool
) -> native.Linker:
    linker = native.Linker(engine)
    for call, callback in _CALLBACKS:
        if call.module in modules and wanted(call):
            linker.define(call.module, call.name, call.parameters, call.results, callback)
    return linker
