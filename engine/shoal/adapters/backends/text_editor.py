"""The commands of Anthropic's built-in text editor, on a session."""

from __future__ import annotations

import asyncio
import io
import threading
from typing import Any

from shoal import Session, ShoalError
from shoal.adapters.backends.programs import INDEPENDENT, Files, script_for
from shoal.text.binary import require_text
from shoal.text.codec import encode
from shoal.text.replacing import NotOnce, replaced
from shoal.tool import ToolResult
from shoal.tool.arguments import checked, schema
from shoal.tool.results import as_image

_MOST_FILE_BYTES = 32 << 20
_NEEDS = {"view": (), "create": ("file_text",), "str_replace": ("old_str",), "insert": ("insert_line", "insert_text")}
_TEXT = {"type": "string"}
_PARAMETERS = schema(
    {
        "command": {"type": "string", "enum": list(_NEEDS), "description": f"One of {', '.join(_NEEDS)}."},
        "path": {"type": "string", "description": "The file, or for view a folder."},
        "view_range": {"type": "array", "items": {"type": "integer"}},
        "insert_line": {"type": "integer", "minimum": 0},
        **dict.fromkeys(("file_text", "old_str", "new_str", "insert_text"), _TEXT),
    },
    "command",
    "path",
)


class TextEditor:
    name = "str_replace_based_edit_tool"
    description = "View, create and edit files."
    parameters = _PARAMETERS

    def __init__(self, session: Session, max_characters: int) -> None:
        self._session, self._files, self._most = session, Files(session), max_characters
        self._editing = threading.Lock()  # a model sends several edits of one file at once

    def execute(self, arguments: object, *, call_id: str | None = None) -> ToolResult:
        try:
            given = checked(arguments, _PARAMETERS)
            if missing := [name for name in _NEEDS[given["command"]] if name not in given]:
                raise ValueError(f"{given['command']} needs `{missing[0]}`.")
            if given["command"] == "view":
                return self._view(given["path"], given.get("view_range"))
            with self._editing:
                return ToolResult(self._edit(given["command"], given["path"], given))
        except OSError as problem:
            return ToolResult(f"{problem.filename}: {problem.strerror}", True)
        except (ValueError, ShoalError) as problem:
            return ToolResult(str(problem), True)

    async def aexecute(self, arguments: object, *, call_id: str | None = None) -> ToolResult:
        return await asyncio.to_thread(self.execute, arguments)

    def _view(self, path: str, span: list[int] | None) -> ToolResult:
        try:
            data = self._files.read(path, _MOST_FILE_BYTES)
        except IsADirectoryError:
            return self._list(path)
        if image := as_image(path, data):
            return ToolResult(f"{path} is an image.", images=[image])
        require_text(path, data)
        lines = io.BytesIO(data).readlines()
        if span is not None and (len(span) != 2 or not 1 <= span[0] <= len(lines) or -1 != span[1] < span[0]):
            raise ValueError(
                f"`view_range` is a first line and a last one, or -1 for the end. {path} has {len(lines)}."
            )
        first, last = span or (1, -1)
        chosen = lines[first - 1 : None if last == -1 else last][: self._most]
        text = "".join(f"{number:6}\t{line.decode('utf-8', 'replace')}" for number, line in enumerate(chosen, first))
        return ToolResult(
            self._clipped(text, f"The file has {len(lines)} lines. Use view_range.") or f"{path} is empty."
        )

    def _list(self, path: str) -> ToolResult:
        hidden = ["(", "-name", ".*", "-o", "-name", "node_modules", ")", "-prune", "-o", "-print"]
        top = path if path.startswith(("/", ".")) else f"./{path}"
        find = ["/usr/bin/find", "-H", top, "-mindepth", "1", "-maxdepth", "2", *hidden]
        result = self._session.exec(script_for(find), **INDEPENDENT)
        text = "\n".join(sorted(result.stdout.splitlines()) + result.stderr.splitlines())
        return ToolResult(self._clipped(text, "View a smaller folder.") or f"{path} has nothing that is not hidden.")

    def _clipped(self, text: str, advice: str) -> str:
        return text if len(text) <= self._most else f"{text[: self._most]}\n[Cut here. {advice}]"

    def _edit(self, command: str, path: str, given: dict[str, Any]) -> str:
        if command == "create":
            self._files.write(path, given["file_text"])
            return f"Wrote {path}."
        data = self._files.read(path, _MOST_FILE_BYTES)
        if command == "insert":
            edited = _inserted(path, data, given["insert_line"], encode(given["insert_text"]))
        else:
            edited = _replaced_once(path, data, encode(given["old_str"]), encode(given.get("new_str", "")))
        self._files.write(path, edited, replacing=data)
        return f"Edited {path}."


def _replaced_once(path: str, data: bytes, old: bytes, new: bytes) -> bytes:
    try:
        return replaced(path, data, old, new, every=False, most=2 * _MOST_FILE_BYTES)[0]
    except NotOnce as problem:
        advice = (
            "Add context, so that it matches once." if problem.count else "View the file, and copy the text exactly."
        )
        raise ValueError(f"old_str is in {path} {problem.count} times. {advice}") from None


def _inserted(path: str, data: bytes, after: int, text: bytes) -> bytes:
    """As whole lines, with the file's own line ends."""
    lines = io.BytesIO(data).readlines()
    if after > len(lines):
        raise ValueError(f"`insert_line` must be from 0 to {len(lines)}, the number of lines in {path}.")
    end = b"\r\n" if lines and lines[max(after - 1, 0)].endswith(b"\r\n") and b"\r" not in text else b"\n"
    before, text = b"".join(lines[:after]), text.removesuffix(b"\n").replace(b"\n", end) + end
    return before + (end if before and not before.endswith(b"\n") else b"") + text + b"".join(lines[after:])
