"""`shoal mcp`."""

from __future__ import annotations

import asyncio
import os
import signal
from types import FrameType

from shoal.cli.settings import Settings
from shoal.extras import needs


def run(settings: Settings) -> int:
    with needs("mcp"):
        from shoal.mcp.server import Door
        from shoal.mcp.workspace import Workspace

    with settings.runtime() as runtime:
        session = settings.session(runtime)
        workspace = Workspace(session, settings.ask or "off", settings.allow, settings.timeout(120))
        door = Door(workspace, settings.tools == "all", settings.allow_apply, lambda: settings.save(session))

        def leave(number: int, frame: FrameType | None) -> None:
            # The SDK reads stdin on a thread that cannot be interrupted, so an ordinary exit would wait for input.
            workspace.close()
            os._exit(128 + number)

        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, leave)
        try:
            asyncio.run(door.serve())
        finally:
            workspace.close()
            settings.save(session)
    return 0
