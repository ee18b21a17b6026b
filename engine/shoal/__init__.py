"""A real-feeling bash for AI agents, with no host shell behind it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shoal.errors import ConflictError, ShoalError, SnapshotError
    from shoal.hints import Hint
    from shoal.host_commands import Command, Process
    from shoal.kernel.mounts import Mount
    from shoal.kernel.settings import Limits, Network, Policy
    from shoal.kernel.trace import Event
    from shoal.output import Output
    from shoal.preview import Preview
    from shoal.result import Result, Usage
    from shoal.runtime import Runtime
    from shoal.session import Session
    from shoal.snapshot import Snapshot
    from shoal.snapshots.changes import Changes
    from shoal.speculation import Candidate, Outcome

__version__ = "0.1.0"
__all__ = [
    "Candidate",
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
    "host_commands": "Command Process",
    "kernel.settings": "Limits Network Policy",
    "kernel.mounts": "Mount",
    "kernel.trace": "Event",
    "output": "Output",
    "result": "Result Usage",
    "runtime": "Runtime",
    "preview": "Preview",
    "session": "Session",
    "snapshot": "Snapshot",
    "snapshots.changes": "Changes",
    "speculation": "Candidate Outcome",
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
