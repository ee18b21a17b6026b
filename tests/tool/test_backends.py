"""The contract that every backend keeps, seen through the tool and its tasks."""

import asyncio
import os
import threading
import time

import pytest

from shoal.tool import BashTool, LocalBackend


def run(tool, command, **arguments):
    return tool.execute({"command": command, **arguments})


def start(tool, command):
    task = run(tool, command, run_in_background=True).details["task_id"]
    return lambda action, **arguments: tool.tasks.execute({"action": action, "task_id": task, **arguments})


def until(act, text):
    for _ in range(200):
        if text in act("output").content:
            return
        act("poll", timeout=0.1)
    raise AssertionError(act("output").content)


def test_output_and_status(anywhere):
    result = run(anywhere(), "echo out; sleep 0.05; echo err >&2; cat; exit 3")
    assert (result.content.replace("\r", ""), result.is_error, result.details["exit_code"]) == (
        "out\nerr\nExit code 3",
        True,
        3,
    )


def test_the_timeout_ends_the_whole_tree(anywhere):
    tool = anywhere(timeout=0.8)
    result = run(tool, "(sleep 1.6; touch late) > /dev/null 2>&1 & echo early; sleep 20", timeout=999)
    assert (result.details["timed_out"], result.details["exit_code"], result.content[:5]) == (True, 124, "early")
    time.sleep(1.2)
    assert run(tool, "ls").content == "(no output)"


def test_cancellation(anywhere):
    tool, cancel = anywhere(), threading.Event()
    result = tool.execute(
        {"command": "echo; sleep 20"},
        cancel=cancel,
        on_update=lambda event: event["type"] == "execution.output" and cancel.set(),
    )
    assert (result.is_error, result.details["status"]) == (True, "killed")

    async def main():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(tool.aexecute({"command": "sleep 20"}), 0.1)
        return await tool.aexecute({"command": "echo free"})

    assert asyncio.run(main()).content.strip() == "free"


@pytest.mark.parametrize(
    "asker", ['printf "name? "; read n; echo "hi $n"', 'python3 -c \'print("hi", input("name? "))\'']
)
def test_a_task_answers_a_prompt(anywhere, asker):
    act = start(anywhere(), asker)
    until(act, "name? ")
    act("submit", data="Ada")
    result = act("wait", timeout=20)
    assert ("hi Ada" in result.content, result.details["exit_code"]) == (True, 0)


def test_every_way_of_sending_input(anywhere):
    act = start(anywhere(), "cat | tr a-z A-Z")
    act("write", data="a")
    act("paste", data="b")
    act("send-keys", keys=["c", "Enter"], hex=["64", "0x0a"])
    act("send-keys", keys=["C-d"])
    output = act("wait", timeout=20).details["stdout"].replace("\r", "")
    assert output.replace("\x1b[200~", "").replace("\x1b[201~", "").endswith("ABC\nD\n")
    assert act("write", data="late").is_error


@pytest.mark.parametrize(("action", "arguments"), [("kill", {}), ("stop", {}), ("send-keys", {"keys": ["C-c"]})])
def test_ending_a_task(anywhere, action, arguments):
    act = start(anywhere(), "echo up; sleep 20")
    until(act, "up")
    time.sleep(0.1)
    act(action, **arguments)
    assert act("wait", timeout=10).details["exit_code"] in (130, 137, 143)


def test_automatic_backgrounding_never_kills(anywhere):
    tool = anywhere(background_after=0.8, timeout=1.5)
    first = run(tool, "echo before; cd /; x=1; sleep 2; echo after")
    assert (first.is_error, first.details["status"], first.content[:6]) == (False, "running", "before")
    assert run(tool, "echo meanwhile").content.strip() == "meanwhile"
    polled = tool.tasks.execute({"action": "poll", "task_id": first.details["task_id"], "timeout": 5})
    while polled.details["status"] == "running" and "after" not in polled.content:
        polled = tool.tasks.execute({"action": "poll", "task_id": first.details["task_id"], "timeout": 5})
    assert polled.content.startswith("after")
    assert run(tool, '[ "$x$PWD" != 1/ ]').details["exit_code"] == 0


def test_a_job_that_is_left_running_becomes_a_task(anywhere):
    tool = anywhere(timeout=1)
    result = run(tool, "trap '' HUP; (sleep 1.6; echo done) > log 2>&1 < /dev/null & echo started")
    assert (result.content[:7], result.details["exit_code"]) == ("started", 0)
    assert (
        tool.tasks.execute({"action": "wait", "task_id": result.details["task_id"], "timeout": 0}).details["status"]
        == "running"
    )
    while tool.tasks.execute({"action": "wait", "task_id": result.details["task_id"]}).details["status"] == "running":
        pass
    assert run(tool, "cat log").content.strip() == "done"


def test_task_timeout(anywhere):
    assert start(anywhere(task_timeout=0.2), "sleep 20")("wait").details["status"] == "timed-out"


@pytest.mark.parametrize("local", [False, True])
def test_fifty_tasks_finish_and_close_leaves_nothing(local, tmp_path):
    threads, descriptors = set(threading.enumerate()), set(os.listdir("/dev/fd"))
    with BashTool(security="full", backend=LocalBackend(cwd=tmp_path) if local else None) as tool:
        tasks = [start(tool, f"sleep 0.3; seq {number} | wc -l") for number in range(50)]
        assert [act("wait").details["stdout"].strip() for act in tasks] == [str(number) for number in range(50)]
        stored = run(tool, "seq 100000").details["output_path"]
        pid = int(start(tool, "echo $$; sleep 20; :")("poll", timeout=10).details["stdout"])
    assert (
        set(threading.enumerate()) - threads,
        set(os.listdir("/dev/fd")) - descriptors,
        os.path.exists(os.path.dirname(stored)),
    ) == (set(), set(), False)
    if local:
        with pytest.raises(ProcessLookupError):
            os.getpgid(pid)


def test_the_host_backend_inherits_no_secret(make, tmp_path, monkeypatch):
    monkeypatch.setenv("HOST_SECRET", "x")
    backend = LocalBackend(cwd=tmp_path, env={"GIVEN": "y"})
    assert run(make(backend=backend), "echo $HOST_SECRET$GIVEN; pwd").content == f"y\n{tmp_path}\n"
    assert (backend.capabilities.sandboxed, backend.capabilities.pty) == (False, False)
