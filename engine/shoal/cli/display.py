"""What the shell and the chat both show, and the `:commands` that they share."""

from __future__ import annotations

import termios
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from prompt_toolkit import PromptSession
from rich.console import Console
from rich.text import Text

from shoal.api.review import Review
from shoal.api.session import Session
from shoal.cli.settings import Settings
from shoal.errors import ShoalError
from shoal.state.changes import Changes
from shoal.state.snapshot import Snapshot
from shoal.text.excerpts import excerpt, listing
from shoal.text.printable import printable, quoted

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "d": "bold", "#": "yellow"}
# Ctrl-D is no answer, but it is all that a closed terminal ever says.
_MOST_UNANSWERED = 3


class Display:
    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False, emoji=False)

    def line(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style), soft_wrap=True)

    def block(self, text: str, style: str = "", gutter: str = "│ ") -> None:
        """Long lines are folded here, behind the gutter, so that none can wrap into what looks like a line of ours."""
        width = max(self._console.width - len(gutter), 10)
        for line in quoted(text, "").split("\n"):
            for piece in Text(line.expandtabs(), style).wrap(self._console, width, overflow="fold"):
                self._console.print(Text.assemble((gutter, "dim"), piece), soft_wrap=True)

    def changes(self, changes: Changes | Review, most_lines: int = 400) -> None:
        self.block(listing(changes.to_dict()), "bold")
        for line in excerpt(changes.patch(), most_lines, 200 * most_lines).split("\n")[:-1]:
            self.block(line, _DIFF_STYLES.get(line[:1], ""))

    def ask(self, question: str) -> str:
        with suppress(termios.error):
            termios.tcflush(0, termios.TCIFLUSH)  # what was typed ahead was not an answer to this
        return PromptSession[str]().prompt([("bold ansiyellow", question)]).strip().lower()


class Controls:
    """`on_undo` is given what was passed to `checkpoint` for the step that is undone."""

    def __init__(
        self, session: Session, settings: Settings, display: Display, on_undo: Callable[[int], None] = lambda mark: None
    ) -> None:
        self._settings, self._selection = settings, settings.selection(session)
        self._session, self._display, self._on_undo = session, display, on_undo
        self._history: list[tuple[Snapshot, int]] = []
        self._named: dict[str, Snapshot] = {}
        self._baseline = session.snapshot()
        self.commands: dict[str, tuple[Callable[[str], None], str]] = {
            ":diff": (self._diff, "show what :apply would write and what else has changed, or all since a snapshot"),
            ":undo": (self._undo, "take back the last step, or go back to a snapshot"),
            ":snapshot": (self._snapshot, "remember this state, under a name if you give one"),
            ":apply": (self._apply, "write the changes to the mounted folders"),
            ":help": (self._help, "show this list"),
        }

    def checkpoint(self, before: Snapshot, mark: int = 0) -> None:
        self._history = [*self._history[-99:], (before, mark)]

    def refresh(self) -> None:
        """A host that cannot be read is no reason to end the session, and lose its edits."""
        try:
            self._session.refresh()
        except (ShoalError, OSError) as problem:
            self._display.line(str(problem), "red")

    def may_leave(self) -> bool:
        """Asks first, if leaving would lose edits to the mounted folders."""
        if self._settings.state is not None:
            return True
        try:
            return self._settle()
        except KeyboardInterrupt:
            return False

    def _settle(self) -> bool:
        unanswered = 0
        while unanswered < _MOST_UNANSWERED:
            shown = None
            try:
                shown = self._selection.pending(self._session)
                if not shown:
                    return True
                if not unanswered:
                    self._display.changes(shown)
            except ShoalError as problem:
                self._display.line(str(problem), "red")
            try:
                answer = self._display.ask("These changes are not applied. [a]pply, [d]iscard, or go [B]ack: ")
            except EOFError:
                unanswered += 1
                continue
            if answer not in ("a", "apply"):
                return answer in ("d", "discard")
            return shown is not None and self._run(partial(self._apply, reviewed=shown), "")
        self._display.line("There was no answer, so the changes are discarded.", "dim")
        return True

    def handle(self, line: str) -> bool:
        """Whether the line was one of these commands. In bash, a colon and a space start a command."""
        name, _, argument = line.strip().partition(" ")
        if not (name.startswith(":") and name[1:].isalpha()):
            return False
        self._run(self.commands.get(name, self.commands[":help"])[0], argument.strip())
        return True

    def _run(self, action: Callable[[str], None], argument: str) -> bool:
        try:
            action(argument)
        except ShoalError as problem:
            self._display.line(str(problem), "red")
            return False
        return True

    def _find(self, name: str) -> Snapshot:
        if name not in self._named:
            raise ShoalError(f"There is no snapshot {name}. The snapshots are: {', '.join(self._named) or 'none'}.")
        return self._named[name]

    def _diff(self, name: str) -> None:
        if name:
            changes = Review([self._selection.changes(self._session, self._find(name))])
        else:
            changes = self._selection.review(self._session, self._settings.mounts, self._baseline)
        if changes:
            self._display.changes(changes, 10_000)
        else:
            self._display.line("No changes.", "dim")

    def _undo(self, name: str) -> None:
        if name:
            target = self._find(name)
            self.checkpoint(self._session.snapshot(), 1 << 62)
        elif self._history:
            target, mark = self._history.pop()
            self._on_undo(mark)
        else:
            raise ShoalError("There is nothing to undo.")
        count = sum(map(len, self._session.changes(target).to_dict().values()))
        self._session.restore(target)
        self._display.line(f"Undone: {count} {'file' if count == 1 else 'files'} put back.", "dim")

    def _snapshot(self, name: str) -> None:
        name = name or str(len(self._named) + 1)
        self._named[name] = self._session.snapshot()
        self._display.line(f"Saved snapshot {name}. Return to it with :undo {name}", "dim")

    def _apply(self, _: str, reviewed: Changes | None = None) -> None:
        if not self._settings.mounts:
            raise ShoalError("Nothing is mounted. Start shoal with --mount DIR.")
        written = self._selection.apply(self._session, reviewed)
        self._baseline = self._session.snapshot()
        self._display.line("Applied to the host." if written else "There was nothing to apply.", "dim")

    def _help(self, _: str) -> None:
        for name, (_action, meaning) in self.commands.items():
            self._display.line(f"{name:<10} {meaning}")
