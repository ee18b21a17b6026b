"""The build hook that puts the pack into a wheel."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path[:0] = [str(Path(__file__).parent), str(Path(__file__).parents[3] / "vendor")]

from cc_recipe import pack  # noqa: E402


class PackHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        pack.build()
        build_data["force_include"][str(pack.IN_PLACE)] = "shoal_packs/cc"
