"""OpenAI's Responses API. It needs no SDK at run time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from shoal.tool.protocol import AnyTool
from shoal.tool.results import ToolResult

if TYPE_CHECKING:
    from openai.types.responses import FunctionToolParam, ResponseFunctionToolCall
    from openai.types.responses.response_input_item_param import FunctionCallOutput

__all__ = ["responses_tool"]


class ResponsesTool:
    def __init__(self, tool: AnyTool) -> None:
        self._tool = tool
        self.definition: FunctionToolParam = {
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "strict": False,
        }

    def call(self, item: ResponseFunctionToolCall | Mapping[str, Any]) -> FunctionCallOutput:
        fields = _function_call(item)
        return _output(fields["call_id"], self._tool.execute(fields["arguments"], call_id=fields["call_id"]))

    async def acall(self, item: ResponseFunctionToolCall | Mapping[str, Any]) -> FunctionCallOutput:
        fields = _function_call(item)
        return _output(fields["call_id"], await self._tool.aexecute(fields["arguments"], call_id=fields["call_id"]))


def _function_call(item: ResponseFunctionToolCall | Mapping[str, Any]) -> dict[str, Any]:
    if (kind := (fields := dict(item)).get("type", "function_call")) != "function_call":
        raise ValueError(
            f"this answers a function_call, not a {kind}; see shoal.adapters.openai_agents for the built-in tools"
        )
    return fields


def _output(call_id: str, result: ToolResult) -> FunctionCallOutput:
    parts: list[Any] = [{"type": "input_image", "image_url": image.data_url} for image in result.images]
    output: Any = [{"type": "input_text", "text": result.content}, *parts] if parts else result.content
    return {"type": "function_call_output", "call_id": call_id, "output": output}


def responses_tool(tool: AnyTool) -> ResponsesTool:
    """Put `.definition` in `tools`. `.call(item)` or `.acall(item)` gives the item that answers a call."""
    return ResponsesTool(tool)
