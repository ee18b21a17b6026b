"""`python -m pip`."""

import os
import sys

from pip import main


def _is_installed() -> bool:
    """An environment has pip only if it was made with it, or sees the system's packages."""
    folders = [folder for folder in sys.path if folder.endswith("/site-packages") and os.path.isdir(folder)]
    return sys.prefix == sys.base_prefix or any(
        folder.startswith("/usr/lib/") or any(name.startswith("pip-") for name in os.listdir(folder))
        for folder in folders
    )


sys.exit(main() if _is_installed() else f"{sys.executable}: No module named pip")
