"""grep, against what the real tools print."""

from tables import cases

GREP_FILES = "printf '%s\\n' 'foo bar' Foo 'foobar baz' '' 'a.b' 'x-foo' end > f; mkdir -p d/s; echo foo > d/a.c; echo foo > d/s/b.h; printf 'foo\\0x\\n' > d/bin; printf 'caf\\xe9 foo\\nfoo ok\\n' > l\n"


@cases(
    ("grep -n foo f; grep -ic foo f; grep -w foo f; grep -vn o f; grep -x '' f; grep -ob 'o\\+' f; grep -m2 -n o f; grep -b end f", '1:foo bar\n3:foobar baz\n6:x-foo\n4\nfoo bar\nx-foo\n4:\n5:a.b\n7:end\n\n1:oo\n9:oo\n13:oo\n31:oo\n1:foo bar\n2:Foo\n34:end\n'),
    ('grep -A1 -n foo f; grep -B2 end f; grep -C1 -m1 Foo f; grep -A0 foo f; grep -1 --group-separator=XX -e Foo -e end f; grep -A1 -H foo d/a.c d/s/b.h', '1:foo bar\n2-Foo\n3:foobar baz\n4-\n--\n6:x-foo\n7-end\na.b\nx-foo\nend\nfoo bar\nFoo\nfoobar baz\nfoo bar\n--\nfoobar baz\n--\nx-foo\nfoo bar\nFoo\nfoobar baz\nXX\nx-foo\nend\nd/a.c:foo\n--\nd/s/b.h:foo\n'),
    ("grep -r foo d 2>&1 | sort; grep -rl foo d --include='*.c'; grep -rc foo d --exclude='*.c' | sort; grep -rh foo d -I; grep -rL zzz d --exclude-dir=s | sort; cd d/s; grep -r foo; grep -r foo b.h", 'd/a.c:foo\nd/s/b.h:foo\ngrep: d/bin: binary file matches\nd/a.c\nd/bin:1\nd/s/b.h:1\nfoo\nfoo\nd/a.c\nd/bin\nb.h:foo\nfoo\n'),
    ("grep foo l 2>&1; grep -a foo l; grep -c 'caf. ' l; LC_ALL=C grep -c 'caf. ' l; grep -o foo l", 'foo ok\ngrep: l: binary file matches\ncaf\udce9 foo\nfoo ok\n0\n1\nfoo\nfoo\n'),
    ("grep --color=always -nH foo f; grep --color=always -o 'ba.' f; grep -lZ foo f l | od -c", '\x1b[35m\x1b[Kf\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[K\x1b[32m\x1b[K1\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[K\x1b[01;31m\x1b[Kfoo\x1b[m\x1b[K bar\n\x1b[35m\x1b[Kf\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[K\x1b[32m\x1b[K3\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[K\x1b[01;31m\x1b[Kfoo\x1b[m\x1b[Kbar baz\n\x1b[35m\x1b[Kf\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[K\x1b[32m\x1b[K6\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[Kx-\x1b[01;31m\x1b[Kfoo\x1b[m\x1b[K\n\x1b[01;31m\x1b[Kbar\x1b[m\x1b[K\n\x1b[01;31m\x1b[Kbar\x1b[m\x1b[K\n\x1b[01;31m\x1b[Kbaz\x1b[m\x1b[K\n0000000   f  \\0   l  \\0\n0000004\n'),
    ("printf 'a\\nb\\0c\\0' | grep -z b | od -c; printf 'x {\\n y\\n}\\nz\\n' | grep -Pzo '(?s)\\{.*?\\}' | od -c; printf 'a\\nb\\n' | grep -Pzc '(?m)^b$'", '0000000   a  \\n   b  \\0\n0000004\n0000000   {  \\n       y  \\n   }  \\0\n0000007\n1\n'),
    ("grep -E '^(foo|Foo)$|^e' f; grep -Eo 'fo|foo|foob' f; grep -E 'o{2,}b' f; grep 'a\\.b\\|^$' f; grep '^*' f; grep -E '[[:upper:]]' f; grep '[]x]' f; grep -E '(o)\\1b' f; grep -E 'a{' f; grep '\\Bbar\\>' f", 'Foo\nend\nfoo\nfoob\nfoo\nfoobar baz\n\na.b\nFoo\nx-foo\nfoobar baz\nfoobar baz\n'),
    ("grep -oP '\\w+(?= baz)' f; grep -oP '^\\S+\\s\\K.*' f; grep -P '(?i)^FOO$' f; grep -oP '[^\\W\\d]{4,}' f; grep -P '\\Qa.b\\E' f; grep -nP '[^\\x00-\\x7F]' <<< 'é'; grep -oP '\\p{Lu}' f; grep -oP '\\((?:[^()]++|(?R))*\\)' <<< 'a(b(c))d'", 'foobar\nbar\nbaz\nFoo\nfoobar\na.b\n1:é\nF\n(b(c))\n'),
    ("echo 'Été école' | grep -io 'é[[:alpha:]]*'; echo 'é' | grep -c '^.$'; echo 'naïve x' | grep -ow '\\w*'", 'Été\nécole\n1\nnaïve\nx\n'),
    ("seq 500 > words; printf 'x77y\\nnone\\n501\\n' > g; grep -Ff words g; grep -wFf words g; grep -oFf words g; echo 77 | grep -xf words", 'x77y\n501\n77\n50\n1\n77\n'),
    ("grep -e '' -c f; grep $'end\\na.b' f; grep -- -foo f; grep -q foo f nope; echo $?; grep -m0 foo f; echo $?; grep -ow 'foo' f; grep -vo foo f", '7\na.b\nend\nx-foo\n0\n1\nfoo\nfoo\n'),
    ('grep foo nope d 2>&1; echo $?', 'grep: nope: No such file or directory\ngrep: d: Is a directory\n2\n'),
    ("grep '\\(' f 2>&1; echo $?", 'grep: Unmatched ( or \\(\n2\n'),
    ("grep -E '[b-a]' f 2>&1; echo $?", 'grep: Invalid range end\n2\n'),
    ("grep '[:space:]' f 2>&1; echo $?", 'grep: character class syntax is [[:space:]], not [:space:]\n2\n'),
    ("grep 'a\\{1' f 2>&1; echo $?", 'grep: Unmatched \\{\n2\n'),
    ('grep -A x foo f 2>&1; echo $?', 'grep: x: invalid context length argument\n2\n'),
    ('grep foo f >> f 2>&1; echo $?', '2\n'),
    ('gzip -k f; zgrep -c foo f.gz; zgrep -h end f f.gz', '3\nend\nend\n'),
    safe=True,
)  # fmt: skip
def test_grep(shell, script, output):
    assert shell(GREP_FILES + script) == output


@cases(
    ("echo é | grep -iP 'É'", "é\n"),
    ("echo 'éa A' | grep -oiP '\\ba\\b'", "a\nA\n"),
    (
        "seq 50000 | grep -oE '([0-9])9' | md5sum; seq 50000 | grep -vn 1 | md5sum; seq 50000 | grep -cE '[0-9]{2}77'",
        "520a697bae67e2d0e27aa02cb8d67f06  -\n99dc4807e6c391a4f5bcd5b163086cd7  -\n850\n",
    ),
    safe=True,
)
def test_case_and_dense_matches(shell, script, output):
    assert shell(script) == output


@cases(
    ("echo 'é1 ß_' | grep -oP '\\p{L}'", 'é\nß\n'),
    ("printf 'ab\\na-b\\n' | grep -P '^a\\Q-\\Eb'", 'a-b\n'),
    ("printf 'Ab\\nab\\n' | grep -P '(?i)^ab$'", 'Ab\nab\n'),
    ("mkdir d; echo w | tee d/a.c d/a.log > /dev/null; printf '*.log\\r\\n' > skip; grep -rl --exclude-from=skip w d", 'd/a.c\n'),
    safe=True,
)  # fmt: skip
def test_perl_patterns_and_lists_of_them(shell, script, output):
    assert shell(script) == output
