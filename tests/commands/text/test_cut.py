"""cut, paste, against what the real tools print."""

from tables import cases

CUT_FILES = "printf 'a:b:c:d\\nnodelim\\n1::3\\n:x\\n' > f\n"

PASTE_FILES = "seq 3 > n; printf 'a\\nb' > l; : > e\n"


@cases(
    ('cut -d: -f2 f; cut -d: -f-2,4- f; cut -d: -f3,1,1-2 f', 'b\nnodelim\n\nx\na:b:d\nnodelim\n1:\n:x\na:b:c\nnodelim\n1::3\n:x\n'),
    ('cut -d: -sf5 f; cut -d: --complement -f1,3 f', '\n\n\nb:d\nnodelim\n\nx\n'),
    ('cut -c2-3,5- f; cut -b-2,4 --output-delimiter=_ f; cut -c1 --complement f', ':bc:d\nodlim\n::\nx\na:_:\nno_e\n1:_3\n:x\n:b:c:d\nodelim\n::3\nx\n'),
    ("printf 'a:b\\0c:d' | cut -z -d: -f2 | od -c", '0000000   b  \\0   d  \\0\n0000004\n'),
    ("printf 'a\\nb\\nc\\n' | cut -d$'\\n' -f2", 'b\n'),
    ('cut f 2>&1; echo $?', "cut: you must specify a list of bytes, characters, or fields\nTry 'cut --help' for more information.\n1\n"),
    ('cut -f3-1 f 2>&1; echo $?', "cut: invalid decreasing range\nTry 'cut --help' for more information.\n1\n"),
    ('cut -d ab -f1 f 2>&1; echo $?', "cut: the delimiter must be a single character\nTry 'cut --help' for more information.\n1\n"),
    ('cut -c1 -d: f 2>&1; echo $?', "cut: an input delimiter may be specified only when operating on fields\nTry 'cut --help' for more information.\n1\n"),
    ('cut -fx f 2>&1; echo $?', "cut: invalid field value ‘x’\nTry 'cut --help' for more information.\n1\n"),
    ('cut -f1 -c1 f 2>&1; echo $?', "cut: only one list may be specified\nTry 'cut --help' for more information.\n1\n"),
    safe=True,
)  # fmt: skip
def test_cut(shell, script, output):
    assert shell(CUT_FILES + script) == output


@cases(
    ("paste n l e; paste -d ',;' n l n l; paste -s n e l; paste -d '\\0' n l; paste -d '' n n", '1\ta\t\n2\tb\t\n3\t\t\n1,a;1,a\n2,b;2,b\n3,;3,\n1\t2\t3\n\na\tb\n1a\n2b\n3\n11\n22\n33\n'),
    ("seq 7 | paste - - -; seq 4 | paste -sd '\\n '", '1\t2\t3\n4\t5\t6\n7\t\t\n1\n2 3\n4\n'),
    ('paste n nope 2>&1; echo $?', 'paste: nope: No such file or directory\n1\n'),
    safe=True,
)  # fmt: skip
def test_paste(shell, script, output):
    assert shell(PASTE_FILES + script) == output
