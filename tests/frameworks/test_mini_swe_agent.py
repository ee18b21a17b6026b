import json

import pytest

pytest.importorskip("minisweagent")

from minisweagent.environments import get_environment
from minisweagent.models.test_models import DeterministicModel, make_output

from scripted_models import example


def test_an_agent(tmp_path):
    (tmp_path / "add.py").write_text("a - b\n")
    commands = ["cd /; sed -i s/-/+/ /workspace/add.py", "pwd > where", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    model = DeterministicModel(outputs=[make_output("", [{"command": command}], cost=0) for command in commands])
    patch = example("mini_swe")("Fix it.", model, tmp_path)
    assert ("+a + b\n" in patch, "+/workspace\n" in patch, (tmp_path / "add.py").read_text()) == (True, True, "a - b\n")


def test_from_a_configuration():
    kind = "shoal.adapters.mini_swe_agent.ShoalEnvironment"
    environment = get_environment({"environment_class": kind, "cwd": "/tmp/work", "env": {"A": "1"}})
    answer = environment.execute({"command": "echo $A >&2; pwd; exit 3"})
    assert answer == {"output": "1\n/tmp/work\n", "returncode": 3, "exception_info": ""}
    late = environment.execute({"command": "echo so far; sleep 50"}, timeout=0.5)
    assert (late["output"][:7], late["returncode"], late["extra"]["exception_type"]) == ("so far\n", -1, "TimeoutError")
    assert environment.get_template_vars()["system"] == "Linux" and "PATH" not in environment.get_template_vars()
    assert kind in json.dumps(environment.serialize())
    with pytest.raises(ValueError, match="image"):
        get_environment({"environment_class": kind, "image": "debian"})
