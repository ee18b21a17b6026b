"""Running one script, with its output live."""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]  # `signal` builds enums, which slows every start
import os
import stat
import sys
import threading
from threading import current_thread, main_thread

from shoal.api.session import Session, sandbox_of
from shoal.calls.execution import Execution
from shoal.calls.live_input import LiveInput
from shoal.calls.output import Output
from shoal.calls.request import Request
from shoal.calls.result import Result
from shoal.calls.sandbox import Sandbox
from shoal.cli.settings import Settings, report
from shoal.errors import ShoalError
from shoal.kernel.limits import Ceilings
from shoal.text.codec import decode, encode


def write(fd: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(fd, view) :]
        except BlockingIOError:
            import select

            select.select([], [fd], [])


def read_script(path: str | int, most: int) -> str:
    with open(path, "rb", closefd=isinstance(path, str)) as file:
        data = bytearray()
        while len(data) <= most and (piece := file.read(1 << 20)):
            data += piece
    return decode(data)


class _HostInput:
    """Our own stdin, read only when the script asks, so that a loop in the calling shell keeps the rest."""

    def __init__(self) -> None:
        try:
            is_device = stat.S_ISCHR(os.fstat(0).st_mode)
        except OSError:
            is_device = True
        self.live = LiveInput(like_terminal=is_device, on_starved=self._want)
        self._wanted: threading.Event | None = None

    def _want(self) -> None:
        if self._wanted is None:
            self._wanted = threading.Event()
            threading.Thread(target=self._feed, args=(self._wanted,), daemon=True).start()
        self._wanted.set()

    def _feed(self, wanted: threading.Event) -> None:
        try:
            while wanted.wait() and (data := os.read(0, 1 << 18)):
                wanted.clear()
                self.live.write(data)
        except OSError:
            pass
        self.live.close()


def run(settings: Settings) -> int:
    name, args = (settings.words[0], settings.words[1:]) if settings.words else ("bash", ())
    from_stdin = settings.from_stdin
    with settings.runtime() as runtime:
        script = settings.script
        if script is None:
            try:
                script = read_script(0 if from_stdin else name, Ceilings(settings.given_limits()).script_bytes)
            except OSError as problem:
                report(f"{name}: {problem.strerror}")
                return 127 if isinstance(problem, FileNotFoundError) else 126
        session = settings.session(runtime)
        stdin = encode(script) if from_stdin else _HostInput().live.file
        result = _execute(
            sandbox_of(session),
            Request(script, stdin, name=name, args=tuple(args), from_stdin=from_stdin),
            live=not settings.json,
        )
        if result is None:
            return 141
        sandbox_of(session).end_jobs()
        return _conclude(settings, session, result)


def _execute(sandbox: Sandbox, request: Request, *, live: bool) -> Result | None:
    """None if whoever reads our output went away."""
    broken: list[OSError] = []

    def show(output: Output) -> None:
        try:
            if not broken:
                write(1 if output.stream == "stdout" else 2, output.data)
        except OSError as problem:
            broken.append(problem)
            execution.cancel()

    execution = Execution(request._replace(on_output=show if live else None))
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler and current_thread() is main_thread()
    if is_usual:
        signal.signal(signal.SIGINT, lambda *_: execution.interrupt())
    try:
        result = sandbox.run(execution)
    finally:
        if is_usual:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if broken and not isinstance(broken[0], BrokenPipeError):
        raise ShoalError(f"write error: {broken[0].strerror}")
    return None if broken else result


def show_hints(result: Result) -> None:
    for hint in result.hints:
        if hint.code == "limit" and not result.ok:
            flag = "--timeout SECONDS" if result.limit == "timeout" else f"--limit {result.limit}=N"
            report(f"hint: Raise it with {flag}.")
        elif hint.code in ("crlf", "bom") or (not result.ok and hint.code != "denied"):
            from shoal.hints.packages import ALLOW_INSTALL
            from shoal.text.printable import printable

            report(f"hint: {printable(hint.message).replace(ALLOW_INSTALL, '--allow-install')}")


def _conclude(settings: Settings, session: Session, result: Result) -> int:
    changes = settings.selection(session).review(session, settings.mounts) if settings.diff else None
    if settings.json:
        import json

        record = result.to_dict()
        if changes is not None:
            record |= {"changes": changes.to_dict(), "patch": changes.patch()}
        write(1, json.dumps(record).encode() + b"\n")
    else:
        show_hints(result)
        if changes is not None:
            show_patch(changes.patch(), after=result.stdout_bytes)
    return keep(settings, session, result.exit_code)


def show_patch(patch: str, after: bytes = b"") -> None:
    if sys.stdout.isatty():
        from shoal.text.printable import printable

        patch = printable(patch, "\n\t")
    write(1, (b"\n" if patch and after[-1:] not in (b"", b"\n") else b"") + patch.encode())


def keep(settings: Settings, session: Session, status: int) -> int:
    """Carry out --apply and --state. The state is saved even if applying fails, so that nothing is lost."""
    try:
        return apply_if_asked(settings, session, status)
    finally:
        settings.save(session)


def apply_if_asked(settings: Settings, session: Session, status: int) -> int:
    try:
        if settings.apply and status:
            report(f"nothing was applied, since the status is {status}")
        elif settings.apply:
            written = settings.selection(session).apply(session)
            if settings.only and not written and session.pending():
                report("nothing was applied, since --only names none of the changes")
    except ShoalError as problem:
        from shoal.text.printable import printable

        report(printable(str(problem)))
        return 1
    return status
