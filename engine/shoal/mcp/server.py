"""The protocol side of the MCP server: listing, calling, progress and elicitation."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from time import monotonic
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from shoal import __version__
from shoal.api.session import sandbox_of
from shoal.errors import ShoalError
from shoal.mcp.resources import Resources
from shoal.mcp.tools import Tool, offered
from shoal.mcp.workspace import CURRENT, ToolCall, Workspace
from shoal.text.sendable import sendable
from shoal.tool import ToolResult
from shoal.tool.arguments import checked
from shoal.tool.awaiting import awaited
from shoal.tool.results import joined, plain_if_failed

Context = ServerRequestContext[Any]
_SESSION = {"type": "string", "description": "A fork's name; the main session by default."}
_FORM = {"type": "object", "properties": {"always": {"type": "boolean", "title": "Allow commands like it from now on"}}}
_PARKED_SECONDS, _PROGRESS_SECONDS = 1800, 1


class _Call:
    """A tool call in progress. Under the 2026 protocol it is parked between the requests that carry an approval."""

    task: asyncio.Task[ToolResult]
    answer: Future[str] | None = None

    def __init__(self, params: types.CallToolRequestParams) -> None:
        self.request = (params.name, params.arguments or {})
        self._loop = asyncio.get_running_loop()
        self.questions: asyncio.Queue[tuple[str, Future[str]]] = asyncio.Queue()
        self.reports = 0
        self._news: str | None = None
        self._started_at = self._reported_at = monotonic()

    def question(self, text: str, answer: Future[str]) -> None:
        self._loop.call_soon_threadsafe(self.questions.put_nowait, (text, answer))

    def on_update(self, event: dict[str, Any]) -> None:
        if event["type"] == "execution.output":
            self._news = event["text"][-1000:].rstrip("\n")

    def progress(self) -> str | None:
        """The latest output, or now and then a sign of life."""
        news, self._news, now = self._news, None, monotonic()
        if news is None and now - self._reported_at < _PROGRESS_SECONDS:
            return None
        self._reported_at, self.reports = now, self.reports + 1
        return f"running for {now - self._started_at:.0f} s" if news is None else sendable(news)


class Door:
    def __init__(
        self, workspace: Workspace, every_command: bool, may_apply: bool, plain: bool, save: Callable[[], None]
    ) -> None:
        self._workspace, self._plain, self._save = workspace, plain, save
        self._tools = {tool.name: _with_session(tool) for tool in offered(workspace, every_command, may_apply)}
        self._parked: dict[str, _Call] = {}

    async def serve(self) -> None:
        resources = Resources(self._workspace)
        server: Server[Any] = Server(
            "shoal",
            version=__version__,
            instructions="A sandbox with bash, Python, SQLite and JavaScript on one filesystem. Start with bash.",
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=resources.listed,
            on_list_resource_templates=resources.templates,
            on_read_resource=resources.read,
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
                annotations=types.ToolAnnotations(
                    read_only_hint=tool.effect == "reads",
                    destructive_hint=tool.effect != "reads",
                    open_world_hint=online and tool.effect == "destroys",
                ),
            )
            for tool in self._tools.values()
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        call = self._begin(params) if params.request_state is None else self._resume(params.request_state, params)
        try:
            while not (await asyncio.wait([call.task], timeout=0.1))[0]:
                if (message := call.progress()) is not None:
                    await context.session.report_progress(call.reports, None, message)
                if not call.questions.empty() and (asking := await self._ask(context, call)):
                    return asking
        except BaseException:
            call.task.cancel()
            raise
        return _as_content(call.task.result(), self._plain)

    def _resume(self, state: str, params: types.CallToolRequestParams) -> _Call:
        if (call := self._parked.get(state)) is None or call.answer is None:
            raise MCPError(types.INVALID_PARAMS, "That request for approval has expired.")
        if call.request != (params.name, params.arguments or {}):
            raise MCPError(types.INVALID_PARAMS, "That request for approval belongs to another call.")
        del self._parked[state]
        call.answer.set_result(_decision((params.input_responses or {}).get("approval")))
        return call

    def _begin(self, params: types.CallToolRequestParams) -> _Call:
        if (tool := self._tools.get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name}")
        call = _Call(params)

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
        text = sendable(text)
        if not _shows_forms(context.session.client_capabilities):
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


def _shows_forms(abilities: types.ClientCapabilities | None) -> bool:
    """A client that names no mode of elicitation has forms."""
    modes = None if abilities is None else abilities.elicitation
    return modes is not None and (modes.form is not None or modes.url is None)


def _as_content(result: ToolResult, plain: bool) -> types.CallToolResult:
    """Many clients show a model `structuredContent` alone, if there is any. So it has the text, or is left out."""
    result = plain_if_failed(result)
    images = [types.ImageContent(data=image.base64, mime_type=image.media_type) for image in result.images]
    answer = types.CallToolResult(content=[types.TextContent(text=result.content), *images], is_error=result.is_error)
    if not plain and images:
        answer.meta = {"shoal/details": sendable(result.details)}
    elif not plain:
        answer.structured_content = {"text": result.content, **sendable(result.details)}
    return answer
