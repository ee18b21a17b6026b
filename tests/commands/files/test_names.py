"""basename, against what the real tools print."""

from tables import cases


@cases(
    ("basename a.txt .txt; basename .txt .txt; basename /; basename ''; basename a//; dirname / a/ /a a//b// '' //a", 'a\n.txt\n/\n\na\n/\n.\n/\na\n.\n/\n'),
    ('basename 2>&1; echo $?', "basename: missing operand\nTry 'basename --help' for more information.\n1\n"),
    safe=True,
)  # fmt: skip
def test_basename(shell, script, output):
    assert shell(script) == output
