"""OpenAI's Agents SDK."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from typing import Any

from shoal import Session
from shoal.adapters.backends.agents_sandbox import ShoalSandboxClient
from shoal.adapters.backends.programs import Files
from shoal.extras import needs
from shoal.text.codec import decode
from shoal.text.sendable import sendable
from shoal.tool import BashTool, ToolResult
from shoal.tool.protocol import AnyTool

with needs("openai-agents"):
    from agents import (
        ApplyPatchOperation,
        ApplyPatchResult,
        ApplyPatchTool,
        FunctionTool,
        ShellCallOutcome,
        ShellCommandOutput,
        ShellCommandRequest,
        ShellResult,
        ShellTool,
        ToolOutputImage,
        ToolOutputText,
        apply_diff,
    )
    from agents.tool_context import ToolContext

__all__ = ["ShoalSandboxClient", "agents_tool", "apply_patch_tool", "shell_tool"]


def agents_tool(tool: AnyTool) -> FunctionTool:
    async def invoke(context: ToolContext[Any], arguments: str) -> object:
        result = await tool.aexecute(arguments, call_id=context.tool_call_id)
        images = [ToolOutputImage(image_url=image.data_url) for image in result.images]
        return [ToolOutputText(text=result.content), *images] if images else result.content

    return FunctionTool(tool.name, tool.description, tool.parameters, invoke, strict_json_schema=False)


def shell_tool(bash: BashTool, **options: Any) -> ShellTool:
    """The built-in shell tool. Each command passes `bash`'s approvals, and `options` are `ShellTool`'s."""

    async def run(request: ShellCommandRequest) -> ShellResult:
        action, outputs = request.data.action, []
        for command in action.commands:
            arguments = {"command": command, "timeout": action.timeout_ms / 1000 if action.timeout_ms else None}
            outputs.append(_shell_output(command, await bash.aexecute(arguments, call_id=request.data.call_id)))
        return ShellResult(outputs, action.max_output_length)

    return ShellTool(run, **options)


def _shell_output(command: str, result: ToolResult) -> ShellCommandOutput:
    details = sendable(result.details)
    if "stdout" not in details or details["status"] == "running":  # there is only the tool's own word on it
        return ShellCommandOutput("", result.content, ShellCallOutcome("exit", 126 if result.is_error else 0), command)
    notes = [f"Hint: {hint['message']}\n" for hint in details["hints"]]
    notes += [f"The whole output is in {details['output_path']}\n"] if details["truncated"] else []
    outcome = ShellCallOutcome("timeout") if details["timed_out"] else ShellCallOutcome("exit", details["exit_code"])
    return ShellCommandOutput(details["stdout"], details["stderr"] + "".join(notes), outcome, command)


class _Editor:
    def __init__(self, session: Session) -> None:
        self._files, self._editing = Files(session), threading.Lock()

    async def create_file(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
        path, diff = operation.path, operation.diff or ""
        return await self._do(lambda: self._files.write(path, apply_diff("", diff, "create")), f"Created {path}")

    async def update_file(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
        path, target = operation.path, operation.move_to

        def update() -> None:
            old = self._files.read(path)
            self._files.write(path, apply_diff(decode(old), operation.diff or ""), replacing=old)
            if target:
                self._files.move(path, target)

        return await self._do(update, f"Updated {path}" + (f", and moved it to {target}" if target else ""))

    async def delete_file(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
        return await self._do(lambda: self._files.remove(operation.path), f"Deleted {operation.path}")

    async def _do(self, change: Callable[[], None], done: str) -> ApplyPatchResult:
        def alone() -> None:
            with self._editing:
                change()

        try:
            await asyncio.to_thread(alone)
        except (OSError, ValueError) as problem:
            return ApplyPatchResult("failed", sendable(str(problem)))
        return ApplyPatchResult("completed", sendable(done))


def apply_patch_tool(session: Session, **options: Any) -> ApplyPatchTool:
    """The built-in patch tool. `options` are `ApplyPatchTool`'s, such as `needs_approval`."""
    return ApplyPatchTool(_Editor(session), **options)
