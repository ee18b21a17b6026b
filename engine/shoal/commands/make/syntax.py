"""Finding things in a makefile's text, with nothing expanded: lines, comments, references and assignments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shoal.commands.make.words import SPACE
from shoal.kernel import Process
from shoal.text.budget import Budget
from shoal.text.pacing import SLICE, paced, split

BRACKETS = {"(": re.compile(r"[()]"), "{": re.compile(r"[{}]")}
_ARGUMENT_ENDS = {"(": re.compile(r"[(),]"), "{": re.compile(r"[{},]")}
COMMENT = re.compile(r"[#$]")
COMMENT_OR_RECIPE = re.compile(r"[#;$]")
_NAME_END = re.compile(r"[$ \t:=#]|[+?!]=")
_OPERATOR = re.compile(r"[ \t]*(::=|[:+?!]?=)")
_FIRST_WORD = re.compile(r"[ \t\n\r\f\v]*([^ \t\n\r\f\v]*)[ \t\n\r\f\v]*")
_MODIFIERS = ("export", "override", "private")
_PIECE_COST = 64


class Assignment(NamedTuple):
    """`operator` may also be "define" or "undefine", and then `name` is the rest of the line."""

    name: str
    operator: str
    value: str
    modifiers: frozenset[str] = frozenset()


def _trailing_slashes(text: str) -> int:
    return len(text) - len(text.rstrip("\\"))


def logical_lines(process: Process, text: str) -> Iterator[tuple[int, str]]:
    """Each line's number and text, with the lines that continue it."""
    held: list[str] = []
    lines = split(process, text.replace("\r\n", "\n"), "\n")
    if not lines[-1]:
        lines.pop()
    for number, line in enumerate(paced(process, lines), 1):
        if line.endswith("\\") and _trailing_slashes(line) % 2:
            held.append(line)
        elif held:
            yield number - len(held), "\n".join([*held, line])
            held = []
        else:
            yield number, line
    if held:
        yield len(lines) + 1 - len(held), "\n".join(held) + "\n" * text.endswith("\n")


def collapsed(budget: Budget, line: str) -> str:
    """With one space for each continuation and the blanks around it."""
    if "\n" not in line:
        return line
    *continued, last = split(budget, line, "\n")
    pieces = []
    for index, piece in enumerate(paced(budget, continued, _PIECE_COST)):
        piece = piece[: len(piece) - (_trailing_slashes(piece) + 1) // 2]
        piece = piece.strip(" \t") if index else piece.rstrip(" \t")
        if piece or not index:
            pieces.append(piece)
    return " ".join([*pieces, last.lstrip(" \t")])


def first_word(text: str) -> tuple[str, str]:
    """The first word, and what follows the space after it."""
    found = _FIRST_WORD.match(text)
    assert found
    return found[1], text[found.end() :]


def closing(budget: Budget, text: str, start: int) -> int:
    """Where the bracket at `start` is closed, or -1."""
    opener, depth = text[start], 0
    for found in BRACKETS[opener].finditer(text, start):
        depth += 1 if found[0] == opener else -1
        if not depth:
            return found.start()
        budget.tick()
    return -1


def reference_end(budget: Budget, text: str, dollar: int) -> int:
    if text[dollar + 1 : dollar + 2] not in BRACKETS:
        return dollar + 2
    return closing(budget, text, dollar + 1) + 1 or len(text)


def split_arguments(budget: Budget, text: str, opener: str, most: int) -> list[str]:
    """At the commas outside brackets of the call's own kind. The last of `most` arguments takes all the rest."""
    arguments: list[str] = []
    start = depth = 0
    for found in _ARGUMENT_ENDS[opener].finditer(text):
        if len(arguments) + 1 == most:
            break
        budget.tick()
        if found[0] != ",":
            depth += 1 if found[0] == opener else -1
        elif not depth:
            budget.afford(len(arguments) * _PIECE_COST)
            arguments.append(text[start : found.start()])
            start = found.end()
    return [*arguments, text[start:]]


def cut(budget: Budget, text: str, stops: re.Pattern[str]) -> tuple[str, str, str]:
    """As `partition`, at the first stop that no backslash quotes. If `$` is a stop, references are passed over."""
    pieces: list[str] = []
    start = at = 0
    while at < len(text):
        budget.tick()
        if (found := stops.search(text, at, at + SLICE)) is None:
            at += SLICE
            continue
        if found[0] == "$":
            at = reference_end(budget, text, found.start())
            continue
        piece = text[start : found.start()]
        slashes = _trailing_slashes(piece)
        pieces.append(piece[: len(piece) - (slashes + 1) // 2])
        if slashes % 2 == 0:
            return "".join(pieces), found[0], text[found.end() :]
        budget.afford(len(pieces) * _PIECE_COST)
        start, at = found.span()
    return "".join(pieces) + text[start:], "", ""


def plain_assignment(budget: Budget, text: str) -> Assignment | None:
    text = text.lstrip(SPACE)
    at = 0
    while (found := _NAME_END.search(text, at)) and found[0] == "$":
        budget.tick()
        at = reference_end(budget, text, found.start())
    if found and (operator := _OPERATOR.match(text, found.start())):
        return Assignment(text[: found.start()], operator[1], text[operator.end() :].lstrip(SPACE))
    return None


def assignment_in(budget: Budget, text: str) -> Assignment | None:
    """An assignment, `define` or `undefine`, after any modifiers."""
    if "=" not in text and "define" not in text:
        return None
    modifiers: frozenset[str] = frozenset()
    while True:
        budget.tick()
        if found := plain_assignment(budget, text):
            return found._replace(modifiers=modifiers)
        word, text = first_word(text)
        if word in ("define", "undefine"):
            return Assignment(text, word, "", modifiers)
        if word not in _MODIFIERS:
            return None
        modifiers |= {word}
