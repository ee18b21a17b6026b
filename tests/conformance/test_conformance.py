"""Scripts with the stdout and status that the real tools gave. The list of known failures may only shrink.

The suites in cases/ are model-written for this project. Those of other projects are read from beside the checkout.
"""

import json
from pathlib import Path

import pytest

from shoal import Policy, Runtime
from shoal.commands.guests.packs import find_packs, how_to_get

HERE = Path(__file__).parent
OTHERS = HERE.parents[2] / "shared" / "conformance"
ENV = {"HOME": "/home/user", "LC_ALL": "C.UTF-8", "TZ": "UTC", "TMP": "/tmp", "SH": "bash"}
PACKS = ("cc", "science")  # each is needed by the group of its name


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def groups():
    for path in sorted(HERE.glob("cases/*.jsonl")):
        cases = read(path)
        for group in sorted({case["group"] for case in cases}):
            yield pytest.param(path.stem, [case for case in cases if case["group"] == group], id=f"{path.stem}-{group}")


def passes(runtime, case):
    with runtime.session(env=ENV, policy=Policy(wasm=True)) as session:
        result = session.exec(case["script"], timeout=120)
    stdout = result.stdout_bytes.decode("utf-8", "surrogateescape")
    return (stdout, result.exit_code) == (case["stdout"], case["status"])


def check(runtime, suite, cases):
    lines = (HERE / "known_failures.txt").read_text().splitlines()
    known = {line.split()[1] for line in lines if line.startswith(suite + " ")} & {case["name"] for case in cases}
    failing = {case["name"] for case in cases if not passes(runtime, case)}
    assert sorted(failing - known) == [], "these have begun to fail"
    assert sorted(known - failing) == [], "these pass now: take them out of known_failures.txt"


@pytest.mark.parametrize(("suite", "cases"), list(groups()))
def test_our_suites(runtime, suite, cases):
    group = cases[0]["group"]
    if group not in PACKS:
        check(runtime, suite, cases)
    elif group not in find_packs(None):
        pytest.skip(how_to_get(group))
    else:
        with Runtime(packs=[group]) as with_pack:
            check(with_pack, suite, cases)


@pytest.mark.skipif(not OTHERS.is_dir(), reason="these suites are not beside this checkout")
@pytest.mark.parametrize("suite", ["oils", "awk"])
def test_the_suites_of_other_projects(runtime, suite):
    check(runtime, suite, read(OTHERS / f"{suite}.jsonl"))
