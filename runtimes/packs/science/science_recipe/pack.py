"""Builds each part of the pack, unless a build from the same recipe is in the cache, and puts the parts together."""

import csv
import fcntl
import hashlib
import json
import os
import shutil
import tomllib
from base64 import urlsafe_b64encode
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from recipe import inputs, modules, side_modules
from recipe.inputs import Inputs

from science_recipe import narrow_places, numpy, pandas, pictures
from science_recipe.workshop import Workshop

RECIPE = Path(__file__).parent
IN_PLACE = RECIPE.parent / "shoal_packs/science"
LOCK = inputs.LOCK | tomllib.loads((RECIPE.parent / "lock.toml").read_text())
_PARTS = {
    "numpy": ("numpy.py wide_integers.py positions.h", "numpy-source"),
    "pandas": ("pandas.py", "numpy pandas-source"),
    "pictures": (
        "pictures.py",
        "pillow-source matplotlib-source kiwisolver-source pybind11 cppy jpeg-and-zlib freetype qhull",
    ),
}
_NATIVE = (".so", ".a", ".dylib")


def _recipe_hash(files: str, pins: str) -> str:
    chosen = [LOCK[name] for name in ("zig", "cpython", "python-headers", *pins.split())]
    paths = [Path(side_modules.__file__), *(RECIPE / name for name in ("workshop.py", *files.split()))]
    return hashlib.sha256(repr([chosen, *(path.read_bytes() for path in paths)]).encode()).hexdigest()[:20]


def _part(name: str, sources: Inputs, build: Callable[[Workshop], dict[str, Path]]) -> Path:
    """A folder of what it built, laid out as the pack is. Its working folder is kept until then."""
    cache, label = modules.cache_folder(), f"science-{name}-{_recipe_hash(*_PARTS[name])}"
    if not (result := cache / "modules" / label).exists():
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            shop = Workshop(name, sources, cache / "work" / label, pool)
            try:
                files = build(shop)
            finally:
                pool.shutdown(cancel_futures=True)
        for path, built in files.items():
            target = Path(os.path.normpath(shop.folder / "result/site-packages" / path))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(built, target)
        (shop.folder / "result").rename(result)
        shutil.rmtree(shop.folder)
    return result


def _numpy_headers(shop: Workshop, built: Path) -> Path:
    def gather(headers: Path) -> None:
        for folder in (shop.inputs["numpy"], built / "site-packages"):
            shutil.copytree(folder / "numpy/_core/include", headers, dirs_exist_ok=True)

    return shop.once("numpy-headers", gather)


def build(target: Path = IN_PLACE) -> None:
    """Fill a folder with the pack."""
    cache = modules.cache_folder()
    (cache / "modules").mkdir(parents=True, exist_ok=True, mode=0o700)
    sources = Inputs(cache / "inputs", LOCK)
    with (cache / "science.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        arrays = _part("numpy", sources, numpy.build)
        frames = _part("pandas", sources, lambda shop: pandas.build(shop, _numpy_headers(shop, arrays)))
        parts = [arrays, frames, _part("pictures", sources, pictures.build)]
        shutil.rmtree(target, ignore_errors=True)
        site = target / "site-packages"
        wheels = {name: sources[name] for name, pin in LOCK.items() if pin.get("ship")}
    for name, wheel in wheels.items():
        for_linux = "linux" in LOCK[name]["platform"]
        ignored = shutil.ignore_patterns("*.libs", "*.data", *(f"*{suffix}" for suffix in _NATIVE if for_linux))
        shutil.copytree(wheel, site, ignore=ignored, dirs_exist_ok=True)
    for part in parts:
        shutil.copytree(part, target, dirs_exist_ok=True)
    narrow_places.amend(site)
    for info in site.glob("*.dist-info"):
        _rewrite_record(site, info)
    shutil.copy(RECIPE.parent / "NOTICE.md", target)
    (target / "pack.json").write_text(json.dumps(_manifest(site), indent=1))


def _rewrite_record(site: Path, info: Path) -> None:
    """It lists the files that are here, so that pip can copy the package into a virtual environment."""
    with (info / "RECORD").open(newline="") as record:
        tops = sorted({row[0].partition("/")[0] for row in csv.reader(record)})
    paths = [path for top in tops for path in (site / top, *sorted((site / top).rglob("*"))) if path.is_file()]
    rows = [[path.relative_to(site), f"sha256={_digest(path)}", path.stat().st_size] for path in paths]
    with (info / "RECORD").open("w", newline="") as record:
        csv.writer(record).writerows([row[0], "", ""] if site / str(row[0]) == info / "RECORD" else row for row in rows)


def _digest(path: Path) -> str:
    return urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).decode().rstrip("=")


def _manifest(site: Path) -> dict[str, object]:
    extensions = {
        str(path.relative_to(site)): hashlib.sha256(path.read_bytes()).hexdigest() for path in site.rglob("*.so")
    }
    records = b"".join(path.read_bytes() for path in sorted(site.glob("*.dist-info/RECORD")))
    return {
        "format": 1,
        "content": hashlib.sha256(
            records
        ).hexdigest(),  # so that no warm image outlives the files that it was made from
        "ability": "Python has numpy, pandas, matplotlib (save figures to files), Pillow and pydantic, but no scipy.",
        "extensions": dict(sorted(extensions.items())),
        "images": {"pandas": "numpy numpy.random pandas", "numpy": "numpy numpy.random"},
    }
