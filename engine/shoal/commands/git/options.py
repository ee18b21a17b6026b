"""git's option syntax: clusters, abbreviations, and a `--no-` form of each long option.

A verb lists its options as words such as "m,message=". The last spelling is the option's name. It ends in "=" if it
takes a value, or in "*" if it takes the next word when there is one. If a value may be attached, it ends in "?"
and whatever stands in for that.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from shoal.commands.git.errors import Exit, Fatal, Refused
from shoal.commands.git.invocation import Git

OPERAND, DASHES = "", "--"
EXACT = "EXACT"  # among a verb's options, it says that none may be abbreviated


def whole_number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[-+]?[0-9]{1,18}", text) else None


class Given:
    """What was typed. `events` has the options and operands in order; a value of None is the `--no-` form."""

    def __init__(
        self, events: list[tuple[str, str | None]], usage: Callable[[], str] = str, words: Sequence[str] = ()
    ) -> None:
        self.events, self.words = events, words
        self._usage = usage
        self._last = dict(events)
        self.operands = [value for name, value in events if name == OPERAND and value is not None]
        before = events[: events.index((DASHES, ""))] if DASHES in self._last else None
        # How many operands come before "--", if that was given.
        self.dashes = None if before is None else sum(name == OPERAND for name, _ in before)

    def __contains__(self, name: str) -> bool:
        return self._last.get(name) is not None

    def any(self, *names: str) -> bool:
        return any(name in self for name in names)

    def flag(self, name: str, default: bool) -> bool:
        return name in self if name in self._last else default

    def denied(self, name: str) -> bool:
        return not self.flag(name, True)

    def text(self, name: str) -> str | None:
        return self._last.get(name)

    def texts(self, name: str) -> list[str]:
        values: list[str] = []
        for each, value in self.events:
            if each == name and value is None:
                values.clear()
            elif each == name and value is not None:
                values.append(value)
        return values

    def number(self, name: str, default: int) -> int:
        if not (text := self._last.get(name)):
            return default
        if (number := whole_number(text)) is None:
            raise Refused(f"option `{name}' expects a numerical value", 129)
        return number

    def last(self, *names: str) -> str | None:
        """Which of some options that override each other came last."""
        return next((name for name, _ in reversed(self.events) if name in names and name in self), None)

    def exclusive(self, *names: str) -> None:
        both = [f"'{'-' if len(name) == 1 else '--'}{name}'" for name in names if name in self]
        if len(both) > 1:
            raise Fatal(f"options {both[0]} and {both[1]} cannot be used together")

    def misuse(self, message: str = "") -> Exit:
        return Exit(129, f"{message}\n{self._usage()}".lstrip("\n"))

    def expect(self, least: int, most: int) -> list[str]:
        if not least <= len(self.operands) <= most:
            raise self.misuse()
        return self.operands


class Syntax:
    """With `stops`, all from the first operand on are operands. "NUM" among the spellings stands for `-5`."""

    def __init__(self, usage: str, options: str, *, stops: bool = False) -> None:
        self._usage, self._options, self._stops = usage, options, stops

    @cached_property
    def _table(self) -> dict[str, tuple[str, str, str]]:
        table = {}
        for word in self._options.replace(EXACT, "").split():
            names, kind, implied = [*re.split(r"([=?*])", word), "", ""][:3]
            spellings = names.split(",")
            table.update(dict.fromkeys(spellings, (spellings[-1], kind, implied)))
        return table

    def usage(self) -> str:
        from textwrap import fill  # only for a mistake

        names = (
            "-<n>" if spelling == "NUM" else f"-{spelling}" if len(spelling) == 1 else f"--{spelling}"
            for spelling in self._table
        )
        listed = fill(" ".join(names), 100, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
        return f"usage: git {self._usage}\n" + (f"\nshoal's git supports these options:\n{listed}\n" if listed else "")

    def parse(self, git: Git, words: Sequence[str]) -> Given:
        events: list[tuple[str, str | None]] = []
        rest = iter(words)
        for word in rest:
            git.tick()
            if word in ("--", "--end-of-options"):
                events += [(DASHES, "")] if word == "--" else []
                events += [(OPERAND, each) for each in rest]
            elif word[:1] != "-" or word == "-":
                events += [(OPERAND, each) for each in (word, *(rest if self._stops else ()))]
            elif word == "--help" or (word == "-h" and ("h" not in self._table or len(words) == 1)):
                git.say(self.usage())
                raise Exit(129 if word == "-h" else 0)
            elif word[1] == "-":
                events.append(self._long(word[2:], rest))
            else:
                events += self._cluster(word, rest)
        return Given(events, self.usage, words)

    def _cluster(self, word: str, rest: Iterator[str]) -> Iterator[tuple[str, str]]:
        for at, letter in enumerate(word[1:], 2):
            if letter not in self._table:
                if "NUM" in self._table and word[at - 1 :].isdecimal():
                    yield self._table["NUM"][0], word[at - 1 :]
                    return
                raise Refused(f"unknown switch `{letter}'\n{self.usage()}", 129)
            name, kind, implied = self._table[letter]
            if not kind:
                yield name, ""
                continue
            value = word[at:] or (implied if kind == "?" else next(rest, None))
            if value is None and kind == "=":
                raise Refused(f"switch `{letter}' requires a value", 129)
            yield name, value or ""
            return

    def _long(self, word: str, rest: Iterator[str]) -> tuple[str, str | None]:
        typed, equals, attached = word.partition("=")
        spelling = typed if len(typed) > 1 and typed in self._table else self._completed(typed, word)
        negated = spelling not in self._table
        name, kind, implied = self._table[spelling[3:] if negated else spelling]
        if equals and (negated or not kind):
            raise Refused(f"option `{spelling}' takes no value", 129)
        if negated:
            return name, None
        if equals or kind in ("", "?"):
            return name, attached if equals else implied
        if (value := next(rest, None)) is None and kind == "=":
            raise Refused(f"option `{spelling}' requires a value", 129)
        return name, value or ""

    def _completed(self, typed: str, word: str) -> str:
        long = [spelling for spelling in self._table if len(spelling) > 1]
        if typed.startswith("no-"):
            long += [f"no-{spelling}" for spelling in long if f"no-{spelling}" not in self._table]
        shortened = [spelling for spelling in long if spelling.startswith(typed) and EXACT not in self._options]
        matches = [typed] if typed in long else shortened
        if len(matches) > 1:
            raise Refused(f"ambiguous option: {typed} (could be --{matches[0]} or --{matches[1]})", 129)
        if not matches:
            raise Refused(f"unknown option `{word}'\n{self.usage()}", 129)
        return matches[0]


Verb = Callable[[Git, Sequence[str]], int]


def verb(usage: str, options: str = "", *, stops: bool = False) -> Callable[[Callable[[Git, Given], int]], Verb]:
    def made(function: Callable[[Git, Given], int]) -> Verb:
        syntax = Syntax(usage, options, stops=stops)
        return lambda git, words: function(git, syntax.parse(git, words))

    return made
