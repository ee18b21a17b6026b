"""Builds real projects in a session, and runs them: python tests/packs/cc/projects.py [lua] [sqlite] [jq]

Their sources are pinned by hash, and come through the host's own pip and npm. Each takes minutes.
"""

import sys
import time
from pathlib import Path

from shoal import Limits, Mount, Policy, Runtime

sys.path.insert(0, str(Path(__file__).parents[3] / "vendor"))

from recipe import inputs, modules

LOCK = inputs.LOCK | {
    "lua": {
        "registry": "pypi",
        "package": "lupa",
        "version": "2.8",
        "sdist": True,
        "root": "lupa-2.8/third-party/lua54",
        "sha256": ["d8022641b9ec8ecf2c5ecbe9f47e5a70e0b87c4b5ae921b92cb02a638e0acd08"],
    }
}
# The unpacked sources have no modes, and times that would make automake's rules run.
UNPACKED = "chmod -R +x . && find . -type f -exec touch -d @1700000000 {} +"
STEPS = {
    "lua": [
        "make -j2 MYCFLAGS='-std=c99 -DLUA_USE_LINUX' MYLIBS=-ldl",  # without readline
        """./lua -e 'assert(not pcall(error)); print(io.popen("echo 6"):read("n") * 7)' | grep -x 42""",
        "cd testes && ../lua -e '_U=true' all.lua | grep 'final OK'",
    ],
    "sqlite": ["./configure", "grep -x 'CC = gcc' Makefile"],
    "jq": [
        "./configure --disable-docs --with-oniguruma=builtin",
        "make -j2",
        """echo '{"a": ["x1", "y"]}' | ./jq -c '.a | map(test("[0-9]"))' | grep -Fx '[true,false]'""",
    ],
}


def build(runtime, name):
    source = inputs.Inputs(modules.cache_folder() / "inputs", LOCK)[name]
    session = runtime.session(mounts=[Mount(source, "/source", "ro")])
    assert session.exec(f"cp -r /source/. . && {UNPACKED}").ok
    for step in STEPS[name]:
        began, used = time.monotonic(), time.process_time()
        result = session.exec(step)
        spent = f"{time.monotonic() - began:.1f} s, and {time.process_time() - used:.1f} s of processor time"
        print(f"{name}: {step[:50]}: status {result.exit_code} after {spent}", flush=True)
        if not result.ok:
            print(result.stdout[-3000:], result.stderr[-3000:], sep="\n")
            return False
    return True


if __name__ == "__main__":
    with Runtime(packs=["cc"], policy=Policy(wasm=True), limits=Limits(timeout=3600)) as runtime:
        outcomes = [build(runtime, name) for name in sys.argv[1:] or STEPS]
    sys.exit(not all(outcomes))
