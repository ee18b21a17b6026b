"""LangChain and LangGraph."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from shoal.extras import needs
from shoal.text.sendable import sendable
from shoal.tool.protocol import AnyTool
from shoal.tool.results import ToolResult, plain_if_failed, without_images

with needs("langchain"):
    from langchain_core.messages import AIMessage
    from langchain_core.runnables import RunnableConfig
    from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, ToolException

__all__ = ["langchain_tool"]


_OF_OPENAI = object()  # in place of a graph's `runtime`


def _takes_images(runtime: Any) -> bool:
    """Chat Completions refuses an image in a tool message. Its replies are known by how they say that they ended."""
    state = getattr(runtime, "state", [])
    messages = state.get("messages", []) if isinstance(state, Mapping) else getattr(state, "messages", state)
    replies = [each for each in messages if isinstance(each, AIMessage)] if isinstance(messages, list) else []
    if not replies:
        return runtime is not _OF_OPENAI
    return not str(replies[-1].response_metadata.get("finish_reason", "")).islower()


def _with_caller(call: Any) -> Any:
    """Outside a graph, only a call's id tells whose model made it."""
    if isinstance(call, dict) and call.get("type") == "tool_call" and str(call.get("id")).startswith("call_"):
        return {**call, "args": {"runtime": _OF_OPENAI, **call["args"]}}
    return call


class _Tool(StructuredTool):
    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().invoke(_with_caller(input), config, **options)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return await super().ainvoke(_with_caller(input), config, **options)


def langchain_tool(tool: AnyTool, *, images: bool | None = None) -> BaseTool:
    """A successful call's `details` are its message's `artifact`. A failed one's message has the status "error".

    `images` says whether the model takes them in a tool message. By default that is told from its reply.
    """

    def message(result: ToolResult, runtime: object) -> tuple[object, dict[str, Any]]:
        if result.is_error:
            raise ToolException(plain_if_failed(result).content)
        if not (_takes_images(runtime) if images is None else images):
            result = without_images(result, "this model takes no images from a tool")
        shown = [{"type": "image", "base64": image.base64, "mime_type": image.media_type} for image in result.images]
        content = [{"type": "text", "text": result.content}, *shown] if shown else result.content
        return content, sendable(result.details)

    # LangGraph fills in a parameter of this name.
    def run(runtime: Annotated[object, InjectedToolArg] = None, **arguments: object) -> tuple[object, dict[str, Any]]:
        return message(tool.execute(arguments), runtime)

    async def arun(
        runtime: Annotated[object, InjectedToolArg] = None, **arguments: object
    ) -> tuple[object, dict[str, Any]]:
        return message(await tool.aexecute(arguments), runtime)

    return _Tool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.parameters,
        func=run,
        coroutine=arun,
        response_format="content_and_artifact",
        handle_tool_error=True,
    )
