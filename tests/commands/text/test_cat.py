"""cat, tac, tee, rev, against what the real tools print."""

from tables import cases

CAT_FILES = "printf 'a\\tb \\n\\n\\n\\nc\\r\\n\\x01\\xe9\\x7f' > f; echo x > g; mkdir d\n"


@cases(
    ('cat -n f g', '     1\ta\tb \n     2\t\n     3\t\n     4\t\n     5\tc\r\n     6\t\x01\udce9\x7fx\n'),
    ('cat -bs f f', '     1\ta\tb \n\n     2\tc\r\n     3\t\x01\udce9\x7fa\tb \n\n     4\tc\r\n     5\t\x01\udce9\x7f'),
    ('cat -A f', 'a^Ib $\n$\n$\n$\nc^M$\n^AM-i^?'),
    ('cat -E f; cat -T f; cat -v f; cat -e g; cat -t f', 'a\tb $\n$\n$\n$\nc^M$\n\x01\udce9\x7fa^Ib \n\n\n\nc\r\n\x01\udce9\x7fa\tb \n\n\n\nc^M\n^AM-i^?x$\na^Ib \n\n\n\nc^M\n^AM-i^?'),
    ('cat --num g 2>&1; cat --squeeze f', "cat: option '--num' is ambiguous; possibilities: '--number-nonblank' '--number'\nTry 'cat --help' for more information.\na\tb \n\nc\r\n\x01\udce9\x7f"),
    ("cat nope g 'a b' d 2>&1; echo $?", "cat: nope: No such file or directory\nx\ncat: 'a b': No such file or directory\ncat: d: Is a directory\n1\n"),
    ('cat -Z 2>&1; echo $?', "cat: invalid option -- 'Z'\nTry 'cat --help' for more information.\n1\n"),
    ('cat --bogus=1 2>&1; echo $?', "cat: unrecognized option '--bogus=1'\nTry 'cat --help' for more information.\n1\n"),
    ('cat --number=1 2>&1; echo $?', "cat: option '--number' doesn't allow an argument\nTry 'cat --help' for more information.\n1\n"),
    ('cat g >> g 2>/dev/null; echo $?; cat g', '1\nx\n'),
    ('echo in | cat g - g', 'x\nin\nx\n'),
    ('echo dash > ./-n; cat -- -n', 'dash\n'),
    safe=True,
)  # fmt: skip
def test_cat(shell, script, output):
    assert shell(CAT_FILES + script) == output


@cases(
    ("printf 'a\\nb\\n' | tac; printf 'a\\nb' | tac", 'b\na\nba\n'),
    ("printf 'a,b,c' | tac -s,; printf 'a,b,c' | tac -b -s,", 'cb,a,,c,ba'),
    ("printf 'a1b2c3' | tac -r -s '[0-9]'", 'c3b2a1'),
    ('tac missing 2>&1; echo $?', "tac: failed to open 'missing' for reading: No such file or directory\n1\n"),
    safe=True,
)  # fmt: skip
def test_tac(shell, script, output):
    assert shell(script) == output


@cases(
    ('echo a | tee x y; echo b | tee -a x >/dev/null; cat x y', 'a\na\nb\na\n'),
    ('echo a | tee no/x y 2>&1; echo $?', 'tee: no/x: No such file or directory\na\n1\n'),
    safe=True,
)  # fmt: skip
def test_tee(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf 'abc\\n\\nhéé\\nxy' | rev", 'cba\n\nééh\nyx'),
    safe=True,
)  # fmt: skip
def test_rev(shell, script, output):
    assert shell(script) == output
