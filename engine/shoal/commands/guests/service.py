"""What one runtime's guests share."""

from collections.abc import Callable, Iterable
from pathlib import Path


def cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("shoal")


class Guests:
    def __init__(self, python_packages: Iterable[str] = ()) -> None:
        self.on_progress: Callable[[str], None] | None = None

    def programs(self):
        return {}

    def library(self):
        return {}

    def close(self) -> None:
        pass
