"""Runs traps. A shell's `traps` maps "EXIT", "ERR", "DEBUG", "RETURN" or a name such as "SIGINT" to its text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shoal.shell.control import ExitShell, Jump
from shoal.shell.scripts import run_text
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.shell.interpreter import Located, Shell

_LABELS = {"EXIT": "exit trap", "ERR": "error trap", "DEBUG": "debug trap", "RETURN": "return trap"}


def inheritable(shell: Shell) -> tuple[str, ...]:
    """The traps that a function or subshell takes over."""
    return (("ERR",) if "errtrace" in shell.options else ()) + (
        ("DEBUG", "RETURN") if "functrace" in shell.options else ()
    )


def inherit_traps(parent: Shell, child: Shell) -> None:
    kept = inheritable(parent)
    child.traps = {name: text for name, text in parent.traps.items() if name in kept or (not text and name[0] == "S")}
    child.running_traps = tuple(running for running in parent.running_traps if running[0] in kept)
    child.trapped = parent.trapped
    child.review()


def run_trap(shell: Shell, name: str) -> int:
    """Give the trap's own status, leaving `$?` as it was."""
    text = shell.traps.get(name)
    if not text or (name in _LABELS and any(running == name for running, _ in shell.running_traps)):
        return 0
    saved = (shell.status, shell.statuses, shell.current, shell.last_argument, shell.trapped, shell.running_traps)
    line = shell.current.line if name in ("ERR", "DEBUG", "RETURN") else 1
    shell.trapped = shell.trapped or shell.current
    shell.running_traps += ((name, shell.status),)
    try:
        return shell.nest(lambda shell: run_text(shell, text, line, _LABELS.get(name, "trap")))
    finally:
        shell.status, shell.statuses, shell.current, shell.last_argument, shell.trapped, shell.running_traps = saved


def run_error_trap(shell: Shell, node: Located) -> None:
    """After a function, `$LINENO` is the line of the call but `$BASH_COMMAND` is the last command inside it."""
    trapped = shell.trapped
    shell.trapped = trapped or (shell.current if isinstance(node, nodes.SimpleCommand) else node)
    shell.current = node
    try:
        run_trap(shell, "ERR")
    finally:
        shell.trapped = trapped


def run_debug_trap(shell: Shell) -> None:
    refused = run_trap(shell, "DEBUG") != 0
    shell.skipping = refused and "extdebug" in shell.options and isinstance(shell.current, nodes.SimpleCommand)


def run_exit_trap(shell: Shell, status: int) -> int:
    shell.status = status
    shell.tested = shell.loops = 0
    try:
        run_trap(shell, "EXIT")
    except ExitShell as end:
        return end.status
    except Jump:
        pass
    finally:
        shell.traps = {name: text for name, text in shell.traps.items() if name != "EXIT"}
    return status


def command_text(node: Located) -> str:
    """For `$BASH_COMMAND`."""
    from shoal_grammar.printer import head_text, unparse

    if isinstance(node, (nodes.For, nodes.Case)):
        return head_text(node)
    if isinstance(node, nodes.ArithmeticFor):
        return f"(({node.condition.text.lstrip()}))"
    return unparse(node) if isinstance(node, nodes.Command) else ""
