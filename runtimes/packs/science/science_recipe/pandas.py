"""Compiles pandas with Cython, for a numpy whose `intp` has 64 bits in Python."""

import shutil
import sys
from concurrent.futures import Future
from pathlib import Path

from science_recipe.workshop import Workshop, edit

_SHARED = "pandas._libs._cyutility"
_TOKENIZER = ["src/parser/fast_float_wrappers.cpp", "src/parser/tokenizer.cpp"]
_DEFINITIONS = ["-DNPY_NO_DEPRECATED_API=0", "-DNPY_TARGET_VERSION=NPY_1_21_API_VERSION", "-DCYTHON_USE_TYPE_SPECS=1"]


def _amend(shop: Workshop, source: Path) -> None:
    libs = source / "pandas/_libs"
    for path in [*libs.glob("*.pyx"), *libs.glob("*.pxi.in")]:
        path.write_text(path.read_text().replace("NPY_INTP", "NPY_LONGLONG"))
    for template in libs.glob("*.pxi.in"):
        shop.run([sys.executable, "generate_pxi.py", template, "-o", libs], source)
    (libs / "pandas_simd_config.h").write_text("#define PANDAS_HAVE_SCALAR 1\n")

    declarations = source / "declarations/numpy"
    declarations.mkdir(parents=True)
    for path in (shop.inputs["numpy"] / "numpy").glob("*.pxd"):
        shutil.copy(path, declarations)
    edit(declarations / "__init__.cython-30.pxd", "npy_intp       intp_t", "npy_int64 intp_t")
    edit(declarations / "__init__.cython-30.pxd", "npy_uintp      uintp_t", "npy_uint64 uintp_t")


def build(shop: Workshop, numpy_headers: Path) -> dict[str, Path]:
    source = shop.source("pandas-source", lambda copy: _amend(shop, copy))
    libs = source / "pandas/_libs"
    includes = [
        libs,
        libs / "include",
        numpy_headers,
        shop.python_headers,
        *source.glob("subprojects/fast_float-*/include"),
    ]
    flags = [*_DEFINITIONS, "-fno-strict-overflow", *(f"-I{folder}" for folder in includes)]

    def plain(*patterns: str) -> list[Future[Path]]:
        return shop.compile([path for pattern in patterns for path in sorted(libs.glob(pattern))], *flags)

    def translated(name: str) -> Future[Path]:
        suffix, language = (".cpp", ["--cplus"]) if name == "window/aggregations" else (".c", [])

        def translate(output: Path) -> None:
            cython = [sys.executable, "-m", "cython", "-3", *language]
            if name == "_cyutility":
                shop.run([*cython, "--generate-shared=pandas/_libs/_cyutility.c"], source)
                (libs / "_cyutility.c").rename(output)
                return
            options = ["-I", "declarations", "-I", "pandas/_libs", "-X", "always_allow_keywords=true"]
            shop.run([*cython, *options, f"--shared={_SHARED}", f"pandas/_libs/{name}.pyx", "-o", output], source)

        return shop.start(name, lambda: shop.compile_now(shop.once(name.replace("/", "_") + suffix, translate), flags))

    tokenizer, reading = plain(*_TOKENIZER), plain("src/parser/io.c")
    modules = {
        "pandas_parser": [*plain("src/parser/pd_parser.c"), *reading, *tokenizer],
        "pandas_datetime": plain("src/vendored/numpy/datetime/*.c", "src/datetime/*.c"),
        "_ujson": plain("src/vendored/ujson/*/*.c"),
    }
    more = {
        "algos": shop.compile([libs / "simd/moments_scalar.cpp"], "-std=c++20", *flags),
        "parsers": reading + tokenizer,
    }
    more |= {"lib": tokenizer, "tslibs/parsing": tokenizer}
    for name in [*(str(path.relative_to(libs).with_suffix("")) for path in sorted(libs.rglob("*.pyx"))), "_cyutility"]:
        modules[name] = [translated(name), *more.get(name, [])]
    files = shop.link({f"pandas/_libs/{name}": objects for name, objects in modules.items()})

    masked = files["pandas/core/arrays/masked.py"] = shop.folder / "masked.py"
    shutil.copy(source / "pandas/core/arrays/masked.py", masked)
    edit(masked, "is_platform_windows() or not IS64", "False")  # the type of an empty sum
    return files
