"""LangChain and LangGraph."""

from __future__ import annotations

from typing import Any

from shoal.extras import needs
from shoal.tool.protocol import AnyTool
from shoal.tool.results import ToolResult

with needs("langchain"):
    from langchain_core.tools import BaseTool, StructuredTool, ToolException

__all__ = ["langchain_tool"]


def _message(result: ToolResult) -> tuple[object, dict[str, Any]]:
    if result.is_error:
        raise ToolException(result.content)
    images = [{"type": "image", "base64": image.base64, "mime_type": image.media_type} for image in result.images]
    return [{"type": "text", "text": result.content}, *images] if images else result.content, result.details


def langchain_tool(tool: AnyTool) -> BaseTool:
    """A successful call's `details` are its message's `artifact`. A failed one's message has the status "error"."""

    def run(**arguments: object) -> tuple[object, dict[str, Any]]:
        return _message(tool.execute(arguments))

    async def arun(**arguments: object) -> tuple[object, dict[str, Any]]:
        return _message(await tool.aexecute(arguments))

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.parameters,
        func=run,
        coroutine=arun,
        response_format="content_and_artifact",
        handle_tool_error=True,
    )
