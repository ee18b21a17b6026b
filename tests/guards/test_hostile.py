"""Scripts that try to exhaust the host."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LIMITS = runpy.run_path(str(HERE / "confined.py"))["LIMITS"]
ROWS = [line.split(" ", 2) for line in (HERE / "hostile.txt").read_text().splitlines() if not line.startswith("#")]


@pytest.fixture(scope="module", autouse=True)
def compiled(runtime):
    runtime.warm()


@pytest.mark.parametrize(("status", "limit", "script"), ROWS, ids=[row[2] for row in ROWS])
def test_it_is_contained(status, limit, script):
    timeout = 0.4 if limit == "timeout" else 40  # so that on a busy machine too, the clock is not met first
    done = subprocess.run(
        [sys.executable, HERE / "confined.py", str(timeout)], input=script, capture_output=True, text=True, timeout=90
    )
    assert (done.returncode, done.stderr) == (0, "")
    report = json.loads(done.stdout)
    assert (report["status"], report["limit"] or "-") == (int(status), limit), report["stderr"]
    assert report["seconds"] < timeout + 1
    assert report["processor_seconds"] < 8
    assert report["grown"] < 2 * LIMITS.memory_bytes + LIMITS.disk_bytes
    assert (report["after"], report["threads"]) == ("ok\n", 0)
    assert report["stderr"]
    assert "internal error" not in report["stderr"]
    assert "Traceback" not in report["stderr"] or "python" in script
