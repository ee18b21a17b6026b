"""The model behind `shoal chat`, by way of Pydantic AI, which knows each provider's ways and retries."""

from __future__ import annotations

import asyncio
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic_ai import messages as m
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelContextWindowExceededError, ModelHTTPError, UserError
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.tools import ToolDefinition

from shoal.cli.endpoint import Endpoint
from shoal.errors import ShoalError
from shoal.text.sendable import sendable
from shoal.tool import ToolResult
from shoal.tool.protocol import AnyTool
from shoal.tool.results import without_images

_OPENAI = "https://api.openai.com/v1"
_ENDINGS = {
    "length": "The reply was cut off at the model's limit of length.",
    "content_filter": "The model refused, or the provider's filter stopped the reply.",
    "error": "The provider ended the reply with an error.",
}


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str


class Reply(NamedTuple):
    """`note` is for the person, if it did not end as usual."""

    calls: list[ToolCall]
    note: str


class ModelError(ShoalError):
    """Its text says what failed, and what to do next."""


class Answers:
    """Each call has one from the start, so that an interruption leaves a conversation that can go on."""

    def __init__(self, calls: Iterable[ToolCall]) -> None:
        self.results = [(call, ToolResult("Interrupted.", True)) for call in calls]

    def request(self, images: bool) -> m.ModelRequest:
        parts: list[m.ModelRequestPart] = []
        shown: list[m.UserContent] = []
        for call, whole in self.results:
            result = whole if images else without_images(whole, "this model takes no images")
            parts.append(m.ToolReturnPart(call.name, result.content, call.id))
            for image in result.images:
                shown += [sendable(f"{image.path}:"), m.BinaryContent(image.data, media_type=image.media_type)]
        return m.ModelRequest([*parts, m.UserPromptPart(shown)] if shown else parts)


class Conversation:
    """`history` may be cut short, to take turns back."""

    def __init__(self, name: str, base_url: str | None, instructions: str) -> None:
        self._endpoint = Endpoint()
        self._model = _choose(name, base_url, self._endpoint)
        self._instructions = m.ModelRequest([m.SystemPromptPart(instructions)])
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)  # the prompt has a loop of its own
        self._takes_images = True
        self.history: list[m.ModelMessage | Answers] = []

    def say(self, text: str) -> None:
        self.history.append(m.ModelRequest([m.UserPromptPart(sendable(text))]))

    def expect(self, calls: list[ToolCall]) -> Answers:
        self.history.append(answers := Answers(calls))
        return answers

    def listen(self, tools: Iterable[AnyTool], on_text: Callable[[str], None]) -> Reply:
        offered = [
            ToolDefinition(
                name=tool.name, description=tool.description, parameters_json_schema=tool.parameters, strict=False
            )
            for tool in tools
        ]
        try:
            response = self._runner.run(self._adapting(offered, on_text))
        except ModelContextWindowExceededError:
            raise ModelError("The conversation is too long for the model. :undo takes back its last turns.") from None
        except Exception as problem:  # a stream that is not a reply can fail anywhere in the library
            why = (
                f"{problem} ({problem.__cause__})"
                if not isinstance(problem, ModelHTTPError) and problem.__cause__
                else problem
            )
            raise ModelError(f"The model failed: {str(why)[:500].rstrip('.')}. Send a message to try again.") from None
        return self._keep(response)

    async def _adapting(self, tools: list[ToolDefinition], on_text: Callable[[str], None]) -> m.ModelResponse:
        """Only its refusal tells that an endpoint wants the Responses API, or takes no images."""
        try:
            return await self._request(tools, on_text)
        except ModelHTTPError as refusal:
            model, said = self._model, str(refusal.body)
            if refusal.status_code not in (400, 404, 415, 422) or isinstance(refusal, ModelContextWindowExceededError):
                raise
            if self._sends_images() and re.search(r"(?i)image|vision|multi-?modal", said):
                self._takes_images = False
                return await self._adapting(tools, on_text)
            elsewhere = refusal.status_code == 404 or re.search(r"/responses|Responses API|/chat/completions", said)
            if not (elsewhere and isinstance(model, OpenAIChatModel)):
                raise
            try:
                self._model = OpenAIResponsesModel(
                    model.model_name, provider=OpenAIProvider(openai_client=model.client)
                )
                return await self._adapting(tools, on_text)
            except ModelHTTPError as second:
                self._model = model
                raise refusal if second.status_code == 404 else second from None

    def _sends_images(self) -> bool:
        results = (result for each in self.history if isinstance(each, Answers) for _, result in each.results)
        return self._takes_images and any(result.images for result in results)

    async def _request(self, tools: list[ToolDefinition], on_text: Callable[[str], None]) -> m.ModelResponse:
        history = [each.request(self._takes_images) if isinstance(each, Answers) else each for each in self.history]
        parameters = ModelRequestParameters(function_tools=tools)
        async with model_request_stream(
            self._model, [self._instructions, *history], model_request_parameters=parameters
        ) as stream:
            async for event in stream:
                if isinstance(event, m.PartStartEvent) and isinstance(event.part, m.TextPart):
                    on_text(event.part.content)
                elif isinstance(event, m.PartDeltaEvent) and isinstance(event.delta, m.TextPartDelta):
                    on_text(event.delta.content_delta)
            response = stream.get()
        if (
            self._endpoint.unfinished
            and "finish_reason" not in (details := response.provider_details or {})
            and "refusal" not in details
        ):
            raise ShoalError("the reply was cut off")
        return response

    def _keep(self, response: m.ModelResponse) -> Reply:
        note = _ENDINGS.get(response.finish_reason or "", "")
        if refusal := (response.provider_details or {}).get("refusal"):
            note = f"The model refused: {refusal}"
        parts = [
            part for part in response.parts if not (note and isinstance(part, m.ToolCallPart))
        ]  # it may be half a command
        calls = [
            ToolCall(
                part.tool_call_id,
                part.tool_name,
                part.args if isinstance(part.args, str) else json.dumps(part.args or {}),
            )
            for part in parts
            if isinstance(part, m.ToolCallPart)
        ]
        if calls or response.text:
            self.history.append(replace(response, parts=_resendable(parts)))
        return Reply(calls, note or ("" if calls or response.text else "The model's reply was empty."))

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._endpoint.aclose())


def _resendable(parts: Sequence[m.ModelResponsePart]) -> list[m.ModelResponsePart]:
    """Some endpoints refuse a conversation that holds broken arguments or half a character, even their own."""
    kept = []
    for part in parts:
        if isinstance(part, m.TextPart | m.ThinkingPart):
            part = replace(part, content=sendable(part.content))
        elif isinstance(part, m.ToolCallPart) and isinstance(part.args, str):
            try:
                json.loads(part.args.encode())
            except (ValueError, RecursionError):
                part = replace(part, args=json.dumps({"unparsed": part.args}))
        kept.append(part)
    return kept


def _choose(name: str, base_url: str | None, endpoint: Endpoint) -> Model:
    """OpenAI's own reasoning models take tools only through its Responses API, which other endpoints seldom have."""
    if base_url is None and _is_provider(name.partition(":")[0] if ":" in name else ""):
        try:
            return infer_model(name)
        except (UserError, ImportError) as problem:
            raise ShoalError(str(problem)) from None
    url = base_url or _OPENAI
    provider = OpenAIProvider(url, os.environ.get("OPENAI_API_KEY") or "none", http_client=endpoint)
    if urlsplit(url).hostname == urlsplit(_OPENAI).hostname:
        return OpenAIResponsesModel(name, provider=provider)
    # The library would refuse those models unasked, although a gateway may serve them.
    profile = OpenAIModelProfile(openai_chat_function_tools_require_reasoning_off=False)
    return OpenAIChatModel(name, provider=provider, profile=profile)


def _is_provider(prefix: str) -> bool:
    try:
        infer_provider_class(prefix)
    except ImportError:
        pass  # one whose SDK is not installed
    except ValueError:
        return False
    return True
