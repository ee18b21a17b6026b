"""Rules that say which scripts may run without anyone being asked."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shoal.policy.analysis import Survey
from shoal.policy.arguments import Argument, argument
from shoal.policy.catalog import SUBCOMMAND_TOOLS, Verdict, always_reads, classify
from shoal.policy.wrappers import SHELLS, WRAPPERS, program_name
from shoal_grammar import ParseError, nodes, parse

# What a rule for a command does vouch for. Any other reason is about the script around it, and no rule covers that.
_OF_THE_COMMAND = frozenset(
    {"mutating-command", "sed-in-place", "interpreter", "network", "unknown-command", "shell-state", "privilege"}
)
# What an argument can turn a command into. A rule covers it only by spelling the argument out.
_OF_AN_ARGUMENT = frozenset({"writing-option", "runs-code", "uncertain-argument"})
# Sub-commands whose arguments do not change what kind of thing they do.
_ROUTINE_SUBCOMMANDS = frozenset("status log diff show blame grep ls-files add commit test build ls list ps".split())


class _Rule(NamedTuple):
    words: tuple[str, ...]
    open_ended: bool

    def __str__(self) -> str:
        return shlex.join(self.words) + " *" * self.open_ended

    def covers(self, argv: Sequence[Argument], verdict: Verdict) -> bool:
        count = len(self.words)
        if tuple(each.value for each in argv[:count]) != self.words:
            return False
        if len(argv) == count or not self.open_ended:
            return len(argv) == count
        name = program_name(self.words[0])
        if verdict.code == "shell-state" and name in ("printf", "test", "[", "read", "declare", "export", "local"):
            return False
        if verdict.code not in _OF_AN_ARGUMENT:
            return True
        if name in SHELLS:  # `bash build.sh *` names its script
            return count > 1 and not self.words[1].startswith(("-", "+"))
        without_it = [each for each in argv[1:] if each.value is None or each.value != verdict.detail]
        return verdict.detail in self.words and classify(name, without_it).code not in _OF_AN_ARGUMENT


def _parse_rule(text: str) -> _Rule:
    if not isinstance(text, str):
        raise TypeError(f"a rule must be a str, not {type(text).__name__}")
    try:
        commands = [statement.command for statement in parse(text).statements]
    except ParseError as problem:
        raise ValueError(f"the rule {text!r} cannot be parsed: {problem.message}") from None
    if not text.strip() or not commands:
        raise ValueError("a rule must not be empty")
    command = commands[0]
    if len(commands) > 1 or not isinstance(command, nodes.SimpleCommand) or command.redirects or command.assignments:
        raise ValueError(f"the rule {text!r} must be one command, with no operator, redirection or assignment")
    open_ended = [word.text for word in command.words[-1:]] == ["*"]
    values = [argument(word).value for word in command.words[: len(command.words) - open_ended]]
    if not values or not values[0]:
        raise ValueError(f"the rule {text!r} would match every command; start it with a command's name")
    if None in values:
        raise ValueError(f"the rule {text!r} may hold only plain words, and one * at its end")
    words = tuple(value or "" for value in values)
    bare = all(word.startswith("-") for word in words[1:])
    if open_ended and bare and program_name(words[0]) in (*SHELLS, "eval", "source", ".", "exec"):
        raise ValueError(f"the rule {text!r} would match every command, since {words[0]} runs whatever it is given")
    return _Rule(words, open_ended)


class Allowlist:
    """`git status` covers exactly that command, and `rg *` covers rg with any arguments.

    A script is covered when each of its commands is, those under `xargs`, `find -exec` or `sh -c` included. It is
    never covered if it has a substitution, a redirection to a file, a function, or an assignment that could change what
    runs; and a `*` does not stand for an option that makes a reader write or run something, such as `find -delete`.
    """

    def __init__(self, rules: Iterable[str] = ()) -> None:
        if isinstance(rules, str):
            raise TypeError("the rules must be a list of strings, not one string")
        self._rules = tuple(dict.fromkeys(map(_parse_rule, rules)))

    @property
    def rules(self) -> list[str]:
        return [str(rule) for rule in self._rules]

    def __iter__(self) -> Iterator[str]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self._rules)

    def __repr__(self) -> str:
        return f"Allowlist({self.rules!r})"

    def add(self, rule: str) -> None:
        self._rules = tuple(dict.fromkeys((*self._rules, _parse_rule(rule))))

    def covers(self, script: str) -> bool:
        return self.why_not(script) is None

    def why_not(self, script: str) -> str | None:
        """A phrase that says what the rules leave uncovered, or None."""
        survey = Survey(script, "/")
        if obstacle := _obstacle(survey):
            return obstacle
        for argv, _ in self._missed(survey):
            return f"no rule covers `{' '.join(each.text for each in argv)[:200]}`"
        return None

    def _missed(self, survey: Survey) -> list[tuple[Sequence[Argument], Verdict]]:
        return [command for command in survey.commands if not any(rule.covers(*command) for rule in self._rules)]

    def remember(self, script: str) -> list[str]:
        """Add the narrowest useful rules for an approved script, and return them.

        A reader such as `ls`, or a routine sub-command such as `git commit`, gets a `*`. Any other command is
        remembered word for word. A script that no rule could cover adds nothing.
        """
        survey = Survey(script, "/")
        narrowed = [] if _obstacle(survey) else [_narrowed(*command) for command in self._missed(survey)]
        rules = [] if None in narrowed else [rule for rule in dict.fromkeys(narrowed) if rule is not None]
        self._rules += tuple(rules)
        return [str(rule) for rule in rules]


def _obstacle(survey: Survey) -> str | None:
    for reason in survey.reasons:
        if reason.code not in (*_OF_THE_COMMAND, *_OF_AN_ARGUMENT, "outside-root"):
            return reason.message
    return None if survey.commands else "it holds no command"


def _narrowed(argv: Sequence[Argument], verdict: Verdict) -> _Rule | None:
    words = tuple(each.value for each in argv if each.value is not None)
    name = program_name(argv[0].prefix)
    if verdict.code not in _OF_AN_ARGUMENT and name not in WRAPPERS:
        if name in SUBCOMMAND_TOOLS and len(argv) > 1 and argv[1].value in _ROUTINE_SUBCOMMANDS:
            return _Rule(words[:2], True)
        if name not in SUBCOMMAND_TOOLS and always_reads(name):
            return _Rule(words[:1], True)
    return _Rule(words, False) if len(words) == len(argv) else None
