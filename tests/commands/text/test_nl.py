"""nl, against what the real tools print."""

from tables import cases


@cases(
    ("printf 'a\\n\\nb\\n' | nl; printf 'a\\n\\nb' | nl -ba -nln -s: -w3; printf 'a\\nb\\n' | nl -bp^b -v0 -nrz", '     1\ta\n       \n     2\tb\n1  :a\n2  :\n3  :b\n       a\n000000\tb\n'),
    ("printf 'a\\n\\\\:\\\\:\\nb\\n\\\\:\\nc\\n' | nl; printf '\\n\\n\\n' | nl -ba -l2", '     1\ta\n\n     1\tb\n\n       c\n       \n     1\t\n       \n'),
    safe=True,
)  # fmt: skip
def test_nl(shell, script, output):
    assert shell(script) == output
