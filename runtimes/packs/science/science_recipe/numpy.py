"""Cross-compiles numpy with its own meson."""

import shlex
import subprocess
import sys
from pathlib import Path

from recipe import side_modules
from recipe.inputs import BuildError

from science_recipe import wide_integers
from science_recipe.workshop import Workshop

_OPTIONS = """allow-noblas=true blas=none lapack=none disable-optimization=true disable-highway=true
    disable-threading=true optimization=2 debug=false b_ndebug=true"""
_MACHINE = """
[properties]
needs_exe_wrapper = true
skip_sanity_check = true
longdouble_format = 'IEEE_QUAD_LE'
[host_machine]
system = 'wasi'
cpu_family = 'wasm32'
cpu = 'wasm32'
endian = 'little'
"""
# meson calls one program both to compile and to link, and gives it the host's Python headers. Ours take their place in
# the list, since numpy has headers of the same names.
_COMPILER = """#!/usr/bin/env bash
if [[ " $* " == *" -shared "* ]]; then
  kept=()
  while (($#)); do
    case $1 in -o) kept+=(-o "$2"); shift;; *.o | *.a) kept+=("$1");; esac
    shift
  done
  exec {link} "${{kept[@]}}"
fi
words=()
for word; do [[ $word == -I/*/include/python3.* ]] && word=-I{headers}; words+=("$word"); done
exec {compile} "${{words[@]}}"
"""


def _cross_file(shop: Workshop) -> Path:
    zig, headers = str(shop.zig / "zig"), shlex.quote(str(shop.python_headers))
    link, neutral = shlex.join([zig, *side_modules.LINK]), f"-ffile-prefix-map={shop.folder.parent.parent}=."
    tools = {"ar": f'#!/bin/sh\nexec {shlex.quote(zig)} ar "$@"\n'}
    for name, command in (("c", ["cc", *side_modules.C]), ("cpp", ["c++", *side_modules.CXX])):
        tools[name] = _COMPILER.format(link=link, headers=headers, compile=shlex.join([zig, *command, neutral]))
    for name, script in tools.items():
        (shop.folder / f"cross-{name}").write_text(script)
        (shop.folder / f"cross-{name}").chmod(0o755)
    binaries = "".join(f"{name} = {str(shop.folder / f'cross-{name}')!r}\n" for name in tools)
    (shop.folder / "wasi.ini").write_text(f"[binaries]\n{binaries}{_MACHINE}")
    return shop.folder / "wasi.ini"


def build(shop: Workshop) -> dict[str, Path]:
    source = shop.source("numpy-source", wide_integers.amend)
    built, meson = source / "build", [sys.executable, "vendored-meson/meson/meson.py"]
    if not (built / "build.ninja").exists():
        print("shoal: numpy: configuring", file=sys.stderr)
        options = [f"-D{option}" for option in _OPTIONS.split()]
        shop.run([*meson, "setup", "--wipe", "build", "--cross-file", _cross_file(shop), *options], source)
    listed = [line.partition(":")[0] for line in shop.run(["ninja", "-t", "targets", "all"], built).splitlines()]
    targets = [name for name in listed if name.startswith("numpy/") and name.endswith(".so") and "_simd" not in name]
    environment = shop.environment | {"NINJA_STATUS": "shoal: numpy: %f of %t: "}
    if subprocess.run(["ninja", *targets], cwd=built, env=environment, stdout=sys.stderr).returncode:
        raise BuildError("numpy did not compile")
    files = {name.partition(".")[0] + side_modules.SUFFIX: built / name for name in targets}
    files["numpy/__config__.py"] = built / "numpy/__config__.py"
    files["numpy/_core/include/numpy/_numpyconfig.h"] = built / "numpy/_core/_numpyconfig.h"
    files["numpy/_core/include/numpy/npy_2_compat.h"] = source / "numpy/_core/include/numpy/npy_2_compat.h"
    return files
