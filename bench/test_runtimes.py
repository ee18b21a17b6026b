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


DERIVE = "import hashlib; print(hashlib.pbkdf2_hmac('sha256', b'a', b'b', 600_000).hex())"
WORKERS = """
import multiprocessing, sys
def work(n): return sum(len(str(i * i)) for i in range(n))
if __name__ == "__main__":
    with multiprocessing.Pool(int(sys.argv[1])) as pool: print(pool.map(work, [2_000_000] * 2, 1))
"""


def test_pbkdf2(compare):
    contenders = {
        "shoal": partial(peers.shoal({}, None), shlex.join(["python", "-c", DERIVE])),
        "native": partial(peers.program, sys.executable, "-c", DERIVE),
    }
    compare("pbkdf2, 600,000 rounds", contenders, contenders["native"](), against="native", target=3, rounds=5)


def test_two_workers(compare):
    run = peers.shoal({"work.py": WORKERS}, None)
    contenders = {"shoal": partial(run, "python work.py 2"), "one worker": partial(run, "python work.py 1")}
    work = "Two CPU-bound tasks in a `Pool` of two"
    compare(work, contenders, contenders["one worker"](), against="one worker", target=0.65, rounds=15)
