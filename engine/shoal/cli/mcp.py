"""`shoal mcp`."""

from __future__ import annotations

import asyncio
import os
import signal
from types import FrameType

from shoal.cli.settings import Settings, report
from shoal.errors import ShoalError
from shoal.extras import needs

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def run(settings: Settings) -> int:
    with needs("mcp"):
        from shoal.mcp.server import Door
        from shoal.mcp.workspace import Workspace

    with settings.runtime() as runtime:
        session = settings.session(runtime)
        workspace = Workspace(
            session, settings.mounts, settings.ask or "off", settings.allow, settings.timeout(120), settings.scratch
        )
        door = Door(
            workspace, settings.tools == "all", settings.allow_apply, settings.plain, lambda: settings.save(session)
        )

        def finish() -> None:
            for number in _ENDING_SIGNALS:  # a client that has closed our input soon sends one, perhaps mid-save
                signal.signal(number, signal.SIG_IGN)
            workspace.close()
            settings.save(session)

        def leave(number: int, frame: FrameType | None) -> None:
            try:
                finish()
            except ShoalError as problem:
                report(str(problem))
            finally:
                settings.release()
                # The SDK reads stdin on a thread that cannot be interrupted, so an ordinary exit would wait for input.
                os._exit(128 + number)

        for number in _ENDING_SIGNALS:
            signal.signal(number, leave)
        try:
            asyncio.run(door.serve())
        finally:
            finish()
    return 0
