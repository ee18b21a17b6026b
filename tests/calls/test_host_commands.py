"""Commands that are the host's own functions."""

import asyncio
import threading

import pytest

from shoal import Command, Runtime, ShoalError


def shout(process):
    for line in process.stdin:
        process.stdout.write(line.upper())
    return len(process.argv) - 1


async def slow_shout(process):
    await asyncio.sleep(0.01)
    process.stdout.write(process.stdin.read().upper())


def tour(process):
    process.fs.write("made", f"{process.cwd} {process.env['A']}\n")
    return process.run(["cat", "made"]) + process.run(["missing"])


@pytest.fixture(scope="module")
def runtime():
    commands = {
        "shout": Command(shout, help="Shout.", pure=True),
        "ashout": slow_shout,
        "tour": tour,
        "crash": lambda _: 1 / 0,
        "odd": lambda _: "0",
    }
    with Runtime(commands=commands) as runtime:
        yield runtime


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("seq 2 | sed s/^/a/ | shout x y; echo $?", "A1\nA2\n2\n"),
        ("echo a | ashout | tr A b | ashout", "B\n"),
        ("echo x | xargs shout; echo $?; which shout; shout --help", "123\n/usr/bin/shout\nShout.\n"),
        ("cd /tmp; A=1 tour 2>&1; echo $?", "/tmp 1\ntour: missing: command not found\n127\n"),
        ("crash 2>&1; echo $?", "crash: ZeroDivisionError: division by zero\n1\n"),
        ("odd 2>&1", "odd: its function returned a str, not a status\n"),
        ("yes | shout | head -1", "Y\n"),
    ],
)
def test_they_work_wherever_a_command_does(session, script, output):
    assert session.exec(script).stdout == output
    assert asyncio.run(session.aexec(script)).stdout == output


def test_an_async_command_runs_on_the_callers_loop():
    loops = []

    async def where(process):
        loops.append(asyncio.get_running_loop())

    async def main():
        with Runtime(commands={"where": where}) as runtime:
            await runtime.session().aexec("where")
        return asyncio.get_running_loop()

    assert [asyncio.run(main())] == loops


def test_one_that_blocks_does_not_outlast_the_timeout():
    release = threading.Event()
    with Runtime(commands={"block": lambda _: release.wait(30)}) as runtime:
        session = runtime.session()
        assert session.exec("block", timeout=0.1).limit == "timeout"
        assert session.exec("timeout 0.1 block; echo $?").stdout == "124\n"
        release.set()


def test_one_cannot_call_its_own_session():
    def again(process):
        with pytest.raises(ShoalError):
            session.exec("true")
        return 7

    with Runtime(commands={"again": again}) as runtime:
        session = runtime.session()
        assert session.exec("again").exit_code == 7


def test_only_pure_ones_run_in_a_trial(session):
    result = session.preview("echo a | shout; echo b | ashout; echo $?").result
    assert (result.stdout, result.denied) == ("A\n126\n", True)


def test_writing_text_says_to_encode_it(runtime):
    result = runtime.session(commands={"greet": lambda process: process.stdout.write("hi")}).exec("greet")
    assert (result.exit_code, "use text.encode()" in result.stderr) == (1, True)
