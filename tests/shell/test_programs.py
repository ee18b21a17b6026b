"""The programs in /usr/bin that share their logic with builtins."""

from tables import cases


@cases(
    (r"env echo -n a; env echo -e 'b\tc'", "ab\tc\n"),
    (r"echo a b | xargs printf '%s|%3s\n'", "a|  b\n"),
    ("env test 1 -lt 2; echo $?; env [ -d nothing ]; echo $?; env [ a; echo $?", "0\n1\n2\n"),
    ("env true; echo $?; env false; echo $?", "0\n1\n"),
    ("mkdir d; ln -s d l; cd l; basename $(env pwd); basename $(env pwd -L)", "d\nl\n"),
    safe=True,
)
def test_programs(shell, script, output):
    assert shell(script) == output
