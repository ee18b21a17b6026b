"""What can be told about a script without running it. All of this is advice: the kernel is the boundary."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shoal.policy.allowlist import Allowlist
    from shoal.policy.analysis import Analysis, AnalyzedCommand, Reason, analyze

__all__ = ["Allowlist", "Analysis", "AnalyzedCommand", "Reason", "analyze"]

if not TYPE_CHECKING:

    def __getattr__(name):
        # Every runtime imports this package for its guard, and most never analyse a script.
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module 'shoal.policy' has no attribute {name!r}")
        return getattr(import_module(f"shoal.policy.{'allowlist' if name == 'Allowlist' else 'analysis'}"), name)
