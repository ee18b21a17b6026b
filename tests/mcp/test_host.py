"""The server sees the host as it is, and writes to it only what it has shown."""

import asyncio
import os

import pytest
from mcp import types

from mcp_client import drive


def test_changes_and_the_approval_show_an_earlier_runs_edits(tmp_path):
    (host := tmp_path / "host").mkdir()
    options, questions = ["--mount", host, "--allow-apply", "--state", tmp_path / "state"], []

    async def elicit(context, params):
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={})

    async def job(client, call):
        assert (await call("changes")).count("+new") == 1
        assert (await call("apply")).endswith("added /workspace/f")
        assert await call("changes") == "No changes."

    drive(lambda client, call: call("write_file", path="f", content="new\n"), *options)
    drive(job, *options, "--ask", "on-change", elicitation_callback=elicit)
    assert ("│ +new" in questions[0], os.listdir(host)) == (True, ["f"])


@pytest.mark.parametrize("selection", [{"paths": ["a"]}, {"ignored": False}])
def test_changes_and_apply_take_a_selection(tmp_path, selection):
    (tmp_path / ".gitignore").write_text("b\n")

    async def job(client, call):
        await call("bash", command="touch a b")
        assert (await call("changes", **selection)).startswith("added /workspace/a\n\n")
        await call("apply", **selection)

    drive(job, "--mount", tmp_path, "--allow-apply")
    assert sorted(os.listdir(tmp_path)) == [".gitignore", "a"]


@pytest.mark.parametrize(
    ("target", "script"), [("/workspace", "echo 2 > f"), ("/far", "echo 2 > f"), ("/far", "touch g")]
)
def test_apply_refuses_what_changed_while_the_user_was_asked(tmp_path, target, script):
    calls = []

    async def elicit(context, params):
        if "real files" in params.message:
            await calls[0]("bash", command=script)
        return types.ElicitResult(action="accept", content={})

    async def job(client, call):
        calls.append(call)
        await call("bash", command=f"cd {target}; echo 1 > f")
        assert (await call("apply")).startswith("error: nothing was written")

    drive(job, "--mount", f"{tmp_path}:{target}", "--allow-apply", "--ask", "on-change", elicitation_callback=elicit)
    assert os.listdir(tmp_path) == []


def test_each_call_sees_the_host_but_a_fork_keeps_what_it_read(tmp_path):
    (file := tmp_path / "f").write_text("first\n")

    async def job(client, call):
        await call("read_file", path="f")
        await call("fork", name="side")
        await call("read_file", path="f", session="side")
        file.write_text("second one\n")
        assert await call("read_file", path="f") == "second one\n"
        file.write_text("third\n")
        assert await call("grep", pattern="third") == "f:1:third\n"
        (tmp_path / "g").touch()
        assert await call("glob", pattern="*") == "f\ng"
        file.write_text("the fourth\n")
        await call("edit_file", path="f", old_string="fourth", new_string="4th")
        assert await call("bash", command="cat f") == "the 4th\n"
        assert await call("read_file", path="f", session="side") == "first\n"

    drive(job, "--mount", tmp_path)


def test_reading_and_tasks_do_not_wait_behind_a_command(tmp_path):
    (tmp_path / "f").write_text("text\n")

    async def job(client, call):
        started = asyncio.Queue()
        arguments = {"command": "echo go; sleep 100"}
        running = asyncio.create_task(
            client.call_tool("bash", arguments, progress_callback=lambda *report: started.put(report))
        )
        await started.get()
        await call("bash", command="sleep 100", run_in_background=True)
        assert await call("read_file", path="f") == "text\n"
        assert "killed" in await call("tasks", action="kill", task_id="task-1")
        assert not running.done()
        running.cancel()

    drive(job, "--mount", tmp_path)
