"""Colour, which is used only when it is asked for, since nothing is a terminal."""

import re

from shoal.commands.git.errors import Fatal
from shoal.commands.git.options import Given
from shoal.commands.git.store.config import Config

RESET = "\x1b[m"
_NAMES = "black red green yellow blue magenta cyan white".split()
_ATTRIBUTES = {"bold": 1, "dim": 2, "italic": 3, "ul": 4, "blink": 5, "reverse": 7, "strike": 9}


def color_code(description: str) -> str:
    """The escape sequence for such as "bold red"."""
    attributes, colors = [], list[str]()
    for word in description.lower().split():
        base = 40 if colors else 30
        if word == "reset":
            return RESET
        if word in _ATTRIBUTES:
            attributes.append(str(_ATTRIBUTES[word]))
        elif word.removeprefix("bright") in _NAMES:
            colors.append(str(base + _NAMES.index(word.removeprefix("bright")) + (60 if "bright" in word else 0)))
        elif word in ("normal", "default"):
            colors.append(str(base + 9) if word == "default" else "")
        elif re.fullmatch(r"[0-9]{1,3}", word):
            colors.append(str(base + int(word)) if int(word) < 8 else f"{base + 8};5;{word}")
        elif re.fullmatch(r"#[0-9a-f]{6}", word):
            colors.append(f"{base + 8};2;" + ";".join(map(str, bytes.fromhex(word[1:]))))
        else:
            raise Fatal(f"invalid color value: {description}")
    codes = [*sorted(attributes), *filter(None, colors)]
    return f"\x1b[{';'.join(codes)}m" if codes else ""


class Palette:
    """False if colour is off."""

    def __init__(self, config: Config, given: Given, topic: str) -> None:
        when = given.text("color")
        when = config.text(f"color.{topic}", config.text("color.ui")) if when is None else when or "always"
        self._on = when == "always" and not given.denied("color")

    def __bool__(self) -> bool:
        return self._on

    def __call__(self, color: str, text: str) -> str:
        return f"{color_code(color)}{text}{RESET}" if self._on else text
