"""What `BashTool` and its `tasks` have in common, which is all that an adapter needs."""

from __future__ import annotations

from typing import Any, Protocol

from shoal.tool.results import ToolResult


class AnyTool(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...

    @property
    def parameters(self) -> dict[str, Any]: ...

    def execute(self, arguments: object, *, call_id: str | None = None) -> ToolResult: ...

    async def aexecute(self, arguments: object, *, call_id: str | None = None) -> ToolResult: ...
