"""The fast path for `IFS= read -r line` and its like, which run once for each line of a file."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from shoal.shell.builtins.arguments import parse_options
from shoal.shell.builtins.read import delimiter_of, split_line
from shoal.shell.control import BuiltinError
from shoal.shell.expansion.fields import Separators, separators_for
from shoal.shell.expansion.pieces import Text, flatten
from shoal.shell.expansion.words import compile_text, constant_field
from shoal.shell.interpreter import NEGLIGIBLE, Action, Shell
from shoal.shell.variables.assigning import assign, assign_strings
from shoal.shell.variables.reading import field_separators, from_characters
from shoal.shell.variables.specials import COMPUTED, DEFAULT_IFS
from shoal.shell.variables.table import INDEXED, LARGE, READONLY, SMALL, SPECIAL, is_name
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.shell.compiler.simple import General

_MOST_WORDS = 50


class _Destination(NamedTuple):
    """Where a line goes. `flags` has each variable's name, with the flags that it has when it is plain."""

    flags: list[tuple[str, int]]
    store: Callable[[Shell, str], int]


def _constant_separators(node: nodes.SimpleCommand) -> str | None:
    name, subscript, append, value, text = node.assignments[0]
    if len(node.assignments) > 1 or name != "IFS" or subscript or append or "~" in text:
        return None
    return value.constant() if isinstance(value, nodes.Word) else None


def compile_read(node: nodes.SimpleCommand, general: General) -> Action | None:
    argv = [field for word in node.words[:_MOST_WORDS] if (field := constant_field(word)) is not None]
    constant = _constant_separators(node) if node.assignments else None
    if len(argv) < len(node.words) or (node.assignments and constant is None):
        return None
    try:
        options, names = parse_options(argv, "ra:d:u:")
    except BuiltinError:
        return None
    destination = _destination(options.get("a"), names, None if constant is None else separators_for(constant))
    fd, delimiter = options.get("u", "0"), delimiter_of(options)
    if destination is None or len(fd) != 1 or fd not in "0123456789" or not delimiter.isascii() or delimiter == b"\\":
        return None
    if not node.redirects:
        return _from_input(node, general, argv, destination, int(fd), delimiter, "r" in options)
    operator, descriptor, word, _ = node.redirects[0]
    if len(node.redirects) > 1 or operator != "<<<" or descriptor is not None or options.keys() - {"a"} != {"r"}:
        return None
    if not all(map(_is_only_read, flatten(word.parts))):
        return None
    return _from_string(node, general, argv, destination, compile_text(word, assignment=True))


def _destination(array: str | None, names: list[str], fixed: Separators | None) -> _Destination | None:
    if not all(is_name(name) and name != "IFS" for name in (names if array is None else [array])):
        return None
    if array is not None:
        return None if names else _Destination([(array, INDEXED)], _storing_array(array, fixed))
    if not names:
        names, fixed = ["REPLY"], separators_for("")
    return _Destination([(name, SPECIAL if name == "_" else 0) for name in names], _storing(names, fixed))


def _is_only_read(part: nodes.Part) -> bool:
    """Whether expanding this twice is as good as once."""
    if type(part) is nodes.Parameter:
        return part.name not in COMPUTED and not any(part[1:])
    return isinstance(part, (nodes.Literal, nodes.Quoted))


def _storing(names: list[str], fixed: Separators | None) -> Callable[[Shell, str], int]:
    count = len(names)
    is_whole = count == 1 and fixed is not None and not fixed.blanks and not fixed.others
    only = fixed.blanks + fixed.others if fixed else " "
    separator = only if len(only) == 1 else None
    # What is read into `_` is lost as soon as the command ends.
    places = [(place, name) for place, name in enumerate(names) if name != "_"]

    def store(shell: Shell, line: str) -> int:
        table = shell.variables.table
        if is_whole:
            fields = [line]
        else:
            # Most lines have a field for each name, with one separator after each but the last.
            fields = line.split(separator, count - 1)
            is_simple = (
                separator if fixed else table["IFS"].value == DEFAULT_IFS and "\t" not in line and "\n" not in line
            )
            if not (is_simple and len(fields) == count and all(fields) and fields[-1][0] != separator != line[-1]):
                fields = split_line(fixed or separators_for(field_separators(shell)), line, count)
        for place, name in places:
            variable, field = table[name], fields[place]
            if variable.flags or len(field) > SMALL:
                assign(shell, name, field)
            else:
                variable.value = field
        return 0

    return store


def _storing_array(name: str, fixed: Separators | None) -> Callable[[Shell, str], int]:
    def store(shell: Shell, line: str) -> int:
        fields = (fixed or separators_for(field_separators(shell), shell.process)).split(shell, line)[1]
        shell.drop_scratch()
        assign_strings(shell, name, fields)
        return 0

    return store


def _are_plain(shell: Shell, names: list[tuple[str, int]]) -> bool:
    """Whether `read` is the builtin, and no variable has anything to add."""
    variables = shell.variables
    table, token = variables.table, variables.token
    try:
        for name, flags in names:
            variable = table[name]
            if variable.flags & ~LARGE != flags or variable.owner is not token:
                return False
        return not ("TMOUT" in table or table["IFS"].flags & READONLY or "read" in shell.functions)
    except KeyError:
        return False


def _from_input(
    node: nodes.SimpleCommand,
    general: General,
    argv: list[str],
    destination: _Destination,
    fd: int,
    delimiter: bytes,
    is_raw: bool,
) -> Action:
    names, store = destination
    end = delimiter.decode()

    def run(shell: Shell) -> int:
        if shell.begin(node) or not _are_plain(shell, names):
            return general.carry_on(shell)
        process = shell.process
        file = process.fds.get(fd)
        if file is None or not file.readable:
            return general.carry_on(shell)
        is_screened = "read" in shell.call.screened
        # The line is taken before the trace is told, so the read must be allowed, and must not wait.
        if is_screened and ("read" in process.kernel.denied or not file.seekable):
            return general.carry_on(shell)
        try:
            data = file.readline(process, delimiter, 1 << 16)
        except OSError:
            return general.carry_on(shell)
        line, ended, _ = data.decode("utf-8", "surrogateescape").rpartition(end)
        if not ended or "\0" in line or (not is_raw and "\\" in line):
            shell.unread = data
            return general.carry_on(shell)
        if is_screened:
            process.run_builtin(argv, partial(store, shell, line))
        else:
            store(shell, line)
        shell.last_argument = argv[-1]
        shell.status = shell.statuses = 0
        return 0

    return run


def _from_string(
    node: nodes.SimpleCommand, general: General, argv: list[str], destination: _Destination, text_of: Text
) -> Action:
    names, store = destination

    def run(shell: Shell) -> int:
        if shell.begin(node) or not _are_plain(shell, names) or "read" in shell.process.kernel.denied:
            return general.carry_on(shell)
        text = text_of(shell)
        if len(text) > NEGLIGIBLE:
            return general.carry_on(shell)
        line = from_characters(text).partition("\n")[0]
        if "read" in shell.call.screened:
            shell.process.run_builtin(argv, partial(store, shell, line))
        else:
            store(shell, line)
        shell.last_argument = argv[-1]
        shell.status = shell.statuses = 0
        return 0

    return run
