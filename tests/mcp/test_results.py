"""What a client is sent, whichever part of it the model is shown."""

import asyncio

import pytest
from mcp import types
from mcp.shared.exceptions import MCPError

from mcp_client import drive
from pictures import drawing, png


def test_the_structured_part_has_the_text_and_yields_to_an_image():
    async def job(client, call):
        await call("bash", command="seq 60000", run_in_background=True)
        await call("tasks", action="wait", task_id="task-1")
        log = await client.call_tool("tasks", {"action": "log", "task_id": "task-1", "offset": 50000, "limit": 2.0})
        assert log.structured_content["text"] == log.content[0].text
        assert (log.content[0].text[:12], log.structured_content["exit_code"]) == ("50001\n50002\n", 0)
        await call("bash", command=drawing("p.png"))
        seen = await client.call_tool("read_file", {"path": "p.png"})
        assert (seen.structured_content, seen.content[1].type) == (None, "image")
        assert seen.meta["shoal/details"] == {"path": "p.png", "size": len(png())}
        failed = await client.call_tool("bash", {"command": "ls p.png nope"})
        assert (failed.is_error, len(failed.content), failed.structured_content["exit_code"]) == (True, 1, 2)
        await call("bash", command="head -c 20 p.png > cut.png")
        assert await call("read_file", path="cut.png") == "error: cut.png is not shown: it is damaged or cut short."

    drive(job)


def test_plain():
    async def job(client, call):
        result = await client.call_tool("bash", {"command": "echo hi"})
        assert (result.structured_content, result.content[0].text) == (None, "hi\n")
        assert not any(tool.output_schema for tool in (await client.list_tools()).tools)

    drive(job, "--plain")


def test_searching():
    async def job(client, call):
        await call(
            "bash",
            command=r"mkdir s; touch s/a.{js,ts,py} '{x}'; printf 'caf\xe9 1\n' > l; printf 'caf\0' > b; echo CAFÉ > u",
        )
        assert await call("glob", pattern="**/*.{js,{ts,c}}") == "s/a.js\ns/a.ts"
        assert await call("glob", pattern="{x}") == "{x}"
        assert "fewer than 256" in await call("glob", pattern="{a,b}" * 9)
        assert await call("grep", pattern="caf") == "l:1:caf\ufffd 1\n"
        assert await call("grep", pattern="^c..é$", ignore_case=True) == "u:1:CAFÉ\n"
        nothing = await client.call_tool("grep", {"pattern": "absent"})
        assert (nothing.is_error, nothing.structured_content["status"]) == (False, "completed")

    drive(job)


def test_resources():
    async def job(client, call):
        await call("bash", command="touch a.rs b.ts c.tar.gz d.json e")
        kinds = [resource.mime_type for resource in (await client.list_resources()).resources]
        assert kinds == ["text/x-rust", "text/x-typescript", "application/gzip", "application/json", None]
        for uri in ("file://[x", "file:///a%00b"):
            with pytest.raises(MCPError) as refusal:
                await client.read_resource(uri)
            assert refusal.value.code == types.INVALID_PARAMS

    drive(job)


def test_names_of_forks_and_snapshots():
    async def job(client, call):
        hints = {tool.name: tool.annotations.destructive_hint for tool in (await client.list_tools()).tools}
        assert hints["fork"] and hints["snapshot"]
        await call("fork", name="fork-2")
        await call("snapshot", name="snapshot-2")
        assert (await call("fork"), await call("snapshot")) == ("Forked as fork-3.", "Saved as snapshot-3.")

    drive(job)


def test_a_speculation_reports_progress():
    async def job(client, call):
        heard = asyncio.Queue()
        running = asyncio.create_task(
            client.call_tool(
                "speculate", {"candidates": ["sleep 50"]}, progress_callback=lambda *report: heard.put(report[2])
            )
        )
        assert (await asyncio.wait_for(heard.get(), 30)).startswith("running for ")
        running.cancel()

    drive(job)


def test_an_approval_answers_only_its_own_call():
    async def job(client, call):
        def send(name, arguments, **more):
            return client.session.call_tool(name, arguments, allow_input_required=True, **more)

        state = (await send("bash", {"command": "echo ran"})).request_state
        yes = {"request_state": state, "input_responses": {"approval": types.ElicitResult(action="accept", content={})}}
        with pytest.raises(MCPError, match="another call"):
            await send("glob", {"pattern": "*"}, **yes)
        assert (await send("bash", {"command": "echo ran"}, **yes)).content[0].text == "ran\n"

    drive(job, "--ask", "always", elicitation_callback=lambda *request: pytest.fail("the client was not to answer"))
