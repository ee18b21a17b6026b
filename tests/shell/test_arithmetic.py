"""Arithmetic."""

from tables import cases


@cases(
    (
        "echo $((2**3**2)) $((-2**2)) $((-7/2)) $((-7%3)) $((1<2<3)) $((0?1:0?2:3)) $((1,2)) $((~0)) $((0&&1/0))",
        "512 4 -3 -1 1 3 2 -1 0\n",
    ),
    (
        "echo $((9223372036854775807+1)) $((3**100)) $((1<<64)) $((0x1F+010+2#11+64#_))",
        "-9223372036854775808 -2984622845537545263 1 105\n",
    ),
    ("a=1 b=2; echo $((a+++b)) $((--a)) $((a<<=3)) $((--1))", "3 1 8 1\n"),
    safe=True,
)
def test_operators(shell, script, output):
    assert shell(script) == output


@cases(
    ("x=1+2 n=08 v=y; echo $((x*3)) $(($x*3)) $((10#$n)) $(($v=4)) $y", "9 7 8 4 4\n"),
    ("a=(5 6); i=0; ((a[i++]++)); echo ${a[@]} $i $((a[-1] + a))", "6 6 1 12\n"),
    safe=True,
)
def test_expansion_comes_first(shell, script, output):
    assert shell(script) == output
