"""Starts a program, for `multiprocessing`."""

from _shoal.patches.subprocess import fork_exec  # type: ignore[import-not-found]

__all__ = ["fork_exec"]
