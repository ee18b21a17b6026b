"""cmp, against what the real tools print."""

from tables import cases

CMP_FILES = "printf 'ab\\ncd' > a; printf 'ab\\ncXe' > b; printf 'ab\\n' > c; : > e\n"


@cases(
    ('cmp a b; cmp -b a b; cmp -lb a b 2>/dev/null; cmp -i 1 a b; cmp a c 2>&1; cmp e a 2>&1; cmp -n4 a b; echo $?; cmp - a < a; echo $?', 'a b differ: byte 5, line 2\na b differ: byte 5, line 2 is 144 d 130 X\n5 144 d    130 X\na b differ: byte 4, line 2\ncmp: EOF on c after byte 3, line 1\ncmp: EOF on e which is empty\n0\n0\n'),
    safe=True,
)  # fmt: skip
def test_cmp(shell, script, output):
    assert shell(CMP_FILES + script) == output


@cases(
    ("printf 'a b' > f; printf ' ab' > g; cmp -lb f g", '1 141 a     40  \n2  40      141 a\n'),
    safe=True,
)  # fmt: skip
def test_a_space_is_listed(shell, script, output):
    assert shell(script) == output
