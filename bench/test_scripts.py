"""The shell and the commands, beside real bash with the GNU tools, bashkit and just-bash."""

import itertools
import sys
import timeit
from functools import partial
from pathlib import Path

import growth
import peers
import pytest
from workloads import LARGE, log

from shoal_grammar import parse

SMALL = {
    "A cached `echo hi`": ("echo hi", "hi\n", 1.5),
    r"`x=$(echo a b \| tr a-z A-Z \| cut -d' ' -f1)`": ("x=$(echo a b | tr a-z A-Z | cut -d' ' -f1)", "", 1.3),
}


def running(script, shells):
    return {name: partial(run, script) for name, run in shells.items()}


@pytest.mark.parametrize("work", LARGE)
def test_large(compare, tmp_path, work):
    make, against, target = LARGE[work]
    script, files = make(1)
    contenders = running(script, peers.shells(files, tmp_path))
    if "sort -k" in work:
        contenders.pop("just-bash", None)  # it runs for over a minute, and then fails
    compare(
        work, contenders, contenders["bash"](), against=against, target=target, rounds=5 if "sort -k" in work else 11
    )


@pytest.mark.parametrize("work", SMALL)
def test_small(compare, tmp_path, work):
    script, expected, target = SMALL[work]
    shells = peers.shells({}, tmp_path)
    compare(work, running(script, shells), expected, against="bashkit", target=target, rounds=100, batch=100)
    assert shells["shoal"]("echo $x.") == shells["bashkit"]("echo $x.") == ("A.\n" if "x=" in script else ".\n")


def test_never_seen(compare, tmp_path):
    scripts = (f"echo a b {number} | tr a-z A-Z | cut -d' ' -f1" for number in itertools.count())
    contenders = {name: lambda run=run: run(next(scripts)) for name, run in peers.shells({}, tmp_path).items()}
    compare("A one-line pipeline never seen before", contenders, "A\n", against="bashkit", target=2, batch=20)


def test_new_session(compare):
    contenders = {
        "shoal": lambda: peers.RUNTIME.session().exec("echo hi").stdout,
        "bashkit": lambda: peers.bashkit.Bash().execute_sync("echo hi").stdout,
    }
    compare("A new session and its first command", contenders, "hi\n", against="bashkit", target=0.5, batch=50)


def test_whole_process(compare):
    contenders = {
        "shoal": partial(peers.program, Path(sys.executable).with_name("shoal"), "-c", "echo hi"),
        "`python -c pass`": lambda: peers.program(sys.executable, "-c", "pass") + "hi\n",
    }
    compare(
        "`shoal -c 'echo hi'`, the whole process", contenders, "hi\n", against="`python -c pass`", target=5, rounds=50
    )


def test_parse_time(fact):
    def seconds(text):
        return min(timeit.repeat(lambda: parse(text), number=1, repeat=5))

    script = (Path(__file__).parents[1] / "examples/mixed.sh").read_text()
    times = [seconds(script * copies) for copies in (1, 10, 100)]
    fact(
        "Parsing examples/mixed.sh, and 10 and 100 copies",
        ", ".join(f"{each * 1e3:.1f} ms" for each in times),
        growth.verdict(times),
    )
    times = [seconds(f"cat <<END\n{log(lines)}END\n") for lines in (12_300, 123_000)]
    fact(
        "Parsing a here-document of 1 MB, and of 10 MB",
        ", ".join(f"{each * 1e3:.1f} ms" for each in times),
        growth.verdict(times),
    )
