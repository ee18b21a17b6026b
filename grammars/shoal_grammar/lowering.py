"""Builds the syntax tree from a skeleton's shape and the lexer's entries, which come in the same order."""

from collections.abc import Iterator

from . import nodes
from .lexer import Entry
from .nodes import Command
from .records import new
from .skeleton import CommandShape, ListShape
from .words import plain_word

_ERRORS_TO_PIPE = nodes.Redirect(">&", 2, plain_word("1"))


def lower(shape: ListShape, entries: Iterator[Entry]) -> Command:
    commands: list[Command] = []
    for pipelines, operators, background in shape:
        if operators:
            command: Command = new(
                nodes.AndOr, (tuple([_pipeline(stages, entries) for stages in pipelines]), operators)
            )
        else:
            command = _pipeline(pipelines[0], entries)
        commands.append(nodes.Background(command) if background else command)
    return commands[0] if len(commands) == 1 else new(nodes.Sequence, (tuple(commands),))


def _pipeline(stages: tuple[CommandShape, ...], entries: Iterator[Entry]) -> Command:
    first = next(entries)
    command = _command(stages[0], first, entries)
    if len(stages) == 1 and not first.negated and not first.timed:
        return command
    commands = [command]
    for stage in stages[1:]:
        commands.append(_command(stage, next(entries), entries))
    return new(nodes.Pipeline, (tuple(commands), first.negated, first.timed))


def _command(shape: CommandShape, entry: Entry, entries: Iterator[Entry]) -> Command:
    redirects = tuple(entry.redirects) if entry.redirects else ()
    if entry.pipes_errors:
        redirects += (_ERRORS_TO_PIPE,)
    command: Command
    if shape.kind == "command" and entry.leaf is None:
        command = new(nodes.SimpleCommand, (tuple(entry.assignments), tuple(entry.words or ()), redirects, entry.line))
    else:
        command = entry.leaf or _compound(shape.kind, entry, [lower(inner, entries) for inner in shape.lists])
        if redirects:
            command = new(nodes.Redirected, (command, redirects, entry.last_line or entry.line))
    if entry.function is not None:
        command = nodes.FunctionDefinition(entry.function[0], command, entry.function[1])
    return nodes.Coprocess(entry.coprocess, command) if entry.coprocess else command


def _compound(kind: str, entry: Entry, lists: list[Command]) -> Command:
    if kind == "subshell":
        return nodes.Subshell(lists[0], entry.last_line)
    if kind == "compound_statement":
        return new(nodes.Group, (lists[0],))
    if kind == "while_statement":
        return new(nodes.While, (lists[0], lists[1], entry.keyword == "until"))
    if kind == "if_statement":
        branches = tuple([new(nodes.Branch, pair) for pair in zip(lists[::2], lists[1::2], strict=False)])
        return new(nodes.If, (branches, lists[-1] if len(lists) % 2 else None))
    words = tuple(entry.words or ())
    if kind == "case_statement":
        clauses = zip(entry.clauses, lists, strict=True)
        items = [new(nodes.CaseItem, (patterns, body, terminator)) for (patterns, terminator), body in clauses]
        return new(nodes.Case, (words[0], tuple(items), entry.line))
    if entry.keyword == "for ((":
        return nodes.ArithmeticFor(words[0], words[1], words[2], lists[0], entry.line)
    return nodes.For(
        entry.name, None if entry.words is None else words, lists[0], entry.keyword == "select", entry.line
    )
