"""A session as the code executor of an ADK agent."""

from __future__ import annotations

import mimetypes
import posixpath
from base64 import b64decode
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from shoal import Result, Session, Snapshot
from shoal.adapters.backends.programs import INDEPENDENT, Files, checked
from shoal.extras import needs
from shoal.text.sendable import sendable

with needs("google-adk"):
    from google.adk.agents.invocation_context import InvocationContext
    from google.adk.code_executors import BaseCodeExecutor
    from google.adk.code_executors.code_execution_utils import CodeExecutionInput, CodeExecutionResult, File

_MOST_ARTIFACTS, _MOST_ARTIFACT_BYTES = 20, 32 << 20


class ShoalCodeExecutor(BaseCodeExecutor):
    """Every conversation works in the one session, unless this is given a function from a context to a session.

    With `stateful=True` each block is a cell, so its variables last.
    """

    _session_for: Callable[[InvocationContext], Session]

    def __init__(self, session: Session | Callable[[InvocationContext], Session], **settings: Any) -> None:
        super().__init__(**settings)
        if not callable(session):
            checked(session)
        self._session_for = session if callable(session) else lambda context: session

    def execute_code(
        self, invocation_context: InvocationContext, code_execution_input: CodeExecutionInput
    ) -> CodeExecutionResult:
        session = checked(self._session_for(invocation_context))
        try:
            for file in code_execution_input.input_files:
                if not session.fs.exists(file.name):  # each is given again with every block, which may have edited it
                    Files(session).write(
                        file.name, b64decode(file.content) if isinstance(file.content, str) else file.content
                    )
        except OSError as problem:
            return CodeExecutionResult(stderr=sendable(str(problem)), exit_code=1)
        before = session.snapshot()
        code, seconds, figures = code_execution_input.code, self.timeout_seconds, []
        if self.stateful:
            cell = session.python(code, timeout=seconds)
            figures = [File(f"figure-{sha256(data).hexdigest()[:8]}.png", data, "image/png") for data in cell.images]
            result: Result = cell
            said, trouble = cell.stdout + ("" if cell.value is None else f"{cell.value}\n"), cell.error or ""
        else:
            result = session.exec("python -", stdin=code, timeout=seconds, **INDEPENDENT)
            said, trouble = result.stdout, ""
        keeps_files = getattr(invocation_context, "artifact_service", None) is not None
        made = [*_made(session, before, result.cwd), *figures] if keeps_files else []
        if result.ok:  # ADK takes anything on stderr for a failure, even a warning
            return CodeExecutionResult(said + result.stderr, "", made, 0)
        return CodeExecutionResult(
            said, result.stderr + trouble or f"Exit code {result.exit_code}", made, result.exit_code
        )


def _made(session: Session, before: Snapshot, folder: str) -> list[File]:
    """The files that were written in the folder itself, which ADK saves as artifacts."""
    changes, made = session.changes(before, paths=[folder]), list[File]()
    for path in sorted([*changes.added, *changes.modified]):
        parent, name = posixpath.split(path)
        if parent == folder and not name.startswith(".") and len(made) < _MOST_ARTIFACTS:
            try:
                data = Files(session).read(path, _MOST_ARTIFACT_BYTES)
            except OSError:
                continue
            made.append(File(sendable(name), data, mimetypes.guess_type(name)[0] or "application/octet-stream"))
    return made
