"""Why a call failed, and what to try. Hints go in the result, never in stderr."""

from shoal.hints.evidence import Evidence, Hint
from shoal.hints.rules import diagnose

__all__ = ["Evidence", "Hint", "diagnose"]
