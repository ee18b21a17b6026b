"""The programs that run as WebAssembly guests: python, sqlite3, js and jq."""

from shoal.commands.guests.service import Guests, cache_folder

__all__ = ["PROGRAMS", "Guests", "cache_folder"]

PROGRAMS: dict[str, str] = {
    "python": "shoal.commands.guests.programs:python",
    "python3": "shoal.commands.guests.programs:python",
    "pip": "shoal.commands.guests.programs:pip",
    "pip3": "shoal.commands.guests.programs:pip",
    "sqlite3": "shoal.commands.guests.programs:sqlite3",
    "js": "shoal.commands.guests.programs:js",
    "node": "shoal.commands.guests.programs:js",
    "jq": "shoal.commands.guests.programs:jq",
}
