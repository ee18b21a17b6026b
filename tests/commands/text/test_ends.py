"""head, tail, against what the real tools print."""

from tables import cases

HEAD_FILES = "seq 12 > f; printf 'a\\nb' > g; mkdir d\n"

TAIL_FILES = "seq 12 > f; printf 'a\\nb' > g\n"


@cases(
    ('head f g; head -qn1 f g; head -n -1 g; head -c -2 g; head -n +2 f; head -5c f', '==> f <==\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n\n==> g <==\na\nb1\na\na\na1\n2\n1\n2\n3'),
    ('{ head -n 2; head -n 1; } < f', '1\n2\n3\n'),
    ('head -n -0 g; head -n -20 f; head -c 0 f; head --lines=2 -v - < f', 'a\nb==> standard input <==\n1\n2\n'),
    ("printf 'a\\0b\\0c\\0' | head -zn2 | od -c", '0000000   a  \\0   b  \\0\n0000004\n'),
    ('head -n x f 2>&1; echo $?', 'head: invalid number of lines: ‘x’\n1\n'),
    safe=True,
)  # fmt: skip
def test_head(shell, script, output):
    assert shell(HEAD_FILES + script) == output


@cases(
    ('tail f g; tail -n1 g; tail -n0 f; tail -c3 f; tail -c +20 f; tail -n +0 g; tail -n -2 f; tail +11 f', '==> f <==\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n\n==> g <==\na\nbb12\n0\n11\n12\na\nb11\n12\n11\n12\n'),
    ('cat f | tail -3; cat g | tail -n +2; cat f | tail -c 4', '10\n11\n12\nb\n12\n'),
    ('seq 200000 > big; tail -n 100000 big | head -1; cat big | tail -n 100001 | head -1', '100001\n100000\n'),
    ('(sleep 0.1; echo late >> g; sleep 0.1) & tail -f --pid $! -s 0.02 -n1 g', 'blate\n'),
    ('timeout 0.3 tail -f f | tail -1', '12\n'),
    ('tail nope 2>&1; echo $?', "tail: cannot open 'nope' for reading: No such file or directory\n1\n"),
    safe=True,
)  # fmt: skip
def test_tail(shell, script, output):
    assert shell(TAIL_FILES + script) == output


@cases(
    (
        "mkdir d; echo a >f; head -n1 f d f 2>&1; tail -n1 d f 2>&1",
        "==> f <==\n"
        "a\n"
        "\n"
        "==> d <==\n"
        "head: error reading 'd': Is a directory\n"
        "\n"
        "==> f <==\n"
        "a\n"
        "==> d <==\n"
        "tail: error reading 'd': Is a directory\n"
        "\n"
        "==> f <==\n"
        "a\n",
    ),
    safe=True,
)
def test_folders_and_obsolete_forms(shell, script, output):
    assert shell(script) == output
