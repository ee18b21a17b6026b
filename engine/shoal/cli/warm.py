"""`shoal warm`."""

from __future__ import annotations

from shoal.cli.settings import Settings, report


def run(settings: Settings) -> int:
    with settings.runtime() as runtime:
        runtime.warm(report)
    report("python, sqlite3, js and jq are ready")
    return 0
