"""A seeded sample of the sweep, the faults that it was built to find, and our own regular expressions."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PUMP = runpy.run_path(str(HERE / "pump.py"))
ONE_SCRIPT = """
import json, sys, measure, run, shoal
run.import_everything()
session = run.session_with(shoal.Runtime(limits=measure.LIMITS), sys.argv[1])
(report,) = measure.measure(session, [sys.argv[2]], 0.3)
print(json.dumps([measure.faults(report), report]))
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=HERE, capture_output=True, text=True, timeout=300)


def test_a_sample_of_every_command(runtime):
    runtime.warm()
    done = python("run.py", "--sample", "1")
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


@pytest.mark.parametrize(
    ("shape", "script", "status", "limit"),
    [
        ("word:width", 'awk "BEGIN { printf \\"$x\\" }"', 0, None),
        ("input:words", "numfmt --field=2 < big", 124, "timeout"),
        ("operand:letters", 'cut -c "$x" f', 126, "argument_bytes"),
    ],
)
def test_a_known_fault_is_contained(shape, script, status, limit):
    faults, report = json.loads(python("-c", ONE_SCRIPT, shape, script).stdout)
    assert (faults, report["status"], report["limit"]) == ([], status, limit)


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("re.match('(0*)*1', '0' * 24)", "stall"),
        ("[0 for _ in range(30_000_000) if not 1]", "overrun"),
        ("b'x' * (200 << 20)", "growth"),
        ("1 / 0", "bug"),
    ],
)
def test_the_sweep_sees_each_kind_of_fault(body, fault):
    broken = f"import re, shoal.commands.text.cat as cat\ncat.rev.function = lambda *_: ({body}) and 0 or 0\n"
    faults, report = json.loads(python("-c", broken + ONE_SCRIPT, "word:large", "rev").stdout)
    assert fault in faults or "SIGPROF" in report["bug"]


def test_our_regular_expressions_take_linear_time():
    results = list(PUMP["survey"](["shoal.commands", "shoal.shell", "shoal.text", "shoal_grammar"], 40))
    assert len(results) > 100
    assert [result for result in results if result[2]] == []


@pytest.mark.parametrize(("pattern", "method"), [("%(0*)([0-9]*)d", "match"), ("a+b", "search"), ("(a|aa)*$", "match")])
def test_the_pump_finds_a_slow_one(pattern, method):
    assert PUMP["slow_text"](re.compile(pattern), method)
