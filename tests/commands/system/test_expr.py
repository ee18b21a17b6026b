"""expr, against what the real tools print."""

from tables import cases


@cases(
    ("expr 1 + 2 '*' 3; expr -7 / 2; expr -7 % 2; expr '(' 1 + 2 ')' '*' 3; expr a '<' b; expr 10 '<' 9; expr '' '|' x; expr 0 '&' 1 / 0; expr abc : 'a.'; expr abc : '\\(x\\)'; expr match abc 'a\\(.*\\)'; expr + length; expr substr héllo 2 2", '7\n-3\n-1\n9\n1\n0\nx\n0\n2\n\nbc\nlength\nél\n'),
    ('expr 1 + 2>&1; echo $?', 'expr: syntax error: missing argument after ‘+’\n2\n'),
    ('expr 1 / 0 2>&1; echo $?', 'expr: division by zero\n2\n'),
    ('expr 1 2 2>&1; echo $?', 'expr: syntax error: unexpected argument ‘2’\n2\n'),
    safe=True,
)  # fmt: skip
def test_expr(shell, script, output):
    assert shell(script) == output
