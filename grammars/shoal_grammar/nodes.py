"""The immutable syntax tree of a bash script.

Every node is a `Record`, a kind of named tuple; tell them apart with `isinstance` or `match`.
A `text` field is source text as written, unless its class says otherwise. Lines count from 1.

Brace and tilde expansion, like globbing, are not syntax: `{a,b}`, `~` and `*` stay in a `Literal`.
Arithmetic is a `Word` too, because bash expands an expression before it parses it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any

from .records import Record

# Words


class Literal(Record):
    """Unquoted characters, in which glob, brace and tilde characters are live."""

    text: str


class Quoted(Record):
    """Characters that stand for themselves, with their quoting removed and `$'...'` escapes decoded."""

    text: str


class DoubleQuoted(Record):
    """A double-quoted string that holds an expansion. One that holds none is just `Quoted`."""

    parts: tuple[Part, ...]


class Parameter(Record):
    """`$name` or `${...}`.

    `prefix` is "", "#" (length) or "!" (indirection, or an array's keys). `operator` is "" or one of
    `- :- = := ? :? + :+ # ## % %% / // /# /% ^ ^^ , ,, ~ ~~ :`, a transform such as "@Q",
    or "names@" and "names*" for `${!prefix@}` and `${!prefix*}`.
    """

    name: str
    subscript: Word | None = None
    prefix: str = ""
    operator: str = ""
    operands: tuple[Word, ...] = ()


class BadSubstitution(Record):
    """An expansion that cannot be parsed, which bash reports only if it comes to be expanded."""

    text: str
    message: str


class CommandSubstitution(Record):
    """`$(text)` or backquotes. `body` is None for backquotes that hold a syntax error, which bash reports late."""

    body: Command | None
    text: str


class ProcessSubstitution(Record):
    """`<(body)` or `>(body)`; `direction` is "<" or ">"."""

    direction: str
    body: Command
    text: str


class ArithmeticExpansion(Record):
    """`$((expression))` or `$[expression]`."""

    expression: Word


class ArrayElement(Record):
    """`value`, `[subscript]=value` or `[subscript]+=value`, in an array literal."""

    subscript: Word | None
    append: bool
    value: Word
    text: str


class ArrayLiteral(Record):
    """`(elements)`: the value of an assignment, or the end of an argument such as that of `declare a=(1 2)`."""

    elements: tuple[ArrayElement, ...]


Part = (
    Literal
    | Quoted
    | DoubleQuoted
    | Parameter
    | BadSubstitution
    | CommandSubstitution
    | ProcessSubstitution
    | ArithmeticExpansion
    | ArrayLiteral
)


class Word(Record):
    """One shell word."""

    parts: tuple[Part, ...]
    text: str

    # A word with no command in it may hold, in place of its parts, the function that parses its text when asked.

    def __iter__(self) -> Iterator[Any]:
        return iter((self.parts, self.text))

    def __eq__(self, other: object) -> bool:
        return type(other) is Word and self.text == other.text and self.parts == other.parts

    def __hash__(self) -> int:
        return hash(self.text)

    def may_hold_commands(self) -> bool:
        """A quick look, which parses nothing."""
        return ("(" in self[1] or "`" in self[1]) and type(self[0]) is tuple

    def constant(self) -> str | None:
        """The word with its quotes removed, or None if it holds a `$`, backquote or process expansion."""
        pieces = []
        for part in self.parts:
            if not isinstance(part, (Literal, Quoted)):
                return None
            pieces.append(part.text)
        return "".join(pieces)


def _parts_of(word: Word) -> tuple[Part, ...]:
    parts: tuple[Part, ...] | Callable[[str], tuple[Part, ...]] = word[0]
    return parts if isinstance(parts, tuple) else parts(word[1])


Word.parts = property(_parts_of)  # type: ignore[assignment]


class Assignment(Record):
    """`name=value`, `name[subscript]=value`, or either with `+=`, before a command's name."""

    name: str
    subscript: Word | None
    append: bool
    value: Word | ArrayLiteral
    text: str


class Redirect(Record):
    """A redirection, whose `operator` is one of `< > >> >| <> <& >& &> &>> << <<- <<<`.

    `descriptor` is the number before it, the name in `{name}>`, or None.
    For `<<` and `<<-`, `target` is the delimiter and `here_document` is the body.
    """

    operator: str
    descriptor: int | str | None
    target: Word
    here_document: Word | None = None


# The inside of [[ ]]


class Test(Record):
    """One test, with one operand (`-f x`; a lone word is `-n`) or two (`x == y`)."""

    operator: str
    operands: tuple[Word, ...]


class Logical(Record):
    """Tests joined by "&&" or "||", or one test under "!" or in "()"."""

    operator: str
    operands: tuple[Test | Logical, ...]


# Commands


class SimpleCommand(Record):
    """Assignments, words and redirections, any of which may be missing."""

    assignments: tuple[Assignment, ...]
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...]
    line: int


class Pipeline(Record):
    """Commands joined by `|`, or one under `!` or `time`. `|&` appears as a `2>&1` on the command before it.

    `timed` is "", "time" or "time -p".
    """

    commands: tuple[Command, ...]
    negated: bool = False
    timed: str = ""


class AndOr(Record):
    """Commands with "&&" or "||" between each and the next."""

    commands: tuple[Command, ...]
    operators: tuple[str, ...]


class Background(Record):
    """`command &`."""

    command: Command


class Sequence(Record):
    """Commands that run one after another: two or more, or none."""

    commands: tuple[Command, ...]


class Group(Record):
    """`{ body; }`."""

    body: Command


class Subshell(Record):
    """`( body )`."""

    body: Command
    line: int


class Branch(Record):
    """The `if` or one `elif` of an `If`."""

    condition: Command
    body: Command


class If(Record):
    """`if ... fi`."""

    branches: tuple[Branch, ...]
    otherwise: Command | None


class While(Record):
    """A `while` or `until` loop."""

    condition: Command
    body: Command
    until: bool


class For(Record):
    """A `for` or `select` loop. `words` is None without `in`, which means `"$@"`."""

    name: str
    words: tuple[Word, ...] | None
    body: Command
    select: bool
    line: int


class ArithmeticFor(Record):
    """`for ((start; condition; step))`."""

    start: Word
    condition: Word
    step: Word
    body: Command
    line: int


class CaseItem(Record):
    """One clause of a `Case`; `terminator` is ";;", ";&" or ";;&"."""

    patterns: tuple[Word, ...]
    body: Command
    terminator: str


class Case(Record):
    """`case subject in ... esac`."""

    subject: Word
    items: tuple[CaseItem, ...]
    line: int


class ArithmeticCommand(Record):
    """`(( expression ))`."""

    expression: Word
    line: int


class Conditional(Record):
    """`[[ expression ]]`."""

    expression: Test | Logical
    line: int


class Redirected(Record):
    """A compound command with redirections after it. A `SimpleCommand` holds its own."""

    command: Command
    redirects: tuple[Redirect, ...]
    line: int


class FunctionDefinition(Record):
    """`name() body` or `function name body`."""

    name: str
    body: Command
    line: int


class Coprocess(Record):
    """`coproc [name] body`."""

    name: str
    body: Command


Command = (
    SimpleCommand
    | Pipeline
    | AndOr
    | Background
    | Sequence
    | Group
    | Subshell
    | If
    | While
    | For
    | ArithmeticFor
    | Case
    | ArithmeticCommand
    | Conditional
    | Redirected
    | FunctionDefinition
    | Coprocess
)


class Statement(Record):
    """What bash reads before it runs anything: a line, with whatever it takes to finish its commands.

    `end` is the offset in the source just past it, and `next_line` is the line there.
    `warnings` are what bash prints on reading it, each with its line.
    """

    command: Command
    end: int
    next_line: int
    warnings: tuple[tuple[int, str], ...] = ()


class Script(Record):
    """A whole script."""

    statements: tuple[Statement, ...]


Node = (
    Script
    | Statement
    | Command
    | Branch
    | CaseItem
    | Test
    | Logical
    | Redirect
    | Assignment
    | Word
    | Part
    | ArrayElement
)


def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly inside `node`, in the order of its fields."""
    known = _CHILDREN.get(type(node))
    if known is not None:
        return known(node)
    found: list[Any] = []
    for field in node:
        if type(field) is tuple:
            if field and type(field[0]) in _KINDS:
                found += field
        elif type(field) in _KINDS:
            found.append(field)
    return tuple(found)


def walk(node: Node) -> Iterator[Node]:
    """`node` and every node below it, parents first, into substitutions and here-documents. It does not recurse."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending += children(current)[::-1]


def command_children(node: Node) -> list[Node]:
    """`children`, less the words that cannot hold a command, whose parts may then never need parsing."""
    if type(node) is Word:
        return list(node.parts) if node.may_hold_commands() else []
    return [child for child in children(node) if type(child) is not Word or child.may_hold_commands()]


def words_in(node: Node) -> list[Word]:
    """The words below `node`, in no set order. It looks inside only those that may hold a command."""
    words: list[Word] = []
    pending: list[Any] = [node]
    for current in pending:
        if type(current) is not Word:
            pending += _CHILDREN.get(type(current), children)(current)
        else:
            words.append(current)
            parts, text = current[0], current[1]
            if type(parts) is tuple and ("(" in text or "`" in text):
                pending += parts
    return words


_KINDS = frozenset(Record.__subclasses__())
# What a search of the fields would find, for the commonest kinds.
_CHILDREN: dict[type, Callable[[Any], tuple[Node, ...]]] = {
    **dict.fromkeys((Sequence, AndOr, Pipeline, DoubleQuoted), itemgetter(0)),
    **dict.fromkeys((Test, Logical), itemgetter(1)),
    **dict.fromkeys((Branch, While), itemgetter(0, 1)),
    **dict.fromkeys((Group, Conditional), itemgetter(slice(1))),
    **dict.fromkeys((Literal, Quoted), itemgetter(slice(0))),
    SimpleCommand: lambda node: node.assignments + node.words + node.redirects,
    If: lambda node: node.branches if node.otherwise is None else (*node.branches, node.otherwise),
    CaseItem: lambda node: (*node.patterns, node.body),
    Assignment: lambda node: (node.value,) if node.subscript is None else (node.subscript, node.value),
}
