"""A loop that runs in batches gives what it does turn by turn."""

import itertools

import pytest

from shoal import Limits
from shoal.shell.arithmetic import fusion
from shoal.shell.compiler import batches

LOOPS = [
    "for ((i = 0, j = 9; i < 14; i++, j--))",
    "for i in {1..14}",
    "for i in 1 2 3 4 5 6 010 n 9 10",
    "while ((i++ < 14))",
    'while let i++; [ "$i" -le 14 ]',
    "until i=$(($i + 1)); [[ $i -gt 14 ]]",
]
BODIES = [
    "((s += i % 7))",
    "s=$((s * 9999999999 + i)) t=$s",
    "n+=i; n=n*2; t=-3",
    "s+=1",
    'let s+=i "t = s / 2"',
    ": $((s -= a[i % 3]))",
    "if ((i % 3 == 0)); then s=$((s + 1)); elif [ $i -eq 4 ]; then :; fi",
    "((i > 5)) && t=$i || ((s--))",
    "((s = 100 / (i - 9)))",
    "((t = i - 9))",
    "((t = s++ + $s))",
    "((i == 9)) && fixed=1",
    "((exported++))",
    "((s += (-i) ** 3 + 7 ** (40 - 3 * i)))",
    "((i % 2)) && continue; ((s += i)); if test $i -ge 10; then break; fi",
    "let s=$s+$i; ((i > 3)) && continue; test 1 -lt $s",
    'let "s = $s - $i * 2"',
]


def outcome(runtime, script, hot, **limits):
    with pytest.MonkeyPatch.context() as patch, runtime.session(limits=Limits(**limits)) as session:
        patch.setattr(batches, "HOT", hot)
        patch.setattr(batches, "SIZE", 3)
        session.exec("i=0 j=0 s=0 t=0 a=(4 5); declare -i n=1; readonly fixed=0; export exported=0")
        result = session.exec(f'i=0 j=0 s=0 t=0 n=1; {script}; echo $? "$_" ${{PIPESTATUS[@]}} # {hot}')
        after = session.exec("declare -p i j s t n; printenv exported").stdout
    return result.stdout, result.stderr, result.exit_code, result.usage.commands, after


@pytest.mark.parametrize("setup", [":", "set -e", "trap 'echo ERR' ERR", "IFS=1", "let() { ((i++)); }", "set -a"])
def test_batches_change_nothing(runtime, setup):
    for loop, body in itertools.product(LOOPS, BODIES) if setup == ":" else zip(itertools.cycle(LOOPS), BODIES * 2):
        script = f"{setup}; {loop}; do {body}; done"
        assert outcome(runtime, script, 2) == outcome(runtime, script, 10**9), script


@pytest.mark.parametrize("limit", ["commands", "loop_iterations"])
def test_a_limit_stops_at_the_same_turn(runtime, limit):
    for loop, most in itertools.product(LOOPS, range(8, 18)):
        script = f"{loop}; do ((s += i)); done"
        assert outcome(runtime, script, 2, **{limit: most}) == outcome(runtime, script, 10**9, **{limit: most})


@pytest.mark.parametrize("loop", [loop for loop in LOOPS if "010" not in loop])
def test_batches_are_taken(runtime, monkeypatch, loop):
    outcomes, fuse = [], fusion.fuse

    def watched(node, shell):
        batch = fuse(node, shell)
        return lambda *arguments: outcomes.append(batch(*arguments)) or outcomes[-1]

    monkeypatch.setattr(fusion, "fuse", watched)
    outcome(runtime, f"{loop}; do ((s += 2 * i)); done", 2)
    assert len(outcomes) > 2 and None not in outcomes


def test_an_endless_loop_times_out(runtime):
    with runtime.session(limits=Limits(timeout=0.2, commands=10**12, loop_iterations=10**12)) as session:
        assert session.exec("i=0; while :; do ((i++)); done").limit == "timeout"
