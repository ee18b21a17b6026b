"""The table of programs. It reads a generated index of their declarations, so that knowing them imports none."""

from __future__ import annotations

import os
from importlib import import_module
from typing import cast

from shoal.commands.declaration import DECLARED, Declaration, Effect
from shoal.kernel import Program

INDEX = os.path.join(os.path.dirname(__file__), "index.tsv")


def _read_index() -> dict[str, Declaration]:
    with open(INDEX, encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file if line[0] != "#"]
    every = [Declaration(tuple(row[0].split()), row[1], cast(Effect, row[2]), "destroys" in row[3:]) for row in rows]
    return {name: declaration for declaration in every for name in declaration.names}


DECLARATIONS = _read_index()
NAMES = frozenset(DECLARATIONS)


def load(name: str) -> Program:
    import_module(DECLARATIONS[name].module)
    return DECLARED[name][1]


def describe(program: object) -> str:
    """One line on what a program does."""
    return getattr(program, "summary", None) or (program.__doc__ or "").strip().partition("\n")[0]
