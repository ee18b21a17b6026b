"""The manual's examples, and those in examples/, run."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = [(page.name, code) for page in PAGES for code in re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())]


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
