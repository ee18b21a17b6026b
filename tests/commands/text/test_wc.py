"""wc, against what the real tools print."""

from tables import cases

WC_FILES = "printf 'one two\\n\\théé 日本\\nx' > f; seq 1000 > g; mkdir d\n"


@cases(
    ('wc f; wc f g; wc -l f; wc -l < f; wc < f; cat f | wc; wc -mL f; wc -w f g; cat f | wc -lw; wc -c - < f', ' 2  5 23 f\n   2    5   23 f\n1000 1000 3893 g\n1002 1005 3916 total\n2 f\n2\n 2  5 23\n      2       5      23\n17 16 f\n   5 f\n1000 g\n1005 total\n      2       5\n23 -\n'),
    ("LC_ALL=C wc -m f; printf 'a\\x01b \\x01 c\\n' | wc -w", '23 f\n2\n'),
    ("printf 'f\\0g\\0' | wc -l --files0-from=-", '2 f\n1000 g\n1002 total\n'),
    ('wc nope f d 2>&1; echo $?', 'wc: nope: No such file or directory\n      2       5      23 f\nwc: d: Is a directory\n      0       0       0 d\n      2       5      23 total\n1\n'),
    safe=True,
)  # fmt: skip
def test_wc(shell, script, output):
    assert shell(WC_FILES + script) == output
