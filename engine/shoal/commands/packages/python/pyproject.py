"""Reads pyproject.toml, within the budgets."""

from __future__ import annotations

import tomllib
from typing import Any

from shoal.commands.kit import Failure, inside
from shoal.commands.packages.ticking import ticking
from shoal.kernel import Process

_LONGEST = 1 << 19
_MOST_KEY_PARTS = 4 << 20  # a dotted key costs the square of its length


def read_project(process: Process, folder: str) -> dict[str, Any]:
    """Nothing, if the folder has no pyproject.toml."""
    path = inside(folder, "pyproject.toml")
    if not process.fs.exists(path):
        return {}
    with process.fs.open(path) as file:
        return parse_toml(process, file.read_exactly(_LONGEST + 1), path)


def parse_toml(process: Process, data: bytes, label: str) -> dict[str, Any]:
    if len(data) > _LONGEST or sum(line.count(b".") ** 2 for line in data.split(b"\n")) > _MOST_KEY_PARTS:
        raise Failure(f"{label} is too long to be read: it may have {_LONGEST >> 10} KiB, in lines of a usual length")
    process.afford(200 * len(data))
    try:
        with ticking(process, len(data)):
            return tomllib.loads(data.decode("utf-8-sig"))
    except ValueError as problem:
        raise Failure(f"{label} is not valid TOML: {problem}") from None


def table(document: dict[str, Any], *names: str) -> dict[str, Any]:
    for count, name in enumerate(names, 1):
        document = document.get(name, {})
        if not isinstance(document, dict):
            raise Failure(f"pyproject.toml: {'.'.join(names[:count])} must be a table")
    return document


def strings(value: object, label: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise Failure(f"pyproject.toml: {label} must be a list of strings")
    return value
