"""Google's Agent Development Kit."""

from __future__ import annotations

import re
from typing import Any

from shoal.adapters.backends.adk_executor import ShoalCodeExecutor
from shoal.extras import needs
from shoal.tool.protocol import AnyTool

with needs("google-adk"):
    from google.adk.models.llm_request import LlmRequest
    from google.adk.tools.base_tool import BaseTool
    from google.adk.tools.tool_context import ToolContext
    from google.genai.types import FunctionDeclaration, FunctionResponse, Part

__all__ = ["ShoalCodeExecutor", "adk_tool"]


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
        images = [Part.from_bytes(data=image.data, mime_type=image.media_type) for image in result.images]
        return {"error" if result.is_error else "output": result.content} | ({"images": images} if images else {})

    async def process_llm_request(self, *, tool_context: ToolContext, llm_request: LlmRequest) -> None:
        """Only here is it known which model is to read the responses."""
        await super().process_llm_request(tool_context=tool_context, llm_request=llm_request)
        if not (gemini := re.search(r"gemini-(?:live-)?(\d*)", llm_request.model or "")):
            return
        taken = () if gemini[1] in ("1", "2") else ("image/png", "image/jpeg", "image/webp")
        for content in llm_request.contents:
            for index, part in enumerate(parts := content.parts or []):
                if (response := part.function_response) and response.name == self.name and response.parts:
                    parts[index] = part.model_copy(update={"function_response": _with_only(response, taken)})


def _with_only(response: FunctionResponse, media_types: tuple[str, ...]) -> FunctionResponse:
    kept = [part for part in response.parts or () if part.inline_data and part.inline_data.mime_type in media_types]
    if kept == response.parts:
        return response
    note = {"note": "An image is not shown: this model does not take it from a tool."}
    return response.model_copy(update={"parts": kept or None, "response": (response.response or {}) | note})


def adk_tool(tool: AnyTool) -> BaseTool:
    """Images are passed on, but not to Gemini 1 and 2, which take none from a function."""
    return _Tool(tool)
