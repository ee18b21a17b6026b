"""Hugging Face's smolagents."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from shoal import Cell, Command, Session
from shoal.adapters.backends.programs import checked
from shoal.extras import needs

with needs("smolagents"):
    from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor
    from smolagents.utils import truncate_content

__all__ = ["ShoalExecutor"]

_MOST_LOGS = 50_000
# Like an exit, an answer ends the block, and `except Exception` does not stop it.
_FINAL_ANSWER = """
def final_answer(*arguments, **keywords):
    import json

    def plain(value):
        if isinstance(value, set | frozenset):
            return list(value)
        return value.tolist() if hasattr(value, "tolist") else str(value)

    arguments, keywords = json.loads(json.dumps([arguments, keywords], default=plain))
    _final_answer(*arguments, **keywords)
    raise SystemExit
"""


class ShoalExecutor(PythonExecutor):
    """For `CodeAgent(executor=...)`. Each block is a cell of the session. The agent's tools stay on the host."""

    def __init__(self, session: Session, *, timeout: float | None = None) -> None:
        self.session, self._timeout = checked(session), timeout
        self._tools: dict[str, Callable[..., Any]] = {}
        self.state = {"_print_outputs": ""}  # where the agent looks for what a failed block printed

    def send_tools(self, tools: Mapping[str, Callable[..., Any]]) -> None:
        self._tools = dict(tools)
        _must_succeed(self.session.python(_FINAL_ANSWER))

    def send_variables(self, variables: Mapping[str, Any]) -> None:
        for name, value in variables.items():
            try:
                json.dumps(value)
            except (TypeError, ValueError) as problem:
                raise TypeError(f"the variable {name} is not a JSON value ({problem}): put it in a file") from None
        if variables:
            given = {"_variables": Command(lambda: dict(variables), pure=True)}
            _must_succeed(self.session.python("globals().update(_variables())", functions=given))

    def __call__(self, code_action: str) -> CodeOutput:
        tools, answers = dict(self._tools), []
        conclude: Callable[..., Any] = tools.pop("final_answer", lambda answer: answer)

        def answer(*arguments: object, **keywords: object) -> None:
            answers.append(conclude(*arguments, **keywords))

        self.state["_print_outputs"] = ""
        cell = self.session.python(code_action, functions={**tools, "_final_answer": answer}, timeout=self._timeout)
        logs = self.state["_print_outputs"] = truncate_content(cell.stdout + cell.stderr, _MOST_LOGS)
        if answers:
            return CodeOutput(answers[0], logs, True)
        return CodeOutput(_must_succeed(cell).value, logs, False)


def _must_succeed(cell: Cell) -> Cell:
    if not cell.ok:
        raise InterpreterError(truncate_content(cell.error or "", _MOST_LOGS))
    return cell
