"""The steps that each package's recipe uses. Each leaves a file, so a build that was stopped goes on from there."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from recipe import python, side_modules
from recipe.inputs import BuildError, Inputs, run

_CONFIGURED = re.compile(
    r"(HAVE|SIZEOF|ALIGNOF|DOUBLE_IS|WITH|USE|ENABLE|Py|PY_COERCE|PY_SUPPORT|STDC|PTHREAD|_[A-Z])\w*"
)


def edit(path: Path, old: str, new: str, times: int = 1) -> None:
    """Amend a source. It fails if the text is not there just so many times, as it would not be in another release."""
    text = path.read_text()
    if text.count(old) != times:
        raise BuildError(f"{path.name} has {old!r} {text.count(old)} times, and the recipe expects {times}")
    path.write_text(text.replace(old, new))


class Workshop:
    """One package's working folder."""

    def __init__(self, name: str, inputs: Inputs, folder: Path, pool: ThreadPoolExecutor) -> None:
        self.name, self.inputs, self.folder, self._pool = name, inputs, folder, pool
        self.zig = inputs["zig"]
        caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(folder.parent / "zig"))
        tools = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
        self.environment = os.environ | caches | {"PATH": tools}
        self._started, self._finished = 0, count(1)
        folder.mkdir(parents=True, exist_ok=True)

    def run(self, command: Sequence[str | Path], folder: Path | None = None) -> str:
        return run([str(word) for word in command], env=self.environment, cwd=folder or self.folder)

    def once(self, name: str, make: Callable[[Path], object]) -> Path:
        """`make` fills a path, which gets this name only when it is whole."""
        result, partial = self.folder / name, self.folder / f"partial-{name}"
        if not result.exists():
            shutil.rmtree(partial, ignore_errors=True)
            make(partial)
            partial.rename(result)
        return result

    def source(self, name: str, amend: Callable[[Path], object]) -> Path:
        """A copy of an input, with our amendments."""
        return self.once(name, lambda copy: amend(shutil.copytree(self.inputs[name], copy)))

    def start(self, label: str, work: Callable[[], Path]) -> Future[Path]:
        def report() -> Path:
            result = work()
            print(f"shoal: {self.name}: {next(self._finished)} of {self._started}: {label}", file=sys.stderr)
            return result

        self._started += 1
        return self._pool.submit(report)

    def compile_now(self, source: Path, flags: Sequence[str]) -> Path:
        tool, usual = ("cc", side_modules.C) if source.suffix == ".c" else ("c++", side_modules.CXX)
        neutral = f"-ffile-prefix-map={self.folder.parent.parent}=."
        command = [self.zig / "zig", tool, *usual, "-O2", "-w", "-fvisibility=hidden", neutral, *flags, "-c", source]
        name = f"{source.stem}-{hashlib.sha256(repr(command).encode()).hexdigest()[:12]}.o"
        return self.once(name, lambda output: self.run([*command, "-o", output]))

    def compile(self, sources: Iterable[Path], *flags: str) -> list[Future[Path]]:
        return [self.start(each.name, lambda each=each: self.compile_now(each, flags)) for each in sources]  # type: ignore[misc]

    def link(self, modules: dict[str, list[Future[Path]]]) -> dict[str, Path]:
        """From each module's path, with no suffix, and its objects; to the files of the pack."""
        linked = {}
        for name, objects in modules.items():
            output = linked[name + side_modules.SUFFIX] = self.folder / f"{name.replace('/', '.')}.so"
            self.run(side_modules.link_command(self.zig, [each.result() for each in objects], output))
        return linked

    @cached_property
    def python_headers(self) -> Path:
        """With the pyconfig.h that libpython was built with, from the record in its standard library."""

        def configure(headers: Path) -> None:
            record: dict[str, Any] = {}
            exec(python.standard_library(self.inputs)["_sysconfigdata__wasi_wasm32-wasi.py"], record)
            chosen = {name: value for name, value in record["build_time_vars"].items() if _CONFIGURED.fullmatch(name)}
            lines = [f"#define {name} {value}\n" for name, value in chosen.items() if value and isinstance(value, int)]
            (headers / "pyconfig.h").write_text(
                "".join(["#pragma once\n#undef _GNU_SOURCE\n#define _GNU_SOURCE 1\n", *lines])
            )

        return self.source("python-headers", configure)
