"""Our git beside the host's: the same standard output, standard error and statuses."""

import shlex
from pathlib import Path

import pytest

from git_twins import ENV, difference, disagreement, in_shoal, on_host

pytestmark = pytest.mark.usefixtures("oracle")
START = 'save() { echo "$2" >> "$1"; git add "$1"; git commit -qm "$3"; }; git init -q -b main\n'
SCENARIOS = dict(
    text.split("\n", 1) for text in Path(__file__).with_name("scenarios.txt").read_text().split("\n## ")[1:]
)


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(runtime, tmp_path, name):
    lines = SCENARIOS[name].strip().split("\n")
    script = START + "".join(f'echo {shlex.quote("$ " + line)}; {line}; echo "[$?]"\n' for line in lines)
    with runtime.session(env=ENV) as session:
        assert difference(on_host(script, tmp_path), in_shoal(script, session)) == ""


@pytest.mark.parametrize("seed", range(12))
def test_random_history(runtime, seed):
    assert disagreement(runtime, seed) == ""
