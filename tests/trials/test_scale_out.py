"""Speculation on other processes, and on Ray."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

import travellers
from shoal import Limits, Mount, Policy, Runtime, ShoalError


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        yield pool


@pytest.fixture(scope="module")
def cluster():
    pytest.importorskip("ray")
    from cluster import local_cluster
    from shoal.ray import RayExecutor

    with local_cluster():
        yield RayExecutor()


@pytest.fixture(params=["processes", "cluster"])
def executor(request):
    return request.getfixturevalue(request.param)


def test_the_winners_files_and_shell_come_back(session, executor):
    session.exec("echo base > f; ln f g; mkdir gone; greet() { echo hi; }")
    winning = "greet >> f; rmdir gone; ln -s f link; chmod 700 f; x=1; cd /tmp"
    outcome = session.speculate(["false", winning, "sleep 100"], check="grep -q hi g", executor=executor)
    assert [(each.passed, each.cancelled) for each in outcome.candidates] == [
        (False, False),
        (True, False),
        (False, True),
    ]
    assert outcome.winner.changes.to_dict() == {
        "added": ["/workspace/link"],
        "modified": ["/workspace/f", "/workspace/g"],
        "deleted": ["/workspace/gone"],
    }
    assert (
        session.exec("echo $x $PWD; cd -; echo 3 >> g; cat link; stat -c %a f").stdout
        == "1 /tmp\n/workspace\nbase\nhi\n3\n700\n"
    )
    assert (
        session.speculate(["true"] * 3, score=lambda candidate, fork: candidate.index, executor=executor).winner.index
        == 2
    )


def test_limits_policy_commands_and_mounts_travel(executor, tmp_path):
    (tmp_path / "data").write_text("from the host\n")
    with Runtime(commands={"whose": travellers.WHOSE}) as runtime:
        mounts = [Mount(tmp_path, mode="ro"), Mount(tmp_path, "/other")]
        session = runtime.session(mounts=mounts, limits=Limits(loop_iterations=5), policy=Policy(deny_commands=["ls"]))
        candidates = [
            "while :; do :; done",
            "ls",
            "touch new",
            "echo x > data",
            "cat data; whose; echo more >> /other/data",
        ]
        results = [each.result for each in session.speculate(candidates, executor=executor).candidates]
        assert (results[0].limit, results[1].denied) == ("loop_iterations", True)
        assert all("Read-only" in result.stderr for result in results[2:4])
        text, pid = results[4].stdout.splitlines()
        assert (text, int(pid) != os.getpid(), session.fs.read_text("/other/data")) == (
            "from the host",
            True,
            "from the host\nmore\n",
        )


def test_what_cannot_be_pickled_is_refused_by_name(session, processes):
    with pytest.raises(ShoalError, match=r"candidate 1 .*lambda"):
        session.speculate(["true", lambda fork: True], executor=processes)
    with (
        Runtime(commands={"local": lambda process: 0}) as runtime,
        pytest.raises(ShoalError, match="host command 'local'"),
    ):
        runtime.session().speculate(["true"], executor=processes)


def test_ray_ships_a_lambda(session, cluster):
    assert session.speculate([lambda fork: fork.exec("touch f")], executor=cluster).winner.index == 0


def test_a_worker_that_dies_costs_one_candidate(session, cluster):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for executor in (pool, cluster):
            outcome = session.speculate([travellers.die, "sleep 0.3; echo x >> f"], executor=executor)
            assert (outcome.winner.index, "worker failed" in outcome.candidates[0].error) == (1, True)
    assert session.fs.read_text("f") == "x\nx\n"
