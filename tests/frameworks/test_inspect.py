"""Inspect's own suite for a sandbox, and an evaluation."""

import runpy

import pytest

pytest.importorskip("inspect_ai")

import inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.util import SandboxUnavailableError, SandboxUserUnsupportedError
from inspect_ai.util._sandbox.self_check import *  # noqa: F403

from scripted_models import EXAMPLES
from shoal.adapters.inspect_ai import ShoalSandboxEnvironment


@pytest.fixture
async def sandbox_env():
    environments = await ShoalSandboxEnvironment.sample_init("task", None, {})
    yield environments["default"]
    await ShoalSandboxEnvironment.sample_cleanup("task", None, environments, False)


def test_an_evaluation(tmp_path):
    def bash(command):
        return ModelOutput.for_tool_call("mockllm/model", "bash", {"command": command})

    outputs = [bash("sed -i s/-/+/ add.py; whoami"), ModelOutput.from_content("mockllm/model", "Done.")]
    for output in outputs:
        output.usage = ModelUsage()  # or the mock would fetch a tokenizer to count with
    task = runpy.run_path(str(EXAMPLES / "inspect_task.py"))["repair"]()
    (log,) = inspect_ai.eval(
        task, get_model("mockllm/model", custom_outputs=outputs), log_dir=str(tmp_path), display="none"
    )
    (sample,) = log.samples
    assert (log.status, sample.messages[2].text, sample.scores["adds"].value) == ("success", "user\n", "C")


async def test_each_sample_has_its_own_copy_of_a_saved_session(session, tmp_path):
    session.exec("echo saved > f")
    session.snapshot().save(tmp_path / "start")
    one, two = (ShoalSandboxEnvironment.for_sample(str(tmp_path / "start")) for _ in range(2))
    await one.write_file("f", "changed")
    assert (await one.read_file("f"), await two.read_file("f")) == ("changed", "saved\n")


async def test_users(sandbox_env, session):
    assert (await sandbox_env.exec(["whoami"], user="0")).stdout == "root\n"
    assert not (await sandbox_env.exec(["sudo", "true"])).success
    with pytest.raises(SandboxUserUnsupportedError):
        await ShoalSandboxEnvironment(session).exec(["true"], user="root")


async def test_a_server_runs_on_until_the_cleanup(sandbox_env):
    await sandbox_env.exec(["bash", "-c", "python -m http.server 8000 &"], timeout=1)
    await sandbox_env.write_file("page", "served")
    fetch = "sleep 1.2; for n in {1..100}; do curl -s localhost:8000/page && break; sleep 0.2; done"
    assert (await sandbox_env.exec(["bash", "-c", fetch])).stdout == "served"
    await ShoalSandboxEnvironment.sample_cleanup("task", None, {"default": sandbox_env}, False)
    with pytest.raises(SandboxUnavailableError):
        await sandbox_env.exec(["true"])
