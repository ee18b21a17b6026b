"""The tool's schema, events, output and task table."""

import json
import os
import subprocess
import sys
import time

import pytest

from pictures import png
from shoal import Limits, Network, Packages, Policy
from shoal.tool import OutputLimits


def run(tool, command, **arguments):
    return tool.execute({"command": command, **arguments})


def test_the_description_follows_the_session(runtime, make):
    policy = Policy(deny_commands=["sqlite3"], network=Network(["https://example.test/v1"]))
    text = make(session=runtime.session(policy=policy, limits=Limits(memory_bytes=64 << 20)), timeout=7).description
    assert all(
        part in text for part in ("https://example.test/v1", "refused: sqlite3", "64 MiB of memory", "7 seconds")
    )
    assert "There is no network" in make().description


def test_the_description_names_only_the_installers_that_have_a_source(runtime, make, tmp_path):
    session = runtime.session(policy=Policy(packages=Packages(python=[tmp_path], allow=["flask"])))
    assert "Installers: pip, uv. They can fetch only these: flask." in make(session=session).description
    assert "No package can be fetched" in make().description


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({}, "`command` is required"),
        ({"comand": "ls"}, "Did you mean `command`"),
        ({"command": ["ls"]}, "string"),
        ({"command": " "}, "empty"),
        ({"command": "ls", "timeout": True}, "number"),
        ({"command": "ls", "timeout": -1}, "above 0"),
        ('{"command": ', "JSON"),
        (None, "JSON object"),
    ],
)
def test_bad_arguments_say_how_to_correct_them(make, arguments, advice):
    result = make().execute(arguments)
    assert (result.is_error, advice in result.content) == (True, True)


def test_events(make):
    everything, own = [], []

    def listener(event):
        everything.append(json.loads(json.dumps(event))["type"])
        raise RuntimeError

    tool = make(
        ask="always",
        approve=lambda request: "deny" if "no" in request.command else "allow-once",
        on_event=listener,
        task_expiry=0.05,
    )
    tool.execute({"command": "echo hi; sleep 1.6"}, call_id="one", on_update=own.append)
    assert (
        [event["type"] for event in own]
        == everything
        == [
            "permission.requested",
            "permission.resolved",
            "execution.started",
            "execution.output",
            "execution.progress",
            "execution.completed",
        ]
    )
    assert ({event["call_id"] for event in own}, own[3]["text"]) == ({"one"}, "hi\n")
    run(tool, "no")
    run(tool, "sleep 9", timeout=0.05)
    run(tool, "false", run_in_background=True)
    while "session.expired" not in everything:
        time.sleep(0.01)
    assert {"permission.denied", "execution.timed-out", "execution.backgrounded", "execution.failed"} < set(everything)
    assert tool.tasks.execute({"action": "list"}).details["tasks"] == []


def test_long_output_is_stored_where_the_next_command_can_read_it(runtime, make):
    tool = make(session=runtime.session(policy=Policy(read_roots=["/workspace"])))
    before = tool.session.snapshot()
    result = run(tool, "seq 100000; printf é >&2")
    details, path = json.loads(json.dumps(result.details)), result.details["output_path"]
    assert [details[f"{name}_{count}"] for name in ("stdout", "stderr") for count in ("size", "chars", "lines")] == [
        588895,
        588895,
        100000,
        2,
        1,
        1,
    ]
    assert (len(result.content) < 5000, path in result.content, result.content[:4], os.stat(path).st_mode & 0o777) == (
        True,
        True,
        "1\n2\n",
        0o600,
    )
    assert not tool.session.changes(before)
    tool.session.restore(before)
    assert run(tool, f"sed -n 50000p {path}; tail -c2 {path}").content == "50000\né"
    assert all(run(tool, f"{command} {path}").is_error for command in ("echo >>", "rm -f", "chmod 777"))


def test_thresholds_store_and_image_loader_can_be_replaced(make, tmp_path):
    class Store:
        def create(self):
            (path := tmp_path / "out").touch()
            return str(path)

        def remove(self, path):
            os.unlink(path)

        def close(self):
            pass

    tool = make(
        output_limits=OutputLimits(inline_bytes=10, preview_bytes=10, stored_bytes=8),
        output_store=Store(),
        load_image=lambda path: png(),
    )
    result = run(tool, "echo a.png; seq 9")
    assert (
        (tmp_path / "out").read_text(),
        result.details["stdout_lines"],
        "first 8 bytes" in result.content,
        len(result.images),
    ) == ("a.png\n1\n", 10, True, 1)


@pytest.mark.parametrize(
    ("names", "printed", "shown"),
    [
        ("a.png", "", ["/tmp/a.png"]),
        ("a.png", "/tmp/./a.png", ["/tmp/./a.png"]),
        ("a.png b.PNG c.txt", "", ["/tmp/a.png", "/tmp/b.PNG"]),
        ("a.png b.png c.png d.png e.png", "/tmp/e.png", ["/tmp/e.png"]),
    ],
)
def test_a_picture_that_a_program_saves_is_shown_once(make, names, printed, shown):
    tool = make({"draw.py": f"import sys\nfor name in sys.argv[1:]: open(name, 'wb').write({png()!r} + name.encode())"})
    result = run(tool, f"(cd /tmp; python /workspace/draw.py {names}); echo {printed}")
    assert [image.path for image in result.images] == shown


def test_a_gigabyte_of_output_leaves_memory_flat_and_the_counts_exact():
    program = """
import resource
from shoal.tool import BashTool
with BashTool(security="full") as tool:
    tool.execute({"command": "yes | head -c 10M"})
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    details = tool.execute({"command": "yes aé | head -c 1000000000"}).details
    print(details["stdout_size"], details["stdout_chars"], details["stdout_lines"], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / before < 1.5)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True) == "1000000000 750000000 250000000 True\n"
    )


def test_log_list_clear_and_remove(make):
    tool = make()
    done, running = (
        run(tool, command, run_in_background=True).details["task_id"] for command in ("seq 0 99999", "sleep 100")
    )

    def act(action, task_id=None, **arguments):
        return tool.tasks.execute({"action": action, "task_id": task_id, **arguments})

    act("wait", done)
    assert act("log", done, offset=70000, limit=2).content.startswith(
        "70000\n70001\n[2 lines from offset 70000, of 100000]"
    )
    assert act("log", done, limit=1).content.startswith("99999\n")
    assert [task["status"] for task in act("list").details["tasks"]] == ["completed", "running"]
    assert (act("clear", running).is_error, act("explode").is_error, act("get").is_error) == (True, True, True)
    stored = act("get", done).details["output_path"]
    assert (act("clear").details["removed"], os.path.exists(stored)) == ([done], False)
    assert (act("remove", running).details["status"], act("get", running).is_error) == ("killed", True)


def test_no_write_of_a_task_is_lost_to_forks_or_adoption(make):
    tool = make(ask="on-change", approve=lambda request: "allow-once")
    session = tool.session
    task = run(
        tool,
        "for ((i = 1; ; i++)); do echo $i; [ -e enough ] && break; sleep 0.001; done > log",
        run_in_background=True,
    ).details["task_id"]
    for number in range(20):
        assert not run(tool, f"echo {number} >> other").is_error
        session.speculate([f"echo {number} >> other"])
        session.fork().exec("echo fork >> log; rm log")
    session.fs.write("enough", "")
    tool.tasks.execute({"action": "wait", "task_id": task})
    lines = session.fs.read_text("log").split()
    assert (lines, len(session.fs.read_text("other").split())) == ([str(n) for n in range(1, len(lines) + 1)], 40)


def test_restore_ends_the_tasks(make):
    tool = make()
    before = tool.session.snapshot()
    task = run(tool, "echo up; while :; do echo >> log; sleep 0.01; done", run_in_background=True).details["task_id"]
    tool.tasks.execute({"action": "poll", "task_id": task, "timeout": 10})
    tool.session.restore(before)
    assert (
        tool.tasks.execute({"action": "wait", "task_id": task}).details["exit_code"],
        tool.session.fs.listdir(),
    ) == (130, [])
