"""ed."""

from tables import cases


@cases(
    (
        "printf 'a\\nhi\\n.\\nw\\nq\\n' | ed new; echo $?; cat new; echo q > s; ed nope < s; echo $?; printf 'a\\nhi\\n.\\nw\\nh\\nq\\nq\\n' | ed; echo $?",
        "new: No such file or directory\n3\n0\nhi\nnope: No such file or directory\n2\n?\nNo current filename\n?\n1\n",
    ),
    (
        "printf 'a\\nb' > f; printf ',p\\nw\\n' | ed f; printf 'a\\nb' > f; echo ,p | ed -s f; printf 'caf\\xe9\\r\\n' > f; printf ',l\\ns/c/C/\\nw\\n' | ed -s f; od -c f; echo ,l | ed -s --strip-trailing-cr f",
        """\
Newline appended
4
a
b
4
Newline appended
a
b
caf\\351\\r$
0000000   C   a   f 351  \\r  \\n
0000006
Caf\\351$
""",
    ),
    (
        "echo aab > f; printf 's/(a+)b/\\\\1/p\\nQ\\n' | ed -sE -p '> ' f; printf '!ls\\nh\\nw /x\\nh\\n' | ed -rs f; echo X | ed -l; echo $?; printf '%080d\\n' 0 > f; echo l | ed - f",
        """\
> aa
> ?
Shell access restricted
?
Directory access restricted
?
0
000000000000000000000000000000000000000000000000000000000000000000000000\\
00000000$
""",
    ),
    ("seq 9 > a; seq 2 2 14 > b; { diff -e a b; echo w; } | ed -s a; cmp a b && echo same", "same\n"),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '$s/b/1\\' 2/ %a new . .= ,n Q | ed -s f",
        "7\n1\taa\n2\tab\tb\n3\tcb a\n4\td$\n5\ta1\n6\t2c\n7\tnew\n",
    ),
    ("printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' q s .= ,n Q | ed -s f", ""),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' g/c/-1j ,t0 ,2g/c/-1j '2s/\\(.\\)\\(.\\)/\\2\\1/' .= ,n Q | ed -s f",
        "2\n1\taa\n2\tba\tb\n3\tcb a\n4\td$\n5\tabc\n6\taa\n7\tab\tb\n8\tcb a\n9\td$\n10\tabc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' 1c z . '2;/a/g/a/t.' ,2kx .= ,n Q | ed -s f",
        "5\n1\tz\n2\tab\tb\n3\tab\tb\n4\tcb a\n5\tcb a\n6\td$\n7\tabc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '?a?n' .= ,n Q | ed -s f",
        "3\tcb a\n3\n1\taa\n2\tab\tb\n3\tcb a\n4\td$\n5\tabc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' ,s/A/-/I 1dp .= ,n Q | ed -s f",
        "-b\tb\n1\n1\t-b\tb\n2\tcb -\n3\td$\n4\t-bc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '2t$n' ,l -2,.t0 .= ,n Q | ed -s f",
        "6\tab\tb\naa$\nab\\tb$\ncb a$\nd\\$$\nabc$\nab\\tb$\n3\n1\td$\n2\tabc\n3\tab\tb\n4\taa\n5\tab\tb\n6\tcb a\n7\td$\n8\tabc\n9\tab\tb\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '?a?g/c/-1j' '.,+1g/a/s/a/A/\\' p .= ,n Q | ed -s f",
        "cb A\n3\n1\taa\n2\tab\tb\n3\tcb A\n4\td$\n5\tabc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' .s/A/-/I /b/n sp '$c' . .= ,n Q | ed -s f",
        "2\tab\tb\n-b\tb\n4\n1\taa\n2\t-b\tb\n3\tcb a\n4\td$\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' /b/t0 .= ,n Q | ed -s f",
        "1\n1\tab\tb\n2\taa\n3\tab\tb\n4\tcb a\n5\td$\n6\tabc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' n .= ,n Q | ed -s f",
        "5\tabc\n5\n1\taa\n2\tab\tb\n3\tcb a\n4\td$\n5\tabc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '1,$g/b/a\\' q '!echo %' .= ,n Q | ed -s f",
        "echo f\nf\n8\n1\taa\n2\tab\tb\n3\tq\n4\tcb a\n5\tq\n6\td$\n7\tabc\n8\tq\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' ';n' .= ,n Q | ed -s f",
        "5\tabc\n5\n1\taa\n2\tab\tb\n3\tcb a\n4\td$\n5\tabc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '2s/b/1\\' 2/ '2;/a/sg' '!echo %' '$g/./m0' .= ,n Q | ed -s f",
        "echo f\nf\n1\n1\tabc\n2\taa\n3\ta1\n4\t2\t1\n5\t2\n6\tc1\n7\t2 a\n8\td$\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' ',2w o' '1,$s/[ab]/<&>/2p' .= ,n Q | ed -s f",
        "a<b>c\n5\n1\ta<a>\n2\ta<b>\tb\n3\tcb <a>\n4\td$\n5\ta<b>c\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' d /b/y '2s/^/#/' .= ,n Q | ed -s f",
        "2\n1\taa\n2\t#ab\tb\n3\tcb a\n4\td$\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '-s/\\(.\\)\\(.\\)/\\2\\1/' .= ,n Q | ed -s f",
        "4\n1\taa\n2\tab\tb\n3\tcb a\n4\t$d\n5\tabc\n",
    ),
    ("printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' q .= ,n Q | ed -s f", ""),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' 's/\\(.\\)\\(.\\)/\\2\\1/' .= ,n Q | ed -s f",
        "5\n1\taa\n2\tab\tb\n3\tcb a\n4\td$\n5\tbac\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '/c/;+1s/b/1\\' 2/ /b/c z . .= ,n Q | ed -s f",
        "6\n1\taa\n2\tab\tb\n3\tc1\n4\t2 a\n5\td$\n6\tz\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' 2y .= ,n Q | ed -s f",
        "5\n1\taa\n2\tab\tb\n3\tcb a\n4\td$\n5\tabc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' -2,.jp .= ,n Q | ed -s f",
        "cb ad$abc\n3\n1\taa\n2\tab\tb\n3\tcb ad$abc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '-2,.g/b/a\\' q .= ,n Q | ed -s f",
        "7\n1\taa\n2\tab\tb\n3\tcb a\n4\tq\n5\td$\n6\tabc\n7\tq\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '1,$s/[ab]/<&>/2p' s/a/X/ 3, .,+1s/a/X/g .= ,n Q | ed -s f",
        "a<b>c\ncb <a>\n3\n1\ta<a>\n2\ta<b>\tb\n3\tcb <X>\n4\td$\n5\tX<b>c\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' f '?a?s/^/#/' h '%m$' '%s/\\(.\\)\\(.\\)/\\2\\1/' .= ,n Q | ed -s f",
        "f\n5\n1\taa\n2\tba\tb\n3\tc#b a\n4\t$d\n5\tbac\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' '/c/;+1t.' .= ,n Q | ed -s f",
        "5\n1\taa\n2\tab\tb\n3\tcb a\n4\tcb a\n5\td$\n6\td$\n7\tabc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' 'w !wc -l' 1g/./m0 s/a/Y .= ,n Q | ed -s f",
        "5\nYa\n1\n1\tYa\n2\tab\tb\n3\tcb a\n4\td$\n5\tabc\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' -2,.g/a/d .m0 = .= ,n Q | ed -s f",
        "3\n1\n1\td$\n2\taa\n3\tab\tb\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' 2,3t. .= ,n Q | ed -s f",
        "7\n1\taa\n2\tab\tb\n3\tcb a\n4\td$\n5\tabc\n6\tab\tb\n7\tcb a\n",
    ),
    (
        "printf 'aa\\nab\\tb\\ncb a\\nd$\\nabc\\n' > f; printf '%s\\n' -2,.j .= ,n Q | ed -s f",
        "3\n1\taa\n2\tab\tb\n3\tcb ad$abc\n",
    ),
    safe=True,
)
def test_ed(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output
