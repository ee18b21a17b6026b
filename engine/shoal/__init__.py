"""A real-feeling bash for AI agents, with no host shell behind it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shoal.api.runtime import Runtime
    from shoal.api.session import Session
    from shoal.calls.cells import Cell
    from shoal.calls.host_commands import Command, Process
    from shoal.calls.output import Output
    from shoal.calls.result import Result, Usage
    from shoal.errors import ConflictError, ShoalError, SnapshotError
    from shoal.hints import Hint
    from shoal.kernel.mounts import Mount
    from shoal.kernel.settings import Limits, Network, Packages, Policy
    from shoal.kernel.trace import Event
    from shoal.state.changes import Changes
    from shoal.state.snapshot import Snapshot
    from shoal.trials.preview import Preview
    from shoal.trials.speculation import Candidate, Outcome

__version__ = "0.1.0"
__all__ = [
    "Candidate",
    "Cell",
    "Changes",
    "Command",
    "ConflictError",
    "Event",
    "Hint",
    "Limits",
    "Mount",
    "Network",
    "Outcome",
    "Output",
    "Packages",
    "Policy",
    "Preview",
    "Process",
    "Result",
    "Runtime",
    "Session",
    "ShoalError",
    "Snapshot",
    "SnapshotError",
    "Usage",
]

# Each name is imported at first use, so that a short-lived process pays only for what it runs.
_HOMES = {
    "errors": "ConflictError ShoalError SnapshotError",
    "hints": "Hint",
    "api.runtime": "Runtime",
    "api.session": "Session",
    "calls.cells": "Cell",
    "calls.host_commands": "Command Process",
    "calls.output": "Output",
    "calls.result": "Result Usage",
    "kernel.mounts": "Mount",
    "kernel.settings": "Limits Network Packages Policy",
    "kernel.trace": "Event",
    "state.changes": "Changes",
    "state.snapshot": "Snapshot",
    "trials.preview": "Preview",
    "trials.speculation": "Candidate Outcome",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        from importlib import import_module

        if name in ("policy", "tool"):
            return import_module(f"shoal.{name}")
        for module, names in _HOMES.items():
            if name in names.split():
                value = globals()[name] = getattr(import_module(f"shoal.{module}"), name)
                return value
        raise AttributeError(f"module 'shoal' has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
