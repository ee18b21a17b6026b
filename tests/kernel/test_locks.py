"""Nothing waits or calls back under the filesystem's lock, and an interrupt leaves no lock held."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from shoal import Limits, Mount, Policy, Runtime
from shoal.kernel import Call
from shoal.kernel import call as call_module


def test_a_stopped_job_does_not_hold_the_files(session):
    script = "mkdir d{1..20000} &>/dev/null & until [ -e d9 ]; do :; done; kill -STOP $!; sleep .05; echo x > g; kill -KILL $!; cat g"
    result = session.exec(script, timeout=20)
    assert (result.stdout, result.limit) == ("x\n", None)


@pytest.mark.parametrize("mode", ["overlay", "rw"])
def test_no_callback_runs_under_the_lock(tmp_path, mode):
    owned, sessions = [], []

    def look(*_):
        owned.extend(session._sandbox.kernel.filesystem.lock._is_owned() for session in sessions)
        return "text"

    for name in "abc":
        (tmp_path / name).write_text(name)
    lazy = dict.fromkeys(["/tmp/read", "/tmp/moved", "/tmp/replaced", "/tmp/over", "/tmp/appended"], look)
    with Runtime(
        trace="raw", on_event=look, limits=Limits(file_bytes=1000), policy=Policy(write_roots=["/tmp", "/workspace"])
    ) as runtime:
        sessions.append(session := runtime.session(files=lazy, mounts=[Mount(tmp_path, mode=mode)]))
        script = """
            cat < /tmp/read; echo >> /tmp/appended; mv /tmp/moved .; mv /tmp/over b; mv a /tmp; ln c /tmp/c; mkdir d; ls d
            ln -s x l; mkfifo /tmp/p; chmod 600 c; touch c; rm l; rmdir d; : > /opt/denied; seq 9999 > /tmp/big; truncate -s 1M /tmp/big
        """
        session.exec(script, on_output=look)
        preview = session.preview("echo new > /tmp/replaced")
        session.exec(": > /tmp/meanwhile")
        preview.accept()
        session.refresh()
        session.apply()
    assert len(owned) > 50
    assert not any(owned)


def interrupted_at(step, work):
    """Whether `work` lasted long enough for a KeyboardInterrupt before this bytecode."""

    def trace(frame, event, argument):
        nonlocal step
        frame.f_trace_opcodes = True
        if event == "opcode" and not (step := step - 1):
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return step <= 0


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(("action", "stride"), [("exec", 1), ("atomic", 7), ("restore", 1)])
def test_an_interrupt_at_any_bytecode_leaves_the_session_usable(action, stride):
    script = "echo a > f; x=$(echo b)"
    with Runtime(limits=Limits(processes=3)) as runtime, ThreadPoolExecutor(1) as elsewhere:
        step, lasted = 1, True
        while lasted:
            session = runtime.session()
            session.exec(script, atomic=True)
            session.restore(snapshot := session.snapshot())  # so that no import is interrupted
            work = (
                partial(session.restore, snapshot)
                if action == "restore"
                else partial(session.exec, script, atomic=action == "atomic")
            )
            lasted = interrupted_at(step, work)
            try:
                after = elsewhere.submit(session.exec, "echo c > f; echo $(echo $(< f))").result(20)
            finally:
                session._sandbox.kernel.filesystem.let_go()
                session.close()
            assert (after.stdout, after.stderr) == ("c\n", ""), step
            step += stride
        assert step > 100


def test_overlapping_stops_of_the_clock_are_all_given_back(session, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(call_module, "monotonic", lambda: now[0])
    call = Call(session._sandbox.kernel, 1)
    first, second = call.clock_stopped(), call.clock_stopped()
    for moment, action in (
        (0.5, first.__enter__),
        (5, second.__enter__),
        (10, lambda: first.__exit__(None, None, None)),
        (12, lambda: second.__exit__(None, None, None)),
    ):
        now[0] = moment
        action()
    assert call.remaining() == 0.5


def test_events_and_output_do_not_deadlock():
    with Runtime(trace="raw", on_event=lambda event: None) as runtime:
        session, results = runtime.session(), []
        script = "for i in {1..200}; do echo $i; done & for i in {1..2000}; do : > f; done; wait"

        def work():
            results.append(session.exec(script, on_output=lambda output: session.fs.write("log", output.data)))

        (thread := threading.Thread(target=work, daemon=True)).start()
        thread.join(50)
        assert [(result.exit_code, result.limit) for result in results] == [(0, None)]
