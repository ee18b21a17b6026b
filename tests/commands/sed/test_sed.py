"""sed, against what the real tools print."""

from tables import cases

SED_COMMANDS_FILES = "seq 6 > n; printf 'a\\nb' > u; echo R > r\n"


@cases(
    ("sed -n '2~2p;$=' n; sed '2,~4d' n; sed -n '4,2p' n; sed '2,4!d' n; sed -n '/2/,+2{/3/!p}' n; sed '0,/1/d' n; sed -n '2,/./p' n; sed -n '5,$p' n u", '2\n4\n6\n6\n1\n5\n6\n4\n2\n3\n4\n2\n4\n2\n3\n4\n5\n6\n2\n3\n5\n6\na\nb'),
    ("sed '2,4c X' n; sed '2!c X' u; sed '$a end' u; sed '1i\\  top' u; sed 'a\\' u; sed -e '1a\\' -e 'two' u; sed '1{a x\nd}' u; sed '2r r' u; sed 'R n' u; sed '0r r' u; sed '1a a\\tb\\\\c' r", '1\nX\n5\n6\nX\nba\nb\nend\n  top\na\nba\nb\na\ntwo\nbx\nba\nb\nR\na\n1\nb\n2\nR\na\nbR\na\tb\\c\n'),
    ("sed p u; echo; sed -n p u u; echo; sed G u; echo; sed 'N;N;N' u; echo; sed -n 'N;P' n; sed 'n;d' n; sed '$!N;D' u; echo; sed = u; echo; sed 2q u; sed '2Q5' n; echo $?", 'a\na\nb\nb\na\nb\na\nb\na\n\nb\n\n\na\nb\n1\n3\n5\n1\n3\n5\n\n1\na\n2\nb\na\nb\n1\n5\n'),
    ("sed -n '/2/{:a;n;/5/!ba;p}' n; sed 's/1/x/;tz;s/$/!/;:z' n; sed 's/1/x/;T;s/$/!/' n; sed -n '2{p;b};p' u; echo; sed z u | od -c; sed -n '1F' u; sed 'y/a\\n/\\tx/' u; echo; sed -n 'w /dev/stdout' r", '5\nx\n2!\n3!\n4!\n5!\n6!\nx!\n2\n3\n4\n5\n6\na\nb\n0000000  \\n\n0000001\nu\n\t\nb\nR\n'),
    ("sed -s -n '1p;$p' n u; echo; sed -n --expression=2p n; printf '#n\\n1p\\n' > s; sed -f s n; { sed 2q; sed 1q; } < n; seq 3 | { sed -u 1q; cat; }", '1\n6\na\nb\n2\n1\n1\n2\n3\n1\n2\n3\n'),
    ("printf 'a\\tb\\\\\\x01é\\n' | sed -n l; printf '%080d\\n' 0 | sed -n 'l;l 30'; echo 'echo hi' | sed e; echo x | sed 's/x/echo y/e'; sed '1e echo pre' r", 'a\\tb\\\\\\001\\303\\251$\n000000000000000000000000000000000000000000000000000000000000000000000\\\n00000000000$\n00000000000000000000000000000\\\n00000000000000000000000000000\\\n0000000000000000000000$\nhi\ny\npre\nR\n'),
    ("sed -i.bak '1d' n u; cat n.bak u; ln -s r l; sed -i --follow-symlinks s/R/S/ l; cat r; sed -i s/S/T/ l; test -L l; echo $?; sed -n -i 2p n; cat n; sed -i'old_*' p r; ls -A", '1\n2\n3\n4\n5\n6\nbS\n1\n3\nl\nn\nn.bak\nold_r\nr\nu\nu.bak\n'),
    safe=True,
)  # fmt: skip
def test_sed_commands(shell, script, output):
    assert shell(SED_COMMANDS_FILES + script) == output


@cases(
    ("echo abc | sed 's/b*/x/g'; echo abc | sed 's/x*/-/2'; echo aaa | sed 's/a/b/2'; echo aaa | sed 's/^a/b/g'; echo 'a&b' | sed 's/&/\\&&\\n/'; echo a/b | sed 's/[/]/\\//;s,/,\\,,'; echo 'a|b' | sed 's|a\\|b|X|'", 'xaxcx\na-bc\naba\nbaa\na&&\nb\na,b\nX\n'),
    ("echo abcd | sed -E 's/(a|ab)(c|bcd)?/[\\1]/'; echo xyz | sed -E 's/(q)?x/[\\1]/'; echo ab | sed 's/\\(a\\)\\(b\\)/\\U\\1\\E\\2\\u\\2/'; echo 'AB cd' | sed 's/\\w\\+/\\L\\u&/g'; echo foobar | sed 's/foo\\|foobar/X/'", '[a]\n[]yz\nAbB\nAb Cd\nX\n'),
    ("printf 'a\\nb\\n' | sed 'N;s/^/>/mg;s/$/</g'; echo a.b | sed 's/\\x2e/\\x26/'; echo a | sed 's/a/\\o101\\d066\\cA/' | od -c; echo ab | sed -n '/a/s//x/p'; echo 'a b' | sed 's/\\s/\\t/;s/[\\t]/_/'; echo é | sed 's/./x/'; echo é | LC_ALL=C sed 's/./x/g'; printf 'a\\xe9b\\n' | sed 's/.*/x/'", '>a\n>b<\n&.b\n0000000   A   B 001  \\n\n0000004\nxb\na_b\nx\nxx\nx\udce9b\n'),
    ("echo a | sed 's/a/x\\\ny/'; echo 'a+b' | sed 's/a+/x/;s/b\\{1,\\}/y/'; echo '{a}' | sed -E 's/\\{a\\}/b/'; echo 'a*' | sed 's/*/x/'; echo 'a$b^' | sed 's/$b^/x/'; echo A | sed '/a/Is/$/!/ ; # note'", 'x\ny\nxy\nb\nax\nax\nA!\n'),
    safe=True,
)  # fmt: skip
def test_sed_substitution(shell, script, output):
    assert shell(script) == output


@cases(
    ('sed k 2>&1; echo $?', "sed: -e expression #1, char 1: unknown command: `k'\n1\n"),
    ("sed 's/a/b' 2>&1; echo $?", "sed: -e expression #1, char 5: unterminated `s' command\n1\n"),
    ("sed 's/a/b/x' 2>&1; echo $?", "sed: -e expression #1, char 7: unknown option to `s'\n1\n"),
    ("sed 's/a/\\1/' 2>&1; echo $?", "sed: -e expression #1, char 7: invalid reference \\1 on `s' command's RHS\n1\n"),
    ("sed '{p' 2>&1; echo $?", "sed: -e expression #1, char 0: unmatched `{'\n1\n"),
    ("sed 'p}' 2>&1; echo $?", "sed: -e expression #1, char 2: unexpected `}'\n1\n"),
    ('sed 1 2>&1; echo $?', 'sed: -e expression #1, char 1: missing command\n1\n'),
    ("sed 'p x' 2>&1; echo $?", 'sed: -e expression #1, char 3: extra characters after command\n1\n'),
    ('sed bx 2>&1; echo $?', "sed: can't find label for jump to `x'\n4\n"),
    ('sed y/ab/c/ 2>&1; echo $?', "sed: -e expression #1, char 7: strings for `y' command are different lengths\n1\n"),
    ("sed -e p -e '/a' 2>&1; echo $?", 'sed: -e expression #2, char 2: unterminated address regex\n1\n'),
    ('sed 0p 2>&1; echo $?', 'sed: -e expression #1, char 2: invalid usage of line address 0\n1\n'),
    ('sed a 2>&1; echo $?', "sed: -e expression #1, char 1: expected \\ after `a', `c' or `i'\n1\n"),
    ("sed 's/\\(/x/' 2>&1; echo $?", 'sed: -e expression #1, char 7: Unmatched ( or \\(\n1\n'),
    ("sed -E 's/(?:a)/x/' 2>&1; echo $?", 'sed: -e expression #1, char 10: Invalid preceding regular expression\n1\n'),
    ('sed p nope 2>&1; echo $?', "sed: can't read nope: No such file or directory\n2\n"),
    ('sed -i p 2>&1; echo $?', 'sed: no input files\n4\n'),
    ('mkdir d; sed -i p d 2>&1; echo $?', "sed: couldn't edit d: not a regular file\n4\n"),
    ('echo a | sed s//x/ 2>&1; echo $?', 'sed: -e expression #1, char 0: no previous regular expression\n1\n'),
    safe=True,
)  # fmt: skip
def test_sed_errors(shell, script, output):
    assert shell(script) == output


@cases(
    ("echo 'μ a' | sed 's/\\xce//g' | od -An -tx1; printf 'caf\\xe9\\n' | sed 's/\\xe9/é/'", ' bc 20 61 0a\ncafé\n'),
    safe=True,
)  # fmt: skip
def test_sed_bytes(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "mkdir d; echo a >f; sed p d f 2>&1; echo $?; sed -i s/a/b/ d f 2>&1; echo $?; cat f",
        "sed: read error on d: Is a directory\n4\nsed: couldn't edit d: not a regular file\n4\na\n",
    ),
    safe=True,
)
def test_a_folder_ends_the_run(shell, script, output):
    assert shell(script) == output


@cases(
    ("echo 'aa a+' | sed --posix 's/a\\+/X/'", 'aa X\n'),
    ("printf '1\\n2\\n3\\n' | sed --posix N", '1\n2\n'),
    ("echo 'straße ǆ' | sed 's/.*/\\U&/'", 'STRAßE Ǆ\n'),
    safe=True,
)  # fmt: skip
def test_posix_and_case(shell, script, output):
    assert shell(script) == output


@cases(
    ('sed -f none 2>&1; echo $?', "sed: couldn't open file none: No such file or directory\n4\n"),
    safe=True,
)  # fmt: skip
def test_a_missing_script(shell, script, output):
    assert shell(script) == output
