"""Builds libc++, libc++abi and the unwinder as one library, with exceptions and threads."""

import shutil
from pathlib import Path

from cc_recipe.workshop import PACK, Workshop

_ON = """THREADS THREAD_API_PTHREAD MONOTONIC_CLOCK TERMINAL MUSL_LIBC FILESYSTEM RANDOM_DEVICE LOCALIZATION UNICODE
    WIDE_CHARACTERS"""
_OFF = "THREAD_API_EXTERNAL THREAD_API_WIN32 THREAD_API_C11 VENDOR_AVAILABILITY_ANNOTATIONS TIME_ZONE_DATABASE"
_SETTINGS = {
    **{f"HAS_{name}": "1" for name in _ON.split()},
    **{f"HAS_{name}": "0" for name in _OFF.split()},
    **dict.fromkeys(("ABI_FORCE_ITANIUM", "ABI_FORCE_MICROSOFT", "INSTRUMENTED_WITH_ASAN"), "0"),
    "ABI_VERSION": "1",
    "ABI_NAMESPACE": "__1",
    "PSTL_BACKEND_SERIAL": "",
    "HARDENING_MODE_DEFAULT": "_LIBCPP_HARDENING_MODE_NONE",
}
# libc++abi has `new`, and compiler-rt the arithmetic.
_LEFT_OUT = ("new", "int128_builtins", "cxa_noexception")
_FOLDERS = ("libcxx/src", "libcxx/src/filesystem", "libcxx/src/ryu")


def build(shop: Workshop, c_headers: Path) -> None:
    sources, headers = shop.inputs["zig"] / "lib", shop.result / "include/c++/v1"
    shutil.copytree(sources / "libcxx/include", headers, ignore=shutil.ignore_patterns("__cxx03"))
    shutil.copytree(sources / "libcxxabi/include", headers, dirs_exist_ok=True)
    settings = "".join(f"#define _LIBCPP_{name} {value}\n" for name, value in _SETTINGS.items())
    (headers / "__config_site").write_text(f"#pragma once\n{settings}")
    # zig gives the settings on the command line, and so has taken this line out.
    (headers / "__config").write_text("#include <__config_site>\n" + (headers / "__config").read_text())

    folders = [headers, sources / "libcxx/src", sources / "libcxx/libc", sources / "libunwind/include"]
    flags = ["-O2", "-DNDEBUG", "-D_GNU_SOURCE", "-D__unix__", "-fwasm-exceptions"]
    c_folders = [f"-isystem{folder}" for folder in (c_headers, sources / "include")]
    unwinder = [sources / "libunwind/src/Unwind-wasm.c"]
    objects = shop.compile(
        unwinder,
        *flags,
        f"-I{folders[-1]}",
        *c_folders,
        "-D_LIBUNWIND_HIDE_SYMBOLS",
        "-D__WASM_EXCEPTIONS__",
        "-fdeclspec",
    )
    flags += ["-std=c++23", "-D_LIBCPP_BUILDING_LIBRARY", "-DLIBC_NAMESPACE=__llvm_libc_common_utils"]
    flags += [*(f"-isystem{folder}" for folder in folders), *c_folders]

    def of(*names: str) -> list[Path]:
        return [path for name in names for path in sorted((sources / name).glob("*.cpp")) if path.stem not in _LEFT_OUT]

    objects += shop.compile(
        [*of(*_FOLDERS), *sorted(PACK.glob("libcxx/*.cpp"))],
        *flags,
        "-DLIBCXX_BUILDING_LIBCXXABI",
        "-D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES",
    )
    # The demangler would double the size of a small program, only to name the type of an exception that nothing caught.
    objects += shop.compile(
        of("libcxxabi/src"), *flags, "-D_LIBCXXABI_BUILDING_LIBRARY", "-DLIBCXXABI_NON_DEMANGLING_TERMINATE"
    )
    shop.archive("libc++.a", objects)
