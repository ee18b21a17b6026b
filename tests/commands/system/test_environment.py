"""env, against what the real tools print."""

from tables import cases


@cases(
    ('env -i A=1 B=2 env; env -i A=1 env -u A; A=1 printenv A; printenv NOPE; echo $?; mkdir d; env -C d pwd; env -S \'echo a "b c"\'; env -i -0 A=1 | od -c', 'A=1\nB=2\n1\n1\n/workspace/d\na b c\n0000000   A   =   1  \\0\n0000004\n'),
    ('env nope 2>&1; echo $?', 'env: ‘nope’: No such file or directory\n127\n'),
    ("echo '$A ${B} $C $ ${' | A=1 B=2 envsubst; echo '$A $B' | A=1 B=2 envsubst '$B'; envsubst -v '$A ${B}'", '1 2  $ ${\n$A 2\nA\nB\n'),
    safe=True,
)  # fmt: skip
def test_env(shell, script, output):
    assert shell(script) == output
