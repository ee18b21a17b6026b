"""uniq, against what the real tools print."""

from tables import cases

UNIQ_FILES = "printf '%s\\n' 'a 1' 'a 1' 'A 1' 'b 1' 'c 2' 'c 2' d > f\n"


@cases(
    ('uniq -c f; uniq -dc f; uniq -u f; uniq -i f; uniq -f1 -c f; uniq -s2 f; uniq -w1 -i f', '      2 a 1\n      1 A 1\n      1 b 1\n      2 c 2\n      1 d\n      2 a 1\n      2 c 2\nA 1\nb 1\nd\na 1\nb 1\nc 2\nd\n      4 a 1\n      2 c 2\n      1 d\na 1\nc 2\nd\na 1\nb 1\nc 2\nd\n'),
    ('uniq -D f; uniq --all-repeated=separate f; uniq --all-repeated=prepend f', 'a 1\na 1\nc 2\nc 2\na 1\na 1\n\nc 2\nc 2\n\na 1\na 1\n\nc 2\nc 2\n'),
    ('uniq --group f; uniq --group=both f; uniq --group=append f', 'a 1\na 1\n\nA 1\n\nb 1\n\nc 2\nc 2\n\nd\n\na 1\na 1\n\nA 1\n\nb 1\n\nc 2\nc 2\n\nd\n\na 1\na 1\n\nA 1\n\nb 1\n\nc 2\nc 2\n\nd\n\n'),
    ('uniq f out; cat out; yes | head -300000 | uniq -c', 'a 1\nA 1\nb 1\nc 2\nd\n 300000 y\n'),
    ('uniq nope 2>&1; echo $?', 'uniq: nope: No such file or directory\n1\n'),
    safe=True,
)  # fmt: skip
def test_uniq(shell, script, output):
    assert shell(UNIQ_FILES + script) == output


@cases(
    ("{ yes a | head -200000; echo b; yes a | head -3; printf a; } | uniq -c", " 200000 a\n      1 b\n      4 a\n"),
    ("{ yes a | head -200000; yes A | head -200000; } | uniq -ic", " 400000 a\n"),
    safe=True,
)
def test_long_runs(shell, script, output):
    assert shell(script) == output
