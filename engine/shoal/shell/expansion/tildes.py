"""Tilde expansion."""

from __future__ import annotations

from collections.abc import Sequence

from shoal.shell.compiler.pacing import pace
from shoal.shell.interpreter import Shell
from shoal.shell.variables.reading import get
from shoal.shell.variables.table import is_name
from shoal_grammar.nodes import Literal, Part, Word


def _home_of(shell: Shell, key: str | int) -> str | None:
    return user.home if (user := shell.process.kernel.accounts.user(key)) else None


class Tilde:
    """`~` and the `prefix` that follows it."""

    __slots__ = ("prefix",)

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    def expand(self, shell: Shell) -> str:
        prefix = self.prefix
        digits = prefix[1:] if prefix.startswith(("+", "-")) else prefix
        if not prefix:
            home = get(shell, "HOME")
            return (_home_of(shell, shell.process.user.uid) or "/") if home is None else home
        if prefix in ("+", "-"):
            found = get(shell, "PWD" if prefix == "+" else "OLDPWD")
        elif digits.isdigit() and digits.isascii() and len(digits) < 10:
            stack = [shell.cwd, *shell.settings.directories][:: -1 if prefix[0] == "-" else 1]
            found = stack[int(digits)] if int(digits) < len(stack) else None
        else:
            found = _home_of(shell, prefix)
        return "~" + prefix if found is None else found


def mark_tildes(word: Word, assignment: bool, argument: bool = False) -> Sequence[Part | Tilde]:
    """The word's parts, with the tilde prefixes picked out. An `argument` such as `x=~` counts as an assignment."""
    parts = word.parts
    if "~" not in word.text or not parts:
        return parts
    marked: list[Part | Tilde] = []
    if argument and type(parts[0]) is Literal:
        name, equals, value = parts[0].text.partition("=")
        if equals and is_name(name.removesuffix("+").partition("[")[0]):
            marked.append(Literal(name + equals))
            parts, assignment = (Literal(value), *parts[1:]), True
    for position, part in enumerate(parts):
        if type(part) is not Literal or (position and not assignment):
            marked.append(part)
            continue
        stretches = part.text.split(":")
        for place, stretch in enumerate(stretches):
            pace()
            prefix = stretch.partition("/")[0]
            may_start = (assignment and place > 0) or (position == 0 and place == 0)
            # A prefix that runs into quoted text or an expansion is left alone.
            has_end = prefix != stretch or place < len(stretches) - 1 or position == len(parts) - 1
            marked += [Literal(":")] if place else []
            if may_start and has_end and prefix.startswith("~") and not any(char in prefix for char in "*?["):
                marked.append(Tilde(prefix[1:]))
                stretch = stretch[len(prefix) :]
            marked += [Literal(stretch)] if stretch else []
    return marked
