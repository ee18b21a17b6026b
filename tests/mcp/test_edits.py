"""`edit_file` loses nobody's change, and changes only what it was asked to."""

import asyncio

import pytest
from mcp import types

from mcp_client import drive
from shoal.text.replacing import replaced

BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    ("data", "old", "new", "result"),
    [
        (b"a\r\nb\r\n", b"a\nb", b"x\ny", b"x\r\ny\r\n"),
        (b"a\r\nb\r\n", b"a", b"x\ny", b"x\r\ny\r\nb\r\n"),
        (b"a\r\nb\r\n", b"\nb", b"", b"a\r\n"),
        (b"a\r\nb", b"b", b"x\ny", b"a\r\nx\r\ny"),
        (b"a\r\nb\nc\r\n", b"b", b"x\ny", b"a\r\nx\ny\nc\r\n"),
        (b"a\r\nb\nc\r\n", b"a\nb\nc\n", b"a\nB\nc\n", b"a\r\nB\nc\r\n"),
        (b"a\r\nb\nc\r\n", b"a\nb\nc\n", b"z\na\nb\nc\nd\n", b"z\r\na\r\nb\nc\r\nd\r\n"),
        (b"a\r\nb\na\nb\n", b"a\nb", b"x\ny", b"a\r\nb\nx\ny\n"),
        (b"a\r\nb\r\n", b"a\r\n", b"a\n", b"a\nb\r\n"),
        (b"a\r\nb\r\n", b"a", b"x\r\ny", b"x\r\ny\r\nb\r\n"),
        (BOM + b"a\n", BOM + b"a", b"b", BOM + b"b\n"),
        (b"\xe9 a\r\n\xff", b"a\n", b"\\1\n", b"\xe9 \\1\r\n\xff"),
    ],
)
def test_what_was_not_asked_for_stays(data, old, new, result):
    assert replaced("f", data, old, new, every=False, most=100) == (result, 1)


def test_each_replacement_takes_the_line_ends_of_its_place():
    assert replaced("f", b"a\r\na\n", b"a", b"x\ny", every=True, most=100) == (b"x\r\ny\r\nx\ny\n", 2)


async def accept(context, params):
    return types.ElicitResult(action="accept", content={})


@pytest.mark.parametrize("ask", ["off", "on-change"])
def test_edits_sent_together_are_all_kept(ask):
    async def job(client, call):
        await call("write_file", path="f", content="".join(f"<{number}>\n" for number in range(12)))
        edits = [call("edit_file", path="f", old_string=f"<{number}>", new_string="done") for number in range(12)]
        await asyncio.gather(call("bash", command="sleep 0.3"), *edits)
        assert await call("read_file", path="f") == "done\n" * 12

    drive(job, "--ask", ask, elicitation_callback=accept)


def test_an_edit_beside_a_command_keeps_both():
    async def job(client, call):
        await call("bash", command="echo one > f; chmod 751 f; ln f g")
        started = asyncio.Queue()
        script = "text=$(cat f); echo go; sleep 0.5; echo $text two > f; cd /tmp"
        running = asyncio.create_task(
            client.call_tool("bash", {"command": script}, progress_callback=lambda *report: started.put(report))
        )
        await started.get()
        await call("edit_file", path="/workspace/f", old_string="one", new_string="ONE")
        await running
        assert (
            await call("bash", command="pwd; cd; cat /workspace/g; stat -c %a /workspace/f") == "/tmp\nONE two\n751\n"
        )

    drive(job)


@pytest.mark.parametrize("target", ["f", "other"])
def test_edits_beside_a_job_lose_nothing(target):
    async def job(client, call):
        await call("write_file", path="f", content="".join(f"<{number}>\n" for number in range(10)))
        loop = f"until [ -e stop ]; do echo line >> {target}; n=$((n + 1)); sleep 0.002; done"
        await call("bash", command=f"exec 3>> f; {loop}; echo last >&3; echo $((n))", run_in_background=True)
        answers = [await call("edit_file", path="f", old_string=f"<{n}>", new_string="done") for n in range(10)]
        await call("bash", command="touch stop")
        lines = int((await call("tasks", action="wait", task_id="task-1")).split()[0])
        text = await call("read_file", path="f")
        assert text.count("done") == sum(answer.startswith("Made") for answer in answers)
        assert ((await call("read_file", path=target)).count("line"), text.endswith("last\n")) == (lines, True)

    drive(job)


def test_an_edit_that_does_not_fit_leaves_the_file():
    async def job(client, call):
        await call("write_file", path="f", content="one\n")
        assert (await call("edit_file", path="f", old_string="one", new_string="x" * 200_000)).startswith("error")
        assert await call("read_file", path="f") == "one\n"

    drive(job, "--limit", "file_bytes=100K")


def test_reading_utf_16_says_how_to_convert_it():
    async def job(client, call):
        await call("bash", command="echo hi | iconv -t utf-16 > f")
        assert "f is in UTF-16. Convert it with iconv" in await call("read_file", path="f")

    drive(job)
