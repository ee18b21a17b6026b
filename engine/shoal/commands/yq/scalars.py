"""What a plain word means in YAML, and the notes in which a style travels through jq."""

from __future__ import annotations

import json
import re

STANDARD = "tag:yaml.org,2002:"
NOTE = "__yq_"
"""Under -Y, a mapping gets the key `__yq_KEY` for a styled value, and a list an item `__yq_INDEX NOTE` at its end."""
_LONGEST_NUMBER = 1000
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), "null"),
    **{spelling: word for word in ("true", "false") for spelling in (word, word.title(), word.upper())},
    **dict.fromkeys((".nan", ".NaN", ".NAN"), "NaN"),
    **{sign + word: f"{sign.strip('+')}Infinity" for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
_INTEGER = re.compile(r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+")
_FRACTION = re.compile(r"[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?")


def as_json(text: str) -> str | None:
    """By the core schema of YAML 1.2, but for a leading zero, which means octal as in 1.1. `None` for a string."""
    if len(text) > _LONGEST_NUMBER:
        return None
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        digits = text.lstrip("+-")
        octal = digits.startswith("0") and not digits.strip("01234567")
        return str(int(text, 8 if octal else 10 if digits.isdigit() else 0))
    return json.dumps(float(text)) if _FRACTION.fullmatch(text) else None
