"""`Session.python`: cells, and what their variables live through."""

import asyncio
import gc
import os
import pickle
import random
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from shoal import Command, Limits, Mount, Policy, Runtime, Snapshot
from shoal.api.session import sandbox_of
from shoal_wasi import heaps
from side_modules import SUFFIX, at, extension
from wheels import wheel


def value(session, code, **options):
    cell = session.python(code, **options)
    assert cell.ok, (cell.error, cell.stderr)
    return cell.value


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("x = 6\nx * 7", "42"),
        ("x = 6", None),
        ("None", None),
        ("", None),
        ("'é'\r\n", "'é'"),
        ("import asyncio\nx = await asyncio.sleep(0, 5)\nawait asyncio.sleep(0, x)", "5"),
        ("import pickle\nclass A: pass\ntype(pickle.loads(pickle.dumps(A())))", "<class '__main__.A'>"),
        ("raise SystemExit(0)", None),
    ],
)
def test_the_value(session, code, shown):
    assert value(session, code) == shown


def test_output_of_children_too(session):
    cell = session.python(
        "import os, sys; print(1, flush=True); os.system('echo 2'); print(3, end='', file=sys.stderr)"
    )
    assert (cell.stdout, cell.stderr, cell.error, cell.images) == ("1\n2\n", "3", None, [])
    assert pickle.loads(pickle.dumps(cell)).to_dict() == cell.to_dict()


def test_a_cell_that_raises_keeps_what_it_did(session):
    session.python("def f():\n    return 1 / 0")
    cell = session.python("x = 1\nf()\nx = 2")
    assert not cell.ok and value(session, "x") == "1"
    assert cell.error.startswith(
        'Traceback (most recent call last):\n  File "<cell 2>", line 2, in <module>\n    f()\n'
    )
    assert 'File "<cell 1>", line 2, in f\n    return 1 / 0' in cell.error and "_shoal" not in cell.error


@pytest.mark.parametrize(
    ("code", "limit", "told"),
    [
        ("while True: pass", "timeout", "Limits.timeout"),
        ("y = [bytes(10**7) + b'.' for _ in range(99)]", "memory_bytes", "Limits.memory_bytes"),
        ("import os; os._exit(0)", None, "exited"),
        ("import os; os.abort()", None, "as they were"),
    ],
)
def test_a_cell_that_is_cut_short_leaves_the_variables_as_they_were(runtime, code, limit, told):
    with runtime.session(limits=Limits(memory_bytes=128 << 20)) as session:
        session.python("x = [1]")
        cell = session.python(f"x.append(2)\n{code}", timeout=1 if limit == "timeout" else None)
        assert (cell.ok, cell.limit, cell.value) == (False, limit, None)
        assert told in cell.error and value(session, "x") == "[1]"


def test_long_output_is_cut_and_the_variables_stay(runtime):
    with runtime.session(limits=Limits(stdout_bytes=9)) as session:
        cell = session.python("x = 'a' * 99; print(x); x")
        assert (cell.ok, cell.truncated, cell.value, value(session, "len(x)")) == (True, True, "'aaaaaaaa", "99")


def test_kept_memory_counts_against_later_calls(runtime):
    with runtime.session(limits=Limits(memory_bytes=160 << 20)) as session:
        script = "python -c 'bytes(60 << 20) + b\"\"'"
        value(session, "x = b'a' * (100 << 20)")
        assert session.exec(script).limit == session.fork().exec(script).limit == "memory_bytes"
        assert "and hold 1" in session.python("y = x + b'.'").error
        assert value(session, "len(x)") == str(100 << 20) and session.exec("echo").ok
        assert value(session, "'x' in dir()", fresh=True) == "False" and session.exec(script).ok


@pytest.mark.parametrize("system", ["linux", "no file", "no page map", "few mappings"])
def test_a_tree_of_forks_against_plain_copies(system, monkeypatch):
    if system == "no file":
        monkeypatch.delattr(os, "memfd_create")
    if system == "no page map":
        monkeypatch.setattr("shoal_wasi.pages._system_tells", lambda: False)
    if system == "few mappings":
        monkeypatch.setattr(heaps, "_MOST_MAPPINGS", 1)
    rng = random.Random(system)
    with Runtime() as runtime:
        alive = [(runtime.session(), bytearray(b"a" * 2_000_000))]
        value(alive[0][0], "import zlib; x = bytearray(b'a' * 2_000_000)")
        for _ in range(40):
            session, model = rng.choice(alive)
            alive.append((session := session.fork(), model := model.copy()))
            start, size, byte = rng.randrange(len(model)), rng.choice([1, 9000, 700_000]), rng.choice(b"abc")
            scope = {"x": model, "zlib": __import__("zlib")}
            exec(change := f"x[{start}:{start + size}] = bytes([{byte}]) * {size}", scope)
            assert value(session, f"{change}; zlib.crc32(x)") == str(eval("zlib.crc32(x)", scope))
            if len(alive) > 6:
                alive.pop(rng.randrange(len(alive)))[0].close()


def test_memory_goes_back_with_the_last_state_that_holds_it():
    with Runtime() as runtime:
        session = runtime.session()
        value(session, "x = b'a' * 50_000_000")
        fd = sandbox_of(session).context.python.paused.heap.file.fd
        forks = [session.fork() for _ in range(5)]
        assert [value(fork, "len(x)") for fork in forks] and 50e6 < os.fstat(fd).st_blocks * 512 < 90e6
        del session, forks
        gc.collect()
        assert os.fstat(fd).st_blocks == 0


def test_snapshots_carry_variables_unless_they_are_saved(runtime, session):
    session.python("x = 1")
    snapshot = session.snapshot()
    session.python("x = 2")
    assert session.exec("cd /tmp; y=1", atomic=True).ok and value(session, "x") == "2"
    session.restore(snapshot)
    assert value(session, "x") == value(runtime.session(snapshot=snapshot, keep_shell=False), "x") == "1"
    session.restore(Snapshot.from_bytes(snapshot.to_bytes()))
    assert "NameError" in session.python("x").error
    with Runtime() as other:
        assert "another Runtime" in other.session(snapshot=snapshot).python("x").stderr


def test_variables_last_without_a_kept_shell(runtime):
    session = runtime.session(keep_shell=False)
    assert [value(session, code) for code in ("x = 1", "x")] == [None, "1"]


def a_cell(fork):
    return fork.python("x = 5")


def test_speculation_adopts_the_winner_s_variables(session):
    session.python("x = 1")
    cells = [lambda fork, code=code: fork.python(code) for code in ("x = 2; 1 / 0", "x += 2; x", "x += 1")]
    outcome = session.speculate(cells, score=lambda _, fork: int(fork.python("x").value))
    assert (outcome.winner.index, outcome.winner.result.value, value(session, "x")) == (1, "3", "3")
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        outcome = session.speculate([a_cell, "cd /tmp"], executor=pool)
    assert "on threads" in outcome.candidates[0].error and outcome.winner.index == 1 and value(session, "x") == "3"


def test_a_cell_follows_what_the_shell_has_changed_and_does_not_change_the_shell(session):
    session.exec("export A=1 B=1 C=1")
    value(session, "import os; os.environ['A'] = '2'; os.chdir('/tmp')")
    assert session.exec("echo $A $PWD; export B=3; unset C").stdout == "1 /workspace\n"
    assert value(session, "[*map(os.getenv, 'ABC'), os.getcwd()]") == "['2', '3', None, '/tmp']"
    session.exec("cd /etc")
    assert value(session, "os.getcwd()") == "'/etc'"


def test_what_is_installed_between_cells_is_found(runtime):
    session = runtime.session(files={**wheel("one", "1.0"), **wheel("two", "2.0"), "own.py": "V = 3"})
    assert "ModuleNotFoundError" in session.python("import one").error
    assert (
        session.exec("pip install -q one*.whl").ok and value(session, "import one, own; one.V, own.V") == "('1.0', 3)"
    )
    assert session.exec("python -m venv v; . v/bin/activate; pip install -q two*.whl").ok
    assert value(session, "import sys, two; two.V, sys.prefix") == "('2.0', '/workspace/v')"


def test_open_files_carry_on_in_each_fork(session):
    value(
        session,
        "import mmap, tempfile; f = open('a', 'w+b', 0); f.write(b'12'); t = tempfile.TemporaryFile(buffering=0)",
    )
    value(session, "t.write(b't'); m = mmap.mmap(f.fileno(), 1)")
    for fork, text in ((session.fork(), "x"), (session, "y")):
        code = f"f.write(b'{text}'); m[0] = 48; t.write(b'{text}'); t.seek(0); t.read()"
        assert (value(fork, code), fork.fs.read_text("a")) == (f"b't{text}'", f"02{text}")


def test_a_mounted_file_stays_open(runtime, tmp_path):
    (tmp_path / "a").write_text("12")
    with runtime.session(mounts=[Mount(tmp_path, "/workspace", "rw")]) as session:
        value(session, "f = open('a', 'r+b', 0); f.read(1)")
        assert value(session, "f.read(1), f.write(b'3')") == "(b'2', 1)"
    assert (tmp_path / "a").read_text() == "123"


@pytest.mark.parametrize(
    ("opening", "script", "use", "why"),
    [
        ("r, w = os.pipe()", ":", "os.write(w, b'x')", "pipes, sockets"),
        ("import socket; a, b = socket.socketpair()", ":", "a.recv(1)", "pipes, sockets"),
        ("f = open('a', 'wb', 0)", "rm a", "f.write(b'x')", "/workspace/a has been removed"),
        ("import bz2; c = bz2.BZ2Compressor()", ":", "d = bz2.BZ2Compressor(); c.flush()", "an earlier cell"),
    ],
)
def test_what_cannot_carry_on_says_why(session, opening, script, use, why):
    value(session, f"import os\n{opening}")
    session.exec(script)
    cell = session.python(use)
    assert not cell.ok and why in cell.stderr + cell.error


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_a_transaction_carries_on_in_each_fork(session, mode):
    value(session, f"import sqlite3; c = sqlite3.connect('db'); c.execute('pragma journal_mode={mode}').fetchall()")
    value(session, "c.execute('create table t(x)'); c.execute('insert into t values (1)')")
    fork = session.fork()
    value(fork, "c.execute('insert into t values (2)'); c.commit()")
    value(session, "c.commit()")
    assert [each.exec("sqlite3 db 'select sum(x) from t'").stdout for each in (fork, session)] == ["3\n", "1\n"]


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_a_transaction_that_another_writer_has_overtaken_fails(session, mode):
    value(session, f"import sqlite3; c = sqlite3.connect('db'); c.execute('pragma journal_mode={mode}').fetchall()")
    value(session, "c.execute('create table t(x)'); c.execute('insert into t values (1)')")
    assert session.exec("sqlite3 db 'insert into t values (10)'").ok
    cell = session.python("c.commit()")
    assert not cell.ok and "must be opened again" in cell.stderr
    assert session.exec("sqlite3 db 'pragma integrity_check; select sum(x) from t'").stdout == "ok\n10\n"


def test_threads_end_with_their_cell_and_leave_nothing_stuck(runtime):
    session = runtime.session(limits=Limits(memory_bytes=64 << 20))
    value(
        session, "import concurrent.futures, logging, queue, threading; pool = concurrent.futures.ThreadPoolExecutor(2)"
    )
    value(session, "q = queue.SimpleQueue()\ndef chatter():\n    while True: print(end=''); logging.info('')")
    for _ in range(15):
        code = "ts = [threading.Thread(target=f, name='t') for f in (q.get, chatter)]; [t.start() for t in ts]"
        cell = session.python(f"{code}; list(pool.map(abs, [-1, -2]))")
        assert (cell.value, cell.stderr) == ("[1, 2]", "shoal: threads end with their cell, and these did: t, t\n")
    assert value(session, "q.put(1); [t.join() for t in ts]; q.get(), threading.active_count()") == "(1, 1)"


def test_deep_recursion_and_processes_in_later_cells(session):
    value(session, "import functools, multiprocessing, sys; sys.setrecursionlimit(99_999)")
    value(session, "@functools.cache\ndef f(n): return n and f(n - 1) + 1")
    assert [value(session, f"f({n})") for n in (6000, 12000)] == ["6000", "12000"]
    assert value(session, "with multiprocessing.Pool(2) as pool: r = pool.map(f, [1, 2])\nr") == "[1, 2]"


def test_a_child_outlives_its_cell(session):
    value(session, "import subprocess; p = subprocess.Popen(['sleep', '99'])")
    assert value(session, "running = p.poll(); p.kill(); running, p.wait()") == "(None, -9)"


def test_an_extension_lasts(runtime):
    count = f"(i32.store {at(128)} (i32.add (i32.load {at(128)}) (i32.const 1))) (i32.load {at(128)})"
    session = runtime.session(files={"ext" + SUFFIX: extension(count)}, policy=Policy(wasm=True))
    value(session, "import ext; ext.f()")
    assert [value(each, "ext.f()") for each in (session.fork(), session, session)] == ["2", "2", "3"]


def test_the_policy_and_the_trace_hold():
    with Runtime(trace="raw", policy=Policy(write_roots=["/tmp"])) as runtime:
        cell = runtime.session().python("open('a', 'w')")
        assert "PermissionError" in cell.error and cell.denied and cell.events[0].kind == "command.start"
        for policy in (Policy(deny_commands=["python3"]), Policy(allow_commands=["ls"])):
            assert "denied by the policy" in runtime.session(policy=policy).python("1").error


def test_a_cold_interpreter(runtime):
    session = runtime.session(env={"PYTHONOPTIMIZE": "1"})
    assert [value(session, code) for code in ("x = 1", "x, __debug__")] == [None, "(1, False)"]


@pytest.mark.parametrize(
    ("code", "options", "error"),
    [
        (b"1", {}, TypeError),
        ("1", {"functions": [len]}, TypeError),
        ("1", {"functions": {"a b": len}}, ValueError),
        ("1", {"functions": {"a": 1}}, TypeError),
        ("1", {"timeout": -1}, ValueError),
    ],
)
def test_misuse(session, code, options, error):
    with pytest.raises(error):
        session.python(code, **options)


# Functions


class Refused(LookupError):
    pass


def fail(kind):
    raise {"key": KeyError("k"), "own": Refused("no"), "file": FileNotFoundError(2, "Gone", "f")}[kind]


async def doubled(number):
    await asyncio.sleep(0)
    return 2 * number


FUNCTIONS = {"echo": lambda *a, **k: [a, k], "fail": fail, "doubled": doubled, "odd": lambda: {1}}


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("echo(2**70, '\\udc80\\'', k=None)", "[[1180591620717411303424, \"\\udc80'\"], {'k': None}]"),
        ("doubled(4)", "8"),
        ("try: fail('own')\nexcept LookupError as e: r = e\nr", "Refused('no')"),
        ("fail('key')", "KeyError: 'k'"),
        ("fail('file')", "FileNotFoundError: [Errno 2] Gone: 'f'"),
        ("fail()", "TypeError: fail() missing 1 required positional argument: 'kind'"),
        ("echo({1})", "TypeError: echo() takes only JSON values: it was given a set"),
        ("odd()", "TypeError: odd() did not return a JSON value: Object of type set is not JSON serializable"),
    ],
)
def test_functions(session, code, told):
    cell = session.python(code, functions=FUNCTIONS)
    assert (cell.value or cell.error.splitlines()[-1]) == told


@pytest.mark.parametrize("message", [b"", b"1", b"[[], 1, 2]", b'["echo", 1, 2]', b"[" * 99_999, b"\xff"])
def test_a_forged_call_is_an_error_in_the_cell(session, message):
    code = f"from _shoal.cell_host import ask; b'base' in ask('call', {message!r})"
    assert value(session, code, functions=FUNCTIONS) == "True"


def test_a_function_is_for_one_cell(session):
    value(session, "kept = echo\ndef use(): return echo()", functions=FUNCTIONS)
    assert "NameError" in session.python("use()").error and "an earlier cell" in session.python("kept()").error
    assert value(session, "use()", functions=FUNCTIONS) == "[[], {}]"


def test_threads_call_functions_at_once(session):
    barrier = threading.Barrier(4, timeout=20)
    code = "from concurrent.futures import ThreadPoolExecutor as T; sorted(T(4).map(lambda _: meet(), range(4)))"
    assert value(session, code, functions={"meet": barrier.wait}) == "[0, 1, 2, 3]"


def test_a_function_that_blocks_is_left_behind(session):
    release = threading.Event()
    assert session.python("wait()", functions={"wait": release.wait}, timeout=0.5).limit == "timeout"
    release.set()
    assert value(session, "1") == "1"


def test_only_pure_functions_run_in_a_trial(session):
    called = []
    functions = {"send": called.append, "pure": Command(abs, pure=True)}
    outcome = session.speculate(
        [lambda fork, code=code: fork.python(code, functions=functions) for code in ("send(1)", "pure(-1)")]
    )
    assert "PermissionError" in outcome.candidates[0].result.error and not called and outcome.winner.result.value == "1"


def test_async_functions_run_on_the_caller_s_loop_and_cancelling_stops_the_cell(session):
    async def main():
        loop, entered = asyncio.get_running_loop(), asyncio.Event()

        async def here():
            entered.set()
            return asyncio.get_running_loop() is loop

        assert (await session.apython("x = here(); x", functions={"here": here})).value == "True"
        entered.clear()
        task = asyncio.create_task(session.apython("x = 0; here()\nwhile True: pass", functions={"here": here}))
        await entered.wait()
        task.cancel()
        await asyncio.wait([task])
        assert (await session.apython("x")).value == "True"

    asyncio.run(main())


def test_a_session_s_own_commands(runtime):
    def greet(process):
        process.stdout.write(b"hello\n")

    session = runtime.session(commands={"greet": greet})
    assert session.fork().exec("greet; which greet").stdout == "hello\n/usr/bin/greet\n"
    assert runtime.session(snapshot=session.snapshot()).exec("greet").exit_code == 127
    assert not session.changes()
