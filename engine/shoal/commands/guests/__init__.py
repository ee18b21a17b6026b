"""The programs that run as WebAssembly guests: python, sqlite3, js and jq."""

from shoal.commands.guests.service import Guests, cache_folder

__all__ = ["Guests", "cache_folder"]
