"""mkdir, against what the real tools print."""

from tables import cases


@cases(
    ("mkdir -pv a/b/ c; mkdir -m u=rwx,go= d; stat -c %a d; mkfifo -m 600 p; stat -c '%a %F' p", "mkdir: created directory 'a'\nmkdir: created directory 'a/b/'\nmkdir: created directory 'c'\n700\n600 fifo\n"),
    ('touch f; mkdir f no/x; mkdir -p f/x f 2>&1; echo $?', 'mkdir: cannot create directory ‘f’: Not a directory\nmkdir: cannot create directory ‘f’: File exists\n1\n'),
    ('mktemp -p . aXXXX.txt | grep -c \'^\\./a....\\.txt$\'; stat -c %a "$(mktemp -d XXX)"; mktemp -u --suffix=.x XXXX | wc -c', '1\n700\n7\n'),
    ('mktemp aXX 2>&1; echo $?', "mktemp: too few X's in template ‘aXX’\n1\n"),
    ("touch -d 2020-01-01 f; touch -a -d 2021-01-01 f; stat -c '%X %Y' f; touch -r f -d '+1 day' g; stat -c %Y g; touch -t 2001020304 g; stat -c %y g", '1609459200 1577836800\n1577923200\n2020-01-02 03:04:00.000000000 +0000\n'),
    ('touch -d nonsense f 2>&1; echo $?', 'touch: invalid date format ‘nonsense’\n1\n'),
    ("truncate -s 10 f; for s in +5 -3 '<5' '>7' %4 /3 1KB; do truncate -s $s f; stat -c %s f; done", '15\n12\n5\n7\n8\n6\n1000\n'),
    safe=True,
)  # fmt: skip
def test_mkdir(shell, script, output):
    assert shell(script) == output


@cases(
    ('echo a > f; truncate -r f -s 3 g 2>&1; ls', "truncate: you must specify a relative ‘--size’ with ‘--reference’\nTry 'truncate --help' for more information.\nf\n"),
    safe=True,
)  # fmt: skip
def test_a_reference_needs_a_relative_size(shell, script, output):
    assert shell(script) == output
