"""What one runtime's guests share. Until a guest runs, this loads nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from shoal.commands.guests.library import Library
    from shoal.commands.guests.packages import Packages
    from shoal.commands.guests.runner import Runner
    from shoal.kernel import Process, Program
    from shoal.kernel.system import Tree

_SCRIPTS = "/usr/lib/python3.14/site-packages/bin"


def cache_folder() -> Path:
    """Where compiled guests are kept."""
    import os
    from pathlib import Path

    import platformdirs

    return Path(os.environ.get("SHOAL_CACHE_DIR") or platformdirs.user_cache_dir("shoal"))


class Guests:
    """`on_progress` is told of each one-time compile, before it starts."""

    on_progress: Callable[[str], None] | None = None
    packages: Packages | None = None

    def __init__(self, python_packages: Iterable[str] = ()) -> None:
        if isinstance(python_packages, str):
            raise TypeError(f"python_packages must be a list of names, not the string {python_packages!r}")
        if names := list(python_packages):
            from shoal.commands.guests.packages import Packages

            self.packages = Packages(names)
        # Filled with `setdefault`, so that threads which race to make one agree on it without a lock.
        self._libraries: dict[None, Library] = {}
        self._runners: dict[None, Runner] = {}

    def programs(self) -> dict[str, Program]:
        """The console scripts of `python_packages`."""
        names = self.packages.scripts() if self.packages else ()
        return {name: partial(self._run_script, name) for name in names if name not in ("pip", "pip3")}

    def library(self) -> Tree:
        return self._library().tree()

    def warm(self, progress: Callable[[str], None] | None = None) -> None:
        """Compile every guest now."""
        previous, self.on_progress = self.on_progress, progress or self.on_progress
        try:
            self._runner().warm()
        finally:
            self.on_progress = previous

    def close(self) -> None:
        if runner := self._runners.pop(None, None):
            runner.close()

    def run(self, process: Process, name: str) -> int:
        return self._runner_for(process).run(process, name)

    def run_wasm(self, process: Process, wasm: bytes) -> int:
        return self._runner_for(process).run_wasm(process, wasm)

    def _run_script(self, name: str, process: Process) -> int:
        process.argv = ["python3", "-P", f"{_SCRIPTS}/{name}", *process.argv[1:]]
        return self.run(process, "python")

    def _library(self) -> Library:
        if not self._libraries:
            from shoal.commands.guests.library import Library

            self._libraries.setdefault(None, Library(self.packages.files if self.packages else dict))
        return self._libraries[None]

    def _runner(self) -> Runner:
        if runner := self._runners.get(None):
            return runner
        from shoal.commands.guests.runner import Runner

        return self._runners.setdefault(None, Runner(cache_folder(), self._library(), self._report))

    def _runner_for(self, process: Process) -> Runner:
        if runner := self._runners.get(None):
            return runner
        with process.call.clock_stopped():
            return self._runner()

    def _report(self, step: str) -> None:
        if self.on_progress is not None:
            self.on_progress(step)
