"""Guests that run away are stopped, and nothing passes from one run to another."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from shoal import Limits, Policy

LOOPS = [
    "python -c 'while True:\n try: 2 ** 10**9\n except BaseException: pass'",
    'python -c \'import re; re.match("(a*)*b", "a" * 99)\'',
    "python -c 'import threading; threading.Event().wait()'",
    "js -e 'for (;;) try { for (;;); } catch {}'",
    "jq -n 'last(repeat(1))'",
    "sqlite3 :memory: 'with recursive c(n) as (select 1 union all select n + 1 from c) select max(n) from c'",
]
GLUTTONS = [
    "python -c 'a = []\nwhile True: a.append(bytes(999) * 999)'",
    "js -e 'const a = []; for (;;) a.push(new Uint8Array(1e6))'",
    "jq -n '[range(1e9)]'",
    "sqlite3 :memory: 'select length(randomblob(9e8))'",
]


def in_child(code):
    done = subprocess.run(
        [sys.executable, "-c", f"from shoal import *\n{code}"], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("script", LOOPS)
def test_an_endless_loop_stops_at_the_timeout(session, script):
    result = session.exec(f"echo before; {script}", timeout=0.2)
    assert (result.exit_code, result.stdout, result.limit) == (124, "before\n", "timeout")
    assert session.exec("echo ok").stdout == "ok\n"


@pytest.mark.parametrize("script", GLUTTONS)
def test_memory_stays_within_the_budget(runtime, script):
    result = runtime.session(limits=Limits(memory_bytes=48 << 20)).exec(script)
    assert not result.ok
    assert result.limit == "memory_bytes"
    assert 1 << 20 < result.usage.peak_memory_bytes <= 48 << 20


def test_a_guests_memory_is_given_back(runtime):
    script = "for i in 1 2 3 4; do python -c 'print(len(bytes(40 << 20)) >> 20)'; done"
    assert runtime.session(limits=Limits(memory_bytes=96 << 20)).exec(script).stdout == "40\n" * 4


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("python -c 'f = lambda: f(); f()'", "RecursionError"),
        ("python -c 'import json; json.loads(\"[\" * 10**6)'", "RecursionError"),
        (
            "python -c 'import sys, functools; sys.setrecursionlimit(10**7); f = functools.cache(lambda n: f(n + 1)); f(0)' 2>&1 | tail -1 >&2; false",
            "RecursionError",
        ),
        ("js -e '(function f() { f(); })()'", "Maximum call stack size exceeded"),
        ("js -e 'JSON.parse(\"[\".repeat(1e6))'", "stack"),
    ],
)
def test_runaway_recursion_ends_with_a_message(session, script, message):
    result = session.exec(script)
    assert not result.ok
    assert message in result.stderr


@pytest.mark.parametrize(
    "script",
    [
        "python -c 'import json, random; print(hasattr(json, \"mark\"), random.random()); json.mark = 1'",
        "js -p 'const seen = \"mark\" in path; path.mark = 1; `${seen} ${Math.random()}`'",
        "sqlite3 :memory: \"select 'false ' || random()\"",
    ],
)
def test_each_run_starts_afresh_with_its_own_randomness(shell, script):
    runs = [shell(script).lower().split() for _ in range(3)]
    assert {seen for seen, _ in runs} == {"false"}
    assert len({number for _, number in runs}) == 3


def test_the_policy_holds_for_guests_and_their_children(runtime):
    session = runtime.session(policy=Policy(write_roots=["/tmp"], deny_commands=["cat"]))
    for script in (
        'python -c \'open("f", "w")\'',
        "js -e 'fs.mkdirSync(\"f\")'",
        "sqlite3 f 'create table t(x)'",
        'python -c \'import os; os.execvp("cat", ["cat"])\'',
    ):
        result = session.exec(script)
        assert result.denied and not result.ok
    assert session.fs.listdir(".") == []


def test_a_pipeline_through_a_guest_ends_with_its_reader(shell):
    assert (
        shell("""seq 1000000000 | python -c 'import sys; [print(l, end="") for l in sys.stdin]' | head -1""") == "1\n"
    )


def test_eight_threads_get_their_own_answers(runtime):
    def work(number):
        script = f"python -c 'print({number} * 2)' | jq '. + 1' | js -p '+fs.readFileSync(0) * 3' > n; sqlite3 :memory: \"select $(< n)\""
        session = runtime.session()
        return {session.exec(script).stdout for _ in range(10)}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [{f"{(number * 2 + 1) * 3}\n"} for number in range(8)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_two_thousand_runs_leave_memory_flat():
    code = """
session = Runtime().session()
def resident_after(rounds):
    for _ in range(rounds):
        assert session.exec("python -c 'import json'; js -e 1; jq -n 1; sqlite3 :memory: 'select 1'").ok
    return int(open("/proc/self/statm").read().split()[1]) * 4096
print(-resident_after(50) + resident_after(500))
"""
    assert int(in_child(code)) < 4 << 20


def test_ctrl_c_stops_a_guest_and_no_thread_outlives_the_runtime():
    code = """
import os, signal, threading
with Runtime() as runtime:
    session = runtime.session()
    try:
        session.exec("python -uc 'print(1)\\nwhile True: pass'", on_output=lambda *_: os.kill(os.getpid(), signal.SIGINT))
    except KeyboardInterrupt:
        print(session.exec("python -c 'print(2)'").stdout, end="")
print(threading.active_count())
"""
    assert in_child(code) == "2\n1\n"


def test_guests_run_and_stop_in_a_forked_child():
    code = """
import os
runtime = Runtime()
runtime.session().exec("jq -n 1")
if not (pid := os.fork()):
    session = runtime.session()
    print(session.exec("jq -n 2").stdout, session.exec("jq -n 'last(repeat(1))'", timeout=0.1).exit_code, flush=True)
    os._exit(0)
os.waitpid(pid, 0)
"""
    assert in_child(code) == "2\n 124\n"


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS is not enforced elsewhere")
def test_guests_run_under_a_cap_on_address_space():
    code = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
print(Runtime().session().exec("jq -n '[range(5e6)] | length'").stdout, end="")
"""
    assert in_child(code) == "5000000\n"


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS is not enforced elsewhere")
def test_a_foreign_program_is_confined_under_a_cap_on_address_space():
    code = """
import resource, wasmtime
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
session = Runtime(policy=Policy(wasm=True), limits=Limits(memory_bytes=None)).session()
for page in (100, 101):
    body = f"(drop (memory.grow (i32.const 100))) (i32.store (i32.const {page << 16}) (i32.const 1))"
    session.fs.write("a.wasm", bytes(wasmtime.wat2wasm(f'(module (memory 1) (func (export "_start") {body}))')))
    print(session.exec("chmod +x a.wasm; ./a.wasm").exit_code)
"""
    assert in_child(code) == "0\n139\n"
