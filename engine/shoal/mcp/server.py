"""The protocol side of the MCP server: listing, calling, progress, elicitation and resources."""

from __future__ import annotations

import asyncio
import mimetypes
import os
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from shoal import __version__
from shoal.api.review import first_cwd
from shoal.api.session import sandbox_of
from shoal.errors import ShoalError
from shoal.kernel.walk import walk
from shoal.mcp.tools import MOST_FILE_BYTES, Tool, offered
from shoal.mcp.workspace import CURRENT, ToolCall, Workspace
from shoal.tool import ToolResult
from shoal.tool.arguments import checked
from shoal.tool.awaiting import awaited
from shoal.tool.runs import joined
from shoal.tool.sandbox import read_file

Context = ServerRequestContext[Any]
_SESSION = {"type": "string", "description": "A fork's name; the main session by default."}
_FORM = {"type": "object", "properties": {"always": {"type": "boolean", "title": "Allow commands like it from now on"}}}
_PAGE, _PARKED_SECONDS = 200, 1800


class _Call:
    """A tool call in progress. Under the 2026 protocol it is parked between the requests that carry an approval."""

    task: asyncio.Task[ToolResult]
    answer: Future[str] | None = None

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.questions: asyncio.Queue[tuple[str, Future[str]]] = asyncio.Queue()
        self.news: str | None = None
        self.reports = 0

    def question(self, text: str, answer: Future[str]) -> None:
        self._loop.call_soon_threadsafe(self.questions.put_nowait, (text, answer))

    def on_update(self, event: dict[str, Any]) -> None:
        if event["type"] == "execution.output":
            self.news = event["text"][-1000:].rstrip("\n")
        elif event["type"] == "execution.progress":
            self.news = self.news or f"running for {event['duration']:.0f} s"


class Door:
    def __init__(self, workspace: Workspace, every_command: bool, may_apply: bool, save: Callable[[], None]) -> None:
        self._workspace, self._save = workspace, save
        self._tools = {tool.name: _with_session(tool) for tool in offered(workspace, every_command, may_apply)}
        self._parked: dict[str, _Call] = {}

    async def serve(self) -> None:
        server: Server[Any] = Server(
            "shoal",
            version=__version__,
            instructions="A sandbox with bash, Python, SQLite and JavaScript on one filesystem. Start with bash.",
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        online = sandbox_of(self._workspace.session).kernel.policy.network is not None
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.parameters,
                output_schema={"type": "object"},
                annotations=types.ToolAnnotations(
                    read_only_hint=tool.effect == "reads",
                    destructive_hint=tool.effect == "destroys",
                    open_world_hint=online and tool.effect == "destroys",
                ),
            )
            for tool in self._tools.values()
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.request_state is None:
            call = self._begin(params)
        elif (parked := self._parked.pop(params.request_state, None)) is not None and parked.answer is not None:
            parked.answer.set_result(_decision((params.input_responses or {}).get("approval")))
            call = parked
        else:
            raise MCPError(types.INVALID_PARAMS, "That request for approval has expired.")
        try:
            while not (await asyncio.wait([call.task], timeout=0.1))[0]:
                if call.news is not None:
                    message, call.news, call.reports = call.news, None, call.reports + 1
                    await context.session.report_progress(call.reports, None, _sendable(message))
                if not call.questions.empty() and (asking := await self._ask(context, call)):
                    return asking
        except BaseException:
            call.task.cancel()
            raise
        return _as_content(call.task.result())

    def _begin(self, params: types.CallToolRequestParams) -> _Call:
        if (tool := self._tools.get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name}")
        call = _Call()

        def work(cancel: threading.Event) -> ToolResult:
            result = self._perform(tool, params.arguments or {}, call, cancel)
            try:
                if tool.effect == "destroys":  # one that failed may still have changed something
                    self._save()
            except ShoalError as problem:
                content = joined(result.content, [f"The call is over, but {problem}."])
                return replace(result, content=content, is_error=True, details=result.details | {"saved": False})
            return result

        call.task = asyncio.create_task(awaited(work))
        return call

    def _perform(self, tool: Tool, given: object, call: _Call, cancel: threading.Event) -> ToolResult:
        workspace = self._workspace
        try:
            arguments = checked(given, tool.parameters)
            bash = workspace.tool(name := arguments.pop("session", "main"))
            assert bash.session is not None
            request = ToolCall(arguments, name, bash, bash.session, workspace, call.question, call.on_update, cancel)
            CURRENT.set(request)
            return _run_on_main(tool, request) if name == "main" else tool.run(request)
        except OSError as problem:
            return ToolResult(f"{problem.filename}: {problem.strerror}", True)
        except Exception as problem:
            expected = isinstance(problem, ShoalError | ValueError)
            return ToolResult(str(problem) if expected else f"{type(problem).__name__}: {problem}", True)

    async def _ask(self, context: Context, call: _Call) -> types.InputRequiredResult | None:
        text, answer = call.questions.get_nowait()
        abilities = context.session.client_capabilities
        if abilities is None or abilities.elicitation is None:
            answer.set_result("deny")
        elif context.session.can_send_request:
            try:
                answer.set_result(_decision(await context.session.elicit_form(text, _FORM, context.request_id)))
            except MCPError:
                answer.set_result("deny")
        else:
            state, call.answer = os.urandom(16).hex(), answer
            self._parked[state] = call
            asyncio.get_running_loop().call_later(_PARKED_SECONDS, self._expire, state)
            form = types.ElicitRequest(params=types.ElicitRequestFormParams(message=text, requested_schema=_FORM))
            return types.InputRequiredResult(input_requests={"approval": form}, request_state=state)
        return None

    def _expire(self, state: str) -> None:
        if (call := self._parked.pop(state, None)) is not None:
            call.task.cancel()

    async def _list_resources(
        self, context: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        cursor = (params.cursor if params else None) or "0"
        if not cursor.isdecimal() or len(cursor) > 9:
            raise MCPError(types.INVALID_PARAMS, "That is not a cursor of this server's.")
        start = int(cursor)
        paths = await asyncio.to_thread(lambda: list(islice(self._files(), start, start + _PAGE + 1)))
        resources = [
            types.Resource(name=_sendable(path), uri=_uri(path), mime_type=mimetypes.guess_type(path)[0])
            for path in paths[:_PAGE]
        ]
        return types.ListResourcesResult(
            resources=resources, next_cursor=str(start + _PAGE) if len(paths) > _PAGE else None
        )

    def _files(self) -> Iterator[str]:
        session = self._workspace.session
        self._workspace.refresh_if_idle()
        with sandbox_of(session).files() as files:
            for found in walk(files, first_cwd(session), lambda *problem: None, follow="top"):
                found.pruned = found.name in (".git", "node_modules")
                if found.inode.is_file:
                    yield found.path

    async def _list_templates(self, context: Context, params: object) -> types.ListResourceTemplatesResult:
        template = types.ResourceTemplate(
            name="file", uri_template="file:///{+path}", description="A file in the sandbox."
        )
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def _read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        parts = urlsplit(params.uri)
        if parts.scheme != "file" or parts.netloc:
            raise MCPError(types.INVALID_PARAMS, "A resource is file:///PATH, with a path in the sandbox.")
        path = unquote(parts.path, errors="surrogateescape")
        try:
            await asyncio.to_thread(self._workspace.refresh_if_idle)
            data = await asyncio.to_thread(read_file, self._workspace.session, path, MOST_FILE_BYTES)
        except OSError as problem:
            raise MCPError(types.INVALID_PARAMS, _sendable(f"{path}: {problem.strerror}")) from None
        kind = mimetypes.guess_type(path)[0]
        with suppress(UnicodeDecodeError):
            if b"\0" not in data:
                text = types.TextResourceContents(uri=params.uri, mime_type=kind or "text/plain", text=data.decode())
                return types.ReadResourceResult(contents=[text])
        blob = types.BlobResourceContents(uri=params.uri, mime_type=kind, blob=b64encode(data).decode())
        return types.ReadResourceResult(contents=[blob])


def _run_on_main(tool: Tool, request: ToolCall) -> ToolResult:
    """The main session sees the host's present files. A fork keeps what it has read.

    No refresh happens under a running command, which could then overwrite a host edit that it had never seen.
    """
    workspace = request.workspace
    if tool.name == "tasks":  # it never takes the session's turn, and nothing may keep it from ending a task
        with suppress(ShoalError, OSError):
            workspace.refresh_if_idle()
        return tool.run(request)
    waits_its_turn = tool.effect == "destroys" and not request.arguments.get("run_in_background")
    if not waits_its_turn:
        workspace.refresh_if_idle()
    with workspace.traffic.working(request.cancel):
        if waits_its_turn:
            with workspace.traffic.alone(request.cancel):
                request.session.refresh()
        return tool.run(request)


def _with_session(tool: Tool) -> Tool:
    properties = {**tool.parameters["properties"], "session": _SESSION}
    return tool._replace(parameters={**tool.parameters, "properties": properties})


def _decision(reply: object) -> str:
    if not isinstance(reply, types.ElicitResult) or reply.action != "accept":
        return "deny"
    return "allow-always" if (reply.content or {}).get("always") is True else "allow-once"


def _uri(path: str) -> str:
    return "file://" + quote(path, errors="surrogateescape")


def _sendable(value: Any) -> Any:
    """A name that is not UTF-8 has no form in JSON, so its odd bytes are replaced."""
    if isinstance(value, str):
        return value.encode("utf-8", "replace").decode()
    if isinstance(value, dict):
        return {_sendable(key): _sendable(item) for key, item in value.items()}
    return [_sendable(item) for item in value] if isinstance(value, list) else value


def _as_content(result: ToolResult) -> types.CallToolResult:
    images = [types.ImageContent(data=image.base64, mime_type=image.media_type) for image in result.images]
    return types.CallToolResult(
        content=[types.TextContent(text=_sendable(result.content)), *images],
        structured_content=_sendable(result.details),
        is_error=result.is_error,
    )
