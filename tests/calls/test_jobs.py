"""Jobs from one call to the next, calls side by side, and the budgets that they share."""

import asyncio
import threading
import time

import pytest

from shoal import Limits

QUIET = "> /dev/null 2>&1"
UNTIL_GO = "until [ -e go ]; do sleep .01; done"


def test_a_later_call_can_list_await_and_signal_a_job(session):
    session.exec(f"sleep 30 {QUIET} & ({UNTIL_GO}; exit 3) {QUIET} &")
    assert session.exec("jobs | grep Running | cut -c1-13").stdout == "[1]-  Running\n[2]+  Running\n"
    assert session.exec(": > go; wait $!; echo $?").stdout == "3\n"
    assert session.exec("kill %1; wait %1; echo $?; jobs").stdout == "143\n"


def test_a_status_outlasts_its_job_and_numbers_start_again(session):
    session.exec(f"(exit 4) {QUIET} & p=$!; sleep .1")
    assert session.exec(f"sleep 30 {QUIET} & kill %1; wait $p; echo $?; wait $!; echo $?").stdout == "4\n143\n"


def test_a_fork_and_a_restore_have_no_jobs(session):
    before = session.snapshot()
    session.exec(f"sleep 30 {QUIET} &")
    assert session.fork().exec("jobs; echo $!").stdout == "\n"
    session.restore(before)
    assert session.exec("jobs; echo $!").stdout == "\n"


@pytest.mark.parametrize(("job_timeout", "status"), [(0, "124"), (0.6, "124"), (30, "0"), (None, "0")])
def test_a_job_may_outlive_its_calls_deadline(runtime, job_timeout, status):
    with runtime.session(limits=Limits(timeout=0.4, job_timeout=job_timeout)) as session:
        assert session.exec(f"sleep 1.2 {QUIET} &").ok
        assert session.exec("wait $!; echo $?", timeout=30).stdout == f"{status}\n"


def test_a_call_can_return_while_a_job_holds_its_output(session):
    result = session.exec(f"echo a; ({UNTIL_GO}; echo late; : > done) &", wait_for_jobs=False)
    assert (result.stdout, result.ok) == ("a\n", True)
    assert session.exec(": > go; wait; ls done").stdout == "done\n"


def test_concurrent_calls_share_the_files_and_not_the_shell(session):
    async def both():
        waiting = session.aexec(f"x=1; cd /tmp; {UNTIL_GO}; echo saw", concurrent=True)
        return await asyncio.gather(waiting, session.aexec(": > /tmp/go", concurrent=True))

    assert asyncio.run(both())[0].stdout == "saw\n"
    assert session.exec("echo $x $PWD").stdout == "/workspace\n"


def test_the_session_can_be_called_from_the_loop_of_a_concurrent_stream(session):
    with session.stream(f"echo ready; {UNTIL_GO}", concurrent=True) as stream:
        for _ in stream:
            session.exec(": > go")
        assert stream.result.ok


def test_processes_are_counted_across_calls(runtime):
    with runtime.session(limits=Limits(processes=4)) as session:
        results = [session.exec(f"sleep 30 {QUIET} &") for _ in range(5)]
        assert [(result.exit_code, result.limit) for result in results] == [(0, None)] * 3 + [(126, "processes")] * 2
        assert session.exec("sleep 0", atomic=True).limit == "processes"
        assert session.exec("kill %1 %2 %3; wait; sleep 0").ok


def test_concurrent_calls_are_counted_as_processes(runtime):
    with runtime.session(limits=Limits(processes=3)) as session:
        streams = [session.stream("echo in; while [ ! -e go ]; do :; done", concurrent=True) for _ in range(3)]
        assert [next(stream).data for stream in streams] == [b"in\n"] * 3
        refused = session.exec("echo in", concurrent=True)
        assert (refused.stdout, refused.exit_code, refused.limit) == ("", 126, "processes")
        assert session.exec(": > go").ok


def test_memory_is_counted_across_calls(runtime):
    with runtime.session(limits=Limits(memory_bytes=32 << 20)) as session:
        hold = f"(x=$(printf %06000000d 0); : > held$n; sleep 30; :) {QUIET} & until [ -e held$n ] || ! kill -0 $!; do :; done"
        results = [session.exec(hold, env={"n": str(n)}) for n in range(8)]
        assert results[0].ok
        assert (results[-1].exit_code, results[-1].limit) == (126, "memory_bytes")
        assert session.exec("kill $(jobs -p); wait").ok


@pytest.mark.parametrize(
    ("child", "output"),
    [
        ("trap 'echo trapped; exit 0' INT; : > ready; while :; do sleep .01; done", "trapped\ngoes on\n0\n"),
        ("trap 'echo trapped; trap - INT; kill -INT $$' INT; : > ready; while :; do sleep .01; done", "trapped\n130\n"),
        (": > ready; sleep 30", "130\n"),
        (
            'python -c \'import time\ntry: open("ready", "w"); time.sleep(30)\nexcept KeyboardInterrupt: print("clean")\'; :',
            "clean\ngoes on\n0\n",
        ),
    ],
)
def test_a_groups_interrupt_reaches_the_childs_handler_first(session, child, output):
    session.fs.write("child.sh", child)
    script = "set -m; bash -c 'bash child.sh; echo goes on' & until [ -e ready ]; do sleep .01; done; kill -INT -- -$!; wait $!; echo $?"
    assert session.exec(script).stdout == output


def test_calls_take_turns_in_the_order_that_they_came(session):
    threads = [threading.Thread(target=session.exec, args=(f"{UNTIL_GO}; echo {n} >> log",)) for n in range(4)]
    for count, thread in enumerate(threads, 1):
        thread.start()
        while len(session._sandbox.turn._queue) < count:
            time.sleep(0.001)
    session.fs.write("go", "")
    for thread in threads:
        thread.join()
    assert session.fs.read_text("log") == "0\n1\n2\n3\n"
