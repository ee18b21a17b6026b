"""The model behind `shoal chat`: a small protocol, and its implementation for OpenAI-compatible endpoints."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import httpx

from shoal.errors import ShoalError

Message = dict[str, Any]


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str


class ModelError(ShoalError):
    """The endpoint failed, or sent something that is not a reply."""


class Model(Protocol):
    def reply(self, messages: Sequence[Message], tools: Sequence[Message]) -> Iterator[str | ToolCall]:
        """Pieces of text as they come, then the calls. Messages and tools have the Chat Completions shape."""


class OpenAICompatible:
    def __init__(self, base_url: str, model: str, api_key: str | None) -> None:
        self._url, self._model = f"{base_url.rstrip('/')}/chat/completions", model
        self._headers = {
            "Content-Type": "application/json",
            **({"Authorization": f"Bearer {api_key}"} if api_key else {}),
        }

    def reply(self, messages: Sequence[Message], tools: Sequence[Message]) -> Iterator[str | ToolCall]:
        body = json.dumps({"model": self._model, "messages": messages, "tools": tools, "stream": True})
        calls: dict[int, ToolCall] = {}
        try:
            timeout = httpx.Timeout(600, connect=20)
            with httpx.stream("POST", self._url, content=body, headers=self._headers, timeout=timeout) as response:
                for delta in _deltas(response):
                    if text := delta.get("content"):
                        yield str(text)
                    for position, piece in enumerate(delta.get("tool_calls") or ()):
                        index, function = piece.get("index", position), piece.get("function") or {}
                        old = calls.get(index, ToolCall(f"call_{len(messages)}_{index}", "", ""))
                        arguments = function.get("arguments") or ""
                        calls[index] = ToolCall(
                            piece.get("id") or old.id,
                            old.name or function.get("name") or "",
                            old.arguments + (arguments if isinstance(arguments, str) else json.dumps(arguments)),
                        )
        except (httpx.HTTPError, httpx.InvalidURL) as problem:
            raise ModelError(f"cannot reach {self._url}: {problem}") from None
        except (ValueError, LookupError, TypeError, AttributeError) as problem:
            raise ModelError(f"the endpoint's reply is not a chat completion ({problem})") from None
        yield from calls.values()


def _deltas(response: httpx.Response) -> Iterator[Message]:
    if response.status_code != 200:
        raise ModelError(
            f"the endpoint answered {response.status_code}: {response.read()[:300].decode(errors='replace')}"
        )
    if response.headers.get("content-type", "").startswith("application/json"):  # it does not stream
        yield json.loads(response.read())["choices"][0]["message"]
        return
    finished = False
    for line in response.iter_lines():
        if line.startswith("data:"):
            if line[5:].strip() == "[DONE]":
                return
            chunk = json.loads(line[5:])
            if chunk.get("error"):
                raise ModelError(f"the endpoint reported an error: {str(chunk['error'])[:300]}")
            for choice in chunk["choices"][:1]:
                finished = finished or bool(choice.get("finish_reason"))
                yield choice.get("delta") or {}
    if not finished:
        raise ModelError("the reply was cut off")
