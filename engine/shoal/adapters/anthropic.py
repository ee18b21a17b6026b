"""Anthropic's Messages API. It needs no SDK at run time."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from shoal import Session
from shoal.adapters.backends.text_editor import TextEditor
from shoal.tool import BashTool
from shoal.tool.protocol import AnyTool
from shoal.tool.results import ToolResult, plain_if_failed

if TYPE_CHECKING:
    from anthropic.types import ToolResultBlockParam, ToolUnionParam, ToolUseBlock

__all__ = ["builtin_bash", "builtin_text_editor", "messages_tool"]


class MessagesTool:
    def __init__(self, tool: AnyTool, definition: ToolUnionParam) -> None:
        self._tool, self.definition = tool, definition

    def call(self, block: ToolUseBlock | Mapping[str, Any]) -> ToolResultBlockParam:
        fields = dict(block)
        return _block(fields["id"], self._tool.execute(fields["input"], call_id=fields["id"]))

    async def acall(self, block: ToolUseBlock | Mapping[str, Any]) -> ToolResultBlockParam:
        fields = dict(block)
        return _block(fields["id"], await self._tool.aexecute(fields["input"], call_id=fields["id"]))


def _block(call_id: str, result: ToolResult) -> ToolResultBlockParam:
    result = plain_if_failed(result)
    # The API refuses a text block that is only white space.
    content: list[Any] = [{"type": "text", "text": result.content if result.content.strip() else "(only white space)"}]
    for image in result.images:
        content.append(
            {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}
        )
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": result.is_error}


def messages_tool(tool: AnyTool) -> MessagesTool:
    """Put `.definition` in `tools`. `.call(block)` or `.acall(block)` answers a `tool_use` with its `tool_result`."""
    return MessagesTool(tool, {"name": tool.name, "description": tool.description, "input_schema": tool.parameters})


class _Restartable:
    """`restart` ends the jobs, and takes the shell back to where it was at first. The files stay."""

    def __init__(self, bash: BashTool) -> None:
        self.name, self.description, self.parameters = bash.name, bash.description, bash.parameters
        self._bash, self._start = bash, bash.session.snapshot() if bash.session else None

    def execute(self, arguments: object, *, call_id: str | None = None) -> ToolResult:
        restart, rest = _split(arguments)
        if not restart:
            return self._bash.execute(rest, call_id=call_id)
        if self._bash.session is not None and self._start is not None:  # on another backend, each call is a new shell
            self._bash.session.restore(self._start, files=False)
        return self._bash.execute(rest, call_id=call_id) if rest else ToolResult("The shell has been restarted.")

    async def aexecute(self, arguments: object, *, call_id: str | None = None) -> ToolResult:
        restart, rest = _split(arguments)
        if restart:
            restarted = await asyncio.to_thread(self.execute, {"restart": True})
            if not rest:
                return restarted
        return await self._bash.aexecute(rest, call_id=call_id)


def _split(arguments: object) -> tuple[bool, object]:
    if not isinstance(arguments, Mapping):
        return False, arguments
    return arguments.get("restart") is True, {
        name: value for name, value in arguments.items() if name != "restart" and value
    }


def builtin_bash(bash: BashTool) -> MessagesTool:
    """The bash tool that Claude was trained on, used as `messages_tool`'s result is."""
    return MessagesTool(_Restartable(bash), {"type": "bash_20250124", "name": "bash"})


def builtin_text_editor(session: Session, *, max_characters: int = 50_000) -> MessagesTool:
    """The text editor that Claude was trained on. It is bound by the session's policy, but asks for no approval."""
    if type(max_characters) is not int or max_characters < 1:
        raise ValueError(f"max_characters must be a whole number above 0, not {max_characters!r}")
    return MessagesTool(
        TextEditor(session, max_characters),
        {"type": "text_editor_20250728", "name": "str_replace_based_edit_tool", "max_characters": max_characters},
    )
