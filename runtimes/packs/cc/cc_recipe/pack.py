"""Builds each library, unless a build from the same recipe is in the cache, and puts the pack together."""

import contextlib
import fcntl
import hashlib
import json
import shutil
import sys
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path

from recipe import inputs, modules
from recipe.compiler import GLUE
from recipe.inputs import Inputs

from cc_recipe import libc, libcxx, llvm
from cc_recipe.workshop import PACK, Workshop

IN_PLACE = PACK / "shoal_packs/cc"
LOCK = inputs.LOCK | tomllib.loads((PACK / "lock.toml").read_text())
_ABILITY = (
    "gcc and g++ are clang, with musl and libc++. They build 32-bit WebAssembly: long and pointers have 4 bytes, so use"
    " long long or int64_t. No fork (use posix_spawn, system or popen), shared libraries or assembly."
)
_GLUE = ("libc/dates.c", "libc/errors.c", "libc/include/shoal.h", "support/jumps.c")


def _digest(paths: Iterable[Path]) -> str:
    pins = [LOCK[name] for name in ("zig", "musl", "dlmalloc")]
    files = [(path.name, path.read_bytes()) for path in sorted(paths) if path.is_file()]
    return hashlib.sha256(repr([pins, files]).encode()).hexdigest()[:20]


def _part(name: str, sources: Inputs, recipe: Iterable[Path], build: Callable[[Workshop], None]) -> Path:
    cache, steps = modules.cache_folder(), [PACK / f"cc_recipe/{each}.py" for each in (name, "workshop")]
    label = f"cc-{name}-{_digest([*steps, *recipe])}"
    if not (result := cache / "modules" / label).exists():
        print(f"shoal: building {name}", file=sys.stderr)
        shutil.rmtree(work := cache / "work" / label, ignore_errors=True)
        with contextlib.closing(Workshop(sources, work)) as shop:
            build(shop)
        shop.result.rename(result)
        shutil.rmtree(work)
    return result


def build(target: Path = IN_PLACE) -> None:
    """Fill a folder with the pack."""
    cache = modules.cache_folder()
    (cache / "modules").mkdir(parents=True, exist_ok=True, mode=0o700)
    sources = Inputs(cache / "inputs", LOCK)
    with (cache / "cc.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        ours = [*PACK.glob("libc/*/*"), *PACK.glob("include/*/*"), *(GLUE / name for name in _GLUE)]
        c = _part("libc", sources, ours, libc.build)
        headers = [path for path in c.glob("include/**/*") if path.name != "stdc++.h"]
        cxx = _part(
            "libcxx", sources, [*headers, *PACK.glob("libcxx/*")], lambda shop: libcxx.build(shop, c / "include")
        )
        shutil.rmtree(target, ignore_errors=True)
        for part in (c, cxx):
            shutil.copytree(part, target / "lib", dirs_exist_ok=True)
        tool = llvm.install(sources["llvm"], target)
        licences = {
            "llvm": sources["zig"] / "lib/libcxx/LICENSE.TXT",
            "musl": sources["musl"] / "musl/COPYRIGHT",
            "wasi-libc": sources["musl"] / "wasi/LICENSE-MIT",
        }
    (target / "licences").mkdir()
    for name, path in licences.items():
        shutil.copy(path, target / f"licences/{name}.txt")
    shutil.copy(PACK / "NOTICE.md", target)
    (target / "pack.json").write_text(json.dumps({"format": 1, "ability": _ABILITY, "tool": tool}, indent=1))
