"""Running scripts: arguments, results, and what lasts between calls."""

import json
import os
import pickle
import threading

import pytest

from shoal import Limits, Output, Runtime, ShoalError


def test_a_result_has_everything(session):
    result = session.exec("cat; printf '\\xff' >&2; export A=1; cd /tmp; echo x > f; exit 3", stdin=b"in\n")
    assert (result.stdout, result.stderr, result.stderr_bytes) == ("in\n", "\ufffd", b"\xff")
    assert (result.exit_code, result.ok, result.cwd, result.limit, result.denied) == (3, False, "/tmp", None, False)
    assert (result.final_env["A"], result.final_env["PWD"], result.usage.bytes_written) == ("1", "/tmp", 2)
    assert json.loads(json.dumps(result.to_dict())) == pickle.loads(pickle.dumps(result)).to_dict()


def test_the_hosts_environment_is_not_inherited(runtime, monkeypatch):
    monkeypatch.setenv("HOST_SECRET", "x")
    env = runtime.session(env={"OWN": "1"}).exec("true").final_env
    assert env.items() >= {"HOME": "/home/user", "USER": "user", "LANG": "C.UTF-8", "TZ": "UTC", "OWN": "1"}.items()
    assert "HOST_SECRET" not in env


def test_the_shell_is_kept_but_not_its_options_traps_or_descriptors(session):
    session.exec("cd /tmp; x=1; f() { echo f; }; shopt -s nullglob; umask 077; set -e; trap 'echo bye' EXIT; exec 3> g")
    result = session.exec("false; pwd; echo $x none*; f; umask; echo >&3 2> /dev/null || echo closed")
    assert result.stdout == "/tmp\n1\nf\n0077\nclosed\n"


def test_without_keep_shell_only_files_last(runtime):
    session = runtime.session(keep_shell=False)
    first = session.exec("export A=1; b=2; mkdir d; cd d")
    assert session.exec("echo $A$b $PWD *").stdout == "/workspace d\n"
    assert session.exec("echo $A$b; pwd", env=first.final_env).stdout == "1\n/workspace/d\n"


def test_env_and_cwd_hold_for_one_call(session):
    session.exec("A=kept")
    assert (
        session.exec("echo $A; A=changed; B=new; pwd", env={"A": "once", "PWD": "/usr"}, cwd="/tmp").stdout
        == "once\n/tmp\n"
    )
    assert session.exec("pwd", env={"PWD": "/usr"}).stdout == "/usr\n"
    assert session.exec("echo $A $B $PWD; pwd").stdout == "kept new /workspace\n/workspace\n"


def test_a_removed_folder_is_not_swapped_for_its_parent(session):
    session.exec("touch keep; mkdir d; cd d; rmdir ../d")
    session.exec("rm -f *")
    assert session.exec("cd /workspace; ls").stdout == "keep\n"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"script": b"x"}, TypeError),
        ({"stdin": 3}, TypeError),
        ({"env": {"A": 1}}, TypeError),
        ({"env": {"A=B": ""}}, ValueError),
        ({"env": {"A": "\ud800"}}, ValueError),
        ({"cwd": "/nowhere"}, ValueError),
        ({"timeout": -1}, ValueError),
        ({"timeout": float("nan")}, ValueError),
    ],
)
def test_misuse_raises_and_leaves_the_session_usable(session, arguments, error):
    with pytest.raises(error):
        session.exec(**{"script": "true", **arguments})
    assert session.exec("echo ok").stdout == "ok\n"


def test_a_closed_session_refuses(runtime):
    with runtime.session() as session:
        pass
    with pytest.raises(ShoalError, match="closed"):
        session.exec("true")


def test_files_may_be_text_bytes_or_lazy(runtime):
    calls = []
    files = {"a/b/text": "é", "/tmp/raw": b"\xff", "lazy": lambda: calls.append(1) or "late", "bad": lambda: 1 / 0}
    session = runtime.session(files=files, cwd="/project")
    assert (session.exec("ls; cat a/b/text /tmp/raw").stdout_bytes, calls) == (b"a\nbad\nlazy\n\xc3\xa9\xff", [])
    assert (session.fork().exec("cat lazy").stdout, session.exec("wc -c < lazy").stdout, calls) == ("late", "4\n", [1])
    assert "ZeroDivisionError" in session.exec("cat bad").stderr
    assert not session.changes()


def test_fs(session):
    fs = session.fs
    fs.write("src/deep/a.py", "print(1)")
    fs.write("src/.hidden.py", b"")
    fs.mkdir("empty/too")
    assert (fs.read_text("src/deep/a.py"), fs.stat("src/deep/a.py").st_size, fs.listdir()) == (
        "print(1)",
        8,
        ["empty", "src"],
    )
    assert (fs.glob("**/*.py"), fs.glob("/workspace/s*")) == (["src/deep/a.py"], ["/workspace/src"])
    with pytest.raises(OSError, match="not empty"):
        fs.remove("src")
    fs.remove("src", recursive=True)
    assert not fs.exists("src")
    with pytest.raises(FileNotFoundError):
        fs.read_bytes("src")
    with pytest.raises(OSError, match="Read-only"):
        fs.write("/dev/new", "")


def test_calls_take_turns_and_fs_does_not_wait(session):
    started, results = threading.Event(), []
    first = threading.Thread(
        target=session.exec,
        args=("echo; until [ -e go ]; do sleep 0.01; done; x=1",),
        kwargs={"on_output": lambda _: started.set()},
    )
    second = threading.Thread(target=lambda: results.append(session.exec("echo $x").stdout))
    first.start()
    started.wait()
    second.start()
    session.fs.write("go", "")
    first.join()
    second.join()
    assert results == ["1\n"]


def test_a_callback_cannot_call_its_own_session_or_break_the_script(session):
    seen = []

    def callback(output):
        try:
            session.exec("true")
        except ShoalError:
            seen.append(output)
        raise RuntimeError

    assert session.exec("echo a; echo b >&2 & wait", on_output=callback).ok
    assert seen == [Output("stdout", b"a\n"), Output("stderr", b"b\n")]


def test_atomic(session):
    assert session.exec("touch a; x=1; cd /tmp; false", atomic=True).exit_code == 1
    assert session.exec("touch b; y=2", atomic=True).ok
    assert session.exec("echo * $x$y").stdout == "b 2\n"


@pytest.mark.parametrize(
    ("limit", "value", "script", "status"),
    [
        ("timeout", 0.2, "sleep 30", 124),
        ("commands", 50, "for i in {1..99}; do (true); done", 126),
        ("loop_iterations", 50, "while :; do :; done", 126),
        ("substitution_depth", 5, "f() { echo $(f); }; f", 126),
        ("call_depth", 1000, "f() { f; }; f", 126),
        ("processes", 8, "for i in {1..20}; do sleep 9 & done", 126),
        ("memory_bytes", 1 << 20, "x=a; while :; do x+=$x; done", 126),
    ],
)
def test_a_limit_stops_the_call_and_no_trap_overrides_it(runtime, limit, value, script, status):
    session = runtime.session(limits=Limits(**{limit: value}))
    result = session.exec(f"trap 'exit 0' EXIT ERR TERM; echo before; {script}; echo after")
    assert (result.stdout.split()[:2], result.exit_code, result.limit) == (["before"], status, limit)
    assert f"Limits.{limit}" in result.stderr
    assert session.exec("echo ok").stdout == "ok\n"


@pytest.mark.parametrize(
    ("limit", "value", "script"),
    [
        ("file_bytes", 1000, "head -c 1001 /dev/zero > f"),
        ("disk_bytes", 1000, "exec 3> a; rm a; head -c 600 /dev/zero >&3; head -c 600 /dev/zero > b"),
        ("files", 3, "touch a b c d"),
    ],
)
def test_a_full_disk_fails_only_that_write(runtime, limit, value, script):
    session = runtime.session(limits=Limits(**{limit: value}))
    result = session.exec(f"{script}; echo $?")
    assert (result.stdout, result.exit_code, result.limit) == ("1\n", 0, limit)
    assert "No space left on device" in result.stderr
    assert session.exec("rm -f *; head -c 1000 /dev/zero > f").ok


def test_output_past_its_limit_is_dropped(runtime):
    result = runtime.session(limits=Limits(stdout_bytes=4)).exec("echo 123456; echo on >&2")
    assert (result.stdout, result.truncated, result.exit_code, result.limit) == ("1234", True, 0, "stdout_bytes")
    assert result.stderr.startswith("on\n")


def test_a_script_that_is_too_long_does_not_start(runtime):
    result = runtime.session(limits=Limits(script_bytes=10)).exec("echo éééé")
    assert (result.stdout, result.exit_code, result.limit) == ("", 126, "script_bytes")


def test_none_lifts_every_limit(runtime):
    limits = Limits(**dict.fromkeys(Limits.__slots__))
    assert runtime.session(limits=limits).exec("sleep 0.01; seq 3 | grep -c . > f; cat f").stdout == "3\n"


def test_threads_share_a_runtime(runtime):
    results = {}

    def work(number):
        results[number] = runtime.session().exec(f"for i in {{1..{number}}}; do echo $i >> f; done; wc -l < f").stdout

    threads = [threading.Thread(target=work, args=(number,)) for number in range(200, 216)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert results == {number: f"{number}\n" for number in range(200, 216)}


def test_the_host_process_is_left_as_it_was():
    before = os.getcwd(), dict(os.environ), threading.stack_size()
    with Runtime() as runtime:
        runtime.session().exec("cd /tmp; export A=1; yes | head -1")
    assert (os.getcwd(), dict(os.environ), threading.stack_size()) == before
