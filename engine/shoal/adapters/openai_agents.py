"""OpenAI's Agents SDK."""

from __future__ import annotations

from typing import Any

from shoal.extras import needs
from shoal.tool.protocol import AnyTool

with needs("openai-agents"):
    from agents import FunctionTool, ToolOutputImage, ToolOutputText
    from agents.tool_context import ToolContext

__all__ = ["agents_tool"]


def agents_tool(tool: AnyTool) -> FunctionTool:
    async def invoke(context: ToolContext[Any], arguments: str) -> object:
        result = await tool.aexecute(arguments, call_id=context.tool_call_id)
        images = [ToolOutputImage(image_url=image.data_url) for image in result.images]
        return [ToolOutputText(text=result.content), *images] if images else result.content

    return FunctionTool(tool.name, tool.description, tool.parameters, invoke, strict_json_schema=False)
