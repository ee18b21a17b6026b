"""What is known of a word before it is expanded."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from shoal.kernel.system import HOME, ROOT_HOME
from shoal_grammar import nodes

_WILDCARD = re.compile(r"[*?]|[+@!]\(")
_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")
# These two settle most words by their text, so that their parts are never parsed.
_LITERAL = re.compile(r"[\w./=:,+%@*?\[\]-]{1,200}", re.ASCII)
_FIRST_PARAMETER = re.compile(r"""[^$'\\`]*+\$(?:\{[#!]?(\w++)(?!\\)|([A-Za-z_]\w*+(?!\\)|[0-9@*#?]))""", re.ASCII)
_MOST_FIELDS, _LONGEST_GUESS = 64, 4096


class Argument(NamedTuple):
    """`value` is None unless the word is sure to become exactly that one field. Each field starts with `prefix`."""

    value: str | None
    prefix: str
    text: str

    @property
    def may_be_option(self) -> bool:
        """Whether it could expand to an option that cannot be seen here."""
        return self.value is None and self.prefix[:1] in ("", "-")


UNKNOWN = Argument(None, "", "...")


def known(value: str) -> Argument:
    return Argument(value, value, value)


def _parts(word: nodes.Word) -> Iterator[tuple[nodes.Part, bool]]:
    for part in word.parts:
        if isinstance(part, nodes.DoubleQuoted):
            yield from ((inner, True) for inner in part.parts)
        else:
            yield part, isinstance(part, nodes.Quoted)


def _pattern_start(live: str) -> int | None:
    """Where a glob or a brace expansion may begin."""
    wildcard, bracket, brace = _WILDCARD.search(live), live.find("["), live.find("{")
    inside = live[brace : live.rfind("}") + 1] if brace >= 0 else ""
    starts = [wildcard.start()] if wildcard else []
    starts += [bracket] if 0 <= bracket < live.rfind("]") else []
    starts += [brace] if "," in inside or ".." in inside else []
    return min(starts, default=None)


def argument(word: nodes.Word) -> Argument:
    prefix, live, settled, splits, lists = "", "", True, False, "@" in word.text
    for part, quoted in _parts(word):
        if isinstance(part, nodes.Literal | nodes.Quoted):
            live += "x" * len(part.text) if quoted else part.text
            prefix += part.text if settled else ""
        else:
            settled = False
            splits |= not quoted or (isinstance(part, nodes.Parameter) and lists)
    pattern = _pattern_start(live)
    if live.startswith("~"):
        tail = prefix[1:]
        if not settled or pattern is not None or tail[:1] not in ("", "/"):
            return Argument(None, "" if splits else "/", word.text)
        return Argument(HOME + tail, HOME + tail, word.text)
    if pattern is not None:
        prefix, settled = prefix[:pattern], False
    return Argument(prefix if settled else None, "" if splits else prefix, word.text)


def guesses(word: nodes.Word, variables: Mapping[str, str]) -> list[str] | None:
    """The fields that a word probably becomes, given these variables, with globs left in. None if unknown."""
    if _LITERAL.fullmatch(word.text):
        return [word.text]
    if (first := _FIRST_PARAMETER.match(word.text)) and (first[1] or first[2]) not in variables:
        return None
    text, splits = "", False
    for part, quoted in _parts(word):
        if isinstance(part, nodes.Literal | nodes.Quoted):
            text += part.text[: _LONGEST_GUESS + 1].translate(_MASK if quoted else {})
        elif (value := _likely_value(part, variables)) is not None:
            text += value.translate(_MASK) if quoted else value
            splits |= not quoted
        else:
            return None
        if len(text) > _LONGEST_GUESS:
            return None
    fields = text.split()[:_MOST_FIELDS] if splits else [text]
    for _ in range(4 if "{" in text else 0):
        fields = list(islice((each for field in fields for each in _alternatives(field)), _MOST_FIELDS))
    home = variables.get("HOME", "\0")
    return [_with_home(field, home).translate(_UNMASK) for field in fields]


def _with_home(field: str, home: str) -> str:
    first, slash, rest = field.partition("/")
    return {"~": home, "~user": HOME, "~root": ROOT_HOME}.get(first, first) + slash + rest


# Quoted characters are set aside while braces, tildes and splitting are worked out. A quoted glob stays masked.
_MASK = {ord(character): 0xF0000 + ord(character) for character in "{},~ *?["}
_UNMASK = {masked: code for code, masked in _MASK.items() if chr(code) not in "*?["}


def as_code(field: str) -> str:
    """A guessed field that a shell will read again, so that its quoted globs are live."""
    return field.translate({masked: code for code, masked in _MASK.items()})


def _alternatives(field: str) -> list[str]:
    braces = _BRACES.search(field)
    if braces is None:
        return [field]
    return [field[: braces.start()] + choice + field[braces.end() :] for choice in braces[1].split(",")[:_MOST_FIELDS]]


def _likely_value(part: nodes.Part, variables: Mapping[str, str]) -> str | None:
    if isinstance(part, nodes.Parameter) and not part.prefix and part.subscript is None:
        if part.operator in ("", "?", ":?", "-", ":-") and part.name in variables:
            return variables[part.name]
    elif isinstance(part, nodes.CommandSubstitution) and isinstance(part.body, nodes.SimpleCommand):
        words = [guesses(word, variables) for word in part.body.words] if len(part.body.words) == 2 else []
        if words and words[0] in (["echo"], ["printf"], ["which"]) and words[1]:
            return " ".join(words[1])
    return None
