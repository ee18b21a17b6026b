"""seq, yes, shuf, against what the real tools print."""

from tables import cases


@cases(
    ('seq 3; seq 2 2 7; seq 3 -1 1; seq 5 1; seq -2 0', '1\n2\n3\n2\n4\n6\n3\n2\n1\n-2\n-1\n0\n'),
    ('seq 0 0.25 1; seq 1 1.5 4; seq 0.1 0.1 0.3; seq 1 2.7; seq -1 0.5 0', '0.00\n0.25\n0.50\n0.75\n1.00\n1.0\n2.5\n4.0\n0.1\n0.2\n0.3\n1\n2\n-1.0\n-0.5\n0.0\n'),
    ('seq -w 8 10; seq -w -1 1; seq -w 01 3; seq -w 0.5 0.5 10 | head -2', '08\n09\n10\n-1\n00\n01\n01\n02\n03\n00.5\n01.0\n'),
    ("seq -s, 3; seq -s '' 3; seq -f '%03g' 2; seq -f 'x%.2f%%' 1 2; seq 1e2 101", '1,2,3\n123\n001\n002\nx1.00%\nx2.00%\n100\n101\n'),
    ('seq 99999999999999999999 100000000000000000001; seq inf | head -2', '99999999999999999999\n100000000000000000000\n100000000000000000001\n1\n2\n'),
    ('seq 1 0 3 2>&1; echo $?', "seq: invalid Zero increment value: ‘0’\nTry 'seq --help' for more information.\n1\n"),
    ('seq x 2>&1; echo $?', "seq: invalid floating point argument: ‘x’\nTry 'seq --help' for more information.\n1\n"),
    ('seq 2>&1; echo $?', "seq: missing operand\nTry 'seq --help' for more information.\n1\n"),
    ('seq -f %d 1 2>&1; echo $?', 'seq: format ‘%d’ has unknown %d directive\n1\n'),
    safe=True,
)  # fmt: skip
def test_seq(shell, script, output):
    assert shell(script) == output


@cases(
    ('yes | head -2; yes a b | head -1', 'y\ny\na b\n'),
    safe=True,
)  # fmt: skip
def test_yes(shell, script, output):
    assert shell(script) == output


@cases(
    ('shuf -i 1-5 | sort; shuf -e a b c | sort; seq 9 | shuf -n 3 | wc -l; shuf -r -n 4 -e x', '1\n2\n3\n4\n5\na\nb\nc\n3\nx\nx\nx\nx\n'),
    ('shuf -i 1-1000000000 -n 2 | wc -l', '2\n'),
    ('shuf -i 5-1 2>&1; echo $?', 'shuf: invalid input range: ‘5-1’\n1\n'),
    safe=True,
)  # fmt: skip
def test_shuf(shell, script, output):
    assert shell(script) == output


@cases(
    ('seq -w -1 1; seq -w 0.5 4.5 10; seq -w 1e1 -5 0; seq -w 007 009', '-1\n00\n01\n00.5\n05.0\n09.5\n10\n05\n00\n007\n008\n009\n'),
    safe=True,
)  # fmt: skip
def test_equal_widths(shell, script, output):
    assert shell(script) == output
