"""The fast path for `IFS= read -r line` and its like, which run once for each line of a file."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from shoal.shell.builtins.read import split_line
from shoal.shell.expansion.fields import separators_for
from shoal.shell.interpreter import Action, Shell
from shoal.shell.variables.assigning import assign
from shoal.shell.variables.reading import field_separators
from shoal.shell.variables.table import LARGE, READONLY, SMALL, is_name
from shoal.text.codec import decode
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.shell.compiler.simple import General


def _constant_separators(node: nodes.SimpleCommand) -> str | None:
    name, subscript, append, value, text = node.assignments[0]
    if len(node.assignments) > 1 or name != "IFS" or subscript or append or "~" in text:
        return None
    return value.constant() if isinstance(value, nodes.Word) else None


def compile_read(node: nodes.SimpleCommand, general: General) -> Action | None:
    texts = [word.text for word in node.words[1:]]
    is_raw = texts[:1] == ["-r"]
    names = texts[is_raw:]
    constant = _constant_separators(node) if node.assignments else None
    if not names or not all(map(is_name, names)) or "IFS" in names or (node.assignments and constant is None):
        return None
    fixed = None if constant is None else separators_for(constant)
    count, last = len(names), names[-1]

    argv = ["read", *texts]

    def store(shell: Shell, data: bytes) -> int:
        line, table = decode(data[:-1]), shell.variables.table
        fields = (
            [line]
            if constant == "" and count == 1
            else split_line(fixed or separators_for(field_separators(shell)), line, count)
        )
        for name, field in zip(names, fields):  # noqa: B905  (`strict` would cost more than the rest of the loop.)
            variable = table[name]
            if variable.flags or len(field) > SMALL:
                assign(shell, name, field)
            else:
                variable.value = field
        return 0

    def run(shell: Shell) -> int:
        if shell.begin(node) or "read" in shell.functions:
            return general.carry_on(shell)
        process, variables = shell.process, shell.variables
        table = variables.table
        file = process.fds.get(0)
        if file is None or not file.readable or "TMOUT" in table or "IFS" not in table or table["IFS"].flags & READONLY:
            return general.carry_on(shell)
        is_screened = "read" in shell.call.screened
        # The line is taken before the trace is told, so the read must be allowed, and must not wait.
        if is_screened and ("read" in process.kernel.denied or not file.seekable):
            return general.carry_on(shell)
        for name in names:
            variable = table.get(name)
            if variable is None or variable.flags & ~LARGE or variable.owner is not variables.token:
                return general.carry_on(shell)
        try:
            data = file.readline(process, b"\n", 1 << 16)
        except OSError:
            return general.carry_on(shell)
        if not data.endswith(b"\n") or b"\0" in data or (not is_raw and b"\\" in data):
            shell.unread = data
            return general.carry_on(shell)
        if is_screened:
            process.run_builtin(argv, partial(store, shell, data))
        else:
            store(shell, data)
        shell.last_argument = last
        shell.status = shell.statuses = 0
        return 0

    return run
