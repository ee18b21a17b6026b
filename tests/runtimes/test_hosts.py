"""Hosts as they come: whatever else the process has done with signals, wasmtime or threads. Each has a process."""

import subprocess
import sys
from pathlib import Path

import pytest

TRAPS = """
import faulthandler, signal, wasmtime
from shoal import Policy, Runtime

BODIES = ["unreachable", "(drop (i32.load (i32.const -4)))", "(drop (i32.div_u (i32.const 1) (i32.const 0)))"]
def module(body):
    return bytes(wasmtime.wat2wasm(f'(module (memory 1) (func (export "_start") {body}))'))

session = Runtime(policy=Policy(wasm=True)).session(files={f"{n}.wasm": module(body) for n, body in enumerate(BODIES)})
session.fs.write("deep.py", "nested = []\\nfor _ in range(10**6): nested = (nested,)\\nhash(nested)")

def trap():
    result = session.exec("chmod +x *; for each in ./?.wasm; do $each; echo $?; done")
    assert result.stdout.split() == ["134", "139", "136"], result

def trap_in_the_hosts_own():
    store = wasmtime.Store()
    try:
        wasmtime.Instance(store, wasmtime.Module(store.engine, module(BODIES[1])), []).exports(store)["_start"](store)
    except wasmtime.Trap:
        return
    raise AssertionError
"""


def in_child(code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, timeout=180, cwd=Path(__file__).parents[1])


@pytest.mark.parametrize(
    "steps",
    [
        "faulthandler.enable(); trap(); faulthandler.disable(); trap()",
        "trap(); faulthandler.enable(); trap()",
        "wasmtime.Engine(); faulthandler.enable(); trap(); faulthandler.disable(); trap(); trap_in_the_hosts_own()",
        "wasmtime.Engine(); faulthandler.enable(); assert session.exec('python deep.py').exit_code == 139",
        "faulthandler.enable(); wasmtime.Engine(); faulthandler.disable(); trap()",
        "wasmtime.Engine(); signal.signal(signal.SIGILL, signal.SIG_DFL); trap()",
        "trap_in_the_hosts_own(); trap(); trap_in_the_hosts_own()",
        "trap(); trap_in_the_hosts_own(); trap()",
        "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()); trap()",
    ],
)
def test_a_trap_is_not_fatal(steps):
    done = in_child(TRAPS + steps)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_trap_is_not_fatal_with_ray():
    pytest.importorskip("ray")
    done = in_child(
        TRAPS + "from cluster import local_cluster\nwasmtime.Engine()\nwith local_cluster(): trap()\ntrap()"
    )
    assert done.returncode == 0, done.stderr


def test_a_handler_that_is_set_while_a_guest_runs_stands_aside():
    steps = """
script = "python -uc 'import time; print(); time.sleep(0.5); import deep'"
print(session.exec(script, on_output=lambda *_: faulthandler.is_enabled() or faulthandler.enable()).exit_code)
"""
    assert in_child(TRAPS + steps).stdout == "139\n"


def test_the_hosts_handler_is_back_afterwards():
    steps = """
wasmtime.Engine(); signal.signal(signal.SIGFPE, lambda *_: print("handled"))
trap(); signal.raise_signal(signal.SIGFPE)
"""
    assert in_child(TRAPS + steps).stdout == "handled\n"


@pytest.mark.parametrize(
    "steps",
    [
        "monkey.patch_all(); import shoal; shoal.Runtime()",
        "import shoal; session = shoal.Runtime().session(); monkey.patch_all(); session.exec('python -V')",
    ],
)
def test_greenlets_are_refused(steps):
    pytest.importorskip("gevent")
    last_line = in_child(f"from gevent import monkey; {steps}").stderr.splitlines()[-1]
    assert "ShoalError: shoal needs real threads" in last_line


def test_gevents_other_patches_do_no_harm():
    pytest.importorskip("gevent")
    code = """
import gevent.monkey; gevent.monkey.patch_all(thread=False)
import shoal

def work():
    session = shoal.Runtime().session()
    print(session.exec("python -c 'print(1)' | python -c 'print(input() * 2)'; yes | head -1").stdout.split())
    print(session.exec("while :; do :; done & sleep 0.05; kill $!; wait $!").exit_code)
    print(session.exec("python -c 'while True: pass'", timeout=0.2).limit)
    print(session.speculate(["sleep 0.1; false", "sleep 0.1; jq -n 1"]).winner.index)

gevent.spawn(work).get()
"""
    done = in_child(code)
    assert (done.stdout, done.stderr) == ("['11', 'y']\n143\ntimeout\n1\n", "")
