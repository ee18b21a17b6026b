"""Pydantic AI."""

from __future__ import annotations

from typing import Any

from shoal.adapters.backends.pydantic_workspace import ShoalWorkspace, ShoalWorkspaces
from shoal.extras import needs
from shoal.text.sendable import sendable
from shoal.tool.protocol import AnyTool

with needs("pydantic-ai"):
    from pydantic_ai import BinaryContent, RunContext, Tool, ToolReturn

__all__ = ["ShoalWorkspace", "ShoalWorkspaces", "pydantic_ai_tool"]


def pydantic_ai_tool(tool: AnyTool) -> Tool[Any]:
    """A failed command is an ordinary result, so it uses up none of the agent's retries."""

    async def run(context: RunContext[Any], /, **arguments: object) -> ToolReturn:
        result = await tool.aexecute(arguments, call_id=context.tool_call_id)
        images = [BinaryContent(image.data, media_type=image.media_type) for image in result.images]
        return ToolReturn(result.content, content=images or None, metadata=sendable(result.details))

    return Tool.from_schema(run, tool.name, tool.description, tool.parameters, takes_ctx=True)
