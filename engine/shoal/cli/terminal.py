"""`shoal` on a terminal: an interactive shell."""

from __future__ import annotations

import os
import re
import select
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import wait
from contextlib import suppress

import platformdirs

from shoal import __version__
from shoal.api.session import Session, sandbox_of
from shoal.calls.execution import Execution
from shoal.calls.live_input import LiveInput
from shoal.calls.output import Output
from shoal.calls.request import Request
from shoal.cli.script import apply_if_asked, show_hints, write
from shoal.cli.settings import Settings
from shoal.errors import ShoalError
from shoal.extras import needs
from shoal.kernel.limits import UNLIMITED
from shoal.kernel.system import HOME
from shoal.state.snapshot import Snapshot
from shoal.text.printable import printable
from shoal_grammar import ParseError, parse

with needs("terminal"):
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import CompleteEvent, Completer, Completion
    from prompt_toolkit.document import Document
    from prompt_toolkit.history import FileHistory, History, InMemoryHistory
    from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

    from shoal.cli.display import Controls, Display

_COLOURS = re.compile(rb"(\x1b\[[0-9;]*m|\x1b\[[HK]|\x1b\[[23]J)")


def history(name: str) -> History:
    try:
        folder = platformdirs.user_state_dir("shoal")
        os.makedirs(folder, 0o700, exist_ok=True)
        os.close(os.open(path := os.path.join(folder, name), os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)


class _Completer(Completer):
    def __init__(self, session: Session, controls: Iterable[str]) -> None:
        self._session, self._controls = session, list(controls)

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        before = document.current_line_before_cursor
        word = re.split(r"(?<!\\)[\s;&|()<>=]", before)[-1]
        is_command = re.search(r"(^|[;&|(]|\b(then|do|else|xargs|time))\s*$", before[: len(before) - len(word)])
        if is_command and "/" not in word:
            listing = self._session.preview("builtin compgen -A builtin -A function -A alias", timeout=1)
            names = listing.result.stdout.split()
            matches = sorted({*names, *sandbox_of(self._session).kernel.programs, *self._controls})
            yield from (Completion(name + " ", -len(word), name) for name in matches if name.startswith(word))
            return
        folder, slash, start = re.sub(r"\\(.)", r"\1", word).rpartition("/")
        place = re.sub(r"^~(?=/)", HOME, folder + slash)
        with suppress(OSError), sandbox_of(self._session).files() as files:
            for name in files.listdir(place or "."):
                if name.startswith(start) and name.isprintable() and (start or name[0] != "."):
                    rest = re.sub(r"[^\w./+@%:,-]", r"\\\g<0>", name[len(start) :])
                    yield Completion(rest + ("/" if files.is_dir(place + name) else " "), 0, name)


def _is_unfinished(text: str) -> bool:
    if (len(text) - len(text.rstrip("\\"))) % 2:
        return True
    try:
        return any(statement.warnings for statement in parse(text + "\n").statements)  # an open here-document
    except ParseError as problem:
        return problem.incomplete


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def finish_or_continue(event: KeyPressEvent) -> None:
        if _is_unfinished(event.current_buffer.text):
            event.current_buffer.insert_text("\n")
        else:
            event.current_buffer.validate_and_handle()

    return keys


def _execute(session: Session, script: str, timeout: float | None) -> int:
    wanted, last = threading.Event(), bytearray(b"\n")
    keyboard = LiveInput(like_terminal=True, on_starved=wanted.set)

    def show(output: Output) -> None:
        # Colours and `clear` pass. Other escapes could retitle the window, set the clipboard or type a reply.
        if execution.cancelled:
            return
        pieces = _COLOURS.split(output.data)
        pieces[::2] = [piece.replace(b"\x1b", b"^[").replace(b"\xc2\x9b", b"^[[") for piece in pieces[::2]]
        write(1 if output.stream == "stdout" else 2, b"".join(pieces))
        last[:] = output.data[-1:]

    limit, sandbox = UNLIMITED if timeout is None else timeout, sandbox_of(session)
    execution = Execution(
        Request(script, keyboard.file, timeout=limit, on_output=show, wait_for_jobs=False, relay=True)
    )
    future = sandbox.in_background(lambda: sandbox.run(execution))
    while not future.done():
        try:
            if wanted.is_set() and select.select([0], [], [], 0.02)[0]:
                wanted.clear()
                with suppress(OSError):
                    if data := os.read(0, 65536):
                        keyboard.write(data)
                    else:
                        keyboard.close()
                last[:] = b"\n"
            wait([future], 0 if wanted.is_set() else 0.02)
        except KeyboardInterrupt:
            last[:] = b"C"
            execution.interrupt()
    result = future.result()
    write(1, b"\x1b[0m" + (b"\n" if last != b"\n" else b""))
    show_hints(result)
    return result.exit_code


def _has_changed(session: Session, before: Snapshot) -> bool:
    try:
        return bool(session.changes(since=before))
    except ShoalError:  # too tangled to compare, so all the more worth undoing
        return True


def _interact(prompt: PromptSession[str], session: Session, controls: Controls, timeout: float | None) -> int:
    """Until the user asks to leave. Gives the status to leave with."""
    status = 0
    while True:
        mark = ("ansired", f" [{status}]") if status else ("", "")
        try:
            line = prompt.prompt(
                [
                    ("bold ansicyan", "shoal "),
                    ("ansiblue", printable(sandbox_of(session).context.cwd)),
                    mark,
                    ("", " $ "),
                ]
            )
        except KeyboardInterrupt:
            continue
        except EOFError:
            return 0
        if leaving := re.fullmatch(r"\s*(?:exit|logout)(?:\s+(\d{1,3}))?\s*", line):
            return int(leaving[1] or 0) & 255
        if line.strip() and not controls.handle(line):
            controls.refresh()
            before = session.snapshot()
            status = _execute(session, line, timeout)
            if _has_changed(session, before):
                controls.checkpoint(before)


def run(settings: Settings) -> int:
    if settings.json:
        raise ValueError("--json needs a script")
    with settings.runtime() as runtime:
        session, display = settings.session(runtime), Display()
        controls = Controls(session, settings, display)
        prompt: PromptSession[str] = PromptSession(
            history=history("history"),
            completer=_Completer(session, controls.commands),
            complete_while_typing=False,
            multiline=True,
            key_bindings=_keys(),
            prompt_continuation="> ",
        )
        display.line(f"shoal {__version__}: bash in a sandbox. :help lists the controls, and Ctrl-D leaves.", "dim")
        try:
            while True:
                status = _interact(prompt, session, controls, settings.timeout(None))
                if settings.diff and settings.apply and not status:
                    session.restore(session.snapshot())  # ends the jobs, which could change what has been shown
                if settings.diff:
                    controls.handle(":diff")
                status = apply_if_asked(settings, session, status)
                if controls.may_leave():
                    return status
        finally:
            settings.save(session)
