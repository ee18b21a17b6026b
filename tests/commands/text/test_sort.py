"""sort, against what the real tools print."""

from tables import cases

SORT_FILES = "printf '%s\\n' 'b 10 x' 'a  9 y' 'B 9 z' ' c -1.5 x' 'a 1e3 w' 'd' > f; printf '%s\\n' 1.10 1.9 1.9a 1.9~rc v2 1.09 a.tar.gz a1.tar.gz .h > v\n"


@cases(
    ('sort f; sort -r f; sort -f f; sort -fu f; sort -b f; sort -d f', ' c -1.5 x\nB 9 z\na  9 y\na 1e3 w\nb 10 x\nd\nd\nb 10 x\na 1e3 w\na  9 y\nB 9 z\n c -1.5 x\n c -1.5 x\na  9 y\na 1e3 w\nb 10 x\nB 9 z\nd\n c -1.5 x\na  9 y\na 1e3 w\nb 10 x\nB 9 z\nd\nB 9 z\na  9 y\na 1e3 w\nb 10 x\n c -1.5 x\nd\n c -1.5 x\nB 9 z\na  9 y\na 1e3 w\nb 10 x\nd\n'),
    ('sort -k2 f; sort -k2b f; sort -k2,2n f; sort -k2,2g f; sort -k2,2nr -k1,1 f; sort -s -k3,3 f; sort -u -k3,3 f; sort -rn -k2 f', 'd\na  9 y\n c -1.5 x\nb 10 x\na 1e3 w\nB 9 z\nd\n c -1.5 x\nb 10 x\na 1e3 w\na  9 y\nB 9 z\n c -1.5 x\nd\na 1e3 w\nB 9 z\na  9 y\nb 10 x\nd\n c -1.5 x\nB 9 z\na  9 y\nb 10 x\na 1e3 w\nb 10 x\nB 9 z\na  9 y\na 1e3 w\nd\n c -1.5 x\nd\na 1e3 w\nb 10 x\n c -1.5 x\na  9 y\nB 9 z\nd\na 1e3 w\nb 10 x\na  9 y\nB 9 z\nb 10 x\na  9 y\nB 9 z\na 1e3 w\nd\n c -1.5 x\n'),
    ("sort -k1.2 f; sort -k2.2,2.3 f; sort -k2.1b,2.1b f; sort -t' ' -k2,2 f; sort -t' ' -k3 -r f", 'd\na  9 y\nb 10 x\na 1e3 w\nB 9 z\n c -1.5 x\nd\na  9 y\n c -1.5 x\nb 10 x\na 1e3 w\nB 9 z\nd\n c -1.5 x\na 1e3 w\nb 10 x\nB 9 z\na  9 y\na  9 y\nd\nb 10 x\na 1e3 w\nB 9 z\n c -1.5 x\nB 9 z\nb 10 x\na 1e3 w\na  9 y\n c -1.5 x\nd\n'),
    ('sort -V v; sort -rV v', '.h\n1.9~rc\n1.09\n1.9\n1.9a\n1.10\na.tar.gz\na1.tar.gz\nv2\nv2\na1.tar.gz\na.tar.gz\n1.10\n1.9a\n1.9\n1.09\n1.9~rc\n.h\n'),
    ("printf '%s\\n' 1K 900 2M 1.5K -3G 0 1k | sort -h", '-3G\n0\n900\n1K\n1k\n1.5K\n2M\n'),
    ("printf '%s\\n' Feb jan x DEC | sort -M", 'x\njan\nFeb\nDEC\n'),
    ("printf '%s\\n' 10 9 -0 0 +1 x .5 007 1,000 100000000000000000001 100000000000000000000 | sort -n", '+1\n-0\n0\nx\n.5\n1,000\n007\n9\n10\n100000000000000000000\n100000000000000000001\n'),
    ("printf '%s\\n' 1 01 1.0 2 | sort -nu; printf '%s\\n' nan inf -inf 0x10 1e1 x | sort -g", '1\n2\nx\nnan\n-inf\n1e1\n0x10\ninf\n'),
    ("printf 'a\\nb\\na\\n' | sort -R | uniq | wc -l; sort --sort=numeric <<< $'10\\n9'", '2\n9\n10\n'),
    ('sort -c f 2>&1; echo $?', 'sort: f:2: disorder: a  9 y\n1\n'),
    ("printf 'a\\na\\n' | sort -cu 2>&1; echo $?", 'sort: -:2: disorder: a\n1\n'),
    ('sort -k0 f 2>&1; echo $?', 'sort: field number is zero: invalid field specification ‘0’\n2\n'),
    ('sort -k1x f 2>&1; echo $?', 'sort: stray character in field spec: invalid field specification ‘1x’\n2\n'),
    ('sort -t ab f 2>&1; echo $?', 'sort: multi-character tab ‘ab’\n2\n'),
    ('sort -ng f 2>&1; echo $?', "sort: options '-gn' are incompatible\n2\n"),
    ('sort nope 2>&1; echo $?', 'sort: cannot read: nope: No such file or directory\n2\n'),
    safe=True,
)  # fmt: skip
def test_sort(shell, script, output):
    assert shell(SORT_FILES + script) == output
