"""The life of a shell or subshell, from its first command to its EXIT trap."""

from __future__ import annotations

from shoal.kernel import Killed
from shoal.shell.control import Jump
from shoal.shell.interpreter import Action, Shell
from shoal.shell.traps import run_exit_trap


def run_to_end(shell: Shell, body: Action) -> int:
    """Run all that a shell is to run, and give its exit status."""
    try:
        shell.status = status = body(shell)
        if shell.process.caught:
            shell.process.handle_signals()
    except Jump as jump:
        status = jump.status
    except RecursionError:
        shell.complain("commands or expressions are nested too deeply")
        status = 2
    except Killed as killed:
        if "EXIT" in shell.traps and not shell.process.fatal:
            run_exit_trap(shell, killed.status)
        raise
    return run_exit_trap(shell, status) if "EXIT" in shell.traps else status


def perform(child: Shell, body: Action) -> int:
    """Run a subshell on this thread."""
    return child.process.perform(lambda process: run_to_end(child, body))


def start(parent: Shell, child: Shell, body: Action) -> None:
    """Run a subshell alongside its parent."""
    parent.variables.disown()
    child.process.start(lambda process: run_to_end(child, body))
    parent.settings = parent.settings._replace(last_job=child.process.pid)
