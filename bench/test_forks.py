"""Forking, and speculation on two cores."""

import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import peers
import pytest
from peers import RUNTIME

from shoal import Limits

SHELL_WORK = "for ((j = 0; j < 4; j++)); do for ((i = 0; i < 250000; i++)); do s=$((s + i)); done; done; false"
PYTHON_WORK = "python -c 'exit(sum(n * n for n in range(2_000_000)) > 0)'"


def files(count):
    return {f"d{n // 1000}/f{n}": "x" for n in range(count)}


@cache
def holding(count):
    return RUNTIME.session(files=files(count))


def test_fork(compare):
    shell, session = peers.new_bashkit(files(9900)), holding(9900)

    def copy():
        other = peers.new_bashkit()
        other.restore_snapshot(shell.snapshot())
        return other

    assert session.fork().fs.read_text("d9/f9899") == copy().read_file("/workspace/d9/f9899") == "x"
    contenders = {"shoal": lambda: bool(session.fork()), "bashkit": lambda: bool(copy())}
    compare("A fork of 9,900 files", contenders, True, against="bashkit", target=0.001, rounds=5, batch=5)


@pytest.mark.parametrize("count", [100_000, 1_000_000])
def test_a_fork_is_flat(compare, count):
    large, small = RUNTIME.session(files=files(count), limits=Limits(files=None)), holding(10)
    contenders = {"shoal": lambda: bool(large.fork()), "a fork of 10": lambda: bool(small.fork())}
    compare(f"A fork of {count:,} files", contenders, True, against="a fork of 10", target=2, rounds=50, batch=200)


@pytest.fixture(scope="module")
def executors():
    from cluster import local_cluster
    from shoal.ray import RayExecutor

    with local_cluster(), ProcessPoolExecutor(2, get_context("spawn")) as processes:
        yield {"threads": None, "processes": processes, "Ray": RayExecutor()}


@pytest.mark.parametrize("place", ["threads", "processes", "Ray"])
def test_two_cores(compare, request, place):
    # A cluster that is starting up would take the second core, so the first row runs before there is one.
    executor = None if place == "threads" else request.getfixturevalue("executors")[place]
    language, script = ("Python", PYTHON_WORK) if place == "threads" else ("shell", SHELL_WORK)

    def speculate(**how):
        return [each.result.exit_code for each in holding(10).speculate([script] * 2, **how).candidates]

    contenders = {"shoal": lambda: speculate(executor=executor), "in turn": lambda: speculate(concurrency=1)}
    work = f"Two CPU-bound {language} candidates on {place}"
    compare(work, contenders, [1, 1], against="in turn", target=1 / 1.6, rounds=15)


def test_what_two_cores_can_give(compare):
    """With no shoal in it: the ceiling for the rows above."""
    argv = [sys.executable, "-c", "sum(n * n for n in range(8_000_000))"]
    contenders = {
        "shoal": lambda: [child.wait() for child in [subprocess.Popen(argv), subprocess.Popen(argv)]],
        "in turn": lambda: [subprocess.call(argv), subprocess.call(argv)],
    }
    compare("For comparison, two native Python processes at once", contenders, [0, 0], against="in turn", rounds=15)


@pytest.mark.parametrize("place", ["threads", "processes", "Ray"])
def test_cost_of_a_candidate(benchmark, fact, executors, place):
    def speculate():
        return holding(10).speculate(["echo x > f; false"] * 200, executor=executors[place]).winner

    assert benchmark.pedantic(speculate, rounds=5, warmup_rounds=1) is None
    fact(f"A candidate that does next to nothing, on {place}", f"{benchmark.stats.stats.median / 200 * 1e3:.2f} ms")


def test_cost_of_shipping(benchmark, fact, executors):
    session = holding(9900)
    benchmark.pedantic(lambda: session.speculate(["false"], executor=executors["Ray"]), rounds=3, warmup_rounds=1)
    fact("Shipping a base of 9,900 files to a Ray worker", f"{benchmark.stats.stats.median:.2f} s")
