"""Builds the pack into this checkout. It needs what pyproject.toml lists under `build-system`."""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
IN_PLACE = HERE / "shoal_packs/science"
sys.path[:0] = [str(HERE), str(HERE.parents[2] / "vendor")]

if __name__ == "__main__":
    from recipe.inputs import BuildError
    from science_recipe import pack

    try:
        pack.build(IN_PLACE)
    except BuildError as error:
        sys.exit(f"shoal: {error}")
