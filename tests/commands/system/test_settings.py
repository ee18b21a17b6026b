"""locale, getconf and tput."""

from tables import cases


@cases(
    (
        "locale | head -4; LC_TIME=POSIX locale | sed -n 5p; LC_ALL=C LC_TIME=POSIX locale | sed -n '5p;$p'; env -u LANG locale | head -3",
        """\
LANG=C.UTF-8
LANGUAGE=
LC_CTYPE="C.UTF-8"
LC_NUMERIC="C.UTF-8"
LC_TIME=POSIX
LC_TIME="C"
LC_ALL=C
LANG=
LANGUAGE=
LC_CTYPE="POSIX"
""",
    ),
    (
        "locale -a; locale charmap; LC_ALL=C locale charmap; locale -ck decimal_point grouping; locale nope; echo $?",
        """\
C
C.utf8
POSIX
UTF-8
ANSI_X3.4-1968
LC_NUMERIC
decimal_point="."
LC_NUMERIC
grouping=-1
locale: unknown name "nope"
1
""",
    ),
    safe=True,
)
def test_locale(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "for name in PAGESIZE LONG_BIT INT_MAX INT_MIN ULONG_MAX PATH CLK_TCK; do getconf $name; done; getconf NAME_MAX .; getconf -a | grep -w PIPE_BUF",
        """\
4096
64
2147483647
-2147483648
18446744073709551615
/bin:/usr/bin
100
255
PIPE_BUF                           4096
""",
    ),
    (
        "getconf NOPE; echo $?; getconf PATH_MAX; echo $?; getconf NAME_MAX nope; echo $?",
        """\
getconf: Unrecognized variable `NOPE'
2
Usage: getconf [-v specification] variable_name [pathname]
       getconf -a [pathname]
2
getconf: pathconf: nope: No such file or directory
3
""",
    ),
    safe=True,
)
def test_getconf(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "tput bold; echo $?; tput -T nope bold; echo $?; tput -T xterm nope; echo $?; tput -T dumb bold; echo $?; tput -T dumb colors",
        """\
tput: No value for $TERM and no -T specified
2
tput: unknown terminal "nope"
3
tput: unknown terminfo capability 'nope'
4
1
-1
""",
    ),
    (
        "export TERM=xterm-256color; COLUMNS=100 tput cols; tput lines; { tput bold setaf 9 setab 200 cup 1 2; tput -x clear; printf 'smul\\nsetaf 1\\n' | tput -S; } | cat -v",
        "100\n24\n^[[1m^[[91m^[[48;5;200m^[[2;3H^[[H^[[2J^[[4m^[[31m",
    ),
    safe=True,
)
def test_tput(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output
