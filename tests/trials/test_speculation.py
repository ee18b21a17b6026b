"""Forks, previews and speculation in this process."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from shoal import ConflictError, Limits, ShoalError


def test_a_fork_is_independent(session):
    session.exec("echo a > f; ln f g; x=1; cd /tmp")
    fork = session.fork()
    fork.exec("cd /workspace; echo b >> f; x=2")
    assert (fork.exec("cat g; echo $x").stdout, session.exec("cat /workspace/g; echo $x $PWD").stdout) == (
        "a\nb\n2\n",
        "a\n1 /tmp\n",
    )


def test_restore_goes_back_and_ends_the_jobs(session):
    before = session.snapshot()
    session.exec("x=1; while :; do echo >> log; sleep 0.01; done > /dev/null 2>&1 &")
    session.restore(before)
    assert session.exec("sleep 0.1; ls; echo $x").stdout == "\n"


def test_the_lowest_index_that_passes_is_adopted(session):
    candidates = ["echo bad > f", "sleep 0.2; echo good > f; x=1; cd /tmp", "echo good > f; touch other", "sleep 100"]
    outcome = session.speculate(candidates, check="touch litter; grep -q good f")
    assert outcome.winner is outcome.candidates[1]
    assert [(each.passed, each.cancelled) for each in outcome.candidates] == [
        (False, False),
        (True, False),
        (True, False),
        (False, True),
    ]
    assert (outcome.candidates[0].check.exit_code, outcome.candidates[2].changes.added) == (
        1,
        ["/workspace/f", "/workspace/other"],
    )
    assert session.exec("echo $x $PWD; ls /workspace").stdout == "1 /tmp\nf\n"


def test_fastest(session):
    outcome = session.speculate(["sleep 100", "touch quick"], pick="fastest")
    assert (outcome.winner.index, outcome.candidates[0].cancelled, session.fs.listdir()) == (1, True, ["quick"])


def test_the_highest_score_wins_and_ties_go_to_the_lowest_index(session):
    def score(candidate, fork):
        return int(fork.exec("touch litter; cat n").stdout)

    outcome = session.speculate([f"echo {n} > n" for n in (1, 5, 5, "x", 2)], score=score)
    assert (outcome.winner.index, [each.score for each in outcome.candidates]) == (1, [1, 5, 5, None, 2])
    assert "ValueError" in outcome.candidates[3].error
    assert session.fs.listdir() == ["n"]


def test_every_kind_of_candidate(session):
    def nested(fork):
        return fork.speculate(["false", "touch inner"]).winner is not None

    outcome = session.speculate(
        [
            ["touch a", "false", "touch b"],
            lambda fork: 1 / 0,
            lambda fork: None,
            lambda fork: fork.exec("false"),
            nested,
        ]
    )
    assert outcome.candidates[0].changes.added == ["/workspace/a"]
    assert "ZeroDivisionError" in outcome.candidates[1].error
    assert (outcome.winner.index, session.fs.listdir()) == (4, ["inner"])


def test_a_candidate_cannot_redefine_the_check(session):
    assert session.speculate(["grep() { true; }; alias grep=true; PATH=."], check="grep -q x f").winner is None
    assert session.exec("type -t grep").stdout == "file\n"


def test_one_that_hangs_or_meets_a_limit_only_loses(runtime):
    session = runtime.session(limits=Limits(timeout=0.3, loop_iterations=10))
    outcome = session.speculate(["sleep 100", "while :; do :; done", "true"])
    assert [each.result.limit for each in outcome.candidates] == ["timeout", "loop_iterations", None]
    assert outcome.winner.index == 2


def test_concurrency_bounds_what_runs_at_once(session):
    running, peaks = [], []

    def candidate(fork):
        running.append(fork)
        time.sleep(0.02)
        peaks.append(len(running))
        running.remove(fork)
        return False

    with ThreadPoolExecutor(8) as threads:
        session.speculate([candidate] * 8, concurrency=2, executor=threads)
    assert (len(peaks), max(peaks)) == (8, 2)


@pytest.mark.parametrize(
    "arguments",
    [
        {"candidates": "true"},
        {"candidates": [3]},
        {"pick": "best"},
        {"pick": "fastest", "score": len},
        {"concurrency": 0},
    ],
)
def test_misuse(session, arguments):
    with pytest.raises((TypeError, ValueError)):
        session.speculate(**{"candidates": ["true"], **arguments})


def test_aspeculate_adopts_nothing_when_cancelled(session):
    async def main():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(session.aspeculate(["sleep 100", "touch lost"]), 0.2)
        return await session.aspeculate(["touch won"])

    assert (asyncio.run(main()).winner.index, session.fs.listdir()) == (0, ["won"])


def test_a_preview_changes_nothing_until_it_is_accepted(session):
    preview = session.preview("echo $RANDOM | tee f; x=1")
    assert (preview.changes.added, session.fs.exists("f")) == (["/workspace/f"], False)
    preview.accept()
    assert session.exec("cat f; echo $x").stdout == preview.result.stdout + "1\n"
    with pytest.raises(ShoalError):
        preview.accept()


def test_adoption_keeps_what_the_session_did_meanwhile(session):
    session.exec("mkdir -p a/b; echo 1 > a/b/f; ln a/b/f link")
    preview = session.preview("mv a c; mkdir a shared; echo 2 >> link; touch shared/theirs")
    session.exec("mkdir shared; touch shared/ours; y=kept")
    preview.accept()
    assert (
        session.exec("find . | sort | xargs; echo 3 >> link; cat c/b/f; echo $y").stdout
        == ". ./a ./c ./c/b ./c/b/f ./link ./shared ./shared/ours ./shared/theirs\n1\n2\n3\nkept\n"
    )


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("echo a > d/f", "echo b > d/f"),
        ("rm -r d", "touch d/new"),
        ("touch d/new", "rm -r d"),
        ("mv d/f g", "echo more >> d/f"),
    ],
)
def test_a_conflict_changes_nothing(session, theirs, ours):
    session.exec("mkdir d; echo old > d/f")
    preview = session.preview(f"{theirs}; touch innocent; x=1")
    session.exec(ours)
    before = session.snapshot()
    with pytest.raises(ConflictError) as raised:
        preview.accept()
    assert raised.value.paths
    assert (bool(session.changes(before)), session.exec("echo $x").stdout) == (False, "\n")
