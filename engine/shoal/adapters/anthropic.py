"""Anthropic's Messages API. It needs no SDK at run time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from shoal.tool.protocol import AnyTool
from shoal.tool.results import ToolResult, plain_if_failed

if TYPE_CHECKING:
    from anthropic.types import ToolParam, ToolResultBlockParam, ToolUseBlock

__all__ = ["messages_tool"]


class MessagesTool:
    def __init__(self, tool: AnyTool) -> None:
        self._tool = tool
        self.definition: ToolParam = {
            "name": tool.name,
            "description": tool.description,
            "input_schema": tool.parameters,
        }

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
    return MessagesTool(tool)
