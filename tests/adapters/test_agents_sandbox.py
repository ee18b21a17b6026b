"""The OpenAI Agents SDK's sandbox, shell and patch tools."""

import asyncio
import io
import json
from pathlib import Path

import pytest
from agents import OpenAIResponsesModel, set_tracing_disabled
from agents import sandbox as sdk
from agents.sandbox.entries import File
from agents.sandbox.errors import InvalidManifestPathError
from agents.sandbox.manifest import Environment
from openai import AsyncOpenAI

from scripted_models import example, response_bodies, scripted
from shoal import Limits
from shoal.adapters.openai_agents import ShoalSandboxClient

CHECK = "python -c 'import add; print(add.add(40, 2))'"
FIX = "@@\n def add(a, b):\n-    return a - b\n+    return a + b\n"


def played(name, *calls):
    """What the example returns, and the answers that the model was sent."""
    set_tracing_disabled(True)
    numbered = [{"id": f"i{n}", "call_id": f"c{n}", "status": "completed", **call} for n, call in enumerate(calls)]
    with scripted(*response_bodies(*numbered)) as (url, requests):
        model = OpenAIResponsesModel("scripted", AsyncOpenAI(base_url=url, api_key="none"))
        outcome = asyncio.run(example(name)("Fix it.", model))
    return outcome, [json.loads(request[3])["input"][-1] for request in requests[1:]]


def test_a_sandbox_agent(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))  # where the SDK saves each workspace
    patch = f"*** Begin Patch\n*** Update File: add.py\n{FIX}*** End Patch\n"
    outcome, answers = played(
        "openai_sandbox_agent",
        {"type": "custom_tool_call", "name": "apply_patch", "input": patch},
        {
            "type": "function_call",
            "name": "exec_command",
            "arguments": json.dumps({"cmd": CHECK, "yield_time_ms": 60_000}),
        },
    )
    assert (outcome, answers[1]["output"].endswith("\n42\n")) == ("It is 42.", True)


def test_the_shell_and_patch_tools():
    def operation(kind, path, **diff):
        return {"type": "apply_patch_call", "operation": {"type": kind, "path": path, **diff}}

    patch, answers = played(
        "openai_builtin_tools",
        operation("update_file", "add.py", diff=FIX),
        operation("update_file", "add.py", diff=FIX),
        operation("create_file", "d/new", diff="+one\n"),
        operation("create_file", "gone", diff="+one\n"),
        operation("delete_file", "gone"),
        {"type": "shell_call", "action": {"commands": [CHECK, "echo no >&2; exit 3"]}},
        {"type": "shell_call", "action": {"commands": ["sleep 50"], "timeout_ms": 100}},
    )
    assert [answer["status"] for answer in answers[:5]] == ["completed", "failed", *["completed"] * 3]
    assert ("+    return a + b" in patch, "d/new" in patch, "gone" in patch) == (True, True, False)
    assert answers[5]["output"] == [
        {"stdout": "42\n", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}},
        {"stdout": "", "stderr": "no\n", "outcome": {"type": "exit", "exit_code": 3}},
    ]
    assert answers[6]["output"][0]["outcome"] == {"type": "timeout"}


def test_files_users_and_errors():
    async def job():
        manifest = sdk.Manifest(
            root="/srv/a b", users=[sdk.User(name="ada")], environment=Environment(value={"A": "1"})
        )
        async with await ShoalSandboxClient().create(manifest=manifest) as box:
            await box.write(Path("d/f"), io.BytesIO(b"\xff"))
            assert ((await box.read(Path("d/f"), user="ada")).read(), [each.path for each in await box.ls("d")]) == (
                b"\xff",
                ["/srv/a b/d/f"],
            )
            assert (await box.exec("echo $A $PWD; ln -s /etc out")).stdout == b"1 /srv/a b\n"
            with pytest.raises(sdk.WorkspaceArchiveWriteError):
                await box.write(Path("d/f"), io.BytesIO(), user="ada")
            with pytest.raises(sdk.WorkspaceReadNotFoundError):
                await box.read(Path("none"))
            with pytest.raises(InvalidManifestPathError):
                await box.read(Path("out/passwd"))
            with pytest.raises(sdk.ExecTimeoutError):
                await box.exec("sleep 50", timeout=0.1)
        assert not await box.running()

    asyncio.run(job())


def test_resuming_in_the_same_client_and_in_another(runtime, tmp_path):
    async def job():
        template = runtime.session(limits=Limits(stdout_bytes=4096))
        first, entries = (
            ShoalSandboxClient(template),
            {"f": File(content=b"a"), "brief": File(content=b"b", ephemeral=True)},
        )
        box = await first.create(
            manifest=sdk.Manifest(entries=entries), snapshot=sdk.LocalSnapshotSpec(base_path=tmp_path)
        )
        async with box:
            await box.exec("echo kept | tee f brief /tmp/outside; ln -s /usr/bin/python link; sleep 50 &")
        saved = json.dumps(first.serialize_session_state(box.state))
        for client, expected in ((first, b"kept\nbkept\n"), (ShoalSandboxClient(template), b"kept\nb")):
            async with await client.resume(client.deserialize_session_state(json.loads(saved))) as again:
                assert (await again.exec("pgrep sleep; test -L link && cat f brief /tmp/outside")).stdout == expected
            await client.delete(again)
            assert not client.sessions
        assert not template.changes()

    asyncio.run(job())
