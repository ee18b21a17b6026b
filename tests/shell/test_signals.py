"""Signals and jobs. These scripts never run in the host's bash."""

import pytest

from tables import cases


@cases(
    ("trap 'echo got' USR1; kill -USR1 $$; echo after", "got\nafter\n"),
    ("trap 'echo bye' EXIT; kill $$; echo no", "bye\n"),
    ("trap '' TERM; kill $$; bash -c 'trap : TERM; trap; kill $$; echo alive'", "trap -- '' SIGTERM\nalive\n"),
    ("sleep 9 & kill $!; wait $!; echo $?; sleep 9 & kill -9 %%; wait $!; echo $?", "143\n137\n"),
    ("mkfifo f; (trap 'exit 5' TERM; echo >f; while :; do :; done) & read <f; kill $!; wait $!; echo $?", "5\n"),
    ("trap : USR1; sleep 9 & s=$!; (sleep .2; kill -USR1 $$) & wait $s; echo $?; kill $s", "138\n"),
    ("sleep 9 & sleep 8 & jobs; kill %1 %2", "[1]-  Running                 sleep 9 &\n[2]+  Running                 sleep 8 &\n"),
    ("true & true & while [ -n \"$(jobs -p)\" ]; do sleep .01; done; echo drained", "drained\n"),
    ("while :; do echo y; done | head -1; echo ${PIPESTATUS[@]}", "y\n141 0\n"),
    ("kill -l 15 143 INT; /bin/kill -l 9", "TERM\nTERM\n2\nKILL\n"),
    ("mkfifo f; x=1 a=(1); { read <f; echo $x ${a[@]}; } & x=2 a+=(2); echo >f; wait", "1 1\n"),
    ("mkfifo f; x=1; ({ read <f; echo $x >g; echo >f; } &); x=2; echo >f; sleep .1; read <f; cat g", "1\n"),
)  # fmt: skip
def test_signals_and_jobs(shell, script, output):
    assert shell(script) == output


@pytest.mark.parametrize(
    "job",
    [
        "sleep 60 >log 2>&1",
        "trap '' HUP; sleep 60 &>log",
        "{ sleep 60; } &>log",
        "f() { sleep 60; :; }; f &>log",
        "(sleep 60 &>log)",
        "cd . && sleep 60 &>log",
        "sleep 60 2>log | cat &>log",
        "bash -c 'sleep 60 &>log'",
    ],
)
def test_a_job_with_its_output_redirected_lets_the_call_return(session, job):
    result = session.exec(job + " &", timeout=10)
    assert (result.exit_code, result.limit) == (0, None)
