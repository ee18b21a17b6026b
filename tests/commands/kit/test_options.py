"""GNU's option syntax, through commands that use each part of it."""

from tables import cases


@cases(
    ("seq 3 > f; head f -n1; head -n 1 -- f; head --lines 1 f; head --li=1 f; head -qn1 f f", "1\n" * 6),
    ("echo a > -n; head -n1 -- -n", "a\n"),
    ("seq 3 | head -n1 -n2", "1\n2\n"),
    ("head -n 2>&1", "head: option requires an argument -- 'n'\nTry 'head --help' for more information.\n"),
    ("head --lines 2>&1", "head: option '--lines' requires an argument\nTry 'head --help' for more information.\n"),
    ("echo a | uniq --group=pre", "\na\n"),
    ("uniq --group=x 2>&1 | head -2", "uniq: invalid argument ‘x’ for ‘--group’\nValid arguments are:\n"),
    ("env -i echo -i", "-i\n"),
    safe=True,
)
def test_syntax(shell, script, output):
    assert shell(script) == output


@cases(
    ('cat "it\'s" 2>&1', 'cat: "it\'s": No such file or directory\n'),
    ("cat $'a\\nb' '' 2>&1", "cat: 'a'$'\\n''b': No such file or directory\ncat: '': No such file or directory\n"),
    (
        "rm é '' 2>&1",
        "rm: cannot remove 'é': No such file or directory\nrm: cannot remove '': No such file or directory\n",
    ),
    ("echo a | cat 2>&1 >/dev/full", "cat: write error: No space left on device\n"),
    safe=True,
)
def test_errors(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "diff a 2>&1; cmp 2>&1; patch --foo 2>&1; grep 2>&1; grep --foo 2>&1; echo $?",
        "diff: missing operand after 'a'\n"
        "diff: Try 'diff --help' for more information.\n"
        "cmp: missing operand after 'cmp'\n"
        "cmp: Try 'cmp --help' for more information.\n"
        "patch: unrecognized option '--foo'\n"
        "patch: Try 'patch --help' for more information.\n"
        "Usage: grep [OPTION]... PATTERNS [FILE]...\n"
        "Try 'grep --help' for more information.\n"
        "grep: unrecognized option '--foo'\n"
        "Usage: grep [OPTION]... PATTERNS [FILE]...\n"
        "Try 'grep --help' for more information.\n"
        "2\n",
    ),
    safe=True,
)
def test_advice_after_a_usage_error(shell, script, output):
    assert shell(script) == output
