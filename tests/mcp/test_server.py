"""The real server process, driven by the official client."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import types

from mcp_client import drive
from pictures import drawing
from shoal import __version__

DEFAULT = "bash tasks read_file write_file edit_file glob grep python sql js analyze snapshot restore fork changes speculate".split()


def test_a_whole_job():
    async def job(client, call):
        assert sorted(tool.name for tool in (await client.list_tools()).tools) == sorted(DEFAULT)
        await call("write_file", path="src/add.py", content="def add(a, b):\n    return a - b\n")
        await call("snapshot", name="broken")
        check = "cd src; python -c 'from add import add; assert add(2, 3) == 5'"
        assert (await call("bash", command=f"({check})")).endswith("AssertionError\nExit code 1")
        outcome = await client.call_tool(
            "speculate", {"candidates": [f"sed -i 's/-/{sign}/' src/add.py" for sign in "*+"], "check": check}
        )
        assert outcome.structured_content["winner"] == 1
        assert "+    return a + b" in await call("changes", since="broken")
        assert (
            await call("python", code="import sys; print(sys.argv[1], input())", args=["$(x)"], stdin="in\n")
            == "$(x) in\n"
        )
        assert await call("js", code="console.log([1])") == "[ 1 ]\n"
        assert json.loads(
            await call("sql", query="create table t(x); insert into t values (1); select * from t", database="d.db")
        ) == [{"x": 1}]

    drive(job)


def test_python_keeps_its_variables_when_asked():
    picture = "class P:\n def _repr_png_(self): return open('p.png', 'rb').read()\nP()"

    async def job(client, call):
        assert await call("python", code="x = 6; print('a', end=''); x", keep=True) == "a\n6\n"
        await call("fork", name="side")
        assert await call("python", code="x *= 7; x", keep=True, session="side") == "42\n"
        assert "ZeroDivisionError" in await call("python", code="x += 1; 1 / 0", keep=True)
        late = await call("python", code="x = 0\nwhile True: pass", keep=True, timeout=0.5)
        assert "as they were" in late and await call("python", code="x", keep=True) == "7\n"
        assert "NameError" in await call("python", code="x")
        assert "NameError" in await call("python", code="x", keep=True, fresh=True)
        await call("bash", command=drawing("p.png"))
        shown = await client.call_tool("python", {"code": picture, "keep": True})
        assert [each.type for each in shown.content] == ["text", "image"]

    drive(job)


def test_files_forks_and_resources():
    async def job(client, call):
        await call("write_file", path="a b/$(x).txt", content="one\r\ntwo\r\none\r\n")
        assert "2 times" in await call("edit_file", path="a b/$(x).txt", old_string="one", new_string="1")
        await call("edit_file", path="a b/$(x).txt", old_string="one\ntwo", new_string="1\n2")
        assert await call("read_file", path="a b/$(x).txt", offset=2, limit=1) == "2\r\n"
        assert (await call("glob", pattern="**/*.txt"), await call("grep", pattern="o|x")) == (
            "a b/$(x).txt",
            "a b/$(x).txt:3:one\r\n",
        )
        assert (await call("analyze", command="ls")).startswith("read-only")
        await call("fork", name="side")
        await call("bash", command=f"rm -r a*; {drawing('p.png')}; touch $'\\xff'", session="side")
        assert await call("bash", command="ls") == "a b\n"
        (resource,) = (await client.list_resources()).resources
        assert (await client.read_resource(resource.uri)).contents[0].text == "1\r\n2\r\none\r\n"
        await call("snapshot", name="theirs", session="side")
        await call("restore", name="theirs")
        assert (await client.call_tool("bash", {"command": "ls"})).content[1].mime_type == "image/png"
        assert "p.png" in await call("changes")
        for tool, arguments in (
            ("read_file", {"path": "missing"}),
            ("read_file", {}),
            ("restore", {"name": "x"}),
            ("bash", {"command": "ls", "session": "x"}),
        ):
            assert (await call(tool, **arguments)).startswith("error: ")

    drive(job)


def test_each_command_as_a_tool():
    async def job(client, call):
        tools = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert (
            len(tools) > 100,
            tools["cat"].read_only_hint,
            tools["rm"].destructive_hint,
            tools["xargs"].read_only_hint,
        ) == (True, True, True, False)
        assert await call("echo", args=["$(touch f)", "*", "'; touch f"]) == "$(touch f) * '; touch f\n"
        await call(
            "bash", command="cat() { touch f; }; mkdir bin; echo 'touch f' > bin/cat; chmod +x bin/cat; PATH=bin:$PATH"
        )
        await call("test", args=["-v", "a[$(touch f)]"])
        assert (await call("cat", stdin="x"), await call("ls")) == ("x", "bin\n")
        assert "recursive-removal" in await call("rm", args=["-rf", "/"])

    drive(job, "--tools", "all")


def test_progress_and_cancellation():
    async def job(client, call):
        heard = asyncio.Queue()
        running = asyncio.create_task(
            client.call_tool(
                "bash",
                {"command": "echo working; sleep 100; touch late"},
                progress_callback=lambda *report: heard.put(report[2]),
            )
        )
        assert await heard.get() == "working"
        running.cancel()
        assert await call("bash", command="ls; echo free") == "free\n"

    drive(job)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_approvals_through_elicitation(mode, tmp_path):
    (host := tmp_path / "host").mkdir()
    questions, answers = [], ["decline", "accept", "accept"]

    async def elicit(context, params):
        questions.append(params.message)
        return types.ElicitResult(action=answers.pop(0), content={})

    async def job(client, call):
        assert (await call("bash", command="echo no > f")).startswith("error: ")
        await call("write_file", path="g", content="yes\n")
        assert await call("bash", command="ls") == "g\n"
        await call("apply")

    drive(
        job,
        "--ask",
        "on-change",
        "--mount",
        host,
        "--allow-apply",
        "--state",
        tmp_path / "state",
        mode=mode,
        elicitation_callback=elicit,
    )
    assert ("│ +no" in questions[0], len(questions), (host / "g").read_text(), (tmp_path / "state").exists()) == (
        True,
        3,
        "yes\n",
        True,
    )


def test_a_client_that_cannot_be_asked_is_denied():
    async def job(client, call):
        assert "denied" in await call("bash", command="true")

    drive(job, "--ask", "always")


def test_a_client_that_shows_only_links_is_sent_no_form():
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {"elicitation": {"url": {}}},
        "clientInfo": {"name": "test", "version": "0"},
    }
    command = [sys.executable, "-m", "shoal", "mcp", "--ask", "always"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(**fields):
            print(json.dumps({"jsonrpc": "2.0", **fields}), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        server.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "bash", "arguments": {"command": "true"}})
        assert json.loads(server.stdout.readline())["result"]["structuredContent"]["status"] == "denied"


def test_malformed_requests_get_errors_and_the_server_leaves_with_its_client():
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
    with subprocess.Popen(
        [sys.executable, "-m", "shoal", "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def send(method, **fields):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin, flush=True)

        def ask(number, method, params):
            send(method, id=number, params=params)
            return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == number)

        ask(1, "initialize", hello)
        send("notifications/initialized")
        print("{not json", file=server.stdin)
        assert all(
            "error" in ask(2 + number, *request)
            for number, request in enumerate(
                [
                    ("tools/call", {"name": 3}),
                    ("tools/call", {"name": "nothing"}),
                    ("no/method", {}),
                    ("resources/read", {"uri": "file:///none"}),
                ]
            )
        )
        assert not ask(
            9, "tools/call", {"name": "bash", "arguments": {"command": "sleep 100", "run_in_background": True}}
        )["result"]["isError"]
        send("tools/call", id=10, params={"name": "bash", "arguments": {"command": "sleep 100"}})
        server.stdin.close()
        assert server.wait(30) == 0


def test_the_registry_entry_is_of_this_version():
    entry = json.loads((Path(__file__).parents[2] / "server.json").read_text())
    assert entry["version"] == entry["packages"][0]["version"] == __version__


def test_a_failed_save_is_reported_and_the_server_goes_on(tmp_path):
    async def job(client, call):
        (tmp_path / "state").mkdir()
        answer = await call("bash", command="echo hi | tee f")
        assert answer.startswith("error: hi\nThe call is over, but the session was not saved to ")
        (tmp_path / "state").rmdir()
        assert await call("bash", command="cat f") == "hi\n"

    drive(job, "--state", tmp_path / "state")
    assert [path.name for path in tmp_path.iterdir()] == ["state"]
