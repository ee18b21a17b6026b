"""Why a call failed, and what to try. Hints go in the result, never in stderr."""

from shoal.hints.failure import Failure, Hint
from shoal.hints.rules import diagnose

__all__ = ["Failure", "Hint", "diagnose"]
