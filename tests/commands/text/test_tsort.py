"""tsort, against what the real tools print."""

from tables import cases


@cases(
    ("echo 'a b b c a d e e d c' | tsort", 'a\ne\nd\nb\nc\n'),
    ("echo 'a b b c c a' | tsort 2>/dev/null; echo $?", 'a\nb\nc\n1\n'),
    ('echo a | tsort 2>&1; echo $?', 'tsort: -: input contains an odd number of tokens\n1\n'),
    safe=True,
)  # fmt: skip
def test_tsort(shell, script, output):
    assert shell(script) == output
