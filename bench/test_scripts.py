"""The shell and the commands, beside real bash with the GNU tools, bashkit and just-bash."""

import itertools
import sys
from pathlib import Path

import peers
import pytest
from peers import RUNTIME, SHELLS
from workloads import LARGE

SMALL = {
    "A cached `echo hi`": ("echo hi", "hi\n", 2),
    r"`x=$(echo a b \| tr a-z A-Z \| cut -d' ' -f1)`": ("x=$(echo a b | tr a-z A-Z | cut -d' ' -f1)", "", 1.5),
}


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("work", LARGE)
def test_large(timed, tmp_path, work, shell):
    make, against, target = LARGE[work]
    script, files = make(1)
    expected, run = peers.bash(files, tmp_path)(script), SHELLS[shell](files, tmp_path)
    timed(
        work,
        shell,
        lambda: run(script),
        expected,
        against=against,
        target=target,
        rounds=3 if shell == "just-bash" else 9,
    )


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("work", SMALL)
def test_small(timed, tmp_path, work, shell):
    script, expected, target = SMALL[work]
    run = SHELLS[shell]({}, tmp_path)
    timed(work, shell, lambda: run(script), expected, against="bashkit", target=target, rounds=500)
    assert run(f"{script}; echo $x").endswith("A\n" if "x=" in script else "\n")  # it has not met a limit meanwhile


@pytest.mark.parametrize("shell", SHELLS)
def test_never_seen(timed, tmp_path, shell):
    run, numbers = SHELLS[shell]({}, tmp_path), itertools.count()

    def once():
        return run(f"echo a b {next(numbers)} | tr a-z A-Z | cut -d' ' -f1")

    timed("A one-line pipeline never seen before", shell, once, "A\n", against="bash", target=0.1, rounds=500)


@pytest.mark.parametrize("shell", ["shoal", "bashkit"])
def test_new_session(timed, shell):
    def once():
        return (RUNTIME.session().exec if shell == "shoal" else peers.bashkit.Bash().execute_sync)("echo hi").stdout

    timed("A new session and its first command", shell, once, "hi\n", against="bashkit", target=0.5, rounds=300)


@pytest.mark.parametrize("contender", ["shoal", "`python -c pass`"])
def test_whole_process(timed, contender):
    shoal = (Path(sys.executable).with_name("shoal"), "-c", "echo hi")
    argv, expected = (shoal, "hi\n") if contender == "shoal" else ((sys.executable, "-c", "pass"), "")
    work = "`shoal -c 'echo hi'`, the whole process"
    timed(work, contender, lambda: peers.program(*argv), expected, against="`python -c pass`", target=5, rounds=60)
