"""Whole programs, from the files in programs/. Each output was recorded from CPython 3.14 on Linux."""

import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAMS = [
    pytest.param(*entry.partition("\n")[2].split("\n--- output\n"), id=f"{file.stem}: {entry.partition(chr(10))[0]}")
    for file in sorted(Path(__file__).with_name("programs").glob("*.txt"))
    for entry in file.read_text().split("### ")[1:]
]


@pytest.mark.safe
@pytest.mark.parametrize(("program", "output"), PROGRAMS)
def test_program(request, session, tmp_path, program, output):
    if request.config.getoption("--replay"):
        python = shutil.which("python3.14") or pytest.skip("the host has no python3.14")
        (tmp_path / "main.py").write_text(program)
        result = subprocess.run([python, "main.py"], cwd=tmp_path, capture_output=True, text=True, timeout=30)
    else:
        session.fs.write("main.py", program)
        result = session.exec("python main.py", timeout=30)
    assert (result.stdout, result.stderr) == (output, "")
