"""sdiff and diff3."""

from tables import cases


@cases(
    (
        "printf 'a\\nb\\nc\\n' > x; printf 'a\\nB\\nd\\ne\\n' > y; sdiff -w 20 x y; echo $?; sdiff -s -i -w 20 x y; sdiff -lt -w 20 x y; sdiff x x; echo $?; sdiff x",
        """\
a\ta
b     |\tB
c     |\td
      >\te
1
c     |\td
      >\te
a        (
b        |  B
c        |  d
         >  e
a\t\t\t\t\t\t\t\ta
b\t\t\t\t\t\t\t\tb
c\t\t\t\t\t\t\t\tc
0
sdiff: missing operand after 'x'
sdiff: Try 'sdiff --help' for more information.
""",
    ),
    safe=True,
)
def test_sdiff(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "echo a > a; diff3 a a; diff3 -e -x a a a; diff3 a a a a; diff3 -m a a - < a; echo $?",
        """\
diff3: missing operand after 'a'
diff3: Try 'diff3 --help' for more information.
diff3: incompatible options
diff3: Try 'diff3 --help' for more information.
diff3: extra operand 'a'
diff3: Try 'diff3 --help' for more information.
a
0
""",
    ),
    (
        "printf '0\\ny\\nz\\n2\\nx\\n.\\n5\\n6\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5\\n6\\n' >b; printf '2\\n1\\n2\\n3\\n4\\n5\\n6\\n' >c; diff3 -T a b c; echo $?",
        "====\n1:1,6c\n\t0\n\ty\n\tz\n\t2\n\tx\n\t.\n2:1,5c\n\t0\n\t1\n\t2\n\t3\n\t4\n3:1,5c\n\t2\n\t1\n\t2\n\t3\n\t4\n0\n",
    ),
    (
        "printf 'x\\nx\\n1\\n' >a; printf '0\\n1\\n' >b; printf 'y\\nz\\n0\\n2\\n' >c; diff3  a b c; echo $?",
        "====\n1:1,3c\n  x\n  x\n  1\n2:1,2c\n  0\n  1\n3:1,4c\n  y\n  z\n  0\n  2\n0\n",
    ),
    (
        "printf 'x\\n2\\nx\\n3\\n' >a; printf '0\\n1\\n2\\n3\\n' >b; printf '.\\n1\\n2\\nx\\n' >c; diff3 -A a b c; echo $?",
        """\
4a
||||||| b
3
=======
x
>>>>>>> c
.
2a
<<<<<<< a
.
1a
||||||| b
0
1
=======
..
1
>>>>>>> c
.
3,7s/^\\.//
0a
<<<<<<< a
.
1
""",
    ),
    (
        "printf '0\\n1\\n2\\n3\\n4\\n5\\n6\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5\\n6\\n' >b; printf '0\\n1\\n2\\n3\\n4\\n5\\n6\\n' >c; diff3 -E a b c; echo $?",
        "0\n",
    ),
    (
        "printf 'y\\nz\\n0\\n1\\n2\\n3\\n5\\n2\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5\\n' >b; printf '0\\n1\\ny\\nz\\nx\\n4\\n5\\n' >c; diff3 -ei a b c; echo $?",
        "5,6c\ny\nz\nx\n4\n.\nw\nq\n0\n",
    ),
    (
        "printf '.\\n1\\n2\\n3\\n4\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n' >b; printf '0\\n1\\n2\\n3\\n4\\n2\\n' >c; diff3 -e a b c; echo $?",
        "5a\n2\n.\n0\n",
    ),
    (
        "printf '0\\n2\\n2\\n3\\n4\\n5\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5' >b; printf '0\\n1\\n.\\n3\\n4\\n5\\n2\\n' >c; diff3 -m -3 a b c; echo $?",
        "0\n2\n2\n3\n4\n5\n0\n",
    ),
    (
        "printf '0\\n1\\n2\\ny\\nz\\n3\\n' >a; printf '0\\n1\\n2\\n3\\n' >b; printf '0\\n1\\nx\\n.\\n' >c; diff3 -m -3 a b c; echo $?",
        "0\n1\n2\ny\nz\n3\n0\n",
    ),
    (
        "printf '0\\n1\\n.\\n2\\n3\\nx\\n' >a; printf '0\\n1\\n2\\n3\\n' >b; printf '0\\n1\\n2\\n3\\n' >c; diff3 -m a b c; echo $?",
        "0\n1\n.\n2\n3\nx\n0\n",
    ),
    (
        "printf '0\\n1\\n2\\n3\\n4\\n5\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5\\n' >b; printf '0\\n1\\n2\\n3\\n4\\n5\\n.\\n' >c; diff3 -x a b c; echo $?",
        "0\n",
    ),
    (
        "printf '0\\n1\\n2\\n3\\n4\\n5\\n6\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5\\n6\\n' >b; printf 'y\\nz\\n3\\n4\\n5\\n6\\n' >c; diff3 -e a b c; echo $?",
        "1,3c\ny\nz\n.\n0\n",
    ),
    (
        "printf 'x\\n0\\n1\\n2\\n3\\n4\\n.\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n' >b; printf 'y\\nz\\n1\\n2\\nz\\n' >c; diff3 -m -3 a b c; echo $?",
        "x\n0\n1\n2\n3\n4\n.\n0\n",
    ),
    (
        "printf '2\\n2\\n3\\n4\\n5\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5\\n' >b; printf '0\\n1\\n2\\n3\\n4\\n5\\n' >c; diff3  a b c; echo $?",
        "====1\n1:1c\n  2\n2:1,2c\n3:1,2c\n  0\n  1\n0\n",
    ),
    ("printf '0\\n' >a; printf '0\\n' >b; printf '0\\nx\\nx\\n' >c; diff3 -E a b c; echo $?", "1a\nx\nx\n.\n0\n"),
    (
        "printf '2\\n1\\n2\\n2\\n5\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5\\n' >b; printf '0\\n1\\n4\\n.\\n5\\n' >c; diff3 -m -3 a b c; echo $?",
        "2\n1\n2\n2\n5\n0\n",
    ),
    (
        "printf 'y\\nz\\n2\\n3\\n' >a; printf '0\\n1\\n2\\n3\\n' >b; printf '0\\n1\\n2\\n.\\nz\\n' >c; diff3 -m a b c; echo $?",
        "y\nz\n2\n.\nz\n0\n",
    ),
    (
        "printf '0\\n1\\n2\\n3\\n4\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n' >b; printf 'x\\n2\\nx\\nx\\n4\\n' >c; diff3 -m -3 a b c; echo $?",
        "x\n2\nx\nx\n4\n0\n",
    ),
    (
        "printf '1\\n.\\n4\\n5\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5\\n' >b; printf '0\\n1\\n2\\n3\\n4\\n5\\n2\\n' >c; diff3  a b c; echo $?",
        "====1\n1:0a\n2:1c\n3:1c\n  0\n====1\n1:2c\n  .\n2:3,4c\n3:3,4c\n  2\n  3\n====3\n1:4a\n2:6a\n3:7c\n  2\n0\n",
    ),
    (
        "printf '0\\n1\\n2\\n3\\n.\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n' >b; printf 'x\\nx\\n2\\n3\\n4\\n' >c; diff3 -m -L p -L q a b c; echo $?",
        "x\nx\n2\n3\n.\n0\n",
    ),
    (
        "printf 'x\\n' >a; printf '' >b; printf 'x\\n.\\n' >c; diff3 -A a b c; echo $?",
        "1a\n||||||| b\n=======\nx\n..\n>>>>>>> c\n.\n3,5s/^\\.//\n0a\n<<<<<<< a\n.\n1\n",
    ),
    (
        "printf '0\\n1\\n2\\nx\\n3\\n4\\n5\\n6\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5\\n6\\n' >b; printf '0\\n1\\n2\\n3\\n4\\n5\\n6\\n' >c; diff3 -3 a b c; echo $?",
        "0\n",
    ),
    (
        "printf '0\\n1\\n2\\n.\\n5\\n6\\nx\\n' >a; printf '0\\n1\\n2\\n3\\n4\\n5\\n6\\n' >b; printf 'x\\n0\\n1\\n2\\n3\\n4\\n5\\n6\\n2\\n' >c; diff3 -x a b c; echo $?",
        "7c\n2\n.\n0\n",
    ),
    safe=True,
)
def test_diff3(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output
