"""strings, against what the real tools print."""

from tables import cases


@cases(
    ("printf 'ab\\0hello\\1world!\\nxyz\\tw\\0' > f; strings f; strings -n2 -tx f; strings -f -6 f; printf 'w\\0i\\0d\\0e\\0' | strings -el", 'hello\nworld!\nxyz\tw\n      0 ab\n      3 hello\n      9 world!\n     10 xyz\tw\nf: world!\nwide\n'),
    safe=True,
)  # fmt: skip
def test_strings(shell, script, output):
    assert shell(script) == output


@cases(
    ("seq 100000 200000 | strings -td | tail -2", " 699993 199999\n 700000 200000\n"),
    safe=True,
)
def test_text_without_nul(shell, script, output):
    assert shell(script) == output
