"""Streams and awaited calls."""

import asyncio

import pytest

from shoal import Output, ShoalError

WAITS = "echo first; until [ -e go ]; do sleep 0.01; done; echo second >&2; touch finished"


def test_output_arrives_live(session):
    stream, seen = session.stream(WAITS), []
    for output in stream:
        seen.append(output)
        session.fs.write("go", "")
        with pytest.raises(ShoalError, match="stream loop"):
            session.exec("true")
    assert seen == [Output("stdout", b"first\n"), Output("stderr", b"second\n")]
    assert stream.result.ok
    assert session.exec("true").ok


def test_a_stream_that_is_kept_can_be_read_on(session):
    stream = session.stream(WAITS)
    assert next(iter(stream)).data == b"first\n"
    session.fs.write("go", "")
    assert session.exec("ls").stdout == "finished\ngo\n"
    assert [output.data for output in stream] == [b"second\n"]


def test_dropping_the_stream_cancels(session):
    for _ in session.stream(WAITS):
        break
    assert session.exec("touch go; sleep 0.1; ls").stdout == "go\n"


def test_closing_cancels_and_keeps_the_output(session):
    with session.stream(WAITS) as stream:
        next(stream)
    assert (stream.result.stdout, stream.result.exit_code) == ("first\n", 130)


def test_aexec_leaves_the_loop_free_and_cancelling_stops_the_script(session):
    async def main():
        task = asyncio.create_task(session.aexec("touch started; " + WAITS))
        while not session.fs.exists("started"):
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return await asyncio.gather(session.aexec("touch go; sleep 0.1; ls"), session.aexec("echo b"))

    assert [result.stdout for result in asyncio.run(main())] == ["go\nstarted\n", "b\n"]


def test_astream(session):
    async def main():
        stream, seen = session.astream(WAITS), []
        async for output in stream:
            seen.append(output.data)
            session.fs.write("go", "")
            with pytest.raises(ShoalError):
                await session.aexec("true")
        async for _ in session.astream("echo; sleep 100"):
            break
        return seen, stream.result.ok, (await session.aexec("echo free")).stdout

    assert asyncio.run(main()) == ([b"first\n", b"second\n"], True, "free\n")
