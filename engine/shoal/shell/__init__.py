"""Non-interactive bash 5.2. A script is compiled once into closures, which take the `Shell` that they run in."""

from shoal.shell.loader import Loader
from shoal.shell.state import ShellState
from shoal.shell.toplevel import bash, run_script

__all__ = ["Loader", "ShellState", "bash", "run_script"]
