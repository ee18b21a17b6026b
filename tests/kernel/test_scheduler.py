"""Pipelines, jobs and FIFOs make progress whatever their shape."""

import os
import random
import threading

import pytest

from shoal import Limits, Runtime
from shoal.kernel.pipes import CAPACITY
from tables import cases

SIZES = [0, 1, CAPACITY - 1, CAPACITY, CAPACITY + 1, 5 * CAPACITY]


def relay(rng, depth, fifos):
    """A command that copies its input to its output, in a roundabout way."""
    if depth == 0:
        return rng.choice(["cat", "tr a a", "tee /dev/null", "head -c 10M"])
    one, other = relay(rng, depth - 1, fifos), relay(rng, depth - 1, fifos)
    fifo = f"fifo{next(fifos)}"
    return rng.choice(
        [
            f"{{ {one} | {other}; }}",
            f"( {one} | {other}; : ) | cat",
            f'{{ x=$({one}); printf %s "$x" | {other}; }}',
            f"{{ {{ {other}; }} < <({one}); }}",
            f"{{ {{ {one}; }} > >({other}); wait $!; }}",
            f"{{ mkfifo {fifo}; {{ {other}; }} < {fifo} & {{ {one}; }} > {fifo}; wait $!; }}",
        ]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("SHOAL_STRESS", 120))))
def test_nested_pipelines_substitutions_and_fifos_never_deadlock(session, seed):
    rng = random.Random(seed)
    size, script = rng.choice(SIZES), relay(rng, rng.randint(1, 3), iter(range(100)))
    result = session.exec(f"head -c {size} /dev/zero | tr '\\0' a | {{ {script}; }} | wc -c", timeout=20)
    assert (result.stdout, result.stderr) == (f"{size}\n", ""), script


@cases(
    ("yes | head -1; echo ${PIPESTATUS[@]}", "y\n141 0\n"),
    ("{ seq 100000 | cat; echo x; } | cat | tail -1", "x\n"),
    ("(sleep 0.1; echo late) & echo early", "early\nlate\n"),
    ("mkfifo p; echo hi > p & cat p", "hi\n"),
    ("exec 3> f; rm f; echo kept >&3; cat /dev/fd/3", "kept\n"),
    ("echo one > f; exec 3< f 4<&3; read -n1 a <&3; read -n1 b <&4; echo $a$b", "on\n"),
    safe=True,
)
def test_pipes_and_descriptors(shell, script, output):
    assert shell(script) == output


def test_a_short_pipeline_needs_no_thread():
    with Runtime() as runtime:
        session, started = runtime.session(), []
        session.exec("echo a | cat | cat")
        submit = runtime._services.pool.submit
        runtime._services.pool.submit = lambda work: (started.append(work), submit(work))
        # A pause of the whole process can use up a stage's time, so one quiet run is what is asked for.
        assert any(
            started.clear() or (session.exec("echo a | cat | cat").stdout, started) == ("a\n", []) for _ in range(20)
        )


def test_a_job_with_redirected_output_outlives_its_call(session):
    assert session.exec("mkfifo go; { read < go; echo done > f; } > /dev/null 2>&1 &").ok
    assert session.exec("echo > go; until [ -s f ]; do sleep 0.01; done; cat f").stdout == "done\n"


def test_a_surviving_job_keeps_its_calls_deadline(runtime):
    session = runtime.session(limits=Limits(timeout=0.3))
    session.exec("sleep 100 > /dev/null 2>&1 & echo $! > pid")
    assert session.exec("while kill -0 $(cat pid) 2> /dev/null; do sleep 0.05; done", timeout=20).ok


def test_closing_a_runtime_leaves_no_thread():
    before = set(threading.enumerate())
    with Runtime() as runtime:
        runtime.session().exec("yes > /dev/null 2>&1 & sleep 100 > /dev/null 2>&1 & yes | head -1")
    assert set(threading.enumerate()) <= before


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_pool_works_after_os_fork(session):
    session.exec("yes | head -1")
    if (pid := os.fork()) == 0:
        os._exit(session.exec("yes | head -1", timeout=5).stdout != "y\n")
    assert os.waitpid(pid, 0)[1] == 0
