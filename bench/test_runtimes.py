"""Each runtime beside its native program."""

import shlex
import shutil
import sys
from functools import partial

import peers
import pytest

BUSY = "print(sum(len(str(n * n)) for n in range(1_000_000)))"
WORK = {
    "`python -c 'print(1)'`": (["python", "-c", "print(1)"], 0.2),
    "`python -c` that imports json, csv and re": (
        ["python", "-c", "import json, csv, re; print(json.dumps([1]))"],
        0.1,
    ),
    "A `sqlite3` one-liner": (["sqlite3", ":memory:", "select 6 * 7"], 0.5),
    "A `js` one-liner": (["node", "-e", "console.log([1, 2].map(n => n * 2).join())"], 0.5),
    "A `jq` one-liner": (["jq", "-nc", "[1, 2] | map(. * 2)"], 0.5),
    "A CPU-bound Python job": (["python", "-c", BUSY], None),
}


@pytest.mark.parametrize("work", WORK)
def test_runtime(compare, work):
    argv, target = WORK[work]
    native = sys.executable if argv[0] == "python" else shutil.which(argv[0])
    if native is None:
        pytest.skip(f"the host has no {argv[0]}")
    contenders = {
        "shoal": partial(peers.shoal({}, None), shlex.join(argv)),
        "native": partial(peers.program, native, *argv[1:]),
        "bashkit (a subset)": partial(peers.kit({}, None), shlex.join(argv)),
    }
    rounds, batch = (5, 1) if target is None else (11, 10)
    compare(work, contenders, contenders["native"](), against="native", target=target, rounds=rounds, batch=batch)
