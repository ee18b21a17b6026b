"""expand, unexpand, against what the real tools print."""

from tables import cases


@cases(
    ("printf 'a\\tb\\tc\\n\\td\\n' | expand; printf 'a\\tb\\tc\\td\\n' | expand -t 2,6; printf '\\ta\\tb\\n' | expand -i -4; printf 'a\\tb\\tc\\n' | expand -t 3,+4", 'a       b       c\n        d\na b   c d\n    a\tb\na  b   c\n'),
    safe=True,
)  # fmt: skip
def test_expand(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf '         a        b\\n  \\tc\\n' | unexpand; printf 'abcdefg h       i  j\\n' | unexpand -a; printf '    a   b\\n' | unexpand -t4", '\t a        b\n\tc\nabcdefg h\ti  j\n\ta\tb\n'),
    safe=True,
)  # fmt: skip
def test_unexpand(shell, script, output):
    assert shell(script) == output
