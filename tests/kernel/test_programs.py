"""`Limits.argument_bytes`, which is checked wherever a program is started."""

import pytest

from shoal import Limits

LONG = "printf -v x %3000s; "


@pytest.fixture
def run(runtime):
    return runtime.session(limits=Limits(argument_bytes=2000)).exec


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (LONG + 'basename "$x"', "line 1: /usr/bin/basename"),
        (LONG + "export x; ls", "line 1: /usr/bin/ls"),
        (LONG + "export x; : | cat", "line 1: /usr/bin/cat"),
        (LONG + '(exec ls "$x")', "line 1: /usr/bin/ls"),
        ("printf -v x %600s; ls ${x// /😀}", "line 1: /usr/bin/ls"),
        ("ls {1..300}", "line 1: /usr/bin/ls"),
        (LONG + 'echo "a$x" | xargs -I{} ls {}', "xargs: ls"),
    ],
)
def test_a_program_is_refused_too_much(run, script, message):
    result = run(script)
    assert (result.exit_code, result.limit) == (126, "argument_bytes")
    assert f"{message}: Argument list too long\n" in result.stderr


def test_builtins_and_functions_take_any_amount(run):
    result = run(LONG + 'f() { echo "$1"; }; f "$x" | wc -c')
    assert (result.stdout, result.limit) == ("3001\n", None)


@pytest.mark.parametrize(
    "script", ["seq -f é%g 900 | xargs echo", "seq -f é%g 900 | xargs touch; find . -type f -exec echo {} +"]
)
def test_command_lines_are_split_to_fit(run, script):
    result = run(script)
    assert (result.exit_code, result.limit, len(result.stdout.split())) == (0, None, 900)
