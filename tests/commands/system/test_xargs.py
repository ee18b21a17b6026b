"""xargs, against what the real tools print."""

from tables import cases


@cases(
    ('echo \'a "b c" d\\ e\' | xargs -n1; printf \'a b\\nc\\n\' | xargs -L1 echo x; printf \' a b\\nc\\n\' | xargs -I{} echo \'<{}>\' {}; printf \'a b\\0c\\0\' | xargs -0 -n1; printf \'a,b\' | xargs -d, -n1', 'a\nb c\nd e\nx a b\nx c\n<a b> a b\n<c> c\na b\nc\na\nb\n'),
    ("xargs echo x </dev/null; xargs -r echo x </dev/null; echo a b c | xargs -E b; seq 9 | xargs -s 12 echo; seq 4 | xargs -P4 -n1 | sort; echo 'a b' | xargs -t echo 2>&1", 'x\na\n1 2 3\n4 5 6\n7 8 9\n1\n2\n3\n4\necho a b\na b\n'),
    ("echo a > f; echo in | xargs -a f sh -c 'cat; echo $0'; printf 'a\\nb\\n' | xargs -n1 -I% echo %% 2>/dev/null", 'in\na\naa\nbb\n'),
    ('echo a | xargs false 2>&1; echo $?', '123\n'),
    ('echo a | xargs nope 2>&1; echo $?', 'xargs: nope: No such file or directory\n127\n'),
    ("echo a | xargs sh -c 'exit 255' 2>&1; echo $?", 'xargs: sh: exited with status 255; aborting\n124\n'),
    ('echo "a \'b" | xargs >/dev/null 2>&1; echo $?', '1\n'),
    safe=True,
)  # fmt: skip
def test_xargs(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf 'a\\r\\n\\r\\nb\\r\\n' | xargs -I{} echo {}x", "a\rx\nb\rx\n"),
    safe=True,
)
def test_a_blank_crlf_line(shell, script, output):
    assert shell(script) == output
