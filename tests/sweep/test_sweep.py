"""A seeded sample of the sweep, the faults that it was built to find, and our own regular expressions."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path
from re import _parser

import pytest

HERE = Path(__file__).parent
PUMP = runpy.run_path(str(HERE / "pump.py"))
ONE_SCRIPT = """
import json, sys, measure, run, shoal
run.import_everything()
session = run.session_with(shoal.Runtime(limits=measure.LIMITS), sys.argv[1])
(report,) = measure.measure(session, [sys.argv[2]], float(sys.argv[3]))
print(json.dumps([measure.faults(report), report]))
"""
BROKEN_REV = """
import time, shoal.commands.text.cat
def broken(*_):
    any(map((time.process_time() + 0.7).__lt__, iter(time.process_time, None)))  # all of it in C
    return len(b"x" * (200 << 20)) / 0
shoal.commands.text.cat.rev.function = broken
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
        ("word:list", 'curl --proto="$x" localhost:1', 2, None),
        ("word:list", 'zip -"$x" new f', 16, None),
        ("word:nines", 'split --hex-suffixes="$x" f', 1, None),
    ],
)
def test_a_known_fault_is_contained(shape, script, status, limit):
    faults, report = json.loads(python("-c", ONE_SCRIPT, shape, script, "0.3").stdout)
    assert (faults, report["status"], report["limit"]) == ([], status, limit)


def test_the_sweep_sees_each_kind_of_fault():
    faults, _ = json.loads(python("-c", BROKEN_REV + ONE_SCRIPT, "word:large", "rev", "30").stdout)
    assert faults == ["stall", "overrun", "growth", "bug"]


def test_our_regular_expressions_take_linear_time():
    results = list(PUMP["survey"](["shoal.commands", "shoal.shell", "shoal.text", "shoal_grammar"], 40))
    assert len(results) > 100
    assert [result for result in results if result[2]] == []
    risky = PUMP["captures_in_possessive_repeat"]
    assert risky(_parser.parse("x|(?:(a)|b)*+"))
    assert [each for _, each, _ in results if risky(_parser.parse(each.pattern, each.flags))] == []


@pytest.mark.parametrize(("pattern", "method"), [("%(0*)([0-9]*)d", "match"), ("a+b", "search"), ("(a|aa)*$", "match")])
def test_the_pump_finds_a_slow_one(pattern, method):
    assert PUMP["slow_text"](re.compile(pattern), method)
