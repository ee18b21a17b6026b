"""Each runtime beside its native program."""

import shlex
import shutil
import sys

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


@pytest.mark.parametrize("contender", ["shoal", "native", "bashkit (a subset)"])
@pytest.mark.parametrize("work", WORK)
def test_runtime(timed, work, contender):
    argv, target = WORK[work]
    native = sys.executable if argv[0] == "python" else shutil.which(argv[0])
    if native is None:
        pytest.skip(f"the host has no {argv[0]}")
    run, script = (peers.shoal if contender == "shoal" else peers.kit)({}, None), shlex.join(argv)
    function = (lambda: peers.program(native, *argv[1:])) if contender == "native" else (lambda: run(script))
    rounds = 5 if target is None else 100
    timed(work, contender, function, peers.program(native, *argv[1:]), against="native", target=target, rounds=rounds)
