"""The HTTP client of `shoal chat`. It covers two things about Chat Completions that the model library does not."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator
from typing import Any

import httpx2


class Endpoint(httpx2.AsyncClient):
    """It takes a whole reply from a server that cannot stream, and notes whether a stream came to its marked end."""

    unfinished = False

    def __init__(self) -> None:
        super().__init__(timeout=httpx2.Timeout(600, connect=20))

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        self.unfinished = response.is_success and request.url.path.endswith("/chat/completions")
        if not self.unfinished:
            return response
        headers = {"Content-Type": "text/event-stream"}
        return httpx2.Response(response.status_code, headers=headers, stream=_Events(self, response), request=request)


class _Events(httpx2.AsyncByteStream):
    def __init__(self, endpoint: Endpoint, response: httpx2.Response) -> None:
        self._endpoint, self._response = endpoint, response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if self._response.headers.get("content-type", "").startswith("application/json"):
            self._endpoint.unfinished = False
            yield _as_event(await self._response.aread())
            return
        tail = b""
        async for data in self._response.aiter_bytes():
            tail = (tail + data).rstrip()[-16:]
            self._endpoint.unfinished = not tail.endswith(b"[DONE]")
            yield data

    async def aclose(self) -> None:
        await self._response.aclose()


def _as_event(body: bytes) -> bytes:
    completion = json.loads(body)
    for choice in completion.get("choices") or ():
        choice["delta"] = choice.pop("message", None)
    return f"data: {json.dumps(completion)}\n\n".encode()
