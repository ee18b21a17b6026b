"""The registry, the generated reference, and what every command has in common."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from shoal import Runtime
from shoal.commands import declaration, reference, registry
from shoal.commands.kit import Utility

DOCS = Path(__file__).parents[2] / "docs"
KIT_COMMANDS = sorted(name for name in registry.NAMES if isinstance(registry.load(name), Utility))


def test_the_index_and_the_reference_are_current():
    assert Path(registry.INDEX).read_text() == reference.index(), "run: python -m shoal.commands.reference"
    assert (DOCS / "commands.md").read_text() == reference.render(), "run: python -m shoal.commands.reference"


def test_knowing_the_names_imports_no_command():
    probe = (
        "import sys, shoal.commands.registry; print([m for m in sys.modules if m == 'regex' or '.commands.text' in m])"
    )
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout == "[]\n"


@pytest.mark.parametrize("name", KIT_COMMANDS)
def test_help_and_unknown_options(session, name):
    assert session.exec(f"env {name} --help").stdout.startswith(f"Usage: {name}")
    if declaration.DECLARED[name][0].module.startswith("shoal.commands.cc."):
        return  # The pack's own tests have these, since without it they refuse everything.
    if name not in ("expr", "echo", "printf", "test", "[", "true", "false", "kill", "npm", "npx"):  # they take any word
        refused = session.exec(f"env {name} --no-such-option")
        assert refused.exit_code != 0
        assert "--no-such-option" in refused.stderr


def test_help_lists_what_exists():
    def greet(process):
        return 0

    with Runtime(commands={"greet": greet}) as runtime:
        listed = re.findall(r"^  (\S+)", runtime.session().exec("env help").stdout, re.MULTILINE)
    assert set(listed) >= registry.NAMES | {"greet"}


def test_the_example_of_a_new_command_works(monkeypatch):
    monkeypatch.setattr(declaration, "DECLARED", {})
    names = {"__name__": "example"}
    exec(re.search(r"```python\n(.*?)```", (DOCS / "adding-a-command.md").read_text(), re.DOTALL)[1], names)
    monkeypatch.setitem(registry.DECLARED, "cat", declaration.DECLARED["indent"])
    with Runtime() as runtime:
        assert runtime.session().exec("echo a | cat --mar='> '").stdout == "> a\n"
