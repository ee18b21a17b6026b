"""The shell's part of the limits."""

import sys

import pytest

from shoal import Limits

BIG = "printf -v x %500000s; "


def stopped_at(runtime, script, **limits):
    with runtime.session(limits=Limits(**{"timeout": 20, **limits})) as session:
        result = session.exec("echo before; " + script)
        assert result.stdout.startswith("before\n")
        assert session.exec("echo ok").stdout == "ok\n"
    if result.limit is not None:
        assert f"Limits.{result.limit}" in result.stderr
    return result.limit


@pytest.mark.parametrize(
    "loop",
    ["for ((i = 0; i < N; i++))", "for i in {1..N}", "i=0; while ((i++ < N))", "i=0; until ((i++ == N))"],
)
def test_a_loop_may_turn_exactly_as_often_as_the_limit(runtime, loop):
    assert stopped_at(runtime, loop.replace("N", "100") + "; do :; done", loop_iterations=100) is None
    assert (
        stopped_at(runtime, loop.replace("N", "101") + "; do continue; done", loop_iterations=100) == "loop_iterations"
    )


def test_commands_are_counted_across_subshells(runtime, session):
    assert session.exec("x=1; echo $(echo a | cat); [[ a ]]; ((1))").usage.commands == 6
    assert stopped_at(runtime, "trap '' EXIT; for i in {1..60}; do (:; :); done", commands=100) == "commands"


@pytest.mark.parametrize(
    "script", ["f() { echo $(f); }; f", "x=x; echo $((x))", "x='${x@P}'; echo ${x@P}", "declare -n r='a[r]'; echo $r"]
)
def test_substitution_depth(runtime, script):
    assert stopped_at(runtime, script) == "substitution_depth"


@pytest.mark.parametrize("script", ["f() { f; }; f", 'e=\'eval "$e"\'; eval "$e"', "echo '. ./s' >s; . ./s"])
def test_call_depth(runtime, script):
    assert stopped_at(runtime, script) == "call_depth"


def test_calls_go_a_thousand_deep_within_the_hosts_recursion_limit(shell):
    limit = sys.getrecursionlimit()
    script = "f() { local n=$1; if ((n > 1)); then for i in 1; do f $((n - 1)) >&1; done; fi; ((sum += n)); }"
    assert shell(script + "; f 1000; echo $sum") == "500500\n"
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize("script", ['eval "$x"', 'echo "$x" >s; . ./s', 'bash -c "$x"', 'echo "$x" | bash'])
def test_script_bytes_covers_text_made_at_run_time(runtime, script):
    assert stopped_at(runtime, "printf -v x %2000s; " + script, script_bytes=1000) == "script_bytes"


@pytest.mark.parametrize(
    "script",
    [
        "echo {1..100000000}",
        "echo {1..100}{1..100}{1..100}{1..100}",
        "x=a; while :; do x+=$x; done",
        "x=é; while :; do x=$x$x; done",
        "x=aa; while :; do x=${x//a/$x}; done",
        "printf %100000000s",
        "printf -v y %100000s {1..100}",
        'a=(1); while :; do a+=("${a[@]}"); done',
        'set -- a; while :; do set -- "$@" "$@"; done',
        "while :; do declare v$((i++))=1; done",
        'while :; do eval "f$((i++))() { :; }"; done',
        "x=$(yes)",
        "mapfile a < <(yes)",
        BIG + 'f() { f "a$x"; }; f',
        BIG + "f() { local y=a$x; f; }; f",
        BIG + "f() { (x=a$x; f); }; f",
        BIG + 'echo "$x"{1..100}',
        "for i in {1..50}; do ln -s . link$i; done; echo */*/*/*/*/*",
    ],
)
def test_memory_bytes(runtime, script):
    assert stopped_at(runtime, script, memory_bytes=4 << 20) == "memory_bytes"


def test_kept_values_count_until_they_are_unset(runtime):
    with runtime.session(limits=Limits(memory_bytes=4 << 20)) as session:
        limits = [session.exec(f"printf -v v{number} %600000s").limit for number in range(8)]
        assert (limits[0], limits[-1]) == (None, "memory_bytes")
        assert session.exec("unset ${!v*}; printf -v again %600000s").ok


def test_memory_is_given_back(runtime):
    body = 'y=a$x; f "b$x"; a=("$x" "$x"); z=$(echo "$x"); : & wait; unset a'
    script = BIG + f"f() {{ local l=$1; }}; for i in {{1..50}}; do {body}; done"
    assert stopped_at(runtime, script, memory_bytes=8 << 20) is None


def test_patterns_that_make_a_backtracking_matcher_hang(shell):
    script = "printf -v x %3000s; [[ $x == *?*?*?*?*?*?*?*?b ]]; echo $?; [[ ${x::60} == *(*( )*( ))b ]]; echo $?"
    assert shell(script) == "1\n1\n"


def test_a_script_past_the_parsers_caps_is_refused_before_it_starts(session):
    result = session.exec("echo no\n" + "cat | " * 1000 + "cat")
    assert (result.stdout, result.exit_code) == ("", 2)
    assert "line 2" in result.stderr and "more than 1000 stages" in result.stderr


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("{ ", "; }"), ("( ", " )"), ("if :; then : && ", "; fi 2>&1"), ("for i in 1; do ", "; done"), ("echo $(", ")")],
)
def test_the_deepest_nesting_that_parses_also_runs(runtime, opening, closing):
    with runtime.session(limits=Limits(substitution_depth=None)) as session:
        assert session.exec(opening * 99 + "echo deep" + closing * 99).stdout == "deep\n"
