"""Google's Agent Development Kit."""

from __future__ import annotations

from typing import Any

from shoal.extras import needs
from shoal.tool.protocol import AnyTool

with needs("google-adk"):
    from google.adk.tools.base_tool import BaseTool
    from google.adk.tools.tool_context import ToolContext
    from google.genai.types import FunctionDeclaration

__all__ = ["adk_tool"]


class _Tool(BaseTool):
    def __init__(self, tool: AnyTool) -> None:
        super().__init__(name=tool.name, description=tool.description)
        self._tool = tool

    def _get_declaration(self) -> FunctionDeclaration:
        return FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self._tool.parameters
        )

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> dict[str, Any]:
        result = await self._tool.aexecute(args, call_id=tool_context.function_call_id)
        return {"error" if result.is_error else "output": result.content}


def adk_tool(tool: AnyTool) -> BaseTool:
    """A function response is JSON, so images are not passed on."""
    return _Tool(tool)
