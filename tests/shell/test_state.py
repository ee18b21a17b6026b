"""What lasts between calls, and its saved form."""

import json

import pytest

from shoal import Snapshot
from shoal.shell import ShellState
from shoal.shell.saving import decode_state, encode_state

SETUP = r"""
x=1; declare -i n=2; export E='a b'; a=([3]=p [1]=$'\xff'); declare -A h=([k]=v [j]=w); declare -n r=a; readonly R=1
f() { cat <<END | tr a b
a $1
END
case $1 in esac; }; export -f f
alias ll='ls -l'; shopt -s nullglob; unset RANDOM; pushd /tmp >/dev/null
set -euo pipefail; trap 'echo bye' EXIT; exec 5>log
"""
PROBE = "declare -p x n E a h r R; f 1; bash -c 'f 2'; alias; shopt nullglob; echo ${RANDOM-none}; dirs"


def test_variables_functions_aliases_and_shopt_last_but_set_traps_and_descriptors_do_not(runtime, session):
    session.exec(SETUP)
    assert session.exec(PROBE).stdout_bytes + b"bye\n" == runtime.session().exec(SETUP + PROBE).stdout_bytes
    assert session.exec("echo $-; trap; echo >&5 || echo closed").stdout == "hBc\nclosed\n"


def test_nothing_lasts_without_keep_shell(runtime):
    session = runtime.session(keep_shell=False)
    session.exec(SETUP)
    assert session.exec("echo ${x-no} ${E-no} $PWD; declare -F; alias").stdout == "no no /workspace\n"


def test_the_saved_form_keeps_everything(runtime, session):
    session.exec(SETUP)
    restored = runtime.session(snapshot=Snapshot.from_bytes(session.snapshot().to_bytes()))
    assert restored.exec(PROBE).stdout_bytes == session.exec(PROBE).stdout_bytes


def test_a_fork_shares_nothing_that_either_side_changes(session):
    session.exec("x=1; a=(1); declare -A h=([k]=1)")
    fork = session.fork()
    session.exec("x+=2; a+=(2); h[k]=2")
    assert fork.exec("echo $x ${a[@]} ${h[k]}; unset 'a[0]'").stdout == "1 1 1\n"
    assert session.exec("echo $x ${a[@]} ${h[k]}").stdout == "12 1 2 2\n"


def test_the_environment_of_one_call_is_reverted(session):
    session.exec("a=(1 2)")
    result = session.exec("echo $a $b; b=changed; c=kept", env={"a": "x", "b": "y"})
    assert (result.stdout, result.final_env["b"]) == ("x y\n", "changed")
    assert session.exec("echo ${a[@]} ${b-unset} $c; printenv a").stdout == "1 2 unset kept\n"


def test_locals_do_not_outlive_a_stopped_call(session):
    assert session.exec("x=global; f() { local x=local; sleep 9; }; y=1 f", timeout=0.1).limit == "timeout"
    assert session.exec("echo $x ${y-unset}").stdout == "global unset\n"


@pytest.mark.parametrize(
    "damage",
    [
        {"variables": []},
        {"variables": {"x": ["?", "1"]}},
        {"variables": {"x": ["a", "1"]}},
        {"variables": {"x": ["a", {"-1": ""}]}},
        {"variables": {"x": ["", 1]}},
        {"functions": {"f": ["", "main", "f() { :; }; echo more"]}},
        {"functions": {"f": ["", "main", "g() { :; }"]}},
        {"options": ["errexit"]},
        {"directories": "/"},
    ],
)
def test_damage_is_refused(damage):
    sound = json.loads(json.dumps(encode_state(ShellState.initial({"A": "1"}))))
    assert decode_state(sound).environment()["A"] == "1"
    with pytest.raises(ValueError, match="damaged"):
        decode_state(sound | damage)
