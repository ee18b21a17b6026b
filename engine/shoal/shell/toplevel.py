"""How a shell starts, and how one that runs a session's call leaves its state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from shoal.kernel import Killed, Process, Stopped
from shoal.shell.interpreter import Particulars, Shell
from shoal.shell.loader import Loader
from shoal.shell.options import DEFAULT_SET, SHOPT_NAMES
from shoal.shell.scripts import run_text
from shoal.shell.state import ShellState
from shoal.shell.subshells import run_to_end
from shoal.shell.variables.specials import NOT_IMPORTED
from shoal.shell.variables.table import EXPORTED, SPECIAL, Variables
from shoal.text.codec import decode, encode

if TYPE_CHECKING:
    from shoal.shell.jobs import Jobs


def run_script(
    process: Process,
    loader: Loader,
    text: str | None,
    state: ShellState,
    env: Mapping[str, str] | None = None,
    name: str = "bash",
    args: Sequence[str] = (),
    jobs: Jobs | None = None,
) -> tuple[int, ShellState, Jobs | None]:
    """Run one call, as `bash -c` would. The state comes back even after a limit or a signal.

    With no `text`, the script is read from stdin.
    `env` holds for this call only, and so shows in the new state's `final_environment` but not in its `environment`.
    `jobs` are those that the last call left, and those that this one leaves come back.
    """
    shell = new_shell(process, loader, state, name)
    if args:
        shell.arguments = list(args)
    if jobs is not None:
        shell.jobs = jobs.taken_over(process)
        shell.settings = shell.settings._replace(last_job=jobs.last)
    variables = shell.variables
    try:
        if state.size:
            variables.inherit_charge(state.size)
        if env:
            for key, value in env.items():
                if key not in NOT_IMPORTED:
                    export(shell, key, value)
        enter_folder(shell)
        if text is None:
            from shoal.shell.script_input import run_stdin

            shell.settings = shell.settings._replace(invocation="s")
            status = run_to_end(shell, run_stdin)
        else:
            script = text if text.isascii() else _encodable(text)
            status = run_to_end(shell, lambda shell: run_text(shell, script, 1, "-c"))
    except (Stopped, Killed) as end:
        status = end.status
    jobs = shell.jobs and shell.jobs.left(shell.settings.last_job)
    if variables.table is state.table and state.final is state.exported and state.started == shell.started:
        if shell.functions is state.functions and shell.aliases is state.aliases and shell.options is state.options:
            if shell.settings.directories is state.directories:
                return status, state, jobs
    final = variables.environment()
    for key in env or ():
        if variables.table.get(key) is not state.table.get(key):
            variables.revert(key, state.table.get(key))
    after = ShellState(variables.table, variables.environment(), state)
    after.final, after.size, after.started = final, variables.size, shell.started
    after.functions, after.aliases, after.directories = shell.functions, shell.aliases, shell.settings.directories
    if shell.options is not state.options:
        after.options = DEFAULT_SET | shell.options & SHOPT_NAMES
    return status, after, jobs


def _encodable(text: str) -> str:
    """The host may pass half of a surrogate pair, which no bytes stand for."""
    try:
        return decode(encode(text))
    except UnicodeEncodeError:
        return decode(text.encode("utf-8", "surrogatepass"))


def new_shell(process: Process, loader: Loader, state: ShellState, name: str) -> Shell:
    shell = Shell(process, loader, Variables(process, state.table, state.exported))
    shell.options, shell.functions, shell.aliases = state.options, state.functions, state.aliases
    shell.settings = Particulars(name, process.pid, process.fds.get(0), state.directories)
    shell.last_argument = name
    shell.started = state.started or state.start_time()
    return shell


def export(shell: Shell, name: str, value: str) -> None:
    """Set and export a global, whatever it was before."""
    variable = shell.variables.own(name, 0, keep_value=False)
    variable.flags = EXPORTED | (variable.flags & SPECIAL)
    shell.variables.store(name, variable, value)


def enter_folder(shell: Shell) -> None:
    """Make PWD name the working folder, keeping a path through symlinks if it still leads there."""
    process = shell.process
    variable = shell.variables.table.get("PWD")
    named = variable.value if variable is not None and isinstance(variable.value, str) else ""
    try:
        physical = process.kernel.filesystem.path_of(process.folder)
    except OSError:
        physical = named or "."
    shell.cwd = physical
    if named != physical:
        inode = process.fs.probe(named) if named.startswith("/") and "/." not in named else None
        if inode is not None and inode.node is process.folder:
            shell.cwd = named.rstrip("/") or "/"
        export(shell, "PWD", shell.cwd)
