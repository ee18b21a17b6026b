"""Reads a builtin's options, as bash's internal getopt does."""

from __future__ import annotations

from shoal.shell.control import BuiltinMisuse


def parse_options(argv: list[str], accepted: str, plus: bool = False) -> tuple[dict[str, str], list[str]]:
    """The options, in the order last given, and the operands.

    In `accepted`, a colon follows each letter that takes an argument. With `plus`, `+x` is an option too, named "+x".
    """
    options: dict[str, str] = {}
    position = 1
    while position < len(argv):
        word = argv[position]
        if len(word) < 2 or not (word[0] == "-" or (plus and word[0] == "+")):
            break
        position += 1
        if word == "--":
            break
        if word == "--help":
            raise BuiltinMisuse(word)
        for place, letter in enumerate(word[1:100], 2):
            if letter not in accepted or letter == ":":
                raise BuiltinMisuse(f"{word[0]}{letter}: invalid option")
            name = letter if word[0] == "-" else "+" + letter
            options.pop(name, None)
            options[name] = ""
            if letter + ":" in accepted:
                if place == len(word) and position == len(argv):
                    raise BuiltinMisuse(f"-{letter}: option requires an argument")
                options[name] = word[place:] or argv[position]
                position += place == len(word)
                break
    return options, argv[position:]


def last_of(options: dict[str, str], letters: str) -> str:
    """Which of some options that override each other came last; or the empty string."""
    return next((letter for letter in reversed(options) if letter in letters), "")
