"""stat, against what the real tools print."""

from tables import cases

STAT_FILES = "printf abc > f; touch -d '2020-01-02 03:04:05.25' f; ln -s f l; : > e\n"


@cases(
    ("stat -c '%5s|%-5s|%04a|%#a|%.3Y|%.10y|%b|%B|%f|%%|%F' f; stat -c '%N %F' l e; stat --printf '%n\\0' f | od -c; stat f | sed -n '1,2p;6p'", "    3|3    |0644|0644|1577934245.250|2020-01-02|8|512|81a4|%|regular file\n'l' -> 'f' symbolic link\n'e' regular empty file\n0000000   f  \\0\n0000002\n  File: f\n  Size: 3         \tBlocks: 8          IO Block: 4096   regular file\nModify: 2020-01-02 03:04:05.250000000 +0000\n"),
    safe=True,
)  # fmt: skip
def test_stat(shell, script, output):
    assert shell(STAT_FILES + script) == output


@cases(
    ("touch f; stat --printf=%s -c '%n\\t' f; stat -c %n --printf='%s\\n' f; stat -c %n -t f", 'f\\t\n0\nf\n'),
    safe=True,
)  # fmt: skip
def test_the_last_format_wins(shell, script, output):
    assert shell(script) == output
