"""Non-interactive bash 5.2. A script is compiled once into closures, which take the `Shell` that they run in.

An import inside a function, anywhere in this package, is there to save start-up time. None hides a cycle.
"""

from shoal.kernel import Process
from shoal.shell.loader import Loader
from shoal.shell.state import ShellState
from shoal.shell.toplevel import run_script

__all__ = ["Loader", "ShellState", "bash", "run_script"]


def bash(process: Process, loader: Loader) -> int:
    """Run a bash script."""
    from shoal.shell.invocation import main

    return main(process, loader)
