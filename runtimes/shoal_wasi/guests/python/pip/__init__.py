"""What runs pip from Python: `python -m pip`, and an environment's `bin/pip`. The work is the `pip` command's."""

import subprocess
import sys

__version__ = "25.3"


def main(args: list[str] | None = None) -> int:
    sys.stdout.flush()
    return subprocess.call(
        ["/usr/bin/pip", "--python", sys.executable, *(sys.argv[1:] if args is None else args)], close_fds=False
    )
