"""Signal delivery. A process notices a signal at its next tick, and runs a handler at its next command."""

from __future__ import annotations

import errno
from collections.abc import Callable, Mapping, Sequence
from time import sleep
from typing import TYPE_CHECKING

from shoal.kernel.credentials import Credentials
from shoal.kernel.interrupts import IGNORED_BY_DEFAULT, PAUSING, SIGCONT, SIGINT, SIGKILL, SIGSTOP, Killed, error

if TYPE_CHECKING:
    from shoal.kernel.process import Process

Handler = Callable[[int], object]


def set_disposition(process: Process, signal: int, action: Handler | str) -> None:
    dispositions = dict(process.dispositions)
    if action == "default" or signal in (SIGKILL, SIGSTOP):
        dispositions.pop(signal, None)
    else:
        dispositions[signal] = None if isinstance(action, str) else action
    process.dispositions = dispositions


def inherited(dispositions: Mapping[int, Handler | None]) -> Mapping[int, Handler | None]:
    """A child keeps only what its parent ignores."""
    return {signal: None for signal, handler in dispositions.items() if handler is None}


def send(process: Process, signal: int, tree: bool, sender: Credentials | None = None) -> None:
    others = tuple(process.call.processes.values()) if tree else ()
    targets = [process, *(other for other in others if _descends(other, process, through_jobs=True))]
    targets = [target for target in targets if sender is None or sender.acts_for(target.user.uid)]
    if not targets:
        raise error(errno.EPERM)
    send_to_group(targets, signal)


def send_to_group(targets: Sequence[Process], signal: int) -> None:
    """To processes of one call."""
    others = tuple(targets[0].call.processes.values()) if targets else ()
    # One that handles Ctrl-C gets to do so. Those that it runs inside notice theirs when it returns.
    spared = {target for target in targets if signal == SIGINT and signal in target.dispositions}
    for target in spared:
        target.interrupted = True
    for target in targets:
        if target.status is None and signal and _deliver(target, signal):
            # A child that runs inside its parent is on the parent's stack, so the parent cannot end or pause alone.
            for other in others:
                if other not in spared and _descends(other, target, through_jobs=False):
                    other.fatal, other.paused = other.fatal or target.fatal, target.paused
                    _alert(other)


def _deliver(process: Process, signal: int) -> bool:
    """Whether the signal ends, pauses or resumes the process."""
    resumed = process.paused and signal in (SIGCONT, SIGKILL)
    if resumed:
        process.paused = False
    drastic = signal not in process.dispositions and signal not in IGNORED_BY_DEFAULT
    if drastic and signal in PAUSING:
        process.paused = True
    elif drastic:
        process.fatal = signal if process.fatal != SIGKILL else SIGKILL
    elif process.dispositions.get(signal) is not None and signal not in process.caught:
        process.caught += (signal,)
    _alert(process)
    return drastic or resumed


def _alert(process: Process) -> None:
    process.alarm = 0
    process.wake()


def _descends(process: Process, ancestor: Process, *, through_jobs: bool) -> bool:
    while process.parent is not None and (through_jobs or not process.detached):
        process = process.parent
        if process is ancestor:
            return True
    return False


def attend(process: Process) -> None:
    """Act on what `send` left for this process."""
    if process.paused:
        _pause(process)
    if process.caught or process.fatal == SIGKILL:
        process.alarm = 0
    if signal := process.fatal:
        if signal != SIGKILL:
            process.fatal = 0
        raise Killed(signal)


def _pause(process: Process) -> None:
    call = process.call
    while process.paused and not process.fatal and call.stopped is None and call.remaining():
        sleep(0.005)
    if process.paused and not process.fatal:
        raise call.exceeded("timeout")
