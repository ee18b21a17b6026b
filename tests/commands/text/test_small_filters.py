"""less, more, factor, sum, look and pr."""

from tables import cases


@cases(
    (
        "echo a > a; echo b > b; mkdir d; less -RFX +G a nope b d; echo $?; echo hi | less a -",
        "a\nnope: No such file or directory\nb\nd is a directory\n0\na\nhi\n",
    ),
    safe=True,
)
def test_less(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "echo a > a; mkdir d; echo hi | more -10 a nope d; echo $?",
        """\
hi
::::::::::::::
a
::::::::::::::
a
more: cannot open nope: No such file or directory

*** d: directory ***

0
""",
    ),
    safe=True,
)
def test_more(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "factor 0 1 2 012 +9 1018081 1022117 600851475143 18446744073709551617 3825123056546413051 1027243729",
        """\
0:
1:
2: 2
12: 2 2 3
9: 3 3
1018081: 1009 1009
1022117: 1009 1013
600851475143: 71 839 1471 6857
18446744073709551617: 274177 67280421310721
3825123056546413051: 149491 747451 34233211
1027243729: 1009 1009 1009
""",
    ),
    (
        "printf '6 x\\n\\t-1 35' | factor 2> /dev/null; factor x; echo $?; seq 999000 1001000 | factor | md5sum",
        "6: 2 3\n35: 5 7\nfactor: ‘x’ is not a valid positive integer\n1\n4dfc29b4454f55c529897bf133c61510  -\n",
    ),
    safe=True,
)
def test_factor(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "seq 20000 > a; : > e; sum a e; sum -s a e; sum < a; sum -s - < a; cksum -a bsd a; cksum -a sysv a; sum nope",
        """\
01918   107 a
00000     0 e
52859 213 a
0 0 e
01918   107
52859 213 -
01918   107 a
52859 213 a
sum: nope: No such file or directory
""",
    ),
    safe=True,
)
def test_sum(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "printf '%s\\n' Ab a-c abc abd b | sort -df > w; look -df ab w; look -d ac w; look -dft b abz w; look b w; look '' w | wc -l; look c w; echo $?; look a nope",
        "Ab\nabc\nabd\na-c\nAb\nabc\nabd\nb\n5\n1\nlook: nope: No such file or directory\n",
    ),
    (
        "printf 'aa\\nab\\nb' > w; look b w; echo; look a w; look",
        "b\naa\nab\nlook: bad usage\nTry 'look --help' for more information.\n",
    ),
    safe=True,
)
def test_look(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "seq 3 > a; pr nope; pr -r nope; echo $?; pr -m -2 a; pr -80 a; pr +3 a; pr -t /dev/null; pr /dev/null",
        """\
pr: nope: No such file or directory
1
pr: cannot specify number of columns when printing in parallel
pr: page width too narrow
pr: starting page number 3 exceeds page count 1
""",
    ),
    (
        "printf '12345678\\n12345678\\np\\fq\\nlonger line of   text that goes on and on and on and on\\np\\fq\\nlonger line of   text that goes on and on and on and on\\n' >a; printf 'x\\ty\\na\\nlonger line of   text that goes on and on and on and on\\né1\\n' >b; pr -D D -l 14 -2 -t -n -w 30 -W 20 a  | cat -A",
        "    1^I1     3^I  p$\n    2^I1$\n^L    4^Iq     6^I  p$\n    5^Il$\n^L    7^Iq     8^I  l$\n",
    ),
    (
        "printf 'é1\\nz\\nz\\né1\\nz\\nz\\nx\\ty\\né1\\n' >a; printf '\\nz\\n\\n' >b; pr -D D -l 20 -3 -t a  | cat -A",
        "M-CM-)1^I^I^IM-CM-)1^I^I^Ix^Iy$\nz^I^I^Iz^I^I^IM-CM-)1$\nz^I^I^Iz$\n",
    ),
    (
        "printf 'longer line of   text that goes on and on and on and on\\n\\nx\\ty\\nx\\ty\\na\\n12345678\\na\\na\\né1\\n' >a; printf 'longer line of   text that goes on and on and on and on\\nx\\ty\\na\\nbb cc\\nbb cc\\nbb cc\\n' >b; pr -D D -l 13 -m -t -J a b | cat -A",
        """\
longer line of^I text that goes on and on and on and on^Ilonger line of^I text that goes on and on and on and on$
^Ix^Iy$
x^Iy^Ia$
x^Iy^Ibb cc$
a^Ibb cc$
12345678^Ibb cc$
a^I$
a^I$
M-CM-)1^I$
""",
    ),
    (
        "printf '\\n' >a; printf 'longer line of   text that goes on and on and on and on\\nz\\nx\\ty\\nbb cc\\né1\\nbb cc\\na\\n' >b; pr -D D -l 5 -t -s -J -N 7 a  | cat -A",
        "$\n",
    ),
    (
        "printf 'x\\ty\\nz\\nbb cc\\n\\n' >a; printf 'x\\ty\\né1\\n' >b; pr -D D -l 20 -3 -h T a  | cat -A",
        """\
$
$
D                                T                                Page 1$
$
$
x^Iy^I^Ibb cc^I^I^I$
z$
$
$
$
$
$
$
$
$
$
$
$
$
$
""",
    ),
    (
        "printf 'x\\ty\\nbb cc\\né1\\n12345678\\nz\\nlonger line of   text that goes on and on and on and on\\né1\\n12345678\\n' >a; printf '\\nbb cc\\n' >b; pr -D D -l 13 -o 3 -w 30 -S' | ' +2 -T a  | cat -A",
        "pr: starting page number 2 exceeds page count 1\n",
    ),
    (
        "printf 'x\\ty\\nlonger line of   text that goes on and on and on and on\\nz\\n\\n12345678\\nbb cc\\nbb cc\\n' >a; printf 'é1\\nlonger line of   text that goes on and on and on and on\\n' >b; pr -D D -l 14 -2 -t -d -W 20 a  | cat -A",
        "x^Iy 12345678$\n$\nlonger li bb cc$\n$\nz^I  bb cc$\n$\n$\n",
    ),
    (
        "printf 'longer line of   text that goes on and on and on and on\\nz\\nx\\ty\\n' >a; printf 'é1\\nlonger line of   text that goes on and on and on and on\\nz\\nz\\na\\n12345678\\nlonger line of   text that goes on and on and on and on\\n' >b; pr -D D -l 5 -o 3 a  | cat -A",
        "   longer line of   text that goes on and on and on and on$\n   z$\n   x^Iy$\n",
    ),
    (
        "printf 'z\\nlonger line of   text that goes on and on and on and on\\nbb cc\\na\\n12345678\\nx\\ty\\n12345678\\nx\\ty\\nbb cc\\n' >a; printf 'x\\ty\\n\\nx\\ty\\nz\\nlonger line of   text that goes on and on and on and on\\na\\n12345678\\n' >b; pr -D D -l 5 -m -t -S' | ' a b | cat -A",
        """\
z^I^I^I^I   | x^I     y$
longer line of^I text that goes on | $
bb cc^I^I^I^I   | x^I     y$
a^I^I^I^I   | z$
12345678^I^I^I   | longer line of   text that goes on$
x^Iy^I^I^I   | a$
12345678^I^I^I   | 12345678$
x^Iy^I^I^I   | $
bb cc^I^I^I^I   | $
""",
    ),
    (
        "printf '\\nlonger line of   text that goes on and on and on and on\\na\\nlonger line of   text that goes on and on and on and on\\nz\\n12345678\\nz\\n' >a; printf 'longer line of   text that goes on and on and on and on\\na\\n\\np\\fq\\nz\\n' >b; pr -D D -l 13 -2 -a -t -s, a  | cat -A",
        """\
,longer line of^I  text that goes on and on and on and on$
a,longer line of   text that goes on and on and on and on$
z,12345678$
z$
""",
    ),
    (
        "printf 'longer line of   text that goes on and on and on and on\\nbb cc\\n\\na\\nx\\ty\\nz\\nx\\ty\\n\\na\\n' >a; printf 'bb cc\\n12345678\\n' >b; pr -D D -l 20 -2 -a -w 30 a  | cat -A",
        """\
$
$
D           a           Page 1$
$
$
longer line of bb cc$
^I       a$
x^Iy      z$
x^Iy      $
a$
$
$
$
$
$
$
$
$
$
$
""",
    ),
    (
        "printf '12345678\\n12345678\\né1\\n\\né1\\n12345678\\n\\nbb cc\\né1\\n' >a; printf '12345678\\nz\\nlonger line of   text that goes on and on and on and on\\n\\né1\\n' >b; pr -D D -l 5 -3 -t -F a  | cat -A",
        "12345678^I^I^I^I^I$\n12345678^I^IM-CM-)1^I^I^Ibb cc$\nM-CM-)1^I^I^I12345678^I^IM-CM-)1$\n",
    ),
    (
        "printf 'bb cc\\nlonger line of   text that goes on and on and on and on\\nx\\ty\\né1\\n\\nlonger line of   text that goes on and on and on and on\\n12345678\\né1\\n' >a; printf 'bb cc\\né1\\nx\\ty\\nx\\ty\\nx\\ty\\n' >b; pr -D D -l 13 -3 -a -o 3 -w 30 -W 20 -J a  | cat -A",
        """\
   $
$
   D      a      Page 1$
$
$
   bb cc^Ilonger line of^I  text that goes on and on and on and on^Ix^Iy$
   M-CM-)1^I^Ilonger line of   text that goes on and on and on and on$
   12345678^IM-CM-)1$
$
$
$
$
$
""",
    ),
    (
        "printf 'z\\n12345678\\n' >a; printf 'longer line of   text that goes on and on and on and on\\n12345678\\n12345678\\nz\\na\\nbb cc\\nz\\nlonger line of   text that goes on and on and on and on\\n' >b; pr -D D -l 13 -o 3 +2 a  | cat -A",
        "pr: starting page number 2 exceeds page count 1\n",
    ),
    safe=True,
)
def test_pr(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output
