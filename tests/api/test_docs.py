"""The manual's examples, and those in examples/, run."""

import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

from wheels import zipped

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = [(page.name, code) for page in PAGES for code in re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())]
(_, JOB), *BLOCKS = BLOCKS  # the README's job installs packages, so it has a test of its own


def wheel_of_installed(name, folder):
    found = distribution(name)
    kept = [path for path in found.files if path.parts[0] != ".." and path.suffix != ".pyc"]
    data = zipped({str(path): path.read_binary() for path in kept})
    (folder / f"{name}-{found.version}-py3-none-any.whl").write_bytes(data)


def test_the_readmes_job(tmp_path):
    (wheels := tmp_path / "wheels").mkdir()
    for name in ("pytest", "iniconfig", "packaging", "pluggy", "pygments"):
        wheel_of_installed(name, wheels)
    offline = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)}
    env = os.environ | offline | {"TMPDIR": str(tmp_path)}

    printed = subprocess.check_output([sys.executable, "-c", JOB], env=env, cwd=tmp_path, text=True)

    assert "1 failed" in printed and "+    return sorted(v)[" in printed
    [project] = [path.parent for path in tmp_path.glob("*/stats.py")]
    assert sorted(path.name for path in project.iterdir()) == [".git", "stats.py", "test_stats.py"]
    assert "sorted(v)" in subprocess.check_output(["git", "show", "HEAD:stats.py"], cwd=project, text=True)
    assert subprocess.check_output(["git", "status", "--short"], cwd=project) == b""


@pytest.mark.parametrize("code", [code for _, code in BLOCKS], ids=[name for name, _ in BLOCKS])
def test_python_blocks(code):
    exec(compile(code, "<docs>", "exec", dont_inherit=True), {"__name__": "docs"})


def test_the_command_lines(tmp_path):
    lines = [line for page in PAGES for line in re.findall(r"(?m)^```sh\n(shoal .*)\n```", page.read_text())]
    assert lines
    for line in lines:
        subprocess.run([sys.executable, "-m", *shlex.split(line)], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text)):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["-m", "shoal", "mixed.sh"], "90 sales, 4560 in all\n"),
        (["three_fixes.py"], "+    return sorted(values)["),
        (["clean_a_table.py"], "kept: [12.5, 1204.0, 8.25, 7.0, None, -3.0]"),
        (["telemetry.py"], '"name": "shoal.exec"'),
        (["repair_a_project.py"], "+    return itertools.islice(seq, n, None)"),
    ],
)
def test_examples(words, expected):
    assert expected in subprocess.check_output([sys.executable, *words], cwd=ROOT / "examples", text=True)
