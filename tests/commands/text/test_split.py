"""split, csplit, against what the real tools print."""

from tables import cases

SPLIT_FILES = "seq 25 > f\n"

CSPLIT_FILES = "seq 12 > f\n"


@cases(
    ('split -l 10 f; wc -l x*; split -b 20 -d f p; wc -c p*; split -C 16 f c; wc -c c*', '10 xaa\n10 xab\n 5 xac\n25 total\n20 p00\n20 p01\n20 p02\n 6 p03\n66 total\n16 caa\n14 cab\n15 cac\n15 cad\n 6 cae\n66 total\n'),
    ('split -n 3 f a; split -n l/4 f b; split -n r/2 f r; wc -c a* b* r*; split -n l/2/4 f', ' 22 aaa\n 22 aab\n 22 aac\n 16 baa\n 17 bab\n 15 bac\n 18 bad\n 34 raa\n 32 rab\n198 total\n9\n10\n11\n12\n13\n14\n'),
    ("split -10 --numeric-suffixes=1 --verbose --additional-suffix=.t f; split -l 20 --filter='wc -l' f", "creating file 'x01.t'\ncreating file 'x02.t'\ncreating file 'x03.t'\n20\n5\n"),
    ('seq 700 | split -l1; ls | tail -52 | head -4', 'xyy\nxyz\nxzaaa\nxzaab\n'),
    ('split -a1 -b1 f 2>&1; echo $?', 'split: output file suffixes exhausted\n1\n'),
    safe=True,
)  # fmt: skip
def test_split(shell, script, output):
    assert shell(SPLIT_FILES + script) == output


@cases(
    ('csplit f 4 8; head xx*', '6\n8\n13\n==> xx00 <==\n1\n2\n3\n\n==> xx01 <==\n4\n5\n6\n7\n\n==> xx02 <==\n8\n9\n10\n11\n12\n'),
    ("csplit -f p -b %d.t f '/1/+1' '{1}'; ls", '2\n19\n6\nf\np0.t\np1.t\np2.t\n'),
    ("csplit -z --suppress-matched f '/^1/' '{*}'; csplit f '%5%' /8/", '16\n6\n13\n'),
    ('csplit f /x/ 2>/dev/null; echo $?; ls', '27\n1\nf\n'),
    safe=True,
)  # fmt: skip
def test_csplit(shell, script, output):
    assert shell(CSPLIT_FILES + script) == output


@cases(
    ('seq 25 >f; split --hex-suffixes=fff f 2>&1 | head -1', 'split: numerical suffix start value is too large for the suffix length\n'),
    ('seq 25 >f; split --numeric-suffixes=98 -n 3 f 2>&1; echo x*', 'split: output file suffixes exhausted\nx98 x99\n'),
    ('seq 25 >f; split --numeric-suffixes=5 -n 200 f; ls x* | head -1', 'x005\n'),
    ('seq 2 | split -l1 --hex-suffixes=12; ls', 'x12\nx13\n'),
    safe=True,
)  # fmt: skip
def test_a_first_suffix(shell, script, output):
    assert shell(script) == output
