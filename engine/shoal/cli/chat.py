"""`shoal chat`: a person, a model, and the sandbox between them."""

from __future__ import annotations

import os
import shutil
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any

from shoal.api.session import Session
from shoal.cli.script import write
from shoal.cli.settings import Settings
from shoal.cli.terminal import history
from shoal.extras import needs
from shoal.text.printable import printable
from shoal.tool import ApprovalRequest, BashTool, ToolResult
from shoal.tool.approvals import Ask

with needs("terminal"):
    from prompt_toolkit import PromptSession

    from shoal.cli.display import Controls, Display
    from shoal.cli.model import Conversation, ModelError, ToolCall

_INSTRUCTIONS = "You are a careful engineer. Work in the sandbox with your tools, check your results, and be brief."
_MOST_STEPS, _SHOWN_LINES = 100, 40
_ANSWERS = {"y": "allow-once", "yes": "allow-once", "a": "allow-always", "always": "allow-always"}


class Chat:
    def __init__(self, session: Session, conversation: Conversation, settings: Settings) -> None:
        self._session, self._conversation, self._display = session, conversation, Display()
        self._questions: SimpleQueue[tuple[ApprovalRequest, Future[str]]] = SimpleQueue()
        self._controls = Controls(session, settings, self._display, self._forget)
        ask: Ask = settings.ask or "on-change"
        self._tool = BashTool(
            session,
            security="allowlist" if settings.allow or ask == "on-miss" else "full",
            ask=ask,
            allowlist=settings.allow,
            approve=self._approve,
            timeout=settings.timeout(120),
            scratch=settings.scratch,
        )
        self._tools = {tool.name: tool for tool in (self._tool, self._tool.tasks)}
        self._shown, self._unfinished = 0, ""

    def _forget(self, length: int) -> None:
        del self._conversation.history[length:]

    def loop(self) -> None:
        prompt: PromptSession[str] = PromptSession(history=history("chat-history"))
        self._display.line(
            "Ask for something. :undo takes a turn back, :help lists the rest, and Ctrl-D leaves.", "dim"
        )
        with self._tool:
            while True:
                try:
                    line = prompt.prompt([("bold ansicyan", "you> ")])
                    if line.strip() and not self._controls.handle(line):
                        self._turn(line)
                except KeyboardInterrupt:
                    self._display.line("Interrupted.", "dim")
                except EOFError:
                    if self._controls.may_leave():
                        return

    def _turn(self, text: str) -> None:
        self._controls.refresh()
        self._controls.checkpoint(self._session.snapshot(), len(self._conversation.history))
        self._conversation.say(text)
        try:
            for _ in range(_MOST_STEPS):
                if not (calls := self._listen()):
                    return
                answers = self._conversation.expect(calls)
                for number, call in enumerate(calls):
                    answers.results[number] = call, self._perform(call)
            self._display.line(f"Paused after {_MOST_STEPS} steps. Say 'go on' to continue.", "dim")
        except ModelError as problem:
            self._display.line(str(problem), "red")

    def _listen(self) -> list[ToolCall]:
        begun = False

        def show(text: str) -> None:
            nonlocal begun
            # Indented, so that the model cannot start a line as one of our prompts does.
            write(1, (("  " if text and not begun else "") + printable(text, "\n\t").replace("\n", "\n  ")).encode())
            begun = begun or bool(text)

        try:
            calls, note = self._conversation.listen(self._tools.values(), show)
        finally:
            write(1, b"\n" if begun else b"")
        if note:
            self._display.block(note, "yellow")
        return calls

    def _perform(self, call: ToolCall) -> ToolResult:
        if (tool := self._tools.get(call.name)) is None:
            self._display.block(f"The model called {call.name}, which is not a tool.", "red")
            return ToolResult(f"There is no tool {call.name!r}. The tools are {', '.join(self._tools)}.", True)
        if tool is not self._tool:
            self._display.block(f"{call.name} {call.arguments}", "bold", "$ ")
        self._controls.refresh()
        cancel, self._shown = threading.Event(), 0
        with ThreadPoolExecutor(1) as thread:
            future = thread.submit(
                tool.execute, call.arguments, call_id=call.id, cancel=cancel, on_update=self._on_update
            )
            try:
                while not wait([future], 0.02).done:
                    with suppress(Empty):
                        request, answer = self._questions.get_nowait()
                        answer.set_result(self._ask(request))
            finally:
                cancel.set()
        result = future.result()
        self._flush()
        if not self._shown or result.details.get("status") == "denied":
            self._display.block(result.content[:2000], "red" if result.is_error else "dim")
        elif result.is_error:
            self._display.line(f"exit code {result.details.get('exit_code')}", "red")
        return result

    def _on_update(self, event: dict[str, Any]) -> None:
        if event["type"] == "execution.started":
            self._display.block(event["command"], "bold", "$ ")
        elif event["type"] == "execution.output" and self._shown <= _SHOWN_LINES:
            *lines, self._unfinished = (self._unfinished + event["text"]).split("\n")
            for line in lines:
                self._show(line)
            self._unfinished = self._unfinished[:4096]

    def _show(self, line: str) -> None:
        self._shown += 1
        if self._shown <= _SHOWN_LINES + 1:
            self._display.block(
                line[: 4 * shutil.get_terminal_size().columns] if self._shown <= _SHOWN_LINES else "..."
            )

    def _flush(self) -> None:
        if self._unfinished:
            self._show(self._unfinished)
        self._unfinished = ""

    def _approve(self, request: ApprovalRequest) -> str:
        """Passes the question to the main thread, which owns the keyboard."""
        answer: Future[str] = Future()
        self._questions.put((request, answer))
        while not wait([answer], 0.05).done:
            if request.cancel.is_set():
                return "deny"
        return answer.result()

    def _ask(self, request: ApprovalRequest) -> str:
        self._flush()
        if request.changes is not None:
            self._display.changes(request.changes)
        else:
            self._display.block(request.command, "bold", "$ ")
            self._display.block(request.analysis.risk_text, "yellow")
        question = "Run this?" if request.changes is None else "Keep these changes?"
        try:
            answer = self._display.ask(f"{question} [y]es, [a]lways, [N]o: ")
        except EOFError:
            return "deny"
        return _ANSWERS.get(answer, "deny")


def run(settings: Settings) -> int:
    name = settings.model or os.environ.get("OPENAI_MODEL")
    if not name:
        raise ValueError("name a model with --model, or in OPENAI_MODEL")
    base_url = settings.base_url or os.environ.get("OPENAI_BASE_URL") or None
    with settings.runtime() as runtime:
        session = settings.session(runtime)
        try:
            with closing(Conversation(name, base_url, _INSTRUCTIONS)) as conversation:
                Chat(session, conversation, settings).loop()
        finally:
            settings.save(session)
    return 0
