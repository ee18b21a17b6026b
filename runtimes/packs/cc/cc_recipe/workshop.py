"""Compiles the libraries with zig's clang, which is native and so far quicker than the pack's own."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from recipe.inputs import VENDOR, BuildError, Inputs, run

PACK = Path(__file__).resolve().parent.parent
# The driver, in shoal/commands/cc, gives programs the same.
TARGET = ["--target=wasm32-unknown-unknown", "-matomics", "-mbulk-memory", "-mexception-handling"]
TARGET += ["-mllvm", "-wasm-use-legacy-eh=false", "-mllvm", "-wasm-enable-sjlj"]

# For each file, pairs of a text and what replaces it.
Amendments = Mapping[str, Iterable[tuple[str, str]]]


def amend(folder: Path, amendments: Amendments) -> None:
    for name, changes in amendments.items():
        text = (folder / name).read_text()
        for old, new in changes:
            if old not in text:
                raise BuildError(f"{name} does not hold {old!r}")
            text = text.replace(old, new)
        (folder / name).write_text(text)


class Workshop:
    """`work` is thrown away, and `result` is laid out as /usr/lib/cc is."""

    def __init__(self, inputs: Inputs, work: Path) -> None:
        self.inputs, self.work, self.result = inputs, work, work / "result"
        self._zig = str(inputs["zig"] / "zig")
        self._pool = ThreadPoolExecutor(os.cpu_count())
        self._count = 0
        (self.result / "lib").mkdir(parents=True)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def compile(self, sources: Iterable[Path], *flags: str) -> list[Future[Path]]:
        # Assertions and __FILE__ would otherwise put this machine's paths into the libraries.
        neutral = [f"-ffile-prefix-map={folder}=." for folder in (VENDOR.parent, self.work.parent.parent)]
        started = []
        for source in sources:
            self._count += 1
            output = self.work / f"objects/{self._count}/{source.stem}.o"
            started.append(self._pool.submit(self._compile, source, output, [*TARGET, *neutral, *flags]))
        return started

    def _compile(self, source: Path, output: Path, flags: list[str]) -> Path:
        output.parent.mkdir(parents=True)
        run([self._zig, "clang", "-c", "-nostdinc", "-w", *flags, str(source), "-o", str(output)])
        return output

    def archive(self, name: str, objects: Iterable[Future[Path]]) -> None:
        paths = [str(each.result().relative_to(self.work)) for each in objects]
        run([self._zig, "ar", "qcsD", "--format=gnu", str(self.result / "lib" / name), *paths], cwd=self.work)
