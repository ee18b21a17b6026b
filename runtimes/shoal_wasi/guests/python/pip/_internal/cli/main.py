"""The entry point of `bin/pip`."""

from pip import main

__all__ = ["main"]
