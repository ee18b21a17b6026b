"""diff, against what the real tools print."""

from tables import cases

DIFF_FILES = "printf '%s\\n' 'int f()' a b c d e f g h i j k > a; printf '%s\\n' 'int f()' a B c d e f g h i k l > b; printf 'x\\ny' > u; printf 'x\\ny\\n' > v; mkdir -p p/s p/k q/s q/n; echo 1 > p/s/f; echo 2 > q/s/f; echo z > q/k; echo n > q/n/new; printf '\\0a' > p/bin; printf '\\0b' > q/bin; touch -d 2020-01-01 a b u v p/s/f q/s/f q/n/new\n"


@cases(
    ('diff a b; diff -u a b; diff -U1 -p a b; diff -c a b; diff -C0 a b; diff -e a b; diff -n a b; diff -i a b', '3c3\n< b\n---\n> B\n11d10\n< j\n12a12\n> l\n--- a\t2020-01-01 00:00:00.000000000 +0000\n+++ b\t2020-01-01 00:00:00.000000000 +0000\n@@ -1,6 +1,6 @@\n int f()\n a\n-b\n+B\n c\n d\n e\n@@ -8,5 +8,5 @@\n g\n h\n i\n-j\n k\n+l\n--- a\t2020-01-01 00:00:00.000000000 +0000\n+++ b\t2020-01-01 00:00:00.000000000 +0000\n@@ -2,3 +2,3 @@ int f()\n a\n-b\n+B\n c\n@@ -10,3 +10,3 @@ h\n i\n-j\n k\n+l\n*** a\t2020-01-01 00:00:00.000000000 +0000\n--- b\t2020-01-01 00:00:00.000000000 +0000\n***************\n*** 1,6 ****\n  int f()\n  a\n! b\n  c\n  d\n  e\n--- 1,6 ----\n  int f()\n  a\n! B\n  c\n  d\n  e\n***************\n*** 8,12 ****\n  g\n  h\n  i\n- j\n  k\n--- 8,12 ----\n  g\n  h\n  i\n  k\n+ l\n*** a\t2020-01-01 00:00:00.000000000 +0000\n--- b\t2020-01-01 00:00:00.000000000 +0000\n***************\n*** 3 ****\n! b\n--- 3 ----\n! B\n***************\n*** 11 ****\n- j\n--- 10 ----\n***************\n*** 12 ****\n--- 12 ----\n+ l\n12a\nl\n.\n11d\n3c\nB\n.\nd3 1\na3 1\nB\nd11 1\na12 1\nl\n11d10\n< j\n12a12\n> l\n'),
    ('diff u v; diff -u u v; diff -c v u; diff -b u v; diff -y -W20 u v; diff -s a a; diff -q a b; diff -u /dev/null v | tail -3; diff - v < u', '2c2\n< y\n\\ No newline at end of file\n---\n> y\n--- u\t2020-01-01 00:00:00.000000000 +0000\n+++ v\t2020-01-01 00:00:00.000000000 +0000\n@@ -1,2 +1,2 @@\n x\n-y\n\\ No newline at end of file\n+y\n*** v\t2020-01-01 00:00:00.000000000 +0000\n--- u\t2020-01-01 00:00:00.000000000 +0000\n***************\n*** 1,2 ****\n  x\n! y\n--- 1,2 ----\n  x\n! y\n\\ No newline at end of file\nx\tx\ny     \\\ty\nFiles a and a are identical\nFiles a and b differ\n@@ -0,0 +1,2 @@\n+x\n+y\n2c2\n< y\n\\ No newline at end of file\n---\n> y\n'),
    ('diff -y a b; diff -yt -W 21 --left-column a b; diff --color=always -U0 a b; diff -T a b', 'int f()\t\t\t\t\t\t\t\tint f()\na\t\t\t\t\t\t\t\ta\nb\t\t\t\t\t\t\t      |\tB\nc\t\t\t\t\t\t\t\tc\nd\t\t\t\t\t\t\t\td\ne\t\t\t\t\t\t\t\te\nf\t\t\t\t\t\t\t\tf\ng\t\t\t\t\t\t\t\tg\nh\t\t\t\t\t\t\t\th\ni\t\t\t\t\t\t\t\ti\nj\t\t\t\t\t\t\t      <\nk\t\t\t\t\t\t\t\tk\n\t\t\t\t\t\t\t      >\tl\nint f()   (\na         (\nb         | B\nc         (\nd         (\ne         (\nf         (\ng         (\nh         (\ni         (\nj         <\nk         (\n          > l\n\x1b[1m--- a\t2020-01-01 00:00:00.000000000 +0000\x1b[0m\n\x1b[1m+++ b\t2020-01-01 00:00:00.000000000 +0000\x1b[0m\n\x1b[36m@@ -3 +3 @@\x1b[0m\n\x1b[31m-b\x1b[0m\n\x1b[32m+B\x1b[0m\n\x1b[36m@@ -11 +10,0 @@\x1b[0m\n\x1b[31m-j\x1b[0m\n\x1b[36m@@ -12,0 +12 @@\x1b[0m\n\x1b[32m+l\x1b[0m\n3c3\n<\tb\n---\n>\tB\n11d10\n<\tj\n12a12\n>\tl\n'),
    ("diff --changed-group-format='%>' --unchanged-group-format='' a b; diff --old-line-format='-%L' --new-line-format='+%dn %L' --unchanged-line-format='' a b", 'B\nl\n-b\n+3 B\n-j\n+12 l\n'),
    ('diff p q; diff -r p q; diff -ruN -x k p q; diff -rq p q; diff p/s/f q/s', 'Binary files p/bin and q/bin differ\nFile p/k is a directory while file q/k is a regular file\nOnly in q: n\nCommon subdirectories: p/s and q/s\nBinary files p/bin and q/bin differ\nFile p/k is a directory while file q/k is a regular file\nOnly in q: n\ndiff -r p/s/f q/s/f\n1c1\n< 1\n---\n> 2\nBinary files p/bin and q/bin differ\ndiff -ruN -x k p/n/new q/n/new\n--- p/n/new\t1970-01-01 00:00:00.000000000 +0000\n+++ q/n/new\t2020-01-01 00:00:00.000000000 +0000\n@@ -0,0 +1 @@\n+n\ndiff -ruN -x k p/s/f q/s/f\n--- p/s/f\t2020-01-01 00:00:00.000000000 +0000\n+++ q/s/f\t2020-01-01 00:00:00.000000000 +0000\n@@ -1 +1 @@\n-1\n+2\nFiles p/bin and q/bin differ\nFile p/k is a directory while file q/k is a regular file\nOnly in q: n\nFiles p/s/f and q/s/f differ\n1c1\n< 1\n---\n> 2\n'),
    ('diff a nope 2>&1; echo $?', 'diff: nope: No such file or directory\n2\n'),
    safe=True,
)  # fmt: skip
def test_diff(shell, script, output):
    assert shell(DIFF_FILES + script) == output


@cases(
    ("diff -D X <(printf 'a\\nb\\nc\\nd\\n') <(printf 'B\\nc\\nn\\n'); diff -DX <(seq 2) <(seq 3); diff -DX <(seq 3) <(seq 2)", '#ifndef X\na\nb\n#else /* X */\nB\n#endif /* X */\nc\n#ifndef X\nd\n#else /* X */\nn\n#endif /* X */\n1\n2\n#ifdef X\n3\n#endif /* X */\n1\n2\n#ifndef X\n3\n#endif /* ! X */\n'),
    safe=True,
)  # fmt: skip
def test_diff_merged(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "diff -u --suppress-blank-empty <(printf 'a\\n\\nb\\n') <(printf 'a\\n\\n\\nc\\n') | tail -n+3",
        "@@ -1,3 +1,4 @@\n a\n\n-b\n+\n+c\n",
    ),
    safe=True,
)
def test_suppress_blank_empty(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf 'a\\r\\nb\\r\\n' > f; printf 'a\\r\\nc\\r\\n' > g; diff -y f g; diff -yt -W 30 f g", 'a\r\t\t\t\t\t\t\t\ta\r\t\t\t\t\t\t\t\t\nb\r\t\t\t\t\t\t\t      |\tc\r\t\t\t\t\t\t\t\t\na\r                 a\r                 \nb\r              |  c\r                 \n'),
    ("printf 'a long line\\r\\n' > f; printf 'another one\\r\\n' > g; diff -yt -W 12 f g", 'a lo\r     |  anot\r        \n'),
    safe=True,
)  # fmt: skip
def test_side_by_side_with_crlf(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf 'x\\n' > f; printf '.\\ny\\n.\\n.\\n' > g; diff -e f g", "1c\n..\n.\ns/.//\na\ny\n..\n.\ns/.//\na\n..\n.\ns/.//\n"),
    ("printf 'a\\nb\\n' > f; printf 'a\\nc' > g; diff -e f g 2> err; echo $?; cat err", "2c\nc\n.\n2\ndiff: g: No newline at end of file\n\n"),
    ("echo abcd > f; echo xbcd > g; cmp -i 1 -i 0 f g && cmp -i 1 f g 0 0 && echo same", "same\n"),
    ("echo abcd > f; hexdump -s 100 f", "0000005\n"),
    safe=True,
)  # fmt: skip
def test_edges_of_scripts_and_skips(shell, script, output):
    assert shell(script) == output
