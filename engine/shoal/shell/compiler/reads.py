"""The fast path for `IFS= read -r line` and its like, which run once for each line of a file."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from shoal.shell.builtins.read import split_line
from shoal.shell.expansion.fields import Separators, separators_for
from shoal.shell.expansion.pieces import Text, flatten
from shoal.shell.expansion.words import compile_text
from shoal.shell.interpreter import NEGLIGIBLE, Action, Shell
from shoal.shell.variables.assigning import assign, assign_strings
from shoal.shell.variables.reading import field_separators, from_characters
from shoal.shell.variables.specials import COMPUTED, DEFAULT_IFS
from shoal.shell.variables.table import INDEXED, LARGE, READONLY, SMALL, is_name
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.shell.compiler.simple import General

Store = Callable[[Shell, str], int]


def _constant_separators(node: nodes.SimpleCommand) -> str | None:
    name, subscript, append, value, text = node.assignments[0]
    if len(node.assignments) > 1 or name != "IFS" or subscript or append or "~" in text:
        return None
    return value.constant() if isinstance(value, nodes.Word) else None


def compile_read(node: nodes.SimpleCommand, general: General) -> Action | None:
    texts = [word.text for word in node.words[1:]]
    count = next((place for place, text in enumerate(texts) if not text.startswith("-")), len(texts))
    options, names = " ".join(texts[:count]), texts[count:]
    constant = _constant_separators(node) if node.assignments else None
    if not names or not all(map(is_name, names)) or "IFS" in names or (node.assignments and constant is None):
        return None
    is_array = options in ("-ra", "-r -a") and len(names) == 1
    if not is_array and options not in ("", "-r"):
        return None
    fixed = None if constant is None else separators_for(constant)
    store = _storing_array(names[0], fixed) if is_array else _storing(names, fixed)
    wanted = INDEXED if is_array else 0
    if not node.redirects:
        return _from_input(node, general, names, wanted, store, bool(options))
    operator, descriptor, word, _ = node.redirects[0]
    if len(node.redirects) > 1 or operator != "<<<" or descriptor is not None or not options:
        return None
    if not all(map(_is_only_read, flatten(word.parts))):
        return None
    return _from_string(node, general, names, wanted, store, compile_text(word, assignment=True))


def _is_only_read(part: nodes.Part) -> bool:
    """Whether expanding this twice is as good as once."""
    if type(part) is nodes.Parameter:
        return part.name not in COMPUTED and not any(part[1:])
    return isinstance(part, (nodes.Literal, nodes.Quoted))


def _storing(names: list[str], fixed: Separators | None) -> Store:
    count = len(names)
    is_whole = count == 1 and fixed is not None and not fixed.blanks and not fixed.others
    by_spaces = fixed is not None and fixed.blanks == " " and not fixed.others

    def store(shell: Shell, line: str) -> int:
        table = shell.variables.table
        if is_whole:
            fields = [line]
        else:
            # Most lines have a field for each name, with one space after each but the last.
            fields = line.split(" ", count - 1)
            is_spaced = by_spaces if fixed else table["IFS"].value == DEFAULT_IFS and "\t" not in line
            if not (is_spaced and len(fields) == count and all(fields) and fields[-1][0] != " " != line[-1]):
                fields = split_line(fixed or separators_for(field_separators(shell)), line, count)
        for name, field in zip(names, fields):  # noqa: B905  (`strict` would cost more than the rest of the loop.)
            variable = table[name]
            if variable.flags or len(field) > SMALL:
                assign(shell, name, field)
            else:
                variable.value = field
        return 0

    return store


def _storing_array(name: str, fixed: Separators | None) -> Store:
    def store(shell: Shell, line: str) -> int:
        fields = (fixed or separators_for(field_separators(shell), shell.process)).split(shell, line)[1]
        shell.drop_scratch()
        assign_strings(shell, name, fields)
        return 0

    return store


def _are_plain(shell: Shell, names: list[str], flags: int) -> bool:
    """Whether `read` is the builtin, and no variable has anything to add."""
    variables = shell.variables
    table, token = variables.table, variables.token
    try:
        for name in names:
            variable = table[name]
            if variable.flags & ~LARGE != flags or variable.owner is not token:
                return False
        return not ("TMOUT" in table or table["IFS"].flags & READONLY or "read" in shell.functions)
    except KeyError:
        return False


def _from_input(
    node: nodes.SimpleCommand, general: General, names: list[str], flags: int, store: Store, is_raw: bool
) -> Action:
    argv = [word.text for word in node.words]

    def run(shell: Shell) -> int:
        if shell.begin(node) or not _are_plain(shell, names, flags):
            return general.carry_on(shell)
        process = shell.process
        file = process.fds.get(0)
        if file is None or not file.readable:
            return general.carry_on(shell)
        is_screened = "read" in shell.call.screened
        # The line is taken before the trace is told, so the read must be allowed, and must not wait.
        if is_screened and ("read" in process.kernel.denied or not file.seekable):
            return general.carry_on(shell)
        try:
            data = file.readline(process, b"\n", 1 << 16)
        except OSError:
            return general.carry_on(shell)
        line = data.decode("utf-8", "surrogateescape")
        if line[-1:] != "\n" or "\0" in line or (not is_raw and "\\" in line):
            shell.unread = data
            return general.carry_on(shell)
        if is_screened:
            process.run_builtin(argv, partial(store, shell, line[:-1]))
        else:
            store(shell, line[:-1])
        shell.last_argument = argv[-1]
        shell.status = shell.statuses = 0
        return 0

    return run


def _from_string(
    node: nodes.SimpleCommand, general: General, names: list[str], flags: int, store: Store, text_of: Text
) -> Action:
    argv = [word.text for word in node.words]

    def run(shell: Shell) -> int:
        if shell.begin(node) or not _are_plain(shell, names, flags) or "read" in shell.process.kernel.denied:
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
