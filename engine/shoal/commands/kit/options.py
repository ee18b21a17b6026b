"""GNU's option syntax: clusters, abbreviations, `--name=value`, options after operands, and `--`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from shoal.commands.kit.errors import Failure, UsageError, curly
from shoal.text.codec import encode

_UNSET: Any = object()
_OPERANDS = "<operands>"
NO_ARGUMENT, OPTIONAL, REQUIRED = range(3)


class Option:
    """The spellings that set one parameter. It goes in the parameter's `Annotated[...]`.

    A parameter may have several, of which the last one given wins, and one spelling may set several parameters.
    The type says the rest: a `bool` takes no argument, an `int` or `bytes` is converted, a `list` collects.
    The spelling `-NUM` stands for a run of digits, as in `head -5`.

    const:    take no argument, and store this.
    implied:  the argument is optional and must be attached; this text stands in for it.
    parse:    converts the argument; a ValueError is reported as `invalid: 'ARGUMENT'`.
    choices:  the allowed arguments, which may be abbreviated.
    counted:  take no argument, and count the repeats.
    placed:   store a pair of how many operands came before, and the value.
    """

    __slots__ = ("choices", "const", "counted", "help", "implied", "invalid", "names", "parse", "placed")

    def __init__(
        self,
        *names: str,
        const: Any = _UNSET,
        implied: str | None = None,
        parse: Callable[[str], Any] | None = None,
        invalid: str = "",
        choices: Sequence[str] = (),
        counted: bool = False,
        placed: bool = False,
        help: str = "",
    ) -> None:
        self.names, self.const, self.implied, self.parse = names, const, implied, parse
        self.invalid, self.choices, self.counted, self.help = invalid, choices, counted, help
        self.placed = placed


class Options:
    """Base of a class whose annotated attributes are options, for a command with too many to pass one by one."""


class Action:
    """What one `Option` does to one parameter."""

    __slots__ = ("arity", "collects", "const", "convert", "option", "target")

    def __init__(self, target: str, kind: Any, option: Option) -> None:
        self.target, self.option = target, option
        if type(None) in getattr(kind, "__args__", ()):
            kind = kind.__args__[0]
        origin = getattr(kind, "__origin__", None)
        self.collects = origin is list or origin is Sequence
        kind = kind.__args__[0] if self.collects else kind
        self.const = True if kind is bool and option.const is _UNSET and not option.parse else option.const
        self.convert = option.parse or {int: natural, bytes: encode, float: float}.get(kind)
        if self.const is not _UNSET or option.counted:
            self.arity = NO_ARGUMENT
        else:
            self.arity = REQUIRED if option.implied is None else OPTIONAL

    def apply(self, values: dict[str, Any], name: str, text: str | None) -> None:
        option = self.option
        value: Any
        if option.counted:
            value = values.get(self.target, 0) + 1
        elif self.arity == NO_ARGUMENT:
            value = self.const
        else:
            value = text = (option.implied or "") if text is None else text
            if option.choices:
                value = choose(text, option.choices, option.names[-1])
            if self.convert:
                try:
                    value = self.convert(value)
                except ValueError:
                    raise Failure(f"{option.invalid or f'invalid argument to {name}'}: {curly(text)}") from None
        if option.placed:
            value = (len(values[_OPERANDS]), value)
        if self.collects:
            values.setdefault(self.target, []).append(value)
        else:
            values[self.target] = value

    def describe(self) -> str:
        if self.option.help:
            return self.option.help
        label = self.target.replace("_", " ").strip()
        if self.option.choices:
            return f"{label}: {', '.join(self.option.choices)}"
        if self.const is _UNSET or self.const is True or not isinstance(self.const, bool | str | int):
            return label
        return f"{label}: {'no' if self.const is False else repr(self.const).strip(chr(39))}"


def natural(text: str) -> int:
    if not (text.isascii() and text.strip().removeprefix("+").isdigit()):
        raise ValueError(text)
    return min(int(text.strip().lstrip("+0")[:20] or 0), 2**63 - 1)


def positive(text: str) -> int:
    if not (number := natural(text)):
        raise ValueError(text)
    return number


def choose(text: str, choices: Sequence[str], option: str) -> str:
    if text in choices:
        return text
    matches = [choice for choice in choices if choice.startswith(text)]
    if len(matches) == 1:
        return matches[0]
    problem = "ambiguous" if matches else "invalid"
    valid = "".join(f"\n  - {curly(choice)}" for choice in choices)
    raise UsageError(f"{problem} argument {curly(text)} for {curly(option)}\nValid arguments are:{valid}")


class Parser:
    """Splits a command line into values, by parameter, and operands."""

    def __init__(self, actions: Iterable[Action], permute: bool, abbreviate: bool = True) -> None:
        self.permute, self.abbreviate = permute, abbreviate
        self.table: dict[str, list[Action]] = {}
        for action in actions:
            for name in action.option.names:
                self.table.setdefault(name, []).append(action)

    def parse(self, words: Sequence[str], tick: Callable[[], object] = bool) -> tuple[dict[str, Any], list[str]]:
        operands: list[str] = []
        values: dict[str, Any] = {_OPERANDS: operands}
        rest = iter(words)
        for word in rest:
            if word[:1] != "-" or word == "-":
                operands.append(word)
                if not self.permute:
                    operands += rest
            elif word[1] != "-":
                self._cluster(word, rest, values, tick)
            elif word == "--":
                operands += rest
            else:
                tick()
                self._long(word, rest, values)
        del values[_OPERANDS]
        return values, operands

    def _cluster(self, word: str, rest: Any, values: dict[str, Any], tick: Callable[[], object]) -> None:
        at = 1
        while at < len(word):
            tick()
            name, text = "-" + word[at], None
            actions = self.table.get(name)
            if actions is None:
                end = at
                while "0" <= word[end : end + 1] <= "9":
                    end += 1
                if end == at or "-NUM" not in self.table:
                    raise UsageError(f"invalid option -- '{word[at]}'")
                actions, text, at = self.table["-NUM"], word[at:end], end
            else:
                at += 1
                arity = actions[0].arity if len(actions) == 1 else max(action.arity for action in actions)
                if arity:
                    text, at = word[at:] or None, len(word)
                    if text is None and arity == REQUIRED and (text := next(rest, None)) is None:
                        raise UsageError(f"option requires an argument -- '{name[1]}'")
            for action in actions:
                action.apply(values, name, text)

    def _long(self, word: str, rest: Any, values: dict[str, Any]) -> None:
        name, equals, attached = word.partition("=")
        if name not in self.table:
            matches = [known for known in self.table if self.abbreviate and known.startswith(name)]
            if not matches:
                raise UsageError(f"unrecognized option '{word}'")
            if any(self.table[other] != self.table[matches[0]] for other in matches):
                listed = " ".join(f"'{match}'" for match in sorted(matches, reverse=True))
                raise UsageError(f"option '{word}' is ambiguous; possibilities: {listed}")
            name = matches[0]
        actions = self.table[name]
        arity = max(action.arity for action in actions)
        text = attached if equals else None
        if equals and arity == NO_ARGUMENT:
            raise UsageError(f"option '{name}' doesn't allow an argument")
        if not equals and arity == REQUIRED and (text := next(rest, None)) is None:
            raise UsageError(f"option '{name}' requires an argument")
        for action in actions:
            action.apply(values, name, text)

    def help_rows(self) -> list[tuple[str, str]]:
        """Each group of synonyms, as it is typed, and what it sets."""
        groups: dict[tuple[Action, ...], list[str]] = {}
        for name, actions in self.table.items():
            groups.setdefault(tuple(actions), []).append(name)
        rows = []
        for group, names in groups.items():
            long = names[-1].startswith("--")
            suffixes = ("", "[=ARG]", "=ARG") if long else ("", "[ARG]", " ARG")
            suffix = "" if names[-1] == "-NUM" else suffixes[max(action.arity for action in group)]
            rows.append((", ".join(names) + suffix, "; ".join(action.describe() for action in group)))
        return rows
