"""Forking, and speculation on two cores."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import peers
import pytest
from peers import RUNTIME

SHELL_WORK = "for ((j = 0; j < 4; j++)); do for ((i = 0; i < 250000; i++)); do s=$((s + i)); done; done; false"
PYTHON_WORK = "python -c 'exit(sum(n * n for n in range(4_000_000)) > 0)'"


def files(count):
    return {f"d{n // 1000}/f{n}": "x" for n in range(count)}


@cache
def holding(count):
    return RUNTIME.session(files=files(count))


@pytest.mark.parametrize("contender", ["shoal", "bashkit"])
def test_fork(timed, contender):
    if contender == "shoal":
        fork, rounds = holding(9900).fork, None
        assert fork().fs.read_text("d9/f9899") == "x"
    else:
        shell, rounds = peers.new_bashkit(files(9900)), 9

        def fork():
            return peers.bashkit.Bash.from_snapshot(shell.snapshot())

        assert fork().read_file("/workspace/d9/f9899") == "x"
    timed(
        "A fork of 9,900 files", contender, lambda: bool(fork()), True, against="bashkit", target=0.001, rounds=rounds
    )


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize("count", [100_000, 999_000])
def test_a_fork_is_flat(timed, count, small):
    session = holding(10) if small else RUNTIME.session(files=files(count))
    contender = "a fork of 10" if small else "shoal"
    timed(f"A fork of {count:,} files", contender, lambda: bool(session.fork()), True, against="a fork of 10", target=2)


@pytest.fixture(scope="module")
def executors():
    import ray

    from shoal.ray import RayExecutor

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    with ProcessPoolExecutor(2, get_context("spawn")) as processes:
        yield {"threads": None, "processes": processes, "Ray": RayExecutor()}
    ray.shutdown()


@pytest.mark.parametrize("contender", ["shoal", "in turn"])
@pytest.mark.parametrize("place", ["threads", "processes", "Ray"])
def test_two_cores(timed, executors, place, contender):
    language, script = ("Python", PYTHON_WORK) if place == "threads" else ("shell", SHELL_WORK)
    how = {"executor": executors[place], "concurrency": 2} if contender == "shoal" else {"concurrency": 1}

    def speculate():
        return [each.result.exit_code for each in holding(10).speculate([script] * 4, **how).candidates]

    timed(
        f"Four CPU-bound {language} candidates on {place}",
        contender,
        speculate,
        [1] * 4,
        against="in turn",
        target=0.625,
        rounds=5,
    )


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
