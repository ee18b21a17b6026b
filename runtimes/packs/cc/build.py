"""Builds the pack into this checkout. It needs what pyproject.toml lists under `build-system`."""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE), str(HERE.parents[2] / "vendor")]

if __name__ == "__main__":
    from cc_recipe import pack
    from recipe.inputs import BuildError

    try:
        pack.build()
    except BuildError as error:
        sys.exit(f"shoal: {error}")
