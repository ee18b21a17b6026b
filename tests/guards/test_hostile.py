"""Scripts that try to exhaust the host."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LIMITS = runpy.run_path(str(HERE / "confined.py"))["LIMITS"]
SCRIPTS = [line for line in (HERE / "hostile.txt").read_text().splitlines() if not line.startswith("#")]


@pytest.fixture(scope="module", autouse=True)
def compiled(runtime):
    runtime.warm()


@pytest.mark.parametrize("script", SCRIPTS)
def test_it_is_contained(script):
    done = subprocess.run(
        [sys.executable, HERE / "confined.py"], input=script, capture_output=True, text=True, timeout=30
    )
    assert (done.returncode, done.stderr) == (0, "")
    report = json.loads(done.stdout)
    assert report["seconds"] < LIMITS.timeout + 1
    assert report["grown"] < 2 * LIMITS.memory_bytes + LIMITS.disk_bytes
    assert (report["after"], report["threads"]) == ("ok\n", 0)
    assert report["stderr"]
    assert "internal error" not in report["stderr"]
    assert "Traceback" not in report["stderr"] or "python" in script
