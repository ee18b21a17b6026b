"""Fast paths for the common shapes of simple command.

Each hands over to `general`, which can run any simple command, before it has done anything that shows.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from shoal.shell import builtins, dispatch, functions
from shoal.shell.compiler.assignment_shortcuts import assignment_shortcut
from shoal.shell.control import CONTINUED, AssignmentAbort, BuiltinError, Return
from shoal.shell.expansion import words
from shoal.shell.interpreter import Action, Shell
from shoal.shell.variables.assigning import unset_index
from shoal.shell.variables.specials import SPECIAL_NAMES
from shoal.shell.variables.subscripts import small_sum
from shoal.shell.variables.table import INDEXED, LARGE
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.shell.compiler.simple import General


def shortcut(node: nodes.SimpleCommand, general: General) -> Action | None:
    if not node.words:
        return None if node.redirects else assignment_shortcut(node, general)
    name = node.words[0].text
    if name == "read":
        from shoal.shell.compiler.reads import compile_read

        return compile_read(node, general)
    if node.assignments:
        return None
    if node.redirects:
        if len(node.redirects) > 1 or node.redirects[0].operator != ">>":
            return None
        from shoal.shell.compiler.appends import compile_append

        return compile_append(node, general)
    special = _SPECIAL.get(name)
    return (special and special(node, general)) or _plain_command(node, general)


def direct_continue(node: nodes.SimpleCommand, general: General) -> Action:
    """A `continue` that the commands around it need no jump to leave."""

    def run(shell: Shell) -> int:
        if shell.begin(node) or "continue" in shell.functions or "continue" in shell.call.screened:
            return general.carry_on(shell)
        shell.status = 0
        return CONTINUED

    return run


def _return(node: nodes.SimpleCommand, general: General) -> Action | None:
    """`return` or `return 1`, in a function."""
    text = node.words[1].text if len(node.words) == 2 else ""
    status = int(text) if len(text) < 3 and text.isdigit() and text.isascii() else None
    if status is None and len(node.words) > 1:
        return None

    def run(shell: Shell) -> int:
        if shell.begin(node) or "return" in shell.functions or "return" in shell.call.screened:
            return general.carry_on(shell)
        if shell.frame is None or not shell.frame.is_function:
            return general.carry_on(shell)
        result = shell.status & 255 if status is None else status
        function = shell.functions.get(shell.frame.name)
        if function is not None and function.body.final is node:
            return result  # There is nothing left to jump over.
        raise Return(result)

    return run


def _plain_command(node: nodes.SimpleCommand, general: General) -> Action | None:
    """Words alone, of which the first is known."""
    name = node.words[0].text
    if not (name.replace("-", "_").isidentifier() or name in ("[", ":")):
        return None
    expand = general.compile()
    builtin = builtins.load(name) if name in builtins.MODULES else None
    call_function, run_program = functions.call_function, dispatch.run_program

    def run(shell: Shell) -> int:
        # `shell.begin`, written out: the call would be a tenth of the command's time.
        shell.current, call = node, shell.call
        call.commands = count = call.commands + 1
        is_due = shell.watched or count > call.max_commands or not count & 15 or not shell.process.alarm
        if is_due and shell.attend():
            return general.carry_on(shell)
        argv = expand(shell)
        trapped = "ERR" in shell.traps
        if name in shell.functions:
            status = call_function(shell, shell.functions[name], argv)
        elif builtin is None:
            status = run_program(shell, argv)
        elif name in call.screened:
            status = shell.process.run_builtin(argv, partial(dispatch.run_builtin, shell, builtin, argv))
        else:
            try:
                status = builtin(shell, argv)
            except (BuiltinError, AssignmentAbort, OSError) as problem:
                status = dispatch.report(shell, argv, problem)
        shell.last_argument = argv[-1]
        shell.status = shell.statuses = status  # `shell.finish`, written out for the same reason
        if status and not shell.tested:
            shell.failed(node, trapped)
        return status

    return run


def _test(node: nodes.SimpleCommand, general: General) -> Action | None:
    from shoal.shell.compiler.comparisons import compile_comparison  # A script with no test starts sooner.

    return compile_comparison(node, general)


def _unset(node: nodes.SimpleCommand, general: General) -> Action | None:
    """`unset 'a[-1]'`, whose operand need be read only once."""
    operand = words.constant_field(node.words[1]) if len(node.words) == 2 else None
    name, _, rest = (operand or "").partition("[")
    index = small_sum(rest[:-1]) if rest.endswith("]") else None
    if index is None or name in SPECIAL_NAMES or operand is None:
        return None

    def run(shell: Shell) -> int:
        if shell.begin(node) or "unset" in shell.functions or "unset" in shell.call.screened:
            return general.carry_on(shell)
        variable = shell.variables.table.get(name)
        if variable is None or variable.flags & ~LARGE != INDEXED or not unset_index(shell, name, variable, index):
            return general.carry_on(shell)
        shell.last_argument = operand
        shell.status = shell.statuses = 0
        return 0

    return run


def _local(node: nodes.SimpleCommand, general: General) -> Action | None:
    from shoal.shell.compiler.local_shortcuts import local_shortcut  # A script with no function starts sooner.

    return local_shortcut(node, general)


_SPECIAL = {"declare": _local, "local": _local, "[": _test, "test": _test, "return": _return, "unset": _unset}
