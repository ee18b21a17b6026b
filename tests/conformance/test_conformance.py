"""The recorded suites in ../shared/conformance. The list of known failures may only shrink."""

import json
from pathlib import Path

import pytest

SUITES = Path(__file__).parents[3] / "shared" / "conformance"
ENV = {"HOME": "/home/user", "LC_ALL": "C.UTF-8", "TZ": "UTC", "TMP": "/tmp", "SH": "bash"}


def known_failures(suite):
    lines = Path(__file__).with_name("known_failures.txt").read_text().splitlines()
    return {line.split()[1] for line in lines if line.startswith(suite + " ")}


def passes(runtime, case):
    with runtime.session(env=ENV) as session:
        result = session.exec(case["script"], timeout=20)
    return (result.stdout_bytes.decode("utf-8", "surrogateescape"), result.exit_code) == (
        case["stdout"],
        case["status"],
    )


@pytest.mark.skipif(not SUITES.is_dir(), reason="the recorded suites are not beside this checkout")
@pytest.mark.parametrize("suite", ["syntax", "oils", "agent", "awk"])
def test_suite(runtime, suite):
    cases = map(json.loads, (SUITES / f"{suite}.jsonl").read_text().splitlines())
    failing = {case["name"] for case in cases if not passes(runtime, case)}
    known = known_failures(suite)
    assert sorted(failing - known) == [], "these have begun to fail"
    assert sorted(known - failing) == [], "these pass now: take them out of known_failures.txt"
